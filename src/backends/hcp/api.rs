//! One organization's part of the API: where that lies, its token, and its workspaces.
//!
//! A host's token is sent only to that host, or to the address in the user's own `host` block.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::{Context, Error, Result};
use serde::Deserialize;
use serde_json::Value;
use url::Url;

use super::settings::{Selection, Settings};
use crate::hosts::{Service, Setups, discover};
use crate::io::http::{Http, Reply, Request, escape_segment};
use crate::io::timeouts;
use crate::value::memo::Memo;
use crate::value::path::FilePath;
use crate::value::release::Tool;

pub const JSON_API: &str = "application/vnd.api+json";
/// The API answers 404 to whoever may not see something.
pub const NOT_VISIBLE: &str = "it does not exist, or the token may not see it";

/// What all the organizations of a run share.
pub struct Connection {
    client: Http,
    discovery: Http,
    setups: Arc<Setups>,
    /// The base of the API, by tool, host and service.
    bases: Memo<(Tool, String, Service), Result<Url, String>>,
}

pub struct Organization {
    pub settings: Settings,
    pub connection: Arc<Connection>,
}

/// A thing that the API describes, such as a workspace.
#[derive(Deserialize)]
pub struct Resource {
    pub id: String,
    pub attributes: Value,
    #[serde(default)]
    pub relationships: Value,
}

#[derive(Deserialize)]
pub struct Document<Data> {
    pub data: Data,
    #[serde(default)]
    meta: Value,
}

impl Resource {
    pub fn text(&self, attribute: &str) -> Option<&str> {
        self.attributes[attribute]
            .as_str()
            .filter(|text| !text.is_empty())
    }
}

impl Connection {
    pub fn new(setups: &Arc<Setups>) -> Self {
        Self {
            client: Http::default(),
            discovery: Http::new(timeouts::answer()),
            setups: Arc::clone(setups),
            bases: Memo::default(),
        }
    }

    fn find_base(&self, tool: Tool, host: &str, service: Service) -> Result<Url, String> {
        let setup = self.setups.of(tool);
        let found = discover(&self.discovery, &setup, host, service).map_err(|error| error.0)?;

        let origin = found.base.origin().ascii_serialization();
        if !found.is_configured && origin != format!("https://{host}") {
            return Err(format!(
                "{host} says that its API is at {origin}, to which its token is not sent; if that is right, \
                 give the address in a `host` block of the CLI configuration"
            ));
        }
        Ok(found.base)
    }
}

impl Organization {
    /// The page of a workspace, which is also its state's name in reports.
    pub fn path_of(&self, workspace: &str) -> FilePath {
        let Settings {
            host, organization, ..
        } = &self.settings;
        FilePath::remote(
            format!("https://{host}/app/{organization}/workspaces/{workspace}"),
            None,
        )
    }

    pub fn token(&self) -> Result<Option<String>> {
        let Settings {
            host, token, tool, ..
        } = &self.settings;
        match token {
            Some(token) => Ok(Some(token.clone())),
            None => self
                .connection
                .setups
                .of(*tool)
                .token(host)
                .map_err(|error| Error::msg(error.0)),
        }
    }

    fn base(&self) -> Result<Url> {
        let Settings {
            host,
            tool,
            service,
            ..
        } = &self.settings;
        let connection = &self.connection;
        let base = connection.bases.get((*tool, host.clone(), *service), || {
            connection.find_base(*tool, host, *service)
        });
        base.map_err(Error::msg)
    }

    /// The address in the API whose path has these parts.
    pub fn url(&self, parts: &[&str]) -> Result<Url> {
        let parts: Vec<String> = parts.iter().map(|part| escape_segment(part)).collect();
        Ok(self.base()?.join(&parts.join("/"))?)
    }

    /// An address that the API gave. It may be relative, and may lead to another host.
    pub fn resolve(&self, reference: &str) -> Result<Url> {
        let base = self.base()?;
        let url = base.join(reference).ok();
        url.filter(|url| url.scheme() == "https" || url.origin() == base.origin())
            .context("the server gave an address for the state that is not https")
    }

