//! Remembering results that were costly to find, in bounded memory.
//!
//! Where two branches of a schema lead to one rule, working a result out again for each would take
//! time that doubles with every level.

use std::collections::BinaryHeap;
use std::hash::Hash;

use foldhash::HashMap;

/// A result that took fewer steps of the check is not worth keeping.
pub(super) const LEAST_COST: usize = 32;
const MOST_ENTRIES: usize = 3500;

pub(super) struct Memo<K, V>(HashMap<K, (V, usize)>);

impl<K, V> Default for Memo<K, V> {
    fn default() -> Self {
        Self(HashMap::default())
    }
}

impl<K: Eq + Hash, V: Clone> Memo<K, V> {
    pub(super) fn get(&self, key: &K) -> Option<V> {
        self.0.get(key).map(|(value, _)| value.clone())
    }

    /// When it is full, the cheaper half is forgotten.
    pub(super) fn insert(&mut self, key: K, value: V, cost: usize) {
        if self.0.len() >= MOST_ENTRIES {
            let costs: BinaryHeap<_> = self.0.values().map(|&(_, cost)| cost).collect();
            let median = costs.into_sorted_vec()[MOST_ENTRIES / 2];
            self.0.retain(|_, &mut (_, cost)| cost > median);
        }
        self.0.insert(key, (value, cost));
    }

    pub(super) fn clear(&mut self) {
        self.0.clear();
    }
}
