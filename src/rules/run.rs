//! Runs the rules. Findings are filtered, merged, given their final severity and sorted here only.

use std::cmp::Reverse;
use std::collections::HashSet;

use rayon::prelude::*;

use super::{Check, Context, RULES, Rule, ignore};
use crate::model::Model;
use crate::model::finding::{Finding, Severity};
use crate::model::lock::Lock;
use crate::model::policy::Policy;
use crate::model::root::Root;

pub fn run(model: &Model, policy: &Policy) -> Vec<Finding> {
    let cx = Context { model, policy };
    let rules: Vec<&Rule> = RULES
        .iter()
        .filter(|rule| policy.rules.contains_key(&rule.id))
        .collect();
    let mut findings: Vec<Finding> = rules
        .par_iter()
        .flat_map_iter(|rule| run_rule(&cx, rule))
        .collect();
    findings.par_sort_by(|a, b| {
        let key = |finding: &Finding| {
            (
                Reverse(finding.severity),
                finding.location.position,
                finding.rule,
            )
        };
        a.location
            .path
            .shown()
            .cmp(b.location.path.shown())
            .then_with(|| key(a).cmp(&key(b)))
    });
    findings
}

fn run_rule(cx: &Context, rule: &Rule) -> Vec<Finding> {
    let Context { model, policy } = *cx;
    let keep = |findings: Vec<Finding>, root: Option<&Root>| {
        let roots: Vec<_> = root.iter().map(|root| root.dir.clone()).collect();
        let labelled = findings.into_iter().map(move |finding| Finding {
            rule: rule.id,
            roots: roots.clone(),
            ..finding
        });
        labelled.filter(|finding| {
            !policy.scope.is_excluded(finding.location.path.real()) && !ignore::is_ignored(finding)
        })
    };
    let each_root = |check: &(dyn Fn(&Root) -> Vec<Finding> + Sync)| {
        model
            .roots
            .par_iter()
            .filter(|root| root.in_scope)
            .flat_map_iter(|root| keep(check(root), Some(root)))
            .collect::<Vec<_>>()
    };
    let findings = match rule.check {
        Check::State(check) => {
            let files = model.states.par_iter().filter(|file| file.in_scope);
            files
                .flat_map_iter(|file| keep(check(cx, file), model.root(file.root)))
                .collect()
        }
        Check::Lock(check) => {
            let of_lock = |lock: &Lock| {
                // 0.13 does not read lock files.
                let most = if lock.release.is_0_13() {
                    Severity::Warning
                } else {
                    Severity::Error
                };
                keep(check(cx, lock), model.root(lock.root)).map(move |finding| Finding {
                    severity: finding.severity.min(most),
                    ..finding
                })
            };
            model.locks.par_iter().flat_map_iter(of_lock).collect()
        }
        Check::Root(check) => each_root(&|root| check(cx, root)),
        Check::Module(check) => each_root(&|root| {
            root.tree
                .nodes
                .iter()
                .flat_map(|node| check(cx, &node.module, &root.release))
                .collect()
        }),
        Check::Once(check, summarise) => {
            let parts = Some(each_root(&|root| check(cx, root))).filter(|parts| !parts.is_empty());
            parts
                .map(|parts| Finding {
                    rule: rule.id,
                    ..summarise(cx, parts)
                })
                .into_iter()
                .collect()
        }
    };
    let command = policy.fix_command(&[]);
    merge(findings)
        .into_iter()
        .map(|finding| settle(policy, &command, finding))
        .collect()
}

/// Makes one finding of those that differ only in their root. It keeps its fix only if every root offers one.
fn merge(mut findings: Vec<Finding>) -> Vec<Finding> {
    fn cause(finding: &Finding) -> impl Ord + '_ {
        (
            &finding.location.path,
            finding.location.position,
            &finding.message,
            &finding.provider,
            &finding.replacement,
            Reverse(finding.severity),
        )
    }
    findings.sort_by(|a, b| cause(a).cmp(&cause(b)));
    findings.dedup_by(|next, first| {
        let is_same = cause(next) == cause(first);
        if is_same {
            first.roots.append(&mut next.roots);
            first.stops.append(&mut next.stops);
            first.fix = first.fix.take().filter(|_| next.fix.is_some());
        }
        is_same
    });
    for finding in findings
        .iter_mut()
        .filter(|finding| finding.roots.len() > 1)
    {
        let mut seen = HashSet::new();
        finding.roots.retain(|root| seen.insert(root.clone()));
        finding.stops.sort();
        finding.stops.dedup();
    }
    findings
}

fn settle(policy: &Policy, fix_command: &str, mut finding: Finding) -> Finding {
    finding.severity = policy.rules[&finding.rule]
        .severity
        .unwrap_or(finding.severity);

    match finding.fix.take() {
        Some(fix) if fix.steps.iter().all(|step| policy.scope.may_fix(step.path())) => {
            finding.help += "; `fix` can do this";
            Finding { commands: vec![fix_command.to_owned()], fix: Some(fix), ..finding }
        }
        Some(_) => {
            finding.note("`fix` leaves this file alone: it is an installed module, or really lies outside the inputs")
        }
        None => finding,
    }
}
