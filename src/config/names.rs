//! The names that mean something to Terraform and OpenTofu, and which files of a folder each reads.
//!
//! Terraform reads only its own endings. OpenTofu reads both, but skips `main.tf` when there is a
//! `main.tofu` beside it.

use crate::value::release::Tool;

/// The endings of one kind of file, in native syntax and in JSON.
pub type Endings = [Ending; 2];

pub struct Ending {
    terraform: &'static str,
    /// The one that OpenTofu prefers to it.
    tofu: &'static str,
}

pub const CONFIGURATION: Endings = [
    Ending {
        terraform: ".tf",
        tofu: ".tofu",
    },
    Ending {
        terraform: ".tf.json",
        tofu: ".tofu.json",
    },
];
pub const TESTS: Endings = [
    Ending {
        terraform: ".tftest.hcl",
        tofu: ".tofutest.hcl",
    },
    Ending {
        terraform: ".tftest.json",
        tofu: ".tofutest.json",
    },
];

pub const LOCK_FILE: &str = ".terraform.lock.hcl";
pub const STATE_FILE: &str = "terraform.tfstate";
/// Where an `apply` leaves a state that it could not store in the backend.
pub const RECOVERY_STATE: &str = "errored.tfstate";
/// The folder in which `init` works, and the one with the local states of named workspaces.
pub const DATA_DIR: &str = ".terraform";
pub const WORKSPACE_DIR: &str = "terraform.tfstate.d";
/// How the files for `init -backend-config` are usually named.
pub const BACKEND_FILE_ENDINGS: [&str; 2] = [".tfbackend", ".backend"];
pub const DEFAULT_WORKSPACE: &str = "default";
pub const TERRAGRUNT: &str = "terragrunt.hcl";
/// The files that make a folder a unit, in the order in which Terragrunt looks for them.
pub const UNIT_FILES: [&str; 2] = ["terragrunt.hcl.json", TERRAGRUNT];
pub const TERRAGRUNT_CACHE: &str = ".terragrunt-cache";
/// The file from which Terragrunt generates units, and the folder in which it puts them.
pub const STACK_FILE: &str = "terragrunt.stack.hcl";
pub const STACK_FOLDER: &str = ".terragrunt-stack";

/// Whether either tool reads a file of this name as the kind that has these endings.
/// Both skip hidden files, such as the `._main.tf` that macOS leaves behind.
pub fn is_one_of(name: &str, endings: &Endings) -> bool {
    !name.starts_with('.')
        && endings
            .iter()
            .any(|Ending { terraform, tofu }| name.ends_with(terraform) || name.ends_with(tofu))
}

/// Whether the name has one of the endings that only OpenTofu reads.
pub fn is_tofu_only(name: &str) -> bool {
    CONFIGURATION
        .iter()
        .chain(&TESTS)
        .any(|ending| name.ends_with(ending.tofu))
}

/// Whether `tool` reads the file `name`. `exists` tells whether the same folder has another file.
pub fn is_read_by(tool: Tool, name: &str, exists: impl Fn(&str) -> bool) -> bool {
    match tool {
        Tool::Terraform => !is_tofu_only(name),
        Tool::Tofu => !has_tofu_variant(name, exists),
    }
}

fn has_tofu_variant(name: &str, exists: impl Fn(&str) -> bool) -> bool {
    CONFIGURATION
        .iter()
        .chain(&TESTS)
        .any(|Ending { terraform, tofu }| {
            name.strip_suffix(terraform)
                .is_some_and(|stem| exists(&format!("{stem}{tofu}")))
        })
}

/// Whether this is the name of an override file, such as `override.tf` or `dev_override.tf.json`.
pub fn is_override(name: &str) -> bool {
    let stem = name
        .trim_end_matches(".json")
        .rsplit_once('.')
        .map_or(name, |(stem, _)| stem);

    stem == "override" || stem.ends_with("_override")
}

pub fn is_variable_file(name: &str) -> bool {
    name.ends_with(".tfvars") || name.ends_with(".tfvars.json")
}

/// Whether a character may stand in the name of a block or an argument.
pub fn is_identifier_char(c: char) -> bool {
    c.is_alphanumeric() || c == '_' || c == '-'
}

/// As in Terraform, only a source that starts with `./` or `../` is local, with either slash.
pub fn is_local_source(source: &str) -> bool {
    ["./", "../", ".\\", "..\\"]
        .iter()
        .any(|start| source.starts_with(start))
}
