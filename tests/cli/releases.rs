//! What each release accepts: the verdicts that real binaries gave, and the repairs on the way up.

use std::fs;

use crate::support::{Project, items, testdata, text};

/// Terraform loads this root, and would destroy what OpenTofu was told to forget.
const DESTROYS: &str = "state-tofu-removed-bare";

/// It shows that its folder is a root, and that Terraform 0.11 does not run it.
const ROOT_FROM_0_12: &str =
    "terraform {\n  required_version = \">= 0.12\"\n}\nprovider \"terraform\" {}\n";

fn errors(project: &Project, arguments: &str) -> Vec<String> {
    let findings = project.findings(arguments).into_iter();
    findings
        .filter(|finding| finding.starts_with("error"))
        .collect()
}

#[test]
fn a_root_is_blocked_exactly_where_the_real_binary_refused_it() {
    let table = fs::read_to_string(testdata("releases.tsv")).unwrap();
    let rows: Vec<Vec<&str>> = table.lines().map(|row| row.split('\t').collect()).collect();
    let project = Project::empty();
    project.copy_testdata("releases", ".");

    let mut wrong = Vec::new();
    for (column, target) in rows[0].iter().enumerate().skip(2) {
        let report = project.json(&format!("scan --target {target}"));

        for row in rows[1..].iter().filter(|row| !row[column].is_empty()) {
            let mut roots = items(&report["roots"]).iter();
            let is_blocked = roots.any(|root| {
                text(&root["path"]).split('/').next() == Some(row[0]) && root["status"] == "blocked"
            });
            let destroys = row[0] == DESTROYS && !target.starts_with("tofu");
            if is_blocked != (row[column] == "refuses" || destroys) {
                wrong.push(format!("{target} {} {}", row[column], row[0]));
            }
        }
    }
    assert_eq!(wrong, [""; 0]);
}

#[track_caller]
fn assert_repaired(before: &str, after: &str) {
    let project = Project::new(&[("main.tf", before), ("root.tf", ROOT_FROM_0_12)]);
    project.run("fix --yes --target 1.15");

    assert_eq!(project.read("main.tf"), after);
}

fn remote_state(backend: &str, config: &str) -> String {
    format!(
        "data \"terraform_remote_state\" \"a\" {{\n  backend = \"{backend}\"\n  config = {config}\n}}\n"
    )
}

#[test]
fn a_remote_state_gets_the_repairs_of_a_backend() {
    for (backend, before, after) in [
        (
            "gcs",
            "{ project = \"p\", bucket = \"b\" }",
            "{bucket = \"b\" }",
        ),
        (
            "s3",
            "{ key = \"k\", role_arn = \"arn\" }",
            "{ key = \"k\", assume_role = { role_arn = \"arn\" } }",
        ),
        (
            "s3",
            "{\n    role_arn = \"arn:${var.account}\"\n  }",
            "{\n    assume_role = {\n      role_arn = \"arn:${var.account}\"\n    }\n  }",
        ),
        (
            "s3",
            "{\n    lock_table = \"t\"\n  }",
            "{\n    dynamodb_table = \"t\"\n  }",
        ),
        // The variable may be empty, which the object would refuse.
        (
            "s3",
            "{\n    role_arn = var.role\n  }",
            "{\n    role_arn = var.role\n  }",
        ),
    ] {
        assert_repaired(
            &remote_state(backend, before),
            &remote_state(backend, after),
        );
    }
}

#[test]
fn old_references_and_concluded_experiments_are_repaired() {
    for (before, after) in [
        (
            "data.terraform_remote_state.a.id",
            "data.terraform_remote_state.a.outputs.id",
        ),
        (
            "data.terraform_remote_state.a[0].id.b",
            "data.terraform_remote_state.a[0].outputs.id.b",
        ),
        (
            "data.terraform_remote_state.a.*.id",
            "data.terraform_remote_state.a.*.outputs.id",
        ),
        ("terraform.env", "terraform.workspace"),
        (
            "[\"%{for a in list(1)}x%{endfor}\", b]",
            "[\"%{for a in tolist([1])}x%{endfor}\", b]",
        ),
    ] {
        assert_repaired(
            &format!("locals {{\n  a = {before}\n}}\n"),
            &format!("locals {{\n  a = {after}\n}}\n"),
        );
    }

    let experiment = "terraform {\n  experiments = [module_variable_optional_attrs]\n}\n";
    assert_repaired(experiment, "terraform {\n}\n");
}

#[test]
fn an_experiment_stays_while_a_pin_or_defaults_needs_it() {
    for more in [
        "terraform {\n  required_version = \"~> 1.2.0\"\n}\n",
        "locals {\n  a = defaults(var.a, {})\n}\n",
    ] {
        let text =
            format!("terraform {{\n  experiments = [module_variable_optional_attrs]\n}}\n{more}");
        assert_repaired(&text, &text);
    }
}

