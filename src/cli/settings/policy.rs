//! Joins the flags and the settings file into the policy: what is judged, by which rules, against what.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result, bail, ensure};

use super::args::SettingsArgs;
use super::echo::{echo_arguments, echo_state_arguments};
use super::file::{self, RuleLevel, SettingsFile};
use crate::cli::arguments::{CheckArgs, LockfileMode};
use crate::load::{Input, LoadOptions};
use crate::model::finding::RuleId;
use crate::model::policy::{Need, Policy, RemoteKinds, RuleSetting};
use crate::model::scope::{Excludes, Scope};
use crate::rules::{RULES, Rule, ignore};
use crate::value::addr::{MapFrom, Mapping};
use crate::value::release::{Target, Tool};
use crate::value::wanted::WantedVersion;
use crate::value::words::did_you_mean;

pub fn policy(
    arguments: &SettingsArgs,
    file: &SettingsFile,
    options: &LoadOptions,
    target: Option<Target>,
) -> Result<Policy> {
    let check = arguments.check;
    let scope = scope(check, file, options)?;

    let mut platforms = if check.platform.is_empty() {
        file.platforms.clone()
    } else {
        check.platform.clone()
    };
    platforms.sort();
    platforms.dedup();

    let maps = [check.map.as_slice(), &file.maps].concat();
    refuse_chained_maps(&maps)?;

    let rules = selected_rules(arguments, file)?;
    let mut needs = needs_of(&rules);
    if check.move_pins || target.is_none() {
        // The first lists the pins in pipeline files. With no target, those hold repairs.
        needs.insert(Need::Pipelines);
    }

    let upgrades = check.upgrades();
    refuse_two_versions(&upgrades.versions)?;
    ensure!(
        target.is_some() || !upgrades.versions.is_empty() || !check.move_pins,
        "--move-pins needs the release to move to; add --target, as in --target 1.15, or a provider's version, as in --upgrade=aws@6"
    );

    Ok(Policy {
        echoed_arguments: echo_arguments(arguments, target.as_ref()),
        echoed_state_arguments: echo_state_arguments(arguments),
        now: jiff::Timestamp::now(),
        is_target_exact: target.as_ref().is_some_and(|target| target.is_exact),
        move_pins: check.move_pins && target.is_some(),
        target: target.map(|target| target.release),
        platforms,
        maps,
        readonly: check.lockfile.or(file.lockfile) == Some(LockfileMode::Readonly),
        prune_empty: check.prune_empty,
        move_constraints: check.move_pins,
        upgrades,
        locking: check.locking,
        schemas: check.schemas,
        writes_in_place: arguments.write.out.is_none(),
        online: arguments.lookup.online,
        names_a_mirror: !arguments.lookup.mirror.is_empty(),
        verify: arguments.verify.verify,
        remote: match check.remote.as_deref() {
            None => RemoteKinds::None,
            Some([]) => RemoteKinds::All,
            Some(kinds) => RemoteKinds::Named(kinds.to_vec()),
        },
        is_narrowed: !check.select.is_empty(),
        workspace: arguments.state.workspace.clone(),
        shell: arguments.state.shell,
        needs,
        rules_off: RULES
            .iter()
            .map(|rule| rule.id)
            .filter(|id| !rules.contains_key(id) && is_off(*id, check, file))
            .collect(),
        rules,
        scope,
        has_exclude_flag: !check.exclude.is_empty(),
    })
}

/// A flag's patterns count from each input and from the working folder. The file's count from its own folder.
fn scope(check: &CheckArgs, file: &SettingsFile, options: &LoadOptions) -> Result<Scope> {
    let inputs: Vec<_> = options
        .inputs
        .iter()
        .filter_map(Input::on_disk)
        .map(|path| path.real().to_owned())
        .collect();

    let from_flags =
        Excludes::new(&check.exclude, &options.naming.working_dir, &inputs).context("--exclude")?;
    let from_file = Excludes::new(&file.excludes, &file.folder, &[])
        .with_context(|| format!("`excludes` in {}", file::NAME))?;
    Ok(Scope {
        inputs,
        excludes: vec![from_flags, from_file],
    })
}

