//! What a report of a large estate puts first, what it only counts, and how it ends.

use crate::support::{Project, items};

const BACKEND: &str = "terraform {\n  backend \"s3\" {}\n}\n";

/// Each root has an unread state, an unread module, no lock file and no bound on its provider.
fn estate(roots: usize) -> Project {
    let project = Project::empty();
    for number in 0..roots {
        let source = format!(
            "git::https://git.test/{}.git?ref=v{number}",
            ["often", "often", "rare"][number % 3]
        );
        let code = format!(
            "{BACKEND}resource \"aws_sqs_queue\" \"a\" {{}}\nmodule \"a\" {{\n  source = \"{source}\"\n}}\n"
        );
        project.write(&format!("r{number}/main.tf"), code);
    }
    project
}

fn position(report: &str, text: &str) -> usize {
    report
        .find(text)
        .unwrap_or_else(|| panic!("{text} is not in:\n{report}"))
}

#[test]
fn what_clears_the_most_roots_comes_first_and_three_commands_last() {
    let project = estate(9);
    for number in 0..7 {
        project.write(
            &format!("r{number}/more.tf"),
            "locals {\n  a = var.absent\n}\n",
        );
    }
    project.write(
        "r8/more.tf",
        "locals {\n  a = list(1)\n}\nterraform {\n  required_version = \"< 1.9\"\n}\n",
    );

    let report = project.run("scan --target 1.15 --shell sh").exits(1).stdout;
    assert!(
        position(&report, "error[reference-undeclared]")
            < position(&report, "error[removed-syntax]")
    );
    position(
        &report,
        "blocked by:\n  reference-undeclared: 7 roots, and nothing else blocks 7 of them\n",
    );
    position(
        &report,
        "6 calls: git.test/often\n      3 calls: git.test/rare\n",
    );

    let steps: Vec<&str> = report[position(&report, "\nNext:\n")..]
        .lines()
        .filter(|line| line.starts_with("    "))
        .collect();
    assert!(
        steps.len() == 3 && steps[0].contains(" fix ") && report.trim_end().ends_with(steps[2]),
        "{report}"
    );
}

#[test]
fn unread_states_and_advice_get_one_line_each_unless_more_is_asked_for() {
    let project = estate(9);

    let report = project.run("scan").exits(0).stdout;
    for word in ["state-not-read", "lock-file-missing"] {
        assert_eq!(report.matches(word).count(), 1, "{report}");
    }
    position(&report, "\nconfiguration not checked: 9 roots\n");
    assert!(
        !report.contains("note[") && !report.contains("s3 backend"),
        "{report}"
    );

    for more in ["--all", "--select lock-file-missing"] {
        position(
            &project.run(&format!("scan {more}")).stdout,
            "note[lock-file-missing]",
        );
    }
    assert_eq!(project.json("scan")["summary"]["notes"], 18);
}

#[test]
fn a_new_root_gets_no_annotation_that_its_author_cannot_fix() {
    let project = estate(1);

    assert!(
        project
            .run("scan --format github")
            .stdout
            .starts_with("::notice title=")
    );
    let annotations = |arguments: &str| {
        project
            .run(&format!("scan {arguments}"))
            .stdout
            .matches("r0/main.tf")
            .count()
    };
    for format in ["github", "gitlab", "sarif"] {
        assert_eq!(annotations(&format!("--format {format}")), 0, "{format}");
        assert!(
            annotations(&format!("--format {format} --all")) > 0,
            "{format}"
        );
        assert!(
            annotations(&format!("--format {format} --select state-not-read")) > 0,
            "{format}"
        );
    }
}

