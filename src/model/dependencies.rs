//! What a root runs: its tool, providers, remote modules and backend, and the releases that wrote its states.
//!
//! Nothing here holds a credential. A backend is known by its kind alone.

use std::collections::BTreeSet;

use rayon::prelude::*;
use serde::Serialize;

use super::root::Root;
use super::whole::Model;
use crate::config::backend::BackendConfig;
use crate::config::file::ModuleCall;
use crate::config::names::is_local_source;
use crate::config::pins::Pin;
use crate::value::addr::{RemoteSource, SourceName};
use crate::value::constraint::{Constraint, Dialect};
use crate::value::memo::Memo;
use crate::value::release::Tool;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Tool,
    Provider,
    Module,
    Backend,
    State,
}

/// Its fields are those of a row of the inventory.
#[derive(PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
pub struct Dependency {
    pub kind: Kind,
    /// For a state, its workspace, after its environment if it has one.
    pub name: String,
    pub constraint: Option<String>,
    /// The one that is pinned, locked or installed, or that wrote the state.
    pub version: Option<String>,
    pub locking: Option<&'static str>,
    pub objects: Option<usize>,
}

/// By a call's source and version. Thousands of calls share a few dozen of those.
type SourceNames<'a> = Memo<(&'a str, Option<&'a str>, Tool), Option<SourceName>>;

impl Kind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Tool => "tool",
            Self::Provider => "provider",
            Self::Module => "module",
            Self::Backend => "backend",
            Self::State => "state",
        }
    }
}

impl Dependency {
    fn new(kind: Kind, name: String) -> Self {
        Self {
            kind,
            name,
            constraint: None,
            version: None,
            locking: None,
            objects: None,
        }
    }

    /// The best that is known of its version, or for a backend its locking.
    pub fn label(&self) -> &str {
        let known = self
            .version
            .as_deref()
            .or(self.constraint.as_deref())
            .or(self.locking);
        known.unwrap_or(if self.kind == Kind::State {
            "not known"
        } else {
            "not pinned"
        })
    }
}

impl Model {
    /// Those of each root, in the order of their kinds and names, and each once.
    pub fn dependencies(&self, roots: &[&Root]) -> Vec<BTreeSet<Dependency>> {
        let names = SourceNames::default();
        let of_root = |root| {
            let mut found = BTreeSet::from([self.tool_of(root)]);
            found.extend(providers_of(root));
            found.extend(modules_of(root, &names));
            found.extend(backends_of(root));
            found.extend(self.stored_by(root));
            found
        };
        roots.par_iter().copied().map(of_root).collect()
    }

    /// Those of the jobs that are sure to run it. None runs a reusable module.
    pub fn job_pins<'a>(&'a self, root: &'a Root) -> impl Iterator<Item = &'a Pin> {
        self.jobs.pins_in(&root.dir).filter(|_| !root.is_library())
    }

    fn tool_of(&self, root: &Root) -> Dependency {
        let pins = root.pins.iter().chain(self.job_pins(root));
        let pin = pins.min_by_key(|pin| pin.tool != root.tool);
        let required = root.required_versions();
        let exact = required.is_exact().then(|| required.lowest()).flatten();

        Dependency {
            version: pin
                .map(Pin::label)
                .or(exact.map(|version| version.to_string())),
            constraint: written(&required),
            ..Dependency::new(
                Kind::Tool,
                pin.map_or(root.tool, |pin| pin.tool).to_string(),
            )
        }
    }

    fn stored_by<'a>(&'a self, root: &'a Root) -> impl Iterator<Item = Dependency> {
        self.planned_states(root).filter_map(|file| {
            let workspace = file.workspace.as_deref().unwrap_or(file.path.name());
            let name = match root.environment_of(file) {
                Some(environment) => format!("{}/{workspace}", environment.name),
                None => workspace.to_owned(),
            };
            Some(Dependency {
                version: file.writer().map(ToString::to_string),
                objects: Some(file.state()?.objects().count()),
                ..Dependency::new(Kind::State, name)
            })
        })
    }
}

impl Root {
    /// Every `required_version` in its modules, and Terragrunt's constraint, as one.
    pub fn required_versions(&self) -> Constraint {
        let in_modules = self
            .tree
            .nodes
            .iter()
            .flat_map(|node| node.module.all_core_constraints());
        let of_unit = self.unit.iter().flat_map(|unit| &unit.version_constraint);
        let valid = in_modules
            .chain(of_unit)
            .filter_map(|written| written.value.as_ref().ok());
        Constraint::all(Dialect::Core, valid)
    }

