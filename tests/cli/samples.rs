//! The verdict on each file that a real release wrote.

use crate::support::{Project, copy, names, repository};

const LEGACY: &str = "error state-legacy-provider";
const EMPTY: &str = "warning state-only-provider";

#[test]
fn every_sample_gets_its_verdict() {
    let verdicts: [(&str, Result<&[&str], &str>); 17] = [
        ("backend-pointer-0.13.7.json", Err("backend pointer")),
        ("backend-pointer-1.15.5.json", Err("backend pointer")),
        ("minimal-edit-of-0.12.31.tfstate", Ok(&[EMPTY])),
        ("replace-provider-0.13.7.tfstate", Ok(&[LEGACY, EMPTY])),
        ("replace-provider-1.15.5.tfstate", Ok(&[LEGACY, EMPTY])),
        ("replace-provider-1.5.7.tfstate", Ok(&[LEGACY, EMPTY])),
        ("replace-provider-tofu-1.11.5.tfstate", Ok(&[LEGACY, EMPTY])),
        ("show-json-1.15.5.json", Err("show -json")),
        (
            "tofu-1.11.5-encrypted.tfstate",
            Ok(&["warning state-encrypted"]),
        ),
        ("tofu-1.11.5-provider-for-each.tfstate", Ok(&[])),
        (
            "v3-0.11.14.tfstate",
            Ok(&[LEGACY, "warning state-old-format"]),
        ),
        ("v3-after-replace-provider-1.15.5.tfstate", Ok(&[])),
        ("v4-0.12.31.tfstate", Ok(&[LEGACY, LEGACY, EMPTY])),
        ("v4-0.13.7-after-apply.tfstate", Ok(&[])),
        (
            "v4-0.13.7-after-refresh.tfstate",
            Ok(&[LEGACY, LEGACY, EMPTY]),
        ),
        (
            "v4-0.13.7-after-state-rm.tfstate",
            Ok(&[LEGACY, LEGACY, EMPTY]),
        ),
        ("v4-1.15.5.tfstate", Ok(&[])),
    ];
    let project = Project::new(&[]);
    copy(
        &repository().join("testdata/state-samples"),
        &project.path(""),
    );
    let mut samples = names(&project.path(""));
    samples.retain(|name| name.ends_with(".json") || name.ends_with(".tfstate"));
    assert_eq!(samples, verdicts.map(|(name, _)| name));
    for (name, expected) in verdicts {
        match expected {
            Err(what) => drop(project.run(&format!("scan {name}")).fails_with(what)),
            Ok(expected) => {
                let mut found = project.verdict(&format!("scan {name}"));
                found.sort();
                assert_eq!(found, expected, "{name}");
                project
                    .run(&format!("fix --yes {name}"))
                    .exits(i32::from(name == "v3-0.11.14.tfstate"));
            }
        }
    }
}
