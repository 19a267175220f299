//! Serving on stdio from the thread that also talks to the servers.
//!
//! A server's own transport reads and writes on threads, since its tools may block. Nothing in the
//! hub does, and a call that changed threads twice would spend more on that than on being relayed.

use std::fs::File;
use std::io::{self, ErrorKind};
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::fs::{FileTypeExt as _, MetadataExt as _};
use std::os::unix::net::UnixStream;
use std::pin::pin;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokio::io::{AsyncReadExt as _, AsyncWriteExt as _};
use tokio::net::unix::pipe::{Receiver, Sender};
use tokio::sync::Notify;
use tokio::task::JoinSet;
use tokio::time::{sleep, timeout};
use toolwright_core::Server;
use toolwright_core::internal::serve::{Connection, Outbox, TransportInfo, limits};
use toolwright_core::internal::wire::LineBuffer;
use toolwright_core::internal::{BoxFuture, lock};

/// With more than this unwritten, no more input is read, and notifications wait.
const CONGESTED: usize = 4 << 20;

/// Whether stdin and stdout are pipes or sockets that can be made non-blocking without stderr.
pub fn are_usable() -> bool {
    let identity = |stream: BorrowedFd<'_>| {
        let facts = File::from(stream.try_clone_to_owned().ok()?)
            .metadata()
            .ok()?;
        let kind = facts.file_type();
        (kind.is_fifo() || kind.is_socket()).then(|| (facts.dev(), facts.ino()))
    };
    let errors = identity(io::stderr().as_fd());
    [
        identity(io::stdin().as_fd()),
        identity(io::stdout().as_fd()),
    ]
    .iter()
    .all(|stream| stream.is_some() && *stream != errors)
}

/// Ends as a server's own transport does. Dropping it cancels the requests in flight.
pub async fn serve(server: &Server) -> io::Result<()> {
    let (input, output) = toolwright_stdio::take_streams()?;
    let _modes = [NonBlocking::set(&input)?, NonBlocking::set(&output)?];
    let input = Receiver::from_file_unchecked(input)?;
    let output = Sender::from_file_unchecked(output)?;

    // Tasks wake each other for free, but the main future and each earliest timer cost a system call.
    let mut tasks = JoinSet::new();
    tasks.spawn(session(server.clone(), input, output));
    tasks.spawn(async {
        loop {
            sleep(Duration::from_secs(30)).await;
        }
    });
    match tasks.join_next().await.unwrap_or(Ok(Ok(())))? {
        Err(error) if has_left(&error) => Ok(()),
        ended => ended,
    }
}

async fn session(server: Server, input: Receiver, output: Sender) -> io::Result<()> {
    let (connection, grace) = (
        CancelOnDrop(Connection::new(&server)),
        limits(&server).grace_period,
    );
    let (connection, queue) = (&connection.0, Arc::new(Queue::default()));
    let serving = async {
        let read = read(input, &server, connection, queue.clone()).await;
        connection.close_input();
        // The grace period starts again while the line for slots moves, or piped input would be lost.
        let mut in_line = usize::MAX;
        while std::mem::replace(&mut in_line, connection.calls_in_line()) > in_line {
            _ = timeout(grace, connection.drained()).await;
        }
        connection.abort();
        connection.flush_notifications(&*queue);
        read
    };
    let mut writing = pin!(queue.write_to(output));
    let read = tokio::select! {
        biased;
        failed = &mut writing => return failed,
        read = serving => read,
        () = connection.notify(&*queue) => Ok(()),
    };
    lock(&queue.state).is_closed = true;
    queue.appended.notify_one();
    loop {
        let unwritten = lock(&queue.state).unwritten;
        match timeout(grace, &mut writing).await {
            Ok(written) => return read.and(written),
            Err(_) if lock(&queue.state).unwritten < unwritten => {}
            Err(_) => {
                let lost = format!("replies were lost: the host read nothing for {grace:?}");
                return Err(io::Error::new(ErrorKind::TimedOut, lost));
            }
        }
    }
}

async fn read(
    mut input: Receiver,
    server: &Server,
    connection: &Connection,
    outbox: Arc<dyn Outbox>,
) -> io::Result<()> {
    let (mut lines, mut jobs) = (
        LineBuffer::new(limits(server).max_message_bytes),
        Vec::new(),
    );
    while !lines.is_ended() {
        let count = input.read(lines.spare()).await?;
        lines.filled(count);
        while let Some(incoming) = lines.next_message() {
            connection.receive(&incoming, &TransportInfo::LOCAL, &outbox, &mut jobs);
            // Not reading while the server or the host has no room is what slows a flood.
            for job in jobs.drain(..) {
                job.start().await.map(tokio::spawn);
            }
            while let Some(eased) = outbox.congestion() {
                eased.await;
            }
            tokio::task::coop::consume_budget().await;
        }
    }
    Ok(())
}

fn has_left(error: &io::Error) -> bool {
    use ErrorKind::{BrokenPipe, ConnectionAborted, ConnectionReset};
    matches!(
        error.kind(),
        BrokenPipe | ConnectionReset | ConnectionAborted
    )
}

#[derive(Default)]
struct Queue {
    state: Mutex<Waiting>,
    appended: Notify,
    eased: Arc<Notify>,
}

#[derive(Default)]
struct Waiting {
    lines: Vec<u8>,
    /// These, and what is being written.
    unwritten: usize,
    is_closed: bool,
}

impl Queue {
    /// Returns once the queue is closed and empty.
    async fn write_to(&self, mut output: Sender) -> io::Result<()> {
        loop {
            let lines = std::mem::take(&mut lock(&self.state).lines);
            let mut rest = &lines[..];
            while !rest.is_empty() {
                let count = output.write(rest).await?;
                rest = &rest[count..];
                lock(&self.state).unwritten -= count;
                self.eased.notify_waiters();
            }
            if lines.is_empty() && lock(&self.state).is_closed {
                return Ok(());
            } else if lines.is_empty() {
                self.appended.notified().await;
            }
        }
    }
}

impl Outbox for Queue {
    fn send(&self, mut message: Vec<u8>) {
        message.push(b'\n');
        let mut state = lock(&self.state);
        state.unwritten += message.len();
        match state.lines.is_empty() {
            true => state.lines = message,
            false => state.lines.append(&mut message),
        }
        self.appended.notify_one();
    }

    fn congestion(&self) -> Option<BoxFuture<()>> {
        let state = lock(&self.state);
        (state.unwritten > CONGESTED)
            .then(|| Box::pin(Arc::clone(&self.eased).notified_owned()) as _)
    }
}

struct CancelOnDrop(Connection);

impl Drop for CancelOnDrop {
    fn drop(&mut self) {
        self.0.cancel();
    }
}

/// The mode belongs to the stream, which a shell may hand to another program next.
struct NonBlocking(UnixStream);

impl NonBlocking {
    fn set(stream: &File) -> io::Result<Self> {
        // What sets a socket's mode sets a pipe's too.
        let stream = UnixStream::from(OwnedFd::from(stream.try_clone()?));
        stream.set_nonblocking(true).map(|()| Self(stream))
    }
}

impl Drop for NonBlocking {
    fn drop(&mut self) {
        _ = self.0.set_nonblocking(false);
    }
}
