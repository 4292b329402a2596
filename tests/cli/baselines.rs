//! Baselines: what they hide, what they let through, and how they are pruned.

use serde_json::Value;

use crate::support::{LEGACY_STATE, Project, Run, items};

const CALLS_LIST: &str = "locals {\n  a = list(1)\n}\n";
const UNREAD_STATE: &str = "terraform {\n  backend \"s3\" {}\n}\n";
const UNREAD_MODULE: &str = "module \"m\" {\n  source = \"example.test/acme/m/aws\"\n}\n";
const SETTINGS: (&str, &str) = (
    ".terraform-doctor.toml",
    "baseline = \"baseline.json\"\nfail_on = \"warning\"\n",
);

/// A project with one finding, which `baseline.json` records.
fn project_with_baseline() -> Project {
    let project = Project::new(&[("app/main.tf", CALLS_LIST)]);
    project.run("scan --write-baseline baseline.json").exits(0);
    project
}

#[test]
fn a_baseline_survives_moved_lines_and_another_working_folder() {
    let project = project_with_baseline();
    project.write("app/main.tf", format!("\n\n{CALLS_LIST}"));

    let mut command = project.command("scan --baseline ../baseline.json");
    command.current_dir(project.path("app"));

    Run::of(&mut command).exits(0);
}

#[test]
fn a_baseline_does_not_hide_one_more_finding_of_the_same_kind() {
    let project = project_with_baseline();
    let second_call = CALLS_LIST.replace("a =", "b =");
    project.write("app/main.tf", format!("{CALLS_LIST}{second_call}"));

    assert_eq!(
        project.findings("scan --baseline baseline.json"),
        ["error removed-syntax"]
    );
}

#[test]
fn a_baseline_is_not_written_over_another_kind_of_file() {
    Project::new(&[("app/main.tf", CALLS_LIST)])
        .run("scan --write-baseline app/main.tf")
        .fails_with("left alone");
}

/// `testdata/stored` holds files in each format version that users may have. None may be edited.
#[test]
fn stored_files_still_open() {
    let project = Project::empty();
    project.copy_testdata("stored/v1", "");

    let report = project.json("scan --baseline baseline.json");

    assert_eq!(report["summary"]["baselined"], 3, "{report:#}");
    assert_eq!(report["summary"]["errors"], 0, "{report:#}");
}

fn accept_all(project: &Project) {
    project.run("scan --write-baseline baseline.json").exits(0);
}

fn entries(project: &Project) -> Vec<Value> {
    let baseline: Value = serde_json::from_str(&project.read("baseline.json")).unwrap();
    items(&baseline["findings"]).to_vec()
}

#[test]
fn the_settings_file_names_the_baseline_and_the_level_and_flags_win() {
    let project = Project::new(&[SETTINGS, ("app/main.tf", UNREAD_STATE)]);
    project
        .run("scan")
        .fails_with("make it with --write-baseline");
    accept_all(&project);

    Run::of(project.command("scan").current_dir(project.path("app"))).exits(0);
    project.run("scan --no-baseline").exits(1);
    project.run("scan --no-baseline --fail-on error").exits(0);
}

#[test]
fn a_summary_is_accepted_root_by_root() {
    for code in [UNREAD_STATE, UNREAD_MODULE] {
        let project = Project::new(&[SETTINGS, ("m/main.tf", code), ("n/main.tf", code)]);
        accept_all(&project);

        project.remove("m/main.tf");
        project.run("scan").exits(0);

        for new in ["a", "z"] {
            project.write(&format!("{new}/main.tf"), code);
            project.run("scan").exits(1);

            let finding = &project.json("scan")["findings"][0];
            assert_eq!(finding["roots"], serde_json::json!([new]));
            assert_eq!(finding["path"], format!("{new}/main.tf"));
            assert!(
                finding["message"].to_string().contains("of 1 root "),
                "{finding}"
            );
            project.remove(&format!("{new}/main.tf"));
        }
    }
}

