//! Plants a marker wherever a secret can be, and checks that no report, error or baseline shows it.

use std::fs;

use crate::support::{FORMATS, LEGACY_STATE, Project};

const MARKER: &str = "hunter2";

/// Has the marker in comments, arguments and literals on the very lines that findings quote.
const CONFIGURATION: &str = r#"
        terraform {
          backend "s3" { lock_table = "t" } # hunter2
        }
        provider "aws" { // looks/like a lock entry
          version    = "~> 3.0" # hunter2
          secret_key = "hunter2"
        }
        module "m" { source = "git::https://user:hunter2@example.test/m.git" }
        locals {
          a = merge({ password = "hunter2" }, map("token", "hunter2")) /* hunter2 */
          b = <<-E
            password=hunter2 ${length(list("hunter2"))} hunter2
          E
        }
        resource "null_resource" "a" {
          provisioner "local-exec" {
            when    = destroy
            command = "login hunter2 ${var.users["hunter2"]}"
          }
        }"#;

const JSON_CONFIGURATION: &str = r#"{"locals": {"c": "hunter2 ${list(1)}", "d": "hunter2 %{ if list(1) }%{ endif }"}, "provider": {"null": {"version": "1", "token": "hunter2"}}}"#;

const CACHED_BACKEND: &str = r#"{"version":3,"backend":{"type":"s3","config":{"secret_key":"hunter2","role_arn":"hunter2"}}}"#;

const BACKEND_WITH_CREDENTIALS: &str = r#"terraform {
  backend "s3" {
    role_arn         = "r"
    external_id      = "hunter2"
    secret_key       = "hunter2"
    bucket           = "b"
    key              = "k"
    endpoint         = "https://u:hunter2@example.test"
    dynamodb_table   = "t"
    encrypt          = true
    sse_customer_key = "hunter2"
  }
}
"#;

/// Has the marker in a value that cannot be evaluated, and in a source that is invalid.
const INVALID_VALUES: &str = r#"terraform {
  backend "s3" {
    bucket = "b"
    key    = "k"
    token  = hunter2
  }
  required_providers {
    a = { source = "https://u:hunter2@h/a" }
  }
}
"#;

const TERRAGRUNT_UNIT: &str = r#"terraform { source = "git::https://u:hunter2@example.test/m" }
inputs = { password = "hunter2" }
"#;

const PIPELINE: &str = "plan:\n  script:\n    - TOKEN=hunter2 terraform plan\n";

/// Files that fail to parse at the marker, which a parser's own message would quote.
const UNPARSABLE_FILES: &[(&str, &str)] = &[
    ("c/main.tf", "locals {\n  password = hunter2 hunter2\n}\n"),
    ("c/cut.tf", "locals {\n  password = \"hunter2\n}\n"),
    ("c/broken.tf.json", r#"{"password": hunter2}"#),
    ("serial.tfstate", r#"{"version": 4, "serial": "hunter2"}"#),
    (
        "writer.tfstate",
        r#"{"version": 4, "terraform_version": "hunter2"}"#,
    ),
    (
        "type.tfstate",
        r#"{"version": 4, "resources": [{"instances": "hunter2"}]}"#,
    ),
    (
        "page.tfstate",
        "<Error><Code>InvalidToken</Code><Token-0>hunter2</Token-0></Error>",
    ),
];

fn project_with_secrets() -> Project {
    let state = LEGACY_STATE
        .replace("5543007017670332", MARKER)
        .replace("\\u003cx\\u003e", MARKER);
    let on_one_line = state.replace('\n', "");
    let end_of_marker = on_one_line.find(MARKER).unwrap() + MARKER.len();

    let project = Project::new(UNPARSABLE_FILES);
    project.write("a/terraform.tfstate", state);
    project.write("a/main.tf", CONFIGURATION);
    project.write("a/more.tf.json", JSON_CONFIGURATION);
    project.write("a/.terraform/terraform.tfstate", CACHED_BACKEND);
    project.write("b/main.tf", BACKEND_WITH_CREDENTIALS);
    project.write("d/terragrunt.hcl", TERRAGRUNT_UNIT);
    project.write("e/main.tf", INVALID_VALUES);
    project.write(".gitlab-ci.yml", PIPELINE);
    project.write("line.tfstate", &on_one_line);
    project.write("cut.tfstate", &on_one_line[..end_of_marker]);
    project
}

#[track_caller]
fn assert_shows_no_secret(arguments: &str) {
    let project = project_with_secrets();

    let run = project.run(arguments);
    let baseline = fs::read_to_string(project.path("baseline")).unwrap_or_default();
    let output = run.stdout + &run.stderr + &baseline;

    // A run that gave up early would pass without proving anything.
    assert!(run.code < 2, "{arguments}: {output}");
    assert!(output.len() > 100, "{arguments}: {output}");

    let leak = output.lines().find(|line| line.contains(MARKER));
    assert_eq!(leak, None, "{arguments}");
}

#[test]
fn no_report_holds_a_secret() {
    for format in FORMATS {
        for command in ["scan --all", "plan --all", "fix --yes"] {
            assert_shows_no_secret(&format!("{command} --format {format}"));
        }
    }
}

#[test]
fn no_printed_command_holds_a_secret() {
    let options = "--all --backend-config secret_key=hunter2";

    assert_shows_no_secret(&format!("fix --yes line.tfstate --config-dir b {options}"));
    assert_shows_no_secret(&format!("scan {options}"));
    assert_shows_no_secret("digest line.tfstate --config-dir e");
    assert_shows_no_secret("digest line.tfstate --config-dir b");
}

#[test]
fn no_baseline_holds_a_secret() {
    assert_shows_no_secret("scan --write-baseline baseline");
}
