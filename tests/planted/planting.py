"""Plants bugs in a scratch copy of the library. All go into one build, each behind a switch.

An edit replaces a piece of code that stands once in its file, whatever the comments and the spacing.
In the replacement, `BUG` is true only while that bug is switched on.
"""

import json
import os
import re
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[2]

SWITCH = """
fn is_planted(number: usize) -> bool {
    static PLANTED: std::sync::LazyLock<Option<usize>> =
        std::sync::LazyLock::new(|| std::env::var("PLANTED").ok()?.parse().ok());
    *PLANTED == Some(number)
}
"""
STRING_OR_COMMENT = re.compile(r"""('"'|"(?:\\.|[^"\\])*")|//[^\n]*|/\*.*?\*/""", re.DOTALL)


class Bug(NamedTuple):
    name: str
    test: str
    file: str
    edits: dict[str, str]


def skip(statement: str) -> dict[str, str]:
    return {statement: f"if !BUG {{ {statement} }}"}


def always(condition: str) -> dict[str, str]:
    return {condition: f"(BUG || {condition})"}


def never(condition: str) -> dict[str, str]:
    return {condition: f"(!BUG && {condition})"}


def before(statement: str, faulty: str) -> dict[str, str]:
    return {statement: f"if BUG {{ {faulty} }} {statement}"}


def instead(code: str, faulty: str) -> dict[str, str]:
    return {code: f"if BUG {{ {faulty} }} else {{ {code} }}"}


def without_comments(source: str) -> str:
    return STRING_OR_COMMENT.sub(lambda match: match[1] or "", source)


def switch(number: int) -> str:
    return f"crate::is_planted({number})"


def plant(src: Path, bugs: list[Bug]) -> None:
    """Each bug's number is its place in the list."""
    for number, bug in enumerate(bugs):
        path = src / bug.file
        source = without_comments(path.read_text())
        for old, new in bug.edits.items():
            tokens = re.findall(r"\w+|\S", old)
            places = list(re.finditer(r"\s*".join(map(re.escape, tokens)), source))
            if len(places) != 1:
                sys.exit(f"cannot plant {bug.name!r}: {bug.file} has {len(places)} of {old!r}")
            source = source[: places[0].start()] + new.replace("BUG", switch(number)) + source[places[0].end() :]
        path.write_text(source)
    root = src / "lib.rs"
    root.write_text(root.read_text() + SWITCH)


def build(package: Path, test: str) -> str:
    """Returns the path of the test's binary."""
    target = Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target")).resolve() / "planted"
    command = ["cargo", "test", "--no-run", "--test", test, "--message-format=json-render-diagnostics"]
    command += ["--target-dir", str(target)]
    run = subprocess.run(command, cwd=package, capture_output=True, text=True, check=False)
    if run.returncode:
        sys.exit(f"the scratch copy does not build:\n{run.stderr}")
    messages = map(json.loads, run.stdout.splitlines())
    return str(next(message["executable"] for message in messages if message.get("executable")))


def passes(binary: str, test: str, number: int | None) -> bool:
    """Runs one test, or all of them if its name is empty, with the bug of this number or with none."""
    environment = os.environ | {"PLANTED": str(number), "RUST_BACKTRACE": "0"}
    run = subprocess.run([binary, test], env=environment, capture_output=True, text=True, check=False, timeout=600)
    if test and "running 1 test\n" not in run.stdout:
        sys.exit(f"there is not exactly one test named {test}")
    return run.returncode == 0


def report(bugs: list[Bug], is_missed: Callable[[int, Bug], bool]) -> int:
    """Tries each bug, and returns the exit status."""
    missed = 0
    for number, bug in enumerate(bugs):
        if is_missed(number, bug):
            missed += 1
            print("MISSED", bug.name, flush=True)
        else:
            print("caught", bug.name, flush=True)
    print(f"{len(bugs) - missed} passed, {missed} failed")
    return 1 if missed else 0
