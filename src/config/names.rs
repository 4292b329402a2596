//! Which files of a folder each tool reads.

use crate::value::release::Tool;

/// The endings of a kind of file: Terraform's, and the one that OpenTofu prefers to it.
pub type Endings = [(&'static str, &'static str); 2];

pub const CONFIGURATION: Endings = [(".tf", ".tofu"), (".tf.json", ".tofu.json")];
pub const TESTS: Endings = [
    (".tftest.hcl", ".tofutest.hcl"),
    (".tftest.json", ".tofutest.json"),
];
pub const LOCK_FILE: &str = ".terraform.lock.hcl";
pub const STATE_FILE: &str = "terraform.tfstate";
pub const DEFAULT_WORKSPACE: &str = "default";
pub const TERRAGRUNT: &str = "terragrunt.hcl";

/// Whether either tool reads a file of this name. Hidden files, such as macOS's `._main.tf`, are skipped.
pub fn is_one_of(name: &str, endings: &Endings) -> bool {
    !name.starts_with('.')
        && endings
            .iter()
            .any(|(plain, tofu)| name.ends_with(plain) || name.ends_with(tofu))
}

pub fn is_tofu_only(name: &str) -> bool {
    CONFIGURATION
        .iter()
        .chain(&TESTS)
        .any(|(_, tofu)| name.ends_with(tofu))
}

/// Whether `tool` reads the file `name`, given a way to ask for the files beside it.
pub fn is_read_by(tool: Tool, name: &str, exists: impl Fn(&str) -> bool) -> bool {
    let shadowed = |(plain, tofu): &(&str, &str)| {
        name.strip_suffix(plain)
            .is_some_and(|stem| exists(&format!("{stem}{tofu}")))
    };
    match tool {
        Tool::Terraform => !is_tofu_only(name),
        Tool::Tofu => !CONFIGURATION.iter().chain(&TESTS).any(shadowed),
    }
}

pub fn is_override(name: &str) -> bool {
    let stem = name
        .trim_end_matches(".json")
        .rsplit_once('.')
        .map_or(name, |(stem, _)| stem);
    stem == "override" || stem.ends_with("_override")
}
