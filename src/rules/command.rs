//! Terraform and OpenTofu command lines that findings offer for pasting.

use crate::model::root::Root;
use crate::rules::Context;

/// A command line that runs the root's tool in the root's folder, quoted for the user's shell.
pub fn in_root(cx: &Context, root: &Root, arguments: &[&str]) -> String {
    let program = root.command_words();
    let words = program.iter().map(String::as_str);

    cx.policy
        .shell
        .command(words.chain(arguments.iter().copied()))
}
