//! When a state in format 3 is converted, and what is said about one that is not.
//!
//! `tests/real/test_old_states.py` has real releases plan the results.

use serde_json::{Value, json};

use crate::support::{FORMATS, Project, STATE_FILE, items, text};

const FROM_0_11: &str = include_str!("../../testdata/state-samples/v3-0.11.14.tfstate");
const SECRET: &str = "hunter2";

fn entry(provider: &str) -> Value {
    json!({
        "provider": provider,
        "primary": { "id": SECRET, "attributes": { "id": SECRET }, "meta": { "token": SECRET } },
    })
}

fn state_with(resources: Value) -> String {
    let outputs = json!({ "password": { "type": "string", "value": SECRET } });
    let module = json!({ "path": ["root"], "outputs": outputs, "resources": resources });
    json!({ "version": 3, "serial": 1, "lineage": "l", "modules": [module] }).to_string()
}

fn with_one_resource() -> String {
    state_with(json!({ "null_resource.a": entry("provider.null") }))
}

fn requires(constraint: &str) -> String {
    format!("terraform {{\n  required_version = \"{constraint}\"\n}}\n")
}

fn state_of(project: &Project) -> Value {
    serde_json::from_str(&project.read(STATE_FILE)).unwrap()
}

/// Asserts that `fix` leaves the state alone, and gives this reason.
#[track_caller]
fn assert_held(project: &Project, reason: &str) {
    let before = project.read(STATE_FILE);
    let report = project.json("fix --yes");

    let findings = items(&report["findings"]);
    let finding = findings
        .iter()
        .find(|finding| finding["rule"] == "state-old-format");
    assert!(text(&finding.unwrap()["held"]).contains(reason), "{report}");
    assert_eq!(project.read(STATE_FILE), before);
}

#[test]
fn the_conversion_waits_until_0_11_no_longer_runs_the_root() {
    let resource = "resource \"null_resource\" \"a\" {}\n";
    let project = Project::new(&[("main.tf", resource), (STATE_FILE, &with_one_resource())]);
    assert_held(&project, "Terraform 0.11 may still run this root");

    project.write("pin.tf", requires("~> 0.11.0"));
    assert_held(&project, "only Terraform 0.11 can run this root");

    project.write("pin.tf", requires("~> 0.12.0"));
    assert_held(&project, "pinned");

    project.write("pin.tf", "locals {\n  tags {\n    a = \"b\"\n  }\n}\n");
    assert_held(&project, "only Terraform 0.11 can run this root");

    project.write("pin.tf", requires(">= 0.12"));
    project.run("fix --yes").exits(0);
    assert_eq!(state_of(&project)["version"], 4);
}

#[test]
fn selecting_the_rule_says_that_0_11_is_gone_unless_a_pin_says_otherwise() {
    let project = Project::new(&[
        ("main.tf", &requires("0.11.14")),
        (STATE_FILE, &with_one_resource()),
    ]);
    project.run("fix --yes --select state-old-format");
    assert_eq!(state_of(&project)["version"], 3);

    project.write("main.tf", "resource \"null_resource\" \"a\" {}\n");
    project.run("fix --yes --select state-old-format").exits(0);
    assert_eq!(state_of(&project)["version"], 4);
}

#[test]
fn what_a_later_plan_would_destroy_is_refused_by_its_address() {
    let object = entry("provider.null");

    for (resources, reason) in [
        (
            json!({ "null_resource.x": object, "null_resource.x.0": object }),
            "both null_resource.x and null_resource.x[0]",
        ),
        (
            json!({ "null_resource.1st": object }),
            "cannot address null_resource.1st",
        ),
    ] {
        assert_held(
            &Project::new(&[(STATE_FILE, &state_with(resources))]),
            reason,
        );
    }
}

