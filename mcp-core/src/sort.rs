//! Sorting the parts of a schema.

use std::collections::BinaryHeap;

/// A stable sort in a tenth of the code of the standard one, which is compiled anew for each use.
pub(crate) fn sort_by_key<T, K: Ord>(items: &mut Vec<T>, key: impl Fn(&T) -> K) {
    let order: BinaryHeap<_> = items.iter().map(key).zip(0_usize..).collect();
    let mut unsorted: Vec<_> = items.drain(..).map(Some).collect();
    for (_, index) in order.into_sorted_vec() {
        items.extend(unsorted[index].take());
    }
}
