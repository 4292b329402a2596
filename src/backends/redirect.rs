//! States that come from stdin, and repairs that go to `--out` or stdout.
//!
//! The input is never written, so it needs neither a lock nor a backup.

use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result};

use super::local::LocalStore;
use super::store::{LockAttempt, Locked, Receipt, Store};
use crate::io::atomic;
use crate::io::backup::BackupPlace;
use crate::io::files::explain;
use crate::model::stored::Snapshot;
use crate::state;
use crate::value::hash::StateDigest;
use crate::value::path::FilePath;

/// Where the bytes of an input on this machine come from.
#[derive(Clone)]
pub enum Origin {
    /// All that was piped in. It is kept, because stdin cannot be read twice.
    Stdin(Arc<Vec<u8>>),
    File(FilePath),
}

impl Origin {
    pub fn bytes(&self) -> Result<Vec<u8>> {
        match self {
            Self::Stdin(bytes) => Ok(bytes.to_vec()),
            Self::File(path) => LocalStore(path.clone()).bytes(),
        }
    }
}

/// Where a repair goes if not back to its input.
#[derive(Clone, PartialEq)]
pub enum Destination {
    Stdout,
    File(PathBuf),
}

impl Destination {
    pub fn write(&self, bytes: &[u8]) -> Result<()> {
        match self {
            Self::Stdout => write_stdout(bytes)
                .map_err(explain)
                .context("writing to stdout"),
            Self::File(path) => atomic::write_private(path, bytes)
                .with_context(|| format!("writing {}", path.display())),
        }
    }
}

fn write_stdout(bytes: &[u8]) -> io::Result<()> {
    io::stdout().write_all(bytes)?;
    io::stdout().flush()
}

/// A store that reads from one place and writes to another.
pub struct Redirect {
    pub from: Origin,
    pub to: Destination,
}

impl Store for Redirect {
    fn read(&self) -> Result<Snapshot> {
        match &self.from {
            Origin::Stdin(bytes) => Ok(Snapshot {
                document: state::parse(bytes),
                holder: None,
                remote: None,
            }),
            Origin::File(path) => LocalStore(path.clone()).read(),
        }
    }

    fn bytes(&self) -> Result<Vec<u8>> {
        self.from.bytes()
    }

    fn try_lock(&self) -> Result<LockAttempt<'_>> {
        Ok(LockAttempt::Taken(Box::new(self)))
    }
}

impl Locked for &Redirect {
    fn read(&mut self, _: &Snapshot) -> Result<Vec<u8>> {
        self.from.bytes()
    }

    /// The original stays where it is.
    fn back_up(&mut self, _: &[u8], _: Option<&BackupPlace>) -> Result<()> {
        Ok(())
    }

    fn commit(&mut self, new: Vec<u8>, _: StateDigest) -> Result<Receipt> {
        self.to.write(&new)?;
        Ok(Receipt::default())
    }
}
