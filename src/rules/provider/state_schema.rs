//! Reports the objects of a state that its root's providers cannot read.

use crate::model::finding::{Finding, Location, RuleId, Severity, Tag};
use crate::model::policy::Need;
use crate::model::schema::{StoredKind, StoredMisfit};
use crate::model::stored::StateFile;
use crate::rules::example::{Example, Repair, fixture};
use crate::rules::{Check, Context, Rule};

pub const RULE: Rule = Rule {
    id: RuleId("state-schema"),
    severity: Severity::Error,
    fix: "no",
    summary: "A provider cannot read an object in a state",
    explanation: "A plan has the provider read every stored object, even one that is to be destroyed or \
        forgotten, and `validate` never opens the state. With `--schemas` or `--verify`, this rule reports an \
        object whose type the provider no longer has, whose schema version or identity is newer than the \
        provider's, or that has a value of a shape which the provider cannot read. It names the attribute, and \
        never shows the value.\n\n\
        Mend such an object before the upgrade, while the old version still runs. Afterwards a `removed` block \
        no longer helps, and only `state rm` does.\n\n\
        An older schema version is healthy, since the provider upgrades the object at the next plan. Whether \
        that upgrade works, no schema shows.",
    tags: &[Tag::State, Tag::Schema],
    needs: &[Need::Upgrades],
    example: EXAMPLE,
    check: Check::StoredObjects(check),
};

const EXAMPLE: Example = Example {
    problem: "Someone applied the root with helm 3, which stored the release with schema version 2. The root is \
        still pinned to helm 2.",
    input: fixture!("state-schema/fires", ["args", "versions.tf"], listed: ["terraform.tfstate"]),
    repair: Repair::ByHand(&[]),
    solution: "Use the version that wrote the state.",
    repaired: fixture!("state-schema/example-repaired", ["args", "versions.tf"]),
};

fn check(cx: &Context, file: &StateFile) -> Vec<Finding> {
    let verification = cx
        .model
        .root(file.root)
        .and_then(|root| cx.model.verifications.get(&root.dir));
    let verified = verification
        .into_iter()
        .flat_map(|verification| &verification.misfits);
    let verified = verified
        .filter(|(path, _)| *path == file.path)
        .map(|(_, misfit)| misfit);

    let verified = verified.filter(|found| {
        file.misfits
            .iter()
            .all(|own| own.describe() != found.describe())
    });

    file.misfits
        .iter()
        .chain(verified)
        .filter_map(|misfit| report(file, misfit))
        .collect()
}

fn report(file: &StateFile, misfit: &StoredMisfit) -> Option<Finding> {
    let state = file.state()?;
    let entries = misfit
        .entries
        .iter()
        .filter_map(|&entry| Some(state.object((entry, 0))?.0));
    let position = entries
        .clone()
        .next()?
        .providers
        .first()
        .map(|field| field.position);
    let provider = &misfit.schema.provider;

    let finding = Finding::new(
        Severity::Error,
        Location::at(&file.path, position),
        misfit.describe(),
    )
    .provider(provider)
    .about(&misfit.resource_type)
    .resources(entries)
    .note("`validate` passes, and `plan` stops")
    .help(help(misfit));

    Some(if misfit.comes_with_upgrade {
        finding.with_upgrade(provider, format!("a stored {}", misfit.resource_type))
    } else {
        finding
    })
}

fn help(misfit: &StoredMisfit) -> &'static str {
    match (&misfit.kind, misfit.comes_with_upgrade) {
        (StoredKind::UnknownType, true) => {
            "before the upgrade, apply a `removed` block with `destroy = false` on the old version, which leaves \
             the object running, or destroy it there"
        }
        (StoredKind::UnknownType, false) => {
            "go back to a version that has the type, or take the entry out with `state rm`, which leaves its object running"
        }
        (StoredKind::Value(_), true) => {
            "before the upgrade, run `apply -refresh-only` on the newest release of the old version; if this \
             stays, take the entry out with `state rm`, and import it on the new version"
        }
        (StoredKind::Value(_), false) => {
            "go back to the version that wrote it, or take the entry out with `state rm` and import it again"
        }
        _ => "use the version of the provider that wrote these entries, or a newer one",
    }
}
