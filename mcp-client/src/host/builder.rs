//! A host's settings.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use toolwright_core::internal::BoxFuture;

use super::{Approval, Host, HostConfig, HostEvent};
use crate::client::{Client, ClientBuilder};

/// Sets up a [`Host`].
///
/// ```no_run
/// # use toolwright::{client::*, serde_json::json};
/// # async fn example(config: HostConfig) -> toolwright::Result<()> {
/// # use std::time::Duration;
/// let host = Host::builder()
///     .client(|_key| Client::builder().timeout(Duration::from_secs(20)))
///     .startup_wait(Duration::from_secs(5))
///     .backoff(Duration::from_secs(1), Duration::from_secs(60))
///     .connect(config)
///     .await;
/// # Ok(()) }
/// ```
#[derive(Clone)]
#[must_use = "finish with `connect`"]
pub struct HostBuilder(HostSettings);

#[derive(Clone)]
pub(super) struct HostSettings {
    pub(super) client: Arc<dyn Fn(&str) -> ClientBuilder + Send + Sync>,
    pub(super) approve: Option<Arc<dyn Fn(Approval) -> BoxFuture<bool> + Send + Sync>>,
    pub(super) on_event: Arc<dyn Fn(HostEvent) + Send + Sync>,
    pub(super) always_prefix: bool,
    pub(super) repeats_changes: bool,
    pub(super) startup_wait: Duration,
    pub(super) restarts: bool,
    pub(super) first_delay: Duration,
    pub(super) longest_delay: Duration,
}

impl HostBuilder {
    pub(super) fn new() -> Self {
        Self(HostSettings {
            client: Arc::new(|_| Client::builder()),
            approve: None,
            on_event: Arc::new(drop),
            always_prefix: false,
            repeats_changes: false,
            startup_wait: Duration::MAX,
            restarts: true,
            first_delay: Duration::from_millis(250),
            longest_delay: Duration::from_secs(30),
        })
    }

    /// Sets up the connection to the server with each key: its timeouts, its questions, its trace.
    ///
    /// The host takes over its `on_event`, and passes events on as [`HostEvent::Server`].
    pub fn client(mut self, make: impl Fn(&str) -> ClientBuilder + Send + Sync + 'static) -> Self {
        self.0.client = Arc::new(make);
        self
    }

    /// Decides on each call of a tool that is not marked read-only. Without this, all are refused.
    pub fn on_approval<F>(mut self, decide: impl Fn(Approval) -> F + Send + Sync + 'static) -> Self
    where
        F: Future<Output = bool> + Send + 'static,
    {
        self.0.approve = Some(Arc::new(move |call| Box::pin(decide(call))));
        self
    }

    /// Receives every [`HostEvent`]. The callback may use the host, but must not block or panic.
    pub fn on_event(mut self, callback: impl Fn(HostEvent) + Send + Sync + 'static) -> Self {
        self.0.on_event = Arc::new(callback);
        self
    }

    /// Gives every tool its server's prefix, so that no name depends on the other servers.
    pub fn always_prefix(mut self) -> Self {
        self.0.always_prefix = true;
        self
    }

    /// Reports [`HostEvent::ToolsChanged`] whenever a server does, though its list is the same.
    #[doc(hidden)]
    pub fn repeating_changes(mut self) -> Self {
        self.0.repeats_changes = true;
        self
    }

    /// Stops [`connect`](Self::connect) waiting for slow servers after this long.
    ///
    /// They join the table when they are ready, and alone get a prefix where names collide.
    pub fn startup_wait(mut self, wait: Duration) -> Self {
        self.0.startup_wait = wait;
        self
    }

    /// Sets the wait before a restart, which doubles with each failure. The default is 250 ms to 30 s.
    ///
    /// A server that stays up for the `longest` wait is back at the `first`.
    pub fn backoff(mut self, first: Duration, longest: Duration) -> Self {
        self.0.first_delay = first.max(Duration::from_millis(1));
        self.0.longest_delay = longest.max(self.0.first_delay);
        self
    }

    /// Leaves a server that has failed down, until [`Host::restart`].
    pub fn without_restarts(mut self) -> Self {
        self.0.restarts = false;
        self
    }

    /// Connects to all servers at once, and returns when each has listed its tools or failed.
    ///
    /// A server's failure is not the host's: see [`Host::servers`].
    pub async fn connect(self, config: HostConfig) -> Host {
        Host::open(self.0, config).await
    }
}

impl fmt::Debug for HostBuilder {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("HostBuilder")
            .field("always_prefix", &self.0.always_prefix)
            .field("restarts", &self.0.restarts)
            .finish_non_exhaustive()
    }
}
