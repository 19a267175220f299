//! Tasks that are created, asked for until they are complete, and kept.

use std::collections::HashSet;
use std::io::Write as _;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use serde::Deserialize;
use serde_json::{Value, json};

use super::Bench;
use crate::calls::{Call, Numbers};
use crate::contestants::{Contestant, OURS_TASKS, Side};
use crate::process::Process;
use crate::report::{Against, Series, Table, Unit};
use crate::stdio::{IN_FLIGHT, Session};

const TASKS_A_SECOND: Unit = Unit::Rate("tasks/s");
const KEPT_TASKS: u32 = 100_000;

pub fn in_memory(bench: &Bench, lineup: &[Contestant]) -> Result<Vec<Table>> {
    // Few, since rmcp looks at every task that it keeps for each request.
    let rows = bench.compare(lineup, |server| {
        rate(server.command(), 1000, Duration::ZERO)
    })?;
    let kept = bench.at_most(1).compare(&[OURS_TASKS], |server| {
        let mut session = open(server.command())?;
        complete(&mut session, 1000, Duration::ZERO)?;
        let before = session.process.peak_mebibytes()?;
        let result_bytes = complete(&mut session, KEPT_TASKS, Duration::ZERO)?;
        let grown = (session.process.peak_mebibytes()? - before) * f64::from(1 << 20);
        Ok((grown - result_bytes as f64) / f64::from(KEPT_TASKS))
    })?;
    Ok(vec![
        Table {
            title: "Tasks in memory, 64 in flight".into(),
            unit: TASKS_A_SECOND,
            rows,
            goals: vec![(Against::Rmcp, 2.0)],
        },
        Table {
            title: "Memory of each of 100,000 finished tasks, beyond its result".into(),
            unit: Unit::Cost("bytes"),
            rows: kept,
            goals: Vec::new(),
        },
    ])
}

pub fn on_valkey(bench: &Bench) -> Result<Table> {
    let python = std::env::var_os("FASTMCP_PYTHON").context("FASTMCP_PYTHON is not set")?;
    let mut valkey = Command::new("valkey-server");
    let port = std::net::TcpListener::bind("127.0.0.1:0")?
        .local_addr()?
        .port();
    valkey.args([
        "--bind",
        "127.0.0.1",
        "--save",
        "",
        "--logfile",
        "/dev/null",
        "--port",
    ]);
    valkey.arg(port.to_string());
    let store = format!("redis=redis://127.0.0.1:{port}");
    let rows = [
        ("Toolwright", Side::Toolwright),
        ("FastMCP, asked again at once", Side::FastMcp),
        ("FastMCP, asked again after 100 ms", Side::FastMcp),
    ];
    let rows = rows.map(|(label, side)| Series::new(label.into(), side));
    let rows = bench.alternate(rows.into(), |row| {
        let mut fresh = Command::new(valkey.get_program());
        fresh.args(valkey.get_args());
        let valkey = Process::spawn(fresh)?;
        crate::http::wait_until_listening(&valkey)?;
        let mut server = OURS_TASKS.command();
        if row > 0 {
            server = Command::new(&python);
            server.arg(crate::cargo::folder("servers/fastmcp/server.py"));
            server.stderr(Stdio::null());
        }
        server.arg(&store);
        let pause = Duration::from_millis(if row == 2 { 100 } else { 0 });
        rate(server, if row == 0 { 5000 } else { 500 }, pause)
    })?;
    Ok(Table {
        title: "Tasks on Valkey, 64 in flight".into(),
        unit: TASKS_A_SECOND,
        rows,
        goals: vec![(Against::BestPeer, 10.0)],
    })
}

fn open(server: Command) -> Result<Session> {
    Session::greet(
        Process::spawn(server)?,
        &Call::add(Numbers::Plain).stateless(),
    )
}

fn rate(server: Command, tasks: u32, pause: Duration) -> Result<f64> {
    let mut session = open(server)?;
    complete(&mut session, IN_FLIGHT, pause)?;
    let started = Instant::now();
    complete(&mut session, tasks, pause)?;
    Ok(f64::from(tasks) / started.elapsed().as_secs_f64())
}

#[derive(Deserialize)]
struct Reply<'a> {
    id: u32,
    #[serde(borrow)]
    result: Task<'a>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Task<'a> {
    task_id: &'a str,
    status: &'a str,
    result: Option<Value>,
}

/// Takes each task to its checked result, and gives the length of all results together.
///
/// A request's id is the number of its task. After a `pause`, all that were unfinished are asked
/// for again together.
fn complete(session: &mut Session, tasks: u32, pause: Duration) -> Result<usize> {
    let meta = json!({
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientCapabilities": {"extensions": {"io.modelcontextprotocol/tasks": {}}},
    });
    let meta = meta.to_string();
    let request = |batch: &mut Vec<u8>, id, method, params: std::fmt::Arguments<'_>| {
        let params = format_args!(r#"{{{params},"_meta":{meta}}}"#);
        writeln!(
            batch,
            r#"{{"jsonrpc":"2.0","id":{id},"method":"{method}","params":{params}}}"#
        )
    };
    let (mut open, mut begun, mut result_bytes) = (HashSet::new(), 0, 0);
    let (mut batch, mut unanswered) = (Vec::new(), 0);
    while begun < tasks || !open.is_empty() {
        while begun < tasks && open.len() < IN_FLIGHT as usize {
            begun += 1;
            open.insert(begun);
            let params = format_args!(r#""name":"add","arguments":{{"a":{begun},"b":1}}"#);
            request(&mut batch, begun, "tools/call", params)?;
        }
        if pause.is_zero() || unanswered == 0 {
            session
                .process
                .stdin
                .write_all(&std::mem::take(&mut batch))?;
            unanswered = open.len();
        }
        let mut is_any_unfinished = false;
        session.for_each_reply(|line| {
            let Reply { id, result: task } =
                serde_json::from_slice(line).with_context(|| crate::exchange::wrong(line))?;
            unanswered -= 1;
            match (task.status, task.result) {
                ("completed", Some(result)) => {
                    let sum = result["content"][0]["text"].as_str().unwrap_or_default();
                    ensure!(
                        sum.parse() == Ok(f64::from(id + 1)) && open.remove(&id),
                        "{result}"
                    );
                    result_bytes += result.to_string().len();
                }
                ("working" | "completed", _) => {
                    is_any_unfinished = true;
                    let params = format_args!(r#""taskId":"{}""#, task.task_id);
                    request(&mut batch, id, "tasks/get", params)?;
                }
                _ => bail!(crate::exchange::wrong(line)),
            }
            Ok(())
        })?;
        if unanswered == 0 && is_any_unfinished {
            std::thread::sleep(pause);
        }
    }
    Ok(result_bytes)
}
