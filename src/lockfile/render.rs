//! Writes the parts of a lock file exactly as Terraform does, so that the next `init` changes
//! nothing.

use std::collections::BTreeSet;

use hcl::edit::expr::Expression;
use semver::Version;

use crate::value::addr::Provider;
use crate::value::hash::PackageHash;
use crate::value::release::Tool;

/// An entry that is not in a file yet.
#[derive(Clone, PartialEq)]
pub struct NewEntry {
    pub provider: Provider,
    pub version: Version,
    /// The empty string leaves the argument out.
    pub constraints: String,
    pub hashes: BTreeSet<PackageHash>,
}

/// The comment with which `tool` starts a lock file.
pub fn file_header(tool: Tool) -> String {
    let command = tool.command();
    format!(
        "# This file is maintained automatically by \"{command} init\".\n\
         # Manual edits may be lost in future updates.\n"
    )
}

/// An entry's block, with no line ending after it.
pub fn block(entry: &NewEntry, newline: &str) -> String {
    let mut lines = vec![format!("provider \"{}\" {{", entry.provider)];

    let version = version_argument(&entry.version, &entry.constraints);
    lines.push(format!("  {version}"));
    if !entry.constraints.is_empty() {
        lines.push(format!("  {}", constraints_argument(&entry.constraints)));
    }
    if !entry.hashes.is_empty() {
        lines.push(format!("  {}", hashes_argument(&entry.hashes, newline)));
    }

    lines.push("}".to_owned());
    lines.join(newline)
}

/// The `version` argument. If there are `constraints`, its `=` lines up with theirs.
pub fn version_argument(version: &Version, constraints: &str) -> String {
    if constraints.is_empty() {
        format!("version = \"{version}\"")
    } else {
        format!("version     = \"{version}\"")
    }
}

pub fn constraints_argument(constraints: &str) -> String {
    format!("constraints = \"{constraints}\"")
}

/// The `hashes` argument, with one hash to a line. Its first line is not indented.
pub fn hashes_argument<'a>(
    hashes: impl IntoIterator<Item = &'a PackageHash>,
    newline: &str,
) -> String {
    let items: String = hashes
        .into_iter()
        .map(|hash| format!("    {},{newline}", quoted(hash)))
        .collect();
    format!("hashes = [{newline}{items}  ]")
}

/// A hash as an HCL string. It needs escaping, because a hash may hold any character.
pub fn quoted(hash: &PackageHash) -> String {
    Expression::from(hash.to_string()).to_string()
}
