//! The table of remote backends whose states can be read and repaired in place.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::{Result, bail};

use super::azure::{self, AzureBackend};
use super::backend::{Backend, WriteOptions};
use super::gcs::{self, GcsBackend};
use super::hcp::{self, HcpBackend};
use super::http::{self, HttpBackend};
use super::s3::{self, S3Backend, S3Flags};
use super::url::RemoteUrl;
use super::versions::Extent;
use crate::hosts::Setups;
use crate::modules::Buckets;
use crate::value::addr::{HostedSource, Hosting};
use crate::value::words::and;

struct BackendKind {
    /// The labels of its `backend` block.
    names: &'static [&'static str],
    /// The scheme of its URLs on the command line.
    scheme: Option<&'static str>,
    /// Called for every run, so it must do no I/O.
    create: fn(&BackendOptions, &Arc<Setups>) -> Box<dyn Backend>,
}

const KINDS: &[BackendKind] = &[
    BackendKind {
        names: &[s3::NAME],
        scheme: Some(s3::SCHEME),
        create: |options, _| Box::new(S3Backend::new(&options.s3, &options.writing)),
    },
    BackendKind {
        names: &[azure::NAME],
        scheme: Some(azure::SCHEME),
        create: |options, _| Box::new(AzureBackend::new(&options.writing)),
    },
    BackendKind {
        names: &[gcs::NAME],
        scheme: Some(gcs::SCHEME),
        create: |options, _| Box::new(GcsBackend::new(&options.writing)),
    },
    BackendKind {
        names: &[http::NAME],
        scheme: None,
        create: |options, _| Box::new(HttpBackend::new(&options.writing)),
    },
    BackendKind {
        names: &hcp::NAMES,
        scheme: None,
        create: |options, setups| Box::new(HcpBackend::new(&options.writing, setups)),
    },
];

/// What the command line says about remote backends.
pub struct BackendOptions {
    pub writing: WriteOptions,
    pub s3: S3Flags,
}

/// The backends of one run, in the order of the table.
pub struct Backends(Vec<Box<dyn Backend>>);

impl Backends {
    pub fn new(options: &BackendOptions, setups: &Arc<Setups>) -> Self {
        Self(
            KINDS
                .iter()
                .map(|kind| (kind.create)(options, setups))
                .collect(),
        )
    }

    /// The backend for a block with this label, unless it is one that cannot be read.
    pub fn named(&self, name: &str) -> Option<&dyn Backend> {
        let index = KINDS.iter().position(|kind| kind.names.contains(&name))?;
        Some(&*self.0[index])
    }

    fn hosting(&self, source: &HostedSource) -> &dyn Backend {
        let name = if source.service == Hosting::S3 {
            s3::NAME
        } else {
            gcs::NAME
        };
        self.named(name).expect("both are in the table")
    }

    pub fn for_url(&self, url: &RemoteUrl) -> &dyn Backend {
        let index = KINDS
            .iter()
            .position(|kind| kind.scheme == Some(url.scheme));
        &*self.0[index.expect("a URL is only parsed for a scheme in the table")]
    }
}

impl Buckets for Backends {
    fn read(&self, source: &HostedSource, key: &str) -> Result<Vec<u8>> {
        let object = self.hosting(source).module_object(source, key)?;
        match source
            .parameter("version")
            .filter(|_| source.service == Hosting::S3)
        {
            Some(id) => Ok(object.version(&id, Extent::Whole)?.unwrap_or_default()),
            None => object.bytes(),
        }
    }

    fn sizes(&self, source: &HostedSource, prefix: &str) -> Result<BTreeMap<String, u64>> {
        self.hosting(source).module_sizes(source, prefix)
    }
}

/// Parses an input that has the form `SCHEME://...`.
pub fn parse_url(text: &str) -> Result<RemoteUrl> {
    let schemes = KINDS.iter().filter_map(|kind| kind.scheme);
    let written = text.split("://").next();

    let Some(scheme) = schemes.clone().find(|scheme| Some(*scheme) == written) else {
        let known = and(schemes.map(|scheme| format!("{scheme}://")));
        bail!(
            "only {known} addresses can be read; give the root's folder with --remote, or download the state and give the file"
        );
    };
    RemoteUrl::parse(scheme, text).map_err(anyhow::Error::msg)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::known::backends::READ_IN_PLACE;

    #[test]
    fn the_rules_and_the_command_line_know_every_kind() {
        let names: Vec<&str> = KINDS.iter().flat_map(|kind| kind.names).copied().collect();
        assert_eq!(names, READ_IN_PLACE);
    }
}
