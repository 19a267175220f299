//! The store's parts, put together.

use std::sync::Arc;
use std::time::Duration;

use toolwright_core::internal::BoxFuture;
use toolwright_core::internal::backend::{
    Announcement, Charge, Reply, SessionEvent, Store, StoreError, TaskRunner, TaskStore,
};

use crate::announcements::{self, Announcer};
use crate::leases::{self, Leases};
use crate::link::{Link, Signal};
use crate::script::{micros, millis, script};
use crate::sessions::{self, SessionWatchers};

pub(crate) struct RedisStore {
    pub(crate) link: Link,
    pub(crate) session_watchers: SessionWatchers,
    pub(crate) leases: Leases,
    announcer: Announcer,
}

impl RedisStore {
    pub(crate) fn new(link: Link, lease: Duration) -> Self {
        Self {
            link,
            session_watchers: SessionWatchers::default(),
            leases: Leases::new(lease),
            announcer: Announcer::default(),
        }
    }

    fn receive(&self, signal: Signal<'_>, hear: &dyn Fn(Announcement)) {
        match signal {
            Signal::Connected { is_first_attempt } => {
                self.session_watchers.tell(&SessionEvent::Gap);
                self.leases.after_gap();
                if !is_first_attempt {
                    hear(Announcement::Gap);
                }
            }
            Signal::Published { channel, message } => match channel {
                announcements::CHANNEL => announcements::read(message, &self.link)
                    .into_iter()
                    .for_each(hear),
                sessions::CHANNEL => self.session_watchers.receive(message),
                leases::CHANNEL => self.leases.receive(message, &self.link),
                _ => {}
            },
        }
    }
}

impl Store for RedisStore {
    fn run(self: Arc<Self>, hear: Box<dyn Fn(Announcement) + Send + Sync>) -> BoxFuture<()> {
        self.announcer.start();
        Box::pin(async move {
            let channels = [announcements::CHANNEL, sessions::CHANNEL, leases::CHANNEL];
            let receive = |signal: Signal<'_>| self.receive(signal, &hear);
            tokio::join!(
                self.link.run(&channels, receive),
                self.announcer.run(&self.link),
                self.leases.run(&self.link)
            );
        })
    }

    fn announce(&self, announcement: Announcement) {
        self.announcer.add([announcement]);
    }

    fn flush(&self) -> Reply<'_, ()> {
        Box::pin(self.announcer.flush(&self.link))
    }

    fn require_available(&self) -> Result<(), StoreError> {
        self.link.require_available()
    }

    fn tasks(self: Arc<Self>, runner: Arc<dyn TaskRunner>) -> Arc<dyn TaskStore> {
        self.leases.runner.get_or_init(|| runner);
        self
    }

    fn charge<'a>(&'a self, charge: Charge<'a>) -> Reply<'a, Result<(), Duration>> {
        // As JSON, no name and subject can spell another pair's.
        let budget = serde_json::json!([charge.limit, charge.caller]).to_string();
        let (period, patience) = (micros(charge.period), millis(charge.question_timeout));
        let arguments = (budget, charge.calls, period, charge.round, patience);
        Box::pin(async move {
            match self.link.invoke(script!("charge"), arguments).await? {
                0 => Ok(Ok(())),
                wait => Ok(Err(Duration::from_micros(wait))),
            }
        })
    }
}
