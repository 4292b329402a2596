//! The result of evaluating a Terragrunt unit together with the files that it includes.
//!
//! A unit is a folder with a `terragrunt.hcl`, in which Terragrunt runs Terraform.

use std::collections::BTreeMap;
use std::path::PathBuf;

use crate::config::backend::BackendConfig;
use crate::config::file::WrittenConstraint;
use crate::config::unreadable::Unreadable;
use crate::value::addr::ProviderSource;
use crate::value::source::{Span, Spanned};

#[derive(Default)]
pub struct Unit {
    /// The module that it runs, from `terraform { source }`, or what kept that from being
    /// evaluated.
    pub source: Option<Spanned<Result<String, String>>>,
    /// The backend from `remote_state` or from a generated file.
    pub backend: Option<BackendConfig>,
    /// A `generate` block or attribute, if it has any. The generated file may require more providers.
    pub generate_span: Option<Span>,
    /// An `include` that could not be followed, and the reason.
    pub broken_include: Option<Spanned<String>>,
    /// Those of its own file and the included files that do not parse.
    pub unreadable: Vec<Unreadable>,
    /// The paths of the files that it includes.
    pub included: Vec<PathBuf>,
    /// The constraints from `terraform_version_constraint` and from generated files.
    pub core_constraints: Vec<WrittenConstraint>,
    /// The provider sources in generated files, by local name.
    pub provider_sources: BTreeMap<String, Spanned<ProviderSource>>,
}