#[test]
fn an_entry_with_no_finding_is_reported_and_pruning_accepts_nothing_new() {
    let project = Project::new(&[
        SETTINGS,
        ("a/main.tf", CALLS_LIST),
        ("b/main.tf", CALLS_LIST),
    ]);
    accept_all(&project);
    project.write("a/main.tf", "");

    let notice = project.run("scan").exits(0).stderr;
    assert!(
        notice.contains("1 entry with no finding (removed-syntax in a/main.tf)"),
        "{notice}"
    );
    assert!(
        notice.contains("`terraform-doctor scan --prune-baseline`"),
        "{notice}"
    );
    assert!(
        project
            .run("scan --format markdown")
            .stdout
            .contains("--prune-baseline")
    );

    project.write("c/main.tf", CALLS_LIST);
    project.run("scan --prune-baseline").exits(1);

    let [kept] = &entries(&project)[..] else {
        panic!()
    };
    assert_eq!(kept["path"], "b/main.tf");
    assert_eq!(
        project.json("scan")["summary"]["unused_baseline_entries"],
        0
    );
}

#[test]
fn what_a_run_did_not_look_at_is_not_pruned() {
    let project = Project::new(&[SETTINGS, ("a/main.tf", CALLS_LIST), ("b/main.tf", "")]);
    accept_all(&project);

    for options in [
        "b",
        "--exclude a",
        "--select lock",
        "--ignore removed-syntax",
    ] {
        project
            .run(&format!("scan --prune-baseline {options}"))
            .exits(0);
        assert_eq!(entries(&project).len(), 1, "{options}");
    }

    project.write("a/main.tf", "");
    project.run("scan --prune-baseline . missing").exits(2);
    assert_eq!(entries(&project).len(), 1);
}

#[test]
fn what_lies_behind_something_unread_is_not_pruned() {
    let unreadable = format!("{CALLS_LIST}}}}} {{\n");
    for (path, sound, unread) in [
        ("a/main.tf", CALLS_LIST, &*unreadable),
        ("a/terraform.tfstate", LEGACY_STATE, "{ \"version\": 4,"),
        ("a/backend.tf", "", UNREAD_STATE),
    ] {
        let project = Project::new(&[
            SETTINGS,
            ("a/main.tf", ""),
            ("a/terraform.tfstate", LEGACY_STATE),
            ("b/main.tf", CALLS_LIST),
        ]);
        project.write(path, sound);
        accept_all(&project);
        let mut of_a = entries(&project);
        of_a.retain(|entry| entry["path"] != "b/main.tf");

        project.write(path, unread);
        project.write("b/main.tf", "");
        project.run("scan --prune-baseline");

        assert_eq!(entries(&project), of_a, "{path}");
    }
}

#[test]
fn an_entry_in_a_shared_module_is_pruned_only_by_a_run_over_every_root() {
    let call = "module \"m\" {\n  source = \"../m\"\n}\n";
    let project = Project::new(&[
        SETTINGS,
        ("a/main.tf", call),
        ("b/main.tf", call),
        ("m/main.tf", CALLS_LIST),
    ]);
    accept_all(&project);
    project.write("m/main.tf", "");

    for (options, left) in [
        ("a m", 1),
        ("--exclude b", 1),
        ("--workspace default", 1),
        ("", 0),
    ] {
        project
            .run(&format!("scan --prune-baseline {options}"))
            .exits(0);
        assert_eq!(entries(&project).len(), left, "{options}");
    }
}

#[test]
fn a_stored_entry_for_all_unread_states_still_hides_them_until_it_is_pruned() {
    let project = Project::empty();
    project.copy_testdata("stored/v1-summaries", "");
    let scan = "scan --baseline baseline.json --fail-on warning";

    let notice = project.run(scan).exits(0).stderr;
    assert!(
        notice.contains("accepts state-not-read for every root"),
        "{notice}"
    );

    project.run(&format!("{scan} --prune-baseline")).exits(0);
    assert_eq!(project.run(scan).exits(0).stderr, "");

    project.write("z/main.tf", UNREAD_STATE);
    project.run(scan).exits(1);
}
