//! `--move-pins`, which takes a root's pins to the target together with its repairs.

use crate::support::{Project, STATE_FILE, items, text};

const MOVE: &str = "fix --yes --target 1.15.5 --move-pins";
const CALLS_MODULE: &str = "module \"m\" {\n  source = \"../m\"\n}\n";
const OLD_STATE: &str = r#"{"version": 4, "terraform_version": "0.12.31", "serial": 1, "resources": [
    {"mode": "managed", "type": "null_resource", "name": "a", "provider": "provider.null", "instances": [{}]}]}"#;
const CHEF: &str = "resource \"null_resource\" \"a\" {\n  provisioner \"chef\" {}\n}\n";

fn requires(constraint: &str) -> String {
    format!("terraform {{\n  required_version = \"{constraint}\"\n}}\n")
}

/// Asserts that nothing is written, and that a finding or, for want of one, a notice gives this reason.
#[track_caller]
fn assert_stays(project: &Project, options: &str, reason: &str) {
    let report = project.json(&format!("{MOVE} {options}"));

    assert!(items(&report["changes"]).is_empty(), "{report:#}");
    let findings = items(&report["findings"]).iter();
    let mut reasons = findings
        .filter_map(|finding| finding["held"].as_str())
        .chain(items(&report["notices"]).iter().map(text));
    assert!(reasons.any(|given| given.contains(reason)), "{report:#}");
}

#[test]
fn one_run_moves_every_pin_with_the_state() {
    let project = Project::new(&[
        (".terraform-version", "0.12.31\r\n"),
        (
            ".tool-versions",
            "nodejs 20.1.0\nterraform 0.12.31 # ours\n",
        ),
        ("app/main.tf", CALLS_MODULE),
        ("app/versions.tf", &requires("~> 0.12.0")),
        ("app/terraform.tfstate", OLD_STATE),
        (
            "m/versions.tf.json",
            r#"{"terraform": {"required_version": "0.12.31"}}"#,
        ),
    ]);

    project.run(MOVE).exits(0);

    assert_eq!(project.read(".terraform-version"), "1.15.5\r\n");
    assert_eq!(
        project.read(".tool-versions"),
        "nodejs 20.1.0\nterraform 1.15.5 # ours\n"
    );
    assert_eq!(project.read("app/versions.tf"), requires("~> 1.15.0"));
    assert!(project.read("m/versions.tf.json").contains("\">= 1.15.0\""));
    assert!(
        project
            .read("app/terraform.tfstate")
            .contains("hashicorp/null")
    );
    assert!(items(&project.json(MOVE)["changes"]).is_empty());
}

#[test]
fn terragrunts_pins_move_where_they_are_written_out() {
    let unit = "terraform_version_constraint = \"= 1.5.7\"\n\
                generate \"v\" {\n  path = \"v.tf\"\n  contents = <<EOT\n\
                terraform {\n  required_version = \"~> 1.5.0\"\n}\nEOT\n}\n";
    let project = Project::new(&[("main.tf", ""), ("terragrunt.hcl", unit)]);

    project.run(MOVE).exits(0);
    let moved = unit.replace("1.5.7", "1.15.5").replace("1.5.0", "1.15.0");
    assert_eq!(project.read("terragrunt.hcl"), moved);

    let computed = "locals {\n  v = \"1.5.7\"\n}\nterraform_version_constraint = local.v\n";
    project.write("terragrunt.hcl", computed);
    assert_stays(&project, "", "by hand");
}

#[test]
fn version_files_come_to_name_opentofu() {
    let project = Project::new(&[
        ("a/main.tf", ""),
        ("a/.terraform-version", "0.12.31\n"),
        ("a/terraform.tfstate", OLD_STATE),
        ("b/main.tf", ""),
        ("b/.tool-versions", "terraform 1.5.7\n"),
    ]);
    let command = "fix --yes --target tofu@1.11.5 --move-pins";

    let run = project.run(command).exits(0);

    assert_eq!(project.read("a/.opentofu-version"), "1.11.5\n");
    assert!(
        project
            .read("a/terraform.tfstate")
            .contains("hashicorp/null")
    );
    assert!(
        run.stderr.contains("a/.terraform-version:1"),
        "{}",
        run.stderr
    );
    assert_eq!(project.read("b/.tool-versions"), "opentofu 1.11.5\n");
    assert!(items(&project.json(command)["changes"]).is_empty());
}

#[test]
fn roots_that_share_a_module_or_a_version_file_stay_together() {
    let with_module = Project::new(&[
        ("a/main.tf", CALLS_MODULE),
        ("a/versions.tf", &requires("0.13.7")),
        ("b/main.tf", &format!("{CALLS_MODULE}{CHEF}")),
        ("b/versions.tf", &requires("0.13.7")),
        ("m/main.tf", ""),
    ]);
    assert_stays(&with_module, "", "shared with b");
    assert_stays(&with_module, "--ignore removed", "an error would remain");

    let with_version_file = Project::new(&[
        (".terraform-version", "0.13.7\n"),
        ("a/main.tf", ""),
        ("b/main.tf", ""),
    ]);
    assert_stays(&with_version_file, "--exclude b", "shared with b");
}

