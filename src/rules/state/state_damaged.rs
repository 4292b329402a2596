//! Reports a file that should be a state but cannot be loaded as one, or that loads and loses objects.
//! Nothing of its content is quoted but the addresses of its entries.

use std::collections::{BTreeMap, HashSet};

use super::{advice, commands};
use crate::model::finding::{AffectedResource, Finding, Location, RuleId, Severity, Tag};
use crate::model::fix::{Fix, StateEdit};
use crate::model::hold::Hold;
use crate::model::resolve::WriteBlocker;
use crate::model::stored::StateFile;
use crate::model::tree::ModuleLookup;
use crate::rules::example::{Example, Repair, fixture};
use crate::rules::{Check, Context, Rule};
use crate::state::flaw::{Effect, Flaw, FlawKind, FlawSubject};
use crate::state::{Content, Damage, OtherContent};
use crate::value::addr::ModuleInstance;

pub const RULE: Rule = Rule {
    id: RuleId("state-damaged"),
    severity: Severity::Error,
    fix: "if selected by id, where no choice between two objects is needed",
    summary: "A state cannot be loaded, or loads and loses objects",
    explanation: "A state is the JSON file in which Terraform records the resources that it manages. One that does \
        not load also stops `state pull`, `state rm` and `state push -force`, so Terraform cannot mend it.\n\n\
        `fix --select state-damaged` drops the second copy of an instance, corrects the address of a module that \
        the root calls, gives a deposed object a valid key, and drops an invalid dependency, output or check \
        result. It also cuts off the aws-chunked framing that some S3 stores leave around an upload. It writes \
        only if the whole state then loads, and never chooses between two different objects. For anything else, \
        `history` lists the earlier versions and `restore` brings one back.\n\n\
        Some states load, and a plan then creates objects that exist: `attributes` are null, or `resources` is \
        misspelt or stands twice. A cycle of dependencies is an error if a plan must destroy its members, and \
        otherwise a warning that the next apply settles. A missing `lineage` is a note.",
    tags: &[Tag::State, Tag::BlindSpot],
    needs: &[],
    example: EXAMPLE,
    check: Check::State(check),
};

const EXAMPLE: Example = Example {
    problem: "A download failed, and the error page from S3 was saved in the place of the \
        state.",
    input: fixture!("state-damaged/example", ["terraform.tfstate"]),
    repair: Repair::ByHand(&["aws s3 cp s3://my-states/prod/terraform.tfstate terraform.tfstate"]),
    solution: "Download the state again, with credentials that may read it.",
    repaired: fixture!("state-damaged/example-repaired", ["terraform.tfstate"]),
};

const GO_BACK: &str = "restore the newest sound version, or download it again; what was created after it is forgotten";

fn check(cx: &Context, file: &StateFile) -> Vec<Finding> {
    let mut by_kind: BTreeMap<FlawKind, Vec<&Flaw>> = BTreeMap::new();
    for flaw in file.snapshot.document.flaws.iter() {
        by_kind.entry(flaw.kind).or_default().push(flaw);
    }

    match file.content() {
        Content::Other(kind) => vec![report_other_content(file, kind)],
        Content::Damaged(damage) if by_kind.is_empty() && damage.seal.is_none() => {
            vec![report_damage(cx, file, damage)]
        }
        _ => by_kind
            .values()
            .map(|flaws| report_flaws(cx, file, flaws))
            .collect(),
    }
}

fn report_damage(cx: &Context, file: &StateFile, damage: &Damage) -> Finding {
    let location = Location::at(&file.path, damage.position);
    let message = format!("this state cannot be loaded: {}", damage.cause);
    with_history(
        cx,
        file,
        Finding::new(Severity::Error, location, message).help(GO_BACK),
    )
}

fn report_other_content(file: &StateFile, kind: &OtherContent) -> Finding {
    // Such a file stops Terraform only if it lies where Terraform looks for a state.
    let severity = Severity::error_if(file.workspace.is_some());

    Finding::new(severity, &file.path, format!("this is {kind}, not a state")).help(
        if file.workspace.is_some() {
            "put the real state back in its place; with none, `apply` creates every object again"
        } else {
            "give it another name, or leave it out with --exclude"
        },
    )
}

