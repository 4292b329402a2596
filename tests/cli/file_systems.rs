//! File modes, links and special files on Unix. A fix must never write outside its inputs.

use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};

use crate::support::{LEGACY_STATE, Project, STATE_FILE, repaired_state, text};

fn mode(project: &Project, name: &str) -> u32 {
    let metadata = fs::metadata(project.path(name)).unwrap();
    metadata.permissions().mode() & 0o777
}

#[test]
fn the_mode_is_kept_and_copies_are_private() {
    let project = Project::new(&[(STATE_FILE, LEGACY_STATE)]);
    fs::set_permissions(project.path(STATE_FILE), Permissions::from_mode(0o664)).unwrap();

    project.run("fix terraform.tfstate --out copy").exits(0);
    let report = project.json("fix --yes");

    let backup = text(&report["changes"][0]["backup"]);
    assert_eq!(mode(&project, STATE_FILE), 0o664);
    assert_eq!(mode(&project, "copy"), 0o600);
    assert_eq!(mode(&project, backup), 0o600);
}

#[test]
fn a_link_is_followed_only_within_the_inputs() {
    let project = Project::new(&[("elsewhere/state", LEGACY_STATE), ("app/main.tf", "")]);
    let link = project.path("app/terraform.tfstate");
    symlink("../elsewhere/state", &link).unwrap();

    project.run("fix --yes app").exits(1);
    assert_eq!(project.read("elsewhere/state"), LEGACY_STATE);

    // Naming the link makes the file behind it an input.
    project.run("fix --yes app/terraform.tfstate").exits(0);
    assert_eq!(project.read("elsewhere/state"), repaired_state());
    assert!(link.is_symlink());
}

#[test]
fn a_linked_folder_does_not_lead_a_fix_outside() {
    let outside = "elsewhere/dev/terraform.tfstate";
    let project = Project::new(&[(outside, LEGACY_STATE), ("app/main.tf", "")]);
    symlink("../elsewhere", project.path("app/terraform.tfstate.d")).unwrap();

    project.run("fix --yes app").exits(1);

    assert_eq!(project.read(outside), LEGACY_STATE);
}

#[cfg(target_os = "linux")]
#[test]
fn loops_fifos_and_names_that_are_not_utf_8() {
    use std::ffi::OsStr;
    use std::os::unix::ffi::OsStrExt;

    use rustix::fs::{CWD, Mode, mkfifoat};

    let project = Project::new(&[("app/main.tf", "")]);
    symlink("..", project.path("app/up")).unwrap();
    symlink("loop.tfstate", project.path("loop.tfstate")).unwrap();
    for name in ["pipe.tfstate", "app/pipe.tf", "app/.terraform.lock.hcl"] {
        mkfifoat(CWD, project.path(name), Mode::RUSR).unwrap();
    }
    let latin_1_path = project.folder().join(OsStr::from_bytes(b"caf\xe9.tfstate"));
    fs::write(&latin_1_path, LEGACY_STATE).unwrap();

    let failures = project.json("fix --yes")["failures"].to_string();

    assert_eq!(failures.matches("not a regular file").count(), 3);
    assert_eq!(failures.matches("loop.tfstate").count(), 1);
    assert_eq!(fs::read_to_string(latin_1_path).unwrap(), repaired_state());
}
