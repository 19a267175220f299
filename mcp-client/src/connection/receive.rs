//! Acting on what a server sends.

use std::borrow::Cow;
use std::sync::Arc;

use serde_json::{Value, json};
use toolwright_core::internal::wire::{
    self, Incoming, Message, Raw, RequestId, Response, TreeBudget,
};
use toolwright_core::internal::{Features, keys, lock};
use toolwright_core::{LogLevel, RpcError};

use super::pending::Outcome;
use super::{Connection, MAX_OPEN_QUESTIONS};
use crate::error::{ClientError, ErrorKind};
use crate::event::{Direction, Event, Progress};
use crate::json::mend_surrogates;
use crate::question::{self, Asked, Handler};
use crate::roots::KeptRoots;
use crate::settings::RequestOptions;

/// Past this many unfinished replies, a server's requests get none, not even a refusal.
const MAX_OPEN_REPLIES: usize = 8 * MAX_OPEN_QUESTIONS;

impl Connection {
    /// Takes what `text` was parsed into. `origin` is the request on whose stream it came.
    pub(crate) fn receive(
        self: &Arc<Self>,
        text: &[u8],
        parsed: Incoming<'_>,
        origin: Option<i64>,
    ) {
        self.settings.trace(Direction::Received, text);
        let mended = str::from_utf8(text).map(mend_surrogates);
        let parsed = match &mended {
            Ok(Cow::Owned(mended)) => wire::parse(mended.as_bytes()),
            _ => parsed,
        };
        let is_understood = match parsed {
            Incoming::One(message) => self.on_message(message, origin),
            Incoming::Batch(messages) => {
                let taken = messages.into_iter().map(|one| self.on_message(one, origin));
                taken.filter(|&is_understood| !is_understood).count() == 0
            }
        };
        if !is_understood {
            self.report_junk(text);
        }
    }

    /// Takes what could be made out of a line that was too long to keep.
    pub(crate) fn receive_overlong(&self, skimmed: Incoming<'_>) {
        let error = ClientError::too_long(self.settings.max_message_bytes);
        match skimmed {
            Incoming::One(Message::Response(Response {
                id: Some(RequestId::Integer(id)),
                ..
            })) => self.resolve(id, Err(error)),
            _ => self.report_junk(format!("({error})").as_bytes()),
        }
    }

    pub(crate) fn is_waiting_for(&self, id: i64) -> bool {
        lock(&self.pending).sent.contains_key(&id)
    }

    fn takes_requests(&self) -> bool {
        (self.revision()).is_none_or(|revision| Features::of(revision).server_requests)
    }

    /// Returns whether it was a message that a server may send.
    fn on_message(self: &Arc<Self>, message: Message<'_>, origin: Option<i64>) -> bool {
        match message {
            Message::Response(response) => return self.on_response(response, origin),
            Message::Notification { method, text, .. } => match params_of(text) {
                Ok(params) => {
                    if method == "notifications/message" {
                        self.relay_log(&params, text, origin);
                    }
                    self.on_notification(&method, params);
                }
                Err(fault) => self.report_junk(format!("(a notification that {fault})").as_bytes()),
            },
            Message::Request(request) if self.takes_requests() => {
                self.on_request(request, origin);
            }
            Message::Request(_) | Message::Malformed(_) | Message::Unanswerable => return false,
        }
        true
    }

    fn on_response(&self, response: Response<'_>, origin: Option<i64>) -> bool {
        let id = match (&response.id, origin) {
            (Some(RequestId::Integer(id)), _) if lock(&self.pending).has_issued(*id) => *id,
            // A server that could not read a request cannot echo its id.
            (_, Some(origin)) if response.outcome.is_err() => origin,
            _ => return false,
        };
        let failure = |error: RpcError| match response.is_past_limit {
            true => ClientError::protocol(format!("the reply cannot be read: {}", error.message())),
            false => error.into(),
        };
        let outcome = match response.outcome.map(Raw::get) {
            Ok(json) if json.starts_with('{') => Ok(json.into()),
            Ok(_) => Err(ClientError::bad_result("is not an object".into())),
            Err(error) => Err(failure(error)),
        };
        self.resolve(id, outcome);
        true
    }

    /// A reply to a request that was cancelled is dropped here.
    fn resolve(&self, id: i64, outcome: Outcome) {
        let sent = lock(&self.pending).sent.remove(&id);
        if let Some(sent) = sent {
            _ = sent.reply.send(outcome);
        }
    }

    fn options_of(&self, id: &Value) -> Option<RequestOptions> {
        let pending = lock(&self.pending);
        Some(pending.sent.get(&id.as_i64()?)?.options.clone())
    }

    fn on_notification(&self, method: &str, params: Value) -> Option<()> {
        match method {
            "notifications/progress" => {
                let report = self
                    .options_of(&params[keys::PROGRESS_TOKEN])?
                    .on_progress?;
                report(Progress::read(&params)?);
            }
            "notifications/subscriptions/acknowledged" => {
                let options = self.options_of(&params["_meta"][keys::SUBSCRIPTION_ID])?;
                _ = options.acknowledged?.set(params["notifications"].clone());
            }
            "notifications/cancelled" => self.on_cancellation(&params["requestId"])?,
            _ => self
                .settings
                .emit(Event::from_notification(method, params)?),
        }
        Some(())
    }

