//! A server that is a child process.

mod streams;
#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod tree;

use std::io;
use std::path::Path;
use std::process::Stdio;
use std::sync::Arc;
use std::time::Duration;

use tokio::io::DuplexStream;
use tokio::process::{ChildStderr, ChildStdin, ChildStdout, Command};
use tokio::sync::{Semaphore, mpsc};
use tokio::task::JoinSet;
use tokio::time::timeout;

use crate::connection::{
    Channel, Connection, ConnectionGuard, OutgoingRequest, Sending, ShutdownGuard,
};
use crate::error::{ClientError, ErrorKind, excerpt};
use crate::event::Shutdown;
use crate::settings::Settings;
use crate::transport::CommandSpec;
use streams::Line;
use tree::ProcessTree;

/// How many messages may wait for a server that is not reading. A long one counts as several, so
/// that together they are no longer than one message may be.
const QUEUE_LENGTH: usize = 64;

/// The way to a process's stdin.
struct Pipe {
    process_id: Option<u32>,
    queue: mpsc::UnboundedSender<Line>,
    capacity: Arc<Semaphore>,
    bytes_per_permit: usize,
}

impl Pipe {
    fn new(process_id: Option<u32>, settings: &Settings) -> (Self, mpsc::UnboundedReceiver<Line>) {
        let (queue, queued) = mpsc::unbounded_channel();
        let pipe = Self {
            process_id,
            queue,
            capacity: Arc::new(Semaphore::new(QUEUE_LENGTH)),
            bytes_per_permit: (settings.max_message_bytes / QUEUE_LENGTH).max(1),
        };
        (pipe, queued)
    }

    /// Queues a message once there is room. A broken pipe shows as the connection's end.
    async fn enqueue(&self, message: Vec<u8>) {
        let count = message
            .len()
            .div_ceil(self.bytes_per_permit)
            .min(QUEUE_LENGTH);
        let permit = Arc::clone(&self.capacity).acquire_many_owned(count as u32);
        let permit = permit.await.ok();
        _ = self.queue.send(Line { message, permit });
    }
}

impl Channel for Pipe {
    fn request<'a>(
        &'a self,
        _: &'a Arc<Connection>,
        _: i64,
        _: &'a OutgoingRequest<'a>,
        message: Vec<u8>,
        needs_cancel: &'a mut bool,
    ) -> Sending<'a> {
        Box::pin(async move {
            self.enqueue(message).await;
            *needs_cancel = true;
            std::future::pending().await
        })
    }

    fn send<'a>(&'a self, _: &'a Connection, message: Vec<u8>) -> Sending<'a> {
        Box::pin(async move {
            self.enqueue(message).await;
            Ok(())
        })
    }

    /// Each such message follows up one that had to wait for room, which bounds these too.
    fn send_detached(&self, _: &Connection, message: Vec<u8>) {
        let permit = None;
        _ = self.queue.send(Line { message, permit });
    }

    fn process_id(&self) -> Option<u32> {
        self.process_id
    }
}

/// A process that nobody watches yet.
struct Child {
    tree: ProcessTree,
    streams: (ChildStdin, ChildStdout, ChildStderr),
    queue: mpsc::UnboundedReceiver<Line>,
}

/// Options that were wrongly written into the program's name may hold a secret.
fn label(spec: &CommandSpec) -> String {
    let program = spec.program.to_string_lossy();
    match program.split_once(" --") {
        Some((start, _)) => format!("`{} …`", excerpt(start)),
        None => format!("`{}`", excerpt(&program)),
    }
}

/// The system says "not found" of the program, of its interpreter and of its directory alike.
fn explain(spec: &CommandSpec, error: &io::Error) -> String {
    let program = Path::new(&spec.program);
    match &spec.cwd {
        Some(cwd) if !cwd.is_dir() => format!("there is no directory {cwd:?} to run it in"),
        _ if error.kind() != io::ErrorKind::NotFound => error.to_string(),
        _ if program.components().count() > 1 && program.is_file() => {
            "the file is there, but not its interpreter: check its `#!` line".into()
        }
        _ if program.to_string_lossy().contains(' ') => {
            format!("{error}; no shell splits a command, so give its arguments apart")
        }
        _ => error.to_string(),
    }
}

