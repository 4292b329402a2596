//! Finds the binary, asks which release it is, and refuses one that cannot speak for the target.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};

use super::runner::Runner;
use super::scratch::Scratch;
use crate::value::release::{Release, Target, Tool};

/// A version manager may have to download the release first.
const TIME_TO_ANSWER: Duration = Duration::from_secs(60);

pub struct Binary {
    /// It is absolute, so that no file in a copy can take its place.
    pub path: PathBuf,
    pub release: Release,
}

impl Binary {
    /// The program that `--binary` names, or else the target's tool on `PATH`.
    pub fn find(named: Option<&Path>, target: Option<&Target>) -> Result<Self> {
        let path = match named {
            Some(name) => which::which(name).map_err(|_| {
                let name = name.display();
                anyhow!(
                    "--binary {name} is no program that can be run; check the path and its mode"
                )
            })?,
            None => on_path(target)?,
        };
        let release = release_of(&path).with_context(|| path.display().to_string())?;

        if let Some(Target {
            release: wanted, ..
        }) = target
        {
            ensure!(
                release.is_in_series_of(wanted),
                "{} is {release}, which cannot verify the target {} {}.{}; name a binary of that \
                 series with --binary",
                path.display(),
                wanted.tool,
                wanted.version.major,
                wanted.version.minor
            );
        }
        Ok(Self { path, release })
    }
}

fn on_path(target: Option<&Target>) -> Result<PathBuf> {
    let tools = match target {
        Some(target) => vec![target.release.tool],
        None => vec![Tool::Terraform, Tool::Tofu],
    };
    let commands: Vec<&str> = tools.into_iter().map(Tool::command).collect();

    let found = commands.iter().find_map(|name| which::which(name).ok());
    found.with_context(|| {
        let commands = commands.join("` or `");
        format!("--verify needs `{commands}` on PATH; install it, or name it with --binary")
    })
}

/// It is asked in an empty folder. The copies have no version files either, so a version manager
/// chooses the same release for them.
fn release_of(path: &Path) -> Result<Release> {
    let scratch = Scratch::new()?;
    let folder = scratch.folder()?;

    let mut runner = Runner::new(path, &scratch, folder, TIME_TO_ANSWER)?;
    let output = runner
        .run(&["version"])
        .map_err(|obstacle| anyhow!("{}; name another with --binary", obstacle.cause))?;

    let printed = output.stdout()?;
    let target = printed.lines().find_map(as_target).context(
        "its `version` command names no release of Terraform or OpenTofu; name another with --binary",
    )?;
    target
        .parse()
        .map_err(|why| anyhow!("it is {target}, and {why}; name another with --binary"))
}

/// A line such as `OpenTofu v1.11.5` in the form of `--target`. A prerelease counts as its release.
fn as_target(line: &str) -> Option<String> {
    [Tool::Terraform, Tool::Tofu].into_iter().find_map(|tool| {
        let written = line.strip_prefix(&format!("{tool} v"))?;
        let version: semver::Version = written.split(['-', '+', ' ']).next()?.parse().ok()?;
        Some(format!("{}@{version}", tool.command()))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_line_of_version_names_the_release() {
        assert_eq!(as_target("Terraform v1.15.5").unwrap(), "terraform@1.15.5");
        assert_eq!(as_target("OpenTofu v1.12.0-rc1").unwrap(), "tofu@1.12.0");
        assert_eq!(as_target("terragrunt version v1.0.6"), None);
        assert_eq!(as_target("Terraform version is unknown"), None);
    }
}
