use std::time::Duration;

use serde_json::json;
use tokio::sync::mpsc::{UnboundedReceiver, unbounded_channel};
use toolwright::Revision;
use toolwright::client::{Client, Event, Transport};

use super::package::Package;
use super::{Exits, FIXTURE, assert_has, toolwright};
use crate::binaries::binary;

/// A host that is connected to `dev`.
struct Host {
    client: Client,
    events: UnboundedReceiver<Event>,
    /// What has come and is not yet awaited. The log and the notifications have no common order.
    heard: Vec<Event>,
}

impl Host {
    async fn connect(package: &Package, revision: Revision, options: &[&str]) -> Self {
        let dev = Transport::command(binary("toolwright"))
            .args(["dev", "--startup-wait=60", "--directory"])
            .arg(package.folder())
            .args(options)
            .env("CARGO", FIXTURE);
        let (sender, events) = unbounded_channel();
        let builder = Client::builder()
            .revision(revision)
            .shutdown_grace(Duration::from_secs(60));
        let builder = builder.on_event(move |event| _ = sender.send(event));
        Self {
            client: builder.connect(dev).await.unwrap(),
            events,
            heard: Vec::new(),
        }
    }

    async fn hears(&mut self, is_wanted: impl Fn(&Event) -> bool) {
        while !self.heard.iter().any(&is_wanted) {
            let next = tokio::time::timeout(Duration::from_secs(60), self.events.recv()).await;
            let next = next.unwrap_or_else(|_| panic!("only heard {:#?}", self.heard));
            self.heard.push(next.unwrap());
        }
        self.heard.retain(|event| !is_wanted(event));
    }

    async fn logs(&mut self, text: &str) {
        (self.hears(|event| matches!(event, Event::Stderr(line) if line.contains(text)))).await;
    }

    async fn has_tool(&self, name: &str) -> bool {
        let tools = self.client.tools().await.unwrap();
        tools.iter().any(|tool| tool.name() == name)
    }

    /// Lists again only when it is told to.
    async fn gains_tool(&mut self, name: &str) {
        loop {
            self.hears(|event| *event == Event::ToolsChanged).await;
            if self.has_tool(name).await {
                return;
            }
        }
    }

    /// Windows cannot delete the package while a program in it runs.
    async fn leave(self) {
        assert!(self.client.close().await.is_clean());
    }

    async fn source(&self) -> String {
        self.client.call("source", json!({})).await.unwrap().text()
    }
}

#[tokio::test]
async fn a_save_switches_to_the_new_build_while_calls_finish_on_the_old() {
    for revision in [Revision::V2025_11_25, Revision::V2026_07_28] {
        let package = Package::new(json!({}), "first");
        let mut host = Host::connect(&package, revision, &[]).await;
        assert_eq!(host.client.server_name(), "hello");
        assert!(host.has_tool("first").await);
        let (running, mut is_running) = unbounded_channel();
        let call = host.client.call("source", json!({}));
        let in_flight = tokio::spawn(
            call.on_progress(move |_| _ = running.send(()))
                .into_future(),
        );
        is_running.recv().await.unwrap();

        package.save("src/main.rs", "second");
        host.gains_tool("second").await;
        assert!(!host.has_tool("first").await);
        package.save("target/go", "");
        assert_eq!(in_flight.await.unwrap().unwrap().text(), "first");
        assert_eq!(host.source().await, "second");

        host.leave().await;
        let left = package.path("target/debug").read_dir().unwrap();
        assert_eq!(left.count(), 1, "only the built program is left");
    }
}

#[tokio::test]
async fn whatever_a_save_breaks_the_old_server_stays_until_it_is_mended() {
    let package = Package::new(json!({}), "first");
    package.save("target/go", "");
    let mut host = Host::connect(&package, Revision::V2026_07_28, &[]).await;
    for (file, text, message) in [
        ("src/main.rs", "fn {", "unclosed delimiter"),
        ("src/main.rs", "crash", "it has crashed"),
        ("Cargo.toml", "{", "EOF while parsing"),
    ] {
        package.save(file, text);
        host.logs(message).await;
        host.logs("the old server keeps running").await;
        assert_eq!(host.source().await, "first");
    }
    package.save("src/main.rs", "mended");
    package.save("Cargo.toml", "{}");
    host.gains_tool("mended").await;
    host.leave().await;
}

#[tokio::test]
async fn a_first_build_that_fails_leaves_the_host_connected() {
    let package = Package::new(json!({}), "fn {");
    let mut host = Host::connect(&package, Revision::V2025_11_25, &[]).await;
    host.logs("unclosed delimiter").await;
    assert!(host.client.tools().await.unwrap().is_empty());
    package.save("src/main.rs", "mended");
    host.gains_tool("mended").await;
    host.leave().await;
}

#[tokio::test]
async fn a_command_restarts_for_code_and_for_what_is_named() {
    let package = Package::new(json!({}), "");
    package.save("target/source", "first");
    package.save("data/notes.txt", "");
    // A program of the project's own, which a build is going to overwrite.
    let program = package.path(&format!("server{}", std::env::consts::EXE_SUFFIX));
    #[cfg(unix)]
    std::os::unix::fs::symlink(FIXTURE, &program).unwrap();
    #[cfg(windows)]
    std::fs::copy(FIXTURE, &program).unwrap();
    let options = [
        "--watch=data",
        "--",
        program.to_str().unwrap(),
        "built",
        ".",
    ];
    let mut host = Host::connect(&package, Revision::V2026_07_28, &options).await;
    for (file, tool) in [("src/tools.py", "second"), ("data/notes.txt", "third")] {
        package.save("target/source", tool);
        package.save(file, "edited");
        host.gains_tool(tool).await;
    }
    #[cfg(windows)]
    {
        package.save("target/source", "fourth");
        std::fs::copy(FIXTURE, &program).unwrap();
        host.gains_tool("fourth").await;
    }
    host.leave().await;
}

#[test]
fn what_no_save_could_mend_is_refused() {
    let package = Package::new(json!({}), "first");
    for (arguments, code, cause) in [
        ("dev --bin other", 2, "--bin"),
        ("dev -- absent", 2, "no program \"absent\""),
        ("dev --watch absent", 5, "absent"),
        ("dev --directory absent", 5, "absent"),
    ] {
        let mut dev = toolwright(arguments);
        let printed = dev
            .env("CARGO", FIXTURE)
            .current_dir(package.folder())
            .exits(code);
        assert_has(&printed.stderr, &[cause]);
    }
}
