//! The real programs, started as the README says.

use std::io::{BufRead as _, BufReader, Lines};
use std::process::{Child, ChildStderr, Command, Stdio};

use tempfile::TempDir;

#[cfg(unix)]
use super::*;

const README: &str = include_str!("../../README.md");

/// The README's code blocks in this language.
fn blocks(language: &str) -> Vec<&str> {
    let blocks = README
        .split("```")
        .filter_map(|block| block.strip_prefix(language));
    blocks.map(str::trim).collect()
}

/// The program that a `cargo run` would start, in `folder`.
fn program(line: &str, folder: &TempDir) -> Command {
    let mut command = Command::new(match line {
        "cargo run" => env!("CARGO_BIN_EXE_team"),
        "cargo run --bin team-demo" => env!("CARGO_BIN_EXE_team-demo"),
        other => panic!("no test runs `{other}`"),
    });
    // So that a test never reports to the collector of whoever runs it.
    for (name, _) in std::env::vars().filter(|(name, _)| name.starts_with("OTEL_")) {
        command.env_remove(name);
    }
    command
        .current_dir(folder)
        .env("RUST_LOG", "warn,team=info");
    command
}

struct Running {
    child: Child,
    url: String,
    log: Lines<BufReader<ChildStderr>>,
}

impl Running {
    fn start(mut command: Command) -> Self {
        command
            .args(["--listen", "127.0.0.1:0"])
            .stderr(Stdio::piped());
        let mut child = command.spawn().unwrap();
        let log = BufReader::new(child.stderr.take().unwrap()).lines();
        let mut running = Self {
            child,
            url: String::new(),
            log,
        };
        running.url = running
            .logged("team is serving ")
            .replace("team is serving ", "");
        running
    }

    /// Waits for a line of the log that has these words.
    fn logged(&mut self, words: &str) -> String {
        let mut lines = self.log.by_ref().map(Result::unwrap);
        lines.find(|line| line.contains(words)).expect(words)
    }

    /// Sends SIGTERM, and expects a clean exit.
    #[cfg(unix)]
    fn terminate(mut self) {
        stdout_of(Command::new("sh").args(["-c", &format!("kill -TERM {}", self.child.id())]));
        assert_eq!(self.child.wait().unwrap().code(), Some(0));
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}

fn stdout_of(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap().trim().into()
}

#[test]
fn the_two_commands_of_the_readme_print_what_it_shows() {
    let folder = TempDir::new().unwrap();
    let [run, call] = blocks("sh").try_into().unwrap();
    let mut server = Running::start(program(run, &folder));
    // No request has come yet.
    server.logged("optimized the database");

    let printed = stdout_of(program(call, &folder).args(["--url", &server.url]));
    assert!(printed.lines().eq(blocks("text")[0].lines()), "{printed}");
    let line = server.logged("note_add");
    assert!(
        line.contains("demo-admin") && !line.contains("A note by"),
        "{line}"
    );
}

#[test]
fn a_name_that_a_uri_would_change_is_refused() {
    let folder = TempDir::new().unwrap();
    for name in ["", "Alice", "a/b", "a b", "艾丽斯", &"a".repeat(33)] {
        let output = program("cargo run", &folder)
            .args(["key", name])
            .output()
            .unwrap();
        assert!(!output.status.success() && output.stdout.is_empty());
        assert!(String::from_utf8_lossy(&output.stderr).contains("use 1 to 32 of a-z"));
    }
}

#[cfg(unix)]
#[tokio::test(flavor = "multi_thread")]
async fn sigterm_ends_the_open_streams_and_the_notes_outlast_the_process() {
    let folder = TempDir::new().unwrap();
    let key = stdout_of(program("cargo run", &folder).args(["key", "alice"]));
    for (earlier, revision) in BOTH_ERAS.into_iter().enumerate() {
        let server = Running::start(program("cargo run", &folder));
        let alice = client(revision)
            .connect(with_key(&server.url, &key))
            .await
            .unwrap();
        alice.subscribe("notes://alice").await.unwrap();
        let arguments = toolwright::serde_json::json!({"text": "kept"});
        alice.call("note_add", arguments).await.unwrap();
        let notes = alice.read("notes://alice").await.unwrap();
        assert_eq!(
            notes[0].as_text().unwrap().matches("kept").count(),
            earlier + 1
        );

        server.terminate();
    }
}

#[cfg(unix)]
#[tokio::test(flavor = "multi_thread")]
async fn the_spans_reach_a_collector_by_the_exit_and_hold_no_note() {
    let (received, exported) = std::sync::mpsc::channel();
    let receive = async move |body: axum::body::Bytes| _ = received.send(body);
    let collector = axum::Router::new().route("/v1/traces", axum::routing::post(receive));
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let endpoint = format!("http://{}/v1/traces", listener.local_addr().unwrap());
    tokio::spawn(axum::serve(listener, collector).into_future());

    let folder = TempDir::new().unwrap();
    let mut command = program("cargo run", &folder);
    command
        .env("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT", endpoint)
        .env("NO_PROXY", "*");
    let server = Running::start(command);
    stdout_of(program("cargo run --bin team-demo", &folder).args(["--url", &server.url]));
    server.terminate();

    let bytes: Vec<u8> = exported.try_iter().flatten().collect();
    let spans = String::from_utf8_lossy(&bytes);
    assert!(spans.contains("tools/call note_add") && !spans.contains("A note by"));
}
