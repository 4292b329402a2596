//! Checks the arguments and joins them with the settings file, before any work starts. Flags win.

pub mod baseline;
mod echo;
mod file;

use std::collections::BTreeMap;
use std::env;
use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, anyhow, bail, ensure};

use self::file::SettingsFile;
use crate::backends::{S3Options, redirect};
use crate::cli::arguments::{Judging, LockfileMode, LookingUp, Place, Writing};
use crate::io::files::explain;
use crate::load::naming::Naming;
use crate::load::{self, BackendFlag, Input};
use crate::model::Failure;
use crate::model::finding::RuleId;
use crate::model::policy::{Need, Policy, RuleSetting, Scope};
use crate::providers::{self, Mirror};
use crate::rules::{RULES, ignore};
use crate::value::addr::{MapFrom, Mapping};
use crate::value::path::{FilePath, slashed};
use crate::value::release::Tool;
use crate::value::words::did_you_mean;

pub struct Settings {
    pub options: load::Options,
    pub policy: Policy,
    pub notices: Vec<String>,
}

pub struct Arguments<'a> {
    pub inputs: &'a [PathBuf],
    pub judging: &'a Judging,
    pub looking_up: &'a LookingUp,
    pub place: &'a Place,
    pub writing: &'a Writing,
}

impl Settings {
    pub fn new(arguments: &Arguments) -> Result<Self> {
        let options = options(arguments)?;
        let starts = options.inputs.iter().map(|input| match input {
            Input::Folder(path) | Input::File(path) => path.real(),
            Input::Stdin(_) | Input::S3(_) => options
                .config_dir
                .as_ref()
                .map_or(&*options.naming.here, FilePath::real),
        });
        let mut files: Vec<PathBuf> = starts.filter_map(file::find).collect();
        files.dedup();
        let shown = |path: &PathBuf| options.naming.name(path.clone());
        let file = files
            .first()
            .map(|path| file::read(path).with_context(|| shown(path)))
            .transpose()?
            .unwrap_or_default();
        let mut notices: Vec<String> = files
            .iter()
            .skip(1)
            .map(|path| {
                format!(
                    "{} was not used: a run has one settings file, that of its first input",
                    shown(path)
                )
            })
            .collect();
        let policy = policy(arguments, file, &options)?;
        let unknown = policy.target.as_ref().filter(|target| target.is_unknown());
        notices.extend(unknown.map(|target| {
            format!(
                "{target} is newer than {}, so what it removed is not known",
                target.tool.newest()
            )
        }));
        Ok(Self {
            options,
            policy,
            notices,
        })
    }
}

fn existing(path: &Path) -> Result<FilePath> {
    Ok(FilePath::new(
        dunce::canonicalize(path).map_err(explain)?,
        slashed(path),
    ))
}

fn folder(path: &Path, flag: &str) -> Result<FilePath> {
    let checked = existing(path).and_then(|found| {
        if found.real().is_dir() {
            Ok(found)
        } else {
            Err(anyhow!("it is not a folder"))
        }
    });
    checked.with_context(|| format!("{flag} {}", slashed(path)))
}

fn input(path: &Path) -> Result<Input> {
    match path.to_str() {
        Some("-") => {
            ensure!(
                !io::stdin().is_terminal(),
                "stdin is a terminal; pipe a state into it, or give a path"
            );
            Ok(Input::Stdin(Arc::new(redirect::read_stdin()?)))
        }
        Some(url) if url.starts_with("s3://") => {
            Ok(Input::S3(url.parse().map_err(anyhow::Error::msg)?))
        }
        Some(url) if url.contains("://") => {
            bail!("only s3:// addresses can be read; download the state and give the file")
        }
        _ => existing(path).map(|found| {
            if found.real().is_dir() {
                Input::Folder(found)
            } else {
                Input::File(found)
            }
        }),
    }
}

fn options(
    Arguments {
        inputs: typed,
        judging,
        looking_up,
        place,
        writing,
    }: &Arguments,
) -> Result<load::Options> {
    let (mut inputs, mut failures) = (Vec::new(), Vec::new());
    for path in typed
        .iter()
        .map(PathBuf::as_path)
        .chain(typed.is_empty().then_some(Path::new(".")))
    {
        match input(path) {
            Ok(input) => inputs.push(input),
            Err(error) => failures.push(Failure::new(
                &FilePath::new(path.into(), path.to_string_lossy().into()),
                error,
            )),
        }
    }
    let has_stdin = inputs.iter().any(|input| matches!(input, Input::Stdin(_)));
    ensure!(!has_stdin || typed.len() == 1, "`-` must be the only input");
    let config_dir = place
        .config_dir
        .as_ref()
        .map(|dir| folder(dir, "--config-dir"))
        .transpose()?;
    let folders = inputs.iter().filter_map(|input| {
        if let Input::Folder(path) = input {
            Some(path.clone())
        } else {
            None
        }
    });
    let naming = Naming {
        here: dunce::canonicalize(".")
            .map_err(explain)
            .context("the working folder")?,
        absolute: typed.first().is_some_and(|path| path.is_absolute()),
        anchors: folders.chain(config_dir.clone()).collect(),
    };
    let mirror = |text: &String| match text.contains("://") {
        true => Mirror::network(text).map_err(anyhow::Error::msg),
        false => folder(Path::new(text), "--mirror").map(Mirror::Folder),
    };
    let backend_config = place
        .backend_config
        .iter()
        .map(|text| match text.split_once('=') {
            Some((name, value)) => BackendFlag::Pair(name.trim().to_owned(), value.to_owned()),
            None => BackendFlag::File(text.into()),
        });
    let own = |folder: Option<PathBuf>| folder.map(|folder| folder.join("terraform-doctor"));
    Ok(load::Options {
        inputs,
        failures,
        naming,
        config_dir,
        remote: judging.remote,
        backend_config: backend_config.collect(),
        workspace: place.workspace.clone(),
        table: place.dynamodb_table.clone(),
        use_lockfile: place.use_lockfile,
        acl: place.acl.clone(),
        parallelism: place.parallelism.into(),
        data_dir: env::var_os("TF_DATA_DIR")
            .filter(|dir| !dir.is_empty())
            .map(PathBuf::from),
        lookups: providers::LookupOptions {
            mirrors: looking_up
                .mirror
                .iter()
                .map(mirror)
                .collect::<Result<_>>()?,
            online: looking_up.online,
            cache_dir: looking_up.cache_dir.clone().or(own(dirs::cache_dir())),
        },
        s3: S3Options {
            backup_dir: writing
                .backup_dir
                .clone()
                .or(own(dirs::data_local_dir()).map(|folder| folder.join("backups"))),
            lock: writing.lock.unwrap_or(true),
            shell: place.shell,
        },
    })
}

