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
use crate::protocol::{Features, Output, changes, notifications, questions};
use crate::schema::InOrder;
use crate::server::Watch;
use crate::sync::{BoxFuture, lock, unless};
use crate::values::{Access, Ask, AskError, LogLevel, Outcome};
use crate::wire::{self, RequestId, RpcError};

pub(super) struct Responder {
    pub(super) context: Context,
    pub(super) subscription: Option<Box<Watch>>,
    pub(super) id: RequestId,
    progress_token: Option<RequestId>,
    record: Option<Box<Record>>,
    in_flight: Arc<InFlight<Self>>,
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

    async fn ask_in_rounds(self: Arc<Self>, ask: Ask) -> Result<Value, AskError> {
        if let Some(answer) = self.with_rounds(|rounds| rounds.answer_or_note(ask)) {
            return Ok(answer);
        }
        // The handler is dropped here. Only work that it has spawned lives past that.
        self.context.suspend();
        self.context.ended().await;
        Err(AskError::Closed)
    }

    async fn ask_by_request(self: Arc<Self>, ask: Ask) -> Result<Value, AskError> {
        /// Tells the client to take the question down if the handler stops waiting for it.
        struct Withdraw<'a>(&'a Responder, RequestId);

        impl Drop for Withdraw<'_> {
            fn drop(&mut self) {
                if self.0.in_flight.close_question(&self.1).is_some() {
                    self.0.send(notifications::cancelled(&self.1));
                }
            }
        }

        let (kind, mut params) = (ask.kind, ask.params);
        let (serial, answer) = self.in_flight.open_question().ok_or(AskError::Closed)?;
        let id = RequestId::Integer(serial);
        questions::adapt_question(kind, &mut params, self.context.revision)
            .inspect_err(|_| _ = self.in_flight.close_question(&id))?;
        self.send(wire::request_with(&id, kind.method(), &InOrder(&params)));
        let _withdraw = Withdraw(&self, id);

        // Nobody could answer on a stream that has gone, or be told what came of it.
        let closed = lock(&self.state)
            .outbox
            .as_ref()
            .map(|outbox| outbox.closed());
        let closed = closed.ok_or(AskError::Closed)?;
        let gone = async {
            unless(self.context.ended(), closed).await;
            self.cancel();
        };
        // Without a limit, a client that never answers would keep the call's slot for ever.
        let limit = self.context.server.inner.signer.ttl;
        let answer = tokio::time::timeout(limit, unless(gone, answer)).await;
        let answer = answer.or(Err(AskError::TimedOut))?.and_then(Result::ok);
        match answer.ok_or(AskError::Closed)?.map_err(AskError::Client)? {
            answer if kind.is_answered_by(&answer) => Ok(answer),
            _ => Err(AskError::InvalidAnswer(format!(
                "- it is not a result of `{}`",
                kind.method()
            ))),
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

    fn ask(self: Arc<Self>, ask: Ask) -> BoxFuture<Result<Value, AskError>> {
        match Features::of(self.context.revision).server_requests {
            true => Box::pin(self.ask_by_request(ask)),
            false => Box::pin(self.ask_in_rounds(ask)),
        }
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
