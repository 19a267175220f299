//! One run of a task's handler: the sink of its events.

use std::future::{pending, ready};
use std::sync::{Arc, Mutex, Weak};

use foldhash::HashMap;
use serde_json::{Value, json};
use tokio::sync::{Notify, OnceCell, Semaphore};
use tracing::Span;

use super::ending::Ending;
use super::{Tasks, Unstored, keeper, takeover, unavailable};
use crate::backend::{QuestionState, TaskQuestion, TaskRecord, Written};
use crate::call;
use crate::ctx::{Context, Ctx, Sink};
use crate::dispatch::put;
use crate::error::{Error, Result};
use crate::server::store;
use crate::signer::{now_in_milliseconds, random_id};
use crate::sync::{BoxFuture, lock, unless};
use crate::text::clip;
use crate::tool::{Call, Tool};
use crate::values::{Access, Ask, AskError, LogLevel};
use crate::wire::RpcError;

const MAX_MESSAGE_CHARACTERS: usize = 1024;

pub(super) struct Run {
    pub(super) id: Arc<str>,
    pub(super) context: Context,
    pub(super) tasks: Arc<Tasks>,
    pub(super) tool: Arc<Tool>,
    pub(super) attempt: u64,
    pub(super) state: Mutex<State>,
    /// The keeper must look at the store now.
    pub(super) urgent: Notify,
    /// The keeper should store the message soon.
    pub(super) progressed: Notify,
    /// The call that it came from, while that lasts. A run that takes a task over has none.
    request: Option<Weak<dyn Sink>>,
    created: OnceCell<()>,
    refreshed: Notify,
}

#[derive(Default)]
pub(super) struct State {
    /// The newest version that this run has seen. Absent until the task begins.
    pub(super) task: Option<Arc<TaskRecord>>,
    pub(super) message: Option<Box<str>>,
    /// What the handler waits to have answered.
    pub(super) awaited: Vec<Awaited>,
    /// What was answered before the task began.
    answered_earlier: Vec<TaskQuestion>,
    /// How often each question has been asked, by its digest.
    times_asked: HashMap<String, u32>,
}

pub(super) struct Awaited {
    pub(super) identity: String,
    pub(super) wanted_key: Option<String>,
    pub(super) request: Arc<str>,
}

impl Run {
    pub(super) fn for_request(tasks: Arc<Tasks>, ctx: &Ctx, tool: Arc<Tool>) -> Result<Arc<Self>> {
        let (id, context) = (random_id().map_err(Error::internal)?, ctx.context());
        Ok(Arc::new(Self {
            request: Some(Arc::downgrade(&ctx.sink)),
            ..Self::new(tasks, id.into(), context.for_another_run(), tool)
        }))
    }

    pub(super) fn taking_over(
        tasks: Arc<Tasks>,
        task: Arc<TaskRecord>,
        context: Context,
        tool: Arc<Tool>,
    ) -> Arc<Self> {
        let run = Arc::new(Self {
            attempt: task.attempt,
            created: OnceCell::from(()),
            ..Self::new(tasks, Arc::clone(&task.id), context, tool)
        });
        run.refresh(task);
        run
    }

    fn new(tasks: Arc<Tasks>, id: Arc<str>, context: Context, tool: Arc<Tool>) -> Self {
        Self {
            id,
            context,
            tasks,
            tool,
            attempt: 1,
            state: Mutex::default(),
            urgent: Notify::new(),
            progressed: Notify::new(),
            request: None,
            created: OnceCell::new(),
            refreshed: Notify::new(),
        }
    }

    /// It leaves out the id, which is all that guards the task of a caller who has not signed in.
    pub(super) fn span(&self) -> Span {
        let (tool, attempt, empty) = (self.tool.name(), self.attempt, tracing::field::Empty);
        tracing::info_span!(
            "task",
            tool,
            attempt,
            outcome = empty,
            otel.status_code = empty
        )
    }

    /// Runs the handler until it ends, or until its task says that it must.
    pub(super) async fn work(self: Arc<Self>) -> Ending {
        let mut stopped = Ending::Superseded;
        let keeping = async {
            stopped = keeper::keep(&self).await;
            self.context.end();
            pending::<()>().await;
        };
        let start = || Call::start(Ctx::new(self.clone()), Arc::clone(&self.tool));
        match unless(keeping, call::run(&self.context, start)).await {
            Some(call::Outcome::Cancelled) | None => stopped,
            Some(outcome) => Ending::Handler(outcome),
        }
    }

    pub(super) fn task(&self) -> Option<Arc<TaskRecord>> {
        lock(&self.state).task.clone()
    }

    pub(super) fn wake(&self) {
        self.urgent.notify_one();
    }

    pub(super) fn refresh(&self, task: Arc<TaskRecord>) {
        lock(&self.state).task = Some(task);
        self.refreshed.notify_waiters();
    }

    /// Waits for a version of the task in which `find` finds something.
    pub(super) async fn until<T>(&self, find: impl Fn(&State) -> Option<T>) -> T {
        loop {
            let refreshed = self.refreshed.notified();
            if let Some(found) = find(&lock(&self.state)) {
                return found;
            }
            refreshed.await;
        }
    }

    /// Whether another replica may run it again from the top.
    pub(super) fn is_repeatable(&self) -> bool {
        self.tasks.is_shared && takeover::may_repeat(&self.tool)
    }

    fn request(&self) -> Option<Arc<dyn Sink>> {
        self.request.as_ref()?.upgrade()
    }

