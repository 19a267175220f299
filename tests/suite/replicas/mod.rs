//! Replicas that share a store. The ignored tests need `valkey-server`, and `.ci/replicas` runs them.

mod changes;
mod format;
mod outages;
mod rate_limits;
mod sessions;
mod setup;
mod tasks;
pub mod valkey;

use serde_json::{Value, json};
use toolwright::http::Http;
use toolwright::prelude::*;

use crate::http::client::{Client, Reply};
use crate::http::probe;
use crate::http::served::{Served, behind_a_layer, eventually};
use crate::process::request;
use valkey::Valkey;

const KEY: [u8; 32] = [7; 32];
const TOOLS: &str = "notifications/tools/list_changed";
const RESOURCES: &str = "notifications/resources/list_changed";
const PROMPTS: &str = "notifications/prompts/list_changed";

/// A server on HTTP, behind a layer that reads `x-user`. Dropping it is a crash.
struct Replica {
    served: Served,
    server: Server,
    http: Http,
}

impl std::ops::Deref for Replica {
    type Target = Client;

    fn deref(&self) -> &Client {
        &self.served
    }
}

impl Replica {
    async fn start(server: ServerBuilder, settings: impl FnOnce(Http) -> Http) -> Self {
        let server = server.request_state_key(KEY).build().unwrap();
        let http = settings(Http::new(server.clone()));
        let served = behind_a_layer(http.clone());
        // The first request starts the backend, on the server's runtime.
        served.list().await;
        Self {
            served,
            server,
            http,
        }
    }

    fn within(&self, session: &str) -> Client {
        self.with("mcp-session-id", session)
    }
}

impl Valkey {
    /// Starts replicas, and waits until all are connected.
    async fn replicas_of<const N: usize>(
        &self,
        server: impl Fn() -> ServerBuilder,
        settings: impl Fn(Http) -> Http,
    ) -> [Replica; N] {
        let (mut replicas, earlier) = (Vec::new(), self.subscribers());
        for _ in 0..N {
            replicas.push(Replica::start(server().backend(self.backend()), &settings).await);
        }
        self.has_subscribers(earlier + N).await;
        replicas.try_into().ok().unwrap()
    }

    async fn replicas<const N: usize>(&self) -> [Replica; N] {
        self.replicas_of(probe::server, |http| http).await
    }

    async fn has_subscribers(&self, count: usize) {
        eventually(async || self.subscribers() == count).await;
    }

    fn subscribers(&self) -> usize {
        let reply = self.ask(&["PUBSUB", "NUMSUB", "showcase:1:0:changes"]);
        reply.lines().last().unwrap().parse().unwrap()
    }
}

/// The id of a new session.
async fn open(client: &Client) -> String {
    let opened = client.initialize("2025-11-25").await;
    opened.header("mcp-session-id").unwrap().into()
}

async fn settle(session: &Client, method: &str, params: Value) {
    let reply = session.post(request("settle", method, params)).await;
    assert_eq!(reply.json().await["result"], json!({}));
}

async fn subscribe(session: &Client, uri: &str) {
    settle(session, "resources/subscribe", json!({"uri": uri})).await;
}

/// The next notifications: the URI of each that has one, or else its method.
async fn told<const N: usize>(stream: &mut Reply) -> [String; N] {
    let mut told = Vec::new();
    for _ in 0..N {
        let message = stream.message().await;
        let what = message["params"]["uri"]
            .as_str()
            .or(message["method"].as_str());
        told.push(what.unwrap().to_owned());
    }
    told.try_into().unwrap()
}

/// A stateless client's stream of changes to every list and to `uris`.
async fn listen(client: &Client, uris: &[&str]) -> Reply {
    let notifications = json!({
        "toolsListChanged": true,
        "resourcesListChanged": true,
        "promptsListChanged": true,
        "resourceSubscriptions": uris,
    });
    let listen = request(
        1,
        "subscriptions/listen",
        json!({"notifications": notifications}),
    );
    let mut stream = client.stateless(listen).await;
    assert_eq!(
        told(&mut stream).await,
        ["notifications/subscriptions/acknowledged"]
    );
    stream
}
