//! Renewing the leases of the tasks that run here, and taking over those that have lapsed.

use std::convert::Infallible;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use serde::Deserialize;
use tokio::sync::Notify;
use tokio::time::{Instant, timeout};
use toolwright_core::internal::backend::{StoreError, TaskRecord, TaskRunner};
use toolwright_core::internal::lock;

use crate::link::Link;
use crate::script::{millis, script};

pub(crate) const CHANNEL: &str = "tasks";
const RENEWALS_IN_A_LEASE: u32 = 5;
/// Few, so that the tasks of a dead replica spread over the others.
const CLAIMS_AT_ONCE: usize = 16;

pub(crate) struct Leases {
    pub(crate) duration: Duration,
    pub(crate) runner: OnceLock<Arc<dyn TaskRunner>>,
    /// Since when the store has been in order.
    steady_since: Mutex<Instant>,
    is_due: Notify,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Message {
    /// A task's id, and the replica that wrote it.
    Written(String, u64),
    Released,
}

impl Leases {
    pub(crate) fn new(duration: Duration) -> Self {
        Self {
            duration,
            runner: OnceLock::new(),
            steady_since: Mutex::new(Instant::now()),
            is_due: Notify::new(),
        }
    }

    pub(crate) fn after_gap(&self) {
        *lock(&self.steady_since) = Instant::now();
        self.is_due.notify_one();
        self.changed(None);
    }

    pub(crate) fn receive(&self, message: &[u8], link: &Link) {
        match serde_json::from_slice(message) {
            Ok(Message::Written(_, replica)) if replica == link.replica => {}
            Ok(Message::Written(id, _)) => self.changed(Some(&id)),
            Ok(Message::Released) => self.is_due.notify_one(),
            Err(_) => self.changed(None),
        }
    }

    pub(crate) async fn run(&self, link: &Link) -> Infallible {
        loop {
            _ = timeout(self.duration / RENEWALS_IN_A_LEASE, self.is_due.notified()).await;
            if let Some(runner) = self.runner.get()
                && self.renew_and_claim(&**runner, link).await.is_err()
            {
                *lock(&self.steady_since) = Instant::now();
            }
        }
    }

    async fn renew_and_claim(
        &self,
        runner: &dyn TaskRunner,
        link: &Link,
    ) -> Result<(), StoreError> {
        // An outage lets every lease lapse, so the living first have time to renew theirs.
        let patience = self.duration / RENEWALS_IN_A_LEASE * 2;
        let is_steady = lock(&self.steady_since).elapsed() >= patience;
        let claims = if runner.adopts() { CLAIMS_AT_ONCE } else { 0 };
        let running = Vec::from_iter(runner.running().iter().map(ToString::to_string));
        let terms = (link.replica, millis(self.duration), claims, is_steady);
        let (lost, claimed): (Vec<String>, Vec<(String, Option<String>)>) =
            (link.invoke(script!("tasks", "renew_and_claim"), (terms, running))).await?;
        lost.iter().for_each(|id| runner.changed(Some(id)));
        if claimed.len() == CLAIMS_AT_ONCE {
            self.is_due.notify_one();
        }
        for (record, job) in claimed {
            if let Some(task) = TaskRecord::from_json(&record) {
                tokio::spawn(runner.adopt(task, job));
            }
        }
        Ok(())
    }

    fn changed(&self, id: Option<&str>) {
        self.runner.get().inspect(|runner| runner.changed(id));
    }
}
