//! A client for Terraform's module registry protocol.
//!
//! A registry holds no modules itself. It lists their versions, and says where each one is. The
//! user's token goes to these two requests, and to a package only if the registry asks for that.

use std::sync::Arc;

use semver::Version;
use serde::Deserialize;
use url::Url;

use super::download::location_header;
use crate::hosts::{self, Service, Setups};
use crate::io::http::{Http, HttpError, HttpReply, resolve_url};
use crate::value::addr::RegistryModule;
use crate::value::constraint::parse_version;
use crate::value::memo::Memo;
use crate::value::release::Tool;

pub struct ModuleRegistries {
    http: Arc<Http>,
    setups: Arc<Setups>,
    /// The base URL of each host's module service.
    services: Memo<(String, Tool), Result<Url, HttpError>>,
    versions: Memo<(RegistryModule, Tool), Result<Vec<Version>, HttpError>>,
}

/// Where a registry says that a module is.
pub struct Location {
    /// A source as it is written, which may be relative to `given_at`.
    pub source: String,
    pub given_at: Url,
    /// Set if `source` is the plain URL of an archive that the registry serves itself.
    pub direct: Option<Direct>,
}

pub struct Direct {
    pub token: Option<String>,
}

/// The document `NAMESPACE/NAME/SYSTEM/versions`.
#[derive(Deserialize)]
struct VersionsJson {
    modules: Vec<ModuleJson>,
}

#[derive(Deserialize)]
struct ModuleJson {
    versions: Option<Vec<VersionJson>>,
}

#[derive(Deserialize)]
struct VersionJson {
    version: String,
}

/// The body of `NAMESPACE/NAME/SYSTEM/VERSION/download`, which only OpenTofu reads.
#[derive(Default, Deserialize)]
struct DownloadJson {
    location: Option<String>,
    use_registry_credentials: Option<bool>,
}

impl ModuleRegistries {
    pub fn new(http: Arc<Http>, setups: Arc<Setups>) -> Self {
        Self {
            http,
            setups,
            services: Memo::default(),
            versions: Memo::default(),
        }
    }

    /// The published versions of a module. Those that do not parse are left out.
    pub fn versions(&self, module: &RegistryModule, tool: Tool) -> Result<Vec<Version>, HttpError> {
        self.versions.get((module.clone(), tool), || {
            let url = self.url(module, tool, "versions")?;
            let token = self.token(module, tool);
            let Some(reply) = self.http.json::<VersionsJson>(&url, token.as_deref())? else {
                return Err(HttpError(format!("{} does not show it", module.host)));
            };

            let first = reply.body.modules.into_iter().next();
            let listed = first.and_then(|module| module.versions).unwrap_or_default();
            Ok(listed
                .iter()
                .filter_map(|entry| parse_version(&entry.version))
                .collect())
        })
    }

    pub fn location(
        &self,
        module: &RegistryModule,
        version: &Version,
        tool: Tool,
    ) -> Result<Location, HttpError> {
        let url = self.url(module, tool, &format!("{version}/download"))?;
        let token = self.token(module, tool);
        let no_location = HttpError(format!("{} does not say where it is", module.host));
        let Some(response) = self.http.get(&url, token.as_deref())? else {
            return Err(no_location);
        };

        let in_header = location_header(&response);
        let mut json = DownloadJson::default();
        if tool == Tool::Tofu && response.status() == reqwest::StatusCode::OK {
            json = serde_json::from_slice(&HttpReply::read(response)?.body)
                .map_err(|_| no_location.clone())?;
        }

        Ok(Location {
            source: json
                .location
                .filter(|text| !text.is_empty())
                .or(in_header)
                .ok_or(no_location)?,
            direct: json.use_registry_credentials.map(|is_wanted| Direct {
                token: token.filter(|_| is_wanted),
            }),
            given_at: url,
        })
    }

    /// As in Terraform, a module is asked for with no token if the credentials helper fails.
    fn token(&self, module: &RegistryModule, tool: Tool) -> Option<String> {
        self.setups.of(tool).token(&module.host).unwrap_or_default()
    }

    fn url(&self, module: &RegistryModule, tool: Tool, ending: &str) -> Result<Url, HttpError> {
        let host = &module.host;
        let base = self
            .services
            .get((host.clone(), tool), || self.discover(host, tool))?;
        resolve_url(&base, &format!("{}/{ending}", module.path))
    }

    fn discover(&self, host: &str, tool: Tool) -> Result<Url, HttpError> {
        let service = hosts::discover(&self.http, &self.setups.of(tool), host, Service::Modules)?;
        if service.base.scheme() != "https" && !service.is_configured {
            return Err(HttpError(format!(
                "{host} gives an address for its modules that is not https"
            )));
        }
        Ok(service.base)
    }
}
