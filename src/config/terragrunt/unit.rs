//! The result of evaluating a Terragrunt unit together with the files that it includes.
//!
//! A unit is a folder with a `terragrunt.hcl`, in which Terragrunt runs Terraform.

use std::path::PathBuf;

use super::generated_file::GeneratedFile;
use crate::config::backend::BackendConfig;
use crate::config::file::WrittenConstraint;
use crate::config::names;
use crate::config::unreadable::Unreadable;
use crate::syntax::eval::Value;
use crate::value::addr::{GitSource, PackageSource, RemoteSource};
use crate::value::release::Tool;
use crate::value::source::Spanned;

#[derive(Default)]
pub struct Unit {
    /// The module that it runs, from `terraform { source }`, or what kept that from being
    /// evaluated.
    pub source: Option<Spanned<Result<String, String>>>,
    /// The backend from `remote_state`.
    pub backend: Option<BackendConfig>,
    /// Whether `remote_state` writes the `backend` block, and does not only fill it in.
    pub generates_backend: bool,
    /// Whether its `extra_arguments` may choose another state than the backend's own.
    pub sets_backend_by_arguments: bool,
    /// Whether its `extra_arguments` may give values to the module's variables.
    pub sets_variables_by_arguments: bool,
    /// Whether `include_in_copy` may bring hidden folders into Terragrunt's copy.
    pub copies_more: bool,
    /// The role that Terragrunt assumes before it starts Terraform.
    pub iam_role: Option<Value>,
    /// The files that it writes into the root module, in the order in which it does.
    pub generated: Vec<GeneratedFile>,
    /// Its `terraform_binary`, or what kept that from being evaluated.
    pub binary: Option<Result<String, String>>,
    /// Its `terraform_version_constraint`.
    pub version_constraint: Option<WrittenConstraint>,
    /// Whether Terragrunt works somewhere else than in the unit's `.terragrunt-cache`.
    pub has_other_cache: bool,
    /// An `include` that could not be followed, and the reason.
    pub broken_include: Option<Spanned<String>>,
    /// What else may shape the root module and was not worked out, each as a sentence.
    pub unknowns: Vec<Spanned<String>>,
    /// What makes Terragrunt stop, each as a sentence.
    pub refusals: Vec<Spanned<String>>,
    /// Those of its own file and the included files that do not parse.
    pub unreadable: Vec<Unreadable>,
    /// The paths of the files that it includes.
    pub included: Vec<PathBuf>,
}

impl Unit {
    /// Whether variables also get values from its `extra_arguments`, or from a file that it generates.
    pub fn gives_other_variables(&self) -> bool {
        let mut generated = self.generated.iter().flat_map(|file| &file.name);
        self.sets_variables_by_arguments || generated.any(|name| names::is_variable_file(name))
    }
    /// The part of its source after `//`, which is where Terraform runs in Terragrunt's copy.
    pub fn subfolder(&self) -> &str {
        let source = self
            .source
            .as_ref()
            .and_then(|source| source.value.as_deref().ok());
        let address = source
            .unwrap_or_default()
            .split('?')
            .next()
            .unwrap_or_default();

        let after_scheme = address.split_once("://").map_or(address, |(_, rest)| rest);
        let subfolder = after_scheme.split_once("//").map_or("", |(_, rest)| rest);
        subfolder.trim_start_matches('/')
    }

    /// That part, if the source is a git repository. It has no slash at either end.
    pub fn git_subfolder(&self) -> Option<&str> {
        self.git_source()?;
        Some(self.subfolder().trim_end_matches(['/', '.']))
    }

    /// Whether its source is a git repository at what seems to be a branch, and not a version or a commit.
    pub fn follows_a_branch(&self) -> bool {
        let is_fixed = |name: String| {
            let is_hash = name.len() >= 7 && name.chars().all(|c| c.is_ascii_hexdigit());
            is_hash || (name.contains('.') && name.ends_with(|c: char| c.is_ascii_digit()))
        };
        self.git_source()
            .is_some_and(|source| !source.reference.is_some_and(is_fixed))
    }

    fn git_source(&self) -> Option<GitSource> {
        let source = self.source.as_ref()?.value.as_deref().ok()?;
        match RemoteSource::parse_terragrunt(source, Tool::Terraform.registry())?
            .0
            .package
        {
            PackageSource::Git(repository) => Some(repository),
            _ => None,
        }
    }

    /// The tool that its `terraform_binary` names, if that is plain from the program's name.
    pub fn tool(&self) -> Option<Tool> {
        let binary = self.binary.as_ref()?.as_ref().ok()?;
        let program = binary.rsplit(['/', '\\']).next()?;

        [Tool::Tofu, Tool::Terraform]
            .into_iter()
            .find(|tool| program.contains(tool.command()))
    }
}
