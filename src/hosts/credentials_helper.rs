//! Asks the program that a `credentials_helper` block names for a host's token.
//!
//! What the program prints is never shown, since it may hold the token.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use semver::Version;
use serde::Deserialize;

use crate::io::process::InTime;
use crate::value::constraint::parse_version;
use crate::value::platform::Platform;

pub struct CredentialsHelper {
    /// The label of its block, which is the last part of the program's name.
    pub name: String,
    pub arguments: Vec<String>,
}

#[derive(Deserialize)]
struct AnswerJson {
    token: Option<String>,
}

impl CredentialsHelper {
    /// `plugin_folders` are those in which the program may lie. As in Terraform, one that is not
    /// installed gives no token and no error.
    pub fn token(&self, host: &str, plugin_folders: &[PathBuf]) -> Result<Option<String>, String> {
        let Some(program) = self.newest_program(plugin_folders) else {
            return Ok(None);
        };

        let mut command = Command::new(program);
        command
            .args(&self.arguments)
            .args(["get", host])
            .stdin(Stdio::null());
        let output = command
            .output_in_time()
            .map_err(|error| self.failure(host, &format!("it could not be run: {error}")))?;
        if !output.status.success() {
            return Err(self.failure(host, &format!("it ended with {}", output.status)));
        }

        match serde_json::from_slice::<AnswerJson>(&output.stdout) {
            Ok(answer) => Ok(answer.token),
            Err(_) => Err(self.failure(host, "it did not print a JSON object")),
        }
    }

    fn failure(&self, host: &str, why: &str) -> String {
        format!(
            "the credentials helper \"{}\" gave no token for {host}: {why}",
            self.name
        )
    }

    fn newest_program(&self, plugin_folders: &[PathBuf]) -> Option<PathBuf> {
        let platform = Platform::current().to_string();
        plugin_folders
            .iter()
            .flat_map(|folder| [folder.clone(), folder.join(&platform)])
            .filter_map(|folder| fs::read_dir(folder).ok())
            .flat_map(|entries| entries.flatten().map(|entry| entry.path()))
            .filter_map(|path| Some((self.version_of(&path)?, path)))
            .max()
            .map(|(_, path)| path)
    }

    /// The version in a name such as `terraform-credentials-NAME_v1.2.0`, if the file is this
    /// helper's. A name with no version counts as the oldest.
    fn version_of(&self, program: &Path) -> Option<Version> {
        let file_name = program.file_name()?.to_str()?.trim_end_matches(".exe");
        let ending = file_name
            .strip_prefix("terraform-credentials-")?
            .strip_prefix(&self.name)?;

        match ending {
            "" => Some(Version::new(0, 0, 0)),
            _ => parse_version(ending.strip_prefix("_v")?.split("_x").next()?),
        }
    }
}
