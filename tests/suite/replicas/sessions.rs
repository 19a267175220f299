//! A session of a handshake client, whose requests land on any replica.

use std::time::Duration;

use reqwest::Method;
use serde_json::{Value, json};
use toolwright::prelude::*;

use super::{TOOLS, Valkey, open, settle, subscribe, told};
use crate::http::client::with_progress;
use crate::http::probe::{self, Probe};
use crate::http::served::eventually;
use crate::process::{call, cancel, request, text};

fn accepting(question: &Value, content: Value) -> Value {
    json!({"jsonrpc": "2.0", "id": question["id"], "result": {"action": "accept", "content": content}})
}

#[tokio::test]
#[ignore = "needs valkey-server"]
async fn every_replica_knows_the_handshake_even_when_the_first_has_gone() {
    /// Say who the client is.
    #[tool]
    async fn client(ctx: Ctx) -> String {
        format!(
            "{} {}",
            ctx.client().name().unwrap(),
            ctx.client().capabilities()
        )
    }
    let store = Valkey::start();
    let [one, other] = store
        .replicas_of(|| probe::server().tool(client), |http| http)
        .await;
    let params = json!({
        "protocolVersion": "2025-03-26",
        "clientInfo": {"name": "\"客户\"\u{0}\n'"},
        "capabilities": {"big": u64::MAX, "none": []},
    });
    let opened = one.post(request(0, "initialize", params)).await;
    let session = other.within(opened.header("mcp-session-id").unwrap());
    one.http.shutdown().await;

    // Only that revision has batches.
    let replies = session
        .post(json!([call(1, "client", json!({}))]))
        .await
        .json()
        .await;
    assert_eq!(
        text(&replies[0]),
        "\"客户\"\u{0}\n' {\"big\":18446744073709551615,\"none\":[]}"
    );
}

#[tokio::test]
#[ignore = "needs valkey-server"]
async fn an_answer_finds_its_own_question_on_any_replica() {
    let store = Valkey::start();
    let replicas = store.replicas::<3>().await;
    let (id, stranger) = (open(&replicas[0]).await, open(&replicas[0]).await);
    let on = |nth: usize| replicas[nth % 3].within(&id);
    let mut calls = Vec::new();
    for nth in 0..3 {
        let mut stream = on(nth).post(call(nth, "dinner", json!({}))).await;
        calls.push((stream.message().await, stream));
    }
    for (nth, (question, mut stream)) in calls.into_iter().enumerate() {
        let taste = |cuisine| accepting(&question, json!({"cuisine": cuisine, "budget": nth + 1}));
        replicas[2].within(&stranger).post(taste("forged")).await;
        assert_eq!(on(nth + 1).post(taste("清淡")).await.status, 202);
        let yes = accepting(&stream.message().await, json!({"confirm": true}));
        on(nth + 2).post(yes).await;
        assert_eq!(
            text(&stream.message().await),
            format!("清淡 for {}: booked", nth + 1)
        );
    }
}

#[tokio::test]
#[ignore = "needs valkey-server"]
async fn a_cancellation_finds_its_call_and_the_rest_of_its_batch_runs_once() {
    let (store, probe) = (Valkey::start(), Probe::default());
    let [one, other] = store.replicas_of(|| probe.server(), |http| http).await;
    let opened = one.initialize("2025-03-26").await;
    let (id, stranger) = (opened.header("mcp-session-id").unwrap(), open(&one).await);
    let wait = |id| with_progress(call(id, "wait", json!({})));
    let mut cancelled = one.within(id).post(wait(1)).await;
    let mut spared = one.within(&stranger).post(wait(1)).await;
    tokio::join!(cancelled.message(), spared.message());

    let _batch = other.within(id).post(json!([wait(2), cancel(1)])).await;
    assert_eq!(cancelled.next().await, None);
    probe.until(|counts| counts.cancelled == 1).await;
    probe.release();
    assert_eq!(text(&spared.message().await), "");
    probe.until(|counts| counts.finished >= 2).await;
    assert_eq!(probe.counts().started, 3);
}

#[tokio::test]
#[ignore = "needs valkey-server"]
async fn the_log_level_holds_on_every_replica_at_once() {
    let store = Valkey::start();
    let replicas = store.replicas::<2>().await;
    let id = open(&replicas[0]).await;
    for (nth, level) in ["error", "error", "debug", "error", "info"]
        .into_iter()
        .enumerate()
    {
        let [setter, caller] = [nth, nth + 1].map(|nth| replicas[nth % 2].within(&id));
        settle(&setter, "logging/setLevel", json!({"level": level})).await;
        let reply = caller.post(call(nth, "count", json!({"to": 1}))).await;
        let has_logged = reply.header("content-type") == Some("text/event-stream");
        assert_eq!(has_logged, level != "error");
    }
}

#[tokio::test]
#[ignore = "needs valkey-server"]
async fn subscriptions_made_at_once_on_several_replicas_all_hold() {
    let store = Valkey::start();
    let [listener, one, other] = store.replicas().await;
    let id = open(&one).await;
    let mut stream = listener.within(&id).get().await;
    let mut subscribing = tokio::task::JoinSet::new();
    for note in 10..40 {
        let session = [&listener, &one, &other][note % 3].within(&id);
        subscribing.spawn(async move { subscribe(&session, &format!("note://{note}")).await });
    }
    subscribing.join_all().await;
    settle(
        &other.within(&id),
        "resources/unsubscribe",
        json!({"uri": "note://10"}),
    )
    .await;

    one.server.resources().updated("note://10");
    for uri in (11..40).map(|note| format!("note://{note}")) {
        one.server.resources().updated(&uri);
        assert_eq!(told(&mut stream).await, [uri]);
    }
}

