//! Sorts things into groups that are tied together, as roots are by the files that they share.

use std::collections::HashMap;
use std::hash::Hash;
use std::mem;

/// The groups of `items` that share a key, directly or through others. They are in the order of their first items.
pub fn tied<T: Copy, K: Eq + Hash, I: IntoIterator<Item = K>>(
    items: &[T],
    keys_of: impl Fn(T) -> I,
) -> Vec<Vec<T>> {
    let mut holders: HashMap<K, Vec<usize>> = HashMap::new();
    for (index, &item) in items.iter().enumerate() {
        for key in keys_of(item) {
            holders.entry(key).or_default().push(index);
        }
    }

    let mut is_grouped = vec![false; items.len()];
    let mut groups = Vec::new();
    for first in 0..items.len() {
        let mut group = Vec::new();
        let mut waiting = vec![first];
        while let Some(index) = waiting.pop() {
            if !mem::replace(&mut is_grouped[index], true) {
                group.push(items[index]);
                let keys = keys_of(items[index]).into_iter();
                waiting.extend(keys.filter_map(|key| holders.remove(&key)).flatten());
            }
        }
        groups.extend((!group.is_empty()).then_some(group));
    }
    groups
}
