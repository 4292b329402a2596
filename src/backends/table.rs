//! The table of remote backends whose states can be read and repaired in place.

use anyhow::{Result, bail};

use super::backend::{Backend, WriteOptions};
use super::s3::{self, S3Backend, S3Flags};
use super::url::RemoteUrl;
use crate::value::words::and;

struct BackendKind {
    /// The label of its `backend` block.
    name: &'static str,
    /// The scheme of its URLs on the command line.
    scheme: &'static str,
    /// Called for every run, so it must do no I/O.
    create: fn(&BackendOptions) -> Box<dyn Backend>,
}

const KINDS: &[BackendKind] = &[BackendKind {
    name: s3::NAME,
    scheme: s3::SCHEME,
    create: |options| Box::new(S3Backend::new(&options.s3, &options.writing)),
}];

/// What the command line says about remote backends.
pub struct BackendOptions {
    pub writing: WriteOptions,
    pub s3: S3Flags,
}

/// The backends of one run, in the order of the table.
pub struct Backends(Vec<Box<dyn Backend>>);

impl Backends {
    pub fn new(options: &BackendOptions) -> Self {
        Self(KINDS.iter().map(|kind| (kind.create)(options)).collect())
    }

    /// The backend for a block with this label, unless it is one that cannot be read.
    pub fn named(&self, name: &str) -> Option<&dyn Backend> {
        let index = KINDS.iter().position(|kind| kind.name == name)?;
        Some(&*self.0[index])
    }

    pub fn for_url(&self, url: &RemoteUrl) -> &dyn Backend {
        let index = KINDS.iter().position(|kind| kind.scheme == url.scheme);
        &*self.0[index.expect("a URL is only parsed for a scheme in the table")]
    }
}

/// Parses an input that has the form `SCHEME://...`.
pub fn parse_url(text: &str) -> Result<RemoteUrl> {
    let scheme = text.split("://").next();
    let Some(kind) = KINDS.iter().find(|kind| Some(kind.scheme) == scheme) else {
        let known = and(KINDS.iter().map(|kind| format!("{}://", kind.scheme)));
        bail!("only {known} addresses can be read; download the state and give the file");
    };
    RemoteUrl::parse(kind.scheme, text).map_err(anyhow::Error::msg)
}
