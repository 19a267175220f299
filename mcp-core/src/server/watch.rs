//! Who wants to hear of which changes, and what each has yet to be told.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};

use foldhash::HashMap;
use tokio::sync::Notify;

use super::Server;
use crate::ctx::Ctx;
use crate::protocol::changes::{Change, Filter, List, decoded};
use crate::sync::lock;
use crate::values::Access;
use crate::wire::RpcError;

#[derive(Default)]
struct Watcher {
    /// Whose limit a subscription counts against, if there is one for each caller.
    account: Option<String>,
    interest: Mutex<Interest>,
    wake: Notify,
}

#[derive(Default)]
struct Interest {
    filter: Filter,
    viewer: Option<Ctx>,
    /// A sorted set, so that a burst is merged and a client that never reads costs nothing more.
    due: Vec<Change>,
}

#[derive(Default)]
pub(crate) struct Watchers(Mutex<Registry>);

#[derive(Default)]
struct Registry {
    watchers: HashMap<u64, Arc<Watcher>>,
    last_key: u64,
    subscriptions: usize,
}

impl Watchers {
    /// Tells those who follow `change`, unless they are viewers and `may_know` says no.
    pub(crate) fn announce(&self, change: &Change, may_know: &dyn Fn(&Ctx) -> bool) {
        let changed_uri = match change {
            Change::List(_) => Vec::new(),
            Change::Resource(uri) => decoded(uri),
        };
        let as_followed = |filter: &Filter| -> Vec<Change> {
            match change {
                Change::List(list) => {
                    Vec::from_iter(filter.lists.contains(list).then(|| change.clone()))
                }
                Change::Resource(_) => filter
                    .spellings(&changed_uri)
                    .cloned()
                    .map(Change::Resource)
                    .collect(),
            }
        };
        let follower = |watcher: &Arc<Watcher>| {
            let interest = lock(&watcher.interest);
            let follows = !as_followed(&interest.filter).is_empty();
            follows.then(|| (Arc::clone(watcher), interest.viewer.clone()))
        };
        // The rules are the author's code, so they run with nothing locked.
        let followers: Vec<_> = lock(&self.0)
            .watchers
            .values()
            .filter_map(follower)
            .collect();
        for (watcher, _) in followers
            .iter()
            .filter(|(_, viewer)| viewer.as_ref().is_none_or(may_know))
        {
            watcher.make_due(&as_followed);
        }
    }

    /// The URIs that anyone follows.
    pub(crate) fn uris(&self) -> BTreeSet<String> {
        let registry = lock(&self.0);
        (registry
            .watchers
            .values()
            .flat_map(|watcher| watcher.uris()))
        .collect()
    }

    /// Tells everyone that whatever they follow may have changed.
    pub(super) fn announce_everything(&self, server: &Server) {
        let watchers: Vec<_> = lock(&self.0).watchers.values().cloned().collect();
        (watchers.iter()).for_each(|watcher| watcher.make_everything_due(server));
    }
}

impl Watcher {
    fn make_due(&self, changes: &dyn Fn(&Filter) -> Vec<Change>) {
        let Interest { filter, due, .. } = &mut *lock(&self.interest);
        for change in changes(filter) {
            if let Err(place) = due.binary_search(&change) {
                due.insert(place, change);
                self.wake.notify_waiters();
            }
        }
    }

    fn make_everything_due(&self, server: &Server) {
        let viewer = lock(&self.interest).viewer.clone();
        let mut uris = self.uris();
        uris.retain(|uri| (viewer.as_ref()).is_none_or(|viewer| server.shows(viewer, uri)));
        self.make_due(&|filter| {
            let lists = filter.lists.iter().copied().map(Change::List);
            (lists.chain(uris.iter().cloned().map(Change::Resource))).collect()
        });
    }

    fn uris(&self) -> Vec<String> {
        lock(&self.interest).filter.uris().map(Into::into).collect()
    }
}

/// One client's interest in a server's changes, until it is dropped.
pub(crate) struct Watch {
    server: Server,
    key: u64,
    is_subscription: bool,
    watcher: Arc<Watcher>,
}

impl Watch {
    /// The watch of a handshake client, which starts with no interest.
    pub(crate) fn of_connection(server: &Server) -> Self {
        let mut registry = lock(&server.inner.watchers.0);
        Self::register(server, &mut registry, false, Watcher::default())
    }

