//! The sessions of handshake clients, as replicas share them.
//!
//! The store holds the truth, and a replica keeps a *copy* of each session that it has served. A
//! session's *name* is its id of 32 characters, followed by text that tells its owner from others.

use std::time::Duration;

use super::Reply;
use crate::protocol::Revision;
use crate::values::LogLevel;

/// The sessions' part of a [`Store`](super::Store).
pub trait SessionStore {
    /// Gives `hear` what happens to any session, until it returns false.
    fn watch_sessions(&self, hear: Box<dyn Fn(&SessionEvent) -> bool + Send + Sync>);

    /// Stores a session as version 1. At `max_sessions` it ends idle ones, or else gives false.
    fn open_session<'a>(
        &'a self,
        name: &'a str,
        edits: Vec<SessionEdit>,
        timeout: Duration,
        max_sessions: usize,
    ) -> Reply<'a, bool>;

    /// Each session as it is now, or `None` if it has ended.
    fn visit_sessions<'a>(
        &'a self,
        visits: &'a [Visit<'a>],
        timeout: Duration,
    ) -> Reply<'a, Vec<Option<StoredSession>>>;

    /// Makes the session's next version, and tells every replica. `None` if it has ended.
    fn edit_session<'a>(
        &'a self,
        name: &'a str,
        edits: Vec<SessionEdit>,
    ) -> Reply<'a, Option<Edited>>;

    /// Removes the session, and tells every replica.
    fn end_session<'a>(&'a self, name: &'a str) -> Reply<'a, ()>;

    /// Hands every replica what the client has posted. It is not stored.
    fn relay<'a>(&'a self, name: &'a str, body: &'a [u8]) -> Reply<'a, ()>;
}

/// One thing that a client has settled for its session.
#[derive(Clone, Debug, PartialEq)]
pub enum SessionEdit {
    /// What came of `initialize`.
    Handshake {
        /// The revision agreed on.
        revision: Revision,
        /// `clientInfo`, as JSON text.
        info: String,
        /// `capabilities`, as JSON text.
        capabilities: String,
    },
    /// The least level that the client wants.
    LogLevel(LogLevel),
    /// A URI that the client follows.
    Subscribe(String),
    /// A URI that it no longer follows.
    Unsubscribe(String),
    /// The number of the copy that tells the client of changes.
    Listener(u64),
}

/// A look at a session.
pub struct Visit<'a> {
    /// The session's name.
    pub name: &'a str,
    /// The version that the visitor has, or 0.
    pub version: u64,
    /// The session counts as in use from now for this long. `None` leaves its expiry alone.
    pub in_use_for: Option<Duration>,
}

/// A session in the store.
#[derive(Debug)]
pub struct StoredSession {
    /// Grows by one with each edit.
    pub version: u64,
    /// What makes a new session into this one. Empty if the visitor has this version.
    pub edits: Vec<SessionEdit>,
}

/// A session that has just been edited.
pub struct Edited {
    /// The whole of it.
    pub session: StoredSession,
    /// Whether any change was announced between the last listener's arrival and this edit.
    pub has_changes_since_last_listener: bool,
}

/// What every replica hears of a session, with its name.
#[derive(Debug)]
pub enum SessionEvent {
    /// These edits made this version.
    Edited(String, u64, Vec<SessionEdit>),
    /// It was deleted, or made room for another.
    Ended(String),
    /// Its client posted this body, with an answer or a cancellation.
    Relayed(String, String),
    /// Events were lost.
    Gap,
}
