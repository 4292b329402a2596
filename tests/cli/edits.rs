//! What `fix` makes of configuration, byte for byte.
//!
//! Each folder of `testdata/edits` holds a module `before` and `after`. `tests/real` has the real
//! binaries judge those.

use std::fs;

use crate::support::{Project, VERSION_FILE, names_in, testdata};

const FIX: &str = "fix --yes --no-backup --target 1.15";

/// Fixes every case, with its files stored as `store` makes them.
fn assert_cases(store: fn(&str) -> String) {
    for case in names_in(&testdata("edits")) {
        let folder = testdata("edits").join(&case);
        let project = Project::new(&[VERSION_FILE]);
        for name in names_in(&folder.join("before")) {
            let text = fs::read_to_string(folder.join("before").join(&name)).unwrap();
            project.write(&name, store(&text));
        }

        project.run(FIX);

        project.remove(VERSION_FILE.0);
        let names = names_in(&folder.join("after"));
        assert_eq!(names_in(&project.folder()), names, "{case}");
        for name in names {
            let mut expected = fs::read_to_string(folder.join("after").join(&name)).unwrap();
            if folder.join("before").join(&name).exists() {
                expected = store(&expected);
            }
            assert_eq!(project.read(&name), expected, "{case}/{name}");
        }
    }
}

#[test]
fn one_run_makes_every_edit_and_keeps_the_formatting_and_the_comments() {
    assert_cases(str::to_owned);
}

#[test]
fn crlf_and_a_byte_order_mark_stay() {
    assert_cases(|text| format!("\u{feff}{}", text.replace('\n', "\r\n")));
}

#[test]
fn a_block_that_was_not_formatted_gets_only_its_edits() {
    let text = "locals {\n\ta=list( 1 )\n\tlong = 2\n}\n\nlocals {\n    b = 1\n}\n";
    let project = Project::new(&[("main.tf", text)]);

    project.run(FIX).exits(0);

    assert_eq!(
        project.read("main.tf"),
        text.replace("list( 1 )", "tolist([ 1 ])")
    );
}

#[test]
fn a_run_that_was_stopped_between_two_files_is_finished_without_repeats() {
    for case in ["amended-entries", "new-entries"] {
        let project = Project::empty();
        project.copy_testdata(&format!("edits/{case}/after"), ".");
        let finished = [project.read("main.tf"), project.read("versions.tf")];
        project.copy_testdata(&format!("edits/{case}/before/main.tf"), "main.tf");

        project.run(FIX).exits(0);

        assert_eq!(
            [project.read("main.tf"), project.read("versions.tf")],
            finished
        );
    }
}

#[test]
fn a_version_stays_if_its_comment_could_not_be_copied() {
    let bytes = b"provider \"null\" {\n  version = \"2.1.2\" # caf\xe9\n}\n";
    let project = Project::empty();
    project.write("main.tf", bytes);

    project.run(FIX);

    assert_eq!(fs::read(project.path("main.tf")).unwrap(), bytes);
}

#[test]
fn role_arguments_that_make_no_valid_object_are_left_alone() {
    for arguments in [
        "session_name = \"ci\"",
        "role_arn = \"\"\nexternal_id = \"id\"",
        "role_arn = \"arn\"\nassume_role_duration_seconds = 60",
        "role_arn = \"arn\"\nassume_role = { role_arn = \"other\" }",
    ] {
        let text = format!("terraform {{\nbackend \"s3\" {{\n{arguments}\n}}\n}}\n");
        let project = Project::new(&[("main.tf", &text)]);

        project.run(FIX).exits(1);

        assert_eq!(project.read("main.tf"), text);
    }
}

#[test]
fn an_empty_role_that_the_last_init_was_given_a_value_for_is_left_alone() {
    let cache = r#"{"version": 3, "backend": {"type": "s3", "config": {"role_arn": "arn"}}}"#;
    let project = Project::new(&[(".terraform/terraform.tfstate", cache)]);
    project.copy_testdata("edits/empty-role/before", ".");
    let before = project.read("main.tf");

    project.run(FIX).exits(1);

    assert_eq!(project.read("main.tf"), before);
}
