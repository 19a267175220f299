//! Many servers behind one table of tools.

mod builder;
mod call;
mod config;
mod error;
mod link;
mod names;
mod signals;
mod status;
mod supervisor;
mod table;

use std::fmt;
use std::sync::Arc;

use serde_json::Value;
use tokio::sync::{Mutex, watch};
use tokio::task::JoinSet;

pub use builder::HostBuilder;
pub use call::{Approval, HostCall};
pub use config::{ConfigError, HostConfig};
pub use error::HostError;
pub use link::Link;
pub use names::Names;
pub use status::{HostEvent, ServerStatus};
pub use table::HostTool;

use crate::client::Client;
use crate::event::Event;
use builder::HostSettings;
use supervisor::Supervisor;
use table::Table;

/// One connection for each server, one table of their tools, and each failure kept to its server.
///
/// Clones share it. Dropping the last ends the servers in the background, and
/// [`close`](Self::close) waits for that.
///
/// ```no_run
/// use toolwright::client::{Host, HostConfig};
/// use toolwright::serde_json::json;
///
/// # async fn example() -> toolwright::Result<()> {
/// let host = Host::connect(HostConfig::read("servers.json")?).await;
/// let forecast = host.call("forecast", json!({"city": "Oslo"})).await?;
/// println!("{}", forecast.text());
/// host.close().await;
/// # Ok(()) }
/// ```
#[derive(Clone)]
pub struct Host {
    shared: Arc<Shared>,
    supervisors: Arc<Mutex<JoinSet<()>>>,
}

/// What the supervisors share with the host. It must not keep them alive.
struct Shared {
    settings: HostSettings,
    table: watch::Sender<Table>,
    is_closing: watch::Sender<bool>,
}

impl Shared {
    fn report_long_names(&self) {
        let mut warnings = Vec::new();
        self.table.send_if_modified(|table| {
            warnings = std::mem::take(&mut table.warnings);
            false
        });
        for (server, warning) in warnings {
            tracing::warn!(server, "{warning}");
            let event = Event::Warning(warning);
            (self.settings.on_event)(HostEvent::Server { server, event });
        }
    }
}

impl Host {
    /// Connects with the default settings, which refuse every tool that is not read-only.
    pub async fn connect(config: HostConfig) -> Self {
        Self::builder().connect(config).await
    }

    /// Starts a host with an approval callback, or other settings.
    pub fn builder() -> HostBuilder {
        HostBuilder::new()
    }

    async fn open(settings: HostSettings, config: HostConfig) -> Self {
        let shared = Arc::new(Shared {
            table: watch::Sender::new(Table::new(&config, settings.always_prefix)),
            is_closing: watch::Sender::new(false),
            settings,
        });
        let mut supervisors = JoinSet::new();
        for (index, server) in config.servers.into_iter().enumerate() {
            let supervisor = Supervisor::new(&shared, index);
            match server.transport {
                Ok(transport) => _ = supervisors.spawn(supervisor.run(transport)),
                Err(mistake) => supervisor.report_down(mistake.to_string()),
            }
        }
        // Names are given only now, so that they do not depend on who answered first.
        let mut changes = shared.table.subscribe();
        let tried = changes.wait_for(|table| !table.statuses().any(ServerStatus::is_starting));
        _ = tokio::time::timeout(shared.settings.startup_wait, tried).await;
        shared.table.send_modify(Table::publish);
        shared.report_long_names();
        Self {
            shared,
            supervisors: Arc::new(Mutex::new(supervisors)),
        }
    }

    /// The merged table: the servers in the order of the configuration, each with its own order.
    ///
    /// A server that is down keeps the tools that it last listed.
    pub fn tools(&self) -> Vec<HostTool> {
        self.shared.table.borrow().tools().cloned().collect()
    }

    /// The tool that has this name in the merged table.
    pub fn tool(&self, name: &str) -> Option<HostTool> {
        self.shared.table.borrow().tool(name).cloned()
    }

    /// Calls a tool by its merged name, after approval if it needs that. No call is ever retried.
    pub fn call(&self, name: &str, arguments: Value) -> HostCall {
        HostCall::new(self, name, arguments)
    }

    /// How each server is doing, in the order of the configuration.
    pub fn servers(&self) -> Vec<ServerStatus> {
        self.shared.table.borrow().statuses().cloned().collect()
    }

    /// How the server with this key is doing.
    pub fn server(&self, key: &str) -> Option<ServerStatus> {
        Some(self.shared.table.borrow().entry(key)?.status.clone())
    }

    /// The connection to a server that is up, for its resources and prompts.
    ///
    /// Calls through it pass no approval, and it does not follow a restart.
    pub fn client(&self, key: &str) -> Option<Client> {
        self.shared.table.borrow().entry(key)?.client.clone()
    }

    /// Waits until a server's status passes `test`, such as [`ServerStatus::is_up`].
    ///
    /// `None` if there is no such server, or if the host is closed first.
    ///
    /// ```no_run
    /// # use toolwright::{client::*, serde_json::json};
    /// # async fn example(host: Host) -> toolwright::Result<()> {
    /// host.wait_for("weather", ServerStatus::is_up).await;
    /// # Ok(()) }
    /// ```
    pub async fn wait_for(
        &self,
        key: &str,
        test: impl Fn(&ServerStatus) -> bool,
    ) -> Option<ServerStatus> {
        let mut changes = self.shared.table.subscribe();
        loop {
            let is_closed = changes.borrow_and_update().is_closed;
            let status = self.server(key)?;
            if test(&status) {
                return Some(status);
            }
            if is_closed {
                return None;
            }
            changes.changed().await.ok()?;
        }
    }

    /// Starts a server again now, ending it first if it is up, and waits for the outcome.
    ///
    /// `None` if there is no such server, or if the host is closed first.
    ///
    /// ```no_run
    /// # use toolwright::{client::*, serde_json::json};
    /// # async fn example(host: Host) -> toolwright::Result<()> {
    /// if let Some(status) = host.restart("poi").await {
    ///     println!("up again: {}", status.is_up());
    /// }
    /// # Ok(()) }
    /// ```
    pub async fn restart(&self, key: &str) -> Option<ServerStatus> {
        let (before, signals) = {
            let table = self.shared.table.borrow();
            let entry = table.entry(key)?;
            (entry.status.clone(), Arc::clone(&entry.signals))
        };
        if before.is_misconfigured {
            return Some(before);
        }
        signals.restart.notify_one();
        self.wait_for(key, |now| now.attempts > before.attempts)
            .await
    }

    /// Ends every connection for every clone, and waits for the processes.
    pub async fn close(&self) {
        self.shared.is_closing.send_replace(true);
        let mut supervisors = self.supervisors.lock().await;
        while supervisors.join_next().await.is_some() {}
        (self.shared.table).send_modify(|table| table.is_closed = true);
    }
}

impl fmt::Debug for Host {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Host")
            .field("servers", &self.servers())
            .finish_non_exhaustive()
    }
}
