//! Reporting a request to the process's observer.

use std::sync::{Arc, Mutex};

use tracing::Span;

use super::prepare::Prepared;
use super::transport::{Outbox, Reply};
use crate::methods;
use crate::sync::{BoxFuture, lock};
use crate::telemetry::{Ending, Observation, Observer, Operation, Side};
use crate::wire::{self, Incoming, Message, Raw};

/// An outbox that sees one request's reply pass. A cancelled request only drops it.
struct Observed {
    outbox: Arc<dyn Outbox>,
    observation: Mutex<Option<Box<dyn Observation>>>,
}

/// The span and the outbox to serve the request with.
#[cold]
pub(super) fn observe(
    observer: &Observer,
    prepared: &Prepared<'_>,
    outbox: &Arc<dyn Outbox>,
) -> (Span, Arc<dyn Outbox>) {
    let message = prepared.request.message;
    let is_settled = prepared.meta_error().is_none() && message.method != "initialize";
    let observation = observer(&Operation {
        side: Side::Server {
            attachment: prepared.transport.attachment.as_deref(),
            is_refused: prepared.action.is_err(),
        },
        method: methods::find(&prepared.request.session.server, &message.method)
            .map(|_| &*message.method),
        id: &message.id,
        revision: is_settled.then(|| prepared.request.revision.as_str()),
        params: wire::member(message.text, "params").map_or("{}", Raw::get),
    });
    let (span, outbox) = (observation.span(), Arc::clone(outbox));
    let observation = Mutex::new(Some(observation));
    (
        span,
        Arc::new(Observed {
            outbox,
            observation,
        }),
    )
}

impl Outbox for Observed {
    fn send(&self, message: Vec<u8>) {
        self.outbox.send(message);
    }

    /// Reports first, since the process may exit as soon as the reply is out.
    fn reply(&self, reply: Reply<'_>) {
        if let Some(observation) = lock(&self.observation).take()
            && let Incoming::One(Message::Response(response)) = wire::parse(&reply.message)
        {
            observation.finish(match (&response.outcome, reply.error_code) {
                (Ok(result), _) => Ending::Result(result.get()),
                (Err(error), Some(_)) => Ending::Error(error),
                // A result that nests deeper than we read.
                (Err(_), None) => Ending::Result("{}"),
            });
        }
        self.outbox.reply(reply);
    }

    fn lack_of_room(&self, bytes: usize) -> Option<String> {
        self.outbox.lack_of_room(bytes)
    }

    fn congestion(&self) -> Option<BoxFuture<()>> {
        self.outbox.congestion()
    }

    fn closed(&self) -> BoxFuture<()> {
        self.outbox.closed()
    }
}