    fn relay_log(&self, params: &Value, message: &str, origin: Option<i64>) -> Option<()> {
        let onward = lock(&self.pending).onward(origin)?;
        onward.log(LogLevel::from_name(params["level"].as_str()?)?, message);
        Some(())
    }

    /// A server takes back its own question, or ends a subscription.
    fn on_cancellation(&self, id: &Value) -> Option<()> {
        if self
            .options_of(id)
            .is_some_and(|of| of.acknowledged.is_some())
        {
            let ended = ClientError::new(ErrorKind::Closed, "the server ended the subscription");
            self.resolve(id.as_i64()?, Err(ended));
        } else {
            let id = RequestId::from_json(&id.to_string())?;
            let task = lock(&self.pending).cancel(&id)?;
            task.abort();
        }
        Some(())
    }

    fn on_request(self: &Arc<Self>, request: wire::Request<'_>, origin: Option<i64>) {
        let (id, params) = (request.id, params_of(request.text));
        let mut pending = lock(&self.pending);
        let open = pending.received.len();
        if open >= MAX_OPEN_REPLIES || pending.received.contains_key(&id) {
            return;
        }
        let action = if request.method == "ping" {
            pending.add_unrelated(id.clone());
            Action::Reply(Ok(json!({})))
        } else if open >= MAX_OPEN_QUESTIONS {
            pending.add_unrelated(id.clone());
            let message = format!("the client takes {MAX_OPEN_QUESTIONS} questions at a time");
            Action::Reply(Err(RpcError::new(RpcError::INTERNAL_ERROR, message)))
        } else if let Some(kept) = &self.settings.kept_roots
            && request.method == "roots/list"
            && let Some(roots) = kept.answer(pending.is_in_call(origin))
        {
            pending.add_unrelated(id.clone());
            Action::Roots(Arc::clone(kept), roots)
        } else {
            match params {
                Ok(params) => {
                    let fallback = self.settings.on_question.as_ref();
                    let handler = pending.ask(id.clone(), origin, fallback);
                    let written = wire::member(request.text, "params").map_or("{}", Raw::get);
                    let asked = Asked {
                        method: request.method.into_owned(),
                        params,
                        written: written.into(),
                    };
                    Action::Ask(handler, asked)
                }
                Err(fault) => {
                    pending.add_unrelated(id.clone());
                    let message = format!("the question {fault}");
                    Action::Reply(Err(RpcError::new(RpcError::INVALID_PARAMS, message)))
                }
            }
        };
        drop(pending);

        let mut guard = ReplyGuard {
            connection: Arc::clone(self),
            id: id.clone(),
            is_sent: false,
        };
        let task = self.spawn(async move {
            let outcome = match action {
                Action::Ask(handler, asked) => {
                    let capabilities = guard.connection.settings.capabilities(handler.as_ref());
                    question::answer(handler.as_ref(), &capabilities, asked).await
                }
                Action::Reply(outcome) => outcome,
                Action::Roots(kept, roots) => {
                    guard.send(Ok(roots)).await;
                    return kept.answered.notify_waiters();
                }
            };
            guard.send(outcome).await;
        });
        if let Some(received) = lock(&self.pending).received.get_mut(&id) {
            received.task = Some(task);
        }
    }
}

fn params_of(message: &str) -> Result<Value, String> {
    let json = wire::member(message, "params").map_or("null", Raw::get);
    { TreeBudget::SMALL }.parse(json)
}

/// How a server's request gets its reply.
enum Action {
    Reply(Result<Value, RpcError>),
    /// With the handler, if there is one.
    Ask(Option<Handler>, Asked),
    Roots(Arc<KeptRoots>, Value),
}

/// The reply that a server is owed. If its handler is dropped or panics, an error is sent.
struct ReplyGuard {
    connection: Arc<Connection>,
    id: RequestId,
    is_sent: bool,
}

impl ReplyGuard {
    async fn send(&mut self, outcome: Result<Value, RpcError>) {
        let message = match outcome {
            Ok(result) => wire::result_reply(&self.id, &result),
            Err(error) => wire::error_reply(Some(&self.id), &error),
        };
        self.is_sent = true;
        // The question is answered, but stays pending until the reply is out.
        lock(&self.connection.pending).resume_timeouts(&self.id);
        if let Err(error) = self.connection.send(message).await {
            tracing::debug!(%error, "the reply to a server's request was lost");
        }
    }
}

impl Drop for ReplyGuard {
    fn drop(&mut self) {
        let is_wanted = lock(&self.connection.pending).resolve(&self.id);
        if is_wanted && !self.is_sent {
            let error = RpcError::new(RpcError::INTERNAL_ERROR, "the question was given up");
            let message = wire::error_reply(Some(&self.id), &error);
            self.connection.send_detached(message);
        }
    }
}
