use super::advice;
use crate::model::finding::{Finding, Location, RuleId, Severity};
use crate::model::resolve::{self, ResolvedProvider};
use crate::model::stored::StateFile;
use crate::rules::{Check, Context, Rule};
use crate::state::ProviderField;
use crate::state::provider_ref::ProviderRef;
use crate::value::addr::Provider;
use crate::value::release::{Release, Tool};
use crate::value::words::clip;
use crate::value::words::count;

pub const RULE: Rule = Rule {
    id: RuleId("state-invalid-provider"),
    severity: Severity::Error,
    fix: "where the meaning is certain",
    summary: "A provider string that the target drops or cannot load",
    explanation: "Terraform skips a state entry whose `provider` string it cannot parse, with no message: `plan` offers to \
        create the resource again, and the next write removes it from the state and from the backup. OpenTofu \
        refuses such a state. Hand edits cause this, and so does giving Terraform a state in which OpenTofu wrote \
        `registry.opentofu.org/-/NAME` or used provider `for_each`.\n\n\
        Do not run `apply`, `state pull` or any `state` command before it is repaired.",
    needs: &[],
    check: Check::State(check),
};

fn check(cx: &Context, file: &StateFile) -> Vec<Finding> {
    let release = cx.release_of(file);
    let is_old = file.state().is_some_and(|state| state.format < 4);
    let mut groups = advice::by_string(file);
    // Provider `for_each` gives each instance its own string, for one cause.
    let keyed: Vec<_> = groups
        .extract_if(.., |(field, _)| {
            field.on_instance && field.reference().is_some()
        })
        .collect();
    groups.extend(keyed.first().map(|(first, _)| {
        (
            *first,
            advice::in_file_order(keyed.iter().flat_map(|(_, all)| all.clone()).collect()),
        )
    }));
    let report = |(field, entries): (&ProviderField, advice::Entries)| {
        let why = fault(field, &release, is_old)?;
        let consequence = match release.tool {
            _ if is_old => "loading fails with \"State format upgrade failed\"",
            _ if field.reference().is_some_and(is_old_builtin) => {
                "`init` fails, because that provider cannot be installed"
            }
            Tool::Terraform => {
                "Terraform forgets these entries with no message, and plans to create them again"
            }
            Tool::Tofu => "OpenTofu refuses to load the state",
        };
        let message = format!(
            "unusable provider string in {}",
            count(entries.len(), "state entry")
        );
        let finding = Finding::new(
            Severity::Error,
            Location::provider_field(&file.path, field),
            message,
        )
        .label(why)
        .provider(clip(&field.value.text, 200))
        .resources(entries.iter().map(|(resource, _)| *resource))
        .note(consequence);
        Some(match meant(cx, file, field).filter(|_| !is_old) {
            Some(to) => {
                let finding = finding.replacement(&to.provider).help(format!("write it with the address {}", to.provider));
                advice::unless_held(cx, file, finding, advice::moves(&entries, &to), None)
            }
            None => finding.help(match resolve::intended(field).and_then(|reference| reference.legacy_name()) {
                Some(name) => format!("give its address with --map {name}=NAMESPACE/TYPE"),
                None if field.on_instance => "stay on OpenTofu 1.9 or later, or give each provider configuration its own alias there first".into(),
                None => "restore the string from a backup, as provider[\"HOST/NAMESPACE/TYPE\"], before any Terraform command".into(),
            }),
        })
    };
    groups.into_iter().filter_map(report).collect()
}

fn is_old_builtin(reference: &ProviderRef) -> bool {
    reference
        .provider(Tool::Terraform)
        .is_some_and(|provider| provider.short() == "hashicorp/terraform")
}

fn fault(field: &ProviderField, release: &Release, is_old: bool) -> Option<String> {
    let reference = match &field.value.parsed {
        Ok(reference) => reference,
        Err(invalid) => return Some(invalid.why.clone()),
    };
    let why = if is_old && field.value.text.contains('[') {
        "this state format cannot hold a source address"
    } else if (field.on_instance || reference.key.is_some()) && !release.is_from(Tool::Tofu, 1, 9) {
        "only OpenTofu 1.9 and later understand provider `for_each`"
    } else if reference.legacy_name().is_some()
        && reference.host() == Some(Tool::Tofu.registry())
        && release.tool == Tool::Terraform
    {
        "only OpenTofu understands `-` on its own registry"
    } else if is_old_builtin(reference) {
        "the built-in provider is terraform.io/builtin/terraform"
    } else {
        return None;
    };
    Some(why.to_owned())
}

fn meant(cx: &Context, file: &StateFile, field: &ProviderField) -> Option<ResolvedProvider> {
    let reference = resolve::intended(field)
        .filter(|reference| !field.on_instance && reference.key.is_none())?;
    let provider = match reference.legacy_name() {
        Some(name) => {
            return resolve::legacy_name(
                cx.model,
                cx.policy,
                cx.model.root(file.root),
                &reference.module,
                name,
            );
        }
        None if is_old_builtin(reference) => Provider::builtin(),
        None => reference.provider(Tool::Terraform)?,
    };
    Some(ResolvedProvider {
        provider,
        basis: "the string itself".into(),
    })
}
