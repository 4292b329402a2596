//! The SDK's runtime and clients, which are made once and shared by all the states of a run.

use std::collections::BTreeMap;
use std::io;
use std::sync::{Arc, OnceLock};

use anyhow::{Error, Result, anyhow};
use aws_sdk_s3::config::SharedHttpClient;
use tokio::runtime::{Builder, Runtime};

use super::client::Clients;
use super::object::{Object, Table};
use super::versions;
use super::{identity, network, overwrite, read, write};
use crate::backends::backend::WriteOptions;
use crate::backends::s3::access::{Access, Network};
use crate::backends::s3::journal::Journal;
use crate::backends::s3::location::S3Location;
use crate::backends::store::LockAttempt;
use crate::backends::versions::{Extent, StoredVersion};
use crate::model::stored::Snapshot;
use crate::value::memo::Memo;

/// The runtime's own threads only drive sockets; the waiting is done by the callers' threads.
const RUNTIME_THREADS: usize = 2;

#[derive(Default)]
pub struct Sdk {
    runtime: OnceLock<io::Result<Runtime>>,
    http_clients: Memo<Network, Result<SharedHttpClient, String>>,
    clients: Memo<Arc<Access>, Result<Arc<Clients>, String>>,
}

/// `sharers`, in the methods that take it, are all the locations at which the roots of this run have
/// the same object, `location` included.
impl Sdk {
    /// The size of every object whose key starts with the key of `prefix`.
    pub fn list(&self, prefix: &S3Location) -> Result<BTreeMap<String, u64>> {
        self.object(prefix, &[])?.sizes_under_prefix()
    }

    pub fn first_bytes(&self, location: &S3Location) -> Result<Vec<u8>> {
        self.object(location, &[])?.first_bytes()
    }

    pub fn read(
        &self,
        location: &S3Location,
        sharers: &[S3Location],
        options: &WriteOptions,
    ) -> Result<Snapshot> {
        read::snapshot(
            &self.object(location, sharers)?,
            journal(location, options).as_ref(),
            options.shell,
        )
    }

    pub fn bytes(&self, location: &S3Location) -> Result<Vec<u8>> {
        Ok(read::fetch(&self.object(location, &[])?)?.bytes)
    }

    pub fn versions(&self, location: &S3Location) -> Result<Vec<StoredVersion>> {
        versions::list(&self.object(location, &[])?)
    }

    pub fn version(
        &self,
        location: &S3Location,
        id: &str,
        extent: Extent,
    ) -> Result<Option<Vec<u8>>> {
        versions::read(&self.object(location, &[])?, id, extent)
    }

    pub fn notes_for_plan(&self, location: &S3Location) -> Result<Vec<String>> {
        let object = self.object(location, &[])?;
        let account = object.account().map(|id| format!(", in the account {id}"));
        let credentials = identity::describe(&location.access);

        let mut notes = vec![format!(
            "it is written with {credentials}{}",
            account.unwrap_or_default()
        )];
        notes.extend(overwrite::possible_losses(&object));
        Ok(notes)
    }

    pub fn try_lock(
        &self,
        location: &S3Location,
        sharers: &[S3Location],
        options: &WriteOptions,
    ) -> Result<LockAttempt<'static>> {
        write::try_lock(
            self.object(location, sharers)?,
            journal(location, options),
            options,
        )
    }

    fn object(&self, location: &S3Location, sharers: &[S3Location]) -> Result<Object> {
        let mut tables: Vec<Table> = Vec::new();
        for sharer in sharers {
            if let Some(name) = &sharer.table
                && !tables.iter().any(|table| table.is_that_of(sharer))
            {
                tables.push(Table {
                    name: name.clone(),
                    location: sharer.clone(),
                    clients: self.clients(&sharer.access)?,
                });
            }
        }

        let location = S3Location {
            use_lockfile: sharers.iter().any(|sharer| sharer.use_lockfile),
            ..location.clone()
        };
        let clients = self.clients(&location.access)?;
        Object::new(location, tables, clients, self.runtime()?.handle().clone())
    }

    fn runtime(&self) -> Result<&Runtime> {
        let runtime = self.runtime.get_or_init(|| {
            Builder::new_multi_thread()
                .worker_threads(RUNTIME_THREADS)
                .enable_all()
                .build()
        });
        runtime
            .as_ref()
            .map_err(|error| anyhow!("the AWS client could not be started: {error}"))
    }

    fn clients(&self, access: &Arc<Access>) -> Result<Arc<Clients>> {
        let clients = self.clients.get(Arc::clone(access), || {
            self.connect(access).map_err(|error| format!("{error:#}"))
        });
        clients.map_err(Error::msg)
    }

    fn connect(&self, access: &Access) -> Result<Arc<Clients>> {
        let http = self.http_clients.get(access.network.clone(), || {
            network::http_client(&access.network).map_err(|error| format!("{error:#}"))
        });

        let clients = Clients::new(access, http.map_err(Error::msg)?);
        Ok(Arc::new(self.runtime()?.block_on(clients)?))
    }
}

fn journal(location: &S3Location, options: &WriteOptions) -> Option<Journal> {
    Some(Journal::of(options.backup_dir.as_ref()?, location))
}
