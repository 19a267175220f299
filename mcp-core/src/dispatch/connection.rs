//! One client's messages, each handed to whatever serves it.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::batch::Batch;
use super::in_flight::InFlight;
use super::job::Job;
use super::prepare::{self, Prepared};
use super::record::Record;
use super::responder::Responder;
use super::transport::{Outbox, Reply, TransportInfo, wait_for_room};
use crate::protocol::{LATEST_HANDSHAKE, Revision, changes};
use crate::server::{Server, Watch};
use crate::session::Session;
use crate::values::{Access, Outcome};
use crate::wire::{
    Incoming, Malformed, Message, Raw, Request, RequestId, Response, RpcError, small_tree,
};

/// After this many unreadable messages in a row we fall silent, since two peers can loop.
const MAX_UNREADABLE_RUN: usize = 100;

/// A stdio process's client, an HTTP session, or one stateless HTTP request.
#[derive(Clone)]
pub struct Connection(pub(super) Arc<Shared>);

pub(super) struct Shared {
    pub(super) session: Session,
    pub(super) in_flight: Arc<InFlight<Responder>>,
    pub(super) unreadable_run: AtomicUsize,
}

impl Connection {
    /// A connection that lasts, whose handshake client hears of changes through [`Self::notify`].
    pub fn new(server: &Server) -> Self {
        let watch = Some(Watch::of_connection(server));
        Self::of(Session::new(server, LATEST_HANDSHAKE, watch))
    }

    /// A connection for one message. Unless that is stateless, it is served as `revision`.
    pub fn for_one_message(server: &Server, revision: Revision) -> Self {
        Self::of(Session::new(server, revision.min(LATEST_HANDSHAKE), None))
    }

    /// Answers what can be answered at once, and adds the rest to `jobs`. Runs no handler.
    pub fn receive(
        &self,
        incoming: &Incoming<'_>,
        transport: &TransportInfo,
        outbox: &Arc<dyn Outbox>,
        jobs: &mut Vec<Job>,
    ) {
        let messages = match incoming {
            Incoming::One(message) => {
                return jobs.extend(self.receive_one(message, transport, outbox));
            }
            Incoming::Batch(messages) => messages,
        };
        let revision = self.revision();
        if !revision.has_batches() {
            let error =
                RpcError::invalid_request(format_args!("revision {revision} has no batches"));
            return self.refuse(messages, None, error, &transport.access, &**outbox);
        }
        let batch = Batch::new(Arc::clone(outbox), self.server());
        let (overflow, outbox): (_, Arc<dyn Outbox>) =
            (batch.overflow().map(RpcError::busy), Arc::new(batch));
        for message in messages {
            match (message, overflow.clone()) {
                (Message::Request(request), Some(error)) => {
                    Record::refuse(
                        &[Record::of(request)],
                        self.server(),
                        &transport.access,
                        Outcome::Refused,
                        &error,
                    );
                    outbox.reply(Reply::new(Some(&request.id), Err(error)));
                }
                _ => jobs.extend(self.receive_one(message, transport, &outbox)),
            }
        }
    }

