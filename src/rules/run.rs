//! Runs the rules. Findings are filtered, merged, given their final severity and sorted here only.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use rayon::prelude::*;

use super::rule::{Check, Context, Rule};
use super::table::{RULES, named};
use super::verify::same_cause;
use super::{ignore, placement};
use crate::model::Model;
use crate::model::finding::Related;
use crate::model::finding::{Finding, Location, Severity};
use crate::model::lock::Lock;
use crate::model::policy::Policy;
use crate::model::root::Root;
use crate::model::scope::PathKind;
use crate::model::stored::StateFile;
use crate::value::path::FilePath;
use crate::value::source::Position;

const STRAY: &str =
    "that holds only if this file is used: Terraform does not read it unless `-state` names it";

/// The findings of all the rules that the policy selects, by path and then worst first.
pub fn run(model: &Model, policy: &Policy) -> Vec<Finding> {
    let cx = Context { model, policy };
    let mut findings: Vec<Finding> = RULES
        .par_iter()
        .filter(|rule| policy.rules.contains_key(&rule.id))
        .flat_map_iter(|rule| run_rule(&cx, rule))
        .collect();

    findings.par_sort_by(|a, b| report_order(a).cmp(&report_order(b)));
    findings
}

/// Adds what the real binary said to the findings of [`run`], once the model has that.
pub fn add_verification(model: &Model, policy: &Policy, findings: &mut Vec<Finding>) {
    let cx = Context { model, policy };
    let mut added: Vec<Finding> = RULES
        .iter()
        .filter(|rule| rule.reports_verification() && policy.rules.contains_key(&rule.id))
        .flat_map(|rule| run_rule(&cx, rule))
        .collect();

    // A rule that also runs without the binary has now said all of that again.
    findings
        .retain(|finding| named(finding.rule.0).is_none_or(|rule| !rule.reports_verification()));

    same_cause::remove_explained(model, policy, findings, &mut added);
    findings.append(&mut added);
    findings.sort_by(|a, b| report_order(a).cmp(&report_order(b)));
}

/// The errors in the roots with these folders, by folder. Every rule runs, and nothing that the user
/// has excluded, ignored or made a warning is left out.
pub fn errors_by_root(
    model: &Model,
    policy: &Policy,
    dirs: &HashSet<&FilePath>,
) -> HashMap<FilePath, Vec<Finding>> {
    let cx = &Context { model, policy };
    let subjects = Subjects::Roots(dirs);
    let errors: Vec<Finding> = RULES
        .par_iter()
        .flat_map_iter(|rule| Runner { cx, rule, subjects }.findings())
        .filter(|finding| finding.severity == Severity::Error)
        .collect();

    let mut by_root: HashMap<FilePath, Vec<Finding>> = HashMap::new();
    for error in errors {
        for root in &error.roots {
            by_root.entry(root.clone()).or_default().push(error.clone());
        }
    }
    by_root
}

fn report_order(finding: &Finding) -> impl Ord {
    (
        finding.location.path.shown(),
        Reverse(finding.severity),
        finding.location.position,
        finding.rule,
        finding.origin().path.shown(),
        finding.origin().position,
    )
}

fn run_rule(cx: &Context, rule: &Rule) -> Vec<Finding> {
    let mut findings = merge(
        Runner {
            cx,
            rule,
            subjects: Subjects::Inputs,
        }
        .findings(),
    );

    let severity = cx.policy.rules[&rule.id].severity;
    for finding in &mut findings {
        finding.severity = severity.unwrap_or(finding.severity);
        placement::reword(finding);
    }
    findings
}

/// Calls one rule's check on everything that it applies to.
struct Runner<'a> {
    cx: &'a Context<'a>,
    rule: &'a Rule,
    subjects: Subjects<'a>,
}

