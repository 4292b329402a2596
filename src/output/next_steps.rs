//! What blocks the most roots, and the few commands to run next.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap, HashSet};

use super::report::{Report, Stage};
use crate::model::finding::{Finding, RuleId, Severity};
use crate::model::hold::HoldKind;
use crate::model::verdict::RootVerdict;
use crate::value::words::count;

const MOST_STEPS: usize = 3;

pub struct Cause {
    pub rule: RuleId,
    /// How many roots it blocks, and in how many of those nothing else does.
    pub blocks: usize,
    pub alone: usize,
}

pub struct NextStep {
    pub command: String,
    /// What it does, as an order in lower case.
    pub effect: String,
}

/// The one that clears the most roots comes first.
pub fn causes(roots: &[RootVerdict]) -> Vec<Cause> {
    let mut by_rule: BTreeMap<RuleId, Cause> = BTreeMap::new();
    for root in roots {
        for &rule in &root.blocked_by {
            let cause = by_rule.entry(rule).or_insert(Cause {
                rule,
                blocks: 0,
                alone: 0,
            });
            cause.blocks += 1;
            cause.alone += usize::from(root.blocked_by.len() == 1);
        }
    }

    let mut causes: Vec<Cause> = by_rule.into_values().collect();
    causes.sort_by_key(|cause| Reverse((cause.blocks, cause.alone)));
    causes
}

/// How many roots the findings affect together.
pub fn roots_of<'a>(findings: impl IntoIterator<Item = &'a Finding>) -> usize {
    let roots = findings.into_iter().flat_map(|finding| &finding.roots);
    roots.collect::<HashSet<_>>().len()
}

/// Repairs come first, then what reads the parts that were not seen, and then what only a person can do.
pub fn next_steps(report: &Report) -> Vec<NextStep> {
    let mut steps = Vec::from_iter(fix(report));
    steps.extend(move_pins(report).filter(|_| !report.would_pins_stay));
    steps.extend(report.schemas_command.clone().map(|command| NextStep {
        command,
        effect: "run the providers for their schemas, which show what the upgrade breaks".into(),
    }));

    let mut unread: Vec<&Finding> = report
        .outstanding()
        .iter()
        .filter(|finding| finding.is_blind_spot())
        .collect();
    unread.sort_by_key(|finding| finding.is_about_state());
    steps.extend(unread.into_iter().filter_map(|finding| {
        // Any other command is for one root, and only an example.
        let command = finding
            .commands
            .iter()
            .find(|command| command.starts_with("terraform-doctor scan"))?
            .clone();
        Some(NextStep {
            command,
            effect: finding.help.clone(),
        })
    }));

    steps.extend(mend(report));
    steps.extend(move_pins(report).filter(|_| report.would_pins_stay));
    steps.truncate(MOST_STEPS);
    steps
}

fn fix(report: &Report) -> Option<NextStep> {
    let fixable = report
        .findings
        .iter()
        .filter(|finding| finding.offered_fix().is_some())
        .count();
    let effect = match report.stage {
        Stage::Scanned if fixable > 0 => {
            format!(
                "repair {}, or see how with `plan`",
                count(fixable, "finding")
            )
        }
        Stage::Planned if !report.changes.is_empty() => {
            format!("change {}", count(report.changes.len(), "file"))
        }
        _ => return None,
    };
    Some(NextStep {
        command: report.fix_command.clone(),
        effect,
    })
}

fn move_pins(report: &Report) -> Option<NextStep> {
    let is_pinned = |finding: &&Finding| match &finding.hold {
        Some(hold) => hold.kind == HoldKind::Pin,
        None => finding.is_own_pin() && finding.severity == Severity::Error,
    };
    report.outstanding().iter().find(is_pinned)?;

    Some(NextStep {
        command: report.move_pins_command.clone()?,
        effect: if report.would_pins_stay {
            "see why the pins cannot move yet".into()
        } else {
            "move the pins that can move, and see why the others cannot".into()
        },
    })
}

/// For the largest cause that a plain `fix` leaves: the one command that all its errors name, or else its manual.
fn mend(report: &Report) -> Option<NextStep> {
    let mut left: HashMap<RuleId, Vec<&Finding>> = HashMap::new();
    for finding in report.outstanding() {
        if finding.severity == Severity::Error && finding.fix.is_none() && !finding.is_own_pin() {
            left.entry(finding.rule).or_default().push(finding);
        }
    }
    let causes = causes(&report.roots);
    let cause = causes.iter().find(|cause| left.contains_key(&cause.rule))?;
    let errors = &left[&cause.rule];

    if let [command] = errors[0].commands.as_slice()
        && command.starts_with("terraform-doctor ")
        && errors
            .iter()
            .all(|error| error.commands == errors[0].commands)
    {
        return Some(NextStep {
            command: command.clone(),
            effect: format!("for {}, {}", cause.rule, errors[0].help),
        });
    }
    Some(NextStep {
        command: format!("terraform-doctor explain {}", cause.rule),
        effect: format!(
            "see how to mend what blocks {}",
            count(cause.blocks, "root")
        ),
    })
}
