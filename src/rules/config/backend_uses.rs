//! Gathers the backend settings that a root's release will check: its own, the cached ones, and
//! those of its `terraform_remote_state` data sources.
//!
//! The cached backend is what the last `init` saved in `.terraform/terraform.tfstate`. That file
//! may hold credentials, so it is never quoted, and it belongs to Terraform, so it is never edited.
//! The backend of a called module is not among them, since Terraform ignores it.

use super::feature_uses::CALLED_FOLDER;
use crate::config::backend::{Argument, BackendConfig};
use crate::config::file::RemoteState;
use crate::config::module::Module;
use crate::model::finding::{Finding, Location, Severity};
use crate::model::root::Root;
use crate::syntax::eval::Value;
use crate::value::edit::Edit;
use crate::value::source::Span;

/// The name that the `azurerm` backend also had until Terraform 1.3.
pub const OLD_AZURE_NAME: &str = "azure";

pub struct BackendUse<'a> {
    pub root: &'a Root,
    pub config: &'a BackendConfig,
    /// Set if the settings are those of a data source.
    pub data_source: Option<&'a RemoteState>,
    /// What may keep Terraform from checking the settings, in the words of a report.
    pub guard: Option<&'static str>,
}

/// An argument that is set, with the place at which to report it.
pub struct SetArgument<'a> {
    pub name: &'a str,
    pub argument: &'a Argument,
    /// Its name, or the backend's header if it is not written in a file.
    pub span: &'a Span,
}

pub fn all(root: &Root) -> Vec<BackendUse<'_>> {
    // Cached arguments were merged into a backend of the same kind when it was loaded.
    let kind = root.backend.as_ref().map(|backend| &backend.kind);
    let cached = root
        .cached_backend
        .iter()
        .filter(|cached| Some(&cached.kind) != kind);

    let mut uses = Vec::new();
    for config in root.backends().chain(cached) {
        let guard = root.is_also_called.then_some(CALLED_FOLDER);
        uses.push(BackendUse {
            root,
            config,
            data_source: None,
            guard,
        });
    }

    let called = &root.tree.nodes[..root.tree.called];
    for (index, node) in called.iter().enumerate() {
        for data_source in node
            .module
            .files
            .iter()
            .flat_map(|file| &file.remote_states)
        {
            uses.push(BackendUse {
                root,
                config: &data_source.backend,
                data_source: Some(data_source),
                guard: guard_of(root, index, data_source),
            });
        }
    }
    uses
}

fn guard_of(root: &Root, node: usize, data_source: &RemoteState) -> Option<&'static str> {
    if may_be_overridden(&root.tree.nodes[node].module, data_source) {
        return Some("a data source that an override file may change");
    }
    if data_source.is_constant {
        return None;
    }

    let always_present = root.tree.reached_from(0, |call| call.repetition.is_none());
    let may_be_absent = data_source.may_be_absent || !always_present.contains(&node);
    may_be_absent.then_some("a data source that may have no instances")
}

fn may_be_overridden(module: &Module, data_source: &RemoteState) -> bool {
    module.files.iter().any(|file| {
        file.is_override
            && file.source.path != data_source.backend.span.source.path
            && file.source.text.contains(&data_source.name)
    })
}

