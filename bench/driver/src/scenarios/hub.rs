//! A server behind `toolwright hub`, beside the same server reached directly.

use std::process::Command;

use anyhow::{Context, Result};
use serde_json::json;

use super::Bench;
use super::speed::{CALLS_A_SECOND, on_one_core};
use crate::calls::{Call, Numbers};
use crate::cargo;
use crate::contestants::{OURS_STDIO, Side};
use crate::process::Process;
use crate::report::{Against, Series, Table, Unit};
use crate::stdio::Session;

/// The most that a call may take through the hub, as a multiple of a direct one.
const MOST_TIME: f64 = 3.0;
const LARGE_MEBIBYTES: usize = 15;
/// The most memory that the hub may hold, as a multiple of the message.
const MOST_MEMORY: f64 = 8.0;

pub fn relaying(bench: &Bench) -> Result<Vec<Table>> {
    let config = cargo::folder("target/hub.json");
    let server = OURS_STDIO.package.binary();
    let server = server.to_str().context("the path is not UTF-8")?;
    std::fs::write(
        &config,
        json!({"servers": {"ours": {"command": server}}}).to_string(),
    )?;
    let through_hub = |call: &Call| {
        let mut hub = Command::new(cargo::command());
        hub.arg("hub").arg("--config").arg(&config);
        Session::greet(Process::spawn(hub)?, call)
    };
    let both = |call: &Call, measure: &dyn Fn(Session) -> Result<f64>| {
        let rows = [
            ("through the hub", Side::Toolwright),
            ("directly", Side::Direct),
        ];
        let rows = rows.map(|(label, side)| Series::new(label.into(), side));
        bench.alternate(rows.into(), |row| match row {
            0 => measure(through_hub(call)?),
            _ => measure(Session::open(&OURS_STDIO, None, call)?),
        })
    };
    let time = |title: &str, call: Call| -> Result<Table> {
        let measure =
            |mut session: Session| Ok(session.latency(&call, bench.load())?.as_secs_f64() * 1e6);
        Ok(Table {
            title: format!("{title}, one at a time, on one core"),
            unit: Unit::Cost("µs"),
            rows: on_one_core(|| both(&call, &measure))?,
            goals: vec![(Against::Direct, MOST_TIME)],
        })
    };

    let add = || Call::add(Numbers::Plain);
    let large = Call::echo(LARGE_MEBIBYTES << 20);
    let memory = [("the hub", Side::Toolwright), ("the message", Side::Floor)];
    let memory = memory.map(|(label, side)| Series::new(label.into(), side));
    Ok(vec![
        time("`add`, 2025-11-25", add())?,
        time("`add`, 2026-07-28", add().stateless())?,
        time("Echo of 1 MiB", Call::echo(1 << 20))?,
        Table {
            title: "`add`, 64 in flight".into(),
            unit: CALLS_A_SECOND,
            rows: both(&add(), &|mut session| {
                session.throughput(&add(), bench.load())
            })?,
            goals: Vec::new(),
        },
        Table {
            title: format!("Peak memory for an echo of {LARGE_MEBIBYTES} MiB"),
            unit: Unit::Cost("MiB"),
            rows: bench.alternate(memory.into(), |row| {
                if row == 1 {
                    return Ok(LARGE_MEBIBYTES as f64);
                }
                let mut session = through_hub(&large)?;
                session.ask(&large)?;
                session.process.peak_mebibytes()
            })?,
            goals: vec![(Against::Floor, MOST_MEMORY)],
        },
    ])
}