/// All of `flaws` are of one kind.
fn report_flaws(cx: &Context, file: &StateFile, flaws: &[&Flaw]) -> Finding {
    let kind = flaws[0].kind;
    let (severity, lead, consequence) = match (kind.effect(), kind) {
        (Effect::Refused, _) => (
            Severity::Error,
            "cannot be loaded",
            "`plan` fails, and so do `state pull`, `state rm` and `state push`",
        ),
        (Effect::LosesObjects, _) => (
            Severity::Error,
            "loses objects",
            "it loads, and the next plan creates them again",
        ),
        (Effect::Latent, FlawKind::NoLineage) => (
            Severity::Note,
            "is incomplete",
            "`state push` accepts any other state in its place",
        ),
        (Effect::Latent, _) if destroys_all(file, flaws) => (
            Severity::Error,
            "cannot be planned",
            "`plan` stops with \"Cycle\"",
        ),
        (Effect::Latent, _) => (
            Severity::Warning,
            "is flawed",
            "`plan` fails if it must destroy or replace them",
        ),
    };

    let location = Location::at(&file.path, Some(flaws[0].position));
    let mut finding = Finding::new(
        severity,
        location,
        format!("this state {lead}: {}", kind.cause()),
    )
    .note(consequence);
    finding.resources = AffectedResource::of_flaws(flaws);

    match (kind.cure(), kind) {
        (_, FlawKind::Cycle) if severity != Severity::Error => finding.help("apply, which records their dependencies anew"),
        (Some(cure), _) if flaws.iter().all(|flaw| flaw.has_cure) => offer_mending(cx, file, finding.help(format!("mend it: {cure}"))),
        (_, FlawKind::NoLineage) => finding.help("give a copy a `lineage`, such as a new UUID, and put that in place with `restore`"),
        (_, FlawKind::TwoObjects) => finding.help(
            "in a copy, give one of the two another address, and put that in place with `restore`; a plan destroys \
             the one that no block declares",
        ),
        _ => with_history(cx, file, finding.help(format!("correct a copy and put that in place with `restore`, or {GO_BACK}"))),
    }
}

/// Whether the next plan destroys an instance of each entry that has one of the flaws.
fn destroys_all(file: &StateFile, flaws: &[&Flaw]) -> bool {
    let doomed = file
        .outlook
        .destroys()
        .filter_map(|(outcome, _)| file.state()?.object(outcome.object));
    let doomed: HashSet<String> = doomed.map(|(entry, _)| entry.address.to_string()).collect();
    flaws
        .iter()
        .filter_map(|flaw| flaw.subject.name())
        .all(|name| doomed.contains(&name))
}

fn offer_mending(cx: &Context, file: &StateFile, finding: Finding) -> Finding {
    let mended = &file.snapshot.document.mended;
    let hold = match mended {
        None => Some(Hold::because(
            "the state has other damage, and would still not load",
        )),
        Some(_) if file.snapshot.digest_mismatch().is_some() && !is_only_framed(file) => {
            Some(advice::hold_for(&WriteBlocker::DigestMismatch))
        }
        Some(_) => doubt_about_modules(cx, file),
    };

    match hold {
        Some(hold) => finding.hold(hold),
        None if cx.policy.is_chosen(RULE.id) => {
            finding.fix(Fix::state(&file.path, StateEdit::Mend))
        }
        None => finding.command(cx.policy.fix_command(&["--select", RULE.id.0])),
    }
}

/// Terraform stores the digest of what it sent, so it never matches an object that kept its framing.
fn is_only_framed(file: &StateFile) -> bool {
    let stored = file
        .snapshot
        .digest_mismatch()
        .and_then(|digests| digests.stored);
    stored.is_some() && stored == file.snapshot.document.unframed_digest
}

/// A corrected address must be that of a module which the root calls.
fn doubt_about_modules(cx: &Context, file: &StateFile) -> Option<Hold> {
    let flaws = file.snapshot.document.flaws.iter();
    let mut meant = flaws.filter_map(|flaw| match &flaw.subject {
        FlawSubject::Entry(address) if flaw.kind == FlawKind::ModuleAddress => {
            ModuleInstance::meant_by(&address.module)
        }
        _ => None,
    });

    let root = cx.model.root(file.root);
    let unknown = meant.find(|module| {
        root.is_none_or(|root| !matches!(root.tree.find(&module.path()), ModuleLookup::Found(_)))
    })?;
    Some(Hold::because(format!(
        "no configuration that was read calls {}",
        unknown.path()
    )))
}

fn with_history(cx: &Context, file: &StateFile, mut finding: Finding) -> Finding {
    finding
        .commands
        .extend(commands::own(cx, file, &["history"]));
    finding
}
