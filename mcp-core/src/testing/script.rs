//! Scripting a test client's answers.

use serde_json::{Map, Value, json};

use super::TestClient;
use super::inbox::ScriptedAnswer;
use crate::dispatch::Outbox as _;
use crate::protocol::client::{MultiRound, run_rounds};
use crate::protocol::client_tasks::{TaskClient, follow_task};
use crate::protocol::tasks::NOTIFICATION;
use crate::sync::lock;
use crate::wire::{RpcError, notification};

impl TestClient {
    /// Scripts a yes to a confirmation.
    ///
    /// ```
    /// # use toolwright::{prelude::*, serde_json::json, testing::TestClient, tokio};
    /// /// Delete the notes.
    /// #[tool(confirm = "Delete every note?")]
    /// async fn clear() {}
    ///
    /// # #[tokio::main(flavor = "current_thread")] async fn main() -> Result<()> {
    /// let client = TestClient::new(server!().tool(clear));
    /// client.will_decline().will_confirm();
    /// assert!(client.call("clear", json!({})).await?.is_error());
    /// assert!(!client.call("clear", json!({})).await?.is_error());
    /// assert_eq!(client.questions()[0]["params"]["message"], "Delete every note?");
    /// # Ok(()) }
    /// ```
    pub fn will_confirm(&self) -> &Self {
        self.will_accept(json!({"confirm": true}))
    }

    /// Scripts a filled-in form.
    pub fn will_accept(&self, content: Value) -> &Self {
        self.will_answer(json!({"action": "accept", "content": content}))
    }

    /// Scripts a no.
    pub fn will_decline(&self) -> &Self {
        self.will_answer(json!({"action": "decline"}))
    }

    /// Scripts the whole result of a question, such as one of sampling or roots.
    ///
    /// Each question takes the first scripted answer that is not of another kind.
    pub fn will_answer(&self, result: Value) -> &Self {
        self.will(Some(Ok(result)))
    }

    /// Scripts a failure to put the question. On 2026-07-28 the request then fails with `error`.
    pub fn will_fail(&self, error: RpcError) -> &Self {
        self.will(Some(Err(error)))
    }

    /// Scripts silence. On 2026-07-28 the request is then retried without the answer.
    pub fn will_ignore(&self) -> &Self {
        self.will(None)
    }

    /// The questions so far, each with its `method` and `params`.
    pub fn questions(&self) -> Vec<Value> {
        lock(&self.inbox.received).questions.clone()
    }

    fn will(&self, scripted: ScriptedAnswer) -> &Self {
        lock(&self.inbox.received).script.push(scripted);
        self
    }
}

/// A request with this method, whose questions the script answers.
pub(super) struct Scripted<'a>(pub(super) &'a TestClient, pub(super) &'a str);

impl Scripted<'_> {
    /// The JSON of the result, after any rounds and any task.
    pub(super) async fn result(mut self, params: Value) -> Result<String, RpcError> {
        let json = run_rounds(&mut self, params).await?;
        follow_task(&mut self, json).await
    }
}

impl TaskClient for Scripted<'_> {
    async fn ask_about(&mut self, method: &'static str, params: Value) -> Result<String, RpcError> {
        self.0.exchange(method, params).await
    }

    fn show_status(&mut self, message: &str) {
        let params = json!({"statusMessage": message});
        self.0.inbox.send(notification(NOTIFICATION, &params));
    }

    fn ended(&self, error: Option<RpcError>) -> RpcError {
        error.unwrap_or_else(|| RpcError::new(RpcError::INTERNAL_ERROR, "The task was cancelled."))
    }

    fn abandon(&mut self, params: Value) {
        if tokio::runtime::Handle::try_current().is_ok() {
            self.0.send("tasks/cancel", params);
        }
    }
}

impl MultiRound for Scripted<'_> {
    type Error = RpcError;

    async fn send(&mut self, params: &mut Value) -> Result<String, RpcError> {
        self.0.exchange(self.1, params.clone()).await
    }

    fn takes_tasks(&self) -> bool {
        self.1 == "tools/call"
    }

    fn fail(&self, fault: String) -> RpcError {
        panic!("`{}` {fault}: {:?}", self.1, self.0.questions().last())
    }

    async fn answer(
        &mut self,
        questions: Map<String, Value>,
    ) -> Result<Map<String, Value>, RpcError> {
        let answer = |(key, question)| Some(self.0.inbox.answer(question)?.map(|it| (key, it)));
        questions.into_iter().filter_map(answer).collect()
    }
}
