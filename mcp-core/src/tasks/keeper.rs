//! Keeping a task's record and its running handler in step.

use std::sync::Arc;
use std::time::Duration;

use tokio::time::{Instant, sleep, sleep_until, timeout};

use super::RETRY_PAUSE;
use super::ending::Ending;
use super::run::Run;
use crate::backend::{QuestionState, TaskQuestion, TaskRecord};
use crate::protocol::free_key;
use crate::server::Stopping;
use crate::signer::now_in_milliseconds;
use crate::sync::{lock, unless};

/// The least time between two status messages in the store.
const MESSAGE_INTERVAL: Duration = Duration::from_millis(200);

/// Completes when the handler must stop.
pub(super) async fn keep(run: &Run) -> Ending {
    let left = |task: &TaskRecord| (task.created + task.ttl).saturating_sub(now_in_milliseconds());
    let left = run.until(|state| state.task.as_deref().map(left)).await;
    // Boxed, since most of it is never needed by a task that ends quickly.
    let following = timeout(Duration::from_millis(left), Box::pin(follow(run)));
    following.await.unwrap_or(Ending::Expired)
}

async fn follow(run: &Run) -> Ending {
    let (mut next_message, mut is_behind) = (Instant::now(), false);
    loop {
        let stopping = lock(&run.tasks.running).stopping;
        match stopping {
            Some(_) if run.is_repeatable() => return Ending::HandedOver,
            Some(Stopping::All) => return Ending::ShutDown,
            _ => {}
        }
        let due = async {
            if is_behind {
                return sleep(RETRY_PAUSE).await;
            }
            run.progressed.notified().await;
            sleep_until(next_message).await;
        };
        unless(run.urgent.notified(), due).await;
        let updated = run.tasks.update(&run.id, None, |task| describe(run, task));
        let updated = updated.await;
        (next_message, is_behind) = (Instant::now() + MESSAGE_INTERVAL, updated.is_err());
        match updated.map(|updated| updated.map(|it| it.task)) {
            Ok(Some(task)) if task.attempt == run.attempt && !task.has_ended() => run.refresh(task),
            Ok(_) => return Ending::Superseded,
            Err(_) => {}
        }
    }
}

/// Makes the record say what the handler is doing, whatever earlier writes were lost.
fn describe(run: &Run, task: &mut TaskRecord) {
    if task.attempt != run.attempt {
        return;
    }
    let state = lock(&run.state);
    if let Some(message) = &state.message {
        task.message.clone_from(message);
    }
    for question in &mut task.questions {
        let is_awaited = (state.awaited.iter()).any(|it| it.identity == question.identity);
        if matches!(question.state, QuestionState::Open(_)) && !is_awaited {
            question.state = QuestionState::Withdrawn;
        }
    }
    for awaited in &state.awaited {
        let asked = &task.questions;
        let stands = |it: &TaskQuestion| {
            it.identity == awaited.identity && it.state != QuestionState::Withdrawn
        };
        if !asked.iter().any(stands) {
            let is_taken = |key: &str| asked.iter().any(|question| question.key == key);
            task.questions.push(TaskQuestion {
                key: free_key(awaited.wanted_key.as_deref(), is_taken),
                identity: awaited.identity.clone(),
                state: QuestionState::Open(Arc::clone(&awaited.request)),
            });
        }
    }
}
