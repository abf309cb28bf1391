//! A child process that is read line by line, and does not outlive its test.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::mpsc::{Receiver, RecvTimeoutError, channel};
use std::time::Instant;

use crate::support::PATIENCE;

pub struct Process {
    name: String,
    child: Child,
    /// Its standard output and standard error together.
    lines: Receiver<String>,
    /// The lines that have been read, which a failing test shows.
    transcript: Vec<String>,
}

impl Process {
    pub fn start(name: &str, mut command: Command) -> Self {
        let (reader, writer) = std::io::pipe().unwrap();
        command.stdin(Stdio::piped()).stdout(writer.try_clone().unwrap()).stderr(writer);
        let child = command.spawn().unwrap_or_else(|cause| panic!("cannot start {name}: {cause}"));
        let (sender, lines) = channel();
        std::thread::spawn(move || {
            for line in BufReader::new(reader).lines().map_while(Result::ok) {
                let _ = sender.send(line);
            }
        });
        Self { name: name.into(), child, lines, transcript: Vec::new() }
    }

    pub fn write_line(&mut self, line: &str) {
        let input = self.child.stdin.as_mut().unwrap();
        input.write_all(format!("{line}\n").as_bytes()).unwrap();
    }

    /// Reads on to the next line that has `marker`, and returns what follows that.
    pub fn read_after(&mut self, marker: &str) -> String {
        let deadline = Instant::now() + PATIENCE;
        while let Some(line) = self.read_line(deadline) {
            if let Some((_, rest)) = line.split_once(marker) {
                return rest.to_owned();
            }
        }
        panic!("{} ended without printing {marker:?}", self.name);
    }

    /// Like [`Self::read_after`], but a line that was read earlier will do.
    pub fn wait_for(&mut self, marker: &str) -> String {
        match self.transcript.iter().find_map(|line| line.split_once(marker)) {
            Some((_, rest)) => rest.to_owned(),
            None => self.read_after(marker),
        }
    }

    /// Waits for it to end by itself, and returns all that it printed.
    pub fn finish(&mut self) -> (ExitStatus, String) {
        let deadline = Instant::now() + PATIENCE;
        while self.read_line(deadline).is_some() {}
        (self.child.wait().unwrap(), self.transcript.join("\n"))
    }

    /// `None` once it has ended.
    fn read_line(&mut self, deadline: Instant) -> Option<String> {
        match self.lines.recv_timeout(deadline.saturating_duration_since(Instant::now())) {
            Ok(line) => {
                self.transcript.push(line.clone());
                Some(line)
            }
            Err(RecvTimeoutError::Disconnected) => None,
            Err(RecvTimeoutError::Timeout) => panic!("gave up waiting for {}", self.name),
        }
    }

    /// It uses the shell's own `kill`, since a small system may have no program of that name.
    pub fn signal(&self, signal: &str) {
        let kill = format!("kill -s {signal} {}", self.child.id());
        assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
    }

    /// Ends it with `SIGKILL`, which also ends one that is stopped.
    pub fn kill(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.kill();
        if std::thread::panicking() {
            self.transcript.extend(self.lines.try_iter());
            let first = self.transcript.len().saturating_sub(12);
            println!("the last lines of {}:\n{}\n", self.name, self.transcript[first..].join("\n"));
        }
    }
}
