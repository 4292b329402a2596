//! The settings file, ignore comments and baselines.

use crate::support::{OLD, Project, Run, copy, repository};

const SETTINGS: &str = ".terraform-doctor.toml";
const CALL: &str = "locals {\n  a = list(1)\n}\n";

#[test]
fn the_settings_file_applies_from_above_and_flags_win() {
    let settings = "target = \"0.14\"\nexcludes = [\"envs/old\"]\n[maps]\nnull = \"acme/null\"\n[severity]\nstate-only-provider = \"off\"\n";
    let project = Project::new(&[
        (SETTINGS, settings),
        ("envs/a/main.tf", CALL),
        ("envs/old/main.tf", CALL),
        ("s.tfstate", OLD),
    ]);
    assert_eq!(project.verdict("scan envs"), ["warning removed-syntax"]);
    assert_eq!(
        project.verdict("scan envs --target 1.5"),
        ["error removed-syntax"]
    );
    assert_eq!(
        project.verdict("scan s.tfstate"),
        ["error state-legacy-provider"; 2]
    );
    assert_eq!(
        project.json("scan s.tfstate")["findings"][0]["replacement"],
        "registry.terraform.io/acme/null"
    );
    assert_eq!(
        project.json("scan s.tfstate --map null=flag/null")["findings"][0]["replacement"],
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
        Project::new(&[(SETTINGS, settings), ("main.tf", "")])
            .run("scan")
            .fails_with(cause)
            .fails_with(SETTINGS);
    }
}

#[test]
fn a_comment_covers_its_line_the_next_or_the_next_block() {
    let text = "locals {\n  a = list(1) # terraform-doctor:ignore removed-syntax\n  b = list(2)\n  // terraform-doctor:ignore lock, removed until May\n  \
        c = list(3)\n  d = list(4) # terraform-doctor:ignore lock\n}\n# terraform-doctor:ignore removed-syntax\nlocals {\n  e = list(5)\n}\nlocals {\n  f = list(6)\n}\n";
    let report = Project::new(&[("main.tf", text)]).json("scan");
    assert_eq!(
        report["findings"]
            .as_array()
            .unwrap()
            .iter()
            .map(|finding| finding["line"].clone())
            .collect::<Vec<_>>(),
        [3, 6, 13]
    );
}

#[test]
fn a_baseline_survives_moved_lines_and_another_working_folder() {
    let project = Project::new(&[("app/main.tf", CALL)]);
    project.run("scan --write-baseline baseline.json").exits(0);
    project.write("app/main.tf", format!("\n\n{CALL}"));
    Run::of(
        project
            .command("scan --baseline ../baseline.json")
            .current_dir(project.path("app")),
        b"",
    )
    .exits(0);
    project.write(
        "app/main.tf",
        format!("{CALL}{}", CALL.replace("a =", "b =")),
    );
    assert_eq!(
        project.verdict("scan --baseline baseline.json"),
        ["error removed-syntax"]
    );
    project
        .run("scan --write-baseline app/main.tf")
        .fails_with("left alone");
}

/// `testdata/stored` holds files in each format version that users may have. None may ever be edited.
#[test]
fn stored_files_still_open() {
    let project = Project::new(&[]);
    copy(&repository().join("testdata/stored/v1"), &project.path(""));
    let report = project.json("scan --baseline baseline.json");
    assert_eq!(
        (
            &report["summary"]["baselined"],
            &report["summary"]["errors"]
        ),
        (&3.into(), &0.into()),
        "{report:#}"
    );
}