#[test]
fn a_damaged_entry_is_named_and_the_state_is_not_written() {
    for (key, damaged) in [
        ("null_resource.a", json!({ "primary": SECRET })),
        ("null_resource.a", json!({ "deposed": { "id": SECRET } })),
        ("null_resource.a", json!({ "provider": [SECRET] })),
        (
            "null_resource.a",
            json!({ "primary": { "attributes": { "a": [SECRET] } } }),
        ),
        ("null_resource.a.b", entry("provider.null")),
    ] {
        let state = state_with(json!({ key: damaged }));
        let project = Project::new(&[(STATE_FILE, &state)]);

        let run = project.run("fix --yes").exits(1);

        assert!(run.stdout.contains(key), "{}", run.stdout);
        assert!(!run.stdout.contains(SECRET), "{}", run.stdout);
        assert_eq!(project.read(STATE_FILE), state);
    }
}

#[test]
fn the_plan_has_counts_and_addresses_and_no_values() {
    let project = Project::new(&[(STATE_FILE, &with_one_resource())]);

    let plan = project.run("plan").exits(1).stdout;
    for expected in ["1 object of 1 resource", "null_resource.a", "apply once"] {
        assert!(plan.contains(expected), "{plan}");
    }

    for format in FORMATS {
        let run = project.run(&format!("plan --all --format {format}"));
        assert!(!(run.stdout + &run.stderr).contains(SECRET), "{format}");
    }
}

#[test]
fn a_state_as_people_save_it_is_converted_to_the_same_bytes() {
    let clean = Project::new(&[(STATE_FILE, FROM_0_11)]);
    clean.run("fix --yes").exits(0);

    let one_line = serde_json::from_str::<Value>(FROM_0_11).unwrap();
    let with_mark = format!("\u{feff}{FROM_0_11}");
    let utf_16 = with_mark.encode_utf16().flat_map(u16::to_le_bytes);
    for saved in [
        one_line.to_string().into_bytes(),
        FROM_0_11.replace('\n', "\r\n").into_bytes(),
        utf_16.collect(),
        with_mark.clone().into_bytes(),
    ] {
        let project = Project::empty();
        project.write(STATE_FILE, saved);

        project.run("fix --yes").exits(0);

        assert_eq!(project.read(STATE_FILE), clean.read(STATE_FILE));
    }
}

#[test]
fn a_state_on_stdin_is_converted_to_stdout() {
    let run = Project::empty().run_with_stdin("fix -", FROM_0_11).exits(0);

    let converted: Value = serde_json::from_str(&run.stdout).unwrap();
    assert_eq!(converted["version"], 4);
    assert_eq!(converted["serial"], 2);
    assert_eq!(converted["lineage"], "a6672256-e8bb-bff5-c33c-92caeda2fb30");
}

#[test]
fn formats_1_and_2_are_only_reported() {
    for format in [1, 2] {
        let state = FROM_0_11.replace("\"version\": 3", &format!("\"version\": {format}"));
        let project = Project::new(&[(STATE_FILE, &state)]);

        let report = project.run("fix --yes").exits(1).stdout;

        assert!(report.contains("which writes format 3"), "{report}");
        assert_eq!(project.read(STATE_FILE), state);
    }
}

/// Terraformer writes the version of a schema as a number, and configuration for 0.13.
#[test]
fn the_attributes_of_other_providers_stay_flat_and_are_reported() {
    let attributes = json!({ "id": "vpc-1", "tags.%": "1", "tags.Name": "main" });
    let primary =
        json!({ "id": "vpc-1", "attributes": attributes, "meta": { "schema_version": 1 } });
    let vpc = json!({ "provider": "provider.aws", "primary": primary });
    let requirement =
        "terraform {\n  required_providers {\n    aws = { version = \"~> 4.0\" }\n  }\n}\n";
    let project = Project::new(&[
        ("provider.tf", requirement),
        ("vpc.tf", "resource \"aws_vpc\" \"tfer--main\" {}\n"),
        (
            STATE_FILE,
            &state_with(json!({ "aws_vpc.tfer--main": vpc })),
        ),
    ]);

    let report = project.run("fix --yes").exits(0).stdout;

    let instance = json!({ "schema_version": 1, "attributes_flat": attributes });
    assert_eq!(
        state_of(&project)["resources"][0]["instances"],
        json!([instance])
    );
    assert!(report.contains("apply -refresh-only"), "{report}");
}
