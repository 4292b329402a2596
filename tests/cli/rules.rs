//! Every case in `testdata/rules/RULE/` is scanned with only that rule. One that fires is also
//! planned, fixed, and scanned again. A file named `args` holds more arguments.
#![cfg(unix)]

use std::fs;

use serde_json::{Value, json};

use crate::support::{Project, STATE, copy, names, repository};

/// It needs S3, so `tests/real` has its cases.
const WITHOUT_FIXTURES: &str = "s3-digest-mismatch";

fn rule_ids() -> Vec<String> {
    let rules = Project::new(&[]).json("explain");
    rules["rules"]
        .as_array()
        .unwrap()
        .iter()
        .map(|rule| rule["id"].as_str().unwrap().to_owned())
        .collect()
}

#[test]
fn no_rule_id_changes_unnoticed() {
    insta::assert_snapshot!(rule_ids().join("\n"));
}

#[test]
fn each_rule_fires_spares_its_near_miss_and_settles_after_a_fix() {
    for rule in rule_ids()
        .into_iter()
        .filter(|rule| rule != WITHOUT_FIXTURES)
    {
        let folder = repository().join("testdata/rules").join(&rule);
        let cases = names(&folder);
        assert!(
            cases.contains(&"fires".into()) && cases.contains(&"near-miss".into()),
            "{rule}"
        );
        let transcripts: Vec<String> = cases.iter().map(|case| try_case(&rule, case)).collect();
        insta::assert_snapshot!(rule, transcripts.concat());
    }
}

fn try_case(rule: &str, case: &str) -> String {
    let (project, data) = (Project::new(&[]), repository().join("testdata"));
    copy(&data.join("rules").join(rule).join(case), &project.path(""));
    ["mirror", "cache"]
        .iter()
        .for_each(|name| copy(&data.join(name), &project.path("..").join(name)));
    let arguments = format!(
        "--select {rule} {}",
        fs::read_to_string(project.path("args"))
            .unwrap_or_default()
            .trim()
    );
    let _holder = (rule == "state-locked" && case == "fires").then(|| {
        let file = fs::File::options()
            .write(true)
            .open(project.path(STATE))
            .unwrap();
        rustix::fs::fcntl_lock(&file, rustix::fs::FlockOperation::NonBlockingLockExclusive)
            .unwrap();
        file
    });
    let findings = |report: &Value| report["findings"].as_array().unwrap().clone();
    let before = project.json(&format!("scan {arguments}"));
    assert_eq!(
        (&before["failures"], &before["notices"]),
        (&json!([]), &json!([])),
        "{rule} {case}"
    );
    assert_eq!(
        findings(&before).is_empty(),
        case.starts_with("near-miss"),
        "{rule} {case}: {before:#}"
    );
    if case.starts_with("near-miss") {
        return String::new();
    }
    let mut transcript = format!(
        "=== {case}: scan\n{}\n",
        project.run(&format!("scan {arguments}")).stdout
    );
    let plan = project.run(&format!("plan {arguments}")).stdout;
    let errors_before = project.verdict("scan");
    let changes = project.json(&format!("fix --yes {arguments}"))["changes"]
        .as_array()
        .unwrap()
        .clone();
    assert_eq!(
        changes.is_empty(),
        findings(&before)
            .iter()
            .all(|finding| finding["fixable"] == false),
        "{rule} {case}"
    );
    if !changes.is_empty() {
        transcript += &format!("=== {case}: plan\n{plan}\n");
        assert!(
            changes.iter().all(|change| change["applied"] == true),
            "{rule} {case}"
        );
        let after = findings(&project.json(&format!("scan {arguments}")));
        assert!(
            after.iter().all(|finding| finding["fixable"] == false),
            "{rule} {case}"
        );
        assert_eq!(
            project.json(&format!("fix --yes {arguments}"))["changes"],
            json!([]),
            "{rule} {case}"
        );
        let is_broken = |line: &String| {
            ["config-unreadable", "lock-invalid", "state-damaged"]
                .iter()
                .any(|id| line.ends_with(id))
        };
        assert!(
            project
                .verdict("scan")
                .iter()
                .filter(|line| is_broken(line))
                .all(|line| errors_before.contains(line)),
            "{rule} {case}"
        );
    }
    transcript
}