fn policy(arguments: &Arguments, file: SettingsFile, options: &load::Options) -> Result<Policy> {
    let judging = arguments.judging;
    let mut scope = Scope::default();
    let on_disk = options.inputs.iter().filter_map(|input| match input {
        Input::Folder(path) | Input::File(path) => Some(path.real().to_owned()),
        Input::Stdin(_) | Input::S3(_) => None,
    });
    scope.inputs = on_disk.collect();
    let bases = scope
        .inputs
        .iter()
        .cloned()
        .chain([options.naming.here.clone()])
        .collect();
    scope
        .exclude(bases, &judging.exclude)
        .context("--exclude")?;
    scope
        .exclude(vec![file.folder.clone()], &file.excludes)
        .with_context(|| format!("`excludes` in {}", file::NAME))?;
    let mut platforms = if judging.platform.is_empty() {
        file.platforms.clone()
    } else {
        judging.platform.clone()
    };
    platforms.sort();
    platforms.dedup();
    let maps = [judging.map.clone(), file.maps.clone()].concat();
    check_maps(&maps)?;
    let rules = rules(judging, &file)?;
    Ok(Policy {
        remote: judging.remote,
        needs: RULES
            .iter()
            .filter_map(|rule| Some((rule, rules.get(&rule.id)?)))
            .flat_map(|(rule, setting)| {
                rule.needs
                    .iter()
                    .copied()
                    .filter(|need| *need != Need::NewLockFiles || setting.chosen)
            })
            .collect(),
        target: judging.target.clone().or(file.target.clone()),
        platforms,
        maps,
        readonly: judging.lockfile.or(file.lockfile) == Some(LockfileMode::Readonly),
        prune_empty: judging.prune_empty,
        online: arguments.looking_up.online,
        is_narrowed: !judging.select.is_empty(),
        workspace: options.workspace.clone(),
        shell: arguments.place.shell,
        rules,
        scope,
        fix_words: echo::fix_words(arguments),
    })
}

/// With a chain or a circle of maps, a second run would move the same resources again.
fn check_maps(maps: &[Mapping]) -> Result<()> {
    let moves = || {
        maps.iter().filter_map(|map| {
            if let MapFrom::Address(from) = &map.from {
                Some((from, &map.to))
            } else {
                None
            }
        })
    };
    for (index, (_, to)) in moves().enumerate() {
        let is_chained = moves()
            .enumerate()
            .any(|(other, (from, _))| other != index && from.names(&to.resolve(Tool::Terraform)));
        ensure!(
            !is_chained,
            "{to} is both the end of one map and the start of another; map each address straight to its last one"
        );
    }
    Ok(())
}

fn rules(judging: &Judging, file: &SettingsFile) -> Result<BTreeMap<RuleId, RuleSetting>> {
    for pattern in judging.select.iter().chain(&judging.ignore) {
        let hint = || did_you_mean(pattern, RULES.iter().map(|rule| rule.id.0));
        ensure!(
            RULES.iter().any(|rule| ignore::matches(pattern, rule.id.0)),
            "no rule is named `{pattern}`{} (`explain` lists them)",
            hint()
        );
    }
    let is_in = |patterns: &[String], id: RuleId| {
        patterns
            .iter()
            .any(|pattern| ignore::matches(pattern, id.0))
    };
    let setting = |id: RuleId| {
        let (chosen, configured) = (
            judging.select.iter().any(|pattern| pattern == id.0),
            file.severities.get(&id),
        );
        let is_selected = judging.select.is_empty() || is_in(&judging.select, id);
        let runs =
            is_selected && !is_in(&judging.ignore, id) && (chosen || configured != Some(&None));
        runs.then_some((
            id,
            RuleSetting {
                chosen,
                severity: configured.copied().flatten(),
            },
        ))
    };
    Ok(RULES.iter().filter_map(|rule| setting(rule.id)).collect())
}
