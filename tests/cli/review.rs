//! The reports that a reviewer reads on a code host: their size, their order and their paths.

use std::fs;
use std::path::PathBuf;

use serde_json::Value;

use crate::support::{FORMATS, Project, Run, items};

const REMOVED_CALL: &str = "locals {\n  a = list(1)\n}\n";
const UNREAD_STATE: &str =
    "terraform {\n  backend \"s3\" {}\n}\nresource \"null_resource\" \"a\" {}\n";

/// Roots whose state is not read, and which have notes. The first `blocked` have an error too.
fn estate(roots: usize, blocked: usize) -> Project {
    let project = Project::empty();
    for number in 0..roots {
        project.write(&format!("r{number:03}/main.tf"), UNREAD_STATE);
        if number < blocked {
            project.write(&format!("r{number:03}/old.tf"), REMOVED_CALL);
        }
    }
    project
}

fn lines_that_start_with<'a>(text: &'a str, start: &str) -> Vec<&'a str> {
    text.lines()
        .filter(|line| line.starts_with(start))
        .collect()
}

#[test]
fn annotations_stay_within_what_github_shows_and_count_the_rest() {
    let project = estate(30, 25);
    project.write("z/main.tf", "module \"m\" {\n  source = \"./gone\"\n}\n");

    let report = project.run("scan --format github").exits(1).stdout;

    let errors = lines_that_start_with(&report, "::error ");
    assert_eq!(errors, report.lines().take(10).collect::<Vec<_>>());
    assert!(errors[1].contains("title=module-call-invalid"), "{report}");
    assert_eq!(
        lines_that_start_with(&report, "::notice "),
        [
            "::notice title=terraform-doctor::Not annotated: 16 errors (16 removed-syntax); \
             1 warning (1 state-not-read); \
             60 notes (30 lock-file-missing, 30 pin-root-unbounded). `terraform-doctor scan --all` lists them."
        ]
    );

    let whole = project.run("scan --format github --all").stdout;
    assert_eq!(lines_that_start_with(&whole, "::error ").len(), 26);
    assert!(!whole.contains("Not annotated"));
}

#[test]
fn markdown_lists_the_roots_that_need_attention_and_counts_the_rest() {
    let page = estate(30, 2).run("scan --format markdown").stdout;

    assert_eq!(lines_that_start_with(&page, "| `r").len(), 2, "{page}");
    assert!(
        page.ends_with("\n28 other roots: 28 with configuration ready and state not read.\n"),
        "{page}"
    );
    assert!(page.find("| error |") < page.find("| warning |"), "{page}");
    assert!(!page.contains("| note |") && page.contains("30 lock-file-missing"));
}

#[test]
fn markdown_fits_into_a_comment_and_says_what_was_cut() {
    let project = Project::empty();
    for number in 0..200 {
        let folder = format!("{}{number}", "é".repeat(40));
        project.write(&format!("{folder}/main.tf"), REMOVED_CALL);
    }

    let page = project.run("scan --format markdown").stdout;

    assert!(page.len() < 65_536, "{}", page.len());
    assert!(page.contains("`--all` shows 150 more findings."), "{page}");
    assert!(page.contains("`--all` shows 150 more roots."), "{page}");

    let whole = project.run("scan --format markdown --all").stdout;
    assert_eq!(lines_that_start_with(&whole, "| error |").len(), 200);
}

#[test]
fn paths_and_fingerprints_count_from_the_top_of_the_repository() {
    let project = Project::new(&[("envs/prod/main.tf", REMOVED_CALL)]);
    fs::create_dir(project.path(".git")).unwrap();
    let from_top: Value =
        serde_json::from_str(&project.run("scan --format gitlab").stdout).unwrap();

    for (folder, input) in [
        ("envs/prod", PathBuf::from(".")),
        ("envs", PathBuf::from("prod")),
        ("..", project.path("envs")),
    ] {
        let [github, gitlab, sarif] = ["github", "gitlab", "sarif"].map(|format| {
            let mut command = project.command(&format!("scan --format {format}"));
            Run::of(command.arg(&input).current_dir(project.path(folder))).stdout
        });
        assert!(github.starts_with("::error file=envs/prod/main.tf,line=2"));

        let issues: Value = serde_json::from_str(&gitlab).unwrap();
        assert_eq!(issues[0]["location"]["path"], "envs/prod/main.tf");
        assert_eq!(issues[0]["fingerprint"], from_top[0]["fingerprint"]);

        let log: Value = serde_json::from_str(&sarif).unwrap();
        let place = &items(&log["runs"][0]["results"])[0]["locations"][0]["physicalLocation"];
        assert_eq!(place["artifactLocation"]["uri"], "envs/prod/main.tf");
    }
}

#[test]
fn a_folders_name_is_no_command_of_a_ci_system() {
    let mut names = vec!["##vso[task.complete result=Succeeded]", "##[error]x"];
    if cfg!(unix) {
        names.extend(["::warning::x", " ::warning::y"]);
    }
    let project = Project::empty();
    for name in names {
        project.write(&format!("{name}/main.tf"), REMOVED_CALL);
    }

    for command in ["scan", "plan"] {
        for format in FORMATS {
            let run = project.run(&format!("{command} --format {format}"));
            let output = run.stdout + &run.stderr;

            assert!(
                !output.contains("##vso[") && !output.contains("##["),
                "{output}"
            );
            let mut lines = output.lines();
            assert!(
                !lines.any(|line| line.trim_start().starts_with("::warning::")),
                "{output}"
            );
        }
    }

    let roots = &project.json("scan")["roots"];
    assert!(items(roots).iter().any(|root| root["path"] == "##[error]x"));
}

#[test]
fn numbers_are_masked_like_strings() {
    let project = Project::new(&[(
        "main.tf",
        "locals {\n  a = { pin = 4711, b = list(8.5) }\n}\n",
    )]);

    for command in ["scan", "plan"] {
        let report = project.run(command).stdout;

        assert!(report.contains("pin = …"), "{report}");
        assert!(
            !report.contains("4711") && !report.contains("8.5"),
            "{report}"
        );
    }
}

#[test]
fn one_run_writes_several_formats() {
    let project = Project::new(&[("main.tf", REMOVED_CALL)]);

    let mut command = project.command("scan --report markdown=a.md --report text=b.txt");
    let run = Run::of(command.env("CLICOLOR_FORCE", "1")).exits(1);

    assert!(run.stdout.contains('\u{1b}'));
    assert_eq!(
        project.read("a.md"),
        project.run("scan --format markdown").stdout
    );
    assert_eq!(project.read("b.txt"), project.run("scan").stdout);
    project
        .run("scan --report a.md")
        .fails_with("then `=` and a file");
    project
        .run("scan --report json=gone/a.json")
        .fails_with("gone/a.json: no such file");
}
