//! Taking stdin and stdout away from the rest of the process.

#![allow(
    unsafe_code,
    reason = "the standard library cannot replace a standard stream"
)]

use std::fs::File;
use std::io::{self, Write as _};
use std::sync::Mutex;

use toolwright_core::internal::lock;

use crate::reader::Source;

enum Streams {
    Shared,
    Claimed(File, File),
    Served,
}

static STREAMS: Mutex<Streams> = Mutex::new(Streams::Shared);

/// Reserves stdin and stdout for the protocol, for a program that prints before it serves.
///
/// The server keeps private copies, which child processes do not inherit. Everything else in the
/// process, and every child, then writes to stderr and reads from the null device. Serving does
/// this by itself, and a second call does nothing.
///
/// ```no_run
/// # use toolwright::prelude::*;
/// # fn main() -> Result<()> {
/// toolwright::stdio::claim()?;
/// println!("Loading the index..."); // goes to stderr
/// server!().run_stdio()?;
/// # Ok(()) }
/// ```
///
/// # Errors
/// If the system cannot copy or replace a stream.
pub fn claim() -> io::Result<()> {
    let mut streams = lock(&STREAMS);
    if matches!(*streams, Streams::Shared) {
        let mut stdout = io::stdout().lock();
        let (input, output) = redirect()?;
        *streams = Streams::Claimed(input, output);
        // Only now, so that half a line that was printed earlier goes to stderr too.
        _ = stdout.flush();
    }
    Ok(())
}

/// The private stdin and stdout, which can be served once.
pub fn take() -> io::Result<(File, File)> {
    claim()?;
    match std::mem::replace(&mut *lock(&STREAMS), Streams::Served) {
        Streams::Claimed(input, output) => Ok((input, output)),
        _ => Err(io::Error::other(
            "this process has served its stdio already",
        )),
    }
}

impl Source for File {
    #[cfg(unix)]
    fn is_closed(&self) -> bool {
        // A socket that is shut down for writing only does not hang up, and only Linux tells.
        #[cfg(target_os = "linux")]
        const CLOSED: libc::c_short = libc::POLLHUP | libc::POLLRDHUP;
        #[cfg(not(target_os = "linux"))]
        const CLOSED: libc::c_short = libc::POLLHUP;
        has_event(std::os::fd::AsRawFd::as_raw_fd(self), CLOSED)
    }
}

/// While nobody reads stderr, a panic's text goes with our own lines, which never block.
#[cfg(unix)]
pub(crate) fn keep_panics_from_blocking() {
    use std::os::fd::AsFd as _;
    use std::os::unix::fs::FileTypeExt as _;

    let stderr = io::stderr().as_fd().try_clone_to_owned().map(File::from);
    let kind = stderr.and_then(|stderr| Ok(stderr.metadata()?.file_type()));
    if !kind.is_ok_and(|kind| kind.is_fifo() || kind.is_socket()) {
        return;
    }
    let hook = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| match is_stderr_backed_up() {
        true => toolwright_core::internal::stderr::write_line(&panic.to_string()),
        false => hook(panic),
    }));
}

#[cfg(unix)]
fn is_stderr_backed_up() -> bool {
    /// Half of what a pipe holds, which leaves room for a backtrace.
    const BACKLOG: libc::c_int = 32 * 1024;
    let mut unread: libc::c_int = 0;
    // SAFETY: the command writes one `int`, to a place that is valid.
    unsafe { libc::ioctl(libc::STDERR_FILENO, libc::FIONREAD, &raw mut unread) };
    unread > BACKLOG || !has_event(libc::STDERR_FILENO, libc::POLLOUT)
}

#[cfg(unix)]
fn has_event(fd: libc::c_int, events: libc::c_short) -> bool {
    let mut asked = libc::pollfd {
        fd,
        events,
        revents: 0,
    };
    // SAFETY: the pointer is to one valid `pollfd`, as the count says.
    unsafe { libc::poll(&raw mut asked, 1, 0) > 0 && asked.revents & events != 0 }
}

/// Points the C runtime's descriptor `to` at what `from` is.
fn point(from: libc::c_int, to: libc::c_int) -> io::Result<()> {
    // SAFETY: `to` is a standard descriptor, which nothing owns, and it stays open throughout.
    if unsafe { libc::dup2(from, to) } < 0 {
        Err(io::Error::last_os_error())
    } else {
        Ok(())
    }
}

#[cfg(unix)]
fn redirect() -> io::Result<(File, File)> {
    use std::os::fd::{AsFd as _, AsRawFd as _};

    // These copies are closed on exec.
    let input = File::from(io::stdin().as_fd().try_clone_to_owned()?);
    let output = File::from(io::stdout().as_fd().try_clone_to_owned()?);
    point(File::open("/dev/null")?.as_raw_fd(), libc::STDIN_FILENO)?;
    point(libc::STDERR_FILENO, libc::STDOUT_FILENO)?;

    // A parent may hand over non-blocking streams, and ours are used from threads that block.
    for descriptor in [input.as_raw_fd(), output.as_raw_fd()] {
        // SAFETY: the descriptor is open, and these commands take no pointer.
        unsafe {
            let flags = libc::fcntl(descriptor, libc::F_GETFL);
            if flags >= 0 && flags & libc::O_NONBLOCK != 0 {
                libc::fcntl(descriptor, libc::F_SETFL, flags & !libc::O_NONBLOCK);
            }
        }
    }
    // A socket wakes its writer only when it is nearly empty, which hides a slow reader's progress.
    let socket = std::os::unix::net::UnixStream::from(output.as_fd().try_clone_to_owned()?);
    _ = socket.set_write_timeout(Some(std::time::Duration::from_millis(250)));
    #[cfg(target_os = "linux")]
    widen_pipe(output.as_raw_fd());
    Ok((input, output))
}

/// Lets a long reply go out without a wait at every 64 KiB. What is no pipe stays as it is.
#[cfg(target_os = "linux")]
fn widen_pipe(descriptor: libc::c_int) {
    const PIPE_BYTES: libc::c_int = 256 * 1024;
    // SAFETY: the descriptor is open, and these commands take no pointer.
    unsafe {
        if (0..PIPE_BYTES).contains(&libc::fcntl(descriptor, libc::F_GETPIPE_SZ)) {
            libc::fcntl(descriptor, libc::F_SETPIPE_SZ, PIPE_BYTES);
        }
    }
}

#[cfg(windows)]
fn redirect() -> io::Result<(File, File)> {
    use std::os::windows::io::AsHandle as _;

    use windows_sys::Win32::System::Console::{STD_INPUT_HANDLE, STD_OUTPUT_HANDLE, SetStdHandle};

    // These copies are not inheritable.
    let input = File::from(io::stdin().as_handle().try_clone_to_owned()?);
    let output = File::from(io::stdout().as_handle().try_clone_to_owned()?);

    // The C runtime has descriptors of its own. Replacing them closes the inheritable originals.
    // SAFETY: the path is a C string.
    let null = unsafe { libc::open(c"NUL".as_ptr(), libc::O_RDONLY) };
    if null < 0 {
        return Err(io::Error::other("cannot open the null device"));
    }
    point(null, 0)?;
    point(2, 1)?;
    for (stream, descriptor) in [(STD_INPUT_HANDLE, 0), (STD_OUTPUT_HANDLE, 1)] {
        // SAFETY: both descriptors were just opened, and keep their handles for good.
        if unsafe { SetStdHandle(stream, libc::get_osfhandle(descriptor) as _) } == 0 {
            return Err(io::Error::last_os_error());
        }
    }
    Ok((input, output))
}
