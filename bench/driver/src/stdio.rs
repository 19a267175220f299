//! Drives a server over pipes, from one blocking thread.
//!
//! That cannot deadlock, since many calls are in flight only when they fit in the pipes, and a
//! server reads a long request to its end before it replies.

use std::io::{Read, Write};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};

use crate::calls::Call;
use crate::contestants::Contestant;
use crate::exchange::{Exchange, Load, wrong};
use crate::process::Process;
use crate::report::median;

pub const IN_FLIGHT: u32 = 64;
const PIPE_CAPACITY: usize = 64 * 1024;

pub struct Session {
    pub process: Process,
    lines: Lines,
}

impl Session {
    /// Starts a server, and greets it as a client of the era of `call` would.
    pub fn open(contestant: &Contestant, tools: Option<usize>, call: &Call) -> Result<Self> {
        Self::greet(Process::start(contestant, tools)?, call)
    }

    pub fn greet(process: Process, call: &Call) -> Result<Self> {
        let mut session = Self {
            process,
            lines: Lines::default(),
        };
        if call.is_stateless() {
            session.ask(&Call::discover())?;
        } else {
            session.ask(&Call::initialize())?;
            let initialized = b"{\"jsonrpc\":\"2.0\",\"method\":\"notifications/initialized\"}\n";
            session.process.stdin.write_all(initialized)?;
        }
        Ok(session)
    }

    /// Makes one call, verifies its reply, and says when that arrived.
    pub fn ask(&mut self, call: &Call) -> Result<Instant> {
        let reply = self.round_trip(framed(call).as_bytes())?;
        let arrived = Instant::now();
        call.verify(reply).with_context(|| wrong(reply))?;
        Ok(arrived)
    }

    /// Calls a second, with 64 in flight.
    pub fn throughput(&mut self, call: &Call, load: Load) -> Result<f64> {
        let mut exchange = self.begin(call)?;
        self.pipeline(&mut exchange, load.warm_up())?;
        self.pipeline(&mut exchange, load)
    }

    /// The median time of a call, with one in flight.
    pub fn latency(&mut self, call: &Call, load: Load) -> Result<Duration> {
        let mut exchange = self.begin(call)?;
        self.one_by_one(&mut exchange, load.warm_up())?;
        Ok(Duration::from_secs_f64(median(
            &self.one_by_one(&mut exchange, load)?,
        )))
    }

    pub fn begin(&mut self, call: &Call) -> Result<Exchange> {
        let request = framed(call);
        Exchange::new(
            call,
            request.as_bytes(),
            self.round_trip(request.as_bytes())?,
        )
    }

    fn pipeline(&mut self, exchange: &mut Exchange, load: Load) -> Result<f64> {
        let (mut sent, mut answered) = (0, 0);
        let mut batch = Vec::new();
        let start = Instant::now();
        loop {
            let room = load
                .remaining(sent, start)
                .min(IN_FLIGHT - (sent - answered));
            batch.clear();
            for _ in 0..room {
                batch.extend_from_slice(exchange.next_request());
            }
            self.process.stdin.write_all(&batch)?;
            sent += room;
            if answered == sent {
                return Ok(f64::from(answered) / start.elapsed().as_secs_f64());
            }
            self.for_each_reply(|reply| {
                answered += 1;
                exchange.check(reply)
            })?;
        }
    }

    /// Reads once, and gives `take` each reply that is whole.
    pub fn for_each_reply(&mut self, mut take: impl FnMut(&[u8]) -> Result<()>) -> Result<()> {
        self.lines.read_from(&mut self.process.stdout)?;
        while self.lines.has_line() {
            take(self.lines.take_line())?;
        }
        Ok(())
    }

    fn one_by_one(&mut self, exchange: &mut Exchange, load: Load) -> Result<Vec<f64>> {
        let mut seconds = Vec::new();
        let start = Instant::now();
        while seconds.is_empty() || load.remaining(seconds.len() as u32, start) > 0 {
            let request = exchange.next_request();
            let sent = Instant::now();
            let reply = self.round_trip(request)?;
            seconds.push(sent.elapsed().as_secs_f64());
            exchange.check(reply)?;
        }
        Ok(seconds)
    }

    fn round_trip(&mut self, request: &[u8]) -> Result<&[u8]> {
        self.process.stdin.write_all(request)?;
        while !self.lines.has_line() {
            self.lines.read_from(&mut self.process.stdout)?;
        }
        Ok(self.lines.take_line())
    }
}

fn framed(call: &Call) -> String {
    call.request() + "\n"
}

/// Splits replies into lines where they were read, looking at each byte once. (`BufRead` would
/// copy them, and cannot say whether a whole line is waiting.)
#[derive(Default)]
struct Lines {
    buffer: Vec<u8>,
    start: usize,
    scanned: usize,
    end: usize,
}

impl Lines {
    fn read_from(&mut self, pipe: &mut impl Read) -> Result<()> {
        if self.start > 0 {
            self.buffer.copy_within(self.start..self.end, 0);
            self.scanned -= self.start;
            self.end -= self.start;
            self.start = 0;
        }
        self.buffer
            .resize(self.buffer.len().max(self.end + PIPE_CAPACITY), 0);
        let count = pipe.read(&mut self.buffer[self.end..])?;
        ensure!(count > 0, "the server closed its output");
        self.end += count;
        Ok(())
    }

    fn has_line(&mut self) -> bool {
        let unseen = &self.buffer[self.scanned..self.end];
        self.scanned += memchr::memchr(b'\n', unseen).unwrap_or(unseen.len());
        self.scanned < self.end
    }

    /// The line that `has_line` found.
    fn take_line(&mut self) -> &[u8] {
        let line = self.start..self.scanned;
        self.scanned += 1;
        self.start = self.scanned;
        &self.buffer[line]
    }
}
