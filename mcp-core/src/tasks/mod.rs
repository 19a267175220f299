//! Calls that outlive their requests: the extension `io.modelcontextprotocol/tasks`.
//!
//! The store holds the truth about a task. Any replica reads it, answers it or cancels it there, and
//! the [`Run`] that has the task's handler follows what the store says.

mod begin;
mod ending;
mod followers;
mod keeper;
mod memory;
mod methods;
mod options;
mod polling;
mod run;
mod takeover;
mod wire;

use std::any::Any;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use foldhash::HashMap;
use serde_json::{Value, json};
use tokio::sync::{Notify, Semaphore};

pub use options::NoTasks;

use crate::backend::{Room, StoreError, TaskRecord, TaskStore, Written};
use crate::ctx::Ctx;
use crate::error::{Error, Result};
use crate::protocol::tasks::EXTENSION;
use crate::server::{Begun, Listed as _, Server, Stopping, TaskService, Tell, store};
use crate::signer::now_in_milliseconds;
use crate::sync::{BoxFuture, lock};
use crate::text::clip;
use crate::tool::Tool;
use crate::wire::RpcError;
use followers::Followers;
use run::Run;

/// How long to wait before trying a store again that is down or full.
const RETRY_PAUSE: Duration = Duration::from_secs(1);

/// Half of tokio's blocking pool, which leaves the rest to requests.
const MAX_BLOCKING_THREADS: usize = 256;

struct Tasks {
    store: Arc<dyn TaskStore>,
    /// Whether other replicas have the same store.
    is_shared: bool,
    room: Room,
    running: Mutex<Running>,
    none_running: Notify,
    followers: Followers,
    threads: Arc<Semaphore>,
}

/// The tasks whose handlers are in this process.
#[derive(Default)]
struct Running {
    by_id: HashMap<Arc<str>, Arc<Run>>,
    stopping: Option<Stopping>,
}

/// Why a task could not be read or written.
enum Unstored {
    Store(StoreError),
    Full,
}

/// A task as it is after [`Tasks::update`].
struct Updated {
    task: Arc<TaskRecord>,
    is_written: bool,
}

fn install(server: &Server, tool: &mut Tool) {
    Tasks::of(server);
    // Clients throw away a result that does not fit the schema, as an interim one would not.
    if server.inner.settings.tasks.poll.is_some()
        && let Some(listing) = tool.definition.listing.as_object_mut()
    {
        listing.remove("outputSchema");
    }
}

impl Tasks {
    /// The server's tasks. Asking for the first time makes it serve the extension.
    fn of(server: &Server) -> Arc<Self> {
        let tasks = server.inner.tasks.get_or_init(|| {
            server
                .inner
                .identity
                .declare_extension(EXTENSION, &json!({}));
            methods::add_to(server);
            Arc::new(Self {
                store: match store(server) {
                    Some(shared) => Arc::clone(shared).tasks(takeover::Replica::of(server)),
                    None => Arc::new(memory::Memory::default()),
                },
                is_shared: store(server).is_some(),
                room: server.inner.settings.tasks.room,
                running: Mutex::default(),
                none_running: Notify::new(),
                followers: Followers::default(),
                threads: Arc::new(Semaphore::new(MAX_BLOCKING_THREADS)),
            })
        });
        let tasks: Arc<dyn Any + Send + Sync> = Arc::<dyn TaskService>::clone(tasks);
        tasks.downcast().expect("only this function sets it")
    }

    /// The task, if it is the viewer's and they may still use its tool.
    async fn find(&self, viewer: &Ctx, id: &str) -> Result<Option<Arc<TaskRecord>>> {
        if !wire::is_id(id) {
            return Ok(None);
        }
        let (server, access) = (&viewer.context().server, &viewer.context().access);
        let may_use = |tool: Arc<Tool>| {
            let is_visible = || tool.is_visible(&viewer.clone().on(server.within(&None)));
            access.has_scopes(&tool.scopes) && (!server.has_rules() || is_visible())
        };
        let stored = self.store.load(id).await.map_err(unavailable)?;
        Ok(stored.filter(|task| {
            task.owner.as_deref() == access.caller().map(|caller| caller.subject())
                && server.inner.tools.get(&task.tool).is_none_or(may_use)
        }))
    }

