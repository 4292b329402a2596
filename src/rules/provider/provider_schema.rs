//! Reports what a provider's schema refuses in a root's modules, and what it has deprecated.
//!
//! A module's findings are worded once for each schema, however many roots call it.

use std::cell::LazyCell;
use std::collections::HashSet;
use std::sync::Arc;

use super::{indirect_reads, repairs, wording};
use crate::config::file::ProviderName;
use crate::config::module::Module;
use crate::model::finding::{Finding, RuleId, Severity, Tag};
use crate::model::policy::Need;
use crate::model::root::Root;
use crate::model::schema::{
    Certainty, Conformance, Misfit, MisfitKind, ProviderSchema, Subject, VersionsInRoot,
};
use crate::rules::example::{Example, Repair, fixture};
use crate::rules::rule::RootCheck;
use crate::rules::{Check, Context, Rule};
use crate::value::memo::{ByIdentity, Memo};
use crate::value::path::FilePath;

pub const RULE: Rule = Rule {
    id: RuleId("provider-schema"),
    severity: Severity::Error,
    fix: "for blocks that became arguments, and for renames that a real plan has shown to be neutral",
    summary: "A provider's schema refuses an argument, a block, a type or a reference",
    explanation: "A provider's schema lists its resource types, with their arguments, blocks and attributes. \
        With `--schemas`, each module is compared with the schema of the version that its root uses, or of the \
        one that `--upgrade` names. This rule reports an unknown type, argument or block, a missing or \
        computed-only argument, a literal of the wrong type, a block that has become an argument, and a \
        reference to an attribute that is gone or has another shape.\n\n\
        It is an error where `validate` fails. It is a warning where only a plan would, as for a splat over a \
        resource with `count`, and where a module that was not read may hold the root on another version. What \
        the provider has deprecated in your own code is a note, one for each cause.\n\n\
        A schema shows no defaults, no allowed values and no behaviour. A root that it accepts can still plan \
        a change, so read the first plan after an upgrade.",
    tags: &[Tag::Schema],
    needs: &[Need::Upgrades],
    example: EXAMPLE,
    check: Check::Prepared(prepare),
};

const EXAMPLE: Example = Example {
    problem: "The root uses helm 3, which takes `set` as a list of objects.",
    input: fixture!("provider-schema/fires", ["args", "versions.tf", "main.tf"]),
    repair: Repair::Fix,
    solution: "The block becomes an argument with the same values.",
    repaired: fixture!("provider-schema/example-repaired", ["args", "main.tf"]),
};

const OTHER_VERSION: &str =
    "a module that was not read may hold the root on another version, since it has no lock entry";

/// One for each misfit of a module.
type Worded = Memo<ByIdentity<Conformance>, Arc<[Finding]>>;

fn prepare<'a>(cx: &'a Context<'a>) -> RootCheck<'a> {
    let worded = Worded::default();

    Box::new(move |root| {
        let mut findings = Vec::new();
        for versions in root.versions.values() {
            if let Some(schema) = versions.schema() {
                findings.extend(check_provider(cx, root, versions, schema, &worded));
            }
            if let Some((present, wanted)) = versions.present_schema().zip(versions.wanted_schema())
            {
                findings.extend(indirect_reads::check(root, present, wanted));
                findings.extend(indirect_reads::check_reshaped(root, present, wanted));
            }
        }
        findings
    })
}

