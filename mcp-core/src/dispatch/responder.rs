//! The sink of a call that a request waits for: its events, then at most one reply.

use std::sync::{Arc, Mutex};

use serde_json::Value;
use tokio::time::Instant;

use super::in_flight::InFlight;
use super::progress::Throttle;
use super::record::{Record, log_refusal};
use super::rounds::Rounds;
use super::transport::{Outbox, Reply, wait_for_room};
use crate::ctx::{Context, Sink};
use crate::protocol::{Features, Output, changes, notifications};
use crate::server::Watch;
use crate::sync::{BoxFuture, lock, unless};
use crate::values::{Access, LogLevel, Outcome};
use crate::wire::{RequestId, RpcError};

pub(super) struct Responder {
    pub(super) context: Context,
    pub(super) subscription: Option<Box<Watch>>,
    pub(super) id: RequestId,
    progress_token: Option<RequestId>,
    record: Option<Box<Record>>,
    pub(super) in_flight: Arc<InFlight<Self>>,
    state: Mutex<State>,
}

struct State {
    /// Taken when the request ends. That is what keeps anything from following its reply.
    outbox: Option<Arc<dyn Outbox>>,
    progress: Option<Box<Throttle>>,
    rounds: Option<Box<Rounds>>,
}

impl Responder {
    /// Enters the request among those in flight. `None` if its id is taken.
    #[inline]
    pub(super) fn register(
        context: Context,
        (id, progress_token): (&RequestId, Option<RequestId>),
        subscription: Option<Box<Watch>>,
        record: Option<Box<Record>>,
        in_flight: &Arc<InFlight<Self>>,
        outbox: &Arc<dyn Outbox>,
    ) -> Option<Arc<Self>> {
        let responder = Arc::new(Self {
            context,
            subscription,
            id: id.clone(),
            progress_token,
            record,
            in_flight: Arc::clone(in_flight),
            state: Mutex::new(State {
                outbox: Some(Arc::clone(outbox)),
                progress: None,
                rounds: None,
            }),
        });
        in_flight.insert(id, &responder).then_some(responder)
    }

    pub(super) fn encode(&self, output: Output) -> Vec<u8> {
        output.encode(
            &self.id,
            self.context.revision,
            &self.context.server.inner.identity,
        )
    }

    /// Ends the request with a reply. Only the first ending does anything.
    pub(super) fn reply(&self, outcome: Outcome, encoded: Result<Vec<u8>, RpcError>) {
        self.end(outcome, Some(encoded));
    }

    /// Ends a request that there is no room for.
    pub(super) fn refuse(&self, error: RpcError) {
        log_refusal(
            &self.context.access,
            None,
            Some(self.context.target()),
            &error,
        );
        self.reply(Outcome::Refused, Err(error));
    }

    /// Ends the request without a reply.
    pub(super) fn cancel(&self) {
        self.end(Outcome::Cancelled, None);
    }

    /// Sends a message that belongs to this request, unless the request is over.
    pub(super) fn send(&self, message: Vec<u8>) {
        if let Some(outbox) = &lock(&self.state).outbox {
            outbox.send(message);
        }
    }

    /// Waits for the client to read, but not past the request's end: it may never read again.
    pub(super) async fn room(&self) {
        let room = wait_for_room(|| lock(&self.state).outbox.as_ref()?.congestion());
        unless(self.context.ended(), room).await;
    }

    /// Completes when the client has dropped the request's stream. `None` if the request is over.
    pub(super) fn closed(&self) -> Option<BoxFuture<()>> {
        Some(lock(&self.state).outbox.as_ref()?.closed())
    }

    pub(super) fn flush_changes(&self) {
        if let Some(watch) = &self.subscription {
            watch.flush(|change| self.send(changes::changed(change, Some(&self.id))));
        }
    }

