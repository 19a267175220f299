//! `cargo run --release -p soak [WORD...]` runs the trials whose names hold every word, each
//! against a fresh server under a memory cap. See `docs/toughness.md`.

mod dense;
mod http;
mod memory;
mod messages;
mod mix;
mod process;
mod server;
mod stdio;

use std::process::ExitCode;
use std::time::Instant;

use anyhow::{Result, ensure};

use memory::Size;
use process::Process;

/// A trial ends the server, and says what it saw.
type Run = fn(&mut Process) -> Result<String>;

/// The transport, the name, and the most resident memory that the server may reach, in MiB.
#[rustfmt::skip]
const TRIALS: &[(&str, &str, u64, Run)] = &[
    ("stdio", "1,000,000 mixed requests",         32, stdio::soak),
    ("stdio", "never reads, then does",           32, stdio::reads_late),
    ("stdio", "never reads, then vanishes",       32, stdio::never_reads),
    ("stdio", "a line of 1 GiB",                  48, stdio::huge_line),
    ("stdio", "dense messages of 16 MiB",        384, stdio::dense_messages),
    ("stdio", "100,000 abandoned subscriptions",  32, stdio::abandoned_subscriptions),
    ("stdio", "1,000 batches held open",         192, stdio::open_batches),
    ("stdio", "vanishes in mid-message",          48, stdio::vanishes),
    ("http",  "1,000,000 mixed requests",         32, http::soak),
    ("http",  "never reads its replies",          64, http::never_reads),
    ("http",  "never reads its streams",          96, http::unread_streams),
    ("http",  "a body of 1 GiB",                  48, http::huge_body),
    ("http",  "dense messages of 16 MiB",        384, http::dense_messages),
    ("http",  "3,000 idle streams, 15 times",     32, http::idle_streams),
    ("http",  "100,000 abandoned subscriptions",  48, http::abandoned_subscriptions),
    ("http",  "100,000 abandoned sessions",       32, http::abandoned_sessions),
    ("http",  "vanishes in mid-message",         192, http::vanishes),
];

fn main() -> toolwright::Result<ExitCode> {
    let words: Vec<String> = std::env::args().skip(1).collect();
    if let [mode, transport] = &words[..]
        && mode == "--serve"
    {
        return server::serve(transport).map(|()| ExitCode::SUCCESS);
    }
    let is_chosen = |transport: &str, name: &str| {
        (words.iter()).all(|word| word == transport || name.contains(word.as_str()))
    };
    let chosen: Vec<_> = TRIALS.iter().filter(|t| is_chosen(t.0, t.1)).collect();
    if chosen.is_empty() {
        eprintln!("no trial has all of {words:?} in its transport and name");
        return Ok(ExitCode::FAILURE);
    }

    process::allow_many_descriptors()?;
    println!("| On | Trial | Peak | Allowed | Time | Outcome |");
    println!("| --- | --- | --- | --- | --- | --- |");
    let mut code = ExitCode::SUCCESS;
    for &(transport, name, mebibytes, run) in chosen {
        let (started, allowed) = (Instant::now(), Size::mebibytes(mebibytes));
        let mut process = Process::start(transport)?;
        let outcome = judge(&mut process, run, allowed).unwrap_or_else(|error| {
            code = ExitCode::FAILURE;
            format!("**FAILED**: {error:#}{}", process.post_mortem())
        });
        let (peak, seconds) = (process.peak(), started.elapsed().as_secs_f64());
        println!(
            "| {transport} | {name} | {peak} | {mebibytes} MiB | {seconds:.0} s | {outcome} |"
        );
    }
    Ok(code)
}

fn judge(process: &mut Process, run: Run, allowed: Size) -> Result<String> {
    let seen = run(process)?;
    process.expect_exit()?;
    ensure!(process.peak() <= allowed, "the peak is too high ({seen})");
    Ok(seen)
}
