//! Work that is done once for each key, however many threads ask for it.

use std::collections::HashMap;
use std::hash::{Hash, Hasher};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

/// A table of results that are computed when they are first asked for.
pub struct Memo<K, V>(Mutex<HashMap<K, Arc<OnceLock<V>>>>);

impl<K, V> Default for Memo<K, V> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<K: Eq + Hash, V: Clone> Memo<K, V> {
    /// The value for `key`. Other callers with the same key wait while `compute` runs, so it must
    /// not hand work to the thread pool that they run on.
    pub fn get(&self, key: K, compute: impl FnOnce() -> V) -> V {
        // The table is unlocked again before computing, so that other keys need not wait.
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

    /// Makes the next `get` of `key` compute its value again.
    pub fn forget(&self, key: &K) {
        locked(&self.0).remove(key);
    }
}

/// A key that stands for one shared value, and not for others that are equal to it. It keeps the
/// value alive, so that no later value can get the same address.
pub struct ByIdentity<T>(Arc<T>);

impl<T> ByIdentity<T> {
    pub fn of(value: &Arc<T>) -> Self {
        Self(Arc::clone(value))
    }
}

impl<T> PartialEq for ByIdentity<T> {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl<T> Eq for ByIdentity<T> {}

impl<T> Hash for ByIdentity<T> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        Arc::as_ptr(&self.0).hash(state);
    }
}

/// Locks a mutex whose contents stay valid even if another holder panicked.
pub fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
