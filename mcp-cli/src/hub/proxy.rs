//! One server that stands for those of a host, which can be replaced while it serves.

use std::sync::{Arc, Mutex, Weak};
use std::time::Duration;

use serde_json::{Value, json};
use tokio::sync::oneshot;
use toolwright_client::{Client, Event, Host, HostBuilder, HostConfig, HostEvent};
use toolwright_core::internal::headers::{Mirrored, mirrored_arguments};
use toolwright_core::internal::relay::{self, List, Relay, Relayed};
use toolwright_core::internal::{BoxFuture, apps, lock};
use toolwright_core::{Ctx, Result, Server};
use toolwright_stdio::ServeStdio as _;

use super::log::Log;
use super::rounds::Rounds;
use super::servers::Servers;
use super::subscriptions::Subscriptions;
use super::{lists, route};
use crate::failure::{Failure, Outcome, Status};
use crate::session::interruptible;
use crate::target::seconds;
use crate::{diagnostics, terminal};

const VERSION: &str = env!("CARGO_PKG_VERSION");
/// How long a server may take to start, or to list its tools, before it counts as hung.
const MAX_START_TIMEOUT: Duration = Duration::from_secs(60);

#[derive(Clone, Copy, clap::Args)]
pub struct Options {
    /// How long a call may take, not counting its questions.
    #[arg(long, value_name = "SECONDS", default_value = "600", value_parser = seconds)]
    pub timeout: Duration,
    /// How long a question waits for the host's answer.
    #[arg(long, value_name = "SECONDS", default_value = "600", value_parser = seconds)]
    pub answer_wait: Duration,
    /// Show every message to and from the servers on stderr.
    #[arg(long)]
    pub trace: bool,
    /// Whether there may be several hosts in front.
    #[arg(skip)]
    pub is_shared: bool,
}

/// Clones share it.
#[derive(Clone)]
pub struct Proxy(Arc<State>);

pub(super) struct State {
    pub(super) server: Server,
    pub(super) timeout: Duration,
    pub(super) rounds: Rounds,
    pub(super) subscriptions: Subscriptions,
    /// The roots of a handshake host, until it says that they have changed.
    pub(super) roots: Mutex<Option<Value>>,
    options: Options,
    /// With what completes once no request uses them.
    servers: Mutex<(Arc<Servers>, oneshot::Receiver<()>)>,
}

impl Proxy {
    /// A server of this name, with nothing behind it yet.
    pub async fn new(name: &str, options: Options) -> Outcome<Self> {
        // Some hosts never read it.
        terminal::never_wait_for_stderr();
        let failure = |error: &dyn std::fmt::Display| Failure::new(Status::Unreachable, error);
        let server = Server::builder(name, VERSION).question_timeout(options.answer_wait);
        let nothing = Servers::new(Host::connect(HostConfig::new()).await);
        let state = Arc::new(State {
            server: server.build().map_err(|error| failure(&error))?,
            timeout: options.timeout,
            rounds: Rounds::new(options.answer_wait).map_err(|error| failure(&error))?,
            subscriptions: Subscriptions::default(),
            roots: Mutex::default(),
            options,
            servers: Mutex::new(nothing),
        });
        relay::install(&state.server, state.clone());
        tokio::spawn(Subscriptions::keep_up(Arc::clone(&state)));
        Ok(Self(state))
    }

    /// Sets up a host for [`Self::replace`]. Its `client` and `on_event` must stay as they are.
    pub fn host_builder(&self) -> HostBuilder {
        let (options, name) = (self.0.options, self.0.server.name().to_owned());
        let client = move |key: &str| {
            let mut client = Client::builder()
                .info(&name, VERSION)
                .capabilities(capabilities(options))
                .timeout(options.timeout.min(MAX_START_TIMEOUT));
            if !options.is_shared {
                client = client.keeping_roots();
            }
            match options.trace {
                true => diagnostics::traced(client, diagnostics::label(key)),
                false => client,
            }
        };
        let (state, log) = (Arc::downgrade(&self.0), Log::default());
        Host::builder()
            .repeating_changes()
            .client(client)
            .on_event(move |event| {
                Weak::upgrade(&state).inspect(|state| state.follow(&event));
                log.write(event);
            })
    }

