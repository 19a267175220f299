//! What was stored in each version of the format still opens, and a newer version is refused.

use std::time::Duration;

use serde_json::json;
use toolwright::RateLimit;

use super::rate_limits::add;
use super::{Replica, TOOLS, Valkey, told};
use crate::http::probe;
use crate::http::served::eventually;
use crate::process::call;

#[tokio::test]
#[ignore = "needs valkey-server"]
async fn format_1_opens() {
    let store = Valkey::start();
    store.load(include_str!("format-1.txt"));
    let limit = || {
        RateLimit::new(9, Duration::from_secs(60))
            .per_caller()
            .shared("calls")
    };
    let [replica] = store
        .replicas_of(|| probe::server().middleware(limit()), |it| it)
        .await;
    assert!(
        add(&replica.with("x-user", "bob"))
            .await
            .starts_with("Rate limit reached")
    );

    let session = replica
        .within("0123456789abcdef0123456789abcdef")
        .with("x-user", "ann");
    let unlogged = session.post(call(1, "count", json!({"to": 1}))).await;
    assert_eq!(unlogged.header("content-type"), Some("application/json"));
    // A form of that revision has no mode.
    let question = session
        .post(call(2, "dinner", json!({})))
        .await
        .message()
        .await;
    assert_eq!(question["method"], "elicitation/create");
    assert_eq!(question["params"].get("mode"), None);

    let mut stream = session.get().await;
    let publish = |message| store.ask(&["PUBLISH", "showcase:1:0:changes", message]);
    publish(r#"{"from":1,"changes":[{"updated":"note://1"}]}"#);
    assert_eq!(told(&mut stream).await, ["note://1"]);
    publish(r#"{"from":1,"changes":[{"tools":"add"}]}"#);
    assert_eq!(told(&mut stream).await, [TOOLS]);
}

#[tokio::test]
#[ignore = "needs valkey-server"]
async fn a_newer_format_is_refused_and_left_alone() {
    let store = Valkey::start();
    let [running] = store.replicas().await;
    store.ask(&["SET", "showcase:format", "2"]);
    eventually(async || running.initialize("2025-11-25").await.status == 503).await;

    let keys = store.ask(&["DBSIZE"]);
    let starting = Replica::start(probe::server().backend(store.backend()), |http| http).await;
    for replica in [running, starting] {
        let refused = replica.initialize("2025-11-25").await;
        refused
            .refused(503, "a format that this server cannot read")
            .await;
    }
    assert_eq!(
        [
            store.ask(&["GET", "showcase:format"]),
            store.ask(&["DBSIZE"])
        ],
        ["2".into(), keys]
    );
}
