//! Starting an entry as a host would, before it is written.

use std::env;
use std::time::Duration;

use toolwright_client::{Client, ClientError, ErrorKind, Transport};

use super::launch::{Launch, bare_path, users_path};
use crate::failure::{Failure, Outcome};
use crate::session::interruptible;
use crate::terminal;

/// Long enough for a runner to fetch the server.
const PATIENCE: Duration = Duration::from_secs(60);
/// What the official TypeScript SDK, which most hosts use, lets a server inherit besides `PATH`.
const INHERITED: &str = "HOME LOGNAME SHELL TERM USER APPDATA HOMEDRIVE HOMEPATH LOCALAPPDATA \
                         PROCESSOR_ARCHITECTURE PROGRAMFILES SYSTEMDRIVE SYSTEMROOT TEMP USERNAME USERPROFILE";

/// Gives the entry the shell's `PATH` if it needs that, and gives the server's own name.
///
/// A failure is only a warning, since the host may supply what is lacking, such as a `${KEY}`.
pub async fn make_it_start(launch: &mut Launch) -> Outcome<Option<String>> {
    let error = match start(launch).await? {
        Ok(name) => return Ok(Some(name)),
        Err(error) => error,
    };
    let mut with_path = launch.clone();
    if error.kind() != ErrorKind::Timeout
        && with_path.set_path(users_path())
        && let Ok(name) = start(&with_path).await?
    {
        terminal::note("note: the server needs your PATH, so the entry sets it");
        *launch = with_path;
        return Ok(Some(name));
    }
    terminal::note(format_args!(
        "warning: the server does not start as a host would start it: {error}\n  \
         A host has its own working folder and few of your variables. Use absolute paths and --env."
    ));
    Ok(None)
}

async fn start(launch: &Launch) -> Outcome<Result<String, ClientError>> {
    let folder = tempfile::tempdir().map_err(|error| Failure::file(&env::temp_dir(), error))?;
    let mut server = (Transport::command(&launch.program).args(&launch.args))
        .cwd(folder.path())
        .env_clear()
        .env("PATH", env::join_paths(bare_path()).unwrap_or_default());
    for name in INHERITED.split_whitespace() {
        if let Some(value) = env::var_os(name) {
            server = server.env(name, value);
        }
    }
    for (name, value) in &launch.env {
        server = server.env(name, value);
    }
    interruptible(async {
        let client = Client::builder()
            .connect_timeout(PATIENCE)
            .connect(server)
            .await?;
        client.close().await;
        Ok(client.server_name().to_owned())
    })
    .await
}
