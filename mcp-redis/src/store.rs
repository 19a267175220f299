//! The store's parts, put together.

use std::sync::Arc;
use std::time::Duration;

use toolwright_core::internal::BoxFuture;
use toolwright_core::internal::backend::{
    Announcement, Charge, Reply, SessionEvent, Store, StoreError,
};

use crate::announcements::{self, Announcer};
use crate::link::{Link, Signal};
use crate::rate_limits;
use crate::sessions::{self, SessionWatchers};

pub(crate) struct RedisStore {
    pub(crate) link: Link,
    pub(crate) session_watchers: SessionWatchers,
    announcer: Announcer,
}

impl RedisStore {
    pub(crate) fn new(link: Link) -> Self {
        Self {
            link,
            session_watchers: SessionWatchers::default(),
            announcer: Announcer::new(),
        }
    }

    fn receive(&self, signal: Signal<'_>, hear: &dyn Fn(Announcement)) {
        match signal {
            Signal::Connected { is_first_attempt } => {
                self.session_watchers.tell(&SessionEvent::Gap);
                if !is_first_attempt {
                    hear(Announcement::Gap);
                }
            }
            Signal::Published { channel, message } => match channel {
                announcements::CHANNEL => self.announcer.read(message).into_iter().for_each(hear),
                sessions::CHANNEL => self.session_watchers.receive(message),
                _ => {}
            },
        }
    }
}

impl Store for RedisStore {
    fn run(self: Arc<Self>, hear: Box<dyn Fn(Announcement) + Send + Sync>) -> BoxFuture<()> {
        self.announcer.start();
        Box::pin(async move {
            let channels = [announcements::CHANNEL, sessions::CHANNEL];
            let receive = |signal: Signal<'_>| self.receive(signal, &hear);
            tokio::join!(
                self.link.run(&channels, receive),
                self.announcer.run(&self.link)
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

    fn charge<'a>(&'a self, charge: Charge<'a>) -> Reply<'a, Result<(), Duration>> {
        Box::pin(rate_limits::charge(&self.link, charge))
    }
}
