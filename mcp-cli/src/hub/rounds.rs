//! A handshake server's questions, for a host that takes them only in rounds.
//!
//! On 2026-07-28 a question ends the request. The server behind may be halfway through a write by
//! then, so its call is a task of its own: it is kept under a ticket that travels as the
//! `requestState`, and the retry takes it up where it stood.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use serde_json::Value;
use tokio::sync::{mpsc, oneshot};
use tokio::task::JoinSet;
use toolwright_core::internal::Features;
use toolwright_core::internal::relay::{self, Onward, Relayed};
use toolwright_core::internal::wire::{self, TreeBudget};
use toolwright_core::{AskError, Capability, Ctx, Error, RpcError};
use tracing::Instrument as _;

use super::forward::{Failed, Forward};
use super::parked::Parked;

/// A serial number, and a secret that keeps other callers from guessing it.
type Ticket = (u64, u128);

/// How a question reaches the host in front.
#[derive(Clone)]
pub enum Asker {
    Direct(Ctx),
    InRounds(mpsc::Sender<Question>),
}

pub struct Question {
    kind: Capability,
    params: String,
    /// Closed if the server stops waiting.
    reply: oneshot::Sender<Result<Value, AskError>>,
}

impl Asker {
    pub async fn ask(&self, kind: Capability, params: &str) -> Result<Value, AskError> {
        let questions = match self {
            Self::Direct(ctx) => return relay::ask(ctx, kind, params).await,
            Self::InRounds(questions) => questions,
        };
        let ((reply, answer), params) = (oneshot::channel(), params.into());
        _ = (questions.send(Question {
            kind,
            params,
            reply,
        }))
        .await;
        answer.await.unwrap_or(Err(AskError::Closed))
    }
}

/// A call on the server behind. Dropping it cancels that.
struct Call {
    /// The method and its name or URI, which a retry must repeat.
    subject: (Arc<str>, String),
    onward: Arc<Onward>,
    task: JoinSet<Result<Relayed, Failed>>,
    incoming: mpsc::Receiver<Question>,
    /// By key. No key is used twice, so an answer counts only for its own question.
    open: Vec<(String, Question)>,
    asked: usize,
}

pub struct Rounds {
    /// Tells this hub's states from those of the servers behind it, which may be hubs too.
    mark: String,
    serial: AtomicU64,
    parked: Parked<Ticket, Call>,
}

impl Rounds {
    pub fn new(answer_wait: Duration) -> Result<Self, getrandom::Error> {
        Ok(Self {
            mark: format!("hub-{:016x}-", getrandom::u64()?),
            serial: AtomicU64::new(0),
            parked: Parked::new(answer_wait),
        })
    }

    /// The ticket of a request that is the retry of a round which this hub has ended.
    pub fn ticket_of(&self, ctx: &Ctx) -> Option<Ticket> {
        if Features::of(ctx.revision()).server_requests {
            return None;
        }
        let state = wire::string(wire::member(relay::params(ctx).0, "requestState")?)?;
        let (serial, secret) = state.strip_prefix(&self.mark)?.split_once('-')?;
        Some((serial.parse().ok()?, u128::from_str_radix(secret, 16).ok()?))
    }

    pub async fn start(&self, forward: Forward) -> Result<Relayed, Failed> {
        let (ctx, (ask, incoming)) = (forward.onward.ctx(), mpsc::channel(1));
        let (params, name) = relay::params(&ctx);
        if wire::member(params, "requestState").is_some() {
            return Err(no_such_call());
        }
        let mut call = Call {
            subject: (Arc::clone(&forward.method), name.into()),
            onward: Arc::clone(&forward.onward),
            task: JoinSet::new(),
            incoming,
            open: Vec::new(),
            asked: 0,
        };
        let exchange = forward.exchange(Some(Asker::InRounds(ask)));
        call.task.spawn(exchange.in_current_span());
        self.run(&ctx, call, None).await
    }

    /// A retry that comes again after the result finds nothing, and so starts nothing.
    pub async fn resume(&self, ctx: &Ctx, method: &str, ticket: Ticket) -> Result<Relayed, Failed> {
        let (params, name) = relay::params(ctx);
        let is_same = |call: &Call| (&*call.subject.0, &*call.subject.1) == (method, name);
        let mut call = self.parked.take(ticket, is_same).ok_or_else(no_such_call)?;
        call.onward.resume(ctx);
        let answers = wire::member(params, "inputResponses");
        for (key, question) in std::mem::take(&mut call.open) {
            let answer = answers.and_then(|answers| wire::member(answers.get(), &key));
            let answer = answer.and_then(|json| { TreeBudget::SMALL }.parse(json.get()).ok());
            match answer.filter(|answer| relay::is_answer(question.kind, answer)) {
                Some(answer) => _ = question.reply.send(Ok(answer)),
                None => call.open.push((key, question)),
            }
        }
        self.run(ctx, call, Some(ticket)).await
    }

    /// Waits for the result, or for a question to end the round with.
    async fn run(
        &self,
        ctx: &Ctx,
        mut call: Call,
        ticket: Option<Ticket>,
    ) -> Result<Relayed, Failed> {
        loop {
            while let Ok(question) = call.incoming.try_recv() {
                call.admit(ctx, question);
            }
            call.open
                .retain(|(_, question)| !question.reply.is_closed());
            if !call.open.is_empty() {
                return self.park(call, ticket).map_err(internal);
            }
            tokio::select! {
                biased;
                Some(question) = call.incoming.recv() => call.admit(ctx, question),
                Some(ended) = call.task.join_next() => return ended.map_err(internal)?,
            }
        }
    }

    fn park(&self, call: Call, ticket: Option<Ticket>) -> Result<Relayed, getrandom::Error> {
        let mut fresh = [0; 16];
        getrandom::fill(&mut fresh)?;
        let serial = self.serial.fetch_add(1, Ordering::Relaxed);
        let (serial, secret) = ticket.unwrap_or((serial, u128::from_le_bytes(fresh)));
        let entry = |(key, question): &(String, Question)| {
            format!(
                r#""{key}":{}"#,
                relay::in_round(question.kind, &question.params)
            )
        };
        let questions = call.open.iter().map(entry).collect::<Vec<_>>().join(",");
        let state = format!("{}{serial}-{secret:x}", self.mark);
        self.parked.insert((serial, secret), call);
        Ok(Relayed::own(format!(
            r#"{{"resultType":"input_required","inputRequests":{{{questions}}},"requestState":"{state}"}}"#
        )))
    }
}

impl Call {
    fn admit(&mut self, ctx: &Ctx, question: Question) {
        match relay::require(ctx, question.kind) {
            Ok(()) => {
                self.asked += 1;
                self.open
                    .push((format!("question-{}", self.asked), question));
            }
            Err(unsupported) => _ = question.reply.send(Err(unsupported)),
        }
    }
}

fn internal(cause: impl ToString) -> Failed {
    Failed::Other(Error::internal(cause.to_string()))
}

fn no_such_call() -> Failed {
    let message = "The call that this `requestState` belongs to was answered already, or given \
                   up. It may have run.";
    Failed::in_newest(RpcError::new(RpcError::INVALID_PARAMS, message))
}