    /// Sends new requests to `host`, and tells the host in front that the lists have changed.
    ///
    /// The future that it gives waits for the requests in flight on the host before, and closes that.
    pub async fn replace(&self, host: Host) -> impl Future<Output = ()> + Send + use<> {
        let fresh = Servers::new(host);
        lists::survey(&fresh.0).await;
        let (before, released) = std::mem::replace(&mut *lock(&self.0.servers), fresh);
        self.0
            .welcome(&[List::Tools, List::Resources, List::Prompts]);
        let host = before.host.clone();
        async move {
            _ = released.await;
            host.close().await;
        }
    }

    /// Serves on stdio until the host in front leaves or a signal comes, and closes the servers.
    pub async fn serve(&self) -> Outcome {
        let serving = async {
            #[cfg(unix)]
            if super::pipes::are_usable() {
                return super::pipes::serve(self.server()).await.map_err(Into::into);
            }
            self.server().clone().serve_stdio().await
        };
        let served = interruptible(serving).await;
        self.close().await?;
        served?.map_err(|error| Failure::new(Status::Unreachable, error))?;
        Ok(Status::Success)
    }

    pub(super) fn server(&self) -> &Server {
        &self.0.server
    }

    pub(super) async fn close(&self) -> Outcome<()> {
        interruptible(self.0.servers().host.close()).await
    }
}

/// A handshake server hears these before the host in front has said what it takes.
fn capabilities(options: Options) -> Value {
    let mut all = json!({
        "elicitation": {"form": {}, "url": {}},
        "sampling": {},
        "extensions": {apps::ID: apps::settings()},
    });
    // Such a server keeps its roots, so one caller's would open their folders to all.
    if !options.is_shared {
        all["roots"] = json!({"listChanged": true});
    }
    all
}

impl State {
    pub(super) fn servers(&self) -> Arc<Servers> {
        Arc::clone(&lock(&self.servers).0)
    }

    fn follow(&self, event: &HostEvent) {
        let changed = |list| relay::list_changed(&self.server, list);
        match event {
            HostEvent::ToolsChanged => changed(List::Tools),
            // A host that is still connecting has no part in what is served.
            HostEvent::Up(up) if self.servers().host.server(up.key()).as_ref() == Some(up) => {
                self.welcome(&[List::Resources, List::Prompts]);
            }
            HostEvent::Server { server, event, .. } => match event {
                Event::ResourcesChanged => changed(List::Resources),
                Event::PromptsChanged => changed(List::Prompts),
                Event::ResourceUpdated(uri) => self.subscriptions.tell(&self.server, server, uri),
                _ => {}
            },
            _ => {}
        }
    }

    /// Takes in the servers that have come up.
    fn welcome(&self, changed: &[List]) {
        let servers = self.servers();
        relay::introduce(&self.server, servers.instructions(), servers.extensions());
        self.subscriptions.changed();
        (changed.iter()).for_each(|&list| relay::list_changed(&self.server, list));
    }
}

impl Relay for State {
    fn serve(self: Arc<Self>, ctx: Ctx, method: Arc<str>) -> BoxFuture<Result<Relayed>> {
        Box::pin(route::serve(self, ctx, method))
    }

    fn mirrored_arguments(&self, tool: &str) -> Vec<Mirrored> {
        let tool = self.servers().host.tool(tool);
        let mirrored = tool.and_then(|tool| mirrored_arguments(tool.info().input_schema()).ok());
        mirrored.unwrap_or_default()
    }

    fn subscriptions_changed(&self) {
        self.subscriptions.changed();
    }

    fn notified(&self, method: &str) {
        if method == "notifications/roots/list_changed" {
            *lock(&self.roots) = None;
        }
    }
}
