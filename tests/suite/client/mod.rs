//! The client, against Toolwright's own servers and against ones that the tests play.

mod eras;
mod features;
mod http;
mod http_sse;
mod http_streams;
#[cfg(unix)]
mod hub_ending;
#[cfg(unix)]
mod hub_relaying;
mod limits;
#[cfg(target_os = "linux")]
mod memory;
mod mock;
#[cfg(unix)]
mod piped;
#[cfg(unix)]
mod processes;
mod puppet;
mod questions;
mod results;
mod tasks;

use std::time::Duration;

use serde_json::{Value, json};
use tokio::sync::mpsc::{UnboundedReceiver, unbounded_channel};
use tokio::task::JoinHandle;
use toolwright::client::{Client, ClientBuilder, Transport};

/// Only ever reached by a test that has failed.
const PATIENCE: Duration = Duration::from_secs(60);
/// For a wait that a test means to run out.
const MOMENT: Duration = Duration::from_millis(50);
const FIXTURE: &str = env!("CARGO_BIN_EXE_fixture");

/// A client whose waits a loaded machine does not use up.
fn patient() -> ClientBuilder {
    Client::builder()
        .connect_timeout(2 * PATIENCE)
        .probe_timeout(PATIENCE)
        .shutdown_grace(PATIENCE)
}

fn fixture(mode: &str) -> Transport {
    Transport::command(FIXTURE).arg(mode)
}

async fn soon<F: IntoFuture>(future: F) -> F::Output {
    let outcome = tokio::time::timeout(PATIENCE, future).await;
    outcome.expect("it did not happen")
}

/// Runs a request while the test plays the server.
fn start<F>(request: F) -> JoinHandle<F::Output>
where
    F: IntoFuture<Output: Send + 'static, IntoFuture: Send + 'static>,
{
    tokio::spawn(request.into_future())
}

async fn finish<T>(task: JoinHandle<T>) -> T {
    soon(task).await.unwrap()
}

struct Heard<T>(UnboundedReceiver<T>);

/// A callback, and what it is called with.
fn recorder<T: Send>() -> (impl Fn(T) + Clone + Send + Sync, Heard<T>) {
    let (sender, receiver) = unbounded_channel();
    (move |one| _ = sender.send(one), Heard(receiver))
}

impl<T> Heard<T> {
    async fn next(&mut self) -> T {
        soon(self.0.recv()).await.unwrap()
    }

    fn so_far(&mut self) -> Vec<T> {
        std::iter::from_fn(|| self.0.try_recv().ok()).collect()
    }
}

fn result(request: &Value, result: Value) -> Value {
    json!({"jsonrpc": "2.0", "id": request["id"], "result": result})
}

fn error(request: &Value, code: i64, data: Value) -> Value {
    let error = json!({"code": code, "message": "Refused", "data": data});
    json!({"jsonrpc": "2.0", "id": request["id"], "error": error})
}

fn notification(method: &str, params: Value) -> Value {
    json!({"jsonrpc": "2.0", "method": format!("notifications/{method}"), "params": params})
}

fn text(text: &str) -> Value {
    json!({"content": [{"type": "text", "text": text}]})
}

fn discovered() -> Value {
    json!({"supportedVersions": ["2026-07-28"], "capabilities": {"tools": {}}})
}

fn initialized(revision: &str) -> Value {
    json!({"protocolVersion": revision, "capabilities": {"tools": {"listChanged": true}}})
}

#[track_caller]
fn assert_says(error: &impl ToString, expected: &str) {
    let message = error.to_string();
    assert!(
        message.contains(expected),
        "{expected:?} is not in {message:?}"
    );
}