#[test]
fn a_block_on_one_line_is_opened_up_for_a_new_argument() {
    assert_repaired(
        "output \"a\" { value = sensitive(1) } # c\r\n",
        "output \"a\" {\r\n  value     = sensitive(1)\r\n  sensitive = true\r\n} # c\r\n",
    );
}

#[test]
fn tags_as_a_block_are_an_error_unless_the_resource_has_such_a_block() {
    for (kind, is_error) in [
        ("aws_vpc", true),
        ("aws_devopsguru_resource_collection", false),
    ] {
        let code = format!("resource \"{kind}\" \"a\" {{\n  tags {{\n  }}\n}}\n");
        let project = Project::new(&[("main.tf", &code)]);

        assert_eq!(!errors(&project, "scan").is_empty(), is_error, "{kind}");
    }
}

const RENDERS: &str =
    "output \"a\" {\n  value = templatefile(\"${path.module}/../t.tpl\", {})\n}\n";
const TEMPLATE: &str = "password=hunter2 ${join(\",\", list(\"a\"))}\n";

#[test]
fn a_template_is_repaired_and_never_shown() {
    let project = Project::new(&[("root/main.tf", RENDERS), ("t.tpl", TEMPLATE)]);

    for command in ["scan", "plan", "fix --yes"] {
        let run = project.run(command);
        assert!(
            run.stdout.contains("t.tpl") && !run.stdout.contains("hunter2"),
            "{}",
            run.stdout
        );
    }
    assert_eq!(
        project.read("t.tpl"),
        TEMPLATE.replace("list(\"a\")", "tolist([\"a\"])")
    );
}

#[test]
fn a_template_that_is_also_read_as_it_is_stays() {
    let hashes = "output \"b\" {\n  value = filemd5(\"../t.tpl\")\n}\n";
    let project = Project::new(&[
        ("root/main.tf", RENDERS),
        ("other/main.tf", hashes),
        ("t.tpl", TEMPLATE),
    ]);

    project.run("fix --yes").exits(1);
    assert_eq!(project.read("t.tpl"), TEMPLATE);
}

#[test]
fn a_template_outside_the_inputs_is_not_read() {
    let project = Project::new(&[("root/main.tf", RENDERS), ("t.tpl", TEMPLATE)]);

    assert_eq!(errors(&project, "scan"), ["error removed-syntax"]);
    assert_eq!(errors(&project, "scan root"), [""; 0]);
}

#[test]
fn a_template_counts_against_the_limit_for_a_file() {
    let project = Project::new(&[("root/main.tf", RENDERS)]);
    let template = fs::File::create(project.path("t.tpl")).unwrap();
    template.set_len(65 << 20).unwrap();

    project.run("scan").fails_with("larger than the limit");
}

#[test]
fn a_call_in_a_huge_object_is_found_and_repaired() {
    let keys: String = (0..40_000).map(|n| format!("    k{n:05} = 1\n")).collect();
    let locals = format!("locals {{\n  a = {{\n{keys}    k99999 = list(1)\n  }}\n}}\n");

    assert_repaired(&locals, &locals.replace("list(1)", "tolist([1])"));
}

#[test]
fn a_name_that_no_release_has_is_an_error_only_for_a_known_target() {
    let project = Project::new(&[("main.tf", "locals {\n  a = teleport(1)\n}\n")]);

    assert_eq!(
        project.findings("scan --target 1.15"),
        ["error unsupported-feature"]
    );
    assert_eq!(
        project.findings("scan --target 1.99"),
        ["warning unsupported-feature"]
    );
    assert_eq!(project.findings("scan"), ["warning unsupported-feature"]);
}

#[test]
fn a_block_that_only_opentofu_has_shows_the_roots_tool() {
    let project = Project::new(&[("main.tf", "terraform {\n  encryption {}\n}\n")]);

    let report = project.json("scan");
    assert!(text(&report["roots"][0]["target"]).starts_with("OpenTofu"));
    assert_eq!(report["roots"][0]["status"], "ready");
}

#[test]
fn an_attribute_that_the_state_marks_is_sensitive_unless_the_block_sets_it() {
    let state = r#"{"version": 4, "serial": 1, "terraform_version": "1.9.8", "resources": [{
        "mode": "managed", "type": "null_resource", "name": "a",
        "provider": "provider[\"registry.terraform.io/hashicorp/null\"]",
        "instances": [{"sensitive_attributes": [[{"type": "get_attr", "value": "key"}]]}]}]}"#;

    for (body, expected) in [("", &["error sensitive-exposed"][..]), ("key = 1", &[])] {
        let main = format!(
            "resource \"null_resource\" \"a\" {{{body}}}\noutput \"a\" {{ value = null_resource.a.key }}\n"
        );
        let project = Project::new(&[("main.tf", &main), ("terraform.tfstate", state)]);
        assert_eq!(errors(&project, "scan"), expected);
    }
}

