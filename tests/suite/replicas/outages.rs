//! A store that stops, hangs, fills up or is not one that can serve.

use std::time::Duration;

use rustix::process::Signal;
use serde_json::json;
use toolwright::RateLimit;

use super::rate_limits::add;
use super::{PROMPTS, RESOURCES, Replica, TOOLS, Valkey, listen, open, subscribe, told};
use crate::http::client::with_progress;
use crate::http::probe::{self, Probe};
use crate::http::served::eventually;
use crate::process::{call, request, text};

#[tokio::test]
#[ignore = "needs valkey-server"]
async fn only_what_needs_the_store_fails_and_all_recovers_when_it_is_back() {
    let (mut store, probe) = (Valkey::persistent(), Probe::default());
    let limited = || probe::server().middleware(RateLimit::new(9, Duration::MAX).shared("calls"));
    let server = || probe.server().mount("limited", limited());
    let [one, other] = store.replicas_of(server, |http| http).await;
    let session = other.within(&open(&one).await);
    subscribe(&session, "note://1").await;
    let mut streams = [session.get().await, listen(&one, &["note://1"]).await];
    let mut running = session
        .post(with_progress(call(1, "wait", json!({"label": "done"}))))
        .await;
    running.message().await;
    let limited = async || {
        let reply = one
            .stateless(call(1, "limited__add", json!({"a": 2, "b": 40})))
            .await;
        text(&reply.json().await).to_owned()
    };

    store.kill();
    let cause = "the store that replicas share cannot be reached";
    session
        .post(request(2, "ping", json!({})))
        .await
        .refused(503, cause)
        .await;
    one.initialize("2025-11-25").await.refused(503, cause).await;
    assert!(limited().await.contains(cause));
    assert_eq!(add(&one).await, "42");
    probe.release();
    assert_eq!(text(&running.message().await), "done");

    store.restart();
    for stream in &mut streams {
        assert_eq!(told(stream).await, [TOOLS, RESOURCES, PROMPTS, "note://1"]);
    }
    assert_eq!((session.ping().await, limited().await), (200, "42".into()));
}

#[tokio::test]
#[ignore = "needs valkey-server"]
async fn a_store_without_persistence_ends_the_sessions() {
    let mut store = Valkey::start();
    let [replica] = store.replicas().await;
    let session = replica.session().await;
    let mut stream = session.get().await;
    store.restart();
    while stream.next().await.is_some() {}
    assert_eq!(
        (session.ping().await, replica.session().await.ping().await),
        (404, 200)
    );
}

#[tokio::test]
#[ignore = "needs valkey-server"]
async fn a_store_that_hangs_is_given_up_on() {
    let store = Valkey::start();
    let backend = store.backend().timeout(Duration::from_millis(500));
    let replica = Replica::start(probe::server().backend(backend), |http| http).await;
    let has_session = async || replica.initialize("2025-11-25").await.status == 200;
    eventually(has_session).await;
    store.signal(Signal::STOP);
    replica
        .initialize("2025-11-25")
        .await
        .refused(503, "does not answer")
        .await;
    assert_eq!(add(&replica).await, "42");
    store.signal(Signal::CONT);
    eventually(has_session).await;
}

#[tokio::test]
#[ignore = "needs valkey-server"]
async fn a_full_store_takes_nothing_new_and_loses_no_change() {
    let store = Valkey::start();
    let [one, other] = store.replicas().await;
    let session = one.session().await;
    let mut stream = listen(&other, &[]).await;
    store.ask(&["CONFIG", "SET", "maxmemory", "1"]);
    one.initialize("2025-11-25").await.refused(503, "OOM").await;
    let subscribing = request(1, "resources/subscribe", json!({"uri": "note://1"}));
    session.post(subscribing).await.refused(503, "OOM").await;
    one.server.prompts().remove("plan");
    eventually(async || {
        store
            .ask(&["INFO", "commandstats"])
            .contains("cmdstat_incr:")
    })
    .await;

    store.ask(&["CONFIG", "SET", "maxmemory", "0"]);
    assert_eq!(told(&mut stream).await, [PROMPTS]);
    // The subscription that was refused does not hold.
    let mut stream = session.get().await;
    assert_eq!(told(&mut stream).await, [PROMPTS]);
    one.server.resources().updated("note://1");
    other.server.resources().list_changed();
    assert_eq!(told(&mut stream).await, [RESOURCES]);
}

#[tokio::test]
#[ignore = "needs valkey-server"]
async fn changes_past_the_bound_become_a_gap() {
    let store = Valkey::start();
    let [one, other] = store.replicas().await;
    let mut stream = listen(&other, &["note://0"]).await;
    store.ask(&["CONFIG", "SET", "maxmemory", "1"]);
    (1..20_000).for_each(|note| one.server.resources().updated(&format!("note://{note}")));
    store.ask(&["CONFIG", "SET", "maxmemory", "0"]);
    assert_eq!(
        told(&mut stream).await,
        [TOOLS, RESOURCES, PROMPTS, "note://0"]
    );
}

#[tokio::test]
#[ignore = "needs valkey-server"]
async fn a_cluster_is_refused_by_name() {
    let store = Valkey::with("--cluster-enabled yes");
    let replica = Replica::start(probe::server().backend(store.backend()), |http| http).await;
    replica
        .initialize("2025-11-25")
        .await
        .refused(503, "Redis Cluster")
        .await;
}
