//! What a server knows of tasks. Their code lies above dispatch, and is linked only if it is used.

use std::any::Any;
use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;

use super::Server;
use crate::backend::Room;
use crate::ctx::Ctx;
use crate::error::Result;
use crate::protocol::Output;
use crate::sync::BoxFuture;
use crate::tool::Tool;
use crate::wire::RpcError;

/// How a tool runs as a task.
#[derive(Clone, Copy)]
pub(crate) struct TaskSupport {
    pub(crate) is_required: bool,
    pub(crate) starts_by_hand: bool,
    /// Readies a server, and the tool that is about to join it.
    pub(crate) install: fn(&Server, &mut Tool),
}

pub(crate) struct TaskSettings {
    /// How long a client without the extension waits before it is told to come back.
    pub(crate) poll: Option<Duration>,
    pub(crate) ttl: Duration,
    pub(crate) room: Room,
}

impl Default for TaskSettings {
    fn default() -> Self {
        Self {
            poll: None,
            ttl: Duration::from_secs(60 * 60),
            room: Room {
                tasks: 10_000,
                bytes: 256 << 20,
            },
        }
    }
}

/// The reply to a call, and the rest of its work if it has become a task.
pub(crate) type Begun = (Output, Option<BoxFuture<()>>);

/// Sends the params of a `notifications/tasks`, as JSON members, once the client has room for them.
pub(crate) type Tell = Box<dyn Fn(String) -> BoxFuture<()> + Send + Sync>;

/// A server's tasks, as dispatch and the transports see them.
pub(crate) trait TaskService: Any + Send + Sync {
    /// Serves a call of a tool that supports tasks.
    fn call(self: Arc<Self>, request: Ctx, tool: Arc<Tool>) -> BoxFuture<Result<Begun>>;

    /// The tasks that the filter of a subscription names.
    fn read_filter(&self, filter: &Value, meta: Option<&str>) -> Result<Vec<String>, RpcError>;

    /// Tells of each task's state, now and whenever it changes. It never completes.
    fn follow(self: Arc<Self>, viewer: Ctx, ids: Vec<String>, tell: Tell) -> BoxFuture<()>;

    /// See [`stop_tasks`].
    fn stop(self: Arc<Self>, which: Stopping) -> BoxFuture<()>;
}

/// Which of the tasks that run here are stopped, as the server shuts down.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stopping {
    /// Those that another replica may run again, which are handed over.
    Repeatable,
    /// The rest too, which fail.
    All,
}

/// Stops tasks at once. The future completes when none runs here any more.
pub fn stop_tasks(server: &Server, which: Stopping) -> impl Future<Output = ()> + use<> {
    let stopped = (server.inner.tasks.get()).map(|tasks| Arc::clone(tasks).stop(which));
    async {
        if let Some(stopped) = stopped {
            stopped.await;
        }
    }
}