    /// Reads a request, for a transport that has checks of its own to make before [`Self::accept`].
    pub fn prepare<'a>(
        &'a self,
        request: &'a Request<'a>,
        transport: &'a TransportInfo,
    ) -> Prepared<'a> {
        Prepared::new(&self.0.session, request, transport)
    }

    /// The revision of the handshake, or the one assumed without it.
    pub fn revision(&self) -> Revision {
        self.0.session.negotiated().revision
    }

    /// From now on, the rules of visibility judge change notifications by what `transport` says.
    pub fn listen_as(&self, transport: &TransportInfo) {
        let session = &self.0.session;
        if let Some(watch) = session
            .watch
            .as_ref()
            .filter(|_| session.server.has_rules())
        {
            let negotiated = session.negotiated().clone();
            watch.set_viewer(prepare::viewer(session, &negotiated, transport, None));
        }
    }

    /// Sends a handshake client its change notifications, for as long as this is polled.
    pub async fn notify(&self, outbox: &dyn Outbox) {
        while let Some(watch) = &self.0.session.watch {
            watch.changed().await;
            wait_for_room(|| outbox.congestion()).await;
            watch.flush(|change| outbox.send(changes::changed(change, None)));
        }
    }

    /// Sends the change notifications that are due, those of subscriptions too.
    pub fn flush_notifications(&self, outbox: &dyn Outbox) {
        if let Some(watch) = &self.0.session.watch {
            watch.flush(|change| outbox.send(changes::changed(change, None)));
        }
        self.for_each(Responder::flush_changes);
    }

    /// Nothing more will arrive: ends the subscriptions, and fails the open questions.
    pub fn close_input(&self) {
        self.0.in_flight.close_input();
        self.for_each(Responder::end_subscription);
    }

    /// How many of the server's calls wait for a slot.
    pub fn calls_in_line(&self) -> usize {
        self.server().inner.slots.waiting()
    }

    /// Completes, after [`Self::close_input`], once every request has had its reply.
    pub async fn drained(&self) {
        self.0.in_flight.drained().await;
    }

    /// Stops what is still in flight, and answers it with -32603.
    pub fn abort(&self) {
        let error = RpcError::internal().with_data("the server shut down before the call ended");
        self.for_each(|responder| responder.reply(Outcome::ProtocolError, Err(error.clone())));
    }

    /// Stops what is still in flight without a reply, for a client that has left.
    pub fn cancel(&self) {
        self.for_each(Responder::cancel);
    }

    /// The server that it is to.
    pub fn server(&self) -> &Server {
        &self.0.session.server
    }

    pub(super) fn of(session: Session) -> Self {
        Self(Arc::new(Shared {
            session,
            in_flight: Arc::new(InFlight::new()),
            unreadable_run: AtomicUsize::new(0),
        }))
    }

    fn for_each(&self, act: impl Fn(&Responder)) {
        self.0
            .in_flight
            .all()
            .iter()
            .for_each(|responder| act(responder));
    }

    pub(super) fn receive_one(
        &self,
        message: &Message<'_>,
        transport: &TransportInfo,
        outbox: &Arc<dyn Outbox>,
    ) -> Option<Job> {
        match message {
            Message::Request(request) => {
                return self.accept(self.prepare(request, transport), outbox);
            }
            Message::Notification { method, params, .. } if method == "notifications/cancelled" => {
                let id = params.request_id.and_then(RequestId::parse)?;
                let responder = self.0.in_flight.get(&id)?;
                tracing::debug!(%id, "cancelled");
                self.server().inner.slots.expect_release();
                responder.cancel();
            }
            Message::Response(Response { id, outcome, .. }) => {
                let waiting = self.0.in_flight.close_question(id.as_ref()?)?;
                let read = |answer: Raw<'_>| small_tree("the answer", answer.get());
                _ = waiting.send(outcome.clone().and_then(read));
            }
            Message::Malformed(Malformed { id, error }) => self.refuse(
                std::slice::from_ref(message),
                id.as_ref(),
                error.clone(),
                &transport.access,
                &**outbox,
            ),
            Message::Notification { method, .. } => {
                self.server()
                    .relay()
                    .inspect(|relay| relay.notified(method));
            }
            Message::Unanswerable => {}
        }
        None
    }

    fn refuse(
        &self,
        messages: &[Message<'_>],
        id: Option<&RequestId>,
        error: RpcError,
        access: &Access,
        outbox: &dyn Outbox,
    ) {
        if id.is_some()
            || self.0.unreadable_run.fetch_add(1, Ordering::Relaxed) < MAX_UNREADABLE_RUN
        {
            Record::refuse(
                &Record::of_each(messages),
                self.server(),
                access,
                Outcome::ProtocolError,
                &error,
            );
            outbox.reply(Reply::new(id, Err(error)));
        }
    }
}
