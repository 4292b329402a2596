//! Works out which remote state a downloaded file is a copy of. It opens no connection.

use std::env;
use std::sync::Arc;

use anyhow::{Result, ensure};

use super::arguments::StateArgs;
use crate::backends::{RemoteStore, RemoteUrl};
use crate::config::names::DEFAULT_WORKSPACE;
use crate::load::Session;

pub enum UploadTarget {
    Known(Arc<dyn RemoteStore>),
    /// Neither `--s3-location` nor the backend of `--config-dir` names a place that we can upload to.
    NotConfigured,
    /// There is such a backend, but its place cannot be worked out, for this reason.
    Unresolved(String),
}

pub fn upload_target(arguments: &StateArgs, session: &Session) -> Result<UploadTarget> {
    let configured = session.config_dir_backend();
    if let Some(url) = given_location(arguments)? {
        let store = session.backends().for_url(url).state_at(url, configured)?;
        return Ok(UploadTarget::Known(store));
    }

    let Some(configured) = configured else {
        return Ok(UploadTarget::NotConfigured);
    };
    let Some(backend) = session.backends().named(&configured.config.kind) else {
        return Ok(UploadTarget::NotConfigured);
    };
    Ok(
        match backend.workspace(configured, &workspace_of_download(arguments)) {
            Ok(store) => UploadTarget::Known(store),
            Err(why) => UploadTarget::Unresolved(why),
        },
    )
}

/// The state that `--s3-location` names.
pub fn given_location(arguments: &StateArgs) -> Result<Option<&RemoteUrl>> {
    let url = arguments.s3_location.as_ref();
    ensure!(
        !url.is_some_and(RemoteUrl::is_prefix),
        "--s3-location needs the key of the state, as in s3://bucket/key"
    );
    Ok(url)
}

/// `--workspace`, else `TF_WORKSPACE` as for Terraform itself, else `default`.
pub fn workspace_of_download(arguments: &StateArgs) -> String {
    let selected = env::var("TF_WORKSPACE")
        .ok()
        .filter(|name| !name.is_empty());
    arguments
        .workspace
        .clone()
        .or(selected)
        .unwrap_or(DEFAULT_WORKSPACE.into())
}
