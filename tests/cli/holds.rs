//! Repairs that the planner holds, whichever rule offers them.

use std::fs;

use crate::support::{LEGACY_STATE, Project, STATE_FILE, VERSION_FILE, items, repaired_state};

const QUOTED_TYPE: &str = "variable \"a\" {\n  type = \"string\"\n}\n";
const PROVIDER_WITH_VERSION: &str = "provider \"null\" {\n  version = \"2.1.2\"\n}\n";
const EMPTY_TERRAFORM_BLOCK: &str = "terraform {\n}\n";
const CALLS_MODULE: &str = "module \"m\" {\n  source = \"../m\"\n}\n";
const CAUGHT_CALL: &str = "locals {\n  a = try(map(\"a\", \"b\"), {})\n}\n";
const FLAT_ROLE: &str = "terraform {\n  backend \"s3\" {\n    bucket   = \"b\"\n    key      = \"k\"\n    role_arn = \"arn\"\n  }\n}\n";

fn requires(constraint: &str) -> String {
    format!("terraform {{\n  required_version = \"{constraint}\"\n}}\n")
}

fn state_written_by(version: &str) -> String {
    format!(r#"{{"version": 4, "terraform_version": "{version}", "serial": 1, "resources": []}}"#)
}

/// Asserts that `fix` writes nothing, offers nothing, and holds a repair for this reason.
#[track_caller]
fn assert_held(project: &Project, options: &str, reason: &str) {
    let report = project.json(&format!("fix --yes {options}"));

    assert!(items(&report["changes"]).is_empty(), "{report:#}");
    let findings = items(&report["findings"]);
    assert!(findings.iter().all(|finding| finding["fixable"] == false));
    let mut reasons = findings.iter().filter_map(|found| found["held"].as_str());
    assert!(reasons.any(|held| held.contains(reason)), "{report:#}");
}

#[test]
fn a_fix_is_held_whole_if_one_of_its_files_may_not_be_written() {
    let project = Project::new(&[
        ("main.tf", PROVIDER_WITH_VERSION),
        ("versions.tf", EMPTY_TERRAFORM_BLOCK),
    ]);
    assert_held(&project, "--exclude versions.tf", "is excluded");

    project.make_read_only("versions.tf");
    assert_held(&project, "", "is read-only");
}

#[test]
fn a_read_only_state_can_still_be_repaired_into_another_file() {
    let project = Project::new(&[("old.tfstate", LEGACY_STATE)]);
    project.make_read_only("old.tfstate");

    assert_held(&project, "--prune-empty", "is read-only");
    project.run("fix old.tfstate --out new.tfstate").exits(0);
    assert_eq!(project.read("new.tfstate"), repaired_state());
}

#[test]
fn modules_under_any_data_folder_are_not_edited() {
    let manifest = r#"{"Modules": [{"Key": "m", "Dir": "data/modules/m"}]}"#;
    let project = Project::new(&[
        ("main.tf", ""),
        ("data/modules/modules.json", manifest),
        ("data/modules/m/main.tf", QUOTED_TYPE),
    ]);

    assert_eq!(items(&project.json("scan")["roots"]).len(), 1);
    assert_held(&project, "data/modules/m", "installed module");
}

#[test]
fn every_kind_of_pin_holds_an_edit_that_it_could_not_run() {
    for (name, pin) in [
        ("app/versions.tf", requires("~> 1.5.0")),
        ("m/main.tf", requires(">= 1.0, < 1.6")),
        (".terraform-version", "1.5.7\n".to_owned()),
        ("app/.tool-versions", "terraform 1.5.7\n".to_owned()),
        (
            "app/terragrunt.hcl",
            "terraform_version_constraint = \"1.5.7\"\n".to_owned(),
        ),
    ] {
        let project = Project::new(&[
            ("app/main.tf", CALLS_MODULE),
            ("app/backend.tf", FLAT_ROLE),
            ("m/main.tf", ""),
        ]);
        project.write(name, pin);

        assert_held(&project, "", "needs Terraform 1.6.0 or later");
        let report = project.run("scan --shell sh").stdout;
        assert!(report.contains("@1.15 --move-pins\n"), "{report}");
    }
}

#[test]
fn a_pin_that_can_run_an_edit_does_not_hold_it() {
    let project = Project::new(&[
        ("main.tf", QUOTED_TYPE),
        ("versions.tf", &requires("~> 0.12.0")),
    ]);

    project.run("fix --yes").exits(0);

    assert!(project.read("main.tf").contains("type = string"));
}

#[test]
fn a_root_outside_the_inputs_holds_an_edit_to_the_module_that_it_calls() {
    let project = Project::new(&[
        ("app/main.tf", CALLS_MODULE),
        ("app/.terraform-version", "0.11.14\n"),
        ("m/main.tf", QUOTED_TYPE),
    ]);
    assert_held(
        &project,
        "--exclude app --select removed-syntax",
        "only Terraform 0.11",
    );

    fs::create_dir(project.path(".git")).unwrap();
    assert_held(&project, "m --select removed-syntax", "only Terraform 0.11");
}

#[test]
fn a_state_under_another_name_gets_the_pins_and_sources_of_its_folder() {
    let source =
        "terraform {\n  required_providers {\n    null = { source = \"acme/null\" }\n  }\n}\n";
    let project = Project::new(&[
        ("main.tf", source),
        ("pin.tf", &requires("~> 0.12.26")),
        ("prod.tfstate", LEGACY_STATE),
    ]);
    assert_held(&project, "", "pinned");
    assert_held(&project, "prod.tfstate", "pinned");

    project.write("pin.tf", "");
    project.run("fix --yes prod.tfstate");
    assert!(project.read("prod.tfstate").contains("acme/null"));
}

#[test]
fn code_for_0_11_is_edited_only_if_it_is_unpinned_and_the_rule_is_chosen() {
    let old = format!("{QUOTED_TYPE}locals {{\n  tags {{\n    a = \"b\"\n  }}\n}}\n");
    let project = Project::new(&[("main.tf", &old), ("pin.tf", &requires("~> 0.11.0"))]);
    assert_held(&project, "--select removed-syntax", "`0.12upgrade`");
    assert_held(&project, "--target 1.15 --move-pins", "`0.12upgrade`");

    project.write("pin.tf", "");
    assert_held(&project, "", "`0.12upgrade`");
    let report = project.run("scan").stdout;
    let last_line = report.lines().last().unwrap();
    assert!(last_line.contains("4. Scan again."), "{report}");

    project.run("fix --yes --select removed-syntax").exits(0);
    assert!(project.read("main.tf").contains("tags = {"));
}

#[test]
fn a_block_becomes_an_argument_only_for_a_variable_that_takes_a_map() {
    let call =
        "module \"m\" {\n  source = \"./m\"\n  count  = var.n\n  rule {\n    port = 1\n  }\n}\n";
    for (variable, is_rewritten) in [
        ("type = map(string)", true),
        ("default = {}", true),
        ("type = list(any)", false),
        ("type = \"list\"", false),
        ("default = []", false),
    ] {
        let module = format!("variable \"rule\" {{\n  {variable}\n}}\n");
        let project = Project::new(&[("main.tf", call), ("m/main.tf", &module)]);

        project.run("fix --yes");

        assert_eq!(project.read("main.tf") != call, is_rewritten, "{variable}");
    }
}

#[test]
fn a_call_in_try_is_rewritten_only_if_it_worked_at_the_last_apply() {
    let project = Project::new(&[("main.tf", CAUGHT_CALL)]);
    assert_held(&project, "", "no state shows");

    project.write(STATE_FILE, state_written_by("0.15.0"));
    assert_held(&project, "", "already failed");

    project.write(STATE_FILE, state_written_by("0.14.11"));
    project.run("fix --yes").exits(0);
    assert!(project.read("main.tf").contains("try(tomap("));
}

#[cfg(unix)]
#[test]
fn a_constraint_does_not_leave_a_file_that_another_root_links_to() {
    let project = Project::new(&[
        VERSION_FILE,
        ("a/providers.tf", PROVIDER_WITH_VERSION),
        ("b/main.tf", ""),
    ]);
    std::os::unix::fs::symlink("../a/providers.tf", project.path("b/providers.tf")).unwrap();
    fs::create_dir(project.path(".git")).unwrap();

    assert_held(&project, "a", "another module links");
}

#[test]
fn nothing_is_declared_where_terragrunt_may_generate_a_second_block() {
    for (contents, is_held) in [
        ("\"terraform {\\n required_providers {}\\n}\"", true),
        ("run_cmd(\"x\")", true),
        ("\"locals {}\"", false),
    ] {
        let unit = format!(
            "terraform {{\n  source = \"../m\"\n}}\n\
             generate \"g\" {{\n  path = \"g.tf\"\n  contents = {contents}\n}}\n"
        );
        let project = Project::new(&[
            VERSION_FILE,
            ("live/terragrunt.hcl", &unit),
            ("m/main.tf", PROVIDER_WITH_VERSION),
        ]);

        project.run("fix --yes");

        assert_eq!(
            project.path("m/versions.tf").exists(),
            !is_held,
            "{contents}"
        );
    }
}

#[test]
fn with_git_a_declaration_does_not_go_only_into_an_ignored_file() {
    let project = Project::new(&[
        ("main.tf", PROVIDER_WITH_VERSION),
        VERSION_FILE,
        ("local.tf", EMPTY_TERRAFORM_BLOCK),
        (".gitignore", "local.tf\n"),
    ]);
    project.git("init --quiet");

    assert_held(&project, "", "git ignores");
}

#[test]
fn with_git_a_comment_does_not_leave_an_ignored_file() {
    let commented = PROVIDER_WITH_VERSION.replace("\"\n}", "\" # hunter2\n}");
    let project = Project::new(&[
        VERSION_FILE,
        ("secrets.tf", &commented),
        (".gitignore", "secrets.tf\n"),
    ]);
    project.git("init --quiet");

    assert_held(&project, "", "move a comment");
}

#[test]
fn a_root_is_held_if_an_edit_would_not_parse() {
    // `[for]` would be the start of a for expression.
    let call = "locals {\n  a = list(for)\n}\n";
    let project = Project::new(&[("main.tf", call), ("variables.tf", QUOTED_TYPE)]);

    assert_held(&project, "", "would not parse");
}

#[test]
fn a_state_is_not_moved_to_a_release_that_refuses_the_configuration() {
    let destroy = "resource \"null_resource\" \"a\" {\n  provisioner \"local-exec\" {\n    \
                   when    = destroy\n    command = var.command\n  }\n}\n";
    let project = Project::new(&[("main.tf", destroy), (STATE_FILE, LEGACY_STATE)]);

    assert_held(&project, "", "Terraform 0.13.0 removed");
}

#[test]
fn an_error_that_a_repair_only_uncovers_does_not_hold_it() {
    let lock = "provider \"registry.terraform.io/hashicorp/null\" {\n  version = \"3.2.4\"\n}\n";
    let project = Project::new(&[
        ("main.tf", "resource \"null_resource\" \"a\" {}\n"),
        (".terraform.lock.hcl", lock),
        (STATE_FILE, LEGACY_STATE),
    ]);

    let findings = project.findings("fix --yes --lockfile readonly --select state");

    assert!(findings.contains(&"error state-provider-config-missing".to_owned()));
    assert_eq!(project.read(STATE_FILE), repaired_state());
}

#[test]
fn a_unit_that_may_run_this_repository_holds_a_declaration_and_the_pins() {
    for source in [
        "git::https://example.test/a.git//modules/app?ref=main",
        "https://github.com/acme/a.git//modules/app?ref=main",
        "gitlab.com/acme/a//modules/app",
    ] {
        let unit = format!(
            "terraform {{\n  source = \"{source}\"\n}}\nterraform_version_constraint = \"~> 1.5.0\"\n"
        );
        let project = Project::new(&[
            ("live/terragrunt.hcl", &unit),
            ("modules/app/main.tf", PROVIDER_WITH_VERSION),
            ("modules/app/pin.tf", &requires("~> 1.5.0")),
        ]);

        assert_held(&project, "", "a Terragrunt unit may run this module");
        assert_held(
            &project,
            "--target 1.15 --move-pins",
            "through its git source",
        );
    }
}

#[test]
fn a_copy_of_a_state_is_no_evidence_of_the_release() {
    let backend =
        "terraform {\n  backend \"http\" {\n    address = \"http://127.0.0.1:9\"\n  }\n}\n";
    let project = Project::new(&[
        ("main.tf", QUOTED_TYPE),
        ("backend.tf", backend),
        ("pulled.tfstate", &state_written_by("1.5.7")),
    ]);

    assert_held(&project, "", "nothing shows");
}

#[test]
fn the_plugins_of_0_12_bound_a_provider_only_for_the_state_that_it_runs() {
    let files = [
        ("main.tf", "resource \"null_resource\" \"a\" {}\n"),
        (
            ".terraform/plugins/linux_amd64/terraform-provider-null_v2.1.2_x4",
            "",
        ),
    ];
    let project = Project::new(&files);
    project.write(STATE_FILE, LEGACY_STATE);
    assert_held(&project, STATE_FILE, "require \"~> 2.1\"");
    project.run("fix terraform.tfstate --out copy.json");
    assert_eq!(project.read("copy.json"), repaired_state());

    for old in [
        "before.tfstate",
        "terraform.tfstate.d/old/terraform.tfstate",
    ] {
        let project = Project::new(&files);
        project.write(STATE_FILE, repaired_state());
        project.write(old, LEGACY_STATE);

        project.run("fix --yes");

        assert_eq!(project.read(old), repaired_state());
        assert!(!project.path("versions.tf").exists(), "{old}");
    }
}

#[test]
fn a_backup_that_fileset_would_list_holds_the_repair() {
    let lists =
        |arguments| format!("locals {{\n  a = list(var.a)\n  b = fileset({arguments})\n}}\n");
    let project = Project::new(&[("main.tf", &lists("path.module, \"**/*.tf*\""))]);
    assert_held(&project, "", "--backup-dir");
    project.run("fix --yes --backup-dir ../kept");
    assert!(project.read("main.tf").contains("tolist"));

    for harmless in [
        "path.module, \"**/*.tf\"",
        "\"${path.module}/site\", \"**\"",
    ] {
        project.write("main.tf", lists(harmless));
        project.run("fix --yes");
        assert!(project.read("main.tf").contains("tolist"), "{harmless}");
    }
}

#[test]
fn a_pin_that_cannot_be_read_holds_an_old_state() {
    let generates =
        |contents| format!("generate \"g\" {{\n  path = \"g.tf\"\n  contents = {contents}\n}}\n");
    for (name, pin, is_held) in [
        (".terraform-version", "min-required".to_owned(), true),
        (".terraform-version", "latest:^0.1[12]".to_owned(), true),
        (".terraform-version", "latest:^0.12.*$".to_owned(), true),
        (".terraform-version", "0.12.0-rc1".to_owned(), true),
        (".terraform-version", "latest".to_owned(), false),
        (
            "terragrunt.hcl",
            "terraform_version_constraint = run_cmd(\"v\")".to_owned(),
            true,
        ),
        ("terragrunt.hcl", generates("run_cmd(\"v\")"), true),
        (
            "terragrunt.hcl",
            generates("\"# ${run_cmd(\"v\")}\""),
            false,
        ),
    ] {
        let project = Project::new(&[("main.tf", ""), (STATE_FILE, LEGACY_STATE), (name, &pin)]);

        project.run("fix --yes --prune-empty");

        assert_eq!(project.read(STATE_FILE) == LEGACY_STATE, is_held, "{pin}");
    }
}

#[test]
fn a_state_in_a_folder_below_a_root_gets_its_pins() {
    let project = Project::new(&[
        ("main.tf", &requires("~> 0.12.0")),
        ("states/prod.tfstate", LEGACY_STATE),
    ]);

    assert_held(&project, "--prune-empty", "pinned");
}

#[test]
fn a_provider_does_not_move_under_a_root_outside_the_inputs() {
    let module =
        "terraform {\n  required_providers {\n    null = { source = \"hashicorp/null\" }\n  }\n}\n";
    let state = r#"{"version": 4, "terraform_version": "1.5.7", "serial": 1, "resources": [
        {"module": "module.m", "mode": "managed", "type": "null_resource", "name": "a", "instances": [{}],
         "provider": "provider[\"registry.terraform.io/hashicorp/null\"]"}]}"#;
    let project = Project::new(&[
        ("a/main.tf", CALLS_MODULE),
        ("a/terraform.tfstate", state),
        ("b/main.tf", CALLS_MODULE),
        ("m/main.tf", module),
        ("m/a.tf", "resource \"null_resource\" \"a\" {}\n"),
    ]);

    let options = "--map hashicorp/null=acme/null --exclude b";
    assert_held(&project, options, "a root outside the inputs");
}

#[test]
fn a_pipeline_that_is_too_old_holds_a_repair_and_with_a_target_is_named() {
    let job = "plan:\n  image: hashicorp/terraform:1.5.7\n  script:\n    - terraform plan\n";
    let project = Project::new(&[
        ("main.tf", FLAT_ROLE),
        ("versions.tf", &requires(">= 1.0")),
        (".gitlab-ci.yml", job),
    ]);

    assert_held(&project, "", "a pipeline installs 1.5.7");
    assert_held(
        &project,
        "--select removed-backend",
        "a pipeline installs 1.5.7",
    );

    let run = project.run("plan --target 1.15");

    assert!(run.stderr.contains("need 1.6.0 or later"), "{}", run.stderr);
}
