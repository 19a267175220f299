//! Clients on HTTP that take more than their share, or leave without a word.

use std::collections::VecDeque;
use std::io::{ErrorKind, Write as _};
use std::sync::Barrier;
use std::thread;
use std::time::Duration;

use anyhow::{Result, bail, ensure};
use serde_json::{Value, json};

use super::client::{Connection, Era, head, post, with_body};
use super::{Site, expect_service, in_parallel};
use crate::dense::{self, Verdicts};
use crate::memory;
use crate::messages::{OPEN_ECHO, call, listen, request, stateless, text, with_progress};
use crate::mix::Expected;
use crate::process::{Process, eventually};

const ABANDONED: u64 = 100_000;
const CLIENTS: u64 = 4;
/// A server that takes nothing for this long has stopped reading.
const STALL: Duration = Duration::from_secs(2);

fn echo(bytes: usize) -> Value {
    stateless(call(1, "echo", json!({"text": "x".repeat(bytes)})))
}

/// The connections are still open when the server is told to stop.
pub fn never_reads(process: &mut Process) -> Result<String> {
    const CONNECTIONS: u64 = 32;
    let site = Site::of(process)?;
    let (address, request) = (site.address, post(Era::Stateless, &echo(100_000)));
    let stalled = in_parallel(CONNECTIONS, |_| {
        let connection = Connection::open(address)?;
        connection.socket().set_write_timeout(Some(STALL))?;
        for _ in 0..10_000 {
            match connection.write(&request) {
                Err(error) if error.kind() == ErrorKind::WouldBlock => return Ok(connection),
                written => written?,
            }
        }
        bail!("the server took a gigabyte of requests")
    })?;
    expect_service(&mut site.connect()?)?;
    site.process.terminate()?;
    site.process.expect_lost_replies();
    site.process.expect_exit()?;
    Ok(format!("Stopped reading {} connections", stalled.len()))
}

/// Each call ends with its progress still waiting for room, and then its client leaves.
pub fn unread_streams(process: &mut Process) -> Result<String> {
    const ROUNDS: usize = 16;
    const AT_ONCE: usize = 16;
    let site = Site::of(process)?;
    let arguments = json!({"text": "x".repeat(512 << 10), "times": 20});
    let narrate = stateless(with_progress(call(1, "narrate", arguments)));
    let narrate = post(Era::Stateless, &narrate);
    let (mut observer, count) = (site.connect()?, stateless(call(1, "narrations", json!({}))));
    for round in 1..=ROUNDS {
        let streams = (0..AT_ONCE).map(|_| site.connect());
        let streams = streams.collect::<Result<Vec<_>>>()?;
        streams
            .iter()
            .try_for_each(|stream| stream.write(&narrate))?;
        eventually("the calls to end", || {
            let ended = observer.ask(Era::Stateless, &count)?;
            Ok(text(&ended) == Some(&(round * AT_ONCE).to_string()))
        })?;
    }
    drop(observer);
    site.finish()?;
    Ok(format!("{} calls ran to their end", ROUNDS * AT_ONCE))
}

pub fn huge_body(process: &mut Process) -> Result<String> {
    let site = Site::of(process)?;
    let (head, mebibyte) = (head("POST", Era::Stateless, &echo(0)), "x".repeat(1 << 20));
    let chunk = format!("{:x}\r\n{mebibyte}\r\n", mebibyte.len());
    let declared = format!("content-length: {}", 1 << 30);
    for (framing, piece) in [
        (&*declared, &mebibyte),
        ("transfer-encoding: chunked", &chunk),
    ] {
        let mut connection = site.connect()?;
        connection.write(&format!("{head}{framing}\r\n\r\n"))?;
        let mut socket = connection.socket().try_clone()?;
        thread::scope(|scope| {
            // It goes on whatever the answer, until all is sent or the server cuts it off.
            scope.spawn(move || (0..1024).try_for_each(|_| socket.write_all(piece.as_bytes())));
            connection.response()?.expect_status(413)
        })?;
    }
    site.finish()?;
    Ok("413, with a length and in chunks".into())
}

/// Four clients send each shape at the same moment, and again while the server is busy.
pub fn dense_messages(process: &mut Process) -> Result<String> {
    const ATTEMPTS: usize = 30;
    let site = Site::of(process)?;
    let (address, verdicts) = (site.address, Verdicts::default());
    for shape in dense::SHAPES.iter().cycle().take(2 * dense::SHAPES.len()) {
        let request = with_body(
            &head("POST", Era::Stateless, &shape.envelope(1)),
            &shape.request(1),
        );
        let together = Barrier::new(dense::AT_ONCE as usize);
        in_parallel(dense::AT_ONCE, |_| {
            together.wait();
            for _ in 0..ATTEMPTS {
                let mut connection = Connection::open(address)?;
                // A server without room answers before it has read the body.
                _ = connection.write(&request);
                let mut response = connection.response()?;
                let reply = response.next_message()?.unwrap_or_default();
                if response.status != 503 && !dense::is_busy(&reply) {
                    return verdicts.enter(shape, &reply);
                }
                thread::sleep(STALL);
            }
            bail!("the server was busy {ATTEMPTS} times")
        })?;
    }
    site.finish()?;
    Ok(verdicts.summary())
}