fn refuse_two_versions(versions: &[WantedVersion]) -> Result<()> {
    for (index, first) in versions.iter().enumerate() {
        if let Some(other) = versions[index + 1..]
            .iter()
            .find(|other| *other != first && other.may_overlap(first))
        {
            bail!("--upgrade names both {first} and {other}; give one version for each provider");
        }
    }
    Ok(())
}

/// With a chain or a circle of maps, a second run would move the same resources again.
fn refuse_chained_maps(maps: &[Mapping]) -> Result<()> {
    for (index, first) in maps.iter().enumerate() {
        // A legacy name never comes back, so mapping one cannot start a circle.
        if matches!(first.from, MapFrom::Legacy(_)) {
            continue;
        }

        let end = first.to.resolve(Tool::Terraform);
        for (other_index, other) in maps.iter().enumerate() {
            let continues = matches!(&other.from, MapFrom::Address(start) if start.names(&end));
            ensure!(
                other_index == index || !continues,
                "{} is both the end of one map and the start of another; map each address straight to its last one",
                first.to
            );
        }
    }
    Ok(())
}

fn selected_rules(
    arguments: &SettingsArgs,
    file: &SettingsFile,
) -> Result<BTreeMap<RuleId, RuleSetting>> {
    let check = arguments.check;
    for pattern in check.select.iter().chain(&check.ignore) {
        ensure!(
            RULES.iter().any(|rule| ignore::matches(pattern, rule.id.0)),
            "no rule is named `{pattern}`{} (`explain` lists them)",
            did_you_mean(pattern, RULES.iter().map(|rule| rule.id.0))
        );
    }

    Ok(RULES
        .iter()
        .filter_map(|rule| Some((rule.id, rule_setting(rule, arguments, file)?)))
        .collect())
}

/// None if the rule does not run.
fn rule_setting(rule: &Rule, arguments: &SettingsArgs, file: &SettingsFile) -> Option<RuleSetting> {
    let (check, is_verified) = (arguments.check, arguments.verify.verify.is_some());
    let id = rule.id;

    // `--verify` selects the rules that report its results, and `--upgrade` and `--locking` those that make their changes.
    let is_selected_by_flag = rule.needs_binary()
        || (is_verified && rule.reports_verification())
        || (check.locking.is_some() && rule.needs.contains(&Need::Locking))
        || (!check.upgrade.is_empty() && rule.needs.contains(&Need::Upgrades));
    let is_selected =
        check.select.is_empty() || is_selected_by_flag || any_matches(&check.select, id);
    if !is_selected || any_matches(&check.ignore, id) {
        return None;
    }

    // Selecting a rule by its whole id runs it even if the settings file turns it off.
    let chosen = check.select.iter().any(|pattern| pattern == id.0);
    match file.levels.get(&id) {
        Some(RuleLevel::Off) if !chosen => None,
        Some(RuleLevel::Fixed(severity)) => Some(RuleSetting {
            chosen,
            severity: Some(*severity),
        }),
        Some(RuleLevel::Off) | None => Some(RuleSetting {
            chosen,
            severity: None,
        }),
    }
}

fn is_off(id: RuleId, check: &CheckArgs, file: &SettingsFile) -> bool {
    any_matches(&check.ignore, id) || matches!(file.levels.get(&id), Some(RuleLevel::Off))
}

fn any_matches(patterns: &[String], id: RuleId) -> bool {
    patterns
        .iter()
        .any(|pattern| ignore::matches(pattern, id.0))
}

fn needs_of(rules: &BTreeMap<RuleId, RuleSetting>) -> BTreeSet<Need> {
    let mut needs = BTreeSet::new();
    for rule in RULES {
        if let Some(setting) = rules.get(&rule.id) {
            needs.extend(
                rule.needs
                    .iter()
                    .filter(|need| setting.chosen || !need.waits_to_be_chosen()),
            );
        }
    }
    needs
}
