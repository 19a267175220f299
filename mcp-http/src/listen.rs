//! Accepting connections until it is time to stop.

use std::io;
use std::net::{SocketAddr, ToSocketAddrs};
use std::pin::{Pin, pin};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use http::{Request, Version};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::watch;
use tokio::task::JoinSet;
use tokio::time::Instant;
use toolwright_core::internal::serve::{DESTRUCTOR_TIME, limits, start};
use toolwright_core::internal::{lock, stderr};

use crate::body::Listening;
use crate::endpoint::Endpoint;
use crate::listening;
use crate::socket::Socket;

/// What a connection may buffer each way, which also bounds a request's head.
const BUFFER_BYTES: usize = 128 * 1024;
/// How long the last replies have to reach their clients, after the grace period.
const LAST_WORDS: Duration = Duration::from_secs(1);
/// The pause after a failed `accept`, which most often means that descriptors have run out.
const ACCEPT_PAUSE: Duration = Duration::from_millis(50);
/// Tokio's own limit on blocking threads.
const SPARE_THREADS: usize = 512;

pub(crate) fn bind(address: impl ToSocketAddrs) -> io::Result<std::net::TcpListener> {
    let explain =
        |what: String, error: io::Error| io::Error::new(error.kind(), format!("{what}: {error}"));
    let addresses: Vec<SocketAddr> = address
        .to_socket_addrs()
        .map_err(|error| explain("no address such as 127.0.0.1:8000".into(), error))?
        .collect();
    std::net::TcpListener::bind(&addresses[..])
        .map_err(|error| explain(format!("listening on {addresses:?}"), error))
}

pub(crate) fn run(endpoint: Arc<Endpoint>, listener: std::net::TcpListener) -> io::Result<()> {
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let calls = limits(&endpoint.server).max_calls_in_flight;
    // One worker is kept from handlers, and every call may block a thread: see `workers`.
    let runtime = tokio::runtime::Builder::new_multi_thread()
        .worker_threads(cores + 1)
        .max_blocking_threads(calls.min(usize::MAX / 2) + SPARE_THREADS)
        .enable_all()
        .build()?;
    let outcome = runtime.block_on(until_signal(endpoint, listener));
    runtime.shutdown_timeout(DESTRUCTOR_TIME);
    outcome
}

pub(crate) async fn until_signal(
    endpoint: Arc<Endpoint>,
    listener: std::net::TcpListener,
) -> io::Result<()> {
    listener.set_nonblocking(true)?;
    let (listener, stop) = (TcpListener::from_std(listener)?, stop_signal()?);
    let (name, address) = (endpoint.server.name(), listener.local_addr()?);
    stderr::write_line(&format!(
        "{name} is serving http://{address}/{}",
        endpoint.path
    ));
    let outcome = until(endpoint, listener, stop).await;
    stderr::flush();
    outcome
}

#[cfg(unix)]
fn stop_signal() -> io::Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};

    let mut interrupt = signal(SignalKind::interrupt())?;
    let mut terminate = signal(SignalKind::terminate())?;
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
    })
}

#[cfg(windows)]
fn stop_signal() -> io::Result<impl Future<Output = ()>> {
    use tokio::signal::windows::{ctrl_break, ctrl_c, ctrl_close, ctrl_shutdown};

    let (mut interrupt, mut terminate) = (ctrl_c()?, ctrl_break()?);
    let (mut close, mut shutdown) = (ctrl_close()?, ctrl_shutdown()?);
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
            _ = close.recv() => {}
            _ = shutdown.recv() => {}
        }
    })
}

