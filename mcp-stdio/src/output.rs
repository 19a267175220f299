//! The outgoing stream: one buffer that everyone appends to, and one writer at a time.

use std::cell::Cell;
use std::io::{self, ErrorKind, Write};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError, Weak};
use std::time::Duration;

use tokio::sync::Notify;
use tokio::task::block_in_place;
use toolwright_core::internal::serve::{Outbox, Reply};
use toolwright_core::internal::{BoxFuture, lock};

/// With more than this unwritten, no more input is read, and notifications wait.
const CONGESTED: usize = 4 * 1024 * 1024;
/// A message this large becomes the buffer, if that is empty, instead of being copied into it.
const LARGE: usize = 32 * 1024;
/// Writes are cut to this size, so that a slow reader can be told from an absent one.
const CHUNK: usize = 16 * 1024;
/// A buffer that has grown past this is given back.
const KEPT: usize = 256 * 1024;

thread_local! {
    /// The address of the output that this thread is going to flush, whose writer need not wake.
    static WILL_FLUSH: Cell<usize> = const { Cell::new(0) };
}

pub(crate) struct Output {
    this: Weak<Self>,
    state: Mutex<State>,
    /// Whether the last message left much unwritten. The reader asks at each line, without the lock.
    was_congested: AtomicBool,
    /// Wakes the writer thread.
    appended: Condvar,
    /// These two wake the threads and the tasks that wait for writing to get on.
    written: Condvar,
    eased: Arc<Notify>,
    /// How long a client that has closed its input may go without reading.
    patience: Duration,
    on_failure: Box<dyn Fn(io::Error) + Send + Sync>,
}

struct State {
    pending: Vec<u8>,
    /// Absent while a thread is writing.
    stream: Option<Box<dyn Write + Send>>,
    writer: Writer,
    threads_waiting: usize,
    is_closed: bool,
}

/// The thread that writes what tasks append, since they must not block.
#[derive(Clone, Copy)]
enum Writer {
    Unstarted,
    Awake,
    Asleep,
}

impl Output {
    pub(crate) fn new(
        stream: Box<dyn Write + Send>,
        patience: Duration,
        on_failure: Box<dyn Fn(io::Error) + Send + Sync>,
    ) -> Arc<Self> {
        let state = Mutex::new(State {
            pending: Vec::new(),
            stream: Some(stream),
            writer: Writer::Unstarted,
            threads_waiting: 0,
            is_closed: false,
        });
        Arc::new_cyclic(|this| Self {
            this: this.clone(),
            state,
            was_congested: AtomicBool::new(false),
            appended: Condvar::new(),
            written: Condvar::new(),
            eased: Arc::default(),
            patience,
            on_failure,
        })
    }

    /// Runs `read`, which promises to flush the replies that it appends, or else to be relieved.
    pub(crate) fn while_flushing<T>(&self, read: impl FnOnce() -> T) -> T {
        WILL_FLUSH.set(self.address());
        let outcome = read();
        WILL_FLUSH.set(0);
        self.flush_soon();
        outcome
    }

    /// Writes what is pending, unless another thread is at it. Blocks while the client does not read.
    pub(crate) fn flush(&self) {
        drop(self.write_pending(lock(&self.state)));
    }

    /// Has the writer thread flush.
    pub(crate) fn flush_soon(&self) {
        self.wake_writer(&mut lock(&self.state));
    }

    /// Waits while much is unwritten. Fails the output if a client that has left reads nothing.
    pub(crate) fn wait_for_room(&self, has_left: impl Fn() -> bool) {
        let is_congested = |state: &State| state.pending.len() > CONGESTED;
        if self.was_congested.load(Relaxed) && is_congested(&lock(&self.state)) {
            block_in_place(|| self.wait_while(is_congested, has_left));
        }
    }

    /// Waits until all is written, and closes. Fails the output if the client reads nothing.
    pub(crate) fn drain_and_close(&self) {
        self.wait_while(
            |state| !state.pending.is_empty() || state.stream.is_none(),
            || true,
        );
        self.close(lock(&self.state));
    }

    fn append(&self, message: Vec<u8>, will_flush: bool) {
        let mut state = lock(&self.state);
        if state.is_closed {
            return;
        }
        if state.pending.is_empty() && message.len() >= LARGE {
            state.pending = message;
        } else {
            state.pending.extend_from_slice(&message);
        }
        state.pending.push(b'\n');
        (self.was_congested).store(state.pending.len() > CONGESTED, Relaxed);
        if !will_flush {
            self.wake_writer(&mut state);
        }
    }

