//! The shape of each format, and that names stay text in all of them.

use serde_json::Value;

use crate::support::{OLD, Project, copy, repository};

#[test]
fn each_format_of_the_example() {
    let project = Project::new(&[]);
    copy(
        &repository().join("testdata/example"),
        &project.path("example"),
    );
    for format in ["json", "github", "gitlab", "markdown"] {
        insta::assert_snapshot!(
            format,
            project
                .run(&format!("scan --format {format}"))
                .exits(1)
                .stdout
        );
    }
}

#[test]
fn fingerprints_are_distinct_and_survive_moved_lines() {
    let text = "locals {\n  a = list(1)\n  b = list(2)\n}\n";
    let fingerprints = |text: &str| {
        let log: Value = serde_json::from_str(
            &Project::new(&[("main.tf", text)])
                .run("scan --format sarif")
                .stdout,
        )
        .unwrap();
        log["runs"][0]["results"]
            .as_array()
            .unwrap()
            .iter()
            .map(|result| result["partialFingerprints"].to_string())
            .collect::<Vec<_>>()
    };
    assert_eq!(fingerprints(text), fingerprints(&format!("\n\n{text}")));
    assert_ne!(fingerprints(text)[0], fingerprints(text)[1]);
}

#[cfg(unix)]
#[test]
fn hostile_names_stay_text() {
    let folder = "a\n::error::x\x1b[2J\u{9b}|`<b>,%0A";
    let state = OLD.replace("\"zero\"", r#""z\n::stop-commands::\u001b[31m""#);
    let project = Project::new(&[
        (&format!("{folder}/terraform.tfstate"), &state),
        (&format!("{folder}/main.tf"), ""),
        (&format!("{folder}/x.tfstate"), "{"),
    ]);
    for command in ["scan", "plan", "fix", "fix --yes"] {
        for format in ["text", "json", "sarif", "github", "gitlab", "markdown"] {
            let run = project.run(&format!("{command} --format {format}"));
            let output = run.stdout + &run.stderr;
            assert!(
                !output.contains(|c: char| c.is_control() && c != '\n'),
                "{command} {format}"
            );
            let is_ours = |line: &str| {
                format == "github"
                    && line.contains(r"file=a\n%3A%3Aerror%3A%3Ax")
                    && line.contains("%2C%250A")
            };
            assert_eq!(
                output
                    .lines()
                    .find(|line| line.trim_start().starts_with("::") && !is_ours(line)),
                None,
                "{command} {format}"
            );
        }
    }
    assert!(
        project
            .run("scan --format markdown")
            .stdout
            .contains(r"| `` a\n::error::x\u{1b}[2J\u{9b}\|`<b>,%0A `` |")
    );
    assert!(project.run("scan --format sarif").stdout.contains(
        r#""uri": "a%0A%3A%3Aerror%3A%3Ax%1B%5B2J%C2%9B%7C%60%3Cb%3E%2C%250A/x.tfstate""#
    ));
}
