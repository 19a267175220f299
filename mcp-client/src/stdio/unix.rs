//! A process and its descendants, as a process group.

use std::ffi::OsStr;
use std::io;
use std::process::ExitStatus;

use rustix::process::{Pid, Signal, kill_process_group};
use tokio::process::{Child, ChildStderr, ChildStdin, ChildStdout, Command};

use crate::transport::CommandSpec;

/// Kills all of its members when dropped.
pub(super) struct ProcessTree {
    leader: Child,
    group: Option<Pid>,
}

pub(super) fn locate(spec: &CommandSpec) -> &OsStr {
    &spec.program
}

impl ProcessTree {
    pub(super) fn spawn(mut command: Command) -> io::Result<Self> {
        // The leader is also killed by name, in case it leaves the group.
        let leader = command.process_group(0).kill_on_drop(true).spawn()?;
        let group = leader
            .id()
            .and_then(|id| Pid::from_raw(id.try_into().ok()?));
        Ok(Self { leader, group })
    }

    pub(super) fn id(&self) -> Option<u32> {
        self.leader.id()
    }

    pub(super) fn take_streams(&mut self) -> Option<(ChildStdin, ChildStdout, ChildStderr)> {
        let leader = &mut self.leader;
        Some((
            leader.stdin.take()?,
            leader.stdout.take()?,
            leader.stderr.take()?,
        ))
    }

    /// Waits for the first process alone.
    pub(super) async fn wait(&mut self) -> io::Result<ExitStatus> {
        self.leader.wait().await
    }

    /// Asks every member to exit. Returns whether any was asked.
    pub(super) fn terminate(&mut self) -> bool {
        self.signal(Signal::TERM)
    }

    pub(super) fn kill(&mut self) {
        self.signal(Signal::KILL);
        _ = self.leader.start_kill();
    }

    fn signal(&mut self, signal: Signal) -> bool {
        // The number of a group that has emptied may go to another, so it is not used again.
        self.group = (self.group).filter(|&group| kill_process_group(group, signal).is_ok());
        self.group.is_some()
    }
}

impl Drop for ProcessTree {
    fn drop(&mut self) {
        self.kill();
    }
}
