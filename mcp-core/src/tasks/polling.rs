//! `task_result` and `task_cancel`, by which a model follows a task in a host that cannot.

use std::sync::Arc;
use std::time::Duration;

use serde_json::{Map, Value, json};
use tokio::time::{Instant, timeout_at};

use super::{Tasks, unknown, wire};
use crate::backend::{TaskEnd, TaskRecord};
use crate::ctx::Ctx;
use crate::error::{BuildError, Error, Result};
use crate::protocol::client::tool_output;
use crate::server::Server;
use crate::tool::{Tool, ToolBuilder};
use crate::values::{Ask, ToolOutput};
use crate::wire::TreeBudget;

pub(super) fn add_tools(server: &Server) -> Result<(), BuildError> {
    let Some(wait) = server.inner.settings.tasks.poll else {
        return Ok(());
    };
    let result = Tool::builder("task_result").read_only().description(
        "Wait for the result of a task that another tool has started. \
         If it is still running, call this again.",
    );
    let cancel = Tool::builder("task_cancel").destructive().idempotent();
    let cancel = cancel.description("Stop a task that another tool has started.");
    let tools = [
        taking_an_id(result, move |ctx, id| await_result(ctx, id, wait)),
        taking_an_id(cancel, cancel_task),
    ];
    let add = |tool: Tool| {
        let name = tool.name().to_owned();
        let problem = format!("tool `{name}`: `NoTasks::Poll` needs this name, so rename yours");
        server.tools().add(tool).err().map(|_| problem)
    };
    BuildError::unless_empty(tools.into_iter().filter_map(add).collect())
}

fn taking_an_id<F>(
    builder: ToolBuilder,
    handler: impl Fn(Ctx, String) -> F + Send + Sync + 'static,
) -> Tool
where
    F: Future<Output = Result<ToolOutput>> + Send + 'static,
{
    let id = json!({"type": "string", "description": "The id that the other tool gave."});
    let schema = json!({"type": "object", "properties": {"task_id": id}, "required": ["task_id"]});
    let mut tool = (builder.closed_world()).handler_with_schema(schema, move |ctx, it: Value| {
        handler(
            ctx,
            it["task_id"].as_str().unwrap_or_default().trim().into(),
        )
    });
    tool.definition.stays_at_home = true;
    tool
}

/// What the model is told in place of a result that has yet to come.
pub(super) fn come_back(task: &TaskRecord) -> ToolOutput {
    let status = match &*task.message {
        _ if task.open_questions().next().is_some() => " It has a question for the user.".into(),
        "" => String::new(),
        message => format!(" Its status: {message}"),
    };
    ToolOutput::of_text(format!(
        "This is not the result yet: the work goes on as a task. Call `task_result` with \
         {{\"task_id\": \"{}\"}} to wait for it, or `task_cancel` to stop it.{status}",
        task.id
    ))
}

async fn find(tasks: &Tasks, ctx: &Ctx, id: &str) -> Result<Arc<TaskRecord>> {
    let task = tasks.find(ctx, id).await?;
    task.ok_or_else(|| Error::tool(unknown(id)))
}

async fn await_result(ctx: Ctx, id: String, wait: Duration) -> Result<ToolOutput> {
    let tasks = Tasks::of(&ctx.context().server);
    let following = tasks.followers.follow([id.clone()].into());
    let deadline = Instant::now() + wait;
    loop {
        let is_late = timeout_at(deadline, following.next()).await.is_err();
        let task = find(&tasks, &ctx, &id).await?;
        if let Some(end) = &task.end {
            return result_of(end);
        } else if let Some((key, kind, params)) = task.open_questions().next() {
            let ask = Ask {
                kind,
                params,
                key: Some(key.into()),
                is_confirmation: true,
            };
            let answers = Map::from_iter([(key.into(), ctx.ask(ask).await?)]);
            tasks.answer(Arc::clone(&task), &answers).await?;
        } else if is_late || Instant::now() >= deadline {
            return Ok(come_back(&task));
        }
    }
}

fn result_of(end: &TaskEnd) -> Result<ToolOutput> {
    match end {
        TaskEnd::Completed(json) => {
            tool_output(json.to_string(), TreeBudget::new(usize::MAX)).map_err(Error::internal)
        }
        TaskEnd::Failed(json) => {
            let cause = wire::describe_failure(json);
            Err(Error::tool(format_args!("The task has failed. {cause}")))
        }
        TaskEnd::Cancelled => Err(Error::tool("The task was cancelled.")),
    }
}

async fn cancel_task(ctx: Ctx, id: String) -> Result<ToolOutput> {
    let tasks = Tasks::of(&ctx.context().server);
    let task = find(&tasks, &ctx, &id).await?;
    Ok(ToolOutput::of_text(
        match tasks.cancel(&ctx, task).await? {
            true => "The task is cancelled.".into(),
            false => "The task had ended already. `task_result` says how.".into(),
        },
    ))
}
