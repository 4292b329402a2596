//! Turns pairs into as few `moved` blocks as will do, and tries those in memory.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::case::{Case, Orphan, ProviderFit};
use super::matching::Pair;
use crate::model::outlook::{Cause, Outlook, Proposal};
use crate::model::refactoring::ledger::Ledger;
use crate::model::refactoring::statements::{Move, Statements};
use crate::model::refactoring::{fates, faults};
use crate::state::values::ObjectIndex;
use crate::value::addr::{Endpoint, InstanceAddr, Mode};
use crate::value::limits::MOVES;

const PROVIDER_REPLACED: &str = "the provider configuration that made the object is gone, so nothing shows that the new \
    one leads to the same account and region";
const DOES_NOT_WORK: &str =
    "the moves would clash with the `moved` blocks that are there, or with what is still declared";
const OTHER_VALUES: &str = "the match rests on a variable, and the root has a file of variables that was not read; name the \
    one that its plan is given with --var-file";
const TOO_MANY: &str = "it would take more `moved` blocks than the limit";

/// The proposals, and the index of the one that each paired orphan gets.
pub fn make(
    case: &Case,
    outlook: &Outlook,
    orphans: &[Orphan],
    pairs: &BTreeMap<usize, Pair>,
) -> (Vec<Proposal>, HashMap<usize, usize>) {
    let destinations: HashMap<ObjectIndex, &InstanceAddr> = pairs
        .values()
        .map(|pair| (orphans[pair.orphan].object, &pair.to))
        .collect();
    let mut fitting: HashMap<[Endpoint; 2], bool> = HashMap::new();
    let mut indexes: HashMap<[Endpoint; 2], usize> = HashMap::new();
    let (mut proposals, mut proposal_of) = (Vec::new(), HashMap::new());

    for pair in pairs.values() {
        let orphan = &orphans[pair.orphan];
        let exact = [&orphan.address, &pair.to].map(|address| Endpoint::Resource(address.clone()));
        let mut wider = wider_moves(orphan, &pair.to).into_iter();
        let ends = wider.find(|ends| {
            *fitting
                .entry(ends.clone())
                .or_insert_with(|| fits(case, ends, &destinations))
        });

        let index = *indexes
            .entry(ends.unwrap_or(exact))
            .or_insert_with_key(|ends| {
                proposals.push(proposal(case, ends, pair));
                proposals.len() - 1
            });
        if pair.provider == ProviderFit::Replaced {
            proposals[index].doubt = Some(PROVIDER_REPLACED);
        } else if !pair.basis.is_certain() && case.evaluator.inputs.has_unnamed_file {
            proposals[index].doubt = Some(OTHER_VALUES);
        }
        proposal_of.insert(pair.orphan, index);
    }

    if proposals.len() + case.statements.moves.len() > MOVES {
        proposals
            .iter_mut()
            .for_each(|proposal| proposal.doubt = Some(TOO_MANY));
        return (proposals, proposal_of);
    }

    let works = |proposals: &[Proposal]| {
        let written = pairs
            .keys()
            .filter(|orphan| proposals[proposal_of[orphan]].doubt.is_none());
        let saved = written
            .map(|orphan| (orphans[*orphan].object, &pairs[orphan].to))
            .collect();
        rehearse(
            case,
            outlook,
            &with_proposals(case.statements, proposals),
            &saved,
        )
    };
    if !proposals.is_empty() && !works(&proposals) {
        // A block that serves other objects too stays as it is, and the new one goes on from its `to`.
        proposals
            .iter_mut()
            .for_each(|proposal| proposal.corrects = None);
        if !works(&proposals) {
            proposals
                .iter_mut()
                .for_each(|proposal| proposal.doubt = proposal.doubt.or(Some(DOES_NOT_WORK)));
        }
    }
    (proposals, proposal_of)
}

