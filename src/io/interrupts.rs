//! Lets a write finish in order after Ctrl-C or SIGTERM.
//!
//! Until [`defer`] is called, a signal ends the process at once. Afterwards it only asks for a
//! stop: no further group of files is begun, locks are released, and a state that was written to S3
//! still gets its MD5 stored in DynamoDB. Even a forced exit leaves no temporary file and no
//! half-written state.

use std::collections::BTreeSet;
use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Mutex, Once, RwLock};
use std::thread;
use std::time::Duration;

use anyhow::{Result, ensure};

use super::{progress, system};
use crate::value::memo::locked;

/// The third signal ends the process at once and releases no lock, for a user who cannot wait.
const SIGNALS_TO_FORCE_EXIT: usize = 3;
/// What a shell reports for a process that SIGINT ended.
const INTERRUPTED_STATUS: i32 = 130;
const REMOVAL_ATTEMPTS: usize = 10;
const REMOVAL_PAUSE: Duration = Duration::from_millis(50);

static SIGNALS: AtomicUsize = AtomicUsize::new(0);
/// Work that must not be cut short holds this for reading, and a forced exit for writing.
static EXIT: RwLock<()> = RwLock::new(());
static TEMPORARY_FOLDERS: Mutex<BTreeSet<PathBuf>> = Mutex::new(BTreeSet::new());
static PROCESS_GROUPS: Mutex<BTreeSet<u32>> = Mutex::new(BTreeSet::new());
static IS_DEFERRED: AtomicBool = AtomicBool::new(false);

/// From here on, a signal only asks for a stop.
pub fn defer() {
    IS_DEFERRED.store(true, Ordering::SeqCst);
    catch_signals();
}

/// From here on, a signal cleans up before it ends the process.
pub fn catch_signals() {
    static INSTALL: Once = Once::new();
    INSTALL.call_once(|| {
        // It fails only if a handler is already there.
        let _ = ctrlc::set_handler(on_signal);
    });
}

fn on_signal() {
    let received = SIGNALS.fetch_add(1, Ordering::SeqCst) + 1;
    if received >= SIGNALS_TO_FORCE_EXIT || !IS_DEFERRED.load(Ordering::SeqCst) {
        force_exit();
    }
    progress::say("stopping: finishing writes and releasing locks");
}

fn force_exit() -> ! {
    let _no_more_work = EXIT.write();
    // Both lists stay locked, so that no other thread gets on with its work.
    let groups = locked(&PROCESS_GROUPS);
    let folders = locked(&TEMPORARY_FOLDERS);

    for group in groups.iter() {
        system::kill_process_group(*group);
    }
    for folder in folders.iter() {
        remove_folder(folder);
    }
    std::process::exit(INTERRUPTED_STATUS)
}

/// Deletes a temporary folder. A program that was just killed may still finish a write into it.
pub fn remove_folder(folder: &Path) {
    for _ in 0..REMOVAL_ATTEMPTS {
        if fs::remove_dir_all(folder).is_ok() || !folder.exists() {
            return;
        }
        thread::sleep(REMOVAL_PAUSE);
    }
}

/// Runs a short piece of work on the disk, for which even a forced exit waits. Calls must not nest.
pub fn uninterrupted<T>(work: impl FnOnce() -> io::Result<T>) -> io::Result<T> {
    defer();
    before_any_exit(work)
}

/// As [`uninterrupted`], but a signal still ends the process as soon as `work` is done.
pub fn before_any_exit<T>(work: impl FnOnce() -> T) -> T {
    let _no_exit = EXIT.read();
    work()
}

/// Has a forced exit delete a folder, since it runs no destructors.
pub fn delete_on_exit(folder: &Path) {
    catch_signals();
    locked(&TEMPORARY_FOLDERS).insert(folder.to_owned());
}

/// Takes back [`delete_on_exit`].
pub fn forget_folder(folder: &Path) {
    locked(&TEMPORARY_FOLDERS).remove(folder);
}

/// Has a forced exit end a process group.
pub fn kill_on_exit(group: u32) {
    catch_signals();
    locked(&PROCESS_GROUPS).insert(group);
}

/// Takes back [`kill_on_exit`].
pub fn forget_process(group: u32) {
    locked(&PROCESS_GROUPS).remove(&group);
}

pub fn was_interrupted() -> bool {
    SIGNALS.load(Ordering::SeqCst) > 0
}

/// Fails if a stop was asked for. Call it before a write that has not begun yet.
pub fn check() -> Result<()> {
    ensure!(!was_interrupted(), "interrupted, so it was not written");
    Ok(())
}
