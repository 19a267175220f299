//! The requests that are open in each direction. No I/O.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;
use std::time::Duration;

use tokio::sync::oneshot;
use tokio::task::AbortHandle;
use tokio::time::Instant;
use toolwright_core::internal::client::MAX_ROUNDS;
use toolwright_core::internal::relay::Onward;
use toolwright_core::internal::wire::RequestId;

use crate::error::ClientError;
use crate::question::Handler;
use crate::settings::RequestOptions;

/// The JSON of a result, which is an object.
pub(super) type Outcome = Result<String, ClientError>;

#[derive(Default)]
pub(super) struct Pending {
    last_id: i64,
    /// The client's requests, oldest first.
    pub(super) sent: BTreeMap<i64, SentRequest>,
    /// A handshake server's requests.
    pub(super) received: HashMap<RequestId, ServerRequest>,
}

pub(super) struct SentRequest {
    pub(super) reply: oneshot::Sender<Outcome>,
    pub(super) options: RequestOptions,
    may_ask: bool,
    questions: usize,
    open_questions: usize,
    /// The time spent on questions, which a timeout does not count.
    paused: Duration,
    paused_since: Option<Instant>,
}

#[derive(Default)]
pub(super) struct ServerRequest {
    /// The requests that it may be for.
    candidates: Vec<i64>,
    pub(super) task: Option<AbortHandle>,
    is_cancelled: bool,
}

impl Pending {
    pub(super) fn open(
        &mut self,
        options: RequestOptions,
        may_ask: bool,
    ) -> (i64, oneshot::Receiver<Outcome>) {
        let (reply, outcome) = oneshot::channel();
        let sent = SentRequest {
            reply,
            options,
            may_ask,
            questions: 0,
            open_questions: 0,
            paused: Duration::ZERO,
            paused_since: None,
        };
        self.last_id += 1;
        self.sent.insert(self.last_id, sent);
        (self.last_id, outcome)
    }

    /// Whether the client has ever used `id`.
    pub(super) fn has_issued(&self, id: i64) -> bool {
        (1..=self.last_id).contains(&id)
    }

    /// Whether a question that came on the stream of `origin`, or on a shared one, may be for a request.
    pub(super) fn is_in_call(&self, origin: Option<i64>) -> bool {
        origin.is_some() || self.sent.values().any(|sent| sent.may_ask)
    }

    /// The relayed request that a log message is for. Among several it is a guess, and so is left
    /// out where those may be different callers'.
    pub(super) fn onward(&self, origin: Option<i64>) -> Option<Arc<Onward>> {
        let open = (self.sent.iter().rev()).filter(|(id, _)| origin.is_none_or(|it| it == **id));
        let mut relayed = open.filter_map(|(_, sent)| sent.options.onward.as_ref());
        let newest = relayed.next()?;
        (newest.is_local() || relayed.next().is_none()).then(|| Arc::clone(newest))
    }

    pub(super) fn paused_time(&self, id: i64) -> Duration {
        self.sent.get(&id).map_or(Duration::ZERO, |sent| {
            let running = sent.paused_since.map(|since| since.elapsed());
            sent.paused + running.unwrap_or_default()
        })
    }

    /// Gives up a request. Returns the tasks of the questions that can have been for no other.
    pub(super) fn abandon(&mut self, id: i64) -> Option<(SentRequest, Vec<AbortHandle>)> {
        let sent = self.sent.remove(&id)?;
        let orphans = self.received.values_mut().filter_map(|received| {
            let was_only_candidate = received.candidates == [id];
            received.candidates.retain(|&candidate| candidate != id);
            received.task.take_if(|_| was_only_candidate)
        });
        Some((sent, orphans.collect()))
    }

    /// Records a question that came on the stream of `origin`, or on a shared one.
    ///
    /// Returns the handler of the request that it is for. Where that is a guess, `fallback` wins.
    pub(super) fn ask(
        &mut self,
        id: RequestId,
        origin: Option<i64>,
        fallback: Option<&Handler>,
    ) -> Option<Handler> {
        let mut candidates: Vec<(&i64, &mut SentRequest)> = (self.sent.iter_mut())
            .filter(|(id, sent)| origin.map_or(sent.may_ask, |origin| origin == **id))
            .collect();
        let handler = match candidates.as_mut_slice() {
            [(_, only)] => only.options.on_question.as_ref().or(fallback).cloned(),
            _ if fallback.is_some() => fallback.cloned(),
            several => guess(several),
        };
        // A server cannot hold a request open for ever by asking without end.
        let candidates = candidates.into_iter().filter_map(|(id, sent)| {
            sent.questions += 1;
            (sent.questions <= MAX_ROUNDS).then(|| {
                sent.open_questions += 1;
                sent.paused_since.get_or_insert_with(Instant::now);
                *id
            })
        });
        let received = ServerRequest {
            candidates: candidates.collect(),
            ..ServerRequest::default()
        };
        self.received.insert(id, received);
        handler
    }

    /// Records a request of the server's that concerns no request of the client's.
    pub(super) fn add_unrelated(&mut self, id: RequestId) {
        self.received.insert(id, ServerRequest::default());
    }

    /// Resumes the timeouts that a question had paused.
    pub(super) fn resume_timeouts(&mut self, id: &RequestId) {
        let received = self.received.get_mut(id).into_iter();
        for candidate in received.flat_map(|received| received.candidates.drain(..)) {
            if let Some(sent) = self.sent.get_mut(&candidate) {
                sent.open_questions -= 1;
                let is_last = sent.open_questions == 0;
                if let Some(since) = sent.paused_since.take_if(|_| is_last) {
                    sent.paused += since.elapsed();
                }
            }
        }
    }

    /// Notes that the server has cancelled its request, which counts until its task has ended.
    pub(super) fn cancel(&mut self, id: &RequestId) -> Option<AbortHandle> {
        let received = self.received.get_mut(id)?;
        received.is_cancelled = true;
        received.task.take()
    }

    /// Forgets a request of the server's. Returns whether the server still wanted a reply.
    pub(super) fn resolve(&mut self, id: &RequestId) -> bool {
        self.resume_timeouts(id);
        self.received
            .remove(id)
            .is_some_and(|received| !received.is_cancelled)
    }
}

/// The handler of the newest request that is not busy with a question, or else of the newest.
fn guess(candidates: &[(&i64, &mut SentRequest)]) -> Option<Handler> {
    let handlers = candidates.iter().rev();
    let handlers = handlers.filter_map(|(_, sent)| sent.options.on_question.as_ref());
    // Each question that is being answered holds a clone.
    let least_busy = handlers.min_by_key(|handler| Arc::strong_count(handler));
    least_busy.cloned()
}
