//! One client's session, and the supervisor that keeps it moving and ends it.
//!
//! None of this runs on the runtime, so it works while every worker is blocked.

use std::io::{self, ErrorKind, Write};
use std::pin::pin;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, Weak};
use std::thread::{self, Thread};
use std::time::{Duration, Instant};

use tokio::sync::oneshot;
use toolwright_core::Server;
use toolwright_core::internal::serve::{Connection, DESTRUCTOR_TIME, Outbox, Stopping, stop_tasks};
use toolwright_core::internal::serve::{has_work_to_start, limits, start};
use toolwright_core::internal::{lock, stderr};

use crate::handover::{Handover, ReaderState};
use crate::output::Output;
use crate::park;
use crate::reader::{self, Input, Source};
use crate::runtime::Runtime;

/// How often the supervisor looks at a busy reader, which is relieved within two of these.
const LOOK_INTERVAL: Duration = Duration::from_millis(2);
/// However short the grace period, a client has this long to read each piece of the last replies.
const LEAST_PATIENCE: Duration = Duration::from_secs(1);

pub(crate) struct Session {
    pub(crate) connection: Connection,
    pub(crate) outbox: Arc<dyn Outbox>,
    pub(crate) output: Arc<Output>,
    pub(crate) runtime: Runtime,
    pub(crate) handover: Handover<Box<Input>>,
    /// How many spawned calls in a row have ended at their first poll.
    pub(crate) quick_calls: AtomicUsize,
    pub(crate) spare_reader: Mutex<Option<oneshot::Sender<Box<Input>>>>,
    grace_period: Duration,
    supervisor: Mutex<Option<Thread>>,
    is_ending: AtomicBool,
    /// Whether replies have nowhere to go, so that there is no point in a grace period.
    is_cut_off: AtomicBool,
    failure: Mutex<Option<io::Error>>,
}

pub(crate) enum End {
    InputEnded,
    InputFailed(io::Error),
    OutputFailed(io::Error),
    /// The serving future was dropped.
    Abandoned,
}

impl Session {
    /// Starts to serve. Someone must then supervise.
    pub(crate) fn start(
        server: &Server,
        runtime: Runtime,
        input: Box<dyn Source>,
        output: Box<dyn Write + Send>,
    ) -> io::Result<Arc<Self>> {
        let session = Arc::new_cyclic(|session: &Weak<Self>| {
            let session = session.clone();
            let on_failure = move |error| {
                _ = session
                    .upgrade()
                    .map(|alive| alive.end(End::OutputFailed(error)))
            };
            let grace_period = limits(server).grace_period;
            let output = Output::new(
                output,
                grace_period.max(LEAST_PATIENCE),
                Box::new(on_failure),
            );
            Self {
                connection: Connection::new(server),
                outbox: output.clone(),
                output,
                runtime,
                handover: Handover::new(),
                quick_calls: AtomicUsize::new(0),
                spare_reader: Mutex::new(None),
                grace_period,
                supervisor: Mutex::new(None),
                is_ending: AtomicBool::new(false),
                is_cut_off: AtomicBool::new(false),
                failure: Mutex::new(None),
            }
        });
        if has_work_to_start(server) {
            let runtime = session.runtime.handle()?;
            let _entered = runtime.enter();
            start(server);
        }
        let input = Input::new(input, limits(server).max_message_bytes);
        reader::spawn(&session, input);
        Ok(session)
    }

    /// Supervises from a thread of its own, and waits for the end.
    pub(crate) async fn finished(self: Arc<Self>) -> io::Result<()> {
        struct AbandonOnDrop(Arc<Session>);

        impl Drop for AbandonOnDrop {
            fn drop(&mut self) {
                self.0.end(End::Abandoned);
            }
        }

        let _guard = AbandonOnDrop(Arc::clone(&self));
        let (finish, finished) = oneshot::channel();
        let thread = thread::Builder::new().name("toolwright-supervisor".into());
        thread.spawn(move || _ = finish.send(self.supervise()))?;
        finished.await.map_err(io::Error::other)?
    }

    /// Blocks this thread until the session has ended.
    pub(crate) fn supervise(self: Arc<Self>) -> io::Result<()> {
        *lock(&self.supervisor) = Some(thread::current());
        self.watch_reader();
        *lock(&self.spare_reader) = None;

        self.connection.close_input();
        let server = self.connection.server();
        let tasks_ended = stop_tasks(server, Stopping::Repeatable);
        self.wait_for_calls(tasks_ended);
        self.connection.abort();
        let deadline = Instant::now() + DESTRUCTOR_TIME;
        park::wait(stop_tasks(server, Stopping::All), Some(deadline), || false);
        self.connection.flush_notifications(&*self.output);
        self.output.drain_and_close();
        let failure = lock(&self.failure).take();
        self.runtime.shut_down();
        stderr::flush();
        failure.map_or(Ok(()), Err)
    }

    pub(crate) fn is_ending(&self) -> bool {
        self.is_ending.load(Ordering::Acquire)
    }

    pub(crate) fn end(&self, end: End) {
        if matches!(end, End::OutputFailed(_) | End::Abandoned) {
            self.is_cut_off.store(true, Ordering::Release);
        }
        // A client that has gone away is the ordinary end of a session.
        let gone = [
            ErrorKind::BrokenPipe,
            ErrorKind::ConnectionReset,
            ErrorKind::ConnectionAborted,
        ];
        if let End::InputFailed(error) | End::OutputFailed(error) = end
            && !gone.contains(&error.kind())
        {
            lock(&self.failure).get_or_insert(error);
        }
        self.is_ending.store(true, Ordering::Release);
        self.wake_supervisor();
    }

    /// Leaves the input where the supervisor will find it, and gives the turn to pick it up by.
    pub(crate) fn put_down(&self, input: Box<Input>) -> u64 {
        self.handover.put_down(input, || self.wake_supervisor())
    }

    fn wake_supervisor(&self) {
        lock(&self.supervisor).iter().for_each(Thread::unpark);
    }

    /// The grace period starts again while the line for slots moves, or piped input would be lost.
    fn wait_for_calls(&self, tasks_ended: impl Future<Output = ()>) {
        let (mut in_line, mut deadline) = (usize::MAX, Instant::now());
        let is_cut_off = || self.is_cut_off.load(Ordering::Acquire);
        while std::mem::replace(&mut in_line, self.connection.calls_in_line()) > in_line {
            deadline = Instant::now() + self.grace_period;
            park::wait(self.connection.drained(), Some(deadline), is_cut_off);
        }
        park::wait(tasks_ended, Some(deadline), is_cut_off);
    }

    /// Between its looks, this thread sends the change notifications.
    fn watch_reader(self: &Arc<Self>) {
        let mut notifier = pin!(self.connection.notify(&*self.output));
        let mut last_turn = 0;
        while !self.is_ending() {
            match self.handover.look(&mut last_turn) {
                ReaderState::Idle => park::wait(&mut notifier, None, || {
                    self.is_ending() || self.handover.needs_watching()
                }),
                ReaderState::Busy => {
                    let next_look = Instant::now() + LOOK_INTERVAL;
                    park::wait(&mut notifier, Some(next_look), || self.is_ending());
                }
                ReaderState::Blocked(input) => {
                    self.output.flush_soon();
                    reader::spawn(self, input);
                }
            }
        }
    }
}
