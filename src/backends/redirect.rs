//! States that come from stdin, and repairs that go to `--out` and leave their input alone.

use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result};

use super::local::LocalStore;
use super::{Locked, Receipt, Store};
use crate::io::files::{self, explain};
use crate::model::stored::Snapshot;
use crate::state::{self, lock_info::LockInfo};
use crate::value::hash::StateDigest;
use crate::value::limits::STATE_BYTES;
use crate::value::path::FilePath;

#[derive(Clone, PartialEq)]
pub enum Destination {
    Stdout,
    File(PathBuf),
}

impl Destination {
    pub fn write(&self, bytes: &[u8]) -> Result<()> {
        match self {
            Self::Stdout => io::stdout()
                .write_all(bytes)
                .and_then(|()| io::stdout().flush())
                .map_err(explain)
                .context("writing to stdout"),
            Self::File(path) => files::write_private(path, bytes)
                .with_context(|| format!("writing {}", path.display())),
        }
    }
}

pub fn read_stdin() -> Result<Vec<u8>> {
    files::read_all(io::stdin().lock(), 0, "a state", STATE_BYTES)
}

#[derive(Clone)]
pub enum Origin {
    Stdin(Arc<Vec<u8>>),
    File(FilePath),
}

impl Origin {
    pub fn bytes(&self) -> Result<Vec<u8>> {
        match self {
            Self::Stdin(bytes) => Ok(bytes.to_vec()),
            Self::File(path) => Ok(LocalStore(path.clone()).bytes()?.0),
        }
    }
}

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

    fn try_lock(&self) -> Result<Result<Box<dyn Locked + '_>, LockInfo>> {
        Ok(Ok(Box::new(self)))
    }
}

impl Locked for &Redirect {
    fn read(&mut self, _: &Snapshot) -> Result<Vec<u8>> {
        self.from.bytes()
    }

    /// The original stays where it is.
    fn back_up(&mut self, _: &[u8]) -> Result<()> {
        Ok(())
    }

    fn commit(&mut self, new: Vec<u8>, _: StateDigest) -> Result<Receipt> {
        self.to.write(&new).map(|()| Receipt::default())
    }
}