#[test]
fn a_slip_that_keeps_a_part_from_being_read_is_annotated_at_its_line() {
    let slips = [
        ("main.tf", "module \"a\" {\n  source = \"htps:/typo\"\n}\n"),
        ("main.tf", "module \"a\" {}\n"),
        (
            "terragrunt.hcl",
            "terraform {\n  source = \"../modulez//app\"\n}\n",
        ),
        (
            "terragrunt.hcl",
            "include {\n  path = find_in_parent_folders(\"rot.hcl\")\n}\n",
        ),
    ];

    for (name, text) in slips {
        let project = estate(1);
        project.write(&format!("slip/{name}"), text);

        let annotations = project.run("scan --format github").stdout;
        position(&annotations, &format!("::warning file=slip/{name},"));
        position(
            &project.run("inventory --format html").stdout,
            "\"rule\":\"module-not-read\"",
        );
    }
}

#[test]
fn a_gate_that_fails_without_an_annotation_says_why() {
    let project = Project::new(&[("main.tf", BACKEND)]);

    let run = project
        .run("scan --fail-on warning --format gitlab")
        .exits(1);
    position(&run.stderr, "--ignore state-not-read");
    project
        .run("scan --fail-on warning --ignore state-not-read")
        .exits(0);
    assert_eq!(project.run("scan --format gitlab").exits(0).stderr, "");
}

#[test]
fn the_first_step_is_one_that_gets_further() {
    let first_step = |project: &Project, arguments: &str| {
        let report = project.run(&format!("scan {arguments}")).stdout;
        report[position(&report, "\nNext:\n")..]
            .lines()
            .nth(3)
            .unwrap()
            .to_owned()
    };
    let pin = "terraform {\n  required_version = \"~> 1.5.0\"\n}\n";

    let project = estate(1);
    assert!(first_step(&project, "--upgrade=aws@6").ends_with("--schemas"));

    project.write("r0/versions.tf", pin);
    assert!(first_step(&project, "--target 1.15").ends_with("--online"));

    project.write("free/main.tf", pin);
    assert!(first_step(&project, "--target 1.15").ends_with("--move-pins"));
}

#[test]
fn a_baseline_records_no_note_and_a_report_under_it_only_counts_them() {
    let project = estate(3);
    project.write(".gitlab-ci.yml", "plan:\n  script: [terraform plan]\n");
    position(&project.run("scan").stdout, "note[version-drift]");

    project.run("scan --write-baseline accepted.json").exits(0);
    let baseline = project.read("accepted.json");
    assert!(
        !baseline.contains("note") && baseline.lines().count() == 6 + 5,
        "{baseline}"
    );

    let report = project
        .run("scan --baseline accepted.json --fail-on warning")
        .exits(0)
        .stdout;
    position(
        &report,
        "7 notes: 3 lock-file-missing, 3 pin-root-unbounded, 1 version-drift;",
    );
    assert!(!report.contains("note["), "{report}");
    assert_eq!(
        items(&project.json("scan --baseline accepted.json")["findings"]).len(),
        7
    );
}

#[test]
fn a_plan_shows_what_cannot_be_a_secret() {
    let code = "terraform {\n  required_version = \"~> 0.14.0\"\n}\n\
                locals {\n  a = map(\"Name\", \"hunter2\", \"Text\", file(\"${path.module}/a.txt\"), \"Next\", element([], 1))\n}\n";
    let project = Project::new(&[("main.tf", code), (".terraform-version", "0.14.7\n")]);

    let plan = project.run("plan --target 1.15 --move-pins").stdout;
    position(&plan, "- 0.14.7\n");
    position(
        &plan,
        r#"tomap({ "Name" = "…", "Text" = file("${path.module}/a.txt"), "Next" = element([], 1) })"#,
    );
}

#[test]
fn the_everyday_flags_come_first_in_the_help() {
    let help = Project::empty().run("scan -h").stdout;

    for flag in [
        "--target",
        "--upgrade",
        "--remote",
        "--online",
        "--format",
        "--changed-since",
    ] {
        assert!(
            position(&help, flag) < position(&help, "--platform"),
            "{flag}"
        );
    }
}