fn check_provider(
    cx: &Context,
    root: &Root,
    versions: &VersionsInRoot,
    schema: &ProviderSchema,
    worded: &Worded,
) -> Vec<Finding> {
    let is_upgrade = versions.wanted_schema().is_some();
    let is_guess = !is_upgrade && root.is_version_a_guess(&schema.provider);
    let in_use = LazyCell::new(|| root.configurations_in_use(cx.model.planned_states(root)));

    let mut nodes: Vec<usize> = root
        .needs
        .get(&schema.provider)
        .into_iter()
        .flatten()
        .map(|used| used.node)
        .collect();
    nodes.dedup();

    let mut findings = Vec::new();
    for index in nodes {
        let node = &root.tree.nodes[index];
        let conformance = schema.conformance(&node.module, root.release.tool);
        let reported = worded.get(ByIdentity::of(&conformance), || {
            word(schema, &node.module, &conformance.misfits)
        });
        let refused_today =
            LazyCell::new(|| refused_by(versions.present_schema(), root, &node.module));

        for (misfit, finding) in conformance.misfits.iter().zip(reported.iter()) {
            // `validate` passes over a `provider` block that nothing uses.
            let is_passed_over = match &misfit.subject {
                Subject::Configuration { .. } if index >= root.tree.called => false,
                Subject::Configuration { local_name, alias } => !in_use.contains(&(
                    index,
                    ProviderName {
                        local_name: local_name.clone(),
                        alias: alias.clone(),
                    },
                )),
                Subject::Resource(_) => false,
            };
            if is_passed_over
                || (misfit.is_deprecation() && node.is_remote)
                || is_old_syntax(&node.module, misfit)
            {
                continue;
            }

            let is_new = is_upgrade
                && !misfit.is_deprecation()
                && !refused_today.contains(&place_of(misfit));
            // An error that is caught matters only if it changes what the expression gives.
            if misfit.certainty == Certainty::Caught
                && !(is_new && versions.present_schema().is_some())
            {
                continue;
            }

            let mut finding = finding.clone();
            // To repair a setting that is dropped today would change the plan.
            if misfit.certainty == Certainty::Ignored
                && !(is_new && versions.present_schema().is_some())
            {
                (finding.fix, finding.hold) = (None, None);
            }
            if misfit.certainty == Certainty::Caught && finding.fix.is_none() {
                (finding.severity, finding.hold) = (Severity::Note, None);
            } else if is_new {
                finding = finding.with_upgrade(&schema.provider, misfit.cause());
            }
            if is_guess && finding.severity == Severity::Error {
                finding = Finding {
                    severity: Severity::Warning,
                    fix: None,
                    hold: None,
                    ..finding
                }
                .note(OTHER_VERSION);
            }
            findings.push(finding);
        }
    }
    findings
}

fn word(schema: &ProviderSchema, module: &Module, misfits: &[Misfit]) -> Arc<[Finding]> {
    let repairs = if module.dir.is_fetched() {
        Vec::new()
    } else {
        repairs::of_each(schema, misfits)
    };
    let mut repairs = repairs.into_iter();

    let findings = misfits.iter().map(|misfit| {
        let finding = wording::report(schema, misfit);
        match repairs.next().flatten() {
            Some(Ok(fix)) => finding.fix(fix),
            Some(Err(hold)) => finding.hold(hold),
            None => finding,
        }
    });
    findings.collect()
}

/// The places that the version in use refuses too.
fn refused_by(
    present: Option<&Arc<ProviderSchema>>,
    root: &Root,
    module: &Arc<Module>,
) -> HashSet<Place> {
    let Some(conformance) = present.map(|schema| schema.conformance(module, root.release.tool))
    else {
        return HashSet::new();
    };
    conformance
        .misfits
        .iter()
        .filter(|misfit| !misfit.is_deprecation())
        .map(place_of)
        .collect()
}

/// A misfit's file, its offset and its cause.
type Place = (FilePath, usize, String);

fn place_of(misfit: &Misfit) -> Place {
    (
        misfit.span.source.path.clone(),
        misfit.span.range.start,
        misfit.cause(),
    )
}

/// `removed-syntax` reports the blocks of Terraform 0.11 that it knows without a schema.
fn is_old_syntax(module: &Module, misfit: &Misfit) -> bool {
    let mut uses = module.features().map(|found| &found.feature_use.span);
    misfit.kind == MisfitKind::BlockForArgument
        && uses.any(|span| {
            span.source.path == misfit.span.source.path && span.range == misfit.span.range
        })
}