/// The moves of a call, of one of its instances or of a whole resource that would take an orphan to `to`,
/// the widest first.
fn wider_moves(orphan: &Orphan, to: &InstanceAddr) -> Vec<[Endpoint; 2]> {
    let from = &orphan.address;
    let mut moves = Vec::new();

    if let Some(inside) = from.module.0.get(orphan.depth + 1..)
        && let Some(around) = to
            .module
            .0
            .strip_suffix(inside)
            .filter(|around| !around.is_empty())
    {
        let instances = [
            from.module.truncated(orphan.depth + 1),
            to.module.truncated(around.len()),
        ]
        .map(Endpoint::Module);
        moves.extend([instances.each_ref().map(Endpoint::without_key), instances]);
    }
    moves.push([from, to].map(|address| Endpoint::Resource(address.clone()).without_key()));
    moves
}

/// Whether the move takes every object that it covers to that object's own new address.
fn fits(
    case: &Case,
    [from, to]: &[Endpoint; 2],
    destinations: &HashMap<ObjectIndex, &InstanceAddr>,
) -> bool {
    let statement = Move::in_root(from.clone(), to.clone());
    if faults::declaration(case.evaluator, from, statement.is_whole).is_some() {
        return false;
    }
    if let Endpoint::Resource(address) = to
        && case.ledger.has(&address.module, &address.resource, None)
    {
        return false;
    }

    let covered = case.ledger.covered_by(&statement).into_iter();
    covered
        .filter(|(_, slot)| slot.resource.mode == Mode::Managed)
        .all(|(module, slot)| {
            let needs_no_address = || {
                case.state
                    .object(slot.object)
                    .is_none_or(|(_, instance)| instance.is_deposed)
            };
            match destinations.get(&slot.object) {
                Some(wanted) => {
                    wanted.module == statement.destination_of(module)
                        && wanted.resource == *to.resource().unwrap_or(slot.resource)
                        && wanted.key == *slot.key
                }
                None => needs_no_address(),
            }
        })
}

fn proposal(case: &Case, [from, to]: &[Endpoint; 2], pair: &Pair) -> Proposal {
    let root = case.evaluator.root;
    let mut in_root = case
        .statements
        .moves
        .iter()
        .filter(|statement| statement.home.0.is_empty());
    let missing =
        in_root.find(|statement| statement.written[1] == *from && statement.written[0] != *to);

    Proposal {
        from: from.clone(),
        to: to.clone(),
        evidence: pair.evidence,
        corrects: missing
            .and_then(|statement| Some(statement.block.as_ref()?.to.clone()))
            .filter(|span| !span.is_json()),
        replaces: pair.import.clone(),
        crosses_packages: Move::in_root(from.clone(), to.clone()).reaches_into_package(root),
        doubt: None,
    }
}

fn with_proposals<'a>(statements: &Statements<'a>, proposals: &[Proposal]) -> Statements<'a> {
    let mut tried = statements.clone();

    for Proposal {
        from, to, corrects, ..
    } in proposals.iter().filter(|proposal| proposal.doubt.is_none())
    {
        let is_corrected =
            |statement: &&mut Move| statement.home.0.is_empty() && statement.written[1] == *from;
        match corrects
            .as_ref()
            .and_then(|_| tried.moves.iter_mut().find(is_corrected))
        {
            Some(statement) => *statement = Move::in_root(statement.written[0].clone(), to.clone()),
            None => tried.moves.push(Move::in_root(from.clone(), to.clone())),
        }
    }
    tried
}

/// Whether a plan would accept the moves, save each paired object at its new address, and lose nothing else.
fn rehearse(
    case: &Case,
    before: &Outlook,
    tried: &Statements,
    saved: &HashMap<ObjectIndex, &InstanceAddr>,
) -> bool {
    let count_faults = |statements| faults::of_moves(statements, case.evaluator).len();
    if count_faults(tried) > count_faults(case.statements) {
        return false;
    }

    let outcomes = fates::judge(
        tried,
        case.evaluator,
        case.state,
        &Ledger::after_moves(tried, case.state),
    );
    let lost_before: HashSet<ObjectIndex> =
        before.losses().map(|(outcome, _)| outcome.object).collect();
    let arrived = outcomes.iter().filter(|outcome| {
        outcome
            .loss()
            .is_none_or(|loss| loss.cause == Cause::Tainted)
            && saved
                .get(&outcome.object)
                .is_some_and(|&address| outcome.moved_to.as_deref() == Some(address))
    });

    arrived.count() == saved.len()
        && outcomes
            .iter()
            .all(|outcome| outcome.loss().is_none() || lost_before.contains(&outcome.object))
}