    fn address(&self) -> usize {
        std::ptr::from_ref(self).addr()
    }

    fn wake_writer(&self, state: &mut State) {
        if state.stream.is_none() || state.pending.is_empty() {
            return;
        }
        match std::mem::replace(&mut state.writer, Writer::Awake) {
            Writer::Unstarted => {
                let this = self.this.clone();
                let thread = std::thread::Builder::new().name("toolwright-writer".into());
                let run = move || this.upgrade().map(|output| output.run_writer());
                _ = thread.spawn(run).map_err(&self.on_failure);
            }
            Writer::Asleep => self.appended.notify_one(),
            Writer::Awake => {}
        }
    }

    /// Returns when the output is closed.
    fn run_writer(&self) {
        let mut state = lock(&self.state);
        while !state.is_closed {
            state = self.write_pending(state);
            if !state.is_closed {
                state.writer = Writer::Asleep;
                state = self
                    .appended
                    .wait(state)
                    .unwrap_or_else(PoisonError::into_inner);
            }
        }
    }

    fn wait_while(&self, is_behind: impl Fn(&State) -> bool, may_give_up: impl Fn() -> bool) {
        let mut state = lock(&self.state);
        while !state.is_closed && is_behind(&state) {
            self.wake_writer(&mut state);
            state.threads_waiting += 1;
            let wait;
            let waited = self.written.wait_timeout(state, self.patience);
            (state, wait) = waited.unwrap_or_else(PoisonError::into_inner);
            state.threads_waiting -= 1;
            if wait.timed_out() && is_behind(&state) && may_give_up() {
                self.close(state);
                let lost = format!(
                    "replies were lost: the client read nothing for {:?}",
                    self.patience
                );
                return (self.on_failure)(io::Error::new(ErrorKind::TimedOut, lost));
            }
        }
    }

    fn announce_write(&self, state: &State) {
        if state.threads_waiting > 0 {
            self.written.notify_all();
        }
    }

    fn write_pending<'a>(&'a self, mut state: MutexGuard<'a, State>) -> MutexGuard<'a, State> {
        while !state.pending.is_empty()
            && let Some(mut stream) = state.stream.take()
        {
            let mut bytes = std::mem::take(&mut state.pending);
            if bytes.len() > CONGESTED {
                self.eased.notify_waiters();
            }
            drop(state);
            if let Err(error) = self.write(&mut stream, &bytes) {
                self.close(lock(&self.state));
                (self.on_failure)(error);
                return lock(&self.state);
            }
            state = lock(&self.state);
            state.stream = (!state.is_closed).then_some(stream);
            if state.pending.is_empty() && bytes.capacity() <= KEPT {
                bytes.clear();
                state.pending = bytes;
            }
            self.announce_write(&state);
        }
        state
    }

    fn write(&self, stream: &mut dyn Write, mut bytes: &[u8]) -> io::Result<()> {
        while !bytes.is_empty() {
            match stream.write(&bytes[..bytes.len().min(CHUNK)]) {
                Ok(0) => return Err(ErrorKind::WriteZero.into()),
                Ok(count) if count == bytes.len() => break,
                Ok(count) => {
                    bytes = &bytes[count..];
                    self.announce_write(&lock(&self.state));
                }
                // A socket's writes time out: see `descriptors`.
                Err(error)
                    if matches!(error.kind(), ErrorKind::Interrupted | ErrorKind::WouldBlock) => {}
                Err(error) => return Err(error),
            }
        }
        stream.flush()
    }

    fn close(&self, mut state: MutexGuard<'_, State>) {
        (state.is_closed, state.stream, state.pending) = (true, None, Vec::new());
        self.announce_write(&state);
        self.appended.notify_one();
        self.eased.notify_waiters();
    }
}

impl Outbox for Output {
    /// A call may go on for long after this, so the reader's next flush is too late.
    fn send(&self, message: Vec<u8>) {
        self.append(message, false);
    }

    fn reply(&self, reply: Reply<'_>) {
        self.append(reply.message, WILL_FLUSH.get() == self.address());
    }

    fn congestion(&self) -> Option<BoxFuture<()>> {
        let state = lock(&self.state);
        (state.pending.len() > CONGESTED)
            .then(|| Box::pin(Arc::clone(&self.eased).notified_owned()) as _)
    }
}
