//! A scan of thousands of roots works through them in parts, and must say what a plan says, which does not.

use serde_json::Value;

use crate::support::{LEGACY_STATE, Project, items};

const BROKEN: &str = "locals {\n  a = list(1)\n}\n";
const UNREAD: &str =
    "terraform {\n  backend \"s3\" {}\n}\nmodule \"m\" {\n  source = \"example.test/a/b/c\"\n}\n";
const CALLS_SHARED: &str = "module \"m\" {\n  source = \"../shared\"\n}\n";

fn local_state_at(path: &str) -> String {
    format!("terraform {{\n  backend \"local\" {{\n    path = \"{path}\"\n  }}\n}}\n")
}

/// The roots whose names start with `a` and `z` lie far apart, and share all that roots can share.
fn estate() -> Project {
    let project = Project::new(&[
        (".terraform-version", "1.5.7\n"),
        ("a-calls/main.tf", CALLS_SHARED),
        (
            "a-pinned/main.tf",
            "terraform {\n  required_version = \"~> 0.12.0\"\n}\n",
        ),
        (
            "a-state/main.tf",
            &local_state_at("../states/owned.tfstate"),
        ),
        ("a-unread/main.tf", UNREAD),
        ("shared/main.tf", BROKEN),
        ("states/loose.tfstate", LEGACY_STATE),
        ("states/owned.tfstate", LEGACY_STATE),
        ("z-calls/main.tf", CALLS_SHARED),
        (
            "z-calls/pin.tf",
            "terraform {\n  required_version = \"~> 0.11.0\"\n}\n",
        ),
        (
            "z-state/main.tf",
            &local_state_at("../a-pinned/other.tfstate"),
        ),
        ("a-pinned/other.tfstate", LEGACY_STATE),
        ("z-unread/main.tf", UNREAD),
        ("z-workspace/main.tf", ""),
        (
            "z-workspace/terraform.tfstate.d/dev/terraform.tfstate",
            LEGACY_STATE,
        ),
    ]);
    for name in ["a-locked", "z-locked"] {
        project.copy_testdata("rules/lock-platform-missing/example", name);
    }
    project.copy_testdata("mirror", "../mirror");

    for number in 0..2000 {
        project.write(&format!("m{number}/main.tf"), "");
    }
    project
}

#[test]
fn the_parts_add_up_to_the_whole() {
    let project = estate();
    let options = "--target 1.15 --platform linux_amd64,darwin_arm64 --mirror ../mirror";

    let scan = project.json(&format!("scan {options} --report text=../report.txt"));
    let plan = project.json(&format!("plan {options}"));

    for key in ["summary", "failures", "roots", "findings"] {
        let [of_scan, of_plan] = [&scan[key], &plan[key]].map(|value| match value {
            Value::Array(_) => items(value).to_vec(),
            other => vec![other.clone()],
        });
        assert_eq!(of_scan.len(), of_plan.len(), "{key}");
        for (ours, expected) in of_scan.iter().zip(&of_plan) {
            assert_eq!(ours, expected, "{key}");
        }
    }

    let report = project.read("../report.txt");
    assert!(
        report.contains("the state of 2 roots was not read"),
        "{report}"
    );
    assert_eq!(
        report.matches("\nexample.test/acme/demo 1.0.0 ").count(),
        1,
        "{report}"
    );
}
