//! `toolwright dev`

mod source;
mod watch;

use std::env;
use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use tokio::sync::oneshot;
use toolwright_client::HostConfig;

use self::source::{Source, Version};
use self::watch::Watch;
use crate::cargo::Selection;
use crate::failure::{Failure, Outcome, Status};
use crate::hub::{Options, Proxy};
use crate::session::interruptible;
use crate::target::seconds;
use crate::terminal;

/// Serve the package here on stdio, and switch to a new build of it on each save.
///
/// A host connects once. Calls in flight finish on the old build, which also stays if the new one
/// fails.
#[derive(clap::Args)]
pub struct Dev {
    /// Work in this folder.
    #[arg(long, short = 'C', value_name = "DIR")]
    directory: Option<PathBuf>,
    /// Also restart when this file, or anything in this folder, changes.
    #[arg(long, value_name = "PATH")]
    watch: Vec<PathBuf>,
    /// How long to wait for the first build before serving. Its tools join the list when it is done.
    #[arg(long, value_name = "SECONDS", default_value = "8", value_parser = seconds)]
    startup_wait: Duration,
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    options: Options,
    /// Restart this program on each save, instead of building a package.
    #[arg(last = true, conflicts_with = "selection")]
    command: Vec<OsString>,
}

impl Dev {
    pub async fn run(&self) -> Outcome {
        if let Some(folder) = &self.directory {
            env::set_current_dir(folder).map_err(|error| Failure::file(folder, error))?;
        }
        let source = Source::new(&self.command, &self.selection)?;
        let watch = Watch::new(&self.watch)?;
        let proxy = Proxy::new(&source.name().await, self.options).await?;

        let (first_attempt, attempted) = oneshot::channel();
        let serving = async {
            _ = interruptible(tokio::time::timeout(self.startup_wait, attempted)).await?;
            proxy.serve().await
        };
        // Kept until the servers are closed, since Windows cannot delete a running program.
        let mut reloader = Reloader {
            proxy: proxy.clone(),
            source,
            watch,
            running: None,
        };
        tokio::select! {
            outcome = serving => outcome,
            outcome = reloader.run(first_attempt) => outcome,
        }
    }
}

struct Reloader {
    proxy: Proxy,
    source: Source,
    watch: Watch,
    running: Option<Version>,
}

impl Reloader {
    /// Ends only if no save could mend the first attempt.
    async fn run(&mut self, first_attempt: oneshot::Sender<()>) -> Outcome {
        match self.reload(true).await {
            Err(failure) if failure.status == Status::Usage || self.watch.is_empty() => {
                return Err(failure);
            }
            outcome => self.report(outcome),
        }
        drop(first_attempt);
        loop {
            let must_restart = self.watch.next_change().await;
            let outcome = self.reload(must_restart).await;
            self.report(outcome);
        }
    }

    async fn reload(&mut self, must_restart: bool) -> Outcome<()> {
        let Some(version) = self.source.prepare(&mut self.watch, must_restart).await? else {
            return Ok(());
        };
        let config = HostConfig::new().server(&version.name, version.transport.clone());
        let host = self.proxy.host_builder().connect(config).await;
        if let Some(down) = host.servers().iter().find(|server| !server.is_up()) {
            host.close().await;
            let cause = down.last_error().unwrap_or_default();
            return Err(Failure::new(Status::Unreachable, cause));
        }
        let tool_count = host.tools().len();
        let drained = self.proxy.replace(host).await;
        terminal::note(format_args!(
            "dev: serving {} (tools: {tool_count})",
            version.name
        ));
        let retired = self.running.replace(version);
        tokio::spawn(async move {
            drained.await;
            drop(retired);
        });
        Ok(())
    }

    fn report(&self, outcome: Outcome<()>) {
        let Err(failure) = outcome else { return };
        terminal::note(format_args!("dev: {}", failure.to_string().trim_end()));
        terminal::note(match self.running {
            Some(_) => "dev: the old server keeps running",
            None => "dev: there are no tools until the next save",
        });
    }
}