#[test]
fn locals_that_form_a_cycle_or_double_at_each_step_end() {
    let doubling: String = (0..200)
        .map(|n| format!("a{n} = [local.a{0}, local.a{0}]\n", n + 1))
        .collect();
    let main =
        format!("locals {{\n{doubling}a200 = local.a0\n}}\noutput \"a\" {{ value = local.a0 }}\n");

    Project::new(&[("main.tf", &main)]).run("scan").exits(0);
}

#[test]
fn opentofus_registry_has_more_names_under_hashicorp() {
    let project = Project::new(&[("main.tf", "provider \"rabbitmq\" {}\n")]);

    assert_eq!(
        errors(&project, "scan --target 1.15"),
        ["error provider-source-missing"]
    );
    assert_eq!(errors(&project, "scan --target tofu"), [""; 0]);
}

#[test]
fn a_job_whose_folder_is_computed_still_gets_the_note_on_its_runner() {
    let job = "plan:\n  script:\n    - terraform -chdir=\"$DIR\" plan\n";
    let project = Project::new(&[("a/main.tf", ""), (".gitlab-ci.yml", job)]);

    assert_eq!(project.findings("scan"), ["note version-drift"]);
}

#[test]
fn a_pin_to_another_minor_release_than_the_target_is_a_warning() {
    let job = "plan:\n  image: hashicorp/terraform:1.5.7\n  script: [terraform plan]\n";

    for file in [(".gitlab-ci.yml", job), (".terraform-version", "1.5.7\n")] {
        let project = Project::new(&[("main.tf", ""), file]);
        assert_eq!(
            project.findings("scan --target 1.9"),
            ["warning version-drift"]
        );
        assert_eq!(project.findings("scan --target 1.5.2"), [""; 0]);
    }
}

#[test]
fn a_pipeline_is_blocked_only_by_a_command_that_certainly_fails() {
    for (job, script, is_error) in [
        ("plan", "terraform plan envs/a", true),
        ("plan", "terraform plan $FLAG prod.tfvars", false),
        ("plan", "terraform plan -no-color> out.txt", false),
        ("plan", "terraform destroy -force", true),
        (
            "plan",
            "terraform destroy -force || terraform destroy",
            false,
        ),
        (".old", "terraform destroy -force", false),
    ] {
        let pipeline = format!("{job}:\n  script:\n    - {script}\n");
        let project = Project::new(&[("envs/a/main.tf", ""), (".gitlab-ci.yml", &pipeline)]);
        assert_eq!(
            !errors(&project, "scan --target 1.9").is_empty(),
            is_error,
            "{script}"
        );
    }
}

#[cfg(unix)]
#[test]
fn an_output_that_another_root_shows_is_not_marked_sensitive() {
    let output = "output \"o\" {\n  value = var.s\n}\n";
    let project = Project::new(&[
        ("a/main.tf", "variable \"s\" {\n  sensitive = true\n}\n"),
        ("a/root.tf", ROOT_FROM_0_12),
        ("a/out.tf", output),
        ("b/main.tf", "variable \"s\" {}\n"),
    ]);
    std::os::unix::fs::symlink("../a/out.tf", project.path("b/out.tf")).unwrap();

    let run = project.run("fix --yes --target 1.15").exits(1);
    assert!(
        run.stdout.contains("another root uses the same file"),
        "{}",
        run.stdout
    );
    assert_eq!(project.read("a/out.tf"), output);
}

#[test]
fn a_comment_among_the_experiments_is_kept() {
    let text = "terraform {\n  experiments = [\n    # why\n    variable_validation,\n  ]\n}\n";
    assert_repaired(text, text);
}

#[test]
fn a_long_number_is_masked() {
    let call = "module \"m\" {\n  source = \"./m\"\n  pin = 9999888877\n}\n";
    let project = Project::new(&[("main.tf", call), ("m/main.tf", "")]);

    let shown = project.run("scan").exits(1).stdout;
    assert!(shown.contains("pin = …"), "{shown}");
}

#[test]
fn what_may_never_be_evaluated_is_no_error() {
    let repeated = "resource \"null_resource\" \"a\" {\n  for_each = {}\n  triggers = { a = templatefile(\"t\", each.value) }\n}\n";
    let overridden = "variable \"d\" {}\nmodule \"m\" {\n  source = \"./${var.d}\"\n}\n";

    for main in [
        repeated,
        overridden,
        "locals {\n  a = [][*][urldecode(\"a\")]\n}\n",
    ] {
        let project = Project::new(&[("main.tf", main), ("t", "${list(a)}"), ("m/main.tf", "")]);
        if main == overridden {
            project.write("override.tf", "module \"m\" {\n  source = \"./m\"\n}\n");
        }
        assert_eq!(errors(&project, "scan --target 1.15"), [""; 0], "{main}");
    }
}
