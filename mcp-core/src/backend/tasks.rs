//! Where tasks are kept.
//!
//! A store holds versioned records, and knows nothing of their states. Any replica changes a task
//! by loading it and writing the next version. The replica that runs a task has its *lease*.

use std::future::ready;
use std::sync::Arc;

use super::{Reply, TaskRecord};
use crate::sync::BoxFuture;

/// The tasks of a server, in its memory or shared with its replicas.
pub trait TaskStore: Send + Sync + 'static {
    /// The newest version, unless its [lifetime](TaskRecord::lifetime) has passed.
    fn load<'a>(&'a self, id: &'a str) -> Reply<'a, Option<Arc<TaskRecord>>>;

    /// Stores `task` in place of the version before it, and tells the other replicas.
    ///
    /// The first version gives this replica the lease, and has the `job` that another needs to run
    /// it again, if one may. Both go once it has ended. Only a write that adds weight can be `Full`.
    fn write<'a>(
        &'a self,
        task: &'a Arc<TaskRecord>,
        job: Option<String>,
        room: Room,
    ) -> Reply<'a, Written>;

    /// Lets this replica's lease lapse at once.
    fn release<'a>(&'a self, _id: &'a str) -> Reply<'a, ()> {
        Box::pin(ready(Ok(())))
    }
}

/// What a store may hold once a write is made. A task that is alone in it always fits.
#[derive(Clone, Copy, Debug)]
pub struct Room {
    /// How many tasks, running or ended. Only a new one is refused for this.
    pub tasks: usize,
    /// The sum of their [weights](TaskRecord::weight).
    pub bytes: usize,
}

/// What came of a write.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Written {
    /// It is stored.
    Stored,
    /// The store has another version than the one before, or none.
    Stale,
    /// There is no [`Room`].
    Full,
}

/// A replica, as the store that it shares sees it.
pub trait TaskRunner: Send + Sync + 'static {
    /// The tasks whose leases it needs renewed.
    fn running(&self) -> Vec<Arc<str>>;

    /// Whether it takes over tasks, as it does until it is shutting down.
    fn adopts(&self) -> bool;

    /// Another replica has written this task. `None` after a gap, when any may have changed.
    fn changed(&self, id: Option<&str>);

    /// Runs or fails a task whose lapsed lease the store has given to this replica. Spawn it.
    ///
    /// `task` is as it was at that moment, so that a later takeover by another makes this one stale.
    fn adopt(&self, task: TaskRecord, job: Option<String>) -> BoxFuture<()>;
}
