//! `--upgrade` with a version: the groups of the report, the pins that move, and what holds them.
//!
//! The schemas are the recorded slices in `testdata/schemas`, so no provider runs.

use serde_json::Value;

use crate::support::{FORMATS, Project, items, text};

pub const SCHEMAS: &str = "--schemas=cached --cache-dir ../cache";
const TO_AWS_6: &str = "--upgrade=aws@6 --schemas=cached --cache-dir ../cache";

const QUEUE: &str = "resource \"aws_sqs_queue\" \"a\" {}\n";
const ADDRESS: &str = "resource \"aws_eip\" \"a\" {\n  vpc = true\n}\n";
const DEPLOYMENT: &str = "resource \"aws_api_gateway_deployment\" \"a\" {\n  rest_api_id = \"a\"\n  stage_name  = \"a\"\n}\n";
const CALL: &str = "module \"m\" {\n  source = \"../shared\"\n}\n";

pub fn requiring(provider: &str, version: &str) -> String {
    format!(
        "terraform {{\n  required_providers {{\n    {provider} = {{\n      source  = \"hashicorp/{provider}\"\n      \
         version = \"{version}\"\n    }}\n  }}\n}}\n"
    )
}

pub fn project(files: &[(&str, &str)]) -> Project {
    let project = Project::new(files);
    project.copy_testdata("schemas", "../cache");
    project
}

/// Roots that are pinned to aws 5.100.0, each given as its folder and its code.
fn estate(roots: &[(&str, &str)]) -> Project {
    let project = project(&[]);
    for (folder, code) in roots {
        project.write(&format!("{folder}/main.tf"), code);
        project.write(
            &format!("{folder}/versions.tf"),
            requiring("aws", "5.100.0"),
        );
    }
    project
}

/// Makes `init` find these versions of aws. No program is needed, since the schemas are in the cache.
fn add_mirror(project: &Project, versions: &[&str]) {
    for version in versions {
        let package =
            format!("../mirror/registry.terraform.io/hashicorp/aws/{version}/linux_amd64");
        project.write(&format!("{package}/terraform-provider-aws"), version);
    }
}

fn takes(report: &Value) -> Vec<String> {
    let roots = items(&report["roots"]).iter();
    roots
        .map(|root| {
            format!(
                "{} {}",
                text(&root["path"]),
                text(&root["upgrades"][0]["takes"])
            )
        })
        .collect()
}

fn reasons_held(report: &Value) -> String {
    let findings = items(&report["findings"]).iter();
    findings
        .filter_map(|finding| finding["held"].as_str())
        .collect::<Vec<_>>()
        .join("\n")
}

fn move_to_aws_6(project: &Project, more: &str) -> Value {
    project.json(&format!("fix --yes --move-pins {TO_AWS_6} {more}"))
}

/// One root for each group of the report, as on the page about providers.
pub fn mixed_estate() -> Project {
    let project = estate(&[
        ("queue", QUEUE),
        ("topic", QUEUE),
        ("network", ADDRESS),
        ("api", DEPLOYMENT),
        (
            "legacy",
            "resource \"aws_sqs_queue\" \"a\" {\n  nme = \"a\"\n}\n",
        ),
        (
            "cluster",
            "module \"m\" {\n  source = \"acme/cluster/aws\"\n}\n",
        ),
    ]);
    project.write("current/versions.tf", requiring("aws", "6.46.0"));
    project
}

#[test]
fn roots_are_grouped_by_what_it_takes() {
    let project = mixed_estate();
    let expected = [
        "api person",
        "cluster not-checked",
        "current nothing",
        "legacy already-broken",
        "network fix",
        "queue pin",
        "topic pin",
    ];
    assert_eq!(takes(&project.json(&format!("scan {TO_AWS_6}"))), expected);

    for format in FORMATS {
        let run = project
            .run(&format!("scan {TO_AWS_6} --format {format}"))
            .exits(1);
        assert!(run.stdout.contains("stage_name"), "{format}");
    }
    let page = project
        .run(&format!("scan {TO_AWS_6} --format markdown"))
        .stdout;
    assert!(
        page.contains("| `aws 6` | only the pin must move | `accepted by aws 6.46.0` | 2 |"),
        "{page}"
    );
}

#[test]
fn only_the_roots_that_would_work_are_moved() {
    let project = mixed_estate();
    let report = move_to_aws_6(&project, "");

    let changed: Vec<&str> = items(&report["changes"])
        .iter()
        .map(|change| text(&change["path"]))
        .collect();
    assert_eq!(
        changed,
        [
            "network/main.tf",
            "network/versions.tf",
            "queue/versions.tf",
            "topic/versions.tf"
        ]
    );
    assert!(
        reasons_held(&report)
            .contains("it needs a person for aws 6: aws_api_gateway_deployment.stage_name")
    );
    assert!(items(&move_to_aws_6(&project, "")["changes"]).is_empty());
}

