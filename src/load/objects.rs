//! Finds the states in S3: those of each root's backend, and those that `s3://` inputs stand for.

use std::sync::Arc;

use rayon::prelude::*;

use super::Loader;
use super::states::{Expectation, Wanted};
use crate::backends::Listed;
use crate::backends::s3::location::{Location, S3Url};
use crate::config::names::DEFAULT_WORKSPACE;
use crate::model::root::Root;
use crate::model::{Failure, Model};
use crate::value::path::FilePath;

/// A backup is someone's way back, and must stay as it is.
fn is_lock_or_backup(key: &str) -> bool {
    let mut endings = key.rsplit('/').next().unwrap_or(key).split('.').skip(1);
    key.ends_with('~')
        || !key.ends_with(".tfstate")
            && endings.any(|ending| ["tflock", "backup", "bak", "old", "orig"].contains(&ending))
}

impl Loader<'_> {
    fn list(&self, location: &Location, prefix: &str) -> Result<Arc<Vec<Listed>>, Failure> {
        let path = location.with_key(prefix.to_owned()).path();
        self.session.listings.get(path.clone(), || {
            self.session
                .s3
                .list(location, prefix)
                .map(Arc::new)
                .map_err(|error| Failure::new(&path, error))
        })
    }

    /// The objects of every root's S3 backend. A root whose state stays unread is given the reason.
    pub fn remote_states(&self, model: &mut Model) -> Vec<Wanted> {
        let of_root = |(index, root): (usize, &mut Root)| {
            let Some(backend) = root.backend.as_ref().filter(|backend| !backend.is_local()) else {
                return Vec::new();
            };
            let is_asked = self.options.remote && root.in_scope;
            let location = match self.s3_location(root).filter(|_| is_asked) {
                Some(Ok(location)) => location,
                other => {
                    root.state_not_read = Some(
                        other
                            .and_then(Result::err)
                            .unwrap_or(format!("it is in the {} backend", backend.kind)),
                    );
                    return Vec::new();
                }
            };
            let mut workspaces = vec![
                self.options
                    .workspace
                    .clone()
                    .unwrap_or(DEFAULT_WORKSPACE.into()),
            ];
            match self
                .options
                .workspace
                .is_none()
                .then(|| self.list(&location, &location.listing_prefix()))
            {
                Some(Ok(listed)) => workspaces.extend(
                    listed
                        .iter()
                        .filter_map(|object| location.workspace_at(&object.key))
                        .map(str::to_owned),
                ),
                Some(Err(failure)) => {
                    root.state_not_read = Some("its workspaces could not be listed".into());
                    self.disk.record(failure);
                }
                None => {
                    root.state_not_read = Some("--workspace leaves its other workspaces out".into())
                }
            }
            let wanted = |workspace: String| {
                let location = location.of_workspace(&workspace);
                let expectation = Expectation::Likely;
                Wanted {
                    path: location.path(),
                    location: Some(location),
                    root: Some(index),
                    workspace: Some(workspace),
                    in_scope: true,
                    expectation,
                }
            };
            workspaces.into_iter().map(wanted).collect()
        };
        let mut all = || {
            model
                .roots
                .par_iter_mut()
                .enumerate()
                .flat_map_iter(of_root)
                .collect()
        };
        if self.options.remote {
            self.session.on_s3_pool(all)
        } else {
            all()
        }
    }

    /// The objects that an `s3://` input stands for.
    pub fn objects(&self, url: &S3Url) -> Vec<(FilePath, Option<Location>, Expectation)> {
        let refuse = |error| {
            self.disk.fail(
                &FilePath::remote(format!("s3://{}/{}", url.bucket, url.key), None),
                error,
            )
        };
        let Ok(location) = self.session.location_of(url).map_err(refuse) else {
            return Vec::new();
        };
        if !url.is_prefix() {
            return vec![(location.path(), Some(location), Expectation::Named)];
        }
        let listed = self
            .list(&location, &url.key)
            .map_err(|failure| self.disk.record(failure))
            .unwrap_or_default();
        let candidates = listed
            .iter()
            .filter(|object| !object.key.ends_with('/') && !is_lock_or_backup(&object.key));
        let candidates = candidates.filter(|object| {
            !self
                .policy
                .scope
                .is_excluded(&self.options.naming.here.join(&object.key[url.key.len()..]))
        });
        let object = |object: &Listed| {
            let location = location.with_key(object.key.clone());
            let expectation = if object.key.ends_with(".tfstate") {
                Expectation::Likely
            } else {
                Expectation::Anything(object.size)
            };
            (location.path(), Some(location), expectation)
        };
        candidates.map(object).collect()
    }
}
