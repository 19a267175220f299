//! The end of a run: what is stored, and who is told.

use std::sync::Arc;
use std::time::Duration;

use tokio::time::{sleep, timeout};
use tracing::Span;

use super::run::Run;
use super::{RETRY_PAUSE, Tasks, Unstored};
use crate::backend::{TaskEnd, TaskRecord};
use crate::call;
use crate::dispatch::conclude;
use crate::methods::Kind;
use crate::protocol::Output;
use crate::server::Server;
use crate::sync::lock;
use crate::values::{Caller, Finished, Outcome, ToolOutput};
use crate::wire::RpcError;

/// Why a run is over.
pub(super) enum Ending {
    /// Its handler has returned or panicked.
    Handler(call::Outcome<ToolOutput>),
    /// The task was cancelled, taken over or lost, so there is nothing to store.
    Superseded,
    Expired,
    HandedOver,
    ShutDown,
}

/// A run's place among those of this process, which it keeps until its end is stored.
pub(super) struct Presence {
    run: Arc<Run>,
    /// Until the client has the id, nobody could ever ask for the task.
    is_unknown: bool,
}

impl Presence {
    pub(super) fn of(run: &Arc<Run>) -> Self {
        let (run, is_unknown) = (Arc::clone(run), true);
        Self { run, is_unknown }
    }

    pub(super) fn acknowledge(&mut self) {
        self.is_unknown = false;
    }

    /// Removes a task whose result has come in time for its request.
    pub(super) async fn forget(&mut self) {
        if let Some(task) = self.run.task() {
            self.is_unknown = !forget(&self.run.tasks, &self.run.id, Some(task)).await;
        }
    }

    pub(super) async fn finish(self, ending: Ending) {
        let (run, failed) = (&*self.run, Outcome::ProtocolError);
        let ttl = run.context.server.inner.settings.tasks.ttl;
        let (outcome, end) = match ending {
            Ending::Superseded => return,
            Ending::HandedOver => return hand_over(run).await,
            Ending::Handler(outcome) => concluded(run, outcome),
            Ending::ShutDown => (failed, interruption("the server shut down")),
            Ending::Expired => {
                let cause = format!("it ran for longer than {ttl:?} (`task_ttl`)");
                (failed, interruption(&cause))
            }
        };
        run.context.end();
        // By then the store has forgotten the task.
        _ = timeout(2 * ttl, store_end(run, outcome, end)).await;
    }
}

impl Drop for Presence {
    fn drop(&mut self) {
        let (run, tasks) = (&self.run, &self.run.tasks);
        run.context.end();
        let mut running = lock(&tasks.running);
        // This replica may have lost the task, and taken it over again.
        let was_registered = (running.by_id.get(&run.id)).is_some_and(|it| Arc::ptr_eq(it, run));
        if was_registered {
            running.by_id.remove(&run.id);
        }
        if running.by_id.is_empty() && running.stopping.is_some() {
            tasks.none_running.notify_waiters();
        }
        drop(running);
        if was_registered
            && self.is_unknown
            && let Ok(runtime) = tokio::runtime::Handle::try_current()
        {
            let (tasks, id) = (Arc::clone(tasks), Arc::clone(&run.id));
            let forgetting = async move {
                while !forget(&tasks, &id, None).await {
                    sleep(RETRY_PAUSE).await;
                }
            };
            let ttl = run.context.server.inner.settings.tasks.ttl;
            runtime.spawn(async move { timeout(ttl, forgetting).await });
        }
    }
}

/// Whether it is gone. One that stays would be taken over, as that of a dead replica is.
async fn forget(tasks: &Tasks, id: &str, known: Option<Arc<TaskRecord>>) -> bool {
    let remove = |task: &mut TaskRecord| {
        task.end_with(TaskEnd::Cancelled);
        task.ttl = 0;
    };
    tasks.update(id, known, remove).await.is_ok()
}

/// If this fails, the lease lapses in its own time.
async fn hand_over(run: &Run) {
    let count = |task: &mut TaskRecord| task.handovers += u64::from(task.attempt == run.attempt);
    if run.tasks.update(&run.id, run.task(), count).await.is_ok() {
        _ = run.tasks.store.release(&run.id).await;
    }
}

fn concluded(run: &Run, outcome: call::Outcome<ToolOutput>) -> (Outcome, TaskEnd) {
    let result = match outcome {
        call::Outcome::Returned(result) => Some(result.map(Output::Tool)),
        _ => None,
    };
    let encode = |output: Output| output.encode_alone(&run.context.server.inner.identity);
    let (outcome, reply) = conclude(result, &run.context, Kind::Tool, encode);
    let completed = |json: Vec<u8>| TaskEnd::Completed(String::from_utf8_lossy(&json).into());
    (outcome, reply.map_or_else(|it| failure(&it), completed))
}

async fn store_end(run: &Run, mut outcome: Outcome, mut end: TaskEnd) {
    let stored = loop {
        let edit = |task: &mut TaskRecord| {
            if task.attempt == run.attempt {
                task.end_with(end.clone());
            }
        };
        match run.tasks.update(&run.id, run.task(), edit).await {
            Ok(stored) => break stored,
            Err(Unstored::Store(_)) => sleep(RETRY_PAUSE).await,
            Err(Unstored::Full) => {
                let message =
                    "The task has run, but there is no room for its result (`max_task_bytes`).";
                end = failure(&RpcError::new(RpcError::INTERNAL_ERROR, message));
                outcome = Outcome::ProtocolError;
            }
        }
    };
    // A write whose answer was lost is ours all the same.
    let is_ours =
        |task: &TaskRecord| task.attempt == run.attempt && task.end.as_ref() == Some(&end);
    if let Some(stored) = stored.filter(|stored| is_ours(&stored.task)) {
        let span = Span::current();
        span.record("outcome", tracing::field::debug(outcome));
        if outcome != Outcome::Success {
            span.record("otel.status_code", "error");
        }
        let caller = run.context.access.caller();
        report(&run.context.server, &stored.task, caller, outcome);
    }
}

/// The end of a task whose handler was cut off for this cause.
pub(super) fn interruption(cause: &str) -> TaskEnd {
    let message =
        format!("The task was interrupted: {cause}. Its work may or may not have happened.");
    failure(&RpcError::new(RpcError::INTERNAL_ERROR, message))
}

fn failure(error: &RpcError) -> TaskEnd {
    TaskEnd::Failed(error.to_value().to_string().into())
}

/// Tells `on_finished` of a task's end. Whoever stores the end does, so that it is told once.
pub(super) fn report(
    server: &Server,
    task: &TaskRecord,
    caller: Option<&Caller>,
    outcome: Outcome,
) {
    server.report_finished(&Finished {
        method: Some("tools/call"),
        name: Some(&task.tool),
        caller,
        outcome,
        elapsed: Duration::from_millis(task.updated.saturating_sub(task.created)),
    });
}
