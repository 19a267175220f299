//! A Valkey server of the test's own, on a socket in a temporary folder.

use std::io::{Read as _, Write as _};
use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process};
use tempfile::TempDir;
use toolwright::redis::Redis;

/// Only ever reached by a test that has failed.
const PATIENCE: Duration = Duration::from_secs(120);

pub struct Valkey {
    folder: TempDir,
    options: &'static str,
    child: Option<Child>,
}

impl Valkey {
    /// One that keeps nothing when it stops.
    pub fn start() -> Self {
        Self::with("")
    }

    /// One with an append-only file.
    pub fn persistent() -> Self {
        Self::with("--appendonly yes")
    }

    pub fn with(options: &'static str) -> Self {
        let mut valkey = Self {
            folder: TempDir::new().unwrap(),
            options,
            child: None,
        };
        valkey.restart();
        valkey
    }

    pub fn url(&self) -> String {
        format!("redis+unix://{}", self.socket().display())
    }

    /// It waits long for an answer, since the machine may be busy.
    pub fn backend(&self) -> Redis {
        Redis::new(self.url()).unwrap().timeout(PATIENCE)
    }

    pub fn kill(&mut self) {
        if let Some(mut child) = self.child.take() {
            _ = (child.kill(), child.wait());
        }
    }

    pub fn restart(&mut self) {
        self.kill();
        let mut command = Command::new("valkey-server");
        command.args(["--port", "0", "--save", "", "--unixsocket"]);
        command
            .arg(self.socket())
            .args(self.options.split_whitespace());
        let child = command
            .current_dir(&self.folder)
            .stdout(Stdio::null())
            .spawn();
        self.child = Some(child.expect("`valkey-server` should be on the PATH"));
        let deadline = Instant::now() + PATIENCE;
        while self.has_loaded().ok() != Some(true) {
            assert!(Instant::now() < deadline, "Valkey did not start");
            std::thread::sleep(Duration::from_millis(10));
        }
    }

    pub fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(self.child.as_ref().unwrap()), signal).unwrap();
    }

    /// What `valkey-cli` prints for a command.
    pub fn ask(&self, command: &[&str]) -> String {
        self.run_client(command, "")
    }

    /// Runs a command from each line.
    pub fn load(&self, commands: &str) {
        let output = self.run_client(&[], commands);
        assert!(
            !output.contains("ERR") && !output.contains("Invalid"),
            "{output}"
        );
    }

    fn run_client(&self, arguments: &[&str], input: &str) -> String {
        let mut client = Command::new("valkey-cli");
        client.arg("-s").arg(self.socket()).args(arguments);
        let mut client = client
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        client
            .stdin
            .take()
            .unwrap()
            .write_all(input.as_bytes())
            .unwrap();
        let output = client.wait_with_output().unwrap();
        assert!(output.status.success());
        String::from_utf8(output.stdout).unwrap().trim_end().into()
    }

    fn has_loaded(&self) -> std::io::Result<bool> {
        let (mut stream, mut reply) = (UnixStream::connect(self.socket())?, [0; 5]);
        stream.write_all(b"PING\r\n")?;
        stream.read_exact(&mut reply)?;
        Ok(reply == *b"+PONG")
    }

    fn socket(&self) -> PathBuf {
        self.folder.path().join("socket")
    }
}

impl Drop for Valkey {
    fn drop(&mut self) {
        self.kill();
    }
}
