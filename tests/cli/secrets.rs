//! A marker planted wherever a secret can be never shows, in any format or error.

use crate::support::{OLD, Project};

const MARKER: &str = "hunter2";

#[test]
fn no_output_holds_a_planted_secret() {
    let state = OLD
        .replace("5543007017670332", MARKER)
        .replace("\\u003cx\\u003e", MARKER);
    let one_line = state.replace('\n', "");
    let configuration = r#"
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
    let role = "terraform {\n backend \"s3\" {\n role_arn = \"r\"\n external_id = \"hunter2\"\n secret_key = \"hunter2\"\n bucket = \"b\"\n key = \"k\"\n \
        endpoint = \"https://u:hunter2@example.test\"\n dynamodb_table = \"t\"\n encrypt = true\n sse_customer_key = \"hunter2\"\n}\n}\n";
    let pointer = r#"{"version":3,"backend":{"type":"s3","config":{"secret_key":"hunter2","role_arn":"hunter2"}}}"#;
    let files = [
        ("a/terraform.tfstate", state.as_str()),
        ("a/main.tf", configuration),
        ("a/.terraform/terraform.tfstate", pointer),
        (
            "a/more.tf.json",
            r#"{"locals": {"c": "hunter2 ${list(1)}", "d": "hunter2 %{ if list(1) }%{ endif }"}, "provider": {"null": {"version": "1", "token": "hunter2"}}}"#,
        ),
        ("b/main.tf", role),
        ("c/main.tf", "locals {\n  password = hunter2 hunter2\n}\n"),
        (
            "e/main.tf",
            "terraform {\n backend \"s3\" {\n bucket = \"b\"\n key = \"k\"\n token = hunter2\n}\n required_providers {\n a = { source = \"https://u:hunter2@h/a\" }\n}\n}\n",
        ),
        ("c/cut.tf", "locals {\n  password = \"hunter2\n}\n"),
        ("c/broken.tf.json", r#"{"password": hunter2}"#),
        (
            "d/terragrunt.hcl",
            "terraform { source = \"git::https://u:hunter2@example.test/m\" }\ninputs = { password = \"hunter2\" }\n",
        ),
        (
            ".gitlab-ci.yml",
            "plan:\n  script:\n    - TOKEN=hunter2 terraform plan\n",
        ),
        ("line.tfstate", &one_line),
        (
            "cut.tfstate",
            &one_line[..one_line.find(MARKER).unwrap() + 7],
        ),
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
    let options = "--all --backend-config secret_key=hunter2";
    let formats = ["text", "json", "sarif", "github", "gitlab", "markdown"];
    let runs = formats.iter().flat_map(|format| {
        ["scan --all", "plan --all", "fix --yes"]
            .map(|command| format!("{command} --format {format}"))
    });
    let others = [
        format!("fix --yes line.tfstate --config-dir b {options}"),
        format!("scan {options}"),
        "digest line.tfstate --config-dir e".into(),
        "digest line.tfstate --config-dir b".into(),
    ];
    for arguments in runs
        .chain(others)
        .chain(["scan --write-baseline baseline".into()])
    {
        let project = Project::new(&files);
        let run = project.run(&arguments);
        let output = run.stdout
            + &run.stderr
            + &std::fs::read_to_string(project.path("baseline")).unwrap_or_default();
        assert!(run.code < 2 && output.len() > 100, "{arguments}: {output}");
        assert_eq!(
            output.lines().find(|line| line.contains(MARKER)),
            None,
            "{arguments}"
        );
    }
}
