//! What a server offers besides plain tools, tried in process through the test client.

mod apps;
mod completion;
mod confirmation;
mod context;
mod errors;
mod extensions;
mod listings;
mod merge;
mod middleware;
mod mount;
mod prompts;
mod questions;
mod request_state;
mod resources;
mod skills;
mod test_client;

use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::{Value, json};
use toolwright::Revision::{self, V2025_06_18, V2025_11_25, V2026_07_28};
use toolwright::prelude::*;
use toolwright::testing::TestClient;
use toolwright::{IntoServer, RpcError};

const BOTH_ERAS: [Revision; 2] = [V2025_11_25, V2026_07_28];
const WITH_FORMS: [Revision; 3] = [V2025_06_18, V2025_11_25, V2026_07_28];

fn connect(revision: Revision, server: impl IntoServer) -> TestClient {
    TestClient::builder().revision(revision).connect(server)
}

/// One member of each item, as an array.
fn column(items: &[Value], pointer: &str) -> Value {
    items
        .iter()
        .map(|item| item.pointer(pointer).cloned().unwrap_or_default())
        .collect()
}

/// The methods of the notifications since the last look.
fn heard(client: &TestClient) -> Value {
    column(&client.notifications(), "/method")
}

/// The text of a call's result, an error for the model or not.
async fn text(client: &TestClient, tool: &str) -> String {
    client.call(tool, json!({})).await.unwrap().text()
}

fn yes() -> Value {
    json!({"action": "accept", "content": {"confirm": true}})
}

/// Sends one round: `params` again, with the state of `asked` and these answers.
async fn retry(
    client: &TestClient,
    method: &str,
    params: &Value,
    asked: &Value,
    answers: Value,
) -> Result<Value, RpcError> {
    let mut params = params.clone();
    params["requestState"] = asked["requestState"].clone();
    params["inputResponses"] = answers;
    client.request_once(method, params).await
}

fn keys(asked: &Value) -> Vec<&str> {
    let questions = asked["inputRequests"].as_object();
    questions
        .unwrap_or_else(|| panic!("nothing is asked: {asked}"))
        .keys()
        .map(String::as_str)
        .collect()
}

/// Counts the times that a body ran.
#[derive(Default)]
struct Runs(AtomicUsize);

impl Runs {
    fn count(&self) -> usize {
        self.0.fetch_add(1, Ordering::SeqCst) + 1
    }

    fn on(server: &Server) -> usize {
        server.state::<Self>().unwrap().0.load(Ordering::SeqCst)
    }
}

/// Book a table.
#[tool(confirm = "Book {place}?")]
async fn book(runs: State<Runs>, #[arg(default = "楼外楼")] place: String) -> String {
    runs.count();
    format!("booked {place}")
}

fn bookings() -> ServerBuilder {
    server!().state(Runs::default()).tool(book)
}
