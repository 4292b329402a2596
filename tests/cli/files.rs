//! Files as editors and shells save them, and repositories that are very wide or very deep.

use std::fs;

use serde_json::json;

use crate::support::{LEGACY_STATE, Project, Run, items, names_in, repaired_state};

/// A way in which a text file may have been saved, other than plain UTF-8 with `\n`.
#[derive(Clone, Copy, Debug)]
enum SavedAs {
    Crlf,
    CrlfWithByteOrderMark,
    Utf16LittleEndian,
    Utf16BigEndian,
    NoFinalNewline,
}

impl SavedAs {
    const ALL: [Self; 5] = [
        Self::Crlf,
        Self::CrlfWithByteOrderMark,
        Self::Utf16LittleEndian,
        Self::Utf16BigEndian,
        Self::NoFinalNewline,
    ];

    fn encode(self, text: &str) -> Vec<u8> {
        let crlf = text.replace('\n', "\r\n");
        let marked = format!("\u{feff}{crlf}");

        match self {
            Self::Crlf => crlf.into_bytes(),
            Self::CrlfWithByteOrderMark => marked.into_bytes(),
            Self::Utf16LittleEndian => marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            Self::Utf16BigEndian => marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
            Self::NoFinalNewline => text.trim_end().into(),
        }
    }
}

#[test]
fn every_saved_form_of_a_state_is_repaired() {
    for form in SavedAs::ALL {
        let project = Project::empty();
        project.write("any name", form.encode(LEGACY_STATE));

        Run::of(project.command("fix --yes").arg("any name")).exits(0);

        let written = project.read("any name").replace('\r', "");
        assert_eq!(written.trim_end(), repaired_state().trim_end(), "{form:?}");
    }
}

#[test]
fn every_saved_form_of_other_files_is_understood() {
    let files = [
        (
            "main.tf",
            "terraform {\n  required_providers {\n    null = \">= 3.0\"\n  }\n}\n",
        ),
        (
            ".terraform.lock.hcl",
            "provider \"registry.terraform.io/hashicorp/null\" {\n  version = \"2.0.0\"\n}\n",
        ),
        (
            ".terraform-doctor.toml",
            "[severity]\nlock-version-mismatch = \"note\"\n",
        ),
        (".terraform-version", "1.5.7\n"),
        (
            ".gitlab-ci.yml",
            "plan:\n  image: hashicorp/terraform:1.9.8\n  script: [terraform plan]\n",
        ),
    ];

    for form in SavedAs::ALL {
        let project = Project::empty();
        for (name, text) in files {
            project.write(name, form.encode(text));
        }

        // It takes all five files to give exactly these findings.
        assert_eq!(
            project.findings("scan --select lock-version-mismatch,version-drift"),
            ["warning version-drift", "note lock-version-mismatch"],
            "{form:?}"
        );
    }
}

#[test]
fn an_edit_keeps_the_byte_order_mark_the_line_endings_and_stray_bytes() {
    let project = Project::empty();
    project.write(
        "main.tf",
        b"\xef\xbb\xbf# caf\xe9\r\nlocals {\r\n  a = list(1)\r\n}\r\n",
    );

    project.run("fix --yes --no-backup").exits(0);

    assert_eq!(
        fs::read(project.path("main.tf")).unwrap(),
        b"\xef\xbb\xbf# caf\xe9\r\nlocals {\r\n  a = tolist([1])\r\n}\r\n"
    );
    assert_eq!(names_in(&project.folder()), ["main.tf"]);
}

const SHARED_MODULE: &str = "output \"a\" { value = list(1) }\n";

/// 200 roots under `roots/`, which all call one module that has an error.
fn roots_that_share_a_module() -> Project {
    let project = Project::new(&[("shared/main.tf", SHARED_MODULE)]);
    for number in 0..200 {
        project.write(
            &format!("roots/{number}/main.tf"),
            "module \"m\" { source = \"../../shared\" }\n",
        );
    }
    project
}

#[test]
fn a_shared_cause_is_reported_once_and_modules_outside_the_input_are_not_written() {
    let project = roots_that_share_a_module();

    let report = project.json("fix --yes roots");

    assert_eq!(items(&report["findings"]).len(), 1);
    assert_eq!(items(&report["findings"][0]["roots"]).len(), 200);
    assert_eq!(report["changes"], json!([]));
    assert_eq!(project.read("shared/main.tf"), SHARED_MODULE);
}

#[test]
fn the_report_does_not_depend_on_the_number_of_threads() {
    let project = roots_that_share_a_module();

    let one = Run::of(project.command("scan --all").env("RAYON_NUM_THREADS", "1"));
    let seven = Run::of(project.command("scan --all").env("RAYON_NUM_THREADS", "7"));

    assert_eq!(one.stdout, seven.stdout);
}

#[test]
fn a_long_list_is_whole_only_with_all() {
    let project = roots_that_share_a_module();

    assert!(project.run("scan --all").stdout.contains("roots/99\n"));
    assert!(!project.run("scan").stdout.contains("roots/99\n"));
}

/// A value inside 100,000 pairs of brackets.
fn deeply_nested(open: &str, close: &str) -> String {
    format!("{}1{}", open.repeat(100_000), close.repeat(100_000))
}

#[test]
fn exponentially_many_paths_and_deep_nesting_end_quickly() {
    let project = Project::empty();

    // Each module calls the next one twice, which makes 2^120 paths to the last.
    for level in 0..120 {
        let source = format!("source = \"../{}\"", level + 1);
        let calls = format!("module \"a\" {{ {source} }}\nmodule \"b\" {{ {source} }}\n");
        project.write(&format!("{level}/main.tf"), calls);
    }

    let list = deeply_nested("[", "]");
    project.write("native/main.tf", format!("locals {{\n a = {list}\n}}\n"));
    project.write("json/main.tf.json", deeply_nested("{\"a\":", "}"));

    // Each YAML anchor holds the one before it twice.
    let mut pipeline = "a0: &a0 [terraform]\n".to_owned();
    for level in 1..40 {
        let previous = level - 1;
        pipeline += &format!("a{level}: &a{level} [*a{previous}, *a{previous}]\n");
    }
    project.write(".gitlab-ci.yml", pipeline);

    let report = project.json("scan").to_string();

    for expected in [
        "limit of 100 modules",
        "limit of 128 levels",
        "aliases expand too far",
        "native/main.tf",
    ] {
        assert!(report.contains(expected), "{expected}");
    }
}

#[test]
fn a_path_may_be_typed_in_the_way_of_the_system() {
    let call = "module \"m\" {\n  source = \"../../modules/m\"\n}\n";
    let project = Project::new(&[
        ("envs/prod/main.tf", call),
        ("envs/old/main.tf", ""),
        ("modules/m/main.tf", "locals {\n  a = list(1)\n}\n"),
    ]);
    let native = "scan ./envs/ --exclude envs/old".replace('/', std::path::MAIN_SEPARATOR_STR);

    let report = project.json(&native);

    assert_eq!(report["findings"][0]["path"], "modules/m/main.tf");
    assert_eq!(
        report["findings"][0]["roots"],
        serde_json::json!(["envs/prod"])
    );
    assert_eq!(report["summary"]["roots"], 1);
}
