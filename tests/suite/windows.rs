//! What Windows does in its own way: scripts, job objects and console events.

use std::fs;
use std::io::{BufRead as _, BufReader, Write as _};
use std::process::Stdio;
use std::time::Duration;

use serde_json::json;
use tokio::io::AsyncReadExt as _;
use tokio::net::{TcpListener, TcpStream};
use toolwright::client::{Client, Transport};

use crate::binaries::binary;
use crate::http::client::{self, with_progress};
use crate::process::{call, fixture};

const FIXTURE: &str = env!("CARGO_BIN_EXE_fixture");

async fn soon<T>(future: impl Future<Output = T>) -> T {
    let outcome = tokio::time::timeout(Duration::from_secs(60), future).await;
    outcome.expect("it did not happen")
}

/// A descendant's connection ends only when its process does.
async fn assert_ends(mut descendant: TcpStream) {
    assert_eq!(soon(descendant.read(&mut [0])).await.unwrap_or(0), 0);
}

#[tokio::test]
async fn a_cmd_script_is_found_by_the_commands_own_path_or_directory() {
    let folder = tempfile::tempdir().unwrap();
    let tools = folder.path().join("my 工具");
    fs::create_dir(&tools).unwrap();
    fs::copy(FIXTURE, tools.join("real.exe")).unwrap();
    fs::write(tools.join("notes.cmd"), "@\"%~dp0real.exe\" %*\r\n").unwrap();
    // npm writes one for Unix shells beside it.
    fs::write(tools.join("notes"), "#!/bin/sh\n").unwrap();

    for script in [
        Transport::command("notes").env("Path", &tools),
        Transport::command(r"my 工具\notes").cwd(folder.path()),
    ] {
        let client = Client::connect(script.arg("unruly")).await.unwrap();
        let echoed = client.call("echo", json!({"text": "杭州\r\n西湖"})).await;
        assert_eq!(echoed.unwrap().text(), "杭州\r\n西湖");
        assert!(client.close().await.is_clean());
    }
}

#[tokio::test]
async fn closing_a_client_ends_the_servers_descendants() {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let address = listener.local_addr().unwrap().to_string();
    let server = Transport::command(FIXTURE).args(["ancestor", &address]);
    let client = Client::connect(server).await.unwrap();
    let (descendant, _) = soon(listener.accept()).await.unwrap();
    assert!(client.close().await.is_clean());
    assert_ends(descendant).await;
}

#[tokio::test]
async fn no_descendant_outlives_a_host_that_is_killed() {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let args = json!(["ancestor", listener.local_addr().unwrap()]);
    let folder = tempfile::tempdir().unwrap();
    let config = json!({"mcpServers": {"a": {"command": FIXTURE, "args": args}}});
    fs::write(folder.path().join("mcp.json"), config.to_string()).unwrap();
    let mut host = tokio::process::Command::new(binary("toolwright"))
        .args(["hub", "--config", "mcp.json"])
        .current_dir(&folder)
        .stdin(Stdio::piped())
        .stderr(Stdio::null())
        .kill_on_drop(true)
        .spawn()
        .unwrap();
    let (descendant, _) = soon(listener.accept()).await.unwrap();
    host.kill().await.unwrap();
    assert_ends(descendant).await;
}

#[tokio::test]
async fn ctrl_c_ctrl_break_and_a_closed_console_end_an_http_server_in_order() {
    for event in [0, 1, 2] {
        let mut server = fixture("console-http grace=50").spawn().unwrap();
        let mut lines = BufReader::new(server.stdout.take().unwrap()).lines();
        let client = client::Client::new(lines.next().unwrap().unwrap());
        let mut stream = client
            .stateless(with_progress(call(1, "wait", json!({}))))
            .await;
        stream.message().await;
        server.stdin.take().unwrap().write_all(&[event]).unwrap();
        assert_eq!(stream.message().await["error"]["code"], -32603, "{event}");
        assert!(server.wait().unwrap().success());
    }
}
