//! Finds the one state that a `backend "http"` block names.

use std::sync::Arc;

use super::object::{Connections, HttpState};
use super::settings::Settings;
use crate::backends::backend::{
    Backend, ConfiguredBackend, Credentials, RemoteStore, Unlisted, WriteOptions,
};
use crate::backends::rest::RestStore;
use crate::config::names::DEFAULT_WORKSPACE;

pub struct HttpBackend {
    connections: Arc<Connections>,
    options: WriteOptions,
}

impl HttpBackend {
    pub fn new(options: &WriteOptions) -> Self {
        Self {
            connections: Arc::default(),
            options: options.clone(),
        }
    }
}

impl Backend for HttpBackend {
    fn deciding_arguments(&self) -> &'static [&'static str] {
        &["address", "lock_address", "unlock_address"]
    }

    fn credentials(&self, root: ConfiguredBackend) -> Credentials {
        match Settings::read(root.arguments()) {
            Ok(settings) if !settings.has_credentials() => {
                Credentials::Anonymous("set TF_HTTP_USERNAME and TF_HTTP_PASSWORD".into())
            }
            _ => Credentials::Found,
        }
    }

    fn workspace(
        &self,
        root: ConfiguredBackend,
        name: &str,
    ) -> Result<Arc<dyn RemoteStore>, String> {
        if name != DEFAULT_WORKSPACE {
            return Err("the http backend has no workspaces".into());
        }

        let state = HttpState::new(Settings::read(root.arguments())?, &self.connections);
        Ok(RestStore::shared(state, &self.options))
    }

    fn other_workspaces(&self, _: ConfiguredBackend) -> Result<Vec<String>, Unlisted> {
        Ok(Vec::new())
    }
}
