//! The errors that several rules quote, and that the two tools word differently.

use crate::value::release::Tool;

/// For a provider that exists, and of which no version meets the constraints and the lock file.
pub fn no_matching_version(tool: Tool) -> &'static str {
    match tool {
        Tool::Terraform => "`init` stops with \"Failed to query available provider packages\"",
        Tool::Tofu => "`init` stops with \"Failed to resolve provider packages\"",
    }
}
