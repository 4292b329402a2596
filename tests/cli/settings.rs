//! The settings file, ignore comments and excludes.

use crate::support::{LEGACY_STATE, Project, items};

const SETTINGS_FILE: &str = ".terraform-doctor.toml";

/// `list()` is a warning for Terraform 0.14, and an error from 0.15 on.
const CALLS_LIST: &str = "locals {\n  a = list(1)\n}\n";

#[test]
fn the_settings_file_applies_from_above_and_flags_win() {
    let settings = r#"
        target = "0.14"
        excludes = ["envs/old"]

        [maps]
        null = "acme/null"

        [severity]
        state-only-provider = "off"
    "#;
    let project = Project::new(&[
        (SETTINGS_FILE, settings),
        ("envs/a/main.tf", CALLS_LIST),
        ("envs/old/main.tf", CALLS_LIST),
        ("s.tfstate", LEGACY_STATE),
    ]);

    assert_eq!(project.findings("scan envs"), ["warning removed-syntax"]);
    assert_eq!(
        project.findings("scan envs --target 1.5"),
        ["error removed-syntax"]
    );

    assert_eq!(
        project.findings("scan s.tfstate"),
        ["error state-legacy-provider"; 2]
    );

    assert_eq!(
        project.first_replacement("scan s.tfstate"),
        "registry.terraform.io/acme/null"
    );
    assert_eq!(
        project.first_replacement("scan s.tfstate --map null=flag/null"),
        "registry.terraform.io/flag/null"
    );
}

#[test]
fn the_settings_file_is_strict_and_cannot_turn_anything_on() {
    for (settings, cause) in [
        ("platform = []", "did you mean `platforms`?"),
        ("online = true", "unknown key `online`"),
        ("yes = true", "unknown key `yes`"),
        ("target = 1.10", "put it in quotes"),
        (
            "[severity]\nlock-invalud = \"off\"",
            "did you mean `lock-invalid`?",
        ),
        (
            "[severity]\nlock-invalid = \"fatal\"",
            "not one of error, warning, note and off",
        ),
    ] {
        Project::new(&[(SETTINGS_FILE, settings), ("main.tf", "")])
            .run("scan")
            .fails_with(cause)
            .fails_with(SETTINGS_FILE);
    }
}

#[test]
fn a_comment_covers_its_line_the_next_or_the_next_block() {
    let configuration = "\
locals {
  a = list(1) # terraform-doctor:ignore removed-syntax
  b = list(2)
  // terraform-doctor:ignore lock, removed until May
  c = list(3)
  d = list(4) # terraform-doctor:ignore lock
}
# terraform-doctor:ignore removed-syntax
locals {
  e = list(5)
}
locals {
  f = list(6)
}
";

    let report = Project::new(&[("main.tf", configuration)]).json("scan");

    let reported_lines: Vec<u64> = items(&report["findings"])
        .iter()
        .map(|finding| finding["line"].as_u64().unwrap())
        .collect();
    assert_eq!(reported_lines, [3, 6, 13]);
}

#[test]
fn fix_leaves_alone_what_a_gitignore_pattern_excludes() {
    for (options, rewritten) in [
        ("--exclude /old", [false, true]),
        ("--exclude ./old", [false, true]),
        ("--exclude old/", [false, false]),
        ("--exclude old/**", [false, true]),
        ("--exclude old --exclude !envs/old", [false, true]),
        ("--exclude envs/*", [true, false]),
    ] {
        let files = ["old/main.tf", "envs/old/main.tf"];
        let project = Project::new(&[
            (files[0], CALLS_LIST),
            (files[1], CALLS_LIST),
            ("main.tf", ""),
        ]);

        let report = project.json(&format!("fix --yes {options}"));

        assert_eq!(
            files.map(|name| project.read(name) != CALLS_LIST),
            rewritten,
            "{options}"
        );
        let included_roots = 1 + rewritten.iter().filter(|is_included| **is_included).count();
        assert_eq!(items(&report["roots"]).len(), included_roots, "{options}");
    }
}

#[test]
fn a_module_stays_a_module_when_its_callers_only_file_is_excluded() {
    let project = Project::new(&[
        ("app/main.tf", "module \"m\" {\n  source = \"./m\"\n}\n"),
        ("app/m/main.tf", CALLS_LIST),
    ]);

    let report = project.json("scan --exclude app/main.tf");

    assert_eq!(items(&report["roots"]).len(), 1);
    assert_eq!(report["roots"][0]["path"], "app");
}

#[test]
fn an_excluded_folder_that_is_given_as_the_input_passes() {
    let project = Project::new(&[("old/main.tf", CALLS_LIST)]);

    assert_eq!(project.run("scan old --exclude old").code, 0);
}
