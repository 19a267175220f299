//! A call of a task tool, up to its reply.

use std::sync::Arc;

use tracing::Instrument as _;

use super::ending::{Ending, Presence};
use super::run::Run;
use super::{Tasks, polling, wire};
use crate::call::Outcome;
use crate::ctx::Ctx;
use crate::error::{Error, Result};
use crate::protocol::{Output, tasks};
use crate::server::Begun;
use crate::sync::unless;
use crate::tool::{Call, Tool};

/// The handler is polled as part of the request until the reply is due. So before that, a
/// cancellation or a round of questions drops it as it would any other.
pub(super) async fn call(tasks: Arc<Tasks>, request: Ctx, tool: Arc<Tool>) -> Result<Begun> {
    let context = request.context();
    let is_declared = tasks::are_declared(context.revision, context.meta());
    let poll = (context.server.inner.settings.tasks.poll).filter(|_| !is_declared);
    if !is_declared && poll.is_none() {
        if tool.definition.task.is_some_and(|task| task.is_required) {
            return Err(Error::protocol(tasks::undeclared()));
        }
        return Ok((Output::Tool(Call::start(request, tool).await?), None));
    }

    let run = Run::for_request(tasks, &request, tool)?;
    let (mut presence, span) = (Presence::of(&run), run.span());
    let mut work = Box::pin(Arc::clone(&run).work().instrument(span.clone()));
    let reply_is_due = async {
        run.until(|state| state.task.as_ref().map(drop)).await;
        if let Some(wait) = poll {
            let asks = run.until(|state| state.task.as_ref()?.open_questions().next().map(drop));
            _ = tokio::time::timeout(wait, asks).await;
        }
    };
    let ending = match unless(reply_is_due, &mut work).await {
        Some(Ending::Handler(outcome)) => {
            presence.forget().await;
            context.copy_verdicts(&run.context);
            return match outcome {
                Outcome::Returned(result) => Ok((Output::Tool(result?), None)),
                // The panic hook has run already, and is not run again.
                _ => std::panic::resume_unwind(Box::new(())),
            };
        }
        ending => ending,
    };

    let task = run
        .task()
        .ok_or_else(|| Error::internal("the task has no record"))?;
    let reply = match poll {
        Some(_) => Output::Tool(polling::come_back(&task)),
        None => Output::Task(wire::created(&task)),
    };
    let rest = async move {
        presence.acknowledge();
        let ending = match ending {
            Some(ending) => ending,
            None => work.await,
        };
        presence.finish(ending).instrument(span).await;
    };
    Ok((reply, Some(Box::pin(rest))))
}