#[tokio::test]
#[ignore = "needs valkey-server"]
async fn the_bound_on_subscriptions_is_the_sessions() {
    let store = Valkey::start();
    let [one, other] = store.replicas().await;
    let (id, long) = (open(&one).await, |letter: &str| letter.repeat(40_000));
    subscribe(&one.within(&id), &long("a")).await;
    let second = request(1, "resources/subscribe", json!({"uri": long("b")}));
    other
        .within(&id)
        .post(second)
        .await
        .refused(200, "at most")
        .await;
}

#[tokio::test]
#[ignore = "needs valkey-server"]
async fn a_new_stream_ends_the_one_on_another_replica() {
    let store = Valkey::start();
    let [one, other] = store.replicas().await;
    let id = open(&one).await;
    let mut older = one.within(&id).get().await;
    let mut newer = other.within(&id).get().await;
    assert_eq!(older.next().await, None);
    one.within(&id).post(call(1, "toggle", json!({}))).await;
    assert_eq!(told(&mut newer).await, [TOOLS]);
}

#[tokio::test]
#[ignore = "needs valkey-server"]
async fn delete_ends_the_calls_and_the_stream_everywhere() {
    let (store, probe) = (Valkey::start(), Probe::default());
    let replicas = store.replicas_of::<3>(|| probe.server(), |http| http).await;
    let id = open(&replicas[0]).await;
    let sessions = replicas.each_ref().map(|replica| replica.within(&id));
    let mut stream = sessions[0].get().await;
    let mut waiting = sessions[1]
        .post(with_progress(call(1, "wait", json!({}))))
        .await;
    waiting.message().await;

    assert_eq!(
        sessions[2].send(Method::DELETE, String::new()).await.status,
        200
    );
    for session in &sessions {
        assert_eq!(session.ping().await, 404);
    }
    assert_eq!(stream.next().await, None);
    assert_eq!(waiting.message().await["error"]["code"], -32603);
    probe.until(|counts| counts.cancelled == 1).await;
    assert_eq!(store.ask(&["KEYS", "*"]), "showcase:format");
}

#[tokio::test]
#[ignore = "needs valkey-server"]
async fn another_callers_session_does_not_exist_on_any_replica() {
    let store = Valkey::start();
    let replicas = store.replicas::<2>().await;
    let id = open(&replicas[0].with("x-user", "ann")).await;
    for replica in &replicas {
        let session = replica.within(&id);
        let spelt_out = replica.within(&format!("{id}:ann"));
        for intruder in [
            session.with("x-user", "bob"),
            session.with("x-user", ""),
            session.clone(),
            spelt_out,
        ] {
            for method in [Method::POST, Method::GET, Method::DELETE] {
                let reply = intruder.send(method, cancel(1).to_string()).await;
                reply.refused(404, "initialize").await;
            }
        }
        assert_eq!(session.with("x-user", "ann").ping().await, 200);
    }
}

#[tokio::test]
#[ignore = "needs valkey-server"]
async fn a_session_expires_only_when_it_is_idle_on_every_replica() {
    let (store, probe, timeout) = (Valkey::start(), Probe::default(), Duration::from_secs(4));
    let [one, other] =
        (store.replicas_of(|| probe.server(), |it| it.session_timeout(timeout))).await;
    let (streaming, idle) = (open(&one).await, open(&one).await);
    let _stream = other.within(&streaming).get().await;
    for id in [&streaming, &idle] {
        drop(
            one.within(id)
                .post(with_progress(call(1, "wait", json!({}))))
                .await,
        );
    }
    probe.until(|counts| counts.cancelled == 1).await;
    assert_eq!(other.within(&idle).ping().await, 404);
    tokio::time::sleep(timeout).await;
    assert_eq!(
        (
            one.within(&streaming).ping().await,
            probe.counts().cancelled
        ),
        (200, 1)
    );

    // What a replica held when it died expires too.
    drop(other);
    probe.until(|counts| counts.cancelled == 2).await;
    eventually(async || store.ask(&["KEYS", "*:session:*"]).is_empty()).await;
}

#[tokio::test]
#[ignore = "needs valkey-server"]
async fn max_sessions_bounds_all_replicas_together_and_spares_other_callers() {
    let store = Valkey::start();
    let [one, other] = store
        .replicas_of(probe::server, |http| http.max_sessions(3))
        .await;
    let ann = open(&one.with("x-user", "ann")).await;
    let (oldest, older) = (open(&other).await, open(&one).await);
    let _stream = one.within(&older).get().await;
    let newest = open(&one).await;
    assert_eq!(other.within(&oldest).ping().await, 404);

    let streams = [
        other.within(&ann).with("x-user", "ann").get().await,
        other.within(&newest).get().await,
    ];
    assert!(streams.iter().all(|stream| stream.status == 200));
    one.initialize("2025-11-25")
        .await
        .refused(503, "max_sessions")
        .await;
    assert_eq!(store.ask(&["KEYS", "*:session:*"]).lines().count(), 3);
}