/// What a rule is run on.
#[derive(Clone, Copy)]
enum Subjects<'a> {
    /// What the user gave, without what they exclude or ignore.
    Inputs,
    /// All that belongs to the roots with these folders.
    Roots(&'a HashSet<&'a FilePath>),
}

impl Subjects<'_> {
    fn include(self, is_input: bool, root: Option<&Root>) -> bool {
        match self {
            Self::Inputs => is_input,
            Self::Roots(dirs) => root.is_some_and(|root| dirs.contains(&root.dir)),
        }
    }
}

impl Runner<'_> {
    fn findings(&self) -> Vec<Finding> {
        let cx = self.cx;
        match self.rule.check {
            Check::State(check) | Check::StoredObjects(check) => {
                self.of_each_state(|file| check(cx, file))
            }
            Check::PreparedForStates(prepare) => self.of_each_state(prepare(cx)),
            Check::Lock(check) => cx
                .model
                .locks
                .par_iter()
                .filter(|lock| self.subjects.include(true, cx.model.root(lock.root)))
                .flat_map_iter(|lock| {
                    self.keep(
                        soften_for_0_13(check(cx, lock), lock),
                        cx.model.root(lock.root),
                    )
                })
                .collect(),
            Check::Root(check) => self.of_each_root(|root| check(cx, root)),
            Check::Prepared(prepare) => self.of_each_root(prepare(cx)),
            Check::Module(check) => self.of_each_root(|root| {
                root.tree
                    .nodes
                    .iter()
                    .flat_map(|node| check(cx, &node.module, &root.release))
                    .collect()
            }),
            Check::Verification(check) => cx
                .model
                .roots
                .iter()
                .filter_map(|root| Some((root, cx.model.verifications.get(&root.dir)?)))
                .flat_map(|(root, found)| self.keep(check(cx, root, found), Some(root)))
                .collect(),
            Check::Summary(check, summarise) => {
                let parts = self.of_each_root(|root| check(cx, root));
                if parts.is_empty() {
                    return Vec::new();
                }
                vec![Finding {
                    rule: self.rule.id,
                    tags: self.rule.tags,
                    ..summarise(cx, parts)
                }]
            }
        }
    }

    fn of_each_state(&self, check: impl Fn(&StateFile) -> Vec<Finding> + Sync) -> Vec<Finding> {
        let model = self.cx.model;
        (model.states.par_iter())
            .filter(|file| self.subjects.include(file.in_scope, model.root(file.root)))
            .flat_map_iter(|file| self.keep_for_state(check(file), file))
            .collect()
    }

    fn of_each_root<T: From<Finding> + Send>(
        &self,
        check: impl Fn(&Root) -> Vec<Finding> + Sync,
    ) -> Vec<T> {
        let roots = self.cx.model.roots.par_iter();
        roots
            .filter(|root| self.subjects.include(root.in_scope, Some(root)))
            .flat_map_iter(|root| self.keep(check(root), Some(root)).into_iter().map(T::from))
            .collect()
    }

    /// The planner still sees the errors of a stray state as its root's, so that no pin moves away from it.
    fn keep_for_state(&self, mut findings: Vec<Finding>, file: &StateFile) -> Vec<Finding> {
        let is_on_its_own = file.is_stray && matches!(self.subjects, Subjects::Inputs);

        for finding in &mut findings {
            finding.states = vec![file.path.clone()];
            if is_on_its_own && finding.severity == Severity::Error {
                finding.severity = Severity::Warning;
                finding.notes.push(STRAY.to_owned());
            }
        }
        self.keep(
            findings,
            self.cx.model.root(file.root).filter(|_| !is_on_its_own),
        )
    }

    /// Gives findings their rule, their root and their place, and drops those that are excluded or
    /// have an ignore comment.
    fn keep(&self, mut findings: Vec<Finding>, root: Option<&Root>) -> Vec<Finding> {
        for finding in &mut findings {
            finding.rule = self.rule.id;
            finding.tags = self.rule.tags;
            finding.roots = root.map(|root| root.dir.clone()).into_iter().collect();
        }
        if let Some(root) = root {
            let placed = findings.into_iter();
            findings = placed
                .flat_map(|finding| placement::place(finding, root))
                .collect();
        }

        if matches!(self.subjects, Subjects::Inputs) {
            findings.retain_mut(|finding| self.is_wanted(finding));
        }
        findings.iter_mut().for_each(placement::point_at_call);
        findings
    }

    /// A finding in a fetched module is silenced at each of its calls, and goes with the last one.
    fn is_wanted(&self, finding: &mut Finding) -> bool {
        let roots = &finding.roots;
        if self.is_silenced(&finding.location, roots) {
            return false;
        }

        match &mut finding.remote {
            Some(remote) if finding.location.path.is_fetched() => {
                remote
                    .calls
                    .retain(|call| !self.is_silenced(&call.location, roots));
                !remote.calls.is_empty()
            }
            _ => true,
        }
    }

    fn is_silenced(&self, location: &Location, roots: &[FilePath]) -> bool {
        let kind = if roots.contains(&location.path) {
            PathKind::Folder
        } else {
            PathKind::File
        };
        self.cx.policy.scope.is_excluded(&location.path, kind)
            || ignore::is_ignored(location, self.rule.id)
    }
}

