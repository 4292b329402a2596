//! What all sources of providers share in a run: the HTTP clients, the hash cache, and the list of
//! look-ups that failed.

use std::collections::BTreeSet;
use std::fmt::Display;
use std::fs::File;
use std::path::Path;
use std::sync::Mutex;

use url::Url;

use super::package::{Allowance, copy_and_hash, hash_zip};
use super::unpacked::Unpacked;
use crate::io::cache::Cache;
use crate::io::http::{Http, HttpError, shown};
use crate::io::{progress, timeouts};
use crate::model::evidence::{LookupError, Package};
use crate::value::hash::PackageHash;
use crate::value::memo::locked;

pub type LookupResult<T> = Result<T, LookupError>;

/// A request that failed says nothing about what the source holds.
impl From<HttpError> for LookupError {
    fn from(error: HttpError) -> Self {
        Self::Unknown(error.0)
    }
}

pub struct Fetcher {
    /// For documents.
    pub http: Http,
    /// For zips, which may be slow to start.
    zip_http: Http,
    pub cache: Cache,
    failures: Mutex<BTreeSet<String>>,
}

impl Fetcher {
    pub fn new(cache_dir: Option<&Path>) -> Self {
        Self {
            http: Http::new(timeouts::answer()),
            zip_http: Http::new(timeouts::provider_silence()),
            cache: Cache::new(cache_dir),
            failures: Mutex::default(),
        }
    }

    /// Describes the look-ups that failed, and then whatever went wrong with the cache.
    pub fn notices(&self) -> Vec<String> {
        let mut notices: Vec<String> = locked(&self.failures).iter().cloned().collect();
        notices.extend(self.cache.notices());
        notices
    }

    /// Passes `result` on. If the source could not be asked, the reason is also kept as a notice,
    /// because there may be no finding that mentions it.
    pub fn note_failure<T>(&self, result: LookupResult<T>) -> LookupResult<T> {
        if let Err(LookupError::Unknown(why) | LookupError::NotFound(why)) = &result {
            locked(&self.failures).insert(why.clone());
        }
        result
    }

    pub fn download_package(
        &self,
        url: &Url,
        signed_zh: Option<&PackageHash>,
    ) -> LookupResult<Package> {
        let (file, zh) = self.download_zip(url, signed_zh)?;
        hash_zip(file, zh).map_err(|error| download_failed(url, format!("{error:#}")))
    }

    pub fn download_unpacked(
        &self,
        url: &Url,
        signed_zh: Option<&PackageHash>,
    ) -> LookupResult<(Unpacked, Package)> {
        let (file, zh) = self.download_zip(url, signed_zh)?;
        Unpacked::from_zip(file, zh).map_err(|error| download_failed(url, format!("{error:#}")))
    }

    /// Downloads a zip to a temporary file, and gives its own hash. No token is ever sent for a zip.
    ///
    /// A zip that does not have the hash `signed_zh` is refused before it is opened.
    fn download_zip(
        &self,
        url: &Url,
        signed_zh: Option<&PackageHash>,
    ) -> LookupResult<(File, PackageHash)> {
        let Some(response) = self.zip_http.download(url)? else {
            return Err(download_failed(url, "it is not there"));
        };

        let mut limit = Allowance::for_zip();
        let length = response.content_length();
        if let Some(length) = length {
            limit
                .check(length.into())
                .map_err(|error| download_failed(url, error))?;
        }

        let file_name = url.path().rsplit('/').next().unwrap_or_default();
        let bar = progress::download(file_name, length);
        let file = tempfile::tempfile().map_err(|error| download_failed(url, error))?;
        let sha256 = copy_and_hash(bar.wrap_read(response), &file, &mut limit)
            .map_err(|error| download_failed(url, error.root_cause()))?;

        let zh = PackageHash::zh(sha256);
        if signed_zh.is_some_and(|signed| *signed != zh) {
            return Err(LookupError::Corrupt(format!(
                "{} is not the zip in the signed SHA256SUMS",
                shown(url)
            )));
        }
        Ok((file, zh))
    }
}

fn download_failed(url: &Url, why: impl Display) -> LookupError {
    LookupError::Unknown(format!("the download of {} failed: {why}", shown(url)))
}
