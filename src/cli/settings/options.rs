//! Turns the arguments into what the loader needs: inputs that exist, folders and backend options.
//!
//! An input that is wrong becomes a failure and the others are still checked. A flag that is wrong
//! stops the run.

use std::env;
use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};

use super::args::SettingsArgs;
use super::file::{self, SettingsFile};
use crate::backends::s3::S3Flags;
use crate::backends::{self, BackendOptions, WriteOptions};
use crate::cli::arguments::LookupArgs;
use crate::io::files::{self, SizeLimit, explain};
use crate::io::links::through_links;
use crate::io::naming::Naming;
use crate::load::{BackendFlag, EnvironmentPattern, Input, LoadOptions, VarFile};
use crate::model::Failure;
use crate::modules::{FetchOptions, ModuleHosts};
use crate::providers::{LookupOptions, Mirror};
use crate::value::path::{FilePath, slashed};

/// The name of our folder in the user's cache and data folders.
const OWN_FOLDER: &str = "terraform-doctor";

pub fn load_options(arguments: &SettingsArgs) -> Result<LoadOptions> {
    let here = [PathBuf::from(".")];
    let typed = if arguments.inputs.is_empty() {
        &here
    } else {
        arguments.inputs
    };

    let mut inputs = Vec::new();
    let mut failures = Vec::new();
    for path in typed {
        ensure!(
            !may_hold_credential(&path.to_string_lossy()),
            "an input is an address with a password or a query, which may be a credential; give it as \
             s3://bucket/key, gs://bucket/key or az://account/container/key, with a signature in ARM_SAS_TOKEN"
        );
        match input(path) {
            Ok(input) => inputs.push(input),
            Err(error) => failures.push(Failure {
                path: path.to_string_lossy().into_owned(),
                message: format!("{error:#}"),
            }),
        }
    }
    let has_stdin = inputs.iter().any(|input| matches!(input, Input::Stdin(_)));
    ensure!(!has_stdin || typed.len() == 1, "`-` must be the only input");

    let state = arguments.state;
    let config_dir = state
        .config_dir
        .as_ref()
        .map(|dir| flag_folder("--config-dir", dir))
        .transpose()?;
    let naming = Naming {
        working_dir: dunce::canonicalize(".")
            .map_err(explain)
            .context("the working folder")?,
        absolute: typed[0].is_absolute(),
        typed_folders: inputs
            .iter()
            .filter_map(Input::folder)
            .chain(&config_dir)
            .cloned()
            .collect(),
    };

    let backup_dir = arguments.write.backup_dir.as_ref().map(|typed| {
        let real = through_links(&naming.working_dir.join(typed));
        FilePath::new(real, slashed(typed))
    });

    let lookups = lookup_options(arguments.lookup)?;
    Ok(LoadOptions {
        inputs,
        failures,
        naming,
        config_dir,
        backend_config: state
            .backend_config
            .iter()
            .map(|text| backend_flag(text))
            .collect::<Result<_>>()?,
        environments: Vec::new(),
        changes: None,
        base: None,
        var_files: arguments
            .verify
            .var_file
            .iter()
            .cloned()
            .map(VarFile)
            .collect(),
        parallelism: state.parallelism.into(),
        data_dir: env::var_os("TF_DATA_DIR")
            .filter(|dir| !dir.is_empty())
            .map(PathBuf::from),
        backup_dir,
        fetching: fetch_options(arguments.lookup, &lookups)?,
        lookups,
        backends: backend_options(arguments),
    })
}

/// The flag replaces the settings file's patterns.
pub fn environment_patterns(
    flags: &[String],
    file: &SettingsFile,
) -> Result<Vec<EnvironmentPattern>> {
    let (texts, place) = if flags.is_empty() {
        (
            file.environments.as_slice(),
            format!("`environments` in {}", file::NAME),
        )
    } else {
        (flags, "--environments".to_owned())
    };

    let patterns = texts.iter().map(|text| EnvironmentPattern::parse(text));
    let patterns: Result<Vec<_>, String> = patterns.collect();
    let mut patterns = patterns.map_err(anyhow::Error::msg).context(place)?;

    for (pattern, typed) in patterns.iter_mut().zip(flags) {
        pattern.typed = Some(typed.clone());
    }
    Ok(patterns)
}

