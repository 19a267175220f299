//! Taking over the tasks of a replica that has died or shut down.

use std::sync::{Arc, Weak};

use serde_json::{Value, json};
use tracing::Instrument as _;

use super::Tasks;
use super::ending::{Presence, interruption, report};
use super::run::Run;
use crate::backend::{TaskRecord, TaskRunner};
use crate::ctx::{Context, Ctx, Handshake, Texts};
use crate::protocol::Revision;
use crate::server::{Inner, Server};
use crate::sync::{BoxFuture, lock};
use crate::tool::Tool;
use crate::values::{Access, Caller, Outcome};

/// How many runs of a task may die with their replicas. It may be the task that kills them.
const MAX_DEATHS: u64 = 3;

/// Weak, since the server owns the store that owns this.
pub(super) struct Replica(Weak<Inner>);

impl Replica {
    pub(super) fn of(server: &Server) -> Arc<Self> {
        Arc::new(Self(Arc::downgrade(&server.inner)))
    }

    fn tasks(&self) -> Option<Arc<Tasks>> {
        Server::upgrade(&self.0).map(|server| Tasks::of(&server))
    }
}

impl TaskRunner for Replica {
    fn running(&self) -> Vec<Arc<str>> {
        let ids = |tasks: Arc<Tasks>| lock(&tasks.running).by_id.keys().cloned().collect();
        self.tasks().map(ids).unwrap_or_default()
    }

    fn adopts(&self) -> bool {
        (self.tasks()).is_some_and(|tasks| lock(&tasks.running).stopping.is_none())
    }

    fn changed(&self, id: Option<&str>) {
        if let Some(tasks) = self.tasks() {
            tasks.wake(id);
            tasks.followers.tell(id);
        }
    }

    fn adopt(&self, task: TaskRecord, job: Option<String>) -> BoxFuture<()> {
        let server = Server::upgrade(&self.0);
        Box::pin(async move {
            if let Some(server) = server {
                adopt(&server, Arc::new(task), job).await;
            }
        })
    }
}

pub(super) fn may_repeat(tool: &Tool) -> bool {
    let hints = &tool.definition.listing["annotations"];
    hints["readOnlyHint"] == true || hints["idempotentHint"] == true
}

/// What another replica needs to run the call again. Of the caller it has only the scopes.
pub(super) fn job(run: &Arc<Run>) -> String {
    let Context { access, .. } = &run.context;
    let job = json!({
        "arguments": run.context.arguments(),
        "capabilities": Ctx::new(run.clone()).client().capabilities().to_string(),
        "local": matches!(access, Access::Local),
        "revision": run.context.revision.as_str(),
        "scopes": Value::from_iter(access.caller().into_iter().flat_map(Caller::scopes)),
    });
    job.to_string()
}

fn context_of(job: &str, task: &TaskRecord, server: &Server) -> Option<Context> {
    let job: Value = job.parse().ok()?;
    let scopes = job["scopes"].as_array()?.iter().filter_map(Value::as_str);
    let access = match &task.owner {
        Some(subject) => Access::Verified(Arc::new(Caller::new(&**subject).with_scopes(scopes))),
        None if job["local"] == true => Access::Local,
        None => Access::Anonymous,
    };
    Some(Context {
        revision: Revision::from_name(job["revision"].as_str()?)?,
        texts: Texts::new(&task.tool, job["arguments"].as_str()?, None),
        handshake: Some(Arc::new(Handshake {
            info: "null".into(),
            capabilities: job["capabilities"].as_str()?.into(),
        })),
        access,
        ..Context::new(server.clone())
    })
}

/// If the store fails meanwhile, the lease lapses again and the next replica tries.
async fn adopt(server: &Server, task: Arc<TaskRecord>, job: Option<String>) -> Option<()> {
    let (tasks, id) = (Tasks::of(server), &*Arc::clone(&task.id));
    let own = lock(&tasks.running).by_id.get(id).map(|run| run.attempt);
    if own == Some(task.attempt) {
        return None;
    }
    let tool = server.inner.tools.get(&task.tool);
    let rerun = (tool.filter(|tool| tool.definition.task.is_some() && may_repeat(tool)))
        .zip(job.and_then(|job| context_of(&job, &task, server)));
    let attempt = task.attempt;
    let edit = |task: &mut TaskRecord| match task.attempt.saturating_sub(task.handovers) {
        _ if task.attempt != attempt => {}
        _ if rerun.is_none() => task.end_with(interruption("the replica that ran it was lost")),
        MAX_DEATHS.. => task.end_with(interruption("each replica that ran it was lost")),
        _ => task.attempt += 1,
    };
    let updated = tasks.update(id, Some(task), edit).await.ok()??;
    let task = updated.is_written.then_some(updated.task)?;
    let Some((tool, context)) = rerun.filter(|_| !task.has_ended()) else {
        let caller = task.owner.as_deref().map(Caller::new);
        report(server, &task, caller.as_ref(), Outcome::ProtocolError);
        return None;
    };

    let run = Run::taking_over(Arc::clone(&tasks), task, context, tool);
    let mut presence = Presence::of(&run);
    presence.acknowledge();
    let earlier = (lock(&tasks.running).by_id).insert(Arc::clone(&run.id), Arc::clone(&run));
    earlier.inspect(|superseded| superseded.wake());
    // The record may have changed since it was written, and holds the last run's questions.
    run.wake();
    let span = run.span();
    let running = async { presence.finish(run.work().await).await };
    running.instrument(span).await;
    Some(())
}
