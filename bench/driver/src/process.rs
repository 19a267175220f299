//! A contestant's process, which never outlives its measurement.

use std::fs;
use std::io::{self, PipeReader, PipeWriter};
use std::net::{Ipv4Addr, SocketAddr};
use std::process::Command;
use std::sync::mpsc;
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use rustix::process::{Pid, WaitId, WaitIdOptions, waitid};

use crate::contestants::Contestant;

/// A server is killed after this long, which ends any read or write that waits for it.
const LIFETIME: Duration = Duration::from_secs(60);

pub struct Process {
    pub started: Instant,
    pub stdin: PipeWriter,
    pub stdout: PipeReader,
    id: u32,
    stop: mpsc::Sender<()>,
    reaper: Option<JoinHandle<()>>,
}

impl Process {
    /// Starts a server with its usual tools, or with `add` under `tools` names.
    pub fn start(contestant: &Contestant, tools: Option<usize>) -> Result<Self> {
        let mut command = contestant.command();
        command.args(tools.map(|count| format!("tools={count}")));
        Self::spawn(command)
    }

    pub fn spawn(mut command: Command) -> Result<Self> {
        let (their_stdin, stdin) = io::pipe()?;
        let (stdout, their_stdout) = io::pipe()?;
        command.stdin(their_stdin).stdout(their_stdout);
        let started = Instant::now();
        let mut child = command
            .spawn()
            .with_context(|| format!("cannot start {command:?}"))?;
        let id = child.id();
        let (stop, stopped) = mpsc::channel();
        let reaper = thread::spawn(move || {
            if stopped.recv_timeout(LIFETIME).is_err() {
                eprintln!("killing a server that has not finished in {LIFETIME:?}");
            }
            // These fail only when the process is gone already.
            let _ = child.kill();
            let _ = child.wait();
        });
        Ok(Self {
            started,
            stdin,
            stdout,
            id,
            stop,
            reaper: Some(reaper),
        })
    }

    /// Closes the input and waits for the exit, so that a profiler can write what it has counted.
    pub fn finish(mut self) -> Result<()> {
        let id = Pid::from_raw(self.id.try_into()?).context("no process id")?;
        self.stdin = io::pipe()?.1;
        waitid(
            WaitId::Pid(id),
            WaitIdOptions::EXITED | WaitIdOptions::NOWAIT,
        )?;
        Ok(())
    }

    /// The user and system time of all the threads that it has had.
    pub fn processor_time(&self) -> Result<Duration> {
        let process = nix::unistd::Pid::from_raw(self.id.try_into()?);
        Ok(nix::time::clock_getcpuclockid(process)?.now()?.into())
    }

    pub fn peak_mebibytes(&self) -> Result<f64> {
        crate::machine::mebibytes(&format!("/proc/{}/status", self.id), "VmHWM")
    }

    /// The loopback address on which this very process listens, once it does.
    pub fn listening_address(&self) -> Result<Option<SocketAddr>> {
        const LISTENING: &str = "0A";
        let descriptors: Vec<_> = fs::read_dir(format!("/proc/{}/fd", self.id))?
            .filter_map(|entry| fs::read_link(entry.ok()?.path()).ok())
            .collect();
        let port = fs::read_to_string("/proc/net/tcp")?
            .lines()
            .find_map(|row| {
                let columns: Vec<_> = row.split_whitespace().collect();
                let (local, state, inode) = (columns.get(1)?, columns.get(3)?, columns.get(9)?);
                let ours = descriptors.contains(&format!("socket:[{inode}]").into());
                let port = u16::from_str_radix(local.split_once(':')?.1, 16).ok()?;
                (ours && *state == LISTENING).then_some(port)
            });
        Ok(port.map(|port| (Ipv4Addr::LOCALHOST, port).into()))
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        // The reaper has gone already if the lifetime ran out.
        let _ = self.stop.send(());
        if let Some(reaper) = self.reaper.take() {
            let _ = reaper.join();
        }
    }
}