pub(crate) fn connect(
    settings: &Arc<Settings>,
    spec: &CommandSpec,
) -> Result<ConnectionGuard, ClientError> {
    let failure = |error: io::Error| {
        let message = format!("cannot start {}: {}", label(spec), explain(spec, &error));
        ClientError::new(ErrorKind::Connect, message)
    };
    let mut tree = ProcessTree::spawn(command(spec)).map_err(failure)?;
    let streams = tree.take_streams();
    let streams = streams.ok_or_else(|| failure(io::ErrorKind::BrokenPipe.into()))?;
    let (pipe, queue) = Pipe::new(tree.id(), settings);
    let child = Child {
        tree,
        streams,
        queue,
    };
    let connection = Connection::open(settings, label(spec), pipe);
    tokio::spawn(child.supervise(ShutdownGuard(connection.clone())));
    Ok(connection)
}

pub(crate) fn connect_in_memory(settings: &Arc<Settings>, stream: DuplexStream) -> ConnectionGuard {
    let (pipe, queue) = Pipe::new(None, settings);
    let connection = Connection::open(settings, "the server".into(), pipe);
    let guard = ShutdownGuard(connection.clone());
    tokio::spawn(streams::serve_in_memory(stream, queue, guard));
    connection
}

fn command(spec: &CommandSpec) -> Command {
    let mut command = Command::new(tree::locate(spec));
    if spec.is_env_cleared {
        command.env_clear();
    }
    if let Some(cwd) = &spec.cwd {
        command.current_dir(cwd);
    }
    command
        .args(&spec.args)
        .envs(spec.env.iter().cloned())
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    command
}

impl Child {
    /// Serves the connection until either it or the process ends, and then ends the other.
    async fn supervise(self, guard: ShutdownGuard) {
        let (connection, mut tree) = (&guard.0, self.tree);
        let (stdin, stdout, stderr) = self.streams;
        let (mut input, mut output, mut errors) = (JoinSet::new(), JoinSet::new(), JoinSet::new());
        let (stop_writing, stopped) = tokio::sync::oneshot::channel();
        input.spawn(streams::write(stdin, self.queue, stopped));
        output.spawn(streams::read(stdout, Arc::clone(connection)));
        errors.spawn(streams::read_stderr(stderr, Arc::clone(connection)));

        let closed_stream = tokio::select! {
            _ = tree.wait() => None,
            _ = connection.ended() => None,
            _ = input.join_next() => Some("stdin"),
            read = output.join_next() => {
                if let Some(Err(_)) = read {
                    connection.fail("was given up, because a callback of the client panicked");
                }
                Some("stdout")
            }
        };
        drop(stop_writing);
        let grace = connection.settings.shutdown_grace;
        let shutdown = stop(&mut tree, grace).await;

        // Its last words are still in the pipes, which its descendants may hold open.
        if shutdown != Shutdown::Terminated {
            tree.terminate();
        }
        let drained = async { (output.join_next().await, errors.join_next().await) };
        _ = timeout(grace, drained).await;
        drop(tree);

        match (shutdown, closed_stream) {
            (Shutdown::Exited(_), _) | (_, None) => connection.fail(shutdown),
            (_, Some(stream)) => connection.fail(format!("closed its {stream}, and {shutdown}")),
        }
        guard.finish(shutdown);
    }
}

/// Ends a process whose stdin is being closed, with no more force than it takes.
async fn stop(tree: &mut ProcessTree, grace: Duration) -> Shutdown {
    if let Ok(Ok(status)) = timeout(grace, tree.wait()).await {
        return Shutdown::Exited(status);
    }
    if tree.terminate() && timeout(grace, tree.wait()).await.is_ok() {
        return Shutdown::Terminated;
    }
    tree.kill();
    _ = timeout(grace, tree.wait()).await;
    Shutdown::Killed
}
