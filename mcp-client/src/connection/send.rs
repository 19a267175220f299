//! Sending requests, timing them and cancelling them.

use std::sync::Arc;
use std::time::Duration;

use serde_json::{Value, json};
use tokio::task::coop::unconstrained;
use tokio::time::Instant;
use toolwright_core::internal::client::set_meta;
use toolwright_core::internal::headers::name_parameter;
use toolwright_core::internal::wire;
use toolwright_core::internal::{keys, lock};

use super::encode::ending;
use super::{Connection, OutgoingRequest};
use crate::error::{ClientError, excerpt};
use crate::event::Direction;
use crate::settings::RequestOptions;

/// The least time between two checks of a timeout that a question has paused.
const CLOCK_RESOLUTION: Duration = Duration::from_millis(10);

/// Cancels its request when dropped, unless that has had its reply.
struct InFlight<'a> {
    connection: &'a Arc<Connection>,
    id: i64,
    is_cancellable: bool,
    /// Whether the server has the request, and would not notice that it is given up.
    needs_cancel: bool,
}

impl Drop for InFlight<'_> {
    fn drop(&mut self) {
        let abandoned = lock(&self.connection.pending).abandon(self.id);
        let Some((_, questions)) = abandoned else {
            return;
        };
        if self.is_cancellable && self.needs_cancel {
            let params = json!({"requestId": self.id});
            let message = wire::notification("notifications/cancelled", &params);
            self.connection.send_detached(message);
        }
        questions.iter().for_each(|question| question.abort());
    }
}

impl Connection {
    pub(super) async fn request_once(
        self: &Arc<Self>,
        outgoing: &mut OutgoingRequest<'_>,
        options: &RequestOptions,
    ) -> Result<String, ClientError> {
        if let Some(close_reason) = self.close_reason() {
            return Err(close_reason);
        }
        let method = outgoing.method;
        // The methods that name something are also the ones that may ask.
        let may_ask = name_parameter(method).is_some();
        let (id, mut reply) = lock(&self.pending).open(options.clone(), may_ask);
        let mut in_flight = InFlight {
            connection: self,
            id,
            // `initialize` must not be cancelled, and an old server expects nothing before it.
            is_cancellable: !matches!(method, "initialize" | "server/discover"),
            needs_cancel: false,
        };
        if let Some(Value::Object(meta)) = outgoing.params.get_mut("_meta") {
            meta.remove(keys::PROGRESS_TOKEN);
        }
        if options.on_progress.is_some() {
            set_meta(outgoing.params, keys::PROGRESS_TOKEN, id.into());
        }
        let limit = options.timeout.unwrap_or(self.settings.timeout);
        let (message, observation) = self.encode(id, outgoing, options);
        self.settings.trace(Direction::Sent, &message);
        let needs_cancel = &mut in_flight.needs_cancel;
        let sending = self
            .channel
            .request(self, id, outgoing, message, needs_cancel);
        // The sender goes unused only when this future is dropped.
        let given_up = |_| Err(ClientError::protocol("the request was given up"));
        let outcome = tokio::select! {
            biased;
            outcome = &mut reply => outcome.unwrap_or_else(given_up),
            close_reason = self.ended() => Err(close_reason),
            sent = sending => match sent {
                Ok(()) => reply.await.unwrap_or_else(given_up),
                Err(error) => Err(error),
            },
            // A flood of messages uses up the task's budget, without which no timer would fire.
            () = unconstrained(self.deadline(id, limit)) => {
                Err(self.timed_out(&format!("`{}`", excerpt(method)), limit))
            }
        };
        if let Some(observation) = observation {
            observation.finish(ending(&outcome));
        }
        outcome
    }

    /// Waits until the request has had `limit`, besides the time that its questions took.
    async fn deadline(&self, id: i64, limit: Duration) {
        let start = Instant::now();
        loop {
            let paused = lock(&self.pending).paused_time(id);
            let left = limit.saturating_sub(start.elapsed().saturating_sub(paused));
            if left.is_zero() {
                return;
            }
            tokio::time::sleep(left.max(CLOCK_RESOLUTION)).await;
        }
    }

    /// Sends a notification or a reply, waiting while the server is not taking any.
    pub(crate) async fn send(&self, message: Vec<u8>) -> Result<(), ClientError> {
        self.settings.trace(Direction::Sent, &message);
        self.channel.send(self, message).await
    }

    /// Sends a last word on a request without waiting. It goes out before the connection closes.
    pub(super) fn send_detached(&self, message: Vec<u8>) {
        if self.close_reason().is_some() {
            return;
        }
        self.settings.trace(Direction::Sent, &message);
        self.channel.send_detached(self, message);
    }
}
