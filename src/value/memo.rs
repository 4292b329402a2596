//! Work that is done once for each key, however many threads ask.

use std::collections::HashMap;
use std::hash::Hash;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

pub struct Memo<K, V>(Mutex<HashMap<K, Arc<OnceLock<V>>>>);

impl<K, V> Default for Memo<K, V> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<K: Eq + Hash, V: Clone> Memo<K, V> {
    /// The value for `key`. Other callers wait while `compute` runs, so it must not hand work to
    /// the thread pool that they run on.
    pub fn get(&self, key: K, compute: impl FnOnce() -> V) -> V {
        let cell = Arc::clone(locked(&self.0).entry(key).or_default());
        cell.get_or_init(compute).clone()
    }

    /// The value for `key`, if it has been worked out already.
    pub fn known(&self, key: &K) -> Option<V> {
        locked(&self.0).get(key)?.get().cloned()
    }

    pub fn set(&self, key: K, value: V) {
        locked(&self.0).insert(key, Arc::new(OnceLock::from(value)));
    }
}

/// Locks a mutex whose contents stay valid even if another holder panicked.
pub fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
