//! A module of the library imports only from those before it in the table of
//! `docs/architecture.md`.

use std::fs;
use std::path::{Path, PathBuf};

use proc_macro2::{Delimiter, TokenStream, TokenTree};

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

/// The names in the first column of the page's table of modules.
fn stated_order() -> Vec<String> {
    let page = fs::read_to_string(root().join("docs/architecture.md")).unwrap();
    let section = page.split("\n## ").find(|section| section.starts_with("Modules")).unwrap();
    let mut names = Vec::new();
    for row in section.lines().filter(|line| line.starts_with("| `")) {
        let first_cell = row.split('|').nth(1).unwrap();
        names.extend(first_cell.split(',').map(|name| name.trim().trim_matches('`').to_owned()));
    }
    names
}

/// The library's files, but for its root, as paths from `src/`.
fn library_files() -> Vec<PathBuf> {
    let src = root().join("src");
    let mut files = Vec::new();
    let mut folders = vec![src.clone()];
    while let Some(folder) = folders.pop() {
        for entry in fs::read_dir(folder).unwrap() {
            let path = entry.unwrap().path();
            if path.is_dir() {
                folders.push(path);
            } else if path.extension().is_some_and(|extension| extension == "rs") {
                files.push(path.strip_prefix(&src).unwrap().to_owned());
            }
        }
    }
    files.retain(|file| !file.starts_with("bin") && file != Path::new("lib.rs"));
    files
}

fn top_module(file: &Path) -> String {
    file.iter().next().unwrap().to_str().unwrap().trim_end_matches(".rs").to_owned()
}

/// Every name that `code` takes from the crate's root, in a `use`, a path or a macro. `depth` is
/// how many modules below the root the code stands. Links in comments do not count.
fn names_from_root(code: TokenStream, depth: usize) -> Vec<String> {
    let tokens: Vec<TokenTree> = code.into_iter().collect();
    let text: Vec<String> = tokens.iter().map(TokenTree::to_string).collect();
    let is = |at: usize, word: &str| text.get(at).is_some_and(|text| text == word);
    let starts_path = |at: usize, word: &str| is(at, word) && is(at + 1, ":") && is(at + 2, ":");

    let mut names = Vec::new();
    let mut at = 0;
    while at < tokens.len() {
        let mut levels_up = 0;
        if starts_path(at, "crate") {
            levels_up = depth;
            at += 3;
        }
        while starts_path(at, "super") {
            levels_up += 1;
            at += 3;
        }
        let is_inline_module = at >= 2 && is(at - 2, "mod");
        match &tokens[at] {
            TokenTree::Group(list) if levels_up == depth => {
                names.extend(first_names(list.stream()))
            }
            _ if levels_up == depth => names.push(text[at].clone()),
            TokenTree::Group(body) if is_inline_module && body.delimiter() == Delimiter::Brace => {
                names.extend(names_from_root(body.stream(), depth + 1));
            }
            TokenTree::Group(group) => {
                names.extend(names_from_root(group.stream(), depth - levels_up))
            }
            _ => {}
        }
        at += 1;
    }
    names
}

/// The first word of each path in the braces of `use crate::{a::b, c}`.
fn first_names(list: TokenStream) -> Vec<String> {
    let tokens: Vec<String> = list.into_iter().map(|token| token.to_string()).collect();
    tokens.split(|token| token == ",").filter_map(|path| path.first().cloned()).collect()
}

/// What the file imports against the order. The root's re-exports count, since they could be
/// anything.
fn violations(file: &Path, code: &str, order: &[String]) -> Vec<String> {
    let own = top_module(file);
    let own_place = order.iter().position(|module| *module == own).expect("it is in the table");
    let mut names = names_from_root(code.parse().unwrap(), file.iter().count());
    names.retain(|name| !order[..=own_place].contains(name));
    names
}

#[test]
fn the_table_lists_every_module_once() {
    let mut modules: Vec<_> = library_files().iter().map(|file| top_module(file)).collect();
    modules.sort();
    modules.dedup();
    let mut stated = stated_order();
    stated.sort();
    assert_eq!(stated, modules);
}

#[test]
fn no_module_imports_against_the_order() {
    let order = stated_order();
    let mut found = Vec::new();
    for file in library_files() {
        let code = fs::read_to_string(root().join("src").join(&file)).unwrap();
        for name in violations(&file, &code, &order) {
            found.push(format!("src/{} uses crate::{name}", file.display()));
        }
    }
    assert!(found.is_empty(), "against the order in docs/architecture.md: {found:#?}");
}

#[test]
fn every_way_to_name_a_later_module_is_noticed() {
    let order = stated_order();
    let cases: [(&str, &str, &[&str]); 12] = [
        ("world/table.rs", "use crate::frame::Views;", &["frame"]),
        (
            "world/table.rs",
            "use crate::{id::EntityId, view::{Seen, View}, frame};",
            &["view", "frame"],
        ),
        ("world/table.rs", "fn f() { let _ = crate::view::View::new(); }", &["view"]),
        ("world/table.rs", "macro_rules! m { () => { $crate::view::f() } }", &["view"]),
        ("world/table.rs", "use super::super::frame::Views;", &["frame"]),
        ("world/table.rs", "use super::{super::frame::Views, flags};", &["frame"]),
        ("world/table.rs", "use crate::View;", &["View"]),
        ("world/table.rs", "use crate::*;", &["*"]),
        ("world.rs", "use super::frame::Views;", &["frame"]),
        ("world.rs", "mod tests { use super::*; use super::super::view; }", &["view"]),
        ("world/table.rs", "use super::flags; use crate::{model, world::World};", &[]),
        ("world.rs", "/// See [`crate::View`].\npub(crate) struct A; // crate::view", &[]),
    ];
    for (file, code, expected) in cases {
        assert_eq!(violations(Path::new(file), code, &order), expected, "in {code}");
    }
}
