//! The SDK's runtime and clients, which are made once and shared by all the states of a run.

use std::collections::BTreeMap;
use std::io;
use std::sync::{Arc, OnceLock};

use anyhow::{Result, anyhow};
use tokio::runtime::{Builder, Runtime};

use super::client::Clients;
use super::object::Object;
use super::{read, write};
use crate::backends::backend::WriteOptions;
use crate::backends::s3::access::Access;
use crate::backends::s3::journal::Journal;
use crate::backends::s3::location::S3Location;
use crate::backends::store::LockAttempt;
use crate::model::stored::Snapshot;
use crate::value::memo::Memo;

/// The runtime's own threads only drive sockets; the waiting is done by the callers' threads.
const RUNTIME_THREADS: usize = 2;

#[derive(Default)]
pub struct Sdk {
    runtime: OnceLock<io::Result<Runtime>>,
    clients: Memo<Arc<Access>, Arc<Clients>>,
}

impl Sdk {
    /// The size of every object whose key starts with the key of `prefix`.
    pub fn list(&self, prefix: &S3Location) -> Result<BTreeMap<String, u64>> {
        self.object(prefix)?.sizes_under_prefix()
    }

    pub fn first_bytes(&self, location: &S3Location) -> Result<Vec<u8>> {
        self.object(location)?.first_bytes()
    }

    pub fn read(&self, location: &S3Location, options: &WriteOptions) -> Result<Snapshot> {
        read::snapshot(&self.object(location)?, journal(location, options).as_ref())
    }

    pub fn try_lock(
        &self,
        location: &S3Location,
        options: &WriteOptions,
    ) -> Result<LockAttempt<'static>> {
        write::try_lock(self.object(location)?, journal(location, options), options)
    }

    fn object(&self, location: &S3Location) -> Result<Object> {
        let runtime = self
            .runtime
            .get_or_init(|| {
                Builder::new_multi_thread()
                    .worker_threads(RUNTIME_THREADS)
                    .enable_all()
                    .build()
            })
            .as_ref()
            .map_err(|error| anyhow!("the AWS client could not be started: {error}"))?;

        let access = &location.access;
        let clients = self.clients.get(Arc::clone(access), || {
            Arc::new(runtime.block_on(Clients::new(access)))
        });
        Object::new(location.clone(), clients, runtime.handle().clone())
    }
}

fn journal(location: &S3Location, options: &WriteOptions) -> Option<Journal> {
    Some(Journal::of(options.backup_dir.as_ref()?, location))
}