    pub fn send(&self, mut request: Request) -> Result<Reply> {
        if request.url.origin() == self.base()?.origin() {
            request = request.bearer(
                &self
                    .token()?
                    .context("there is no token; run `terraform login`")?,
            );
        }
        self.connection.client.send(request)
    }

    pub fn workspace(&self, name: &str) -> Result<Resource> {
        let url = self.url(&[
            "organizations",
            &self.settings.organization,
            "workspaces",
            name,
        ])?;
        let reply = self.send(Request::get("reading the workspace", url))?;
        Ok(visible(reply)?.json::<Document<_>>()?.data)
    }

    /// The names, as Terraform has them on this machine, of the workspaces that must be searched for.
    pub fn search(&self) -> Result<Vec<String>> {
        let url = self.url(&["organizations", &self.settings.organization, "workspaces"])?;
        let request = Request::get("listing the workspaces", url);

        let (request, prefix) = match &self.settings.selection {
            Selection::One { .. } => return Ok(Vec::new()),
            Selection::Prefix(prefix) => (request.query("search[name]", prefix), prefix.as_str()),
            Selection::Tagged { tags, project } => {
                let project = self.project_id(project.as_deref())?;
                (
                    with_tags(request, tags).query_if("filter[project][id]", project.as_deref()),
                    "",
                )
            }
        };

        // The search also finds the text in the middle of a name.
        let found = self.all_pages(&request)?;
        let names = found
            .iter()
            .filter_map(|workspace| workspace.text("name")?.strip_prefix(prefix));
        Ok(names.map(str::to_owned).collect())
    }

    /// Newest first.
    pub fn state_versions(&self, workspace: &str) -> Result<Vec<Resource>> {
        let request = Request::get(
            "listing the state's versions",
            self.url(&["state-versions"])?,
        )
        .query("filter[organization][name]", &self.settings.organization)
        .query("filter[workspace][name]", workspace);
        self.all_pages(&request)
    }

    /// Terraform would create a project that is missing, and find no workspace in it.
    fn project_id(&self, name: Option<&str>) -> Result<Option<String>> {
        let Some(name) = name else {
            return Ok(None);
        };
        let url = self.url(&["organizations", &self.settings.organization, "projects"])?;
        let request = Request::get("listing the projects", url).query("filter[names]", name);

        let mut projects = self.all_pages(&request)?.into_iter();
        let project = projects.find(|project| project.text("name") == Some(name));
        let project = project
            .with_context(|| format!("the project `{name}` was not found; {NOT_VISIBLE}"))?;
        Ok(Some(project.id))
    }

    fn all_pages(&self, request: &Request) -> Result<Vec<Resource>> {
        let mut resources = Vec::new();
        let mut number = 1;
        loop {
            let request = request.clone().query("page[size]", "100");
            let reply = self.send(request.query("page[number]", &number.to_string()))?;
            let page: Document<Vec<Resource>> = visible(reply)?.json()?;
            resources.extend(page.data);

            match page.meta["pagination"]["next-page"].as_u64() {
                Some(next) if next > number => number = next,
                _ => return Ok(resources),
            }
        }
    }
}

fn visible(reply: Reply) -> Result<Reply> {
    match reply.status() {
        401 => Err(reply.refusal(Some("the token is not valid; run `terraform login`"))),
        404 => Err(reply.refusal(Some(NOT_VISIBLE))),
        _ => reply.success(),
    }
}

/// A server from before tags had values ignores the filter, so the keys are searched for as well.
fn with_tags(mut request: Request, tags: &BTreeMap<String, Option<String>>) -> Request {
    let with_values = tags
        .iter()
        .filter_map(|(key, value)| Some((key, value.as_ref()?)));
    for (index, (key, value)) in with_values.enumerate() {
        request = request
            .query(&format!("filter[tagged][{index}][key]"), key)
            .query(&format!("filter[tagged][{index}][value]"), value);
    }

    let keys: Vec<&str> = tags.keys().map(String::as_str).collect();
    request.query("search[tags]", &keys.join(","))
}
