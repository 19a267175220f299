//! Reading requests, and starting their calls.
//!
//! Every call runs in a tokio task that is its alone until it ends. The reader starts as a plain
//! thread, which spawns one for each. After a run of quick ones it becomes a task itself, and polls calls
//! without waking any other thread. The first that does not end at once keeps that task, and a
//! thread takes the input back.
//!
//! Since a tool may block and a write may too, the reader puts the input down for both. If it stays
//! away, the supervisor gives the input to another thread.

use std::future::{poll_fn, ready};
use std::io::{self, Read};
use std::iter::{from_fn, once};
use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::task::{Context, Poll, Waker};
use std::time::{Duration, Instant};

use tokio::runtime::Handle;
use tokio::sync::oneshot;
use tokio::task::block_in_place;
use toolwright_core::internal::lock;
use toolwright_core::internal::serve::{Job, Task, TransportInfo};
use toolwright_core::internal::wire::LineBuffer;

use crate::park;
use crate::session::{End, Session};

/// A call that takes longer would be better off running beside others.
const SLOW_POLL: Duration = Duration::from_micros(200);
/// Replies wait so long for the rest of their read, so that the client can work while we do.
const HOLD: Duration = Duration::from_micros(50);
/// Fewer replies than this are not worth a write of their own, unless one of them was slow.
const LEAST_BATCH: u64 = 16;
/// A client that is far ahead loses nothing by fewer writes: a batch grows by one for so many bytes read.
const BYTES_FOR_EACH: u64 = 512;
/// One slow poll may only mean that the thread was preempted. A second within so many does not.
const SLOW_POLL_MEMORY: u64 = 16;
/// How many calls in a row must end at their first poll before the reader becomes a task.
const QUICK_RUN: usize = 64;

/// An incoming stream.
pub(crate) trait Source: Read + Send {
    /// Whether the client has closed its end, though there may be more to read.
    fn is_closed(&self) -> bool {
        false
    }
}

/// The incoming stream, and what has been read from it but not yet started.
pub(crate) struct Input {
    stream: Box<dyn Source>,
    lines: LineBuffer,
    /// Last first.
    jobs: Vec<Job>,
    /// How many calls have been polled here, and which of them was last slow.
    polled: u64,
    last_slow: Option<u64>,
    /// How many had been polled at the last flush.
    flushed: u64,
    /// How many replies are worth a write.
    batch: u64,
    /// Since the last flush: when the last call ended, and when the replies are due.
    unflushed: Option<(Instant, Instant)>,
}

impl Input {
    pub(crate) fn new(stream: Box<dyn Source>, max_message_bytes: usize) -> Box<Self> {
        Box::new(Self {
            stream,
            lines: LineBuffer::new(max_message_bytes),
            jobs: Vec::new(),
            polled: 0,
            last_slow: None,
            flushed: 0,
            batch: LEAST_BATCH,
            unflushed: None,
        })
    }

    fn fill(&mut self) -> io::Result<()> {
        match block_in_place(|| self.stream.read(self.lines.spare())) {
            Ok(count) => {
                self.batch = LEAST_BATCH.max(count as u64 / BYTES_FOR_EACH);
                self.lines.filled(count);
            }
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(error) => return Err(error),
        }
        Ok(())
    }

    /// Notes how long a poll took, and says whether calls are too slow to be polled one after the other.
    fn is_slowed_by(&mut self, poll: Duration) -> bool {
        poll > SLOW_POLL
            && (self.last_slow.replace(self.polled))
                .is_some_and(|last| self.polled - last <= SLOW_POLL_MEMORY)
    }
}

/// Reads on the spare thread, or on a new one. A failure to start one ends the session.
pub(crate) fn spawn(session: &Arc<Session>, mut input: Box<Input>) {
    session.quick_calls.store(0, Relaxed);
    (input.last_slow, input.unflushed) = (None, None);
    if let Some(spare) = lock(&session.spare_reader).take() {
        _ = spare.send(input);
        return;
    }
    let (shared, thread) = (Arc::clone(session), std::thread::Builder::new());
    let read = move || {
        for input in once(input).chain(from_fn(|| stand_by(&shared))) {
            (shared.output).while_flushing(|| read_on_thread(&shared, input));
        }
    };
    if let Err(error) = thread.name("toolwright-reader".into()).spawn(read) {
        session.end(End::InputFailed(error));
    }
}

