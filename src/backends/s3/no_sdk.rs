//! Takes the place of the S3 backend in a build without the `s3` feature, and says so.

use anyhow::{Result, bail};

use crate::backends::s3::location::Location;
use crate::backends::{Listed, S3Options, Store};

const ABSENT: &str =
    "this build has no S3 support; install terraform-doctor with its default features";

pub struct S3;

impl S3 {
    pub fn new(_: S3Options) -> Self {
        Self
    }

    pub fn store(&self, _: Location) -> Result<Box<dyn Store>> {
        bail!(ABSENT)
    }

    pub fn list(&self, _: &Location, _: &str) -> Result<Vec<Listed>> {
        bail!(ABSENT)
    }

    pub fn may_be_state(&self, _: &Location) -> Result<bool> {
        bail!(ABSENT)
    }
}

pub fn was_interrupted() -> bool {
    false
}