/// Reports repeat their inputs. In S3, a `?` is part of the key.
fn may_hold_credential(input: &str) -> bool {
    let Some((scheme, rest)) = input.split_once("://") else {
        return false;
    };
    let host = rest.split('/').next().unwrap_or_default();
    host.contains('@') || (scheme != backends::s3::SCHEME && rest.contains('?'))
}

fn input(path: &Path) -> Result<Input> {
    match path.to_str() {
        Some("-") => {
            ensure!(
                !io::stdin().is_terminal(),
                "stdin is a terminal; pipe a state into it, or give a path"
            );
            let bytes = files::read_all(io::stdin().lock(), 0, SizeLimit::STATE)?;
            Ok(Input::Stdin(Arc::new(bytes)))
        }
        Some(url) if url.contains("://") => Ok(Input::Remote(backends::parse_url(url)?)),
        _ => {
            let found = existing(path)?;
            Ok(if found.real().is_dir() {
                Input::Folder(found)
            } else {
                Input::File(found)
            })
        }
    }
}

fn existing(path: &Path) -> Result<FilePath> {
    let real = dunce::canonicalize(path).map_err(explain)?;
    Ok(FilePath::new(real, slashed(path)))
}

/// The folder that a flag names.
fn flag_folder(flag: &str, path: &Path) -> Result<FilePath> {
    let context = format!("{flag} {}", slashed(path));
    let found = existing(path).context(context.clone())?;
    ensure!(found.real().is_dir(), "{context}: it is not a folder");
    Ok(found)
}

/// As for `init`, a value with `=` in it is an argument, and any other is a file.
fn backend_flag(text: &str) -> Result<BackendFlag> {
    let Some((name, value)) = text.split_once('=') else {
        return Ok(BackendFlag::File(text.into()));
    };

    // What is no name may be a credential that ends with `=`, so it is not repeated.
    let name = name.trim();
    ensure!(
        name.chars()
            .all(|c| matches!(c, 'a'..='z' | '0'..='9' | '_' | '.')),
        "--backend-config takes a file or NAME=VALUE, and one has no argument's name before its `=`"
    );
    if let Some(unknown) = BackendFlag::unknown_placeholder(value)
        .filter(|_| ["key", "prefix", "path"].contains(&name))
    {
        bail!(
            "--backend-config has no placeholder {{{unknown}}}; it has {{path}}, {{name}} and {{parent}}"
        );
    }

    Ok(BackendFlag::Argument {
        name: name.to_owned(),
        value: value.to_owned(),
    })
}

fn lookup_options(arguments: &LookupArgs) -> Result<LookupOptions> {
    let default_cache = dirs::cache_dir().map(|folder| folder.join(OWN_FOLDER));
    Ok(LookupOptions {
        mirrors: arguments
            .mirror
            .iter()
            .map(|text| mirror(text))
            .collect::<Result<_>>()?,
        online: arguments.online,
        cache_dir: arguments.cache_dir.clone().or(default_cache),
    })
}

fn fetch_options(arguments: &LookupArgs, lookups: &LookupOptions) -> Result<FetchOptions> {
    let hosts = ModuleHosts::parse(&arguments.module_hosts).map_err(anyhow::Error::msg);
    Ok(FetchOptions {
        online: arguments.online,
        hosts: hosts.context("--module-hosts")?,
        cache_dir: lookups.cache_dir.clone(),
    })
}

fn mirror(text: &str) -> Result<Mirror> {
    if text.contains("://") {
        Mirror::network(text).map_err(anyhow::Error::msg)
    } else {
        flag_folder("--mirror", Path::new(text)).map(Mirror::Folder)
    }
}

fn backend_options(arguments: &SettingsArgs) -> BackendOptions {
    let SettingsArgs { state, write, .. } = arguments;
    let default_backups =
        dirs::data_local_dir().map(|folder| folder.join(OWN_FOLDER).join("backups"));

    BackendOptions {
        writing: WriteOptions {
            backup_dir: write.backup_dir.clone().or(default_backups),
            lock: write.lock.unwrap_or(true),
            shell: state.shell,
        },
        s3: S3Flags {
            dynamodb_table: state.dynamodb_table.clone(),
            use_lockfile: state.use_lockfile,
            acl: state.acl.clone(),
        },
    }
}