    /// Ends the request gracefully if it is a subscription.
    pub(super) fn end_subscription(&self) {
        if self.subscription.is_some() {
            self.flush_changes();
            // On HTTP the end of the stream says so.
            if matches!(self.context.access, Access::Local) {
                self.send(notifications::cancelled(&self.id));
            }
            self.reply(Outcome::Success, Ok(self.encode(Output::SubscriptionEnded)));
        }
    }

    /// Sends the last report of a finished handler, and says until when to hold the reply back.
    pub(super) fn settle_progress(&self) -> Option<Instant> {
        self.progress_token.as_ref()?;
        let state = &mut *lock(&self.state);
        let (outbox, progress) = (state.outbox.as_ref()?, state.progress.as_mut()?);
        progress.flush(&**outbox);
        (Features::of(self.context.revision).reorders_progress).then_some(progress.next_due)
    }

    /// The questions and answers of a call that asks in rounds.
    pub(super) fn with_rounds<T>(&self, change: impl FnOnce(&mut Rounds) -> T) -> T {
        change(lock(&self.state).rounds.get_or_insert_default())
    }

    /// Whether this is what ended the request, and with a result.
    pub(super) fn end(
        &self,
        mut outcome: Outcome,
        mut reply: Option<Result<Vec<u8>, RpcError>>,
    ) -> bool {
        let mut state = lock(&self.state);
        let Some(outbox) = state.outbox.take() else {
            return false;
        };
        let progress = state.progress.take();
        drop(state);
        self.context.end();
        if let Some(Ok(json)) = &reply
            && let Some(error) = outbox.lack_of_room(json.len()).map(RpcError::busy)
        {
            log_refusal(
                &self.context.access,
                None,
                Some(self.context.target()),
                &error,
            );
            (outcome, reply) = (Outcome::Refused, Some(Err(error)));
        }
        if let Some(record) = &self.record {
            record.finish(&self.context.server, &self.context.access, outcome);
        }
        let has_result = matches!(reply, Some(Ok(_)));
        self.in_flight.remove(&self.id, move || {
            if let Some(reply) = reply {
                (progress.into_iter()).for_each(|mut progress| progress.flush(&*outbox));
                outbox.reply(Reply::new(Some(&self.id), reply));
            }
        });
        has_result
    }

    /// Without this, a report followed by a long silence would be seen only with the reply.
    async fn flush_progress_at(self: Arc<Self>, due: Instant) {
        tokio::time::sleep_until(due).await;
        self.room().await;
        let state = &mut *lock(&self.state);
        if let (Some(outbox), Some(progress)) = (&state.outbox, &mut state.progress)
            && progress.next_due == due
        {
            progress.flush(&**outbox);
        }
    }
}

impl Sink for Responder {
    fn context(&self) -> &Context {
        &self.context
    }

    fn progress(self: Arc<Self>, done: f64, total: Option<f64>, message: &str) {
        let Some(token) = &self.progress_token else {
            return;
        };
        let state = &mut *lock(&self.state);
        let Some(outbox) = &state.outbox else { return };
        let progress = (state.progress).get_or_insert_with(|| Box::new(Throttle::new()));
        let report = || notifications::progress(self.context.revision, token, done, total, message);
        if progress.offer(done, report, &**outbox)
            && let Ok(runtime) = tokio::runtime::Handle::try_current()
        {
            runtime.spawn(Arc::clone(&self).flush_progress_at(progress.next_due));
        }
    }

    fn log(self: Arc<Self>, level: LogLevel, data: Value) -> BoxFuture<()> {
        let message = notifications::log(level, &data);
        Box::pin(async move {
            self.room().await;
            self.send(message);
        })
    }

    fn rounds_answered(&self) -> usize {
        (lock(&self.state).rounds.as_ref()).map_or(0, |rounds| rounds.answered)
    }

    fn offer(&self, message: Vec<u8>) {
        let state = lock(&self.state);
        if let Some(outbox) = state.outbox.as_ref().filter(|it| it.congestion().is_none()) {
            outbox.send(message);
        }
    }
}
