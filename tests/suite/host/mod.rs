//! A host, and the hub, in front of real processes.

mod approval;
mod failures;
mod hub;
mod hub_http;
mod hub_merging;
mod hub_questions;
mod table;

use std::io::Write as _;
use std::path::PathBuf;
use std::time::Duration;

use serde_json::{Value, json};
use tempfile::TempDir;
use toolwright::client::{Host, HostCall, HostConfig, ServerStatus};

const PATIENCE: Duration = Duration::from_secs(90);

/// A folder for one test: its configuration, and the journal that its servers write.
struct Scene(TempDir);

impl Scene {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    fn path(&self, file: &str) -> PathBuf {
        self.0.path().join(file)
    }

    /// The entry of a server, from its name and its tools.
    fn member(&self, words: &str) -> Value {
        let args: Vec<_> = std::iter::once("member").chain(words.split(' ')).collect();
        let env = json!({"JOURNAL": self.path("journal")});
        json!({"command": env!("CARGO_BIN_EXE_fixture"), "args": args, "env": env})
    }

    fn member_with(&self, words: &str, variable: &str, value: impl Into<Value>) -> Value {
        let mut entry = self.member(words);
        entry["env"][variable] = value.into();
        entry
    }

    /// Saves a file with an entry on each line, from the second.
    fn save(&self, servers: &[(&str, Value)]) -> PathBuf {
        let line = |(key, entry): &(&str, Value)| format!("{key:?}: {entry},\n");
        let entries: String = servers.iter().map(line).collect();
        let path = self.path("servers.json");
        std::fs::write(&path, format!("{{\"mcpServers\": {{\n{entries}}}}}")).unwrap();
        path
    }

    fn config(&self, servers: &[(&str, Value)]) -> HostConfig {
        HostConfig::read(self.save(servers)).unwrap()
    }

    /// The three servers of a day trip, one of them from before 2026-07-28.
    fn trip(&self) -> [(&'static str, Value); 3] {
        [
            ("weather", self.member("weather search forecast")),
            ("poi", self.member_with("poi search", "ERA", "handshake")),
            ("note", self.member("note note.add")),
        ]
    }

    fn count(&self, line: &str) -> usize {
        let journal = std::fs::read_to_string(self.path("journal")).unwrap_or_default();
        journal.lines().filter(|one| *one == line).count()
    }

    fn record(&self, line: &str) {
        let mut options = std::fs::File::options();
        let mut journal = options
            .create(true)
            .append(true)
            .open(self.path("journal"))
            .unwrap();
        journal.write_all(format!("{line}\n").as_bytes()).unwrap();
    }

    async fn recorded(&self, line: &str) {
        until(|| self.count(line) > 0).await;
    }
}

async fn soon<T>(work: impl IntoFuture<Output = T>) -> T {
    let done = tokio::time::timeout(PATIENCE, work).await;
    done.expect("it did not happen in time")
}

async fn until(is_so: impl Fn() -> bool) {
    soon(async {
        while !is_so() {
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
    })
    .await;
}

fn names(host: &Host) -> Vec<String> {
    host.tools().iter().map(|tool| tool.name().into()).collect()
}

fn order(act: &str, with: &str) -> Value {
    json!({"act": act, "with": with})
}

fn act(host: &Host, tool: &str, act: &str) -> HostCall {
    host.call(tool, order(act, ""))
}

/// Which server answers to a name, and under what name of its own.
async fn who(host: &Host, tool: &str) -> String {
    act(host, tool, "").await.unwrap().text()
}

async fn status(host: &Host, key: &str, test: impl Fn(&ServerStatus) -> bool) -> ServerStatus {
    soon(host.wait_for(key, test)).await.unwrap()
}

#[cfg(unix)]
fn pid(id: u32) -> rustix::process::Pid {
    rustix::process::Pid::from_raw(id.try_into().unwrap()).unwrap()
}

#[cfg(unix)]
fn is_running(id: u32) -> bool {
    rustix::process::test_kill_process(pid(id)).is_ok()
}
