//! What the tests of Windows need a process to do.

use std::io::{Read as _, stdin};
use std::net::TcpStream;
use std::process::{Command, Stdio};

use toolwright::prelude::*;

#[link(name = "kernelbase", kind = "raw-dylib")]
unsafe extern "system" {
    fn CtrlRoutine(event: usize) -> u32;
}

/// Takes a byte on stdin for the number of a console event, and delivers it as Windows does: by
/// running this routine on a new thread. So no console is needed, and no other process hears it.
pub fn take_console_event() {
    std::thread::spawn(|| {
        let mut event = [0];
        if stdin().read_exact(&mut event).is_ok() {
            // SAFETY: its argument is a number, and this thread holds nothing that needs dropping.
            unsafe { CtrlRoutine(event[0].into()) };
        }
    });
}

/// Serves, with a child that stays until it is killed or the test at `address` hangs up.
pub fn serve_with_descendant(address: &str) -> Result<()> {
    toolwright::stdio::claim()?;
    Command::new(std::env::current_exe()?)
        .args(["descendant", address])
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()?;
    Ok(crate::showcase::server().run_stdio()?)
}

pub fn descendant(address: &str) -> Result<()> {
    TcpStream::connect(address)?.read_to_end(&mut Vec::new())?;
    Ok(())
}
