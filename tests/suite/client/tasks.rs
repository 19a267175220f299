//! A call that becomes a task.

use toolwright::Revision;
use toolwright::client::{ErrorKind, Reply};

use super::mock::Mock;
use super::puppet::{Puppet, Stage};
use super::*;

const TASKS: &str = "io.modelcontextprotocol/tasks";

fn task(status: &str, more: Value) -> Value {
    let mut task = json!({"taskId": "t1", "status": status, "pollIntervalMs": 1});
    (task.as_object_mut().unwrap()).extend(more.as_object().cloned().unwrap());
    task
}

fn begun() -> Value {
    task("working", json!({"resultType": "task"}))
}

fn declares_tasks(request: &Value) -> bool {
    request["params"]["_meta"]["io.modelcontextprotocol/clientCapabilities"]["extensions"][TASKS]
        .is_object()
}

async fn connected(builder: ClientBuilder) -> (Client, Puppet) {
    let stage = Stage::new().await;
    let connecting = start(builder.connect(stage.transport()));
    let (mut server, mut opening) = (stage.started().await, discovered());
    opening["capabilities"]["extensions"] = json!({TASKS: {}});
    server.answer("server/discover", opening).await;
    (finish(connecting).await.unwrap(), server)
}

#[tokio::test]
async fn a_task_is_followed_through_its_statuses_and_questions_to_its_result() {
    let (client, mut server) = connected(patient()).await;
    let (hear, mut heard) = recorder();
    let call =
        (client.call("a", json!({})).on_progress(hear)).on_question(|_| async { Reply::decline() });
    let call = start(call);
    assert!(declares_tasks(&server.answer("tools/call", begun()).await));
    for status in ["reading", "reading", "writing"] {
        let working = task("working", json!({"statusMessage": status}));
        assert!(declares_tasks(&server.answer("tasks/get", working).await));
    }
    let question = json!({"method": "elicitation/create", "params": {"message": "?"}});
    let asking = task("input_required", json!({"inputRequests": {"q": question}}));
    server.answer("tasks/get", asking.clone()).await;
    let update = server.answer("tasks/update", json!({})).await;
    assert_eq!(
        update["params"]["inputResponses"],
        json!({"q": {"action": "decline"}})
    );
    server.answer("tasks/get", asking).await;
    (server.answer(
        "tasks/get",
        task("completed", json!({"result": text("done")})),
    ))
    .await;

    assert_eq!(finish(call).await.unwrap().text(), "done");
    let heard = heard.so_far();
    let reports = heard
        .iter()
        .map(|it| (it.task_id().unwrap(), it.done(), it.message()));
    assert_eq!(
        Vec::from_iter(reports),
        [
            ("t1", 0.0, None),
            ("t1", 1.0, Some("reading")),
            ("t1", 2.0, Some("writing"))
        ]
    );
    drop(client);
    server.leave().await;
}

#[tokio::test]
async fn a_task_that_fails_or_is_cancelled_fails_its_call() {
    let (client, mut server) = connected(patient()).await;
    for (ending, kind) in [
        (
            task("failed", json!({"error": {"code": 7, "message": "No"}})),
            ErrorKind::Rpc,
        ),
        (task("cancelled", json!({})), ErrorKind::Cancelled),
    ] {
        let call = start(client.call("a", json!({})));
        server.answer("tools/call", begun()).await;
        server.answer("tasks/get", ending).await;
        assert_eq!(finish(call).await.unwrap_err().kind(), kind);
    }
}

#[tokio::test]
async fn a_task_is_cancelled_however_its_call_is_given_up() {
    for way in ["drop", "drop all", "close", "timeout"] {
        let (client, mut server) = connected(patient()).await;
        let limit = if way == "timeout" {
            40 * MOMENT
        } else {
            PATIENCE
        };
        let call = start(client.call("a", json!({})).timeout(limit));
        server.answer("tools/call", begun()).await;
        server.expect("tasks/get").await;
        match way {
            "drop" => call.abort(),
            "drop all" => drop((call.abort(), client)),
            "close" => drop(start(async move { client.close().await })),
            _ => assert_eq!(finish(call).await.unwrap_err().kind(), ErrorKind::Timeout),
        }
        let mut next = server.next().await.unwrap();
        if next["method"] == "notifications/cancelled" {
            next = server.next().await.unwrap();
        }
        assert_eq!(
            (&next["method"], &next["params"]["taskId"]),
            (&json!("tasks/cancel"), &json!("t1")),
            "{way}"
        );
    }
}

#[tokio::test]
async fn a_client_that_names_its_extensions_declares_no_other() {
    let (client, mut server) = connected(patient().capabilities(json!({"extensions": {}}))).await;
    let _call = start(client.call("a", json!({})));
    assert!(!declares_tasks(&server.expect("tools/call").await));
}

#[tokio::test]
async fn polls_name_their_task_in_a_header_and_outlast_a_replica_and_its_store() {
    let (client, server) = Mock::connected(patient(), Revision::LATEST).await;
    let call = start(client.call("a", json!({})));
    server
        .expect("tools/list")
        .await
        .answer(json!({"tools": []}))
        .await;
    server.expect("tools/call").await.answer(begun()).await;
    server
        .expect("tasks/get")
        .await
        .respond("502 Bad Gateway", "")
        .await;
    let while_the_store_is_down = server.expect("tasks/get").await;
    (while_the_store_is_down.refuse("200 OK", -32603, Value::Null)).await;
    let poll = server.expect("tasks/get").await;
    assert_eq!(poll.header("mcp-name"), Some("t1"));
    poll.answer(task("completed", json!({"result": text("done")})))
        .await;
    assert_eq!(finish(call).await.unwrap().text(), "done");
}
