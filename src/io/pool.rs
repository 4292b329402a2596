//! A thread pool for work that mostly waits, on the network or on a sync to disk.
//!
//! Rayon's own pool has one thread for each core, which is too few for that. The threads of this
//! one start on first use, so a run that never waits does not pay for them.

use std::sync::OnceLock;

use rayon::{ThreadPool, ThreadPoolBuilder};

/// As much as a main thread has on Linux, since the parsers recurse.
const STACK_BYTES: usize = 8 << 20;

pub struct WaitingPool {
    threads: usize,
    pool: OnceLock<Option<ThreadPool>>,
}

impl WaitingPool {
    pub fn new(threads: usize) -> Self {
        Self {
            threads,
            pool: OnceLock::new(),
        }
    }

    /// Runs `work` so that its parallel iterators use this pool. If the system refuses that many
    /// threads, they use the ordinary pool, which is only slower.
    pub fn run<T: Send>(&self, work: impl FnOnce() -> T + Send) -> T {
        let pool = self.pool.get_or_init(|| {
            ThreadPoolBuilder::new()
                .num_threads(self.threads)
                .stack_size(STACK_BYTES)
                .build()
                .ok()
        });
        match pool {
            Some(pool) => pool.install(work),
            None => work(),
        }
    }
}
