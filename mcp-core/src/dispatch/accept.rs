//! Acting on a prepared request: answering it, refusing it, or entering it among those in flight.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use tracing::Span;

use super::connection::Connection;
use super::job::Job;
use super::observed::observe;
use super::prepare::{Prepared, Refusal};
use super::record::Record;
use super::responder::Responder;
use super::rounds::Retry;
use super::transport::{Outbox, Reply};
use crate::ctx::{Context, Texts};
use crate::methods::Action;
use crate::protocol::{Era, changes};
use crate::server::Watch;
use crate::telemetry;
use crate::text::clip;
use crate::values::Outcome;
use crate::wire::{RequestId, RpcError};

impl Connection {
    /// Answers or refuses the request, or else gives its job.
    pub fn accept(&self, prepared: Prepared<'_>, outbox: &Arc<dyn Outbox>) -> Option<Job> {
        let message = prepared.request.message;
        let observed;
        let (span, outbox) = match telemetry::observer() {
            Some(observer) => {
                observed = observe(observer, &prepared, outbox);
                (observed.0, &observed.1)
            }
            None => {
                let span = tracing::info_span!(
                    "request",
                    method = &*clip(&message.method, 80),
                    id = %message.id,
                    target = tracing::field::Empty,
                );
                (span, outbox)
            }
        };
        let _entered = span.enter();
        self.0.unreadable_run.store(0, Ordering::Relaxed);
        // A client that skips `initialize` hears of changes too, but none does ahead of its reply.
        let (has_session, access) = (prepared.era == Era::Handshake, &prepared.transport.access);
        if let (true, Some(viewer), Some(watch)) =
            (has_session, &prepared.request.viewer, &self.0.session.watch)
        {
            watch.set_viewer(viewer.clone());
        }
        if has_session && message.method != "initialize" {
            self.0.session.follow_lists();
        }
        match self.act(prepared, outbox, &span) {
            Ok(None) if has_session => self.0.session.follow_lists(),
            Ok(job) => return job,
            Err(Refusal(outcome, error)) => {
                let error = self.require_free(&message.id).err().unwrap_or(error);
                Record::refuse(
                    &[Record::of(message)],
                    self.server(),
                    access,
                    outcome,
                    &error,
                );
                outbox.reply(Reply::new(Some(&message.id), Err(error)));
            }
        }
        None
    }

    fn act(
        &self,
        mut prepared: Prepared<'_>,
        outbox: &Arc<dyn Outbox>,
        span: &Span,
    ) -> Result<Option<Job>, Refusal> {
        let (message, access) = (prepared.request.message, &prepared.transport.access);
        let (id, revision) = (&message.id, prepared.request.revision);
        let record = Record::if_wanted(self.server(), message);
        let (mut retry, mut subscription, mut acknowledgement) = (None, None, None);
        let context = match &mut prepared.action {
            Err(refusal) => return Err(refusal.clone().into()),
            Ok(Action::Answer(answer)) => {
                self.require_free(id)?;
                let identity = &self.server().inner.identity;
                let reply = answer(&prepared.request)?.encode(id, revision, identity);
                if let Some(reason) = outbox.lack_of_room(reply.len()) {
                    return Err(Refusal(Outcome::Refused, RpcError::busy(reason)));
                }
                record.inspect(|record| record.finish(self.server(), access, Outcome::Success));
                outbox.reply(Reply::new(Some(id), Ok(reply)));
                return Ok(None);
            }
            Ok(Action::Listen(filter)) => {
                acknowledgement = Some(changes::acknowledged(id, filter));
                let filter = std::mem::take(&mut **filter);
                let watch = Watch::of_subscription(
                    self.server(),
                    filter,
                    access,
                    prepared.request.viewer.take(),
                );
                subscription = Some(Box::new(
                    watch.map_err(|busy| Refusal(Outcome::Refused, busy))?,
                ));
                Context {
                    texts: Texts::new("", "", None),
                    ..prepared.context("", "")
                }
            }
            Ok(Action::Run {
                target, arguments, ..
            }) => {
                let (target, arguments) = (std::mem::take(target), std::mem::take(arguments));
                prepared.check_call(&target, &arguments)?;
                // A relay's states are those of the servers behind it.
                if self.server().relay().is_none() {
                    retry = Retry::of(&message.params, revision)?;
                }
                span.record("target", &*target);
                prepared.context(&target, &arguments)
            }
        };
        let ids = (id, prepared.progress_token.and_then(RequestId::parse));
        let responder = Responder::register(
            context,
            ids,
            subscription,
            record,
            &self.0.in_flight,
            outbox,
        );
        let responder = responder.ok_or_else(|| id_in_flight(id))?;
        acknowledgement
            .into_iter()
            .for_each(|message| responder.send(message));
        let handler = match prepared.action {
            Ok(Action::Run { handler, .. }) => Some(handler),
            _ => None,
        };
        Ok(Some(Job::new(responder, handler, retry, span.clone())))
    }

    fn require_free(&self, id: &RequestId) -> Result<(), RpcError> {
        (self.0.in_flight.get(id)).map_or(Ok(()), |_| Err(id_in_flight(id)))
    }
}

fn id_in_flight(id: &RequestId) -> RpcError {
    RpcError::invalid_request(format_args!("the id {id} is in flight already"))
}
