//! The hub on HTTP.

use std::process::Stdio;

use tokio::io::{AsyncBufReadExt as _, AsyncReadExt as _, AsyncWriteExt as _, BufReader};
use tokio::process::{Child, Command};
use toolwright::client::{Reply, Transport};

use super::hub::{BEHIND, FRONTS, front};
use super::*;
use crate::binaries::binary;
use crate::process::{call, stateless};

fn hub(scene: &Scene, address: &str) -> Command {
    let old = scene.member_with("old add", "ERA", "handshake");
    let config = scene.save(&[("old", old), ("new", scene.member("new add"))]);
    let mut hub = Command::new(binary("toolwright"));
    hub.args([
        "hub",
        "--startup-wait",
        "90",
        "--allow-host",
        "hub.example",
        "--http",
        address,
    ]);
    hub.arg("--config").arg(config).stdin(Stdio::null());
    hub.stderr(Stdio::piped()).kill_on_drop(true);
    hub
}

/// The process, and its URL.
async fn serving(scene: &Scene) -> (Child, String) {
    let mut hub = hub(scene, "127.0.0.1:0").spawn().unwrap();
    let mut lines = BufReader::new(hub.stderr.as_mut().unwrap()).lines();
    loop {
        let line = soon(lines.next_line()).await.unwrap().unwrap();
        if let Some((_, url)) = line.split_once("is serving ") {
            return (hub, url.into());
        }
    }
}

#[tokio::test]
async fn callers_of_both_eras_share_the_servers_and_get_their_own_questions() {
    let scene = Scene::new();
    let (hub, url) = serving(&scene).await;
    for revision in FRONTS {
        let builder = front(revision).on_question(|_| async { Reply::confirm() });
        let client = builder.connect(Transport::url(&url)).await.unwrap();
        for key in BEHIND {
            let tool = format!("{key}__add");
            assert_eq!(
                client.call(&tool, order("ask", "it")).await.unwrap().text(),
                "it true true"
            );

            let dropped = scene.count("dropped");
            let waits = scene.count(&format!("{key} add wait"));
            let waiting = tokio::spawn(client.call(&tool, order("wait", "never")).into_future());
            until(|| scene.count(&format!("{key} add wait")) > waits).await;
            waiting.abort();
            until(|| scene.count("dropped") > dropped).await;
        }
        client.close().await;
    }
    assert_eq!(
        ["old started", "new started", "wrote"].map(|it| scene.count(it)),
        [1, 1, 4]
    );
    #[cfg(unix)]
    {
        rustix::process::kill_process(pid(hub.id().unwrap()), rustix::process::Signal::TERM)
            .unwrap();
        assert_eq!(soon({ hub }.wait()).await.unwrap().code(), Some(130));
    }
    #[cfg(windows)]
    drop(hub);
}

#[tokio::test]
async fn it_has_the_guards_of_any_server() {
    let scene = Scene::new();
    let (_hub, url) = serving(&scene).await;
    let address = url.trim_start_matches("http://").trim_end_matches("/mcp");
    // With line breaks, which must not reach a server on stdio.
    let body = format!("{:#}", stateless(call(1, "new__add", order("", ""))));
    for (headers, status, text) in [
        ("Host: localhost", "200", "new add"),
        ("Host: hub.example", "200", "new add"),
        ("Host: other.example", "403", ""),
        (
            "Host: localhost\r\nOrigin: https://other.example",
            "403",
            "",
        ),
    ] {
        let request = format!(
            "POST /mcp HTTP/1.1\r\n{headers}\r\nContent-Type: application/json\r\n\
             Mcp-Protocol-Version: 2026-07-28\r\nMcp-Method: tools/call\r\nMcp-Name: new__add\r\n\
             Accept: application/json\r\nConnection: close\r\nContent-Length: {}\r\n\r\n{body}",
            body.len()
        );
        let (mut stream, mut response) = (
            tokio::net::TcpStream::connect(address).await.unwrap(),
            String::new(),
        );
        stream.write_all(request.as_bytes()).await.unwrap();
        soon(stream.read_to_string(&mut response)).await.unwrap();
        assert!(
            response[9..].starts_with(status) && response.contains(text),
            "{response}"
        );
    }

    let client = front(FRONTS[0])
        .connect(Transport::url(&url))
        .await
        .unwrap();
    let crashed = client
        .call("old__add", order("crash", ""))
        .await
        .unwrap_err();
    assert_eq!(
        crashed.rpc().unwrap().data(),
        None,
        "a server's stderr is not for remote callers"
    );
}

#[tokio::test]
async fn an_address_that_cannot_be_used_starts_no_server() {
    let (scene, taken) = (
        Scene::new(),
        std::net::TcpListener::bind("127.0.0.1:0").unwrap(),
    );
    let taken = taken.local_addr().unwrap().to_string();
    for (address, code, cause) in [
        ("8000", 2, "such as 127.0.0.1:8000"),
        (&taken, 4, "cannot listen"),
    ] {
        let ended = soon(hub(&scene, address).output()).await.unwrap();
        assert_eq!(ended.status.code(), Some(code));
        assert!(String::from_utf8_lossy(&ended.stderr).contains(cause));
    }
    assert_eq!(scene.count("new started"), 0);
}
