use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use toolwright::client::{Client, ClientError, Reply};
use toolwright::{Capability, Revision, RpcError};

use super::hub::{FRONTS, front, hub_of_both_eras, pairings};
use super::*;

async fn askable(scene: &Scene, revision: Revision, options: &[&str]) -> Client {
    let all = json!({"elicitation": {"form": {}, "url": {}}, "sampling": {}, "roots": {}});
    let hub = hub_of_both_eras(scene).args(options);
    front(revision)
        .capabilities(all)
        .connect(hub)
        .await
        .unwrap()
}

/// One round of a call on 2026-07-28: a retry of the round `before`, if there was one.
async fn round(
    client: &Client,
    (tool, act): (&str, &str),
    before: &Value,
    answers: Value,
) -> Result<Value, ClientError> {
    let mut params =
        json!({"name": tool, "arguments": order(act, "it"), "inputResponses": answers});
    if let Some(state) = before.get("requestState") {
        params["requestState"] = state.clone();
    }
    client.request("tools/call", params).await
}

/// A yes to each question of a round.
fn yes(round: &Value) -> Value {
    let keys = round["inputRequests"].as_object().unwrap().keys();
    let answer = json!({"action": "accept", "content": {"confirm": true}});
    keys.map(|key| (key.clone(), answer.clone())).collect()
}

#[tokio::test]
async fn questions_pass_in_every_pairing_and_the_write_runs_once() {
    for (revision, key) in pairings() {
        let scene = Scene::new();
        let client = askable(&scene, revision, &[]).await;
        let tool = format!("{key}__add");
        let (asked, reports) = (Arc::new(AtomicUsize::new(0)), Arc::new(AtomicUsize::new(0)));
        let counts = (asked.clone(), reports.clone());
        let call = (client.call(&tool, order("ask", "it")))
            .on_progress(move |_| _ = counts.1.fetch_add(1, Ordering::SeqCst))
            .on_question(move |question| {
                assert_eq!(question.message(), "Sure of it?");
                let is_first = counts.0.fetch_add(1, Ordering::SeqCst) == 0;
                async move {
                    if is_first {
                        Reply::confirm()
                    } else {
                        Reply::decline()
                    }
                }
            });
        assert_eq!(
            call.await.unwrap().text(),
            "it true false",
            "{revision} {key}"
        );
        assert_eq!(
            [asked, reports].map(|count| count.load(Ordering::SeqCst)),
            [2, 1]
        );
        assert_eq!(scene.count("wrote"), 1);
        // A handshake server sees one call, never cancelled. The other ends its own rounds.
        let runs = (
            scene.count(&format!("{key} add ask")),
            scene.count("dropped"),
        );
        assert_eq!(runs, if key == "old" { (1, 0) } else { (3, 2) });

        let call = client.call(&tool, order("ask all", "")).on_question(|question| async move {
            Reply::raw(match question.kind() {
                Capability::Urls => json!({"action": "accept"}),
                Capability::Roots => json!({"roots": [{"uri": "file:///app"}]}),
                _ => json!({
                    "role": "assistant", "model": "m", "content": {"type": "text", "text": "hello"},
                }),
            })
        });
        assert_eq!(call.await.unwrap().text(), "Accepted(()) hello 1");
        client.close().await;
    }
}

#[tokio::test]
async fn calls_side_by_side_each_get_their_own_answers() {
    for (revision, key) in pairings() {
        let scene = Scene::new();
        let builder = front(revision).on_question(|question| async move {
            match question.message().contains("even") {
                true => Reply::confirm(),
                false => Reply::decline(),
            }
        });
        let client = builder.connect(hub_of_both_eras(&scene)).await.unwrap();
        let mut calls = tokio::task::JoinSet::new();
        for number in 0..12 {
            let is_even = number % 2 == 0;
            let subject = format!("{} {number}", if is_even { "even" } else { "odd" });
            let call = client.call(&format!("{key}__add"), order("ask", &subject));
            calls.spawn(async move {
                assert_eq!(
                    call.await.unwrap().text(),
                    format!("{subject} {is_even} {is_even}")
                );
            });
        }
        soon(calls.join_all()).await;
        assert_eq!(scene.count("wrote"), 12, "{revision} {key}");
        client.close().await;
    }
}

