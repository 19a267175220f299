//! Telling the other replicas of changes, and keeping them through an outage.

use std::collections::BTreeSet;
use std::convert::Infallible;
use std::sync::Mutex;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use tokio::sync::Notify;
use toolwright_core::internal::backend::{Announcement, List, StoreError};
use toolwright_core::internal::lock;

use crate::link::Link;
use crate::script::script;

pub(crate) const CHANNEL: &str = "changes";
/// Any more that wait to be sent become one gap.
const MAX_UNSENT: usize = 4096;
const RETRY_PAUSE: Duration = Duration::from_millis(250);

#[derive(Default)]
pub(crate) struct Announcer {
    /// Absent until serving starts, since filling the tables at first is no change.
    unsent: Mutex<Option<BTreeSet<Announcement>>>,
    added: Notify,
    sending: tokio::sync::Mutex<()>,
}

#[derive(Serialize, Deserialize)]
struct Message {
    from: u64,
    changes: Vec<Change>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Change {
    Tools(Option<String>),
    Resources(Option<String>),
    Prompts(Option<String>),
    Updated(String),
    Gap,
}

impl Announcer {
    pub(crate) fn start(&self) {
        lock(&self.unsent).get_or_insert_default();
    }

    pub(crate) fn add(&self, announcements: impl IntoIterator<Item = Announcement>) {
        if let Some(unsent) = &mut *lock(&self.unsent) {
            unsent.extend(announcements);
            if unsent.len() > MAX_UNSENT {
                *unsent = [Announcement::Gap].into();
            }
            self.added.notify_one();
        }
    }

    pub(crate) async fn run(&self, link: &Link) -> Infallible {
        loop {
            self.added.notified().await;
            while self.flush(link).await.is_err() {
                tokio::time::sleep(RETRY_PAUSE).await;
            }
        }
    }

    pub(crate) async fn flush(&self, link: &Link) -> Result<(), StoreError> {
        let _sending = self.sending.lock().await;
        link.require_available()?;
        let unsent = lock(&self.unsent).as_mut().map(std::mem::take);
        let Some(unsent) = unsent.filter(|unsent| !unsent.is_empty()) else {
            return Ok(());
        };
        let message = Message {
            from: link.replica,
            changes: unsent.iter().cloned().map(Change::from).collect(),
        };
        let sending = link.invoke(script!("announce"), serde_json::json!(message).to_string());
        sending.await.inspect_err(|_| self.add(unsent))
    }
}

/// What a published message announces, unless it is our own.
pub(crate) fn read(message: &[u8], link: &Link) -> Vec<Announcement> {
    match serde_json::from_slice(message) {
        Ok(Message { from, .. }) if from == link.replica => Vec::new(),
        Ok(Message { changes, .. }) => changes.into_iter().map(Announcement::from).collect(),
        Err(_) => vec![Announcement::Gap],
    }
}

impl From<Announcement> for Change {
    fn from(announcement: Announcement) -> Self {
        match announcement {
            Announcement::List(List::Tools, entry) => Self::Tools(entry),
            Announcement::List(List::Resources, entry) => Self::Resources(entry),
            Announcement::List(List::Prompts, entry) => Self::Prompts(entry),
            Announcement::Resource(uri) => Self::Updated(uri),
            Announcement::Gap => Self::Gap,
        }
    }
}

impl From<Change> for Announcement {
    fn from(change: Change) -> Self {
        match change {
            Change::Tools(entry) => Self::List(List::Tools, entry),
            Change::Resources(entry) => Self::List(List::Resources, entry),
            Change::Prompts(entry) => Self::List(List::Prompts, entry),
            Change::Updated(uri) => Self::Resource(uri),
            Change::Gap => Self::Gap,
        }
    }
}
