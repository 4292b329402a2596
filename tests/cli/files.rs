//! Files as people save them, and file systems as they are.

use serde_json::json;

use crate::support::{OLD, Project, Run, STATE, repaired};

fn saved_forms(text: &str) -> [Vec<u8>; 5] {
    let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let utf16 = |order: fn(u16) -> [u8; 2]| windows.encode_utf16().flat_map(order).collect();
    [
        windows[3..].into(),
        windows.clone().into(),
        utf16(u16::to_le_bytes),
        utf16(u16::to_be_bytes),
        text.trim_end().into(),
    ]
}

#[test]
fn every_saved_form_of_a_state_is_repaired() {
    for bytes in saved_forms(OLD) {
        let project = Project::new(&[]);
        project.write("any name", bytes);
        Run::of(project.command("fix --yes").arg("any name"), b"").exits(0);
        assert_eq!(
            project.read("any name").replace('\r', "").trim_end(),
            repaired().trim_end()
        );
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
    for form in 0..5 {
        let project = Project::new(&[]);
        files
            .iter()
            .for_each(|(name, text)| project.write(name, &saved_forms(text)[form]));
        assert_eq!(
            project.verdict("scan --select lock-version-mismatch,version-drift"),
            ["warning version-drift", "note lock-version-mismatch"]
        );
    }
}

#[test]
fn an_edit_keeps_the_mark_the_line_endings_and_stray_bytes() {
    let project = Project::new(&[]);
    project.write(
        "main.tf",
        b"\xef\xbb\xbf# caf\xe9\r\nlocals {\r\n  a = list(1)\r\n}\r\n",
    );
    project.run("fix --yes --no-backup").exits(0);
    assert_eq!(
        std::fs::read(project.path("main.tf")).unwrap(),
        b"\xef\xbb\xbf# caf\xe9\r\nlocals {\r\n  a = tolist([1])\r\n}\r\n"
    );
    assert_eq!(crate::support::names(&project.path("")), ["main.tf"]);
}

#[test]
fn a_shared_cause_is_reported_once_and_modules_outside_the_input_are_not_written() {
    let old = "output \"a\" { value = list(1) }\n";
    let project = Project::new(&[("shared/main.tf", old)]);
    (0..200).for_each(|n| {
        project.write(
            &format!("roots/{n}/main.tf"),
            "module \"m\" { source = \"../../shared\" }\n",
        )
    });
    let report = project.json("fix --yes roots");
    assert_eq!(
        (
            report["findings"].as_array().unwrap().len(),
            report["findings"][0]["roots"].as_array().unwrap().len()
        ),
        (1, 200)
    );
    assert_eq!(
        (&report["changes"], project.read("shared/main.tf")),
        (&json!([]), old.into())
    );
    let outputs = ["1", "7"].map(|threads| {
        Run::of(
            project
                .command("scan --all")
                .env("RAYON_NUM_THREADS", threads),
            b"",
        )
        .stdout
    });
    assert_eq!(outputs[0], outputs[1]);
    assert!(
        outputs[0].contains("roots/99\n") && !project.run("scan").stdout.contains("roots/99\n")
    );
}

#[test]
fn exponentially_many_paths_and_deep_nesting_end_quickly() {
    let project = Project::new(&[]);
    for level in 0..120 {
        let call = |name: &str| format!("module \"{name}\" {{ source = \"../{}\" }}\n", level + 1);
        project.write(&format!("{level}/main.tf"), call("a") + &call("b"));
    }
    let deep =
        |open: &str, close: &str| format!("{}1{}", open.repeat(100_000), close.repeat(100_000));
    project.write(
        "native/main.tf",
        format!("locals {{\n a = {}\n}}\n", deep("[", "]")),
    );
    project.write("json/main.tf.json", deep("{\"a\":", "}"));
    let aliases: String = (1..40)
        .map(|n| format!("a{n}: &a{n} [*a{m}, *a{m}]\n", m = n - 1))
        .collect();
    project.write(".gitlab-ci.yml", format!("a0: &a0 [terraform]\n{aliases}"));
    let report = project.json("scan").to_string();
    for limit in [
        "limit of 100 modules",
        "limit of 128 levels",
        "aliases expand too far",
        "native/main.tf",
    ] {
        assert!(report.contains(limit), "{limit}");
    }
}

#[cfg(unix)]
mod unix {
    use std::fs;
    use std::os::unix::fs::{PermissionsExt, symlink};

    use super::*;

    fn mode(project: &Project, name: &str) -> u32 {
        fs::metadata(project.path(name))
            .unwrap()
            .permissions()
            .mode()
            & 0o777
    }

    #[test]
    fn the_mode_is_kept_and_copies_are_private() {
        let project = Project::new(&[(STATE, OLD)]);
        fs::set_permissions(project.path(STATE), fs::Permissions::from_mode(0o664)).unwrap();
        project.run("fix terraform.tfstate --out copy").exits(0);
        let report = project.json("fix --yes");
        assert_eq!(
            [
                STATE,
                "copy",
                report["changes"][0]["backup"].as_str().unwrap()
            ]
            .map(|name| mode(&project, name)),
            [0o664, 0o600, 0o600]
        );
    }

    #[test]
    fn a_link_is_followed_only_within_the_inputs() {
        let project = Project::new(&[("elsewhere/state", OLD), ("app/main.tf", "")]);
        symlink("../elsewhere/state", project.path("app/terraform.tfstate")).unwrap();
        project.run("fix --yes app").exits(1);
        assert_eq!(project.read("elsewhere/state"), OLD);
        project.run("fix --yes app/terraform.tfstate").exits(0);
        assert!(
            project.read("elsewhere/state") == repaired()
                && project.path("app/terraform.tfstate").is_symlink()
        );
    }

    #[test]
    fn a_linked_folder_does_not_lead_a_fix_outside() {
        let project = Project::new(&[
            ("elsewhere/dev/terraform.tfstate", OLD),
            ("app/main.tf", ""),
        ]);
        symlink("../elsewhere", project.path("app/terraform.tfstate.d")).unwrap();
        project.run("fix --yes app").exits(1);
        assert_eq!(project.read("elsewhere/dev/terraform.tfstate"), OLD);
    }

    #[test]
    fn a_hard_link_outside_the_inputs_keeps_the_original() {
        let project = Project::new(&[("other", OLD), ("app/main.tf", "")]);
        fs::hard_link(project.path("other"), project.path("app/terraform.tfstate")).unwrap();
        assert!(
            project
                .run("fix --yes app --select state-legacy")
                .exits(0)
                .stdout
                .contains("other hard links")
        );
        assert_eq!(
            (project.read("other"), project.read("app/terraform.tfstate")),
            (OLD.into(), repaired())
        );
    }

    #[cfg(target_os = "linux")]
    #[test]
    fn loops_fifos_and_names_that_are_not_utf_8() {
        use std::os::unix::ffi::OsStrExt;
        let project = Project::new(&[("app/main.tf", "")]);
        symlink("..", project.path("app/up")).unwrap();
        symlink("loop.tfstate", project.path("loop.tfstate")).unwrap();
        for name in ["pipe.tfstate", "app/pipe.tf", "app/.terraform.lock.hcl"] {
            rustix::fs::mkfifoat(rustix::fs::CWD, project.path(name), rustix::fs::Mode::RUSR)
                .unwrap();
        }
        let odd = project
            .path("")
            .join(std::ffi::OsStr::from_bytes(b"caf\xe9.tfstate"));
        fs::write(&odd, OLD).unwrap();
        let failures = project.json("fix --yes")["failures"].to_string();
        assert_eq!(
            (
                failures.matches("not a regular file").count(),
                failures.matches("loop.tfstate").count()
            ),
            (3, 1)
        );
        assert_eq!(fs::read_to_string(odd).unwrap(), repaired());
    }
}