#[test]
fn a_root_that_cannot_move_does_not_keep_back_an_unrelated_one() {
    let project = Project::new(&[
        ("a/versions.tf", &requires("0.13.7")),
        ("b/main.tf", CHEF),
        ("b/versions.tf", &requires("0.12.31")),
        ("b/terraform.tfstate", OLD_STATE),
    ]);

    project.run(MOVE).exits(1);

    assert_eq!(project.read("a/versions.tf"), requires("1.15.5"));
    assert_eq!(project.read("b/versions.tf"), requires("0.12.31"));
    assert_eq!(project.read("b/terraform.tfstate"), OLD_STATE);
}

#[test]
fn a_root_stays_unless_all_of_it_was_seen() {
    for (main, reason) in [
        ("terraform {\n  backend \"gcs\" {}\n}\n", "every state"),
        ("module \"m\" {\n  source = \"a/b/c\"\n}\n", "every module"),
    ] {
        let project = Project::new(&[("main.tf", main), ("versions.tf", &requires("1.5.7"))]);
        assert_stays(&project, "", reason);
    }

    let project = Project::new(&[
        ("versions.tf", &requires("0.12.31")),
        (STATE_FILE, OLD_STATE),
    ]);
    assert_stays(&project, "--exclude *.tfstate", "every state");
}

#[test]
fn no_pin_moves_back() {
    let project = Project::new(&[("versions.tf", &requires(">= 1.16"))]);

    assert_stays(&project, "", "a newer release than the target");
}

#[test]
fn a_pin_in_a_pipeline_is_listed_and_left() {
    let workflow = "jobs:\n  plan:\n    steps:\n      - uses: hashicorp/setup-terraform@v3\n        \
                    with:\n          terraform_version: 1.5.7\n      - run: terraform plan\n";
    let project = Project::new(&[
        (".github/workflows/ci.yml", workflow),
        ("versions.tf", &requires("1.5.7")),
    ]);

    let run = project.run(MOVE).exits(0);

    assert!(run.stderr.contains("ci.yml:6"), "{}", run.stderr);
    assert_eq!(project.read(".github/workflows/ci.yml"), workflow);
    assert_eq!(project.read("versions.tf"), requires("1.15.5"));
}

#[test]
fn the_flag_needs_a_target() {
    let project = Project::new(&[("main.tf", "")]);

    project.run("fix --move-pins").fails_with("add --target");
}

#[test]
fn a_root_stays_if_terragrunt_would_not_run_it_on_the_target() {
    let old_type = "generate \"v\" {\n  path = \"v.tf\"\n  contents = <<EOT\n\
                    variable \"a\" {\n  type = \"string\"\n}\nEOT\n}\n";
    for (unit, reason) in [
        (old_type, "an error would remain"),
        (
            "terraform_binary = \"terraform-0.12\"\n",
            "terraform_binary",
        ),
    ] {
        let project = Project::new(&[("main.tf", &requires("0.12.31")), ("terragrunt.hcl", unit)]);
        assert_stays(&project, "", reason);
    }
}

#[test]
fn a_root_stays_if_a_state_beside_it_is_left_out() {
    let project = Project::new(&[
        ("main.tf", &requires("0.12.31")),
        ("prod.tfstate", OLD_STATE),
    ]);

    assert_stays(
        &project,
        "--exclude prod.tfstate",
        "prod.tfstate was left out",
    );
    assert_stays(&project, "prod.tfstate", "among the inputs");
}

#[test]
fn a_pin_that_an_override_file_hides_moves_too() {
    let project = Project::new(&[
        ("main.tf", &requires("1.5.7")),
        ("override.tf", &requires("~> 1.5.0")),
    ]);

    project.run(MOVE).exits(0);

    assert_eq!(project.read("main.tf"), requires("1.15.5"));
    assert_eq!(project.read("override.tf"), requires("~> 1.15.0"));
}

#[cfg(unix)]
#[test]
fn a_linked_version_file_moves_where_it_lies() {
    let project = Project::new(&[
        ("a/main.tf", ""),
        ("b/main.tf", ""),
        (".terraform-version", "1.5.7\n"),
    ]);
    let link = project.path("a/.terraform-version");
    std::os::unix::fs::symlink("../.terraform-version", &link).unwrap();

    project.run(MOVE).exits(0);

    assert_eq!(project.read(".terraform-version"), "1.15.5\n");
    assert!(link.is_symlink());
}
