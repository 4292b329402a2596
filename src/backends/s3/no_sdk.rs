//! Takes the place of `sdk/` in a build without the `s3` feature. Every request fails and says why.

use std::collections::BTreeMap;

use anyhow::{Result, bail};

use super::location::S3Location;
use crate::backends::backend::WriteOptions;
use crate::backends::store::LockAttempt;
use crate::backends::versions::{Extent, StoredVersion};
use crate::model::stored::Snapshot;

const ABSENT: &str =
    "this build has no S3 support; install terraform-doctor with its default features";

#[derive(Default)]
pub struct Sdk {}

impl Sdk {
    pub fn list(&self, _: &S3Location) -> Result<BTreeMap<String, u64>> {
        bail!(ABSENT)
    }

    pub fn first_bytes(&self, _: &S3Location) -> Result<Vec<u8>> {
        bail!(ABSENT)
    }

    pub fn bytes(&self, _: &S3Location) -> Result<Vec<u8>> {
        bail!(ABSENT)
    }

    pub fn versions(&self, _: &S3Location) -> Result<Vec<StoredVersion>> {
        bail!(ABSENT)
    }

    pub fn version(&self, _: &S3Location, _: &str, _: Extent) -> Result<Option<Vec<u8>>> {
        bail!(ABSENT)
    }

    pub fn notes_for_plan(&self, _: &S3Location) -> Result<Vec<String>> {
        bail!(ABSENT)
    }

    pub fn read(&self, _: &S3Location, _: &[S3Location], _: &WriteOptions) -> Result<Snapshot> {
        bail!(ABSENT)
    }

    pub fn try_lock(
        &self,
        _: &S3Location,
        _: &[S3Location],
        _: &WriteOptions,
    ) -> Result<LockAttempt<'static>> {
        bail!(ABSENT)
    }
}

pub fn is_denied(_: &anyhow::Error) -> bool {
    false
}
