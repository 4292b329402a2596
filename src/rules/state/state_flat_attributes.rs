//! Reports objects in a format 4 state that still have the flat attributes of Terraform 0.11.

use super::flat_entries::{self, FlatEntries};
use super::{advice, commands, grouping};
use crate::known;
use crate::model::finding::{Finding, Location, RuleId, Severity, Tag};
use crate::model::fix::Fix;
use crate::model::pinned::PinnedVersion;
use crate::model::root::Root;
use crate::model::stored::StateFile;
use crate::rules::example::{Example, Repair, fixture};
use crate::rules::{Check, Context, Rule};
use crate::value::addr::Provider;
use crate::value::words::count;

pub const RULE: Rule = Rule {
    id: RuleId("state-flat-attributes"),
    severity: Severity::Warning,
    fix: "for the null and random providers",
    summary: "A state still has the flat attributes of Terraform 0.11",
    explanation: "Terraform 0.11 stored the attributes of an object in flat form, as one map of \
        strings. They stay flat when the state is converted, whether by `fix` or by `state \
        replace-provider`, until the provider has read them at an `apply`.\n\n\
        Resources that are built on the old plugin SDK can read flat attributes, and those on the \
        newer plugin framework cannot. With one of those, `plan` stops and changes nothing. The null \
        provider moved to the framework in 3.2.0, and the random provider in 3.4.0. The finding is \
        an error if the root would install such a version, and for these two providers `fix` \
        unflattens the attributes.\n\n\
        For any other provider that would take its schema, and whether it minds depends on the \
        resource and the version. Pin a version of the provider from the time of the state, run \
        `apply -refresh-only` once, and then upgrade the provider.",
    tags: &[Tag::State],
    needs: &[],
    example: EXAMPLE,
    check: Check::State(check),
};

const EXAMPLE: Example = Example {
    problem: "`state replace-provider` converted this state from format 3, and left its \
        attributes flat.",
    input: fixture!(
        "state-flat-attributes/fires",
        ["main.tf", "terraform.tfstate"]
    ),
    repair: Repair::Fix,
    solution: "`attributes` takes the place of `attributes_flat`.",
    repaired: fixture!(
        "state-flat-attributes/example-repaired",
        ["terraform.tfstate"]
    ),
};

fn check(cx: &Context, file: &StateFile) -> Vec<Finding> {
    // All the attributes of an old format are flat, and `state-old-format` reports that.
    if file.state().is_none_or(|state| state.has_old_format()) {
        return Vec::new();
    }

    let all = flat_entries::of(cx, file);
    all.iter().map(|flat| report(cx, file, flat)).collect()
}

fn report(cx: &Context, file: &StateFile, flat: &FlatEntries) -> Finding {
    let root = cx.model.root(file.root);
    let is_refused = root.is_some_and(|root| installs_one_that_refuses(root, &flat.provider));

    let location = Location::at(&file.path, Some(flat.entries[0].field.position));
    let message = format!(
        "flat attributes in {} of {}",
        count(flat.entries.len(), "state entry"),
        flat.provider.short()
    );
    let finding = Finding::new(Severity::error_if(is_refused), location, message)
        .provider(&flat.provider)
        .resources(grouping::resources(&flat.entries))
        .note(if is_refused {
            "`plan` stops with \"Unable to Read Previously Saved State for UpgradeResourceState\""
        } else {
            "a newer version of the provider may be unable to read them, and `plan` then stops"
        });

    match flat.edit() {
        Some(edit) => {
            let fix = Fix::state(&file.path, edit);
            advice::fix_unless_blocked(cx, file, finding.help("unflatten them"), fix)
        }
        None => with_refresh(cx, file, finding),
    }
}

/// With no lock entry `init` takes the newest version, unless a mirror has only older ones.
fn installs_one_that_refuses(root: &Root, provider: &Provider) -> bool {
    let Some(first) = known::protocols::first_to_refuse_flat_attributes(provider) else {
        return false;
    };

    match PinnedVersion::in_root(root, provider) {
        PinnedVersion::Allowed(allowed)
            if root.mirrored.contains_key(provider) || !root.tree.is_complete() =>
        {
            allowed.lowest().is_some_and(|lowest| lowest >= first)
        }
        pinned => pinned.allows_any_from(&first),
    }
}

fn with_refresh(cx: &Context, file: &StateFile, finding: Finding) -> Finding {
    let release = cx.release_of(file);
    // The option came with 0.15.4.
    let arguments: &[&str] = if release.version.major == 0 {
        &["refresh"]
    } else {
        &["apply", "-refresh-only"]
    };

    finding
        .help("with the provider pinned to a version from the time of the state, refresh once")
        .command(commands::in_backend(cx, file, release.tool, arguments))
}
