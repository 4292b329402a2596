//! What the tests of single rules share: a loop over the rules, and a project made from a fixture.
//!
//! A fixture is a folder in `testdata/rules/RULE/`. If it has a file named `args`, that holds more
//! arguments for the binary, which may refer to `../mirror` and `../cache`.

use std::fs::{self, File};
use std::thread;

use serde_json::{Value, json};

use crate::support::{Project, STATE_FILE, items, text};

/// These rules need S3, git, a real binary or a kill, so they have no fixtures. `tests/real` has their cases.
pub const RULES_WITHOUT_FIXTURES: [&str; 7] = [
    "state-orphan",
    "rename-without-moved",
    "s3-digest-mismatch",
    "repair-unfinished",
    "verify-failed",
    "verify-incomplete",
    "verify-plan-changes",
];

/// Calls `check` with the id of each rule, in a thread of that name, so that a failure says whose it is.
pub fn for_each_rule(check: fn(&str)) {
    const AT_ONCE: usize = 8;

    // Windows has no execute bit.
    let mut rules = rule_ids();
    rules.retain(|rule| cfg!(unix) || rule != "plugin-not-executable");

    let mut failed = Vec::new();
    for batch in rules.chunks(AT_ONCE) {
        let start = |rule: &String| {
            let (builder, rule) = (thread::Builder::new().name(rule.clone()), rule.clone());
            builder.spawn(move || check(&rule)).unwrap()
        };
        let threads: Vec<_> = batch.iter().map(start).collect();
        let results = batch
            .iter()
            .zip(threads)
            .map(|(rule, thread)| (rule, thread.join()));
        failed.extend(
            results
                .filter(|(_, result)| result.is_err())
                .map(|(rule, _)| rule),
        );
    }
    assert!(failed.is_empty(), "{failed:?}");
}

/// The id of every rule, in the order in which `explain` lists them.
pub fn rule_ids() -> Vec<String> {
    let manual = Project::empty().json("explain");
    items(&manual["rules"])
        .iter()
        .map(|rule| text(&rule["id"]).to_owned())
        .collect()
}

/// A scratch copy of one fixture.
pub struct Case {
    pub project: Project,
    /// The fixture's folder below `testdata/rules`, such as `lock-invalid/fires`.
    pub name: String,
    /// `--select RULE`, and what the file `args` adds.
    pub arguments: String,
    /// Keeps the state locked for as long as the case lives.
    _state_lock: Option<File>,
}

impl Case {
    pub fn new(rule: &str, folder: &str) -> Self {
        let name = format!("{rule}/{folder}");
        let project = Project::empty();
        project.copy_testdata(&format!("rules/{name}"), "");
        project.copy_testdata("mirror", "../mirror");
        project.copy_testdata("cache", "../cache");

        let more = fs::read_to_string(project.path("args")).unwrap_or_default();
        let arguments = format!("--select {rule} {more}").trim().to_owned();

        // A lock belongs to a running process, so no fixture can hold one by itself.
        let state_lock = if name == "state-locked/fires" {
            Some(project.lock_as_terraform(STATE_FILE))
        } else {
            None
        };

        Self {
            project,
            name,
            arguments,
            _state_lock: state_lock,
        }
    }

    /// The text report of `scan` or `plan`, without the age of a lock.
    pub fn output(&self, command: &str) -> String {
        let arguments = format!("{command} {} --shell sh", self.arguments);
        let age = regex_lite::Regex::new(r"for \d+ days").unwrap();
        age.replace_all(&self.project.run(&arguments).stdout, "for N days")
            .into_owned()
    }

    /// Scans the case, which must be readable, and returns the findings.
    pub fn scan(&self) -> Vec<Value> {
        let report = self.project.json(&format!("scan {}", self.arguments));
        assert_eq!(report["failures"], json!([]), "{}", self.name);
        assert_eq!(report["notices"], json!([]), "{}", self.name);

        items(&report["findings"]).to_vec()
    }

    /// Fixes the case, and returns the changes, all of which must have been applied.
    pub fn fix(&self) -> Vec<Value> {
        let report = self.project.json(&format!("fix --yes {}", self.arguments));
        let changes = items(&report["changes"]);
        for change in changes {
            assert_eq!(change["applied"], true, "{}", self.name);
        }

        changes.to_vec()
    }
}
