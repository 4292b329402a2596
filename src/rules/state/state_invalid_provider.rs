//! Reports `provider` strings in a state that the target release cannot use.
//!
//! Terraform silently forgets the entries that have one, so this is always an error. A string is
//! rewritten only if it can have just one meaning.

use super::grouping::{self, EntryGroup};
use super::new_address;
use crate::model::finding::{Finding, Location, RuleId, Severity, Tag};
use crate::model::resolve::{self, ResolvedProvider};
use crate::model::stored::StateFile;
use crate::rules::example::{Example, Repair, fixture};
use crate::rules::{Check, Context, Rule};
use crate::state::ProviderField;
use crate::state::provider_ref::ProviderRef;
use crate::value::addr::Provider;
use crate::value::release::{Release, Tool};
use crate::value::words::{clip, count};

pub const RULE: Rule = Rule {
    id: RuleId("state-invalid-provider"),
    severity: Severity::Error,
    fix: "where the meaning is certain",
    summary: "A provider string that the target drops or cannot load",
    explanation: "A state has an entry for each resource, and each entry has a `provider` \
        string that names the provider which manages it. Terraform skips an entry whose string \
        it cannot parse, and prints no message. `plan` then offers to create the resource \
        again, and the next write removes the entry from both the state and its backup. \
        OpenTofu refuses to load such a state.\n\n\
        Editing a state by hand can cause this. So can giving Terraform a state that OpenTofu \
        wrote, if it has an address of the form `registry.opentofu.org/-/NAME`, or if the \
        configuration used `for_each` in a `provider` block. Only OpenTofu understands those.\n\n\
        Do not run `apply`, `state pull` or any other `state` command until the state is \
        repaired.",
    tags: &[Tag::State],
    needs: &[],
    example: EXAMPLE,
    check: Check::State(check),
};

const EXAMPLE: Example = Example {
    problem: "Someone edited this state and wrote a bare source address in `provider`. \
        Terraform cannot parse that, and would skip the entry.",
    input: fixture!("state-invalid-provider/example", ["terraform.tfstate"]),
    repair: Repair::Fix,
    solution: "The address is put into the form that Terraform reads, and `serial` goes up by \
        one.",
    repaired: fixture!(
        "state-invalid-provider/example-repaired",
        ["terraform.tfstate"]
    ),
};

/// How many characters of a provider string a finding repeats.
const MAX_STRING_LENGTH: usize = 200;

fn check(cx: &Context, file: &StateFile) -> Vec<Finding> {
    let release = cx.release_of(file);
    let groups = merge_for_each_groups(grouping::by_provider_string(file));

    groups
        .iter()
        .filter_map(|group| report(cx, file, &release, group))
        .collect()
}

/// OpenTofu's provider `for_each` gives each instance a string of its own. They all have one
/// cause, so their groups become a single one, which comes last.
fn merge_for_each_groups(groups: Vec<EntryGroup>) -> Vec<EntryGroup> {
    let mut kept = Vec::new();
    let mut merged: Option<EntryGroup> = None;

    for group in groups {
        let is_from_for_each = group.field.on_instance && group.field.reference().is_some();
        if !is_from_for_each {
            kept.push(group);
        } else if let Some(merged) = &mut merged {
            merged.entries.extend(group.entries);
        } else {
            merged = Some(group);
        }
    }

    if let Some(mut merged) = merged {
        grouping::sort_in_file_order(&mut merged.entries);
        kept.push(merged);
    }
    kept
}

