//! Thousands of unrelated folders must not change what is said of a root.

use crate::support::{LEGACY_STATE, Project};

const RESOURCE: &str = "resource \"null_resource\" \"a\" {}\n";

fn lock_file(hashes: &[&str]) -> String {
    let hashes: String = hashes
        .iter()
        .map(|hash| format!("\"h1:{}=\",\n", hash.repeat(43)))
        .collect();
    format!(
        "provider \"registry.terraform.io/hashicorp/null\" {{\nversion = \"3.2.1\"\nhashes = [\n{hashes}]\n}}\n"
    )
}

/// One root's advice comes from another's lock file, and one's state lies in another folder.
#[test]
fn unrelated_folders_change_no_finding() {
    let project = Project::new(&[
        ("a/main.tf", RESOURCE),
        ("a/.terraform.lock.hcl", &lock_file(&["A"])),
        ("b/main.tf", "terraform {\n  backend \"local\" {}\n}\n"),
        ("b/dev.tfbackend", "path = \"../states/dev.tfstate\"\n"),
        ("states/dev.tfstate", LEGACY_STATE),
        ("z/main.tf", RESOURCE),
        ("z/.terraform.lock.hcl", &lock_file(&["A", "E", "I"])),
    ]);
    let findings = || {
        project.json("scan --platform linux_amd64,darwin_arm64,windows_amd64")["findings"].clone()
    };
    let alone = findings();
    assert!(
        alone.to_string().contains("may be behind") && alone.to_string().contains("was not named")
    );

    for number in 0..2100 {
        project.write(&format!("m{number}/main.tf"), "");
    }
    assert_eq!(findings(), alone);
}
