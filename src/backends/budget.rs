//! Bounds the bytes of state that are in memory at the same time, over all threads.

use std::sync::{Condvar, Mutex, PoisonError};

use crate::value::limits::STATE_BYTES_IN_FLIGHT;
use crate::value::memo::locked;

static BYTES_IN_USE: Mutex<u64> = Mutex::new(0);
static FREED: Condvar = Condvar::new();

/// A part of the budget, which is given back when this is dropped. A thread that holds one must not
/// ask for another, or it may wait for itself.
pub struct Reservation(u64);

/// Waits until `bytes` more fit. A state that is larger than the whole budget gets it alone.
pub fn reserve(bytes: u64) -> Reservation {
    let mut in_use = locked(&BYTES_IN_USE);
    while *in_use > 0 && *in_use + bytes > STATE_BYTES_IN_FLIGHT {
        in_use = FREED.wait(in_use).unwrap_or_else(PoisonError::into_inner);
    }

    *in_use += bytes;
    Reservation(bytes)
}

impl Drop for Reservation {
    fn drop(&mut self) {
        *locked(&BYTES_IN_USE) -= self.0;
        FREED.notify_all();
    }
}
