//! A connection that is one replica's copy of a shared session.

use std::collections::HashSet;
use std::sync::{Arc, Mutex};

use super::connection::Connection;
use super::transport::{Outbox, TransportInfo};
use crate::backend::SessionEdit;
use crate::protocol::LATEST_HANDSHAKE;
use crate::server::{Server, Watch};
use crate::session::{DEFAULT_LOG_LEVEL, Session};
use crate::sync::lock;
use crate::wire::{Incoming, Message, RequestId};

impl Connection {
    /// Its questions are numbered from after `number`, which keeps them apart from other copies'.
    pub fn copy(server: &Server, number: u64) -> Self {
        let mut session =
            Session::new(server, LATEST_HANDSHAKE, Some(Watch::of_connection(server)));
        session.unsaved = Some(Mutex::default());
        let connection = Self::of(session);
        (connection.0.in_flight).number_questions_after(number.cast_signed());
        connection
    }

    /// What the client has settled on this copy since the last time of asking.
    pub fn take_edits(&self) -> Vec<SessionEdit> {
        let unsaved = self.0.session.unsaved.as_ref();
        unsaved.map_or_else(Vec::new, |edits| std::mem::take(&mut *lock(edits)))
    }

    /// Follows what the client has settled on another copy.
    pub fn apply(&self, edits: &[SessionEdit]) {
        for edit in edits {
            // Copies that race can together pass the limit on subscriptions.
            _ = self.0.session.apply(edit);
        }
    }

    /// Becomes what `edits` would make of a new session.
    pub fn restore(&self, edits: &[SessionEdit]) {
        let (session, mut uris, mut level) = (&self.0.session, HashSet::new(), DEFAULT_LOG_LEVEL);
        for edit in edits {
            match edit {
                SessionEdit::Subscribe(uri) => _ = uris.insert(uri),
                SessionEdit::LogLevel(stored) => level = *stored,
                _ => {}
            }
        }
        if let Some(watch) = &session.watch {
            let dropped = watch.uris().into_iter().filter(|uri| !uris.contains(uri));
            dropped.for_each(|uri| watch.unfollow(&uri));
        }
        session.negotiated().log_level = Some(level);
        self.apply(edits);
        session.follow_lists();
    }

    /// Tells the client that whatever it follows may have changed.
    pub fn notify_of_everything(&self) {
        (self.0.session.watch.iter()).for_each(Watch::make_everything_due);
    }

    /// Whether `incoming` answers a question, or cancels a request, that this copy does not have.
    pub fn concerns_another_copy(&self, incoming: &Incoming<'_>) -> bool {
        let in_flight = &self.0.in_flight;
        let is_unknown = |message: &Message<'_>| match message {
            Message::Response(answer) => {
                (answer.id.as_ref()).is_some_and(|id| !in_flight.has_question(id))
            }
            Message::Notification { method, params, .. } if method == "notifications/cancelled" => {
                let id = params.request_id.and_then(RequestId::parse);
                id.is_some_and(|id| in_flight.get(&id).is_none())
            }
            _ => false,
        };
        match incoming {
            Incoming::One(message) => is_unknown(message),
            Incoming::Batch(batch) => self.revision().has_batches() && batch.iter().any(is_unknown),
        }
    }

    /// Takes the answers and cancellations out of what another copy has received.
    pub fn receive_relayed(&self, incoming: &Incoming<'_>) {
        struct Nowhere;

        impl Outbox for Nowhere {
            fn send(&self, _: Vec<u8>) {}
        }

        let outbox: Arc<dyn Outbox> = Arc::new(Nowhere);
        let messages = match incoming {
            Incoming::One(message) => std::slice::from_ref(message),
            Incoming::Batch(batch) => batch,
        };
        for message in messages {
            if matches!(message, Message::Response(_) | Message::Notification { .. }) {
                self.receive_one(message, &TransportInfo::LOCAL, &outbox);
            }
        }
    }
}
