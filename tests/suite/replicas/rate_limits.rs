//! A limit with a name counts the calls of all replicas.

use std::time::Duration;

use serde_json::{Value, json};
use toolwright::RateLimit;

use super::Valkey;
use crate::http::client::Client;
use crate::http::probe;
use crate::http::served::eventually;
use crate::process::{call, text};

const HOUR: Duration = Duration::from_secs(3600);

pub async fn add(client: &Client) -> String {
    let reply = client
        .stateless(call(1, "add", json!({"a": 2, "b": 40})))
        .await;
    text(&reply.json().await).into()
}

#[tokio::test]
#[ignore = "needs valkey-server"]
async fn calls_at_once_on_three_replicas_get_exactly_the_budget() {
    let store = Valkey::start();
    let server = || probe::server().middleware(RateLimit::new(7, HOUR).shared("calls"));
    let replicas = store.replicas_of::<3>(server, |http| http).await;
    let mut calls = tokio::task::JoinSet::new();
    for nth in 0..30 {
        let client = replicas[nth % 3].with("x-user", &format!("user{nth}"));
        calls.spawn(async move { add(&client).await });
    }
    let (served, refused): (Vec<_>, Vec<_>) = calls
        .join_all()
        .await
        .into_iter()
        .partition(|it| it == "42");
    assert_eq!(served.len(), 7);
    let wait = refused[0].strip_prefix("Rate limit reached: 7 calls in 3600s. Try `add` again in ");
    let wait: u32 = wait.unwrap().trim_end_matches(" s.").parse().unwrap();
    assert!((400..=515).contains(&wait), "{wait}");
}

#[tokio::test]
#[ignore = "needs valkey-server"]
async fn each_caller_has_a_budget_and_a_limit_without_a_name_stays_with_its_replica() {
    let store = Valkey::start();
    let shared = || {
        RateLimit::new(1, Duration::MAX)
            .per_caller()
            .shared("a\"b:c")
    };
    let server = || {
        probe::server()
            .middleware(shared())
            .middleware(RateLimit::new(2, HOUR))
    };
    let [one, other] = store.replicas_of(server, |http| http).await;
    for (first, second, user) in [
        (&one, &other, "ann"),
        (&other, &one, "bob"),
        (&one, &other, "null"),
    ] {
        assert_eq!(add(&first.with("x-user", user)).await, "42");
        assert!(add(&second.with("x-user", user)).await.contains("1 calls"));
    }
    assert_eq!(add(&other).await, "42");
    assert!(add(&one).await.contains("1 calls"));
}

#[tokio::test]
#[ignore = "needs valkey-server"]
async fn a_budget_refills_and_its_key_expires() {
    let (store, moment) = (Valkey::start(), Duration::from_millis(300));
    let limit = || RateLimit::new(1, moment).shared("calls");
    let server = || probe::server().middleware(limit()).question_timeout(moment);
    let [replica] = store.replicas_of(server, |http| http).await;
    eventually(async || add(&replica).await != "42").await;
    eventually(async || add(&replica).await == "42").await;
    eventually(async || store.ask(&["KEYS", "*limit*"]).is_empty()).await;
}

#[tokio::test]
#[ignore = "needs valkey-server"]
async fn the_rounds_of_a_call_count_once_but_a_replayed_round_pays() {
    let store = Valkey::start();
    let server = || probe::server().middleware(RateLimit::new(1, HOUR).shared("calls"));
    let [one, other] = store.replicas_of(server, |http| http).await;
    let mut reserve =
        crate::process::stateless(call(1, "reserve", json!({"restaurant": "外婆家"})));
    reserve["params"]["_meta"]["io.modelcontextprotocol/clientCapabilities"] =
        json!({"elicitation": {}});
    let post =
        async |client: &Client, call: &Value| client.mirroring(call).post(call).await.json().await;

    let asked = post(&one, &reserve).await["result"].take();
    let key = asked["inputRequests"]
        .as_object()
        .unwrap()
        .keys()
        .next()
        .unwrap();
    reserve["params"]["requestState"] = asked["requestState"].clone();
    reserve["params"]["inputResponses"] =
        json!({key: {"action": "accept", "content": {"confirm": true}}});
    assert_eq!(
        text(&post(&other, &reserve).await),
        "外婆家 is booked for 2"
    );
    assert!(text(&post(&one, &reserve).await).starts_with("Rate limit reached"));
}

#[tokio::test]
#[ignore = "needs valkey-server"]
async fn the_limit_of_a_mounted_server_uses_the_backend_of_the_one_that_serves() {
    let store = Valkey::start();
    let mounted = || probe::server().middleware(RateLimit::new(1, HOUR).shared("inner"));
    let [one, other] =
        (store.replicas_of(|| probe::server().mount("inner", mounted()), |it| it)).await;
    let add = call(1, "inner__add", json!({"a": 2, "b": 40}));
    assert_eq!(text(&one.stateless(add.clone()).await.json().await), "42");
    assert!(text(&other.stateless(add).await.json().await).starts_with("Rate limit reached"));
}
