//! What authors say of tasks: on a tool, on the server, and in a handler.

use std::sync::Arc;
use std::time::Duration;

use super::{install, polling};
use crate::ctx::Ctx;
use crate::error::Result;
use crate::server::{CENTURY, ServerBuilder, TaskSupport};
use crate::tool::ToolBuilder;

/// What a [task tool](ToolBuilder::task) does for a client that lacks the tasks extension.
///
/// ```
/// use std::time::Duration;
/// use toolwright::NoTasks;
///
/// let server = toolwright::server!().when_no_tasks(NoTasks::Poll(Duration::from_secs(20)));
/// assert_eq!(server.build()?.tools().names(), ["task_result", "task_cancel"]);
/// # Ok::<(), toolwright::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum NoTasks {
    /// The call is an ordinary one. A tool that [requires](ToolBuilder::task_required) a task
    /// refuses it.
    #[default]
    Wait,
    /// The client gets the result if it comes within this time, and else a text that tells the
    /// model to call `task_result`. The server gains that tool and `task_cancel`, and lists its
    /// task tools without an output schema.
    Poll(Duration),
}

impl ToolBuilder {
    /// Runs the tool as a task, which outlives its request, for clients that can follow one.
    ///
    /// ```
    /// # use toolwright::{prelude::*, serde_json::json, testing::TestClient, tokio};
    /// # #[tokio::main] async fn main() -> Result<()> {
    /// use toolwright::NoArguments;
    ///
    /// let reindex = Tool::builder("reindex")
    ///     .description("Rebuild the index.")
    ///     .task()
    ///     .handler(|_, _: NoArguments| async { Ok("rebuilt") });
    ///
    /// let client = TestClient::new(server!().tool(reindex));
    /// let begun = client.request_once("tools/call", json!({"name": "reindex"})).await?;
    /// assert_eq!(begun["resultType"], "task");
    /// assert_eq!(client.call("reindex", json!({})).await?.text(), "rebuilt");
    /// # Ok(()) }
    /// ```
    pub fn task(mut self) -> Self {
        self.task_support();
        self
    }

    /// [`task`](Self::task), for a tool that must never run as an ordinary call.
    ///
    /// ```
    /// let migrate = toolwright::Tool::builder("migrate").task_required();
    /// ```
    pub fn task_required(mut self) -> Self {
        self.task_support().is_required = true;
        self
    }

    /// [`task`](Self::task), but the task begins only at [`Ctx::start_task`].
    ///
    /// ```
    /// let import = toolwright::Tool::builder("import").manual_start();
    /// ```
    pub fn manual_start(mut self) -> Self {
        self.task_support().starts_by_hand = true;
        self
    }

    fn task_support(&mut self) -> &mut TaskSupport {
        self.definition.task.get_or_insert(TaskSupport {
            is_required: false,
            starts_by_hand: false,
            install,
        })
    }
}

impl Ctx {
    /// Makes this call a task, in a tool with `#[tool(task, manual_start)]`.
    ///
    /// Until then the call is an ordinary one: it may ask in rounds, or return at once. Nothing
    /// happens if the task has begun already, or if the client is not to get one.
    ///
    /// ```
    /// # use toolwright::prelude::*;
    /// /// Import files.
    /// #[tool(task, manual_start)]
    /// async fn import(ctx: Ctx, files: Vec<String>) -> Result<usize> {
    ///     if files.len() > 100 {
    ///         ctx.start_task().await?;
    ///     }
    ///     Ok(files.len())
    /// }
    /// ```
    ///
    /// # Errors
    /// If the store of tasks is full or unavailable. Return the error, which says so.
    pub async fn start_task(&self) -> Result<()> {
        Arc::clone(&self.sink).start_task().await
    }
}

impl ServerBuilder {
    /// Chooses what task tools do for a client that lacks the tasks extension. See [`NoTasks`].
    pub fn when_no_tasks(mut self, policy: NoTasks) -> Self {
        self.settings_made.push("when_no_tasks");
        self.settings.tasks.poll = match policy {
            NoTasks::Wait => None,
            NoTasks::Poll(wait) => Some(wait.min(CENTURY)),
        };
        self.last_addition = Some(Box::new(polling::add_tools));
        self
    }

    /// Sets how long a task may run, and how long its result is then kept. The default is an hour.
    ///
    /// ```
    /// let server = toolwright::server!().task_ttl(std::time::Duration::from_secs(24 * 60 * 60));
    /// ```
    pub fn task_ttl(mut self, ttl: Duration) -> Self {
        self.settings_made.push("task_ttl");
        self.settings.tasks.ttl = ttl.clamp(Duration::from_millis(1), CENTURY);
        self
    }

    /// Sets how many tasks are held, running or ended. More are refused. The default is 10,000.
    ///
    /// ```
    /// let server = toolwright::server!().max_tasks(100_000);
    /// ```
    pub fn max_tasks(mut self, tasks: usize) -> Self {
        self.settings_made.push("max_tasks");
        self.settings.tasks.room.tasks = self.positive("max_tasks", tasks);
        self
    }

    /// Sets how large the requests, answers and results of all tasks may be together before a new
    /// one is refused. The default is 256 MiB. Results may go on to twice that.
    ///
    /// ```
    /// let server = toolwright::server!().max_task_bytes(1 << 30);
    /// ```
    pub fn max_task_bytes(mut self, bytes: usize) -> Self {
        self.settings_made.push("max_task_bytes");
        self.settings.tasks.room.bytes = self.positive("max_task_bytes", bytes);
        self
    }
}