/// Waits as the spare thread, unless there is one. Each new thread would fill another of the
/// allocator's arenas.
fn stand_by(session: &Session) -> Option<Box<Input>> {
    let (sender, receiver) = oneshot::channel();
    match &mut *lock(&session.spare_reader) {
        spare @ None if !session.is_ending() => *spare = Some(sender),
        _ => return None,
    }
    receiver.blocking_recv().ok()
}

fn read_on_thread(session: &Arc<Session>, mut input: Box<Input>) -> Option<()> {
    loop {
        let task;
        (input, task) = next_task(session, input)?;
        let failed = |error| session.end(End::InputFailed(error));
        let runtime = session.runtime.handle().map_err(failed).ok()?;
        runtime.spawn(run_and_count(Arc::clone(session), task));
        // A task that waits for input would keep an author's runtime from shutting down.
        if session.quick_calls.load(Relaxed) >= QUICK_RUN && session.runtime.is_own() {
            become_task(session, input, &runtime);
            return None;
        }
    }
}

async fn run_and_count(session: Arc<Session>, mut call: Task) {
    if poll_fn(|context| Poll::Ready(call.as_mut().poll(context).is_ready())).await {
        session.quick_calls.fetch_add(1, Relaxed);
    } else {
        session.quick_calls.store(0, Relaxed);
        call.await;
    }
}

fn become_task(session: &Arc<Session>, input: Box<Input>, runtime: &Handle) {
    let (turn, session) = (session.put_down(input), Arc::clone(session));
    runtime.spawn(async move {
        let unfinished = poll_fn(|context| {
            let read = || read_in_task(&session, session.handover.pick_up(turn)?, context);
            Poll::Ready(session.output.while_flushing(read))
        });
        if let Some(call) = unfinished.await {
            call.await;
        }
    });
}

/// Gives the call that this task now belongs to, if there is one.
fn read_in_task(
    session: &Arc<Session>,
    mut input: Box<Input>,
    context: &mut Context<'_>,
) -> Option<Task> {
    loop {
        let mut task;
        (input, task) = next_task(session, input)?;
        // One look at the clock ends a call and begins the next, whose reading thus counts as its own.
        let (started, due) = input.unflushed.unwrap_or_else(|| {
            let now = Instant::now();
            (now, now + HOLD)
        });
        let turn = session.put_down(input);
        let unfinished = task.as_mut().poll(context).is_pending().then_some(task);
        let Some(kept) = session.handover.pick_up(turn) else {
            return unfinished;
        };
        input = kept;
        let ended = Instant::now();
        (input.polled, input.unflushed) = (input.polled + 1, Some((ended, due)));
        let took = (ended > due).then(|| ended - started);
        if unfinished.is_some() || took.is_some_and(|took| input.is_slowed_by(took)) {
            spawn(session, input);
            return unfinished;
        }
        if took.is_some_and(|took| took > HOLD || input.polled - input.flushed >= input.batch) {
            input = flush(session, input)?;
        }
    }
}

/// Reads up to the next request that needs a task. `None` once this reader is done.
fn next_task(session: &Session, mut input: Box<Input>) -> Option<(Box<Input>, Task)> {
    let mut is_flushed = false;
    while !session.is_ending() {
        if let Some(job) = input.jobs.pop() {
            if let Some(task) = admit(session, job) {
                return Some((input, task));
            }
        } else if let Some(incoming) = input.lines.next_message() {
            let connection = &session.connection;
            connection.receive(
                &incoming,
                &TransportInfo::LOCAL,
                &session.outbox,
                &mut input.jobs,
            );
            input.jobs.reverse();
            session.output.wait_for_room(|| input.stream.is_closed());
            is_flushed = false;
        } else if input.lines.is_ended() {
            session.end(End::InputEnded);
        } else if !std::mem::replace(&mut is_flushed, true) {
            input = flush(session, input)?;
        } else if let Err(error) = input.fill() {
            session.end(End::InputFailed(error));
        }
    }
    None
}

/// Waits until the server has room. Not reading meanwhile is what slows a flood.
fn admit(session: &Session, job: Job) -> Option<Task> {
    let start = pin!(job.start_with(|room, deadline| {
        session.output.flush_soon();
        block_in_place(|| park::wait(room, Some(deadline), || false));
        ready(())
    }));
    match start.poll(&mut Context::from_waker(Waker::noop())) {
        Poll::Ready(task) => task,
        Poll::Pending => None,
    }
}

fn flush(session: &Session, mut input: Box<Input>) -> Option<Box<Input>> {
    (input.unflushed, input.flushed) = (None, input.polled);
    let turn = session.put_down(input);
    block_in_place(|| session.output.flush());
    session.handover.pick_up(turn)
}
