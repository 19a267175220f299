//! Putting a handler's question to the client that waits for its call.

use std::any::Any;
use std::sync::Arc;

use serde_json::Value;

use super::responder::Responder;
use crate::ctx::Sink;
use crate::protocol::{Features, notifications, questions};
use crate::schema::InOrder;
use crate::sync::unless;
use crate::values::{Ask, AskError};
use crate::wire::{self, RequestId};

/// Asks whoever listens to `sink`. As the responder's [`Sink::ask`], every server would link this.
pub(crate) async fn put(sink: &Arc<dyn Sink>, ask: Ask) -> Result<Value, AskError> {
    let Some(responder) = (&**sink as &dyn Any).downcast_ref::<Responder>() else {
        return Arc::clone(sink).ask(ask).await;
    };
    match Features::of(responder.context.revision).server_requests {
        true => responder.ask_by_request(ask).await,
        false => responder.ask_in_rounds(ask).await,
    }
}

impl Responder {
    async fn ask_in_rounds(&self, ask: Ask) -> Result<Value, AskError> {
        if let Some(answer) = self.with_rounds(|rounds| rounds.answer_or_note(ask)) {
            return Ok(answer);
        }
        // The handler is dropped here. Only work that it has spawned lives past that.
        self.context.suspend();
        self.context.ended().await;
        Err(AskError::Closed)
    }

    async fn ask_by_request(&self, ask: Ask) -> Result<Value, AskError> {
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
        let _withdraw = Withdraw(self, id);

        // Nobody could answer on a stream that has gone, or be told what came of it.
        let closed = self.closed().ok_or(AskError::Closed)?;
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
