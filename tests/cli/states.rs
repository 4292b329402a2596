//! Which address a legacy provider gets, and when a state must be left alone.

use serde_json::json;

use crate::support::{LEGACY_STATE, Project, STATE_FILE, repaired_state};

const ACME_NULL: &str = "registry.terraform.io/acme/null";

/// A `terraform` block that gives the provider `null` this source.
fn requires_null_from(source: &str) -> String {
    format!("terraform {{\n required_providers {{\n null = {{ source = \"{source}\" }}\n}}\n}}\n")
}

#[test]
fn a_state_uses_the_configuration_of_the_root_that_it_lies_in() {
    let workspace = "app/terraform.tfstate.d/dev/terraform.tfstate";
    let project = Project::new(&[
        ("app/main.tf", &requires_null_from("acme/null")),
        (workspace, LEGACY_STATE),
        ("downloads/copy.tfstate", LEGACY_STATE),
    ]);

    assert_eq!(
        project.first_replacement(&format!("scan {workspace}")),
        ACME_NULL
    );
    assert_eq!(
        project.first_replacement("scan downloads/copy.tfstate"),
        "registry.terraform.io/hashicorp/null"
    );
    assert_eq!(
        project.first_replacement("scan downloads/copy.tfstate --config-dir app"),
        ACME_NULL
    );
    assert_eq!(
        project.first_replacement(&format!("scan {workspace} --map -/null=other/null")),
        "registry.terraform.io/other/null"
    );
}

#[test]
fn a_source_that_terragrunt_generates_is_used() {
    let contents = requires_null_from("acme/null");
    let unit = format!("generate \"v\" {{\n contents = <<E\n{contents}E\n}}\n");
    let project = Project::new(&[
        ("main.tf", ""),
        ("terragrunt.hcl", &unit),
        (STATE_FILE, LEGACY_STATE),
    ]);

    assert_eq!(
        project.first_replacement("scan --select state-legacy"),
        ACME_NULL
    );
}

#[test]
fn pruning_makes_an_unknown_name_harmless() {
    // Only the entry `zero`, which has no instances, uses this provider.
    let state = LEGACY_STATE.replace("provider.random", "provider.obscure");
    let project = Project::new(&[(STATE_FILE, &state)]);
    assert_eq!(project.json("fix --yes")["changes"], json!([]));

    project.run("fix --yes --prune-empty").exits(0);

    assert!(!project.read(STATE_FILE).contains("zero"));
}

#[test]
fn a_state_is_not_written_while_its_configuration_leaves_the_address_in_doubt() {
    let does_not_parse = requires_null_from("acme/null") + "locals {";
    let invalid_source = requires_null_from("my_org/null");
    let other_source_in_a_module = requires_null_from("acme/null");
    let pinned_to_0_12 = "terraform_version_constraint = \"= 0.12.31\"\n".to_owned();

    for (path, text) in [
        ("versions.tf", does_not_parse),
        ("versions.tf", invalid_source),
        ("m/main.tf", other_source_in_a_module),
        ("terragrunt.hcl", pinned_to_0_12),
    ] {
        let project = Project::new(&[
            ("main.tf", "module \"m\" { source = \"./m\" }\n"),
            (STATE_FILE, LEGACY_STATE),
            (path, &text),
        ]);

        project.run("fix --yes").exits(1);

        assert_eq!(project.read(STATE_FILE), LEGACY_STATE, "{path}: {text}");
    }
}

/// `terraform state replace-provider` drops an entry whose provider it cannot parse.
#[test]
fn no_command_is_printed_that_would_drop_other_entries() {
    let state = LEGACY_STATE.replace("provider.random", r#"provider[\"my_org/random\"]"#);

    let plan = Project::new(&[(STATE_FILE, &state)]).json("plan");

    assert_eq!(plan["changes"][0]["commands"], json!([]));
}

/// `terraform state replace-provider` moves all entries of a provider, not those of one module.
#[test]
fn no_command_is_printed_that_would_move_other_entries() {
    let module = requires_null_from("acme/null") + "resource \"null_resource\" \"inner\" {}\n";
    let project = Project::new(&[
        (STATE_FILE, &repaired_state()),
        ("main.tf", "module \"a\" { source = \"./a\" }\n"),
        ("a/main.tf", &module),
    ]);

    let plan = project.json("plan --select state-provider-mismatch");

    assert_eq!(plan["changes"][0]["commands"], json!([]));
}

#[test]
fn only_a_state_that_is_left_with_an_error_counts_as_skipped() {
    let project = Project::new(&[
        ("old.tfstate", LEGACY_STATE),
        ("healthy.tfstate", &repaired_state()),
    ]);
    let report = project.run("fix --yes").exits(0).stdout;
    assert!(
        report.contains("\n1 file repaired, 0 failed.\n"),
        "{report}"
    );

    project.write("old.tfstate", LEGACY_STATE);
    project.write("cut-off.tfstate", &LEGACY_STATE[..200]);
    let report = project.run("fix --yes").exits(1).stdout;
    assert!(
        report.contains("\n1 file repaired, 1 state skipped, 0 failed.\n"),
        "{report}"
    );
}