#[tokio::test]
async fn no_retry_can_answer_twice_or_run_a_handshake_servers_write_again() {
    let (scene, tool) = (Scene::new(), "old__add");
    let client = askable(&scene, Revision::V2026_07_28, &[]).await;
    let next = async |before, answers| round(&client, (tool, "ask"), before, answers).await;

    // A yes that comes before its question counts for nothing.
    let early = yes(&json!({"inputRequests": {"question-1": {}, "question-2": {}}}));
    let first = next(&Value::Null, early).await.unwrap();
    let unanswered = next(&first, json!({})).await.unwrap();
    assert_eq!(unanswered["inputRequests"], first["inputRequests"]);

    // Nor does a state for another tool, or one that the hub never gave.
    let forged = json!({"requestState": format!("{}0", first["requestState"].as_str().unwrap())});
    next(&forged, yes(&first)).await.unwrap_err();
    round(&client, ("old__odd", "ask"), &first, yes(&first))
        .await
        .unwrap_err();

    let second = next(&first, yes(&first)).await.unwrap();
    let repeated = next(&first, yes(&first)).await.unwrap();
    assert_eq!(repeated["inputRequests"], second["inputRequests"]);
    assert_eq!(scene.count("wrote"), 0);

    let done = next(&second, yes(&second)).await.unwrap();
    assert_eq!(done["content"][0]["text"], "it true true");
    for replayed in [&first, &second] {
        let error = next(replayed, yes(replayed)).await.unwrap_err();
        assert!(error.to_string().contains("answered already"), "{error}");
    }
    client.close().await;
    assert_eq!(scene.count("wrote"), 1);
}

#[tokio::test]
async fn a_call_that_nobody_comes_back_for_is_cancelled() {
    let scene = Scene::new();
    let client = askable(&scene, Revision::V2026_07_28, &["--answer-wait", "0.2"]).await;
    let call = ("old__add", "ask");
    let first = round(&client, call, &Value::Null, json!({})).await.unwrap();
    until(|| scene.count("dropped") == 1).await;
    let late = round(&client, call, &first, yes(&first)).await.unwrap_err();
    assert_eq!(late.rpc().unwrap().code(), RpcError::INVALID_PARAMS);
    assert_eq!((scene.count("old add ask"), scene.count("wrote")), (1, 0));
    client.close().await;
}

#[tokio::test]
async fn a_result_that_comes_between_two_rounds_is_kept() {
    let scene = Scene::new();
    let client = askable(&scene, Revision::V2026_07_28, &[]).await;
    let call = ("old__add", "ask briefly");
    let first = round(&client, call, &Value::Null, json!({})).await.unwrap();
    scene.record("it");
    client.call("old__add", order("wait", "it")).await.unwrap();
    let done = round(&client, call, &first, yes(&first)).await.unwrap();
    assert_eq!(done["content"][0]["text"], "old add");
    assert_eq!(scene.count("old add ask briefly"), 1);
    client.close().await;
}

#[tokio::test]
async fn a_question_that_its_server_takes_back_does_not_hold_the_result() {
    let scene = Arc::new(Scene::new());
    let client = askable(&scene, Revision::V2025_11_25, &[]).await;
    let journal = scene.clone();
    let call = client
        .call("old__add", order("ask briefly", "shown"))
        .on_question(move |_| {
            journal.record("shown");
            std::future::pending::<Reply>()
        });
    assert_eq!(soon(call).await.unwrap().text(), "old add");
    client.close().await;
}

#[tokio::test]
async fn a_host_that_cannot_be_asked_is_told_so_in_its_own_era() {
    for revision in FRONTS {
        let scene = Scene::new();
        let client = front(revision)
            .connect(hub_of_both_eras(&scene))
            .await
            .unwrap();
        for tool in ["old__add", "new__add"] {
            match client.call(tool, order("ask", "it")).await {
                Ok(output) => assert!(output.is_error() && !revision.is_stateless(), "{output:?}"),
                Err(error) => assert_eq!(
                    (error.rpc().unwrap().code(), revision),
                    (RpcError::MISSING_CAPABILITY, Revision::V2026_07_28)
                ),
            }
        }
        assert_eq!(scene.count("wrote"), 0);
        client.close().await;
    }
}
