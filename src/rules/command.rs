//! Terraform and OpenTofu command lines that findings offer for pasting.
//!
//! Each runs on the root's release, from the folder in which the scan was started.

use crate::known::features::{self, Feature};
use crate::model::root::Root;
use crate::rules::Context;
use crate::value::release::Tool;
use crate::value::shell::Shell;

const CHDIR: Feature = Feature::CommandOption {
    command: "",
    name: "chdir",
};

/// How to start a tool so that it works in a root's folder.
pub struct Invocation {
    /// The words before the subcommand.
    pub words: Vec<String>,
    /// The folder that the shell must enter first, for a release that cannot do so itself.
    folder: Option<String>,
    /// The folder that takes the place of `.terraform`, if one does.
    pub data_dir: Option<String>,
}

impl Invocation {
    pub fn in_working_folder(tool: Tool) -> Self {
        Self {
            words: vec![tool.command().to_owned()],
            folder: None,
            data_dir: None,
        }
    }

    pub fn in_root(root: &Root, tool: Tool) -> Self {
        let mut invocation = Self::in_working_folder(tool);
        let dir = root.dir.argument();

        if root.unit.is_some() {
            let words = ["terragrunt", "run", "--working-dir", &dir, "--"];
            invocation.words = words.map(String::from).into();
        } else if dir != "." {
            if tool == root.release.tool && features::refuses(CHDIR, &root.release) {
                invocation.folder = Some(dir);
            } else {
                invocation.words.push(format!("-chdir={}", root.dir));
            }
        }
        invocation
    }

    /// The command line, quoted for `shell`. It selects `workspace`, if there is one.
    pub fn line(&self, shell: Shell, arguments: &[&str], workspace: Option<&str>) -> String {
        let words = self.words.iter().map(String::as_str);
        let mut line = shell.command(words.chain(arguments.iter().copied()));

        if let Some(workspace) = workspace {
            line = shell.with_variable("TF_WORKSPACE", workspace, &line);
        }
        if let Some(data_dir) = &self.data_dir {
            line = shell.with_variable("TF_DATA_DIR", data_dir, &line);
        }
        match &self.folder {
            Some(folder) => shell.in_folder(folder, &line),
            None => line,
        }
    }
}

/// A command line that runs the root's tool in the root's folder, quoted for the user's shell.
pub fn in_root(cx: &Context, root: &Root, arguments: &[&str]) -> String {
    Invocation::in_root(root, root.release.tool).line(cx.policy.shell, arguments, None)
}
