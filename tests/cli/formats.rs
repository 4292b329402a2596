//! The shape of each report format, and that names from the user's files stay plain text in all.

use serde_json::Value;

use crate::support::{Project, items};

#[test]
fn each_format_of_the_example() {
    let project = Project::empty();
    project.copy_testdata("example", "example");

    for format in ["json", "github", "gitlab", "markdown"] {
        let run = project.run(&format!("scan --format {format}")).exits(1);
        insta::assert_snapshot!(format, run.stdout);
    }
}

/// The SARIF fingerprint of each finding in a configuration.
fn fingerprints(configuration: &str) -> Vec<String> {
    let run = Project::new(&[("main.tf", configuration)]).run("scan --format sarif");
    let log: Value = serde_json::from_str(&run.stdout).unwrap();

    items(&log["runs"][0]["results"])
        .iter()
        .map(|result| result["partialFingerprints"].to_string())
        .collect()
}

#[test]
fn fingerprints_are_distinct_and_survive_moved_lines() {
    let configuration = "locals {\n  a = list(1)\n  b = list(2)\n}\n";

    let original = fingerprints(configuration);
    let moved = fingerprints(&format!("\n\n{configuration}"));

    assert_eq!(original, moved);
    assert_ne!(original[0], original[1]);
}

/// Windows does not allow these characters in a file name.
#[cfg(unix)]
mod hostile_names {
    use crate::support::{FORMATS, LEGACY_STATE, Project};

    /// A project whose folder and resource names hold a GitHub workflow command, terminal escapes,
    /// Markdown and percent-encoding.
    fn project() -> Project {
        let folder = "a\n::error::x\x1b[2J\u{9b}|`<b>,%0A";
        let state = LEGACY_STATE.replace("\"zero\"", r#""z\n::stop-commands::\u001b[31m""#);

        Project::new(&[
            (&format!("{folder}/terraform.tfstate"), &state),
            (&format!("{folder}/main.tf"), ""),
            (&format!("{folder}/x.tfstate"), "{"),
        ])
    }

    /// Whether GitHub would take this line for a command that the report did not mean to give.
    fn is_injected_command(line: &str, format: &str) -> bool {
        let is_escaped_annotation = format == "github"
            && line.contains(r"file=a\n%3A%3Aerror%3A%3Ax")
            && line.contains("%2C%250A");

        let is_own_notice =
            format == "github" && line.starts_with("::notice title=terraform-doctor::");

        line.trim_start().starts_with("::") && !is_escaped_annotation && !is_own_notice
    }

    #[test]
    fn give_no_control_character_and_no_workflow_command() {
        let project = project();

        for command in ["scan", "plan", "fix", "fix --yes"] {
            for format in FORMATS {
                let arguments = format!("{command} --format {format}");
                let run = project.run(&arguments);
                let output = run.stdout + &run.stderr;

                let control = output.chars().find(|c| c.is_control() && *c != '\n');
                assert_eq!(control, None, "{arguments}");

                let injected = output
                    .lines()
                    .find(|line| is_injected_command(line, format));
                assert_eq!(injected, None, "{arguments}");
            }
        }
    }

    #[test]
    fn are_escaped_in_markdown() {
        let report = project().run("scan --format markdown").stdout;

        let cell = r"| `` a\n::error::x\u{1b}[2J\u{9b}\|`<b>,%0A `` |";
        assert!(report.contains(cell), "{report}");
    }

    #[test]
    fn are_percent_encoded_in_sarif() {
        let log = project().run("scan --format sarif").stdout;

        let uri = r#""uri": "a%0A%3A%3Aerror%3A%3Ax%1B%5B2J%C2%9B%7C%60%3Cb%3E%2C%250A/x.tfstate""#;
        assert!(log.contains(uri), "{log}");
    }
}
