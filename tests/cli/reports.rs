//! Inputs that were written after public bug reports, in `testdata/reports`.

use crate::support::{Project, items, text};

/// Asserts that the case has a finding of this severity and rule, whose text holds `words`.
#[track_caller]
fn assert_reports(case: &str, arguments: &str, finding: &str, words: &str) {
    let project = Project::empty();
    project.copy_testdata(&format!("reports/{case}"), ".");
    let report = project.json(&format!("scan {arguments}"));

    let is_reported = items(&report["findings"]).iter().any(|found| {
        format!("{} {}", text(&found["severity"]), text(&found["rule"])) == finding
            && found.to_string().contains(words)
    });
    assert!(is_reported, "{report:#}");

    let is_blocked = report["roots"][0]["status"] == "blocked";
    assert_eq!(is_blocked, finding.starts_with("error"), "{report:#}");
}

#[test]
fn defaults_points_to_optional() {
    assert_reports(
        "defaults-function",
        "--target 1.15",
        "error removed-syntax",
        "optional(TYPE, DEFAULT)",
    );
}

#[test]
fn opentofu_needs_a_hostname() {
    assert_reports(
        "hcp-cloud-block-tofu",
        "--target tofu",
        "warning backend-invalid",
        "TF_CLOUD_HOSTNAME",
    );
}

#[test]
fn a_root_that_excludes_the_newest_release_is_not_ready_in_silence() {
    assert_reports(
        "module-caps-terraform",
        "",
        "warning required-version",
        "excludes Terraform",
    );
}

#[test]
fn a_legacy_entry_with_no_block_stops_0_13() {
    assert_reports(
        "orphan-013",
        "--target 0.13",
        "error state-legacy-provider",
        "Provider configuration not present",
    );
}

#[test]
fn another_s3_store_cannot_give_an_account_id() {
    assert_reports(
        "s3-lookalike-store",
        "--target 1.15",
        "warning backend-invalid",
        "skip_requesting_account_id",
    );
}

#[test]
fn a_password_needs_a_sensitive_output() {
    assert_reports(
        "sensitive-output",
        "--target 1.15",
        "error sensitive-exposed",
        "sensitive = true",
    );
}

#[test]
fn a_patch_release_from_before_the_new_signing_key() {
    assert_reports(
        "signing-key",
        "--target 0.14.5",
        "warning version-drift",
        "0.14.11",
    );
}

#[test]
fn a_state_in_the_place_of_the_backend_pointer() {
    assert_reports(
        "state-path-is-pointer",
        "--target 1.15",
        "error backend-invalid",
        "move the state out",
    );
}

#[test]
fn a_state_that_names_opentofus_registry() {
    assert_reports(
        "terragrunt-generated-constraint",
        "--target 1.15",
        "warning state-provider-mismatch",
        "a second provider",
    );
}

#[test]
fn an_installed_provider_that_was_cut_short() {
    assert_reports(
        "truncated-plugin-cache",
        "--target 1.3",
        "warning plugin-not-installed",
        "delete that copy",
    );
}

#[test]
fn a_state_address_that_does_not_install() {
    assert_reports(
        "wrong-replace-target",
        "--target 1.15",
        "error state-provider-mismatch",
        "hashicorp/newrelic",
    );
}
