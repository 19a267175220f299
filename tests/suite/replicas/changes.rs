//! A change on one replica reaches the clients of all.

use serde_json::json;
use toolwright::prelude::*;
use toolwright::redis::Redis;
use toolwright::{Caller, Entry};

use super::{PROMPTS, RESOURCES, Replica, TOOLS, Valkey, listen, open, subscribe, told};
use crate::http::probe;
use crate::process::call;

#[tokio::test]
#[ignore = "needs valkey-server"]
async fn each_kind_of_change_is_told_once_to_both_eras_on_every_replica() {
    let store = Valkey::start();
    let [one, other] = store.replicas().await;
    let session = other.within(&open(&one).await);
    subscribe(&session, "note://%31").await;
    let uris = ["note://%31"];
    let mut streams = [
        session.get().await,
        listen(&one, &uris).await,
        listen(&other, &uris).await,
    ];
    let changes: [(fn(&Server), _); 5] = [
        (|it| _ = it.tools().remove("add"), TOOLS),
        (|it| _ = it.prompts().remove("plan"), PROMPTS),
        (|it| _ = it.resources().remove("blob://bytes"), RESOURCES),
        (|it| it.resources().updated("note://1"), "note://%31"),
        (|it| it.resources().list_changed(), RESOURCES),
    ];
    for (change, expected) in changes {
        change(&one.server);
        for stream in &mut streams {
            assert_eq!(told(stream).await, [expected]);
        }
    }
    assert!(other.server.tools().contains("add"));
}

#[tokio::test]
#[ignore = "needs valkey-server"]
async fn a_change_waits_for_a_stream_on_a_replica_that_had_not_met_the_session() {
    let store = Valkey::start();
    let [one, other] = store.replicas().await;
    let id = open(&one).await;
    subscribe(&one.within(&id), "note://2").await;
    let mut witness = listen(&other, &[]).await;
    one.server.prompts().remove("plan");
    assert_eq!(told(&mut witness).await, [PROMPTS]);

    let mut stream = other.within(&id).get().await;
    assert_eq!(
        told(&mut stream).await,
        [TOOLS, RESOURCES, PROMPTS, "note://2"]
    );
}

#[tokio::test]
#[ignore = "needs valkey-server"]
async fn the_rules_of_visibility_judge_the_changes_of_other_replicas() {
    let is_ann = |ctx: &Ctx| ctx.caller().map(Caller::subject) == Some("ann");
    let is_secret = |entry: &Entry| entry.name() == "fail" || entry.uri() == Some("note://1");
    let server = || probe::server().visible(move |ctx, entry| is_ann(ctx) || !is_secret(entry));
    let store = Valkey::start();
    let [one, other] = store.replicas_of(server, |http| http).await;
    let uris = ["note://1", "note://2"];
    let mut ann = listen(&other.with("x-user", "ann"), &uris).await;
    let mut guest = listen(&other, &uris).await;

    one.server.tools().remove("fail");
    assert_eq!(told(&mut ann).await, [TOOLS]);
    // This adds a tool that the other replica cannot judge, and changes the first note.
    one.stateless(call(1, "toggle", json!({}))).await;
    assert_eq!(told(&mut ann).await, ["note://1"]);
    one.server.resources().updated("note://2");
    assert_eq!(
        [told(&mut ann).await, told(&mut guest).await],
        [["note://2"]; 2]
    );

    store.ask(&["CLIENT", "KILL", "TYPE", "pubsub"]);
    assert_eq!(
        told(&mut guest).await,
        [TOOLS, RESOURCES, PROMPTS, "note://2"]
    );
}

#[tokio::test]
#[ignore = "needs valkey-server"]
async fn another_prefix_or_database_shares_nothing() {
    let store = Valkey::start();
    let [one, other] = store.replicas().await;
    let (id, mut stream) = (open(&one).await, listen(&one, &[]).await);
    let in_database = Redis::new(store.url() + "?db=3")
        .unwrap()
        .timeout(std::time::Duration::MAX);
    for backend in [store.backend().prefix("staging"), in_database] {
        let apart = Replica::start(probe::server().backend(backend), |http| http).await;
        assert_eq!(apart.within(&id).ping().await, 404);
        apart.server.tools().remove("add");
        apart.http.shutdown().await;
    }
    other.server.prompts().remove("plan");
    other.http.shutdown().await;
    drop(other);
    assert_eq!(told(&mut stream).await, [PROMPTS]);
}

#[tokio::test]
#[ignore = "needs valkey-server"]
async fn a_stateless_call_makes_no_trip_to_the_store() {
    let store = Valkey::start();
    let [replica] = store.replicas().await;
    // The checks of the connection come once a second, whatever the traffic.
    let other_commands = || {
        let statistics = store.ask(&["INFO", "commandstats"]);
        let names = statistics
            .lines()
            .filter_map(|line| line.strip_prefix("cmdstat_"));
        let names = names.map(|line| line.split_once(':').unwrap().0.to_owned());
        let is_routine =
            |name: &str| ["config|resetstat", "hello", "get", "ping", "info"].contains(&name);
        Vec::from_iter(names.filter(|name| !is_routine(name)))
    };
    store.ask(&["CONFIG", "RESETSTAT"]);
    for id in 0..20 {
        let sum = replica
            .stateless(call(id, "add", json!({"a": 2, "b": 40})))
            .await;
        assert_eq!((sum.status, replica.list().await.status), (200, 200));
    }
    assert_eq!(other_commands(), [""; 0]);
    open(&replica).await;
    assert_ne!(other_commands(), [""; 0]);
}
