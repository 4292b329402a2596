//! States in S3, with their locks and digests in DynamoDB, through the official SDK. Its runtime
//! starts with the first request, so a local run never pays for it.

mod client;
mod error;
mod locks;
mod object;
mod store;

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Once, OnceLock};

use anyhow::{Result, anyhow};
use tokio::runtime::Runtime;

use self::client::Clients;
use self::object::Object;
use crate::backends::s3::location::{Access, Location};
use crate::backends::{Listed, S3Options, Store};
use crate::io::progress::say;
use crate::value::memo::Memo;
use crate::value::source::decode;

pub struct S3 {
    options: S3Options,
    runtime: OnceLock<std::io::Result<Runtime>>,
    clients: Memo<Arc<Access>, Arc<Clients>>,
}

impl S3 {
    pub fn new(options: S3Options) -> Self {
        Self {
            options,
            runtime: OnceLock::new(),
            clients: Memo::default(),
        }
    }

    fn object(&self, location: &Location) -> Result<Object> {
        let runtime = self.runtime.get_or_init(|| {
            tokio::runtime::Builder::new_multi_thread()
                .worker_threads(2)
                .enable_all()
                .build()
        });
        let runtime = runtime
            .as_ref()
            .map_err(|error| anyhow!("the AWS client could not be started: {error}"))?;
        let clients = self.clients.get(Arc::clone(&location.access), || {
            Arc::new(runtime.block_on(Clients::new(&location.access)))
        });
        Object::new(location.clone(), clients, runtime.handle().clone())
    }

    pub fn store(&self, location: Location) -> Result<Box<dyn Store>> {
        Ok(Box::new(store::S3Store {
            object: self.object(&location)?,
            options: self.options.clone(),
        }))
    }

    /// Every object under `prefix` in the location's bucket.
    pub fn list(&self, location: &Location, prefix: &str) -> Result<Vec<Listed>> {
        self.object(location)?.list(prefix)
    }

    /// Whether the first bytes of an object could be those of a state.
    pub fn may_be_state(&self, location: &Location) -> Result<bool> {
        let head = self.object(location)?.head_bytes()?;
        let text = decode(&head);
        Ok(text.trim_start().starts_with('{')
            && ["\"version\"", "\"serial\""]
                .iter()
                .any(|field| text.contains(field)))
    }
}

static INTERRUPTS: AtomicUsize = AtomicUsize::new(0);

/// From here on Ctrl-C and SIGTERM only ask for a stop, so that locks are released and a written
/// object gets its digest. The third one ends the process at once.
fn defer_interrupts() {
    static INSTALL: Once = Once::new();
    INSTALL.call_once(|| {
        // It fails only if a handler is already there.
        let _ = ctrlc::set_handler(|| match INTERRUPTS.fetch_add(1, Ordering::SeqCst) {
            0 | 1 => say("stopping: finishing writes and releasing locks"),
            _ => std::process::exit(130),
        });
    });
}

pub fn was_interrupted() -> bool {
    INTERRUPTS.load(Ordering::SeqCst) > 0
}