/// 0.13 does not read lock files, so nothing in one can stop it.
fn soften_for_0_13(mut findings: Vec<Finding>, lock: &Lock) -> Vec<Finding> {
    if lock.release.is_0_13() {
        for finding in &mut findings {
            finding.severity = finding.severity.min(Severity::Warning);
        }
    }
    findings
}

/// Makes one finding of those that differ only in their root. It has a fix only if every root offers one,
/// and a hold if any root has one.
fn merge(mut findings: Vec<Finding>) -> Vec<Finding> {
    findings.sort_by(|a, b| (cause(a), place(a)).cmp(&(cause(b), place(b))));

    let mut merged: Vec<Finding> = Vec::new();
    for finding in findings {
        match merged.last_mut() {
            Some(first) if cause(first) == cause(&finding) => {
                if first.is_for_all_places {
                    add_place(first, finding.location);
                }
                first.roots.extend(finding.roots);
                first.states.extend(finding.states);
                first.stops.extend(finding.stops);
                if let Some((remote, other)) = first.remote.as_mut().zip(finding.remote) {
                    remote.calls.extend(other.calls);
                }
                first.fix = first
                    .fix
                    .take()
                    .zip(finding.fix)
                    .map(|(fix, other)| fix.joined_with(other));
                if first.hold.is_none() {
                    first.hold = finding.hold;
                }
            }
            _ => merged.push(finding),
        }
    }

    for finding in merged.iter_mut().filter(|finding| finding.roots.len() > 1) {
        let mut seen = HashSet::new();
        finding.roots.retain(|root| seen.insert(root.clone()));
        finding.stops.sort();
        finding.stops.dedup();
    }
    merged
}

/// The places come in order, so one that several roots share is the last.
fn add_place(finding: &mut Finding, location: Location) {
    let last = finding
        .related
        .last()
        .map_or(&finding.location, |other| &other.location);
    if (&last.path, last.position) != (&location.path, location.position) {
        finding.related.push(Related {
            location,
            message: "here too".to_owned(),
        });
    }
}

fn place(finding: &Finding) -> (&FilePath, Option<Position>) {
    (&finding.origin().path, finding.origin().position)
}

/// What two findings of one rule must share in order to be the same.
fn cause(finding: &Finding) -> impl Ord {
    (
        Some(place(finding)).filter(|_| !finding.is_for_all_places),
        finding.upgrade.is_some(),
        finding.remote.as_ref().map(|remote| &remote.called),
        &finding.message,
        &finding.provider,
        &finding.replacement,
        &finding.topic,
        Reverse(finding.severity),
    )
}