    async fn create(self: &Arc<Self>) -> Result<()> {
        if let Some(store) = store(&self.context.server) {
            store.require_available().map_err(unavailable)?;
        }
        self.register()?;
        let (context, now) = (&self.context, now_in_milliseconds());
        let task = Arc::new(TaskRecord {
            id: Arc::clone(&self.id),
            version: 1,
            tool: self.tool.name().into(),
            owner: context.access.caller().map(|it| it.subject().into()),
            created: now,
            updated: now,
            ttl: context.server.inner.settings.tasks.ttl.as_millis() as u64,
            attempt: self.attempt,
            request_bytes: context.size as u64,
            questions: lock(&self.state).answered_earlier.clone(),
            ..TaskRecord::default()
        });
        let job = self.is_repeatable().then(|| takeover::job(self));
        match self.tasks.store.write(&task, job, self.tasks.room).await {
            // It is stale if an earlier try was stored after all, and only its answer was lost.
            Ok(Written::Stored | Written::Stale) => self.refresh(task),
            Ok(Written::Full) => return Err(Unstored::Full.into_error()),
            Err(error) => return Err(unavailable(error)),
        }
        // The reply goes out before the work goes on.
        tokio::task::yield_now().await;
        Ok(())
    }

    /// Joins the tasks that run here, so that its lease is renewed from the moment that it has one.
    fn register(self: &Arc<Self>) -> Result<()> {
        let (access, by_id) = (&self.context.access, &mut lock(&self.tasks.running).by_id);
        let limit = self.context.server.inner.settings.limits.share_of(access);
        let is_theirs = |run: &&Arc<Self>| {
            let other = &run.context.access;
            run.id != self.id
                && !matches!(other, Access::Local)
                && other.account() == access.account()
        };
        if let Some((_, limit)) = limit
            && by_id.values().filter(is_theirs).count() >= limit
        {
            return Err(Error::protocol(RpcError::busy(format_args!(
                "one caller may have {limit} tasks running. Try again when one of yours has ended."
            ))));
        }
        if self.context.is_over() {
            return Err(Error::internal("the call has ended, so no task can begin"));
        }
        by_id.insert(Arc::clone(&self.id), Arc::clone(self));
        Ok(())
    }

    async fn ask_the_request(&self, identity: String, ask: Ask) -> Result<Value, AskError> {
        let answer = put(&self.request().ok_or(AskError::Closed)?, ask).await?;
        if self.is_repeatable() {
            lock(&self.state).answered_earlier.push(TaskQuestion {
                key: String::new(),
                identity,
                state: QuestionState::Answered(answer.to_string().into()),
            });
        }
        Ok(answer)
    }

    async fn ask_in_the_task(&self, identity: String, ask: Ask) -> Result<Value, AskError> {
        struct Withdraw<'a>(&'a Run, &'a str);

        impl Drop for Withdraw<'_> {
            fn drop(&mut self) {
                (lock(&self.0.state).awaited).retain(|awaited| awaited.identity != self.1);
                self.0.wake();
            }
        }

        let request = json!({"method": ask.kind.method(), "params": ask.params});
        lock(&self.state).awaited.push(Awaited {
            identity: identity.clone(),
            wanted_key: ask.key,
            request: request.to_string().into(),
        });
        let _withdraw = Withdraw(self, &identity);
        self.wake();
        let answer = self.until(|state| state.task.as_ref()?.answer_to(&identity));
        let limit = self.context.server.inner.signer.ttl;
        let answer = tokio::time::timeout(limit, unless(self.context.ended(), answer)).await;
        answer.or(Err(AskError::TimedOut))?.ok_or(AskError::Closed)
    }
}

/// What the request can still carry, it is given too. Once it has had its reply, it takes nothing.
impl Sink for Run {
    fn context(&self) -> &Context {
        &self.context
    }

    fn progress(self: Arc<Self>, done: f64, total: Option<f64>, message: &str) {
        lock(&self.state).message = Some(match (message, total) {
            ("", Some(total)) => format!("{done} of {total}").into(),
            ("", None) => done.to_string().into(),
            _ => clip(message, MAX_MESSAGE_CHARACTERS).into(),
        });
        self.progressed.notify_one();
        if let Some(request) = self.request() {
            request.progress(done, total, message);
        }
    }

    fn log(self: Arc<Self>, level: LogLevel, data: Value) -> BoxFuture<()> {
        match self.request() {
            Some(request) => request.log(level, data),
            None => Box::pin(ready(())),
        }
    }

    fn ask(self: Arc<Self>, ask: Ask) -> BoxFuture<Result<Value, AskError>> {
        let (digest, mut state) = (ask.digest(), lock(&self.state));
        let nth = state.times_asked.entry(digest.clone()).or_default();
        *nth += 1;
        let (identity, has_begun) = (format!("{digest}#{nth}"), state.task.is_some());
        drop(state);
        Box::pin(async move {
            match has_begun {
                true => self.ask_in_the_task(identity, ask).await,
                false => self.ask_the_request(identity, ask).await,
            }
        })
    }

    fn start_task(self: Arc<Self>) -> BoxFuture<Result<()>> {
        Box::pin(async move {
            let created = self.created.get_or_try_init(|| self.create()).await;
            created.copied().inspect_err(|_| self.context.set_refused())
        })
    }

    fn threads(&self) -> Option<Arc<Semaphore>> {
        Some(Arc::clone(&self.tasks.threads))
    }

    fn rounds_answered(&self) -> usize {
        self.request().map_or(0, |it| it.rounds_answered())
    }

    fn is_admitted_already(&self) -> bool {
        self.request.is_none()
    }
}