    /// The watch of a `subscriptions/listen`, if the server has room for another.
    pub(crate) fn of_subscription(
        server: &Server,
        filter: Filter,
        access: &Access,
        viewer: Option<Ctx>,
    ) -> Result<Self, RpcError> {
        let (mut registry, limits) = (lock(&server.inner.watchers.0), super::limits(server));
        let limit = limits.max_subscriptions;
        if registry.subscriptions >= limit {
            return Err(RpcError::busy(format_args!(
                "its limit of {limit} subscriptions is reached"
            )));
        }
        let share = limits.share_of(access);
        if let Some((account, limit)) = share {
            let is_theirs = |watcher: &&Arc<Watcher>| watcher.account.as_deref() == Some(account);
            if registry.watchers.values().filter(is_theirs).count() >= limit {
                return Err(RpcError::busy(format_args!(
                    "one caller may have {limit} subscriptions"
                )));
            }
        }
        registry.subscriptions += 1;
        let watcher = Watcher {
            account: share.map(|(account, _)| account.into()),
            interest: Mutex::new(Interest {
                filter,
                viewer,
                due: Vec::new(),
            }),
            wake: Notify::new(),
        };
        let watch = Self::register(server, &mut registry, true, watcher);
        watch.tell_relay();
        Ok(watch)
    }

    fn register(
        server: &Server,
        registry: &mut Registry,
        is_subscription: bool,
        watcher: Watcher,
    ) -> Self {
        registry.last_key += 1;
        let (key, watcher) = (registry.last_key, Arc::new(watcher));
        registry.watchers.insert(key, Arc::clone(&watcher));
        Self {
            server: server.clone(),
            key,
            is_subscription,
            watcher,
        }
    }

    /// A session's caller may come back with other scopes.
    pub(crate) fn set_viewer(&self, viewer: Ctx) {
        let earlier = lock(&self.watcher.interest).viewer.replace(viewer);
        drop(earlier);
    }

    pub(crate) fn viewer(&self) -> Option<Ctx> {
        lock(&self.watcher.interest).viewer.clone()
    }

    /// The tasks that it is to follow, which is not done here.
    pub(crate) fn take_tasks(&self) -> Vec<String> {
        std::mem::take(&mut lock(&self.watcher.interest).filter.tasks)
    }

    pub(crate) fn follow_all_lists(&self) {
        lock(&self.watcher.interest).filter.lists =
            vec![List::Tools, List::Resources, List::Prompts];
    }

    pub(crate) fn follow(&self, uri: &str) -> Result<(), RpcError> {
        lock(&self.watcher.interest).filter.add_uri(uri)?;
        self.tell_relay();
        Ok(())
    }

    pub(crate) fn unfollow(&self, uri: &str) {
        let Interest { filter, due, .. } = &mut *lock(&self.watcher.interest);
        filter.remove_uri(uri);
        (self.server.relay()).inspect(|relay| relay.subscriptions_changed());
        due.retain(|change| !matches!(change, Change::Resource(changed) if changed == uri));
    }

    /// A relay follows resources on the servers behind it for as long as any client does.
    fn tell_relay(&self) {
        if let Some(relay) = self.server.relay()
            && lock(&self.watcher.interest).filter.uris().len() > 0
        {
            relay.subscriptions_changed();
        }
    }

    /// The URIs that it follows.
    pub(crate) fn uris(&self) -> Vec<String> {
        self.watcher.uris()
    }

    /// Tells the client that whatever it follows may have changed.
    pub(crate) fn make_everything_due(&self) {
        self.watcher.make_everything_due(&self.server);
    }

    /// Completes when there is something to tell.
    pub(crate) async fn changed(&self) {
        let woken = self.watcher.wake.notified();
        if lock(&self.watcher.interest).due.is_empty() {
            woken.await;
        }
    }

    /// Tells what is due. It holds the lock, so a last flush cannot overtake one under way.
    pub(crate) fn flush(&self, tell: impl Fn(&Change)) {
        let mut interest = lock(&self.watcher.interest);
        std::mem::take(&mut interest.due).iter().for_each(tell);
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        let mut registry = lock(&self.server.inner.watchers.0);
        registry.watchers.remove(&self.key);
        registry.subscriptions -= usize::from(self.is_subscription);
        self.tell_relay();
    }
}
