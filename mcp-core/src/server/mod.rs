//! A server: its tables, its state and its settings.

pub(crate) mod apps;
mod backend;
mod builder;
pub(crate) mod group;
mod handles;
mod into_server;
mod mount;
mod relay;
mod settings;
mod slots;
mod table;
mod tasks;
mod visibility;
mod watch;

use std::any::Any;
use std::fmt;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, OnceLock, Weak};
use std::time::Duration;

pub use backend::store;
pub use builder::ServerBuilder;
pub use handles::{Prompts, Resources, Tools};
pub use into_server::IntoServer;
pub use relay::Relay;
pub(crate) use slots::Admission;
pub(crate) use table::{Listed, Table};
pub(crate) use tasks::{Begun, TaskService, TaskSupport, Tell};
pub use tasks::{Stopping, stop_tasks};
pub(crate) use visibility::rules_allow;
pub(crate) use watch::Watch;

use crate::error::InternalErrors;
use crate::protocol::Identity;
use crate::signer::Signer;
use crate::state::State;
use crate::sync::{BoxFuture, contain, lock};
use crate::values::{Access, Cache, Finished, Unconfirmed};
use crate::{Prompt, Resource, Tool};
use group::{Group, Merged};

/// A handle to a server. Clones are cheap, and all share the same tables.
///
/// ```
/// # use toolwright::prelude::*;
/// let server = Server::builder("notes", "1.0.0").state(7_u8).build()?;
/// let handle = server.clone();
/// assert_eq!(handle.name(), "notes");
/// assert_eq!(handle.state::<u8>().as_deref(), Some(&7));
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone)]
pub struct Server {
    pub(crate) inner: Arc<Inner>,
    /// The group whose state this handle gives, and to which it adds entries.
    pub(crate) merged: Merged,
}

pub(crate) struct Inner {
    pub(crate) identity: Identity,
    pub(crate) settings: Settings,
    pub(crate) group: Group,
    pub(crate) signer: Signer,
    pub(crate) tools: Table<Tool>,
    pub(crate) resources: Table<Resource>,
    pub(crate) templates: Table<Resource>,
    pub(crate) prompts: Table<Prompt>,
    /// The registry's entries for the methods of extensions, by name. It alone knows their type.
    pub(crate) added_methods: Mutex<Vec<(String, Arc<dyn Any + Send + Sync>)>>,
    pub(crate) slots: slots::Slots,
    /// Set once a tool supports tasks.
    pub(crate) tasks: OnceLock<Arc<dyn TaskService>>,
    /// The size of the replies that wait for the rest of their batches.
    pub(crate) batched_bytes: AtomicUsize,
    /// Whether any builder that went into the server has a rule of visibility, or any tool is
    /// for some clients only.
    has_rules: AtomicBool,
    pub(crate) watchers: watch::Watchers,
    pub(crate) relay: OnceLock<Arc<dyn Relay>>,
    /// The servers that have mounted this one. Locked across each change, to keep their order.
    mounts: Mutex<Vec<mount::Mount>>,
    starters: Mutex<Vec<Starter>>,
}

type FinishHook = Box<dyn Fn(&Finished<'_>) + Send + Sync>;
type Starter = Box<dyn FnOnce(Server) -> BoxFuture<()> + Send>;

#[derive(Default)]
pub(crate) struct Settings {
    pub(crate) limits: Limits,
    /// Absent, the transport chooses.
    pub(crate) internal_errors: Option<InternalErrors>,
    pub(crate) unconfirmed: Unconfirmed,
    pub(crate) list_cache: Cache,
    pub(crate) page_size: Option<usize>,
    pub(crate) on_finished: Vec<FinishHook>,
    pub(crate) tasks: tasks::TaskSettings,
    pub(crate) max_result_bytes: Option<usize>,
    backing: Option<backend::Backing>,
}

/// The bounds that [`ServerBuilder`] sets, for transports.
#[derive(Clone, Copy, Debug)]
#[allow(
    missing_docs,
    reason = "each field is the builder method of the same name"
)]
pub struct Limits {
    pub max_message_bytes: usize,
    pub max_calls_in_flight: usize,
    pub max_calls_per_caller: Option<usize>,
    pub max_bytes_in_flight: usize,
    pub max_subscriptions: usize,
    pub grace_period: Duration,
}

impl Limits {
    /// The account that a client is limited under, and its limit.
    pub(crate) fn share_of<'a>(&self, access: &'a Access) -> Option<(&'a str, usize)> {
        let limit = self
            .max_calls_per_caller
            .filter(|_| !matches!(access, Access::Local))?;
        Some((access.account(), limit))
    }
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            max_message_bytes: 16 << 20,
            max_calls_in_flight: 1024,
            max_calls_per_caller: None,
            max_bytes_in_flight: 64 << 20,
            max_subscriptions: 1024,
            grace_period: Duration::from_secs(5),
        }
    }
}

impl Server {
    /// Starts a server. `server!()` does the same with your package's name and version.
    pub fn builder(name: impl Into<String>, version: impl Into<String>) -> ServerBuilder {
        ServerBuilder::new(name.into(), version.into())
    }

    /// The name that the server gives its clients.
    pub fn name(&self) -> &str {
        self.inner.identity.name()
    }

    /// The tool table, which may change at any time and from any thread.
    pub fn tools(&self) -> Tools<'_> {
        Tools(self)
    }

    /// The resource table, which may change at any time and from any thread.
    pub fn resources(&self) -> Resources<'_> {
        Resources(self)
    }

    /// The prompt table, which may change at any time and from any thread.
    pub fn prompts(&self) -> Prompts<'_> {
        Prompts(self)
    }

    /// The state of this type, if the server was given one.
    pub fn state<T: ?Sized + Send + Sync + 'static>(&self) -> Option<State<T>> {
        self.group().states.get()
    }

    /// The server, unless it has been dropped.
    pub(crate) fn upgrade(inner: &Weak<Inner>) -> Option<Self> {
        let (inner, merged) = (inner.upgrade()?, None);
        Some(Self { inner, merged })
    }

    pub(crate) fn report_finished(&self, finished: &Finished<'_>) {
        for hook in &self.inner.settings.on_finished {
            contain(|| hook(finished));
        }
    }

    pub(crate) fn has_rules(&self) -> bool {
        self.inner.has_rules.load(Ordering::Relaxed)
    }

    fn note_rules(&self, has_rules: bool) {
        self.inner.has_rules.fetch_or(has_rules, Ordering::Relaxed);
    }
}

/// Far enough to be for ever, and near enough to add to an `Instant`.
pub(crate) const CENTURY: Duration = Duration::from_secs(100 * 365 * 24 * 60 * 60);

/// How long the tasks of a runtime that is ours have for their destructors when serving ends.
/// Work that still blocks then must not keep the process alive.
pub const DESTRUCTOR_TIME: Duration = Duration::from_millis(500);

/// The server's bounds.
pub fn limits(server: &Server) -> &Limits {
    &server.inner.settings.limits
}

/// Whether [`start`] has anything to do.
pub fn has_work_to_start(server: &Server) -> bool {
    !lock(&server.inner.starters).is_empty()
}

/// Spawns the `on_start` work on the current runtime. Only the first call does anything.
pub fn start(server: &Server) {
    let starters = std::mem::take(&mut *lock(&server.inner.starters));
    for starter in starters {
        tokio::spawn(starter(server.clone()));
    }
}

impl fmt::Debug for Server {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_tuple("Server").field(&self.name()).finish()
    }
}
