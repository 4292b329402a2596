//! What the binary makes of each file in `testdata/state-samples`, which real releases wrote.

use crate::support::{Project, names_in};

const LEGACY: &str = "error state-legacy-provider";
const ONLY_EMPTY: &str = "warning state-only-provider";
const ENCRYPTED: &str = "warning state-encrypted";
const FLAT: &str = "warning state-flat-attributes";
const OLD_FORMAT: &str = "warning state-old-format";

/// Each state, with its findings in alphabetical order.
const STATES: &[(&str, &[&str])] = &[
    ("minimal-edit-of-0.12.31.tfstate", &[ONLY_EMPTY]),
    ("replace-provider-0.13.7.tfstate", &[LEGACY, ONLY_EMPTY]),
    ("replace-provider-1.15.5.tfstate", &[LEGACY, ONLY_EMPTY]),
    ("replace-provider-1.5.7.tfstate", &[LEGACY, ONLY_EMPTY]),
    (
        "replace-provider-tofu-1.11.5.tfstate",
        &[LEGACY, ONLY_EMPTY],
    ),
    ("tofu-1.11.5-encrypted.tfstate", &[ENCRYPTED]),
    ("tofu-1.11.5-provider-for-each.tfstate", &[]),
    ("v3-0.11.14.tfstate", &[LEGACY, OLD_FORMAT]),
    ("v3-after-replace-provider-1.15.5.tfstate", &[FLAT]),
    ("v3-unusual.tfstate", &[LEGACY, OLD_FORMAT]),
    ("v4-0.12.31.tfstate", &[LEGACY, LEGACY, ONLY_EMPTY]),
    ("v4-0.13.7-after-apply.tfstate", &[]),
    (
        "v4-0.13.7-after-refresh.tfstate",
        &[LEGACY, LEGACY, ONLY_EMPTY],
    ),
    (
        "v4-0.13.7-after-state-rm.tfstate",
        &[LEGACY, LEGACY, ONLY_EMPTY],
    ),
    ("v4-1.15.5.tfstate", &[]),
];

/// Each file that only looks like a state, with the words by which the error names it.
const LOOKALIKES: &[(&str, &str)] = &[
    ("backend-pointer-0.13.7.json", "backend pointer"),
    ("backend-pointer-1.15.5.json", "backend pointer"),
    ("show-json-1.15.5.json", "show -json"),
];

fn samples() -> Project {
    let project = Project::empty();
    project.copy_testdata("state-samples", "");
    project
}

#[test]
fn every_sample_is_listed() {
    let mut present = names_in(&samples().folder());
    present.retain(|name| name.ends_with(".json") || name.ends_with(".tfstate"));

    let mut listed: Vec<&str> = STATES.iter().map(|(name, _)| *name).collect();
    listed.extend(LOOKALIKES.iter().map(|(name, _)| *name));
    listed.sort();

    assert_eq!(present, listed);
}

#[test]
fn each_state_gets_its_findings_and_is_repaired() {
    let project = samples();

    for (name, expected) in STATES {
        let mut findings = project.findings(&format!("scan {name}"));
        findings.sort();
        assert_eq!(findings, *expected, "{name}");

        project.run(&format!("fix --yes {name}")).exits(0);
    }
}

#[test]
fn a_file_that_only_looks_like_a_state_is_named_for_what_it_is() {
    let project = samples();

    for (name, description) in LOOKALIKES {
        project.run(&format!("scan {name}")).fails_with(description);
    }
}
