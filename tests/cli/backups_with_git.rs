//! What a write leaves for git to add.

use crate::support::{LEGACY_STATE, Project, Run, items, names_in, text};

const SECRET: &str = "locals {\n  passwords = list(\"hunter2\")\n}\n";
const IGNORED_FOLDER: &str = ".terraform-doctor-backups";

fn work_tree(files: &[(&str, &str)]) -> Project {
    let project = Project::new(files);
    project.git("init");
    project
}

fn added_by_git(project: &Project) -> String {
    project.git("add -A");
    project.git("ls-files")
}

/// Repairs the project, and returns the backups that the report names.
fn backups_of_a_fix(project: &Project) -> Vec<String> {
    items(&project.json("fix --yes")["changes"])
        .iter()
        .map(|change| text(&change["backup"]).to_owned())
        .collect()
}

#[test]
fn git_adds_no_backup_of_a_file_that_it_ignores() {
    let rules = "secrets.tf\n*.tfstate\n";
    let project = work_tree(&[
        (".gitignore", rules),
        ("app/secrets.tf", SECRET),
        ("old.tfstate", LEGACY_STATE),
    ]);

    let backups = backups_of_a_fix(&project);

    assert!(backups[0].starts_with("app/.terraform-doctor-backups/secrets.tf."));
    assert!(backups[1].starts_with(".terraform-doctor-backups/old.tfstate."));
    assert_eq!(project.read(&backups[0]), SECRET);
    assert_eq!(project.read(&backups[1]), LEGACY_STATE);
    assert_eq!(added_by_git(&project), ".gitignore\n");
    assert_eq!(project.read(".gitignore"), rules);

    project.write("app/secrets.tf", SECRET);
    assert_ne!(backups_of_a_fix(&project)[0], backups[0]);
    assert_eq!(added_by_git(&project), ".gitignore\n");
}

#[test]
fn a_backup_stays_beside_its_file_where_that_is_safe() {
    let project = work_tree(&[
        (".gitignore", "*.tfstate\n*.tfstate.*\n"),
        ("app/main.tf", SECRET),
        ("old.tfstate", LEGACY_STATE),
    ]);

    let backups = backups_of_a_fix(&project);

    assert!(backups[0].starts_with("app/main.tf."));
    assert!(backups[1].starts_with("old.tfstate."));
}

#[test]
fn without_an_answer_from_git_every_file_may_be_a_secret() {
    let project = work_tree(&[(".gitignore", "secrets.tf\n"), ("secrets.tf", SECRET)]);

    Run::of(project.command("fix --yes").env("PATH", project.folder())).exits(0);

    assert_eq!(names_in(&project.path(IGNORED_FOLDER)).len(), 2);
    assert_eq!(added_by_git(&project), ".gitignore\n");
}

#[cfg(unix)]
#[test]
fn a_backup_folder_that_would_not_hide_the_backup_stops_the_repair() {
    let files = [(".gitignore", "*.tfstate\n"), ("old.tfstate", LEGACY_STATE)];
    let edited = work_tree(&files);
    edited.write(".terraform-doctor-backups/.gitignore", "*\n!*.backup\n");
    let linked = work_tree(&files);
    std::os::unix::fs::symlink(".", linked.path(IGNORED_FOLDER)).unwrap();

    for project in [edited, linked] {
        project.run("fix --yes").fails_with(IGNORED_FOLDER);
        assert_eq!(project.read("old.tfstate"), LEGACY_STATE);
    }
}