#[test]
fn a_constraint_keeps_its_style() {
    let styles = [
        ("~> 5.0", "~> 6.0"),
        ("~>5", "~>6.0"),
        ("~> 5.31", "~> 6.46"),
        ("~> 5.100.0", "~> 6.46.0"),
        ("= 5.100.0", "= 6.46.0"),
        (">= 4.0.0, < 6.0.0", ">= 6.0.0, < 7.0.0"),
        (">= 5.10, != 5.71.0, < 6", ">= 6.46, != 5.71.0, < 7.0"),
        (">= 5.0", ">= 5.0"),
    ];

    for (old, new) in styles {
        let project = project(&[("main.tf", &(requiring("aws", old) + QUEUE))]);
        add_mirror(&project, &["5.100.0", "6.46.0"]);
        move_to_aws_6(&project, "--mirror ../mirror");
        assert_eq!(project.read("main.tf"), requiring("aws", new) + QUEUE);
    }
}

#[test]
fn a_root_stays_if_it_is_not_known_what_init_would_choose() {
    let project = project(&[("main.tf", &(requiring("aws", "~> 5.0") + QUEUE))]);
    assert_eq!(takes(&project.json(&format!("scan {TO_AWS_6}"))), [". pin"]);

    let report = move_to_aws_6(&project, "");
    assert!(items(&report["changes"]).is_empty());
    assert!(
        reasons_held(&report).contains("--online or --mirror"),
        "{report}"
    );
}

#[test]
fn without_move_pins_only_what_suits_the_present_version_is_changed() {
    let launch = "resource \"aws_launch_template\" \"a\" {\n  elastic_gpu_specifications {\n    type = \"a\"\n  }\n}\n";
    let project = estate(&[("a", ADDRESS), ("b", launch)]);

    let report = project.json(&format!("fix --yes {TO_AWS_6}"));
    assert_eq!(takes(&report), ["a pin", "b fix"]);
    assert_eq!(project.read("b/main.tf"), launch);
    assert!(reasons_held(&report).contains("only with --move-pins"));
}

#[test]
fn an_edit_of_a_shared_module_suits_all_its_roots_or_waits() {
    let launch = "resource \"aws_launch_template\" \"b\" {\n  elastic_gpu_specifications {\n    type = \"a\"\n  }\n}\n";

    for (shared, expected) in [(ADDRESS, "free nothing"), (launch, "free fix")] {
        let project = estate(&[("free", CALL), ("stuck", &format!("{CALL}{DEPLOYMENT}"))]);
        project.write("shared/main.tf", shared);

        assert_eq!(
            takes(&move_to_aws_6(&project, "")),
            [expected, "stuck person"]
        );
        assert_eq!(project.read("shared/main.tf") == shared, shared == launch);
    }
}

#[test]
fn roots_that_share_a_constraint_move_together() {
    let project = estate(&[("a", CALL), ("b", &format!("{CALL}{DEPLOYMENT}"))]);
    project.write("shared/main.tf", requiring("aws", "~> 5.0"));
    assert!(
        reasons_held(&move_to_aws_6(&project, "")).contains("shared with b, which cannot move")
    );

    project.write("b/main.tf", CALL);
    project.write(".git/HEAD", "");
    assert!(items(&move_to_aws_6(&project, "a shared")["changes"]).is_empty());
    assert_eq!(
        takes(&move_to_aws_6(&project, "")),
        ["a nothing", "b nothing"]
    );
    assert_eq!(project.read("shared/main.tf"), requiring("aws", "~> 6.0"));
}

#[test]
fn a_module_with_unseen_callers_gets_its_floor_with_the_edit() {
    let project = project(&[("main.tf", &(requiring("aws", ">= 4.0") + ADDRESS))]);
    add_mirror(&project, &["6.46.0"]);

    let report = project.json(&format!("fix --yes {SCHEMAS} --mirror ../mirror"));
    assert!(reasons_held(&report).contains("the module's constraint allows older ones"));

    move_to_aws_6(&project, "--mirror ../mirror");
    assert_eq!(
        project.read("main.tf"),
        requiring("aws", ">= 6.0") + &ADDRESS.replace("vpc = true", "domain = \"vpc\"")
    );
}

#[test]
fn an_attribute_that_may_be_read_through_an_output_holds_the_root() {
    let reads =
        |name: &str| format!("{CALL}output \"a\" {{\n  value = module.m.address.{name}\n}}\n");
    let project = estate(&[("gone", &reads("vpc")), ("kept", &reads("domain"))]);
    project.write(
        "shared/main.tf",
        "resource \"aws_eip\" \"a\" {}\noutput \"address\" {\n  value = aws_eip.a\n}\n",
    );

    assert_eq!(
        takes(&move_to_aws_6(&project, "")),
        ["gone person", "kept nothing"]
    );
}

#[test]
fn an_unread_module_may_hold_an_unlocked_root_on_another_version() {
    let project = project(&[(
        "main.tf",
        &format!("{ADDRESS}module \"m\" {{\n  source = \"acme/vpc/aws\"\n}}\n"),
    )]);
    add_mirror(&project, &["6.46.0"]);

    let findings = project.findings(&format!(
        "scan {SCHEMAS} --mirror ../mirror --select provider-schema"
    ));
    assert_eq!(findings, ["warning provider-schema"]);

    let report = project.json(&format!("scan {TO_AWS_6} --mirror ../mirror"));
    assert_eq!(takes(&report), [". not-checked"]);
}