    /// Stores what `edit` makes of a task that has not ended. `None` if there is no such task.
    ///
    /// `known` is a version to try first, which spares a trip to the store.
    async fn update(
        &self,
        id: &str,
        mut known: Option<Arc<TaskRecord>>,
        edit: impl Fn(&mut TaskRecord),
    ) -> Result<Option<Updated>, Unstored> {
        loop {
            let stored = match known.take() {
                None => self.store.load(id).await?,
                known => known,
            };
            let Some(task) = stored else { return Ok(None) };
            let mut next = None;
            if !task.has_ended() {
                edit(next.insert((*task).clone()));
            }
            let Some(mut next) = next.filter(|next| *next != *task) else {
                let is_written = false;
                return Ok(Some(Updated { task, is_written }));
            };
            next.version += 1;
            next.updated = now_in_milliseconds().max(task.updated);
            // Work that is done is worth more than work to come, so its result has a reserve.
            let bytes = (self.room.bytes).saturating_mul(if next.has_ended() { 2 } else { 1 });
            let (task, room) = (Arc::new(next), Room { bytes, ..self.room });
            match self.store.write(&task, None, room).await? {
                Written::Stored => {
                    self.followers.tell(Some(id));
                    let is_written = true;
                    return Ok(Some(Updated { task, is_written }));
                }
                Written::Stale => {}
                Written::Full => return Err(Unstored::Full),
            }
        }
    }

    /// Has the run of this task, or else every run, look at the store again.
    fn wake(&self, id: Option<&str>) {
        let running = lock(&self.running);
        match id {
            Some(id) => running.by_id.get(id).into_iter().for_each(|run| run.wake()),
            None => running.by_id.values().for_each(|run| run.wake()),
        }
    }
}

impl TaskService for Tasks {
    fn call(self: Arc<Self>, request: Ctx, tool: Arc<Tool>) -> BoxFuture<Result<Begun>> {
        Box::pin(begin::call(self, request, tool))
    }

    fn read_filter(&self, filter: &Value, meta: Option<&str>) -> Result<Vec<String>, RpcError> {
        wire::read_filter(filter, meta)
    }

    fn follow(self: Arc<Self>, viewer: Ctx, ids: Vec<String>, tell: Tell) -> BoxFuture<()> {
        Box::pin(async move { followers::notify(&self, &viewer, ids, tell).await })
    }

    fn stop(self: Arc<Self>, which: Stopping) -> BoxFuture<()> {
        let mut running = lock(&self.running);
        running.stopping = running.stopping.max(Some(which));
        drop(running);
        self.wake(None);
        Box::pin(async move {
            let none_running = self.none_running.notified();
            if !lock(&self.running).by_id.is_empty() {
                none_running.await;
            }
        })
    }
}

impl From<StoreError> for Unstored {
    fn from(error: StoreError) -> Self {
        Self::Store(error)
    }
}

impl Unstored {
    fn into_error(self) -> Error {
        match self {
            Self::Store(error) => unavailable(error),
            Self::Full => Error::protocol(RpcError::busy(
                "it holds as many tasks as it may (`max_tasks`, `max_task_bytes`). Try again later.",
            )),
        }
    }
}

fn unavailable(error: StoreError) -> Error {
    let message = format!("Tasks are unavailable: {error}. Try again shortly.");
    Error::protocol(RpcError::new(RpcError::INTERNAL_ERROR, message))
}

/// What is said of a task that has expired, is another's, or never was.
fn unknown(id: &str) -> String {
    format!("Unknown task {:?}: it may have expired", clip(id, 64))
}
