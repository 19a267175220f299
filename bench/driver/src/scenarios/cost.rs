//! What one call costs its server, which no driver can bound.

use std::fs::{self, File};
use std::io::{BufWriter, Write as _};
use std::path::Path;
use std::process::Command;
use std::time::Instant;

use anyhow::{Context, Result, ensure};

use super::Bench;
use crate::calls::{Call, Numbers};
use crate::contestants::Contestant;
use crate::exchange::Load;
use crate::process::Process;
use crate::report::{Against, Table, Unit};
use crate::stdio::Session;

/// A call on stdio, or else `add` on HTTP.
type Work = Option<Call>;

/// Runs a server under a load, and gives what the whole process has used.
type Meter = fn(Command, &Work, Load) -> Result<f64>;

pub fn add(bench: &Bench, lineup: &[Contestant]) -> Result<Vec<Table>> {
    let call = Some(Call::add(Numbers::Plain));
    per_call(bench, lineup, "One `add`", &call, [Some(1.4), None])
}

pub fn stateless(bench: &Bench, lineup: &[Contestant]) -> Result<Vec<Table>> {
    let call = Some(Call::add(Numbers::Plain).stateless());
    per_call(
        bench,
        lineup,
        "One `add` on 2026-07-28",
        &call,
        [Some(1.6), None],
    )
}

pub fn nested(bench: &Bench, lineup: &[Contestant]) -> Result<Vec<Table>> {
    let call = Some(Call::quote());
    per_call(bench, lineup, "One nested call", &call, [Some(1.6), None])
}

pub fn http(bench: &Bench, lineup: &[Contestant]) -> Result<Vec<Table>> {
    per_call(
        bench,
        lineup,
        "One `add` on HTTP",
        &None,
        [None, Some(1.25)],
    )
}

/// The goals are multiples of the floor's instructions and of its time.
fn per_call(
    bench: &Bench,
    lineup: &[Contestant],
    title: &str,
    work: &Work,
    goals: [Option<f64>; 2],
) -> Result<Vec<Table>> {
    let table = |unit, goal: Option<f64>, bench: &Bench, meter: Meter, calls, runs| {
        // A run that is held up only ever counts more, as timers fire and calls take a slower path.
        let least = |server: &Contestant, load| {
            (0..runs).try_fold(f64::INFINITY, |least, _| {
                meter(server.command(), work, load).map(|used| used.min(least))
            })
        };
        // Starting and stopping cost the same in a short run and a long one, and so drop out.
        let (short, long) = (Load::of(640), Load::of(640 + calls));
        let rows = bench.compare(lineup, |server| {
            let difference = least(server, long)? - least(server, short)?;
            Ok(difference / f64::from(long.total() - short.total()))
        })?;
        anyhow::Ok(Table {
            title: title.into(),
            unit: Unit::Cost(unit),
            rows,
            goals: Vec::from_iter(goal.map(|times| (Against::Floor, times))),
        })
    };
    let (once, runs) = (bench.at_most(1), bench.at_most(2).rounds);
    let timed_calls = 100 * bench.time.as_millis() as u32;
    Ok(vec![
        table("instructions", goals[0], &once, instructions, 2560, runs)?,
        table("allocations", None, &once, allocations, 5120, runs)?,
        table("µs of CPU", goals[1], bench, microseconds, timed_calls, 1)?,
    ])
}

/// Gives the processor time of the whole process, in µs.
fn microseconds(server: Command, work: &Work, load: Load) -> Result<f64> {
    let mut process = Process::spawn(server)?;
    if let Some(call) = work {
        let mut session = Session::greet(process, call)?;
        session.throughput(call, load)?;
        process = session.process;
    } else {
        crate::http::throughput(&process, load)?;
    }
    let used = process.processor_time()?;
    process.finish()?;
    Ok(used.as_secs_f64() * 1e6)
}

/// Every instruction that the process runs outside the kernel, on all its threads.
fn instructions(server: Command, work: &Work, load: Load) -> Result<f64> {
    let folder = tempfile::tempdir()?;
    let (profile, mut valgrind) = (folder.path().join("profile"), Command::new("valgrind"));
    // Callgrind counts the same, but is so slow that the server takes `add` for a tool that blocks.
    valgrind
        .args([
            "--tool=cachegrind",
            "--cache-sim=no",
            "--log-file=/dev/null",
        ])
        .arg(format!("--cachegrind-out-file={}", profile.display()))
        .arg(server.get_program())
        .args(server.get_args());
    microseconds(valgrind, work, load)?;
    sum_of(&profile, &["summary:"])
}

/// As the C library's own `memusage` counts them.
fn allocations(mut server: Command, work: &Work, load: Load) -> Result<f64> {
    let report = tempfile::NamedTempFile::new()?;
    server.env("LD_PRELOAD", "libmemusage.so");
    server.stderr(report.reopen()?);
    microseconds(server, work, load)?;
    sum_of(
        report.path(),
        &["malloc|\x1b[0m", "realloc|\x1b[0m", "calloc|\x1b[0m"],
    )
}

/// The sum of the numbers that follow these labels in a report.
fn sum_of(report: &Path, labels: &[&str]) -> Result<f64> {
    let report = fs::read_to_string(report)?;
    let after = |label: &&str| {
        let number = || report.split_once(label)?.1.split_whitespace().next();
        Ok(number()
            .context(format!("no {label:?} in the report"))?
            .parse::<f64>()?)
    };
    labels.iter().map(after).sum()
}

/// A million calls from a file, and their replies to another. No driver runs meanwhile.
pub fn from_a_file(bench: &Bench, lineup: &[Contestant]) -> Result<Table> {
    let (call, calls) = (Call::add(Numbers::Plain), 2500 * bench.time.as_millis());
    let folder = tempfile::tempdir()?;
    let [input, output] = ["input", "output"].map(|name| folder.path().join(name));
    let rows = bench.compare(lineup, |server| {
        let mut exchange = Session::open(server, None, &call)?.begin(&call)?;
        let mut requests = BufWriter::new(File::create(&input)?);
        (0..calls).try_for_each(|_| requests.write_all(exchange.next_request()))?;
        requests.flush()?;
        let mut command = server.command();
        command
            .stdin(File::open(&input)?)
            .stdout(File::create(&output)?);
        let started = Instant::now();
        ensure!(command.status()?.success(), "the server failed");
        let (seconds, replies) = (
            started.elapsed().as_secs_f64(),
            fs::read_to_string(&output)?,
        );
        (replies.lines()).try_for_each(|reply| exchange.check(reply.as_bytes()))?;
        ensure!(
            replies.lines().count() as u128 == calls,
            "replies are missing"
        );
        Ok(seconds)
    })?;
    Ok(Table {
        title: format!("{calls} calls of `add` from a file"),
        unit: Unit::Cost("s"),
        rows,
        goals: vec![(Against::Floor, 1.5)],
    })
}