impl<'a> BackendUse<'a> {
    /// The kind under which the table lists its arguments.
    pub fn kind(&self) -> &'a str {
        match self.config.kind.as_str() {
            OLD_AZURE_NAME => "azurerm",
            other => other,
        }
    }

    /// The arguments that reach Terraform. The cached backend also lists those that are not set,
    /// and Terragrunt keeps a gcs `project` to itself.
    pub fn arguments(&self) -> Vec<SetArgument<'a>> {
        let mut arguments = Vec::new();

        for (name, argument) in &self.config.arguments {
            let written = argument.written.as_ref();
            let span = written.map_or(&self.config.span, |spans| &spans.name);
            let set = SetArgument {
                name,
                argument,
                span,
            };

            let is_unset = argument.value == Value::Null && !self.is_in_configuration(&set);
            let is_terragrunts = self.root.unit.is_some() && name == "project" && written.is_none();
            if !is_unset && !is_terragrunts {
                arguments.push(set);
            }
        }
        arguments
    }

    /// Whether an argument is written in the backend's own block or data source.
    pub fn is_in_configuration(&self, set: &SetArgument) -> bool {
        let is_in_root_module = self.root.module().contains(&set.span.source.path);
        set.argument.written.is_some() && (self.data_source.is_some() || is_in_root_module)
    }

    pub fn is_cached(&self, span: &Span) -> bool {
        let cached = self.root.cached_backend.as_ref();
        cached.is_some_and(|cached| cached.span.source.path == span.source.path)
    }

    /// The fixes are written in the native syntax, so JSON files are not edited either.
    pub fn is_editable(&self, span: &Span) -> bool {
        !self.is_cached(span) && !span.is_json()
    }

    /// The location of a span. Its line is not shown if it is in the cached backend, or if it names
    /// an argument of a `backend` block that is no constant, and so may be a credential that lacks its quotes.
    pub fn location(&self, span: &Span) -> Location {
        let has_bare_value = self.data_source.is_none()
            && self.config.arguments.values().any(|argument| {
                let written = argument.written.as_ref();
                !argument.value.is_known()
                    && written.is_some_and(|spans| {
                        spans.name.range == span.range && !spans.value.text().starts_with('"')
                    })
            });

        if self.is_cached(span) || has_bare_value {
            Location::unquoted(span)
        } else {
            Location::from(span)
        }
    }

    /// A finding about something that the target refuses. `error` is what it prints for a `backend`
    /// block, and `in_data_source` what it prints for a data source. Each may be empty.
    pub fn refusal(
        &self,
        span: &Span,
        message: String,
        error: &str,
        in_data_source: &str,
    ) -> Finding {
        let severity = Severity::error_if(self.guard.is_none());
        let finding = Finding::new(severity, self.location(span), message);

        if let Some(guard) = self.guard {
            return finding.note(format!("it stands in {guard}, so a plan can still pass"));
        }
        if self.is_cached(span) {
            return finding.note(
                "only the last `init` recorded it, so it comes from -backend-config or an earlier \
                 block; correct that and run `init -reconfigure`",
            );
        }

        let (command, error) = match self.data_source {
            Some(_) => ("plan", in_data_source),
            // JSON, Terragrunt and -backend-config each have their own words for it.
            None if span.is_json() || !self.root.module().contains(&span.source.path) => {
                ("init", "")
            }
            None => ("init", error),
        };
        finding.note(match error {
            "" => format!("`{command}` fails"),
            _ => format!("`{command}` stops with \"{error}\""),
        })
    }

    /// A finding about a backend that the target does not have.
    pub fn refused_kind(&self, message: String) -> Finding {
        self.refusal(
            &self.config.span,
            message,
            "Unsupported backend type",
            INVALID_CONFIGURATION,
        )
    }

    /// A finding about an argument that the target does not have.
    pub fn refused_argument(&self, set: &SetArgument, message: String) -> Finding {
        let error = if set.argument.written.is_some() {
            "Unsupported argument"
        } else {
            ""
        };
        self.refusal(set.span, message, error, INVALID_CONFIGURATION)
    }
}

const INVALID_CONFIGURATION: &str = "Invalid backend configuration";

impl SetArgument<'_> {
    /// The edit that deletes it, together with the comma that may follow it in an object.
    pub fn deletion(&self) -> Option<Edit> {
        let written = self.argument.written.as_ref()?;
        let source = &written.name.source;

        let mut end = written.value.range.end;
        if let Some(rest) = source.text[end..].trim_start_matches(' ').strip_prefix(',') {
            end = source.text.len() - rest.len();
        }
        Some(Edit::delete(source.removal(written.name.range.start..end)))
    }
}
