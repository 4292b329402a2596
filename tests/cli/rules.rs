//! Runs each rule alone on its fixtures in `testdata/rules/RULE/`.
//!
//! A case named `near-miss...` must give no finding. Any other must give one, and is then planned,
//! fixed and scanned again. What `scan` and `plan` print is the rule's snapshot. The folders
//! named `example...` are left to `examples.rs`.

use serde_json::Value;

use crate::each_rule::{Case, RULES_WITHOUT_FIXTURES, for_each_rule, rule_ids};
use crate::support::{names_in, testdata};

/// The rules that report a file which does not parse. No fix may give them something new to report.
const PARSE_RULES: [&str; 3] = ["config-unreadable", "lock-invalid", "state-damaged"];

#[test]
fn each_rule_fires_on_its_fixtures() {
    for_each_rule(check_fixtures);
}

#[test]
fn no_rule_id_changes_unnoticed() {
    insta::assert_snapshot!(rule_ids().join("\n"));
}

fn check_fixtures(rule: &str) {
    let folder = testdata("rules").join(rule);
    if RULES_WITHOUT_FIXTURES.contains(&rule) {
        assert!(!folder.exists(), "these fixtures would never be run");
        return;
    }

    assert!(folder.join("fires").is_dir(), "add the case `fires`");
    assert!(
        folder.join("near-miss").is_dir(),
        "add the case `near-miss`"
    );

    let mut transcripts = Vec::new();
    for name in names_in(&folder) {
        if name.starts_with("example") {
            continue;
        }

        let case = Case::new(rule, &name);
        if name.starts_with("near-miss") {
            let findings = case.scan();
            assert!(findings.is_empty(), "{name}: {findings:#?}");
        } else {
            transcripts.push(check_firing_case(&case, &name));
        }
    }

    insta::assert_snapshot!(rule, transcripts.concat());
}

/// Returns what `scan` printed, and what `plan` printed if there was anything to fix.
fn check_firing_case(case: &Case, name: &str) -> String {
    let findings = case.scan();
    assert!(!findings.is_empty(), "{name} gives no finding");

    let scan = case.output("scan");
    let plan = case.output("plan");
    let parse_errors_before = parse_errors(case);

    let changes = case.fix();
    if !findings.iter().any(is_fixable) {
        assert!(changes.is_empty(), "{name}: nothing was called fixable");
        return format!("=== {name}: scan\n{scan}\n");
    }

    assert!(!changes.is_empty(), "{name}: the fix changed nothing");
    assert!(!case.scan().iter().any(is_fixable), "{name}: more to fix");
    assert!(case.fix().is_empty(), "{name}: a second fix made changes");
    for error in parse_errors(case) {
        assert!(parse_errors_before.contains(&error), "{name}: {error}");
    }

    format!("=== {name}: scan\n{scan}\n=== {name}: plan\n{plan}\n")
}

fn is_fixable(finding: &Value) -> bool {
    finding["fixable"].as_bool().unwrap()
}

fn parse_errors(case: &Case) -> Vec<String> {
    let mut findings = case.project.findings("scan");
    findings.retain(|finding| PARSE_RULES.iter().any(|rule| finding.ends_with(rule)));
    findings
}