    /// None unless Terragrunt runs it from a remote source.
    pub fn source_name(&self) -> Option<SourceName> {
        let text = self.unit.as_ref()?.source.as_ref()?.value.as_deref().ok()?;
        let (source, version) = RemoteSource::parse_terragrunt(text, self.tool.registry())
            .filter(|_| !text.starts_with(['.', '/']))?;
        Some(SourceName::of(Some(source), version.as_deref(), self.tool))
    }
}

/// None for a local module, and where the source is computed.
pub fn source_name(call: &ModuleCall, tool: Tool) -> Option<SourceName> {
    let text = call
        .source
        .as_deref()
        .filter(|text| !is_local_source(text))?;
    Some(SourceName::of(
        RemoteSource::parse(text, tool),
        call.version.as_deref(),
        tool,
    ))
}

fn written(constraint: &Constraint) -> Option<String> {
    (!constraint.is_empty()).then(|| constraint.to_string())
}

fn providers_of(root: &Root) -> impl Iterator<Item = Dependency> {
    root.needs.keys().map(|provider| Dependency {
        constraint: written(&root.constraint(provider)),
        version: root
            .lock_entry(provider)
            .map(|entry| entry.version.to_string()),
        ..Dependency::new(
            Kind::Provider,
            provider.on_registry_of(Tool::Terraform).short(),
        )
    })
}

/// Only the calls in the user's own code count, since only those can be changed.
fn modules_of<'a>(root: &'a Root, names: &SourceNames<'a>) -> impl Iterator<Item = Dependency> {
    let own = root
        .tree
        .calls()
        .filter(|call| !root.tree.nodes[call.caller].is_remote);
    let called = own.filter_map(|call| {
        let block = call.block;
        let key = (
            block.source.as_deref()?,
            block.version.as_deref(),
            root.tool,
        );
        Some((
            names.get(key, || source_name(block, root.tool))?,
            call.callee,
        ))
    });
    let of_unit = root.source_name().map(|name| (name, Some(0)));

    called.chain(of_unit).map(|(name, callee)| {
        let mut read = root
            .tree
            .remote_calls
            .iter()
            .filter(|call| Some(call.callee) == callee);
        let installed = read.find_map(|call| call.version.as_ref());
        Dependency {
            version: name.version.or(installed.map(ToString::to_string)),
            constraint: name.constraint,
            ..Dependency::new(Kind::Module, name.source)
        }
    })
}

fn backends_of(root: &Root) -> impl Iterator<Item = Dependency> {
    let named = root
        .backends_in_use()
        .map(|(_, backend)| (backend.kind.as_str(), locking_of(root, backend)));
    let implied = root.backend.is_none().then_some(match root.state_not_read {
        Some(_) => ("not known", "not known"),
        None => ("local", "built in"),
    });

    named.chain(implied).map(|(kind, locking)| Dependency {
        locking: Some(locking),
        ..Dependency::new(Kind::Backend, kind.to_owned())
    })
}

/// A block that leaves the state's place to `-backend-config` may leave its lock there too.
fn locking_of(root: &Root, backend: &BackendConfig) -> &'static str {
    let is_on = |name| backend.get(name).map(|value| value.as_bool());
    let has_table = backend.sets_all(&["dynamodb_table"]) || backend.sets_all(&["lock_table"]);

    match (backend.kind.as_str(), is_on("use_lockfile")) {
        ("s3", Some(Some(true))) if has_table => "DynamoDB and lock file",
        ("s3", Some(Some(true))) => "lock file",
        ("s3", _) if has_table => "DynamoDB",
        ("s3", Some(None)) => "not known",
        ("http", _) if backend.sets_all(&["lock_address"]) => "lock address",
        ("s3" | "http", _) if root.may_have_other_states || backend.arguments.is_empty() => {
            "not known"
        }
        ("s3" | "http", _) => "none",
        ("consul", _) if is_on("lock") == Some(Some(false)) => "none",
        ("oss", _) if !backend.sets_all(&["tablestore_table"]) => "none",
        ("artifactory" | "etcd", _) => "none",
        _ => "built in",
    }
}
