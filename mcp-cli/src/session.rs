//! Talking to servers so that, however the run ends, none is left running.

use std::io;

use toolwright_client::{Client, ClientBuilder, Host, HostBuilder, HostConfig, Transport};

use crate::failure::{Failure, Outcome, Status};
use crate::target::Target;
use crate::terminal;

/// Runs a subcommand on a runtime of its own.
pub fn block_on(subcommand: impl Future<Output = Outcome>) -> Outcome {
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build();
    let runtime = runtime.map_err(|error| Failure::new(Status::Unreachable, error))?;
    let outcome = runtime.block_on(subcommand);
    // This kills what was still starting, and does not wait for a line from the terminal.
    runtime.shutdown_background();
    outcome
}

/// [`block_on`], but with `--json` a failure is printed as JSON too.
pub fn run(target: &Target, subcommand: impl Future<Output = Outcome>) -> Outcome {
    let outcome = block_on(subcommand);
    if let (true, Err(failure)) = (target.json, &outcome) {
        terminal::print_json(&failure.to_json())?;
    }
    outcome
}

/// Connects, does the work, and lets the server exit.
pub async fn with_client<T>(
    builder: ClientBuilder,
    transport: Transport,
    work: impl AsyncFnOnce(&Client) -> Outcome<T>,
) -> Outcome<T> {
    let connected = interruptible(builder.connect(transport)).await?;
    let client = connected.map_err(Failure::unreachable)?;
    let outcome = interruptible(work(&client)).await;
    interruptible(client.close()).await?;
    outcome?
}

/// The same for every server in a file. One that fails is reported, and the work goes on without it.
pub async fn with_host<T>(
    builder: HostBuilder,
    config: HostConfig,
    work: impl AsyncFnOnce(&Host) -> Outcome<T>,
) -> Outcome<T> {
    let host = interruptible(builder.connect(config)).await?;
    for server in host.servers().iter().filter(|server| !server.is_up()) {
        let (key, cause) = (server.key(), server.last_error().unwrap_or_default());
        terminal::note(format_args!("warning: server {key:?} is down: {cause}"));
    }
    let outcome = interruptible(work(&host)).await;
    interruptible(host.close()).await?;
    outcome?
}

/// Gives the work up on Ctrl-C, SIGTERM or SIGHUP; on Windows, also on Ctrl-Break or a closed console.
///
/// A server does not get these, since it has a process group of its own.
pub async fn interruptible<T>(work: impl Future<Output = T>) -> Outcome<T> {
    tokio::select! {
        biased;
        Ok(()) = interruption() => Err(Failure::new(Status::Interrupted, "interrupted")),
        done = work => Ok(done),
    }
}

#[cfg(unix)]
async fn interruption() -> io::Result<()> {
    use tokio::signal::unix::{SignalKind, signal};

    let mut interrupt = signal(SignalKind::interrupt())?;
    let mut terminate = signal(SignalKind::terminate())?;
    let hang_up = async {
        match is_under_nohup() {
            true => std::future::pending().await,
            false => signal(SignalKind::hangup())?.recv().await,
        };
        Ok(())
    };
    tokio::select! {
        hung_up = hang_up => hung_up,
        _ = interrupt.recv() => Ok(()),
        _ = terminate.recv() => Ok(()),
    }
}

/// Whether this process was started with SIGHUP ignored. Only Linux tells without `unsafe`.
#[cfg(unix)]
fn is_under_nohup() -> bool {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let ignored = status.lines().find_map(|line| line.strip_prefix("SigIgn:"));
    // SIGHUP is the lowest bit.
    ignored.is_some_and(|mask| u128::from_str_radix(mask.trim(), 16).is_ok_and(|it| it & 1 == 1))
}

#[cfg(windows)]
async fn interruption() -> io::Result<()> {
    use tokio::signal::windows::{ctrl_break, ctrl_c, ctrl_close};

    let (mut interrupt, mut terminate, mut close) = (ctrl_c()?, ctrl_break()?, ctrl_close()?);
    tokio::select! {
        _ = interrupt.recv() => Ok(()),
        _ = terminate.recv() => Ok(()),
        _ = close.recv() => Ok(()),
    }
}