/// The finding for a group, if `release` cannot use its string.
fn report(
    cx: &Context,
    file: &StateFile,
    release: &Release,
    group: &EntryGroup,
) -> Option<Finding> {
    let field = group.field;
    let reason = why_unusable(file, release, field)?;

    let location = Location::provider_field(&file.path, field);
    let message = format!(
        "unusable provider string in {}",
        count(group.entries.len(), "state entry")
    );
    let finding = Finding::new(Severity::Error, location, message)
        .label(reason)
        .provider(clip(&field.value.text, MAX_STRING_LENGTH))
        .resources(grouping::resources(&group.entries))
        .note(consequence(file, release, field));

    let Some(to) = intended_provider(cx, file, field) else {
        return Some(finding.help(help_without_fix(field)));
    };
    let finding = finding
        .replacement(&to.provider)
        .help(format!("write it with the address {}", to.provider));
    Some(new_address::offer(cx, file, finding, &group.entries, &to))
}

fn why_unusable<'a>(
    file: &StateFile,
    release: &Release,
    field: &'a ProviderField,
) -> Option<&'a str> {
    let reference = match &field.value.parsed {
        Ok(reference) => reference,
        Err(invalid) => return Some(&invalid.why),
    };

    if has_old_format(file) && field.value.text.contains('[') {
        return Some("this state format cannot hold a source address");
    }

    let uses_for_each = field.on_instance || reference.key.is_some();
    if uses_for_each && !release.is_from(Tool::Tofu, 1, 9) {
        return Some("only OpenTofu 1.9 and later understand provider `for_each`");
    }

    let is_tofu_legacy_address =
        reference.legacy_name().is_some() && reference.host() == Some(Tool::Tofu.registry());
    if is_tofu_legacy_address && release.tool == Tool::Terraform {
        return Some("only OpenTofu understands `-` on its own registry");
    }

    if is_misnamed_builtin(reference) {
        return Some("the built-in provider is terraform.io/builtin/terraform");
    }
    None
}

/// What the user will see `release` do with an unusable string.
fn consequence(file: &StateFile, release: &Release, field: &ProviderField) -> &'static str {
    if has_old_format(file) {
        return "loading fails with \"State format upgrade failed\"";
    }
    if field.reference().is_some_and(is_misnamed_builtin) {
        return "`init` fails, because that provider cannot be installed";
    }

    match release.tool {
        Tool::Terraform => {
            "Terraform forgets these entries with no message, and plans to create them again"
        }
        Tool::Tofu => "OpenTofu refuses to load the state",
    }
}

/// The provider that an unusable string must mean, if the string can be rewritten to say so.
fn intended_provider(
    cx: &Context,
    file: &StateFile,
    field: &ProviderField,
) -> Option<ResolvedProvider> {
    let reference = resolve::intended(field)?;
    let uses_for_each = field.on_instance || reference.key.is_some();
    if uses_for_each || has_old_format(file) {
        return None;
    }

    if let Some(name) = reference.legacy_name() {
        let root = cx.model.root(file.root);
        return resolve::legacy_name(cx.model, cx.policy, root, &reference.module, name);
    }

    let provider = if is_misnamed_builtin(reference) {
        Provider::builtin()
    } else {
        reference.provider(Tool::Terraform)?
    };
    Some(ResolvedProvider::new(provider, "the string itself"))
}

fn help_without_fix(field: &ProviderField) -> String {
    if let Some(name) = resolve::intended(field).and_then(ProviderRef::legacy_name) {
        return format!("give its address with --map {name}=NAMESPACE/TYPE");
    }

    let help = if field.on_instance {
        "stay on OpenTofu 1.9 or later, or give each provider configuration its own alias there \
         first"
    } else {
        "restore the string from a backup, as provider[\"HOST/NAMESPACE/TYPE\"], before any \
         Terraform command"
    };
    help.to_owned()
}

/// Whether the state has one of the formats of Terraform 0.11 and older.
fn has_old_format(file: &StateFile) -> bool {
    file.state().is_some_and(|state| state.has_old_format())
}

/// Whether the string calls the built-in provider `hashicorp/terraform`, which cannot be installed.
fn is_misnamed_builtin(reference: &ProviderRef) -> bool {
    reference
        .provider(Tool::Terraform)
        .is_some_and(|provider| provider.short() == "hashicorp/terraform")
}
