//! Terraform command lines that findings offer for pasting.

use crate::model::root::Root;
use crate::rules::Context;

/// A command line that runs the release in this root.
pub fn in_root(cx: &Context, root: &Root, arguments: &[&str]) -> String {
    cx.policy.shell.command(
        root.command_words()
            .iter()
            .map(String::as_str)
            .chain(arguments.iter().copied()),
    )
}
