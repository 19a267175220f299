//! A process and its descendants, as a job object.

use std::ffi::OsString;
use std::path::{self, Path};
use std::process::ExitStatus;
use std::{env, io};

use process_wrap::tokio::{ChildWrapper, CommandWrap, JobObject, KillOnDrop};
use tokio::process::{ChildStderr, ChildStdin, ChildStdout, Command};

use crate::transport::CommandSpec;

/// Kills all of its members when dropped, and when this process dies.
pub(super) struct ProcessTree(Box<dyn ChildWrapper>);

/// Finds scripts such as `npx.cmd` too, where the system would look only for `npx.exe`.
/// As on Unix, the command's own `PATH` and directory count.
pub(super) fn locate(spec: &CommandSpec) -> OsString {
    let own = (spec.env.iter()).rfind(|(name, _)| name.eq_ignore_ascii_case("PATH"));
    let folders = own.map(|(_, folders)| folders.clone());
    let cwd = path::absolute(spec.cwd.as_deref().unwrap_or(Path::new("."))).unwrap_or_default();
    which::which_in(&spec.program, folders.or_else(|| env::var_os("PATH")), cwd)
        .map_or_else(|_| spec.program.clone(), OsString::from)
}

impl ProcessTree {
    pub(super) fn spawn(command: Command) -> io::Result<Self> {
        let mut command = CommandWrap::from(command);
        command.wrap(KillOnDrop).wrap(JobObject).spawn().map(Self)
    }

    pub(super) fn id(&self) -> Option<u32> {
        self.0.id()
    }

    pub(super) fn take_streams(&mut self) -> Option<(ChildStdin, ChildStdout, ChildStderr)> {
        Some((
            self.0.stdin().take()?,
            self.0.stdout().take()?,
            self.0.stderr().take()?,
        ))
    }

    /// Waits for the first process alone.
    pub(super) async fn wait(&mut self) -> io::Result<ExitStatus> {
        self.0.inner_mut().wait().await
    }

    /// Windows has no way to ask a process to exit.
    pub(super) fn terminate(&mut self) -> bool {
        false
    }

    pub(super) fn kill(&mut self) {
        _ = self.0.start_kill();
    }
}
