//! What the next run makes of a `fix` that was killed. `tests/real` does the killing.

use serde_json::json;

use crate::support::{BACKUP_FOLDER, Project, STATE_FILE, items, names_in};

const RECORD: &str = ".terraform-doctor-backups/unfinished-1.json";

/// Of `versions.tf`, `main.tf` and the state, only the first was written.
fn killed_run() -> Project {
    let project = Project::empty();
    project.copy_testdata("stored/unfinished-v1", "");
    project.write(RECORD, project.read("record.json"));
    project.remove("record.json");
    project
}

fn is_reported(project: &Project) -> bool {
    !project
        .findings("scan --select repair-unfinished")
        .is_empty()
}

#[test]
fn a_stored_record_is_finished_whichever_rules_run() {
    let project = killed_run();
    assert!(is_reported(&project));

    project.run("fix --yes --select lock-invalid").exits(0);

    assert!(!project.read("main.tf").contains("version"));
    assert!(project.read(STATE_FILE).contains("kreuzwerker/docker"));
    assert!(!project.path(RECORD).exists());
    assert_eq!(project.json("scan")["roots"][0]["status"], "ready");
}

#[test]
fn a_file_that_was_edited_since_is_not_overwritten() {
    let project = killed_run();
    let edited = project.read("main.tf") + "# mine\n";
    project.write("main.tf", &edited);

    let report = project.json("fix --yes");

    assert!(items(&report["changes"]).is_empty(), "{report:#}");
    assert_eq!(project.read("main.tf"), edited);
    assert!(is_reported(&project));
}

#[test]
fn no_text_is_written_beside_code_that_was_added_since() {
    let project = killed_run();
    project.write("new.tf", "locals {}\n");

    let report = project.json("fix --yes");

    assert!(items(&report["changes"]).is_empty(), "{report:#}");
    assert!(is_reported(&project));
}

#[test]
fn a_first_file_that_was_put_back_is_written_again() {
    let project = killed_run();
    let versions = project.read("versions.tf");
    project.write(
        "main.tf",
        "provider \"docker\" {\n}\n\nresource \"docker_volume\" \"a\" {}\n",
    );
    project.remove("versions.tf");
    assert!(is_reported(&project));

    project.run("fix --yes").exits(0);

    assert_eq!(project.read("versions.tf"), versions);
}

#[test]
fn a_record_of_a_repair_that_was_undone_does_not_count() {
    let project = killed_run();

    project.remove("versions.tf");

    assert!(!is_reported(&project));
}

#[test]
fn a_damaged_record_is_named_and_kept() {
    let project = killed_run();
    project.write(RECORD, "{\"groups\": [");

    project.run("scan").fails_with("unfinished-1.json");
    assert_eq!(
        names_in(&project.path(BACKUP_FOLDER)),
        ["unfinished-1.json"]
    );
}

/// A record can come with a pull request.
#[test]
fn a_record_writes_nothing_outside_the_inputs_or_into_the_folder_of_git() {
    for path in ["../.git/hook", "../../outside"] {
        let project = killed_run();
        project.write(".git/HEAD", "");
        let record = project.read(RECORD);
        let mut record: serde_json::Value = serde_json::from_str(&record).unwrap();
        let created = record["groups"][0][0].clone();
        record["groups"][0][1] = created;
        record["groups"][0][1]["path"] = json!(path);
        project.write(RECORD, record.to_string());

        project.run("fix --yes");

        assert!(!project.path(&path[3..]).exists(), "{path}");
        assert!(is_reported(&project));
    }
}
