//! Calls that are kept between two rounds of a 2026-07-28 request.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokio::task::JoinSet;
use toolwright_core::internal::lock;

const MAX_PARKED: usize = 256;

/// By ticket, each with its timer.
type Entries<K, T> = BTreeMap<K, (T, JoinSet<()>)>;

/// Nothing tells the hub that a host will not come back, so each entry is dropped in time.
pub struct Parked<K, T> {
    entries: Arc<Mutex<Entries<K, T>>>,
    lifetime: Duration,
}

impl<K: Ord + Copy + Send + 'static, T: Send + 'static> Parked<K, T> {
    pub fn new(lifetime: Duration) -> Self {
        let entries = Arc::default();
        Self { entries, lifetime }
    }

    /// When there are too many, the oldest goes: it is the likeliest to have been abandoned.
    pub fn insert(&self, ticket: K, call: T) {
        let (shared, lifetime) = (Arc::downgrade(&self.entries), self.lifetime);
        let mut entries = lock(&self.entries);
        let mut timer = JoinSet::new();
        timer.spawn(async move {
            tokio::time::sleep(lifetime).await;
            if let Some(entries) = shared.upgrade() {
                lock(&entries).remove(&ticket);
            }
        });
        if entries.len() == MAX_PARKED {
            entries.pop_first();
        }
        entries.insert(ticket, (call, timer));
    }

    pub fn take(&self, ticket: K, is_meant: impl Fn(&T) -> bool) -> Option<T> {
        let mut entries = lock(&self.entries);
        entries.get(&ticket).filter(|(call, _)| is_meant(call))?;
        Some(entries.remove(&ticket)?.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn the_oldest_call_makes_room() {
        let parked = Parked::new(Duration::from_secs(3600));
        (0..=MAX_PARKED as u64).for_each(|ticket| parked.insert(ticket, ticket));
        assert_eq!(
            [0, 1, 1].map(|ticket| parked.take(ticket, |_| true)),
            [None, Some(1), None]
        );
    }
}
