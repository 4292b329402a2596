//! Where backups go, and who can read them.

use crate::support::{BACKUP_FOLDER, LEGACY_STATE, Project, Run, items, names_in, text};

const SECRET: &str = "locals {\n  passwords = list(var.hunter2)\n}\nvariable \"hunter2\" {}\n";

fn estate() -> Project {
    Project::new(&[
        ("live/app/secrets.tf", SECRET),
        ("live/old.tfstate", LEGACY_STATE),
    ])
}

fn work_tree() -> Project {
    let project = estate();
    project.git("init");
    project
}

fn added_by_git(project: &Project) -> String {
    project.git("add -A");
    project.git("ls-files")
}

/// Repairs `live`, and returns the backups that the report names.
fn backups_of_a_fix(project: &Project, options: &str) -> Vec<String> {
    items(&project.json(&format!("fix --yes live {options}"))["changes"])
        .iter()
        .map(|change| text(&change["backup"]).to_owned())
        .collect()
}

#[track_caller]
fn assert_kept_in(project: &Project, backups: &[String], folder: &str) {
    assert!(
        backups[0].starts_with(&format!("{folder}/app/secrets.tf.")),
        "{backups:?}"
    );
    assert!(
        backups[1].starts_with(&format!("{folder}/old.tfstate.")),
        "{backups:?}"
    );
    assert_eq!(project.read(&backups[0]), SECRET);
    assert_eq!(project.read(&backups[1]), LEGACY_STATE);
    assert_eq!(names_in(&project.path("live/app")), ["secrets.tf"]);
}

#[test]
fn with_git_backups_go_to_the_top_of_the_work_tree_and_are_never_added() {
    let project = work_tree();
    let sources = "live/app/secrets.tf\nlive/old.tfstate\n";

    let backups = backups_of_a_fix(&project, "");

    assert_kept_in(&project, &backups, &format!("{BACKUP_FOLDER}/live"));
    assert_eq!(added_by_git(&project), sources);

    project.write("live/app/secrets.tf", SECRET);
    assert_ne!(backups_of_a_fix(&project, "")[0], backups[0]);
    assert_eq!(added_by_git(&project), sources);
}

#[test]
fn outside_a_work_tree_backups_go_to_the_top_of_the_input() {
    let project = estate();

    let backups = backups_of_a_fix(&project, "");

    assert_kept_in(&project, &backups, &format!("live/{BACKUP_FOLDER}"));
    assert_eq!(project.json("scan live")["summary"]["states"], 1);
}

#[test]
fn a_chosen_folder_replaces_the_usual_one() {
    let project = estate();

    let backups = backups_of_a_fix(&project, "--backup-dir kept");

    assert_kept_in(&project, &backups, "kept");
    assert_eq!(names_in(&project.path("live")), ["app", "old.tfstate"]);
}

#[test]
fn with_git_a_chosen_folder_that_has_other_files_still_hides_the_backups() {
    let project = work_tree();
    project.write("kept/notes.txt", "");

    backups_of_a_fix(&project, "--backup-dir kept");

    assert_eq!(
        added_by_git(&project),
        "kept/notes.txt\nlive/app/secrets.tf\nlive/old.tfstate\n"
    );
}

#[test]
fn with_git_missing_from_the_path_the_work_tree_is_still_found() {
    let project = work_tree();

    Run::of(
        project
            .command("fix --yes live")
            .env("PATH", project.folder()),
    )
    .exits(0);

    assert_eq!(
        names_in(&project.path(BACKUP_FOLDER)),
        [".gitignore", "live"]
    );
}

#[cfg(unix)]
#[test]
fn only_the_owner_can_enter_the_backup_folder() {
    use std::os::unix::fs::PermissionsExt;

    let project = estate();
    let folder = project.path(&format!("live/{BACKUP_FOLDER}"));
    std::fs::create_dir(&folder).unwrap();

    backups_of_a_fix(&project, "");

    assert_eq!(
        folder.metadata().unwrap().permissions().mode() & 0o777,
        0o700
    );
}

#[cfg(windows)]
#[test]
fn with_access_lists_only_the_owner_can_read_a_backup_or_the_file_of_out() {
    use windows_permissions::constants::{SeObjectType, SecurityInformation};
    use windows_permissions::wrappers::GetNamedSecurityInfo;

    let project = estate();
    project
        .run("fix live/old.tfstate --out new.tfstate")
        .exits(0);
    let mut private = backups_of_a_fix(&project, "");
    private.extend([format!("live/{BACKUP_FOLDER}"), "new.tfstate".to_owned()]);

    let is_open_to_others = |name: &str| {
        let parts = SecurityInformation::Dacl | SecurityInformation::Owner;
        let access =
            GetNamedSecurityInfo(&project.path(name), SeObjectType::SE_FILE_OBJECT, parts).unwrap();
        let list = access.dacl().unwrap();
        let mut admitted = (0..list.len()).map(|index| list.get_ace(index).unwrap().sid().unwrap());
        admitted.any(|sid| Some(sid) != access.owner() && sid.to_string() != "S-1-5-18")
    };

    assert!(is_open_to_others("live/app"));
    for name in private {
        assert!(!is_open_to_others(&name), "{name}");
    }
}

#[cfg(unix)]
#[test]
fn a_backup_folder_that_would_not_hide_the_backup_stops_the_repair() {
    let edited = work_tree();
    edited.write(".terraform-doctor-backups/.gitignore", "*\n!*.backup\n");
    let linked = work_tree();
    std::os::unix::fs::symlink(".", linked.path(BACKUP_FOLDER)).unwrap();

    for project in [edited, linked] {
        project.run("fix --yes").fails_with(BACKUP_FOLDER);
        assert_eq!(project.read("live/old.tfstate"), LEGACY_STATE);
    }
}
