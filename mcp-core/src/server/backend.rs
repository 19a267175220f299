//! Joining a server to its replicas.

use std::sync::{Arc, Weak};

use tokio::sync::oneshot;

use super::{Inner, Listed as _, Server, ServerBuilder};
use crate::backend::{Announcement, Backend, Store};
use crate::ctx::Ctx;
use crate::error::BuildError;
use crate::protocol::changes::{Change, List};
use crate::sync::unless;

/// A server's store, which runs until this is dropped.
pub(crate) struct Backing {
    store: Arc<dyn Store>,
    _running: oneshot::Sender<()>,
}

impl ServerBuilder {
    /// Shares sessions, tasks, change notifications and [named rate limits](crate::RateLimit::shared)
    /// with every replica that has the same backend, so that they act as one server.
    ///
    /// The backend is `toolwright::redis::Redis`, with the feature `redis`. The server then needs a
    /// [`request_state_key`](Self::request_state_key) too.
    ///
    /// ```no_run
    /// # use toolwright::prelude::*;
    /// use toolwright::redis::Redis;
    ///
    /// let server = server!()
    ///     .backend(Redis::new("redis://127.0.0.1:6379")?)
    ///     .request_state_key(std::env::var("STATE_KEY")?);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn backend(mut self, backend: impl Backend) -> Self {
        self.settings_made.push("backend");
        let store = backend.open(self.info["name"].as_str().unwrap_or_default());
        let (_running, dropped) = oneshot::channel();
        self.settings.backing = Some(Backing {
            store: Arc::clone(&store),
            _running,
        });
        self.with(Box::new(require_key)).on_start(|server| {
            let server = Arc::downgrade(&server.inner);
            let running = store.run(Box::new(move |announcement| hear(&server, announcement)));
            async { _ = unless(dropped, running).await }
        })
    }
}

fn require_key(server: &Server) -> Result<(), BuildError> {
    if store(server).is_none() || server.inner.signer.has_key() {
        return Ok(());
    }
    Err(BuildError::new(
        "`backend` needs `request_state_key`: give every replica the same secret".into(),
    ))
}

/// What the server shares with its replicas, if it has a backend.
pub fn store(server: &Server) -> Option<&Arc<dyn Store>> {
    Some(&server.inner.settings.backing.as_ref()?.store)
}

/// Tells this replica's clients what another has announced.
fn hear(server: &Weak<Inner>, announcement: Announcement) {
    let Some(server) = Server::upgrade(server) else {
        return;
    };
    let watchers = &server.inner.watchers;
    match announcement {
        Announcement::List(list, key) => watchers.announce(&Change::List(list), &|viewer| {
            (key.as_ref()).is_none_or(|key| lists(&server.inner, list, key, viewer))
        }),
        Announcement::Resource(uri) => watchers
            .announce(&Change::Resource(uri.clone()), &|viewer| {
                server.shows(viewer, &uri)
            }),
        Announcement::Gap => watchers.announce_everything(&server),
    }
}

/// Rules cannot judge an entry that only another replica has, so it counts as hidden.
fn lists(tables: &Inner, list: List, key: &str, viewer: &Ctx) -> bool {
    match list {
        List::Tools => (tables.tools.get(key)).is_some_and(|tool| tool.is_visible(viewer)),
        List::Prompts => (tables.prompts.get(key)).is_some_and(|prompt| prompt.is_visible(viewer)),
        List::Resources => (tables
            .resources
            .get(key)
            .or_else(|| tables.templates.get(key)))
        .is_some_and(|resource| resource.is_visible(viewer)),
    }
}
