//! The `toolwright` command, run as a user runs it.

mod call;
mod check;
mod config;
mod dev;
mod hosts;
mod install;
mod list;
mod login;
mod new;
mod pack;
mod package;
mod requests;
#[cfg(unix)]
mod terminal;

use std::io::{BufRead as _, BufReader};
use std::path::Path;
use std::process::{Child, Command, Output, Stdio};

use serde_json::Value;

use crate::binaries::binary;
use crate::process::fixture;

const FIXTURE: &str = env!("CARGO_BIN_EXE_fixture");

/// The command with these space-separated arguments, and no terminal.
fn toolwright(arguments: &str) -> Command {
    let mut command = Command::new(binary("toolwright"));
    command
        .args(arguments.split_whitespace())
        .stdin(Stdio::null());
    command
}

/// The same, for the fixture with these arguments as the server.
fn against(server: &str, arguments: &str) -> Command {
    let mut command = toolwright(arguments);
    command
        .args(["--", FIXTURE])
        .args(server.split_whitespace());
    command
}

/// The showcase on HTTP, for as long as this lives.
struct Remote {
    server: Child,
    url: String,
}

impl Remote {
    fn start() -> Self {
        let mut server = fixture("showcase-http 127.0.0.1:0")
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        let mut lines = BufReader::new(server.stdout.as_mut().unwrap()).lines();
        let url = lines.next().unwrap().unwrap();
        Self { server, url }
    }
}

impl Drop for Remote {
    fn drop(&mut self) {
        _ = self.server.kill();
        _ = self.server.wait();
    }
}

/// The command with these arguments, for a user who lives and works in `home`.
fn at_home(home: &Path, arguments: &str) -> Command {
    let mut command = toolwright(arguments);
    command
        .current_dir(home)
        .env("HOME", home)
        .env("USERPROFILE", home);
    for moved in [
        "XDG_CONFIG_HOME",
        "CLAUDE_CONFIG_DIR",
        "CODEX_HOME",
        "GEMINI_CLI_HOME",
        "APPDATA",
        "LOCALAPPDATA",
    ] {
        command.env_remove(moved);
    }
    command
}

#[derive(Debug)]
struct Printed {
    stdout: String,
    stderr: String,
}

impl Printed {
    #[track_caller]
    fn json(&self) -> Value {
        self.stdout
            .parse()
            .unwrap_or_else(|error| panic!("{error} in {self:#?}"))
    }

    #[track_caller]
    fn of(output: Output, code: i32) -> Self {
        let printed = Self {
            stdout: String::from_utf8(output.stdout).unwrap(),
            stderr: String::from_utf8(output.stderr).unwrap(),
        };
        assert_eq!(output.status.code(), Some(code), "{printed:#?}");
        printed
    }
}

trait Exits {
    /// Runs to the end, and checks the exit code.
    fn exits(&mut self, code: i32) -> Printed;
}

impl Exits for Command {
    #[track_caller]
    fn exits(&mut self, code: i32) -> Printed {
        Printed::of(self.output().unwrap(), code)
    }
}

#[track_caller]
fn assert_has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "no {part:?} in:\n{text}");
    }
}