/// Fails if a reply is cut off at the end.
pub(crate) async fn until(
    endpoint: Arc<Endpoint>,
    listener: TcpListener,
    stop: impl Future<Output = ()>,
) -> io::Result<()> {
    start(&endpoint.server);
    let _ending = EndOnDrop(&endpoint);
    let (stopping, deadline) = watch::channel(None);
    let (mut connections, mut stop) = (JoinSet::new(), pin!(stop));
    loop {
        let has_room = connections.len() < endpoint.max_connections;
        tokio::select! {
            biased;
            () = &mut stop => break,
            Some(_) = connections.join_next() => {}
            accepted = listener.accept(), if has_room => match accepted {
                Ok((stream, _)) => {
                    connections.spawn(serve(Arc::clone(&endpoint), stream, deadline.clone()));
                }
                Err(error) => {
                    tracing::warn!(%error, "could not accept a connection");
                    tokio::time::sleep(ACCEPT_PAUSE).await;
                }
            },
        }
    }
    drop(listener);
    stopping.send_replace(Some(
        Instant::now() + limits(&endpoint.server).grace_period + LAST_WORDS,
    ));
    endpoint.shut_down().await;
    let mut cut_off = 0;
    while let Some(closed) = connections.join_next().await {
        cut_off += usize::from(closed.is_ok_and(|is_cut_off| is_cut_off));
    }
    match cut_off {
        0 => Ok(()),
        _ => Err(io::Error::new(
            io::ErrorKind::TimedOut,
            format!(
                "replies were lost: {cut_off} clients were still reading after the grace period"
            ),
        )),
    }
}

/// The calls of sessions outlive their connections, but must not outlive the serving future.
struct EndOnDrop<'a>(&'a Endpoint);

impl Drop for EndOnDrop<'_> {
    fn drop(&mut self) {
        self.0.sessions.close();
        self.0.calls.abort();
    }
}

/// Serves one connection, until the `deadline` once there is one. Says whether that cut off a reply.
async fn serve(
    endpoint: Arc<Endpoint>,
    stream: TcpStream,
    mut deadline: watch::Receiver<Option<Instant>>,
) -> bool {
    let (endpoint, is_serving) = (&*endpoint, &AtomicBool::new(false));
    let room = endpoint.buffers.reservation();
    let mut socket = Socket::new(stream, endpoint.client_timeout, is_serving, room);
    let taken_over = &Mutex::new(None);
    let service = service_fn(|request: Request<_>| async move {
        let has_chunks = request.version() == Version::HTTP_11;
        is_serving.store(true, Relaxed);
        let response = endpoint.respond(request, true).await;
        if has_chunks && response.extensions().get::<Listening>().is_some() {
            *lock(taken_over) = Some(Box::new(response));
            // Hyper lets go of the connection without a word.
            return Err("taken over");
        }
        is_serving.store(false, Relaxed);
        Ok(response)
    });
    let connection = http1::Builder::new()
        .timer(TokioTimer::new())
        .header_read_timeout(endpoint.client_timeout)
        .max_buf_size(BUFFER_BYTES)
        .serve_connection(TokioIo::new(&mut socket), service);
    let outcome = until_deadline(
        connection,
        &mut deadline,
        http1::Connection::graceful_shutdown,
    )
    .await;
    let stream = lock(taken_over).take();
    let is_in_time = match (stream, outcome) {
        (Some(response), _) => {
            let sending = listening::send(&mut socket, *response);
            until_deadline(sending, &mut deadline, |_| {})
                .await
                .is_some()
        }
        (None, Some(Err(error))) if !error.is_parse() => {
            tracing::debug!(%error, "a connection failed");
            return false;
        }
        (None, outcome) => outcome.is_some(),
    };
    if !is_in_time {
        return socket.is_stalled();
    }
    tokio::select! {
        () = socket.close_gently() => {}
        _ = deadline.wait_for(Option::is_some) => {}
    }
    false
}

/// Runs `work`, which is told when there is a deadline. `None` if that passes.
///
/// The work is boxed, so that a connection keeps nothing of a stage that it has left.
fn until_deadline<F: Future>(
    work: F,
    deadline: &mut watch::Receiver<Option<Instant>>,
    tell: impl FnOnce(Pin<&mut F>),
) -> impl Future<Output = Option<F::Output>> {
    let mut work = Box::pin(work);
    async move {
        let deadline = tokio::select! {
            biased;
            output = &mut work => return Some(output),
            set = deadline.wait_for(Option::is_some) => set.map_or(None, |deadline| *deadline),
        };
        tell(work.as_mut());
        tokio::time::timeout_at(deadline?, work).await.ok()
    }
}
