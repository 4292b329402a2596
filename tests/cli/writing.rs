//! Writing to a file that is open, locked, read-only or has another name.

use std::fs::{self, File};
use std::io;

use crate::support::{LEGACY_STATE, Project, STATE_FILE, names_in, repaired_state};

const CALLS_LIST: &str = "locals {\n  a = list(1)\n}\n";

#[test]
fn a_state_that_another_program_has_open_is_held_until_it_is_closed() {
    let project = Project::new(&[(STATE_FILE, LEGACY_STATE)]);
    let reader = File::open(project.path(STATE_FILE)).unwrap();

    let report = project.run("fix --yes --lock-timeout 1s").exits(1).stdout;

    assert!(
        report.contains("another program has the state open"),
        "{report}"
    );
    assert_eq!(io::read_to_string(reader).unwrap(), LEGACY_STATE);
    assert_eq!(project.read(STATE_FILE), LEGACY_STATE);

    project.run("fix --yes").exits(0);
    assert_eq!(project.read(STATE_FILE), repaired_state());
}

#[test]
fn a_read_only_file_is_never_replaced() {
    let project = Project::new(&[
        ("app/main.tf", CALLS_LIST),
        ("old.tfstate", LEGACY_STATE),
        ("out", "kept"),
    ]);
    for name in ["app/main.tf", "old.tfstate", "out"] {
        project.make_read_only(name);
    }

    project.run("fix --yes");
    project
        .run("fix --yes old.tfstate --out out")
        .fails_with("read-only");

    assert_eq!(project.read("app/main.tf"), CALLS_LIST);
    assert_eq!(project.read("old.tfstate"), LEGACY_STATE);
    assert_eq!(project.read("out"), "kept");
    assert_eq!(names_in(&project.folder()), ["app", "old.tfstate", "out"]);
}

#[cfg(unix)]
#[test]
fn a_file_that_an_editor_has_open_is_replaced_and_no_temporary_file_stays() {
    let project = Project::new(&[("main.tf", CALLS_LIST)]);
    let _editor = File::open(project.path("main.tf")).unwrap();

    project.run("fix --yes --no-backup").exits(0);

    assert!(project.read("main.tf").contains("tolist"));
    assert_eq!(names_in(&project.folder()), ["main.tf"]);
}

#[cfg(windows)]
#[test]
fn a_file_that_an_editor_keeps_from_being_replaced_is_named_and_left_whole() {
    use std::os::windows::fs::OpenOptionsExt;

    const SHARE_READ_AND_WRITE: u32 = 3;

    let project = Project::new(&[("main.tf", CALLS_LIST)]);
    let editor = File::options()
        .read(true)
        .share_mode(SHARE_READ_AND_WRITE)
        .open(project.path("main.tf"));

    project
        .run("fix --yes")
        .fails_with("another program has it open");
    assert_eq!(project.read("main.tf"), CALLS_LIST);
    assert_eq!(names_in(&project.folder()), ["main.tf"]);

    drop(editor.unwrap());
    project.run("fix --yes").exits(0);
}

#[test]
fn a_state_that_terraform_has_locked_is_written_only_afterwards() {
    let project = Project::new(&[(STATE_FILE, LEGACY_STATE)]);
    let lock = project.lock_as_terraform(STATE_FILE);

    project.run("fix --yes").fails_with("locked by");
    drop(lock);
    assert_eq!(project.read(STATE_FILE), LEGACY_STATE);

    project.run("fix --yes").exits(0);
    assert_eq!(project.read(STATE_FILE), repaired_state());
}

#[test]
fn a_state_with_another_hard_link_is_held() {
    let project = Project::new(&[("other", LEGACY_STATE), ("app/main.tf", "")]);
    fs::hard_link(project.path("other"), project.path("app/terraform.tfstate")).unwrap();

    let run = project.run("fix --yes app --select state-legacy").exits(1);

    assert!(run.stdout.contains("other hard links"), "{}", run.stdout);
    assert_eq!(project.read("other"), LEGACY_STATE);
    assert_eq!(project.read("app/terraform.tfstate"), LEGACY_STATE);
}
