//! Bounds the bytes of state that are in memory at the same time.

use std::sync::{Condvar, Mutex, PoisonError};

use crate::value::limits::STATE_BYTES_IN_FLIGHT;
use crate::value::memo::locked;

static IN_FLIGHT: Mutex<u64> = Mutex::new(0);
static FREED: Condvar = Condvar::new();

pub struct Share(u64);

/// Waits until `bytes` more fit. A state that is larger than the whole budget gets it alone.
pub fn take(bytes: u64) -> Share {
    let is_full = |used: &mut u64| *used > 0 && *used + bytes > STATE_BYTES_IN_FLIGHT;
    *FREED
        .wait_while(locked(&IN_FLIGHT), is_full)
        .unwrap_or_else(PoisonError::into_inner) += bytes;
    Share(bytes)
}

impl Drop for Share {
    fn drop(&mut self) {
        *locked(&IN_FLIGHT) -= self.0;
        FREED.notify_all();
    }
}
