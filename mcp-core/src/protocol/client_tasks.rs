//! Following a task to its result, for the test client and the real one.

use std::collections::HashSet;
use std::time::Duration;

use serde_json::{Value, json};

use super::client::MultiRound;
use crate::text::{clip, printable};
use crate::wire::{self, Raw, RpcError, TreeBudget};

/// The bounds on a server's `pollIntervalMs`, and what stands in for one that it leaves out.
const INTERVALS: (u64, u64, u64) = (10, 30_000, 1000);

/// A call whose client [takes tasks](MultiRound::takes_tasks).
pub trait TaskClient: MultiRound {
    /// Sends `tasks/get` or `tasks/update`, and gives the JSON of its result.
    fn ask_about(
        &mut self,
        method: &'static str,
        params: Value,
    ) -> impl Future<Output = Result<String, Self::Error>> + Send;

    /// The task has this new `statusMessage`.
    fn show_status(&mut self, message: &str);

    /// The error for a task that has failed with `error`, or else was cancelled by someone else.
    fn ended(&self, error: Option<RpcError>) -> Self::Error;

    /// Nobody follows the task any more: sends `tasks/cancel` with these params, without waiting.
    fn abandon(&mut self, params: Value);
}

/// Abandons the task that it names when it is dropped.
struct Followed<'a, C: TaskClient>(&'a mut C, Option<Value>);

impl<C: TaskClient> Drop for Followed<'_, C> {
    fn drop(&mut self) {
        if let Some(params) = self.1.take() {
            self.0.abandon(params);
        }
    }
}

/// The JSON of a call's result: `json` itself, or else that of the task which it announces.
pub async fn follow_task<C: TaskClient>(
    client: &mut C,
    mut json: String,
) -> Result<String, C::Error> {
    if text(&json, "resultType") != "task" {
        return Ok(json);
    }
    let params = match text(&json, "taskId") {
        id if id.is_empty() => return Err(client.fail("began a task without a `taskId`".into())),
        id => json!({"taskId": id}),
    };
    let Followed(client, unended) = &mut Followed(client, Some(params.clone()));
    let (mut asked, mut shown) = (HashSet::new(), String::new());
    loop {
        json = client.ask_about("tasks/get", params.clone()).await?;
        let member = |key| wire::member(&json, key);
        let ending = match &*text(&json, "status") {
            "working" | "input_required" => None,
            "completed" => Some(match member("result") {
                Some(result) => Ok(result.get().into()),
                None => Err(client.fail("completed a task without a `result`".into())),
            }),
            "failed" => Some(Err(match member("error") {
                Some(error) => client.ended(Some(RpcError::read(error, TreeBudget::SMALL))),
                None => client.fail("failed a task without an `error`".into()),
            })),
            "cancelled" => Some(Err(client.ended(None))),
            other => {
                let status = printable(&clip(other, 80));
                return Err(client.fail(format!("gave a task the unknown status `{status}`")));
            }
        };
        if let Some(ending) = ending {
            *unended = None;
            return ending;
        }
        let message = text(&json, "statusMessage");
        if !message.is_empty() && message != shown {
            client.show_status(&message);
            shown = message;
        }
        let questions = { TreeBudget::SMALL }.parse(member("inputRequests").map_or("{}", Raw::get));
        let questions = questions.map_err(|it| client.fail(format!("sent questions that {it}")))?;
        if let Value::Object(mut questions) = questions {
            // A server may go on showing a question for a while after its answer.
            let earlier = std::mem::replace(&mut asked, questions.keys().cloned().collect());
            questions.retain(|key, _| !earlier.contains(key));
            if !questions.is_empty() {
                let mut params = params.clone();
                params["inputResponses"] = client.answer(questions).await?.into();
                client.ask_about("tasks/update", params).await?;
            }
        }
        let interval = member("pollIntervalMs").and_then(|it| it.get().parse().ok());
        let interval = interval
            .unwrap_or(INTERVALS.2)
            .clamp(INTERVALS.0, INTERVALS.1);
        tokio::time::sleep(Duration::from_millis(interval)).await;
    }
}

fn text(json: &str, key: &str) -> String {
    let member = wire::member(json, key).and_then(wire::string);
    member.unwrap_or_default().into()
}
