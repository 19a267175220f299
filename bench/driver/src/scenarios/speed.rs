//! Toolwright beside its peers and the floor.

use std::time::Duration;

use anyhow::Result;
use rustix::thread::{CpuSet, sched_getaffinity, sched_getcpu, sched_setaffinity};

use super::{Bench, milliseconds};
use crate::calls::{Call, Numbers};
use crate::contestants::Contestant;
use crate::process::Process;
use crate::report::{Against, Table, Unit, median};
use crate::stdio::Session;

pub const CALLS_A_SECOND: Unit = Unit::Rate("calls/s");

pub fn add(bench: &Bench, lineup: &[Contestant]) -> Result<Table> {
    let call = Call::add(Numbers::Plain);
    Ok(Table {
        title: "`add`, 64 in flight, 2025-11-25".into(),
        unit: CALLS_A_SECOND,
        rows: bench.compare(lineup, |each| {
            Session::open(each, None, &call)?.throughput(&call, bench.load())
        })?,
        goals: vec![
            (Against::Rmcp, 3.0),
            (Against::BestPeer, 4.0),
            (Against::Floor, 0.95),
        ],
    })
}

pub fn stateless(bench: &Bench, lineup: &[Contestant]) -> Result<Table> {
    let call = Call::add(Numbers::Plain).stateless();
    Ok(Table {
        title: "`add`, 64 in flight, 2026-07-28".into(),
        unit: CALLS_A_SECOND,
        rows: bench.compare(lineup, |each| {
            Session::open(each, None, &call)?.throughput(&call, bench.load())
        })?,
        goals: vec![(Against::BestPeer, 3.0)],
    })
}

pub fn nested(bench: &Bench, lineup: &[Contestant]) -> Result<Table> {
    let call = Call::quote();
    let rows = bench.compare(lineup, |each| {
        let mut session = Session::open(each, None, &call)?;
        for bad in Call::bad_quotes() {
            session.ask(&bad)?;
        }
        session.throughput(&call, bench.load())
    })?;
    Ok(Table {
        title: "Nested arguments, structured result, 64 in flight".into(),
        unit: CALLS_A_SECOND,
        rows,
        goals: vec![(Against::BestPeer, 3.0)],
    })
}

pub fn latency(bench: &Bench, lineup: &[Contestant]) -> Result<Table> {
    let call = Call::add(Numbers::Plain);
    let measure = |each: &Contestant| Ok(1e3 * milliseconds(time_of(bench, each, None, &call)?));
    Ok(Table {
        title: "`add`, one at a time, on one core".into(),
        unit: Unit::Cost("µs"),
        rows: on_one_core(|| bench.compare(lineup, measure))?,
        goals: vec![(Against::BestPeer, 1.0)],
    })
}

pub fn echo(bench: &Bench, lineup: &[Contestant]) -> Result<Table> {
    let call = Call::echo(1 << 20);
    Ok(Table {
        title: "Echo of 1 MiB".into(),
        unit: Unit::Cost("ms"),
        rows: bench.compare(lineup, |each| {
            time_of(bench, each, None, &call).map(milliseconds)
        })?,
        goals: vec![(Against::BestPeer, 1.0), (Against::Floor, 1.2)],
    })
}

pub fn list(bench: &Bench, lineup: &[Contestant]) -> Result<Table> {
    let call = Call::list(1000);
    let measure = |each: &Contestant| {
        Ok(time_of(bench, each, Some(1000), &call)?
            .as_secs_f64()
            .recip())
    };
    Ok(Table {
        title: "`tools/list` of 1,000 tools".into(),
        unit: Unit::Rate("lists/s"),
        rows: bench.compare(lineup, measure)?,
        goals: vec![(Against::BestPeer, 5.0)],
    })
}

pub fn start(bench: &Bench, lineup: &[Contestant]) -> Result<Table> {
    Ok(Table {
        title: "Start to first `tools/list`".into(),
        unit: Unit::Cost("ms"),
        rows: bench.compare(lineup, |each| start_milliseconds(each, None, 40))?,
        goals: vec![(Against::BestPeer, 1.0)],
    })
}

pub fn http(bench: &Bench, lineup: &[Contestant]) -> Result<Table> {
    Ok(Table {
        title: "`add` over HTTP, 64 connections, 2026-07-28".into(),
        unit: CALLS_A_SECOND,
        rows: bench.compare(lineup, |each| {
            crate::http::throughput(&Process::start(each, None)?, bench.load())
        })?,
        goals: vec![(Against::Rmcp, 2.5), (Against::Floor, 0.75)],
    })
}

/// The median time of one call at a time, on a fresh server.
pub fn time_of(
    bench: &Bench,
    server: &Contestant,
    tools: Option<usize>,
    call: &Call,
) -> Result<Duration> {
    Session::open(server, tools, call)?.latency(call, bench.load())
}

/// The median, over several starts, from the spawn through the handshake to the list.
pub fn start_milliseconds(server: &Contestant, tools: Option<usize>, starts: usize) -> Result<f64> {
    let list = Call::list(tools.unwrap_or(1));
    let times = (0..starts).map(|_| {
        let mut session = Session::open(server, tools, &list)?;
        Ok(milliseconds(session.ask(&list)? - session.process.started))
    });
    Ok(median(&times.collect::<Result<Vec<_>>>()?))
}

/// Pins this thread, and so the servers that it starts, while `work` runs.
pub fn on_one_core<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    let all = sched_getaffinity(None)?;
    let mut one = CpuSet::new();
    one.set(sched_getcpu());
    sched_setaffinity(None, &one)?;
    let outcome = work();
    sched_setaffinity(None, &all)?;
    outcome
}
