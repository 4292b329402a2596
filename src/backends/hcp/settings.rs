//! Reads the arguments of a `remote` backend or a `cloud` block, and the variables that stand in for them.

use std::collections::BTreeMap;

use crate::backends::arguments::{ArgumentReader, variable};
use crate::backends::backend::ConfiguredBackend;
use crate::config::names::DEFAULT_WORKSPACE;
use crate::hosts::Service;
use crate::syntax::eval::Value;
use crate::value::addr::parse_host;
use crate::value::release::Tool;

const CLOUD: &str = "cloud";
/// The label of the `backend` block, and the name of the block that followed it.
pub const NAMES: [&str; 2] = ["remote", CLOUD];

const DEFAULT_HOST: &str = "app.terraform.io";

/// It may hold a token, so it has no `Debug`.
pub struct Settings {
    pub host: String,
    pub organization: String,
    /// None if the CLI configuration is to give one.
    pub token: Option<String>,
    pub tool: Tool,
    pub service: Service,
    pub selection: Selection,
}

/// Which of the organization's workspaces are a root's.
pub enum Selection {
    One {
        /// What Terraform calls it on this machine.
        local: String,
        remote: String,
    },
    /// On this machine, their names lack the prefix.
    Prefix(String),
    Tagged {
        /// A tag from a list has no value.
        tags: BTreeMap<String, Option<String>>,
        project: Option<String>,
    },
}

impl Settings {
    pub fn read(root: ConfiguredBackend) -> Result<Self, String> {
        let arguments = root.arguments();
        let is_cloud = root.config.kind == CLOUD;

        let (host, organization) = if is_cloud {
            let organization =
                arguments.text_or_variable("organization", &["TF_CLOUD_ORGANIZATION"])?;
            (
                arguments.text_or_variable("hostname", &["TF_CLOUD_HOSTNAME"])?,
                organization
                    .ok_or("the `cloud` block has no `organization`; set TF_CLOUD_ORGANIZATION")?,
            )
        } else {
            (
                arguments.text(&["hostname"])?,
                arguments.required("organization")?,
            )
        };

        // JSON, and the backend that `init` cached, may have a list of one for the block.
        let workspaces = match arguments.value(&["workspaces"])? {
            Some(Value::List(blocks)) => blocks.first(),
            block => block,
        };
        let workspaces = workspaces.map_or(ArgumentReader::EMPTY, ArgumentReader::Object);

        Ok(Self {
            host: parse_host(host.as_deref().unwrap_or(DEFAULT_HOST))
                .map_err(|_| "`hostname` is not a host name")?,
            organization,
            token: arguments.text(&["token"])?,
            tool: root.tool,
            service: if is_cloud {
                Service::Cloud
            } else {
                Service::Remote
            },
            selection: if is_cloud {
                Selection::of_cloud(workspaces)?
            } else {
                Selection::of_remote(workspaces)?
            },
        })
    }
}

impl Selection {
    fn of_remote(workspaces: ArgumentReader) -> Result<Self, String> {
        if let Some(remote) = workspaces.text(&["name"])? {
            let local = DEFAULT_WORKSPACE.to_owned();
            return Ok(Self::One { local, remote });
        }
        let prefix = workspaces.text(&["prefix"])?;
        prefix.map(Self::Prefix).ok_or_else(|| {
            "the backend has no `workspaces`; give them with --backend-config".into()
        })
    }

    fn of_cloud(workspaces: ArgumentReader) -> Result<Self, String> {
        let tags: BTreeMap<_, _> = if let Some(Value::Object(_)) = workspaces.value(&["tags"])? {
            let tags = workspaces.map(&["tags"])?.into_iter();
            tags.map(|(key, value)| (key, Some(value))).collect()
        } else {
            let tags = workspaces.list(&["tags"])?.into_iter();
            tags.map(|key| (key, None)).collect()
        };
        if !tags.is_empty() {
            let project = workspaces.text_or_variable("project", &["TF_CLOUD_PROJECT"])?;
            return Ok(Self::Tagged { tags, project });
        }

        let name = workspaces
            .text(&["name"])?
            .or_else(|| variable("TF_WORKSPACE"))
            .ok_or("the `cloud` block names no workspace; set TF_WORKSPACE")?;
        Ok(Self::One {
            local: name.clone(),
            remote: name,
        })
    }

    /// The name in the organization of the workspace that Terraform calls `local`.
    pub fn remote_name(&self, local: &str) -> Result<String, String> {
        match self {
            Self::One {
                local: only,
                remote,
            } if only == local => Ok(remote.clone()),
            Self::One { local: only, .. } => Err(format!("its only workspace is `{only}`")),
            Self::Prefix(prefix) => Ok(format!("{prefix}{local}")),
            Self::Tagged { .. } => Ok(local.to_owned()),
        }
    }
}
