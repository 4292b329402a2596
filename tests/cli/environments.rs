//! Which files `--environments` takes for a root's environments, however they were saved.

use serde_json::{Value, json};

use crate::support::{LEGACY_STATE, Project};

const LOCAL: &str = "terraform {\n  backend \"local\" {}\n}\n";

fn environments(project: &Project, arguments: &str) -> Value {
    project.json(&format!("scan {arguments}"))["roots"][0]["environments"].clone()
}

#[test]
fn a_file_is_read_as_it_was_saved() {
    let text = "path = \"old.state\"\r\n";
    let utf16 = format!("\u{feff}{text}");
    let utf16: Vec<u8> = utf16.encode_utf16().flat_map(u16::to_le_bytes).collect();

    for (name, bytes) in [
        ("prod.tfbackend", text.into()),
        ("prod.hcl", format!("\u{feff}{text}").into()),
        ("prod.backend", utf16),
        ("prod.json", r#"{"path": "old.state"}"#.into()),
    ] {
        let project = Project::new(&[("main.tf", LOCAL), ("old.state", LEGACY_STATE)]);
        project.write(name, bytes);

        let expected = json!([{"name": "prod", "status": "blocked"}]);
        assert_eq!(
            environments(&project, "--environments prod.*"),
            expected,
            "{name}"
        );
    }
}

#[test]
fn a_root_does_not_take_the_files_of_a_root_below_it() {
    let project = Project::new(&[
        ("app/main.tf", LOCAL),
        ("app/envs/dev.tfbackend", ""),
        ("app/inner/main.tf", LOCAL),
        ("app/inner/other.tfbackend", ""),
        ("shared/prod.hcl", ""),
    ]);

    let found = environments(
        &project,
        "--environments *.tfbackend --environments ../shared/*.hcl",
    );

    let expected = json!([
        {"name": "shared/prod", "status": "ready"},
        {"name": "envs/dev", "status": "ready"},
    ]);
    assert_eq!(found, expected);
}

#[test]
fn a_file_that_does_not_parse_fails_the_run_and_spares_the_other_environments() {
    let project = Project::new(&[
        ("main.tf", LOCAL),
        ("dev.tfbackend", ""),
        ("prod.tfbackend", "path = "),
        (".terraform-doctor.toml", "environments = \"*.tfbackend\""),
    ]);

    let run = project.run("scan").exits(2);

    assert!(run.stderr.contains("prod.tfbackend"), "{}", run.stderr);
    assert!(
        run.stdout.contains("dev ready, prod not checked"),
        "{}",
        run.stdout
    );
}

#[test]
fn an_excluded_file_keeps_its_root_from_being_ready() {
    let project = Project::new(&[
        ("main.tf", LOCAL),
        ("dev.tfbackend", ""),
        ("prod.tfbackend", ""),
    ]);

    let report = project.json("scan --environments *.tfbackend --exclude prod.tfbackend");

    assert_eq!(report["roots"][0]["state"], "not-checked");
}

#[test]
fn a_pattern_that_is_not_valid_stops_the_run() {
    for pattern in ["[a", "/etc/*.hcl"] {
        let project = Project::new(&[("main.tf", LOCAL)]);

        let run = project
            .run(&format!("scan --environments {pattern}"))
            .exits(2);

        assert!(run.stderr.contains("--environments"), "{}", run.stderr);
    }
}
