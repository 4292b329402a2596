//! Lets a write finish in order after Ctrl-C or SIGTERM.
//!
//! Until [`defer`] is called, a signal ends the process as usual. Afterwards it only asks for a
//! stop: no further write starts, locks are released, and a state that was written to S3 still
//! gets its MD5 stored in DynamoDB.

use std::sync::Once;
use std::sync::atomic::{AtomicUsize, Ordering};

use anyhow::{Result, ensure};

use super::progress;

/// The third signal ends the process at once and releases no lock, for a user who cannot wait.
const SIGNALS_TO_FORCE_EXIT: usize = 3;
/// What a shell reports for a process that SIGINT ended.
const INTERRUPTED_STATUS: i32 = 130;

static SIGNALS: AtomicUsize = AtomicUsize::new(0);

/// From here on, a signal only asks for a stop.
pub fn defer() {
    static INSTALL: Once = Once::new();
    INSTALL.call_once(|| {
        // It fails only if a handler is already there.
        let _ = ctrlc::set_handler(on_signal);
    });
}

fn on_signal() {
    let received = SIGNALS.fetch_add(1, Ordering::SeqCst) + 1;
    if received >= SIGNALS_TO_FORCE_EXIT {
        std::process::exit(INTERRUPTED_STATUS);
    }
    progress::say("stopping: finishing writes and releasing locks");
}

pub fn was_interrupted() -> bool {
    SIGNALS.load(Ordering::SeqCst) > 0
}

/// Fails if a stop was asked for. Call it before a write that has not begun yet.
pub fn check() -> Result<()> {
    ensure!(!was_interrupted(), "interrupted, so it was not written");
    Ok(())
}
