//! Offers the moves that keep some objects: as a fix, as blocks to paste, or as `state mv` commands.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use semver::Version;

use super::commands;
use super::losses::Losses;
use crate::config::edit;
use crate::config::refactoring::moved_block;
use crate::model::finding::{Finding, RuleId};
use crate::model::fix::{Fix, Step};
use crate::model::hold::Hold;
use crate::model::outlook::Proposal;
use crate::model::root::Root;
use crate::model::since::Since;
use crate::model::stored::StateFile;
use crate::rules::Context;
use crate::value::edit::Edit;
use crate::value::path::FilePath;
use crate::value::source::{Source, Span};

/// The rule whose whole id must be selected for the blocks to be written.
pub const WRITING_RULE: RuleId = RuleId("state-would-destroy");

/// The first is the one that is created.
const FILE_NAMES: [&str; 2] = ["moved.tf", "moved.tofu"];
const FIRST_WITH_MOVED: Version = Version::new(1, 1, 0);
const FIRST_ACROSS_PACKAGES: Version = Version::new(1, 3, 0);

/// Each of the `losses` must have a new address, and their proposals the same doubt.
pub fn offer(cx: &Context, root: &Root, losses: &Losses, finding: Finding) -> Finding {
    let file = losses.file;
    let indexes: BTreeSet<usize> = losses
        .members
        .iter()
        .filter_map(|(_, loss)| Some(loss.saved_at.as_ref()?.1))
        .collect();
    let proposals: Vec<&Proposal> = indexes
        .into_iter()
        .map(|index| &file.outlook.proposals[index])
        .collect();

    let crosses_packages = proposals.iter().any(|proposal| proposal.crosses_packages);
    let oldest = if crosses_packages {
        FIRST_ACROSS_PACKAGES
    } else {
        FIRST_WITH_MOVED
    };
    if let Some(reason) = why_too_old(cx, root, file, &oldest) {
        return with_commands(cx, root, losses, finding.note(reason));
    }

    let fix = fix(root, &proposals, Since::terraform(oldest));
    if let Some(hold) = hold(cx, root, proposals[0]) {
        let help = "once you have checked that each is the same object, give the root these moves";
        return with_blocks(&proposals, finding.help(help).hold(hold));
    }
    if cx.policy.is_chosen(WRITING_RULE) {
        return finding
            .help("keep each object with a `moved` block")
            .fix(fix);
    }
    finding
        .help("keep each object with a `moved` block, which this command writes")
        .command(cx.policy.fix_command(&["--select", WRITING_RULE.0]))
}

/// Why no block can be counted on to work, if the root may be run by a release before `oldest`.
fn why_too_old(cx: &Context, root: &Root, file: &StateFile, oldest: &Version) -> Option<String> {
    let needed = format!(
        "such a `moved` block needs Terraform {}.{}",
        oldest.major, oldest.minor
    );
    let is_pinned_below =
        root.pin_below(&Since::terraform(oldest.clone())).is_some() && !cx.policy.move_pins;

    if root.release.version < *oldest || is_pinned_below {
        return Some(format!(
            "{needed}, and the root is run with an older release"
        ));
    }
    let may_be_older =
        !file.is_from(oldest) && !root.files_show_release(oldest) && cx.policy.target.is_none();
    may_be_older.then(|| format!("{needed}, and an older release wrote the state; if it no longer runs the root, give --target"))
}

fn with_commands(cx: &Context, root: &Root, losses: &Losses, mut finding: Finding) -> Finding {
    for (outcome, loss) in &losses.members {
        let stored = losses
            .file
            .state()
            .and_then(|state| state.address_of(outcome.object));
        if let Some((from, (to, _))) = stored.zip(loss.saved_at.as_ref()) {
            let arguments = ["state", "mv", &from.to_string(), &to.to_string()];
            finding = finding.command(commands::in_backend(
                cx,
                losses.file,
                root.release.tool,
                &arguments,
            ));
        }
    }
    finding.help("keep each object by moving it in the state")
}

fn with_blocks(proposals: &[&Proposal], mut finding: Finding) -> Finding {
    finding.commands = proposals
        .iter()
        .flat_map(|proposal| moved_block(&proposal.from, &proposal.to))
        .collect();
    finding
}

fn hold(cx: &Context, root: &Root, proposal: &Proposal) -> Option<Hold> {
    if let Some(doubt) = proposal.doubt {
        return Some(Hold::because(doubt));
    }
    if let Some(reason) = cx.model.unread_state(root) {
        return Some(Hold::because(format!(
            "the blocks would also move the objects of a state that was not seen: {reason}"
        )));
    }

    // Terragrunt copies a unit's files over those of its module.
    let mut of_module = root.module().files.iter().map(|file| &file.source.path);
    let hidden =
        of_module.find(|path| FILE_NAMES.contains(&path.name()) && !is_in_folder_of(root, path));
    hidden.map(|path| {
        Hold::because(
            "the root's file of moves is shared with others; add the blocks to a file of its own",
        )
        .at(path)
    })
}

fn is_in_folder_of(root: &Root, path: &FilePath) -> bool {
    path.on_disk().and_then(Path::parent) == Some(root.dir.real())
}

/// Modules are shared, so every block goes into the root.
fn fix(root: &Root, proposals: &[&Proposal], since: Since) -> Fix {
    let (corrections, additions): (Vec<&Proposal>, Vec<&Proposal>) =
        proposals.iter().partition(|proposal| {
            proposal
                .corrects
                .as_ref()
                .is_some_and(|span| is_in_folder_of(root, &span.source.path))
        });

    let mut sources = root.module().files.iter().map(|file| &file.source);
    let existing = sources.find(|source| FILE_NAMES.contains(&source.path.name()));
    let mut steps = Vec::from_iter((!additions.is_empty()).then(|| {
        Step::Append {
            dir: root.dir.clone(),
            source: existing
                .cloned()
                .unwrap_or_else(|| Source::new(root.dir.join(FILE_NAMES[0]), Vec::new())),
            blocks: additions
                .iter()
                .map(|proposal| moved_block(&proposal.from, &proposal.to))
                .collect(),
        }
    }));

    let step = |span: &Span, edits| Step::Edit {
        source: Arc::clone(&span.source),
        edits,
    };
    for proposal in corrections {
        steps.extend(proposal.corrects.iter().map(|to| {
            step(
                to,
                vec![Edit::replace(to.range.clone(), proposal.to.to_string())],
            )
        }));
    }
    // An import that has to stay does nothing once the object is at its address.
    let imports = proposals.iter().flat_map(|proposal| &proposal.replaces);
    for import in imports.filter(|import| is_in_folder_of(root, &import.source.path)) {
        steps.extend(edit::remove(import).map(|edits| step(import, edits)));
    }
    Fix::of_steps(steps, since).changing_meaning()
}
