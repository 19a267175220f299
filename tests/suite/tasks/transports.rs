//! Tasks on real streams, and at their end.

use std::time::Duration;

use super::*;
use crate::http::served::serve;
use crate::process::{Process, call, request, stateless};

fn declaring(request: Value) -> Value {
    let mut request = stateless(request);
    request["params"]["_meta"]["io.modelcontextprotocol/clientCapabilities"] =
        json!({"extensions": {"io.modelcontextprotocol/tasks": {}}, "elicitation": {}});
    request
}

#[test]
fn on_stdio_a_task_follows_quick_calls_and_has_the_grace_period() {
    let ledger = tempfile::NamedTempFile::new().unwrap();
    let mut server = Process::start("jobs");
    for id in 0..100 {
        server.ask(call(id, "task_cancel", json!({"task_id": ""})));
    }
    let begin = declaring(call(1, "charge", json!({"number": 7, "milliseconds": 40})));
    let id = server.ask(begin)["result"]["taskId"].take();
    let filter = json!({"notifications": {"taskIds": [id]}});
    let agreed = server.ask(declaring(request(
        2,
        "subscriptions/listen",
        filter.clone(),
    )));
    assert_eq!(agreed["params"]["notifications"], filter["notifications"]);
    let done =
        std::iter::repeat_with(|| server.receive()).find(|it| it["params"]["status"] != "working");
    assert_eq!(
        done.unwrap()["params"]["result"]["structuredContent"]["number"],
        7
    );
    assert!(server.finish().status.success());

    let mut command = crate::process::fixture("jobs");
    let mut child = command
        .env("TOOLWRIGHT_LEDGER", ledger.path())
        .spawn()
        .unwrap();
    let begin = declaring(call(1, "charge", json!({"number": 8, "milliseconds": 400})));
    std::io::Write::write_all(
        &mut child.stdin.take().unwrap(),
        format!("{begin}\n").as_bytes(),
    )
    .unwrap();
    assert!(child.wait().unwrap().success());
    assert_eq!(std::fs::read_to_string(ledger).unwrap(), "8\n8 done\n");
}

#[tokio::test]
async fn on_http_the_name_header_is_the_id_and_a_form_keeps_its_order() {
    let served = serve(Lab::default().server());
    let begin = declaring(call(1, "ship", json!({})));
    let begun = served.mirroring(&begin).post(&begin).await.json().await;
    let id = begun["result"]["taskId"].as_str().unwrap();
    let get = declaring(request(2, "tasks/get", json!({"taskId": id})));
    for client in [
        served.mirroring(&get),
        served.with("mcp-name", "other").mirroring(&get),
    ] {
        assert_eq!(
            client.post(&get).await.refused(400, "mcp-name").await,
            -32020
        );
    }
    let client = served
        .with("mcp-name", id)
        .with("accept", "text/event-stream")
        .mirroring(&get);
    let mut text = String::new();
    eventually(async || {
        text = client.post(&get).await.block().await.unwrap();
        text.contains("input_required")
    })
    .await;
    assert!(
        text.find(r#""street":"#).unwrap() < text.find(r#""city":"#).unwrap(),
        "{text}"
    );
}

#[tokio::test]
async fn an_http_shutdown_gives_a_task_the_grace_period_and_then_fails_it() {
    for (grace, outcome) in [(60_000, Outcome::Success), (1, Outcome::ProtocolError)] {
        let lab = Lab::default();
        let mut served = serve(lab.server().grace_period(Duration::from_millis(grace)));
        let begin = declaring(call(1, "pay", json!({})));
        served.mirroring(&begin).post(&begin).await.json().await;
        lab.sees(&["began"]).await;
        served.stop();
        eventually(async || {
            tokio::net::TcpStream::connect(served.address)
                .await
                .is_err()
        })
        .await;
        if outcome == Outcome::Success {
            lab.open();
        }
        served.ended().await;
        lab.reports(&[Outcome::TaskStarted, outcome]).await;
    }
}