/// What the first rounds leave behind, the later ones must use again.
pub fn idle_streams(process: &mut Process) -> Result<String> {
    const STREAMS: usize = 3000;
    const ROUNDS: usize = 15;
    let site = Site::of(process)?;
    let bodiless =
        |method, session: &str| with_body(&head(method, Era::Session(session), &Value::Null), "");
    let round = || {
        let (mut side, mut streams) = (site.connect()?, Vec::new());
        for _ in 0..STREAMS {
            let (session, mut stream) = (side.open_session()?, site.connect()?);
            let status = stream.send(&bodiless("GET", &session))?.status;
            ensure!(status == 200, "a stream got {status}");
            streams.push((session, stream));
        }
        expect_service(&mut side)?;
        for (session, stream) in streams {
            drop(stream);
            side.send(&bodiless("DELETE", &session))?
                .expect_status(200)?;
        }
        drop(side);
        site.expect_recovery()?;
        thread::sleep(STALL);
        memory::resident(site.process.id())
    };
    let mut left = (0..ROUNDS).map(|_| round()).collect::<Result<Vec<_>>>()?;
    // Single readings differ by up to 5 MiB, with the worker whose arena takes each stream.
    let flat = memory::expect_flat(&mut left, ROUNDS / 3, memory::Size::mebibytes(2))?;
    site.finish()?;
    Ok(flat)
}

pub fn abandoned_subscriptions(process: &mut Process) -> Result<String> {
    /// For each client. Together they stay under the usual limit of 1,024 descriptors.
    const LEFT_OPEN: usize = 128;
    let site = Site::of(process)?;
    let (address, request) = (site.address, post(Era::Stateless, &listen(1)));
    in_parallel(CLIENTS, |_| {
        let mut open = VecDeque::new();
        for _ in 0..ABANDONED / CLIENTS {
            let connection = Connection::open(address)?;
            connection.write(&request)?;
            // Left unread, so that closing resets the connection and frees its port at once.
            let mut start = [0; 512];
            let length = connection.socket().peek(&mut start)?;
            let start = String::from_utf8_lossy(&start[..length]);
            ensure!(start.contains("text/event-stream"), "refused: {start:?}");
            open.push_front(connection);
            open.truncate(LEFT_OPEN);
        }
        Ok(())
    })?;
    site.finish()?;
    Ok("Each accepted, and freed by its disconnect".into())
}

pub fn abandoned_sessions(process: &mut Process) -> Result<String> {
    let site = Site::of(process)?;
    let (address, oldest) = (site.address, site.connect()?.open_session()?);
    in_parallel(CLIENTS, |_| {
        let mut connection = Connection::open(address)?;
        (0..ABANDONED / CLIENTS).try_for_each(|_| connection.open_session().map(drop))
    })?;
    let newest = site.connect()?.open_session()?;
    for (session, status) in [(oldest, 404), (newest, 200)] {
        let ping = post(Era::Session(&session), &request(1, "ping", json!({})));
        site.connect()?.send(&ping)?.expect_status(status)?;
    }
    site.finish()?;
    Ok("Each opened; the oldest ended, the newest serves".into())
}

pub fn vanishes(process: &mut Process) -> Result<String> {
    const PEERS: u64 = 3000;
    const LARGE: usize = 4 << 20;
    let site = Site::of(process)?;
    let head = head("POST", Era::Stateless, &echo(0));
    let half = OPEN_ECHO.to_owned() + &"x".repeat(1 << 20);
    let beginnings = [
        head[..head.len() / 2].to_owned(),
        format!("{head}content-length: {}\r\n\r\n{half}", 2 << 20),
        format!(
            "{head}transfer-encoding: chunked\r\n\r\n{:x}\r\n{half}",
            2 << 20
        ),
    ];
    let address = site.address;
    in_parallel(CLIENTS, |_| {
        for beginning in beginnings.iter().cycle().take((PEERS / CLIENTS) as usize) {
            let peer = Connection::open(address)?;
            // A peer leaves all the same if the server refuses it, or does not keep up.
            peer.socket()
                .set_write_timeout(Some(Duration::from_millis(50)))?;
            _ = peer.write(beginning);
        }
        Ok(())
    })?;
    site.expect_recovery()?;
    // It would be refused if those bodies still counted as arriving.
    let reply = site.connect()?.ask(Era::Stateless, &echo(LARGE))?;
    Expected::Text("x".repeat(LARGE)).check(&reply)?;
    site.finish()?;
    Ok(format!("{PEERS} peers, in a head, a body or a chunk"))
}
