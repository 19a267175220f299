//! What needs no store: building a server with a backend, and serving while there is none.

use std::time::Duration;

use serde_json::json;
use toolwright::RateLimit;
use toolwright::prelude::*;
use toolwright::redis::Redis;
use toolwright::testing::TestClient;

use super::{KEY, Replica};
use crate::http::probe;
use crate::process::{call, text};

fn absent_store(folder: &tempfile::TempDir) -> Redis {
    let url = format!("redis+unix://{}/socket", folder.path().display());
    Redis::new(url).unwrap().timeout(Duration::MAX)
}

#[test]
fn a_backend_needs_a_key_and_is_a_setting_of_the_whole_server() {
    let folder = tempfile::tempdir().unwrap();
    let backed = || server!().backend(absent_store(&folder));
    let problem = |server: ServerBuilder| server.build().unwrap_err().to_string();
    assert!(problem(backed()).starts_with("`backend` needs `request_state_key`"));
    assert!(problem(server!().merge(backed())).starts_with("`backend` is a setting of the whole"));
    backed().request_state_key(KEY).build().unwrap();
}

#[test]
fn a_url_is_checked_at_once_and_its_password_is_never_shown() {
    for url in [
        "",
        "127.0.0.1:6379",
        "http://:hunter2@localhost",
        "redis://:hunter2@localhost/one",
    ] {
        let error = Redis::new(url).unwrap_err();
        let shown = format!("{error} {error:?}");
        assert!(
            shown.contains("redis://127.0.0.1") && !shown.contains("hunter2"),
            "{shown}"
        );
    }
    for scheme in ["redis", "rediss", "valkey", "valkeys"] {
        let redis = Redis::new(format!("{scheme}://ann:hunter2@localhost:7000/2")).unwrap();
        assert_eq!(format!("{redis:?}"), r#"Redis("localhost:7000")"#);
    }
}

#[tokio::test]
async fn a_server_starts_without_its_store() {
    let folder = tempfile::tempdir().unwrap();
    let replica = Replica::start(probe::server().backend(absent_store(&folder)), |http| http).await;
    let sum = replica
        .stateless(call(1, "add", json!({"a": 2, "b": 40})))
        .await;
    assert_eq!(text(&sum.json().await), "42");
    let refused = replica.initialize("2025-11-25").await;
    assert_eq!(refused.header("retry-after"), Some("1"));
    refused
        .refused(503, "the store that replicas share cannot be reached")
        .await;
}

#[tokio::test]
async fn a_shared_limit_works_without_a_backend() {
    let limit = RateLimit::new(1, Duration::from_secs(3600)).shared("calls");
    let client = TestClient::new(probe::server().middleware(limit));
    let add = async || {
        client
            .call("add", json!({"a": 2, "b": 40}))
            .await
            .unwrap()
            .text()
    };
    assert_eq!(add().await, "42");
    assert!(add().await.starts_with("Rate limit reached"));
}
