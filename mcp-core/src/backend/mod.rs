//! What replicas share, as the core and the transports ask it of a store.
//!
//! The stored format is the store's own affair.

mod sessions;
mod task;
mod tasks;

use std::fmt;
use std::pin::Pin;
use std::sync::Arc;
use std::time::Duration;

pub use sessions::{Edited, SessionEdit, SessionEvent, SessionStore, StoredSession, Visit};
pub use task::TaskRecord;
pub(crate) use task::{QuestionState, TaskEnd, TaskQuestion};
pub use tasks::{Room, TaskRunner, TaskStore, Written};

use crate::protocol::changes::List;
use crate::sync::BoxFuture;

/// What [`ServerBuilder::backend`](crate::ServerBuilder::backend) takes.
pub trait Backend {
    /// The store of the server with this name. Nothing connects until it [runs](Store::run).
    fn open(self, server_name: &str) -> Arc<dyn Store>;
}

/// A store's answer, which comes or fails within the store's timeout.
pub type Reply<'a, T> = Pin<Box<dyn Future<Output = Result<T, StoreError>> + Send + 'a>>;

/// One replica's way to the state that all share.
pub trait Store: SessionStore + Send + Sync + 'static {
    /// Stays connected, and gives `hear` what other replicas announce. It never completes.
    fn run(self: Arc<Self>, hear: Box<dyn Fn(Announcement) + Send + Sync>) -> BoxFuture<()>;

    /// Tells the other replicas, as soon as it can. Before [`Self::run`] it does nothing.
    fn announce(&self, announcement: Announcement);

    /// Completes once what has been announced is sent, or cannot be.
    fn flush(&self) -> Reply<'_, ()>;

    /// Fails if the store is known to be unavailable. It makes no trip.
    fn require_available(&self) -> Result<(), StoreError>;

    /// The tasks. It is asked for at most once, before or after [`Self::run`], on any thread.
    fn tasks(self: Arc<Self>, runner: Arc<dyn TaskRunner>) -> Arc<dyn TaskStore>;

    /// Admits a call under a rate limit, or gives the wait until it could.
    fn charge<'a>(&'a self, charge: Charge<'a>) -> Reply<'a, Result<(), Duration>>;
}

/// Why the store did not do what was asked, in words that a client may read.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct StoreError(pub String);

impl fmt::Display for StoreError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "the store that replicas share {}", self.0)
    }
}

impl std::error::Error for StoreError {}

/// A change on one replica, of which the clients of all should hear.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Announcement {
    /// A list, with the name or URI of the entry that came or went.
    List(List, Option<String>),
    /// The contents at a URI.
    Resource(String),
    /// Announcements were lost, so anything may have changed.
    Gap,
}

/// A call, as a shared rate limit sees it.
pub struct Charge<'a> {
    /// The limit's name.
    pub limit: &'a str,
    /// The subject of the caller, if they have a budget of their own.
    pub caller: Option<&'a str>,
    /// The size of a burst, which is at least 1.
    pub calls: u32,
    /// The time in which a whole burst is earned back.
    pub period: Duration,
    /// How many rounds of answers the call has had.
    pub round: usize,
    /// How long a client may take to come back with the next round.
    pub question_timeout: Duration,
}
