//! Proves the example on each rule's page: the input fires, the repaired form does not, and where
//! `fix` is said to make the repair, it writes exactly the repaired form.
//!
//! The input is the fixture `example`, or `fires` where that is small enough to read. The repaired
//! form is the whole folder as it stands afterwards, in `example-repaired`.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use serde_json::{Value, json};

use crate::each_rule::{Case, RULES_WITHOUT_FIXTURES, for_each_rule};
use crate::support::{BACKUP_FOLDER, Project, items, names_in, testdata, text};

#[test]
fn each_example_is_true() {
    for_each_rule(check_example);
}

fn check_example(rule: &str) {
    let manual = Project::empty().json(&format!("explain {rule}"));
    let example = &manual["rules"][0]["example"];
    check_text_page(rule, example);

    if RULES_WITHOUT_FIXTURES.contains(&rule) {
        return;
    }

    let input = open_fixture(rule, &example["input"]);
    assert_eq!(example["scan_command"], command("scan", &input));
    assert!(!input.scan().is_empty(), "the input does not fire");

    let repaired = open_fixture(rule, &example["repaired"]);
    if example["by_hand"] == true {
        check_repair_by_hand(example, &input, &repaired);
    } else {
        check_repair_by_fix(example, &input, &repaired);
    }
}

fn check_repair_by_hand(example: &Value, input: &Case, repaired: &Case) {
    assert!(input.fix().is_empty(), "`fix` can make this repair");
    assert_eq!(repaired.scan(), [] as [Value; 0]);

    if repaired.arguments == input.arguments {
        assert_eq!(example["rescan_command"], Value::Null);
    } else {
        assert_eq!(example["rescan_command"], command("scan", repaired));
    }
}

fn check_repair_by_fix(example: &Value, input: &Case, repaired: &Case) {
    assert_eq!(example["repair_commands"], json!([command("fix", input)]));
    assert!(!input.fix().is_empty(), "`fix` changed nothing");

    // The comparison is with the fixture itself, since its scratch copy has lost the execute bits.
    let expected = files_below(&testdata("rules").join(&repaired.name));
    assert_eq!(files_below(&input.project.folder()), expected);
    assert_eq!(input.scan(), [] as [Value; 0]);
}

/// The page for a terminal must show all that the JSON holds.
fn check_text_page(rule: &str, example: &Value) {
    let run = Project::empty().run(&format!("explain {rule}")).exits(0);
    let page = run.stdout;
    assert!(page.contains(text(&example["scan_command"])), "{page}");

    for fixture in [&example["input"], &example["repaired"]] {
        if fixture.is_null() {
            continue;
        }

        for file in items(&fixture["files"]) {
            assert!(page.contains(text(&file["path"])), "{page}");
            for line in file["text"].as_str().unwrap_or_default().lines() {
                assert!(page.contains(line), "{line}\n{page}");
            }
        }
    }
}

/// Makes a case of a fixture that an example names, which must have the files that it shows.
fn open_fixture(rule: &str, fixture: &Value) -> Case {
    let (owner, folder) = text(&fixture["folder"]).split_once('/').unwrap();
    assert_eq!(owner, rule);

    let case = Case::new(rule, folder);
    for file in items(&fixture["files"]) {
        let path = text(&file["path"]);
        assert!(case.project.path(path).is_file(), "{folder} has no {path}");
    }
    case
}

/// The command line with which a case is run, as a page shows it.
fn command(subcommand: &str, case: &Case) -> String {
    format!("terraform-doctor {subcommand} {}", case.arguments)
}

#[derive(Debug, PartialEq)]
struct FileContent {
    text: String,
    is_executable: bool,
}

/// Every file below a folder by its relative path, but for the backups that `fix` makes.
fn files_below(folder: &Path) -> BTreeMap<String, FileContent> {
    let mut files = BTreeMap::new();
    for name in names_in(folder) {
        let path = folder.join(&name);
        if name == BACKUP_FOLDER {
            continue;
        }
        if path.is_dir() {
            for (inner, content) in files_below(&path) {
                files.insert(format!("{name}/{inner}"), content);
            }
        } else {
            files.insert(name, read_content(&path));
        }
    }
    files
}

fn read_content(path: &Path) -> FileContent {
    FileContent {
        text: fs::read_to_string(path).unwrap(),
        is_executable: is_executable(path),
    }
}

#[cfg(unix)]
fn is_executable(path: &Path) -> bool {
    use std::os::unix::fs::PermissionsExt;

    fs::metadata(path).unwrap().permissions().mode() & 0o100 != 0
}

#[cfg(windows)]
fn is_executable(_: &Path) -> bool {
    false
}