#[test]
fn a_deprecation_is_one_note_for_the_estate() {
    let project = estate(&[
        ("a", ADDRESS),
        ("b", ADDRESS),
        ("c", &ADDRESS.replace("true", "null")),
    ]);
    let report = project.json(&format!("scan {SCHEMAS} --select provider-schema"));

    let [note] = items(&report["findings"]) else {
        panic!("{report}");
    };
    assert_eq!(
        (text(&note["severity"]), text(&note["path"])),
        ("note", "a/main.tf")
    );
    assert_eq!(text(&note["related"][0]["path"]), "b/main.tf");
    assert_eq!(items(&note["roots"]).len(), 2);
}

#[test]
fn a_wrong_request_is_refused_or_noticed() {
    let project = estate(&[("a", QUEUE)]);

    for version in ["", "six", "6.1.2.3", "~>6"] {
        project
            .run(&format!("scan --upgrade=aws@{version}"))
            .fails_with("as in aws@6");
    }
    project
        .run("scan --upgrade=aws@5,hashicorp/aws@6")
        .fails_with("give one version");
    assert!(
        project
            .run("scan --upgrade=awz@6")
            .exits(0)
            .stderr
            .contains("no root uses that provider")
    );
}

#[test]
fn a_caught_error_matters_only_if_the_upgrade_causes_it() {
    let reads = |name: &str| {
        format!(
            "resource \"aws_eip\" \"a\" {{\n  count = 1\n}}\nlocals {{\n  a = try(aws_eip.a[*].{name}, [])\n}}\n"
        )
    };
    let project = estate(&[("gone", &reads("vpc")), ("never", &reads("vpcc"))]);

    let report = project.json(&format!("scan {TO_AWS_6}"));
    let findings = report["findings"].as_array().unwrap().iter();
    let notes: Vec<_> = findings
        .filter(|finding| finding["rule"] == "provider-schema")
        .collect();

    assert_eq!(notes.len(), 1);
    assert_eq!(
        [&notes[0]["severity"], &notes[0]["path"]],
        ["note", "gone/main.tf"]
    );
}

#[test]
fn a_schema_tells_the_template_repair_which_attributes_are_plain() {
    let code = |name: &str| {
        format!(
            "resource \"aws_db_instance\" \"a\" {{\n  instance_class = \"a\"\n}}\n\
             data \"template_file\" \"a\" {{\n  template = file(\"a.tpl\")\n  vars     = {{ a = aws_db_instance.a.{name} }}\n}}\n\
             output \"a\" {{\n  value = data.template_file.a.rendered\n}}\n"
        )
    };
    let is_repaired = |name: &str, flags: &str| {
        let project = estate(&[("app", &code(name))]);
        project.write("app/a.tpl", "${a}");
        project.run(&format!(
            "fix --yes --no-backup --select provider-archived {flags}"
        ));
        project.read("app/main.tf").contains("templatefile(")
    };

    assert!(is_repaired("address", SCHEMAS));
    assert!(!is_repaired("password", SCHEMAS));
    assert!(!is_repaired("address", ""));
}

#[test]
fn what_no_schema_can_follow_needs_a_person() {
    const RELEASE: &str =
        "resource \"helm_release\" \"a\" {\n  name  = \"a\"\n  chart = \"a\"\n}\n";
    let cases = [
        ("one(helm_release.a.metadata).revision", "person"),
        ("[for m in helm_release.a.metadata : m.revision]", "person"),
        ("helm_release.a.metadata", "pin"),
        ("helm_release.a.metadata[0].revision", "fix"),
    ];
    for (value, expected) in cases {
        let code = format!("{RELEASE}output \"a\" {{\n  value = {value}\n}}\n");
        let project = project(&[
            ("main.tf", &code),
            ("versions.tf", &requiring("helm", "2.17.0")),
        ]);
        let report = project.json(&format!("scan --upgrade=helm@3 {SCHEMAS}"));
        assert_eq!(takes(&report), [format!(". {expected}")], "{value}");
    }

    let looks_up = |name: &str| {
        format!(
            "resource \"aws_eip\" \"a\" {{}}\nlocals {{\n  a = lookup(aws_eip.a, \"{name}\")\n}}\n"
        )
    };
    let project = estate(&[("gone", &looks_up("vpc")), ("kept", &looks_up("domain"))]);
    assert_eq!(
        takes(&move_to_aws_6(&project, "")),
        ["gone person", "kept nothing"]
    );
}

#[test]
fn a_module_that_only_a_test_calls_is_repaired_with_its_root() {
    let project = estate(&[(".", QUEUE)]);
    project.write(
        "tests/a.tftest.hcl",
        "run \"a\" {\n  module {\n    source = \"./tests/setup\"\n  }\n}\n",
    );
    project.write("tests/setup/main.tf", ADDRESS);

    move_to_aws_6(&project, "");

    assert!(project.read("tests/setup/main.tf").contains("domain"));
}
