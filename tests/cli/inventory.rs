//! `inventory`, in every format but the page, which `tests/real/test_page.py` opens in a browser.

use serde_json::{Value, json};

use crate::support::{LEGACY_STATE, Project, items, text};

const FORMATS: [&str; 5] = ["text --all", "json", "csv", "markdown", "html"];

fn estate() -> Project {
    let project = Project::empty();
    project.copy_testdata("estate", "");
    project
}

fn rows(project: &Project, arguments: &str, kind: &str) -> Vec<Value> {
    let inventory = project.json(&format!("inventory {arguments}"));
    items(&inventory["rows"])
        .iter()
        .filter(|row| row["kind"] == kind)
        .cloned()
        .collect()
}

/// Some fields of each row, with a space between them.
fn fields(rows: &[Value], names: &[&str]) -> Vec<String> {
    let word = |value: &Value| value.as_str().map_or(value.to_string(), str::to_owned);
    let line = |row: &Value| {
        names
            .iter()
            .map(|name| word(&row[name]))
            .collect::<Vec<_>>()
            .join(" ")
    };
    rows.iter().map(line).collect()
}

fn terraform(settings: &str) -> String {
    format!("terraform {{\n{settings}\n}}\n")
}

#[test]
fn each_format_has_a_row_for_each_root_and_dependency() {
    let project = estate();
    let printed = ["text", "text --all", "json", "csv", "markdown"].map(|format| {
        project
            .run(&format!("inventory --target 1.15 --format {format}"))
            .exits(0)
            .stdout
    });

    insta::assert_snapshot!(printed.join("\n"));
}

#[test]
fn done_is_told_from_ready() {
    let remote = "module \"a\" {\n  source = \"acme/a/aws\"\n}\n";
    let project = Project::new(&[
        ("blocked/main.tf", "locals {\n  a = var.absent\n}\n"),
        ("by-file/main.tf", remote),
        ("by-file/.terraform-version", "1.15.2\n"),
        (
            "by-floor/main.tf",
            &terraform("required_version = \">= 1.15\""),
        ),
        (
            "could-move/main.tf",
            &terraform("required_version = \">= 1.5\""),
        ),
        ("could-move/.terraform-version", "1.5.7\n"),
        (
            "old-code/main.tf",
            &terraform("required_version = \"~> 0.11.0\""),
        ),
        ("old-pin/main.tf", ""),
        ("old-pin/.terraform-version", "0.11.14\n"),
        ("other-tool/main.tf", ""),
        ("other-tool/.opentofu-version", "1.15.0\n"),
        ("past/main.tf", &terraform("required_version = \">= 1.16\"")),
        (
            "pinned/main.tf",
            &terraform("required_version = \"~> 1.5.0\""),
        ),
        ("unread/main.tf", remote),
        (
            "unread-and-pinned/main.tf",
            &(terraform("required_version = \"~> 1.5.0\"") + remote),
        ),
    ]);

    assert_eq!(
        fields(
            &rows(&project, "--target terraform@1.15", "tool"),
            &["root", "progress"]
        ),
        [
            "blocked blocked",
            "by-file done",
            "by-floor done",
            "could-move ready",
            "old-code blocked",
            "old-pin blocked",
            "other-tool blocked",
            "past done",
            "pinned repairable",
            "unread not-checked",
            "unread-and-pinned not-checked"
        ]
    );
    assert!(
        rows(&project, "", "tool")
            .iter()
            .all(|row| row["progress"].is_null())
    );
}

#[test]
fn a_dockerfile_gives_the_version_that_docker_would_build_on() {
    const OLD: &str = "FROM hashicorp/terraform:1.5.7\n";
    let cases = [
        (
            "Dockerfile",
            "FROM \\\n  hashicorp/terraform:1.5.7\n",
            "1.5.7",
        ),
        (
            "Dockerfile",
            "ARG I=hashicorp/terraform:1.5.7\nFROM ${I}\n",
            "1.5.7",
        ),
        (
            "Dockerfile",
            "FROM hashicorp/terraform:${V:-1.5.7}\n",
            "1.5.7",
        ),
        (
            "Dockerfile",
            "ARG V=1.5.7\nFROM a\nARG V=1.9.8\nFROM hashicorp/terraform:$V\n",
            "1.5.7",
        ),
        (
            "Dockerfile",
            &format!("FROM a\nRUN cat <<EOF\n{OLD}EOF\n"),
            "null",
        ),
        (
            "Dockerfile",
            &format!("{OLD}FROM hashicorp/terraform:1.9.8\n"),
            "null",
        ),
        (
            "Dockerfile",
            &format!("FROM a\nRUN cat <<-'EOF' > a\nb\nEOF\n{OLD}"),
            "1.5.7",
        ),
        (
            "Dockerfile",
            "ARG V=1.5.7\nFROM opentofu/opentofu:${V}-minimal\n",
            "1.5.7",
        ),
        (
            "Dockerfile",
            "ARG V=1.5\nFROM hashicorp/terraform:${V}.7\n",
            "null",
        ),
        ("Dockerfile.prod", OLD, "1.5.7"),
        ("Dockerfile.bak", OLD, "null"),
        ("dockerfile.go", OLD, "null"),
    ];

    for (name, text, version) in cases {
        let project = Project::new(&[("a/main.tf", ""), (name, text)]);
        assert_eq!(
            fields(&rows(&project, "", "tool"), &["version"]),
            [version],
            "{name}: {text}"
        );
    }
}

#[test]
fn a_project_of_atlantis_outranks_its_image() {
    let project = Project::new(&[
        ("Dockerfile", "FROM hashicorp/terraform:1.5.7\n"),
        (
            "atlantis.yaml",
            "projects:\n  - dir: b\n    terraform_version: v1.9.8\n",
        ),
        ("a/main.tf", ""),
        ("b/main.tf", ""),
    ]);

    assert_eq!(
        fields(&rows(&project, "", "tool"), &["version"]),
        ["1.5.7", "1.9.8"]
    );
    assert_eq!(project.json("scan")["summary"]["warnings"], 0);
}

#[test]
fn what_is_left_out_comes_with_a_flag_only_if_that_reads_it() {
    let upgrade = estate().run("inventory --upgrade=aws@6").stdout;
    assert!(
        upgrade.contains("only with --schemas") && upgrade.contains("--remote reads it"),
        "{upgrade}"
    );

    let damaged = Project::new(&[("main.tf", ""), ("terraform.tfstate", "{\"version\": 4,")]);
    let inventory = damaged.run("inventory").stdout;
    assert!(
        inventory.contains("was not read; `scan` says why"),
        "{inventory}"
    );
}

#[test]
fn a_providers_upgrade_has_its_own_progress() {
    let arguments = format!("--upgrade=aws@6 {}", crate::provider_upgrades::SCHEMAS);
    let mut progress = fields(
        &rows(
            &crate::provider_upgrades::mixed_estate(),
            &arguments,
            "provider",
        ),
        &["progress"],
    );
    progress.sort();
    progress.dedup();

    assert!(
        ["blocked", "ready", "repairable"]
            .iter()
            .all(|word| progress.contains(&word.to_string())),
        "{progress:?}"
    );
}

#[test]
fn a_state_adds_its_writer_and_its_objects() {
    let project = Project::new(&[
        ("main.tf", ""),
        ("terraform.tfstate.d/blue/terraform.tfstate", LEGACY_STATE),
    ]);
    let stored: Value = serde_json::from_str(LEGACY_STATE).unwrap();
    let managed = items(&stored["resources"])
        .iter()
        .filter(|entry| entry["mode"] == "managed");
    let objects: usize = managed.map(|entry| items(&entry["instances"]).len()).sum();

    let [row] = &rows(&project, "", "state")[..] else {
        panic!()
    };
    assert_eq!(
        [&row["name"], &row["version"], &row["objects"]],
        [
            &json!("blue"),
            &stored["terraform_version"],
            &json!(objects)
        ]
    );
}

#[test]
fn each_backend_has_its_locking() {
    let s3 = |more: &str| {
        terraform(&format!(
            "backend \"s3\" {{\nbucket = \"b\"\nkey = \"k\"\n{more}\n}}"
        ))
    };
    let project = Project::new(&[
        ("a/main.tf", &s3("")),
        ("b/main.tf", &s3("dynamodb_table = \"t\"")),
        (
            "c/main.tf",
            &s3("dynamodb_table = \"t\"\nuse_lockfile = true"),
        ),
        ("d/main.tf", &terraform("backend \"s3\" {}")),
        ("e/main.tf", ""),
    ]);

    assert_eq!(
        fields(&rows(&project, "", "backend"), &["name", "locking"]),
        [
            "s3 none",
            "s3 DynamoDB",
            "s3 DynamoDB and lock file",
            "s3 not known",
            "local built in"
        ]
    );
}

#[test]
fn the_text_fits_one_screen_for_any_estate() {
    let project = Project::empty();
    for number in 0..120 {
        let providers = format!(
            "required_providers {{\np = {{\nsource = \"acme/p{}\"\nversion = \"{number}.0.0\"\n}}\n}}",
            number % 12
        );
        let source = format!(
            "git::https://git.test/a-long-name-of-a-group/a-long-name-{}?ref=a-long-name-of-a-branch-{number}",
            number % 12
        );
        let code = terraform(&format!(
            "required_version = \">= 1.{number}\"\n{providers}"
        ));
        project.write(
            &format!("{number}/main.tf"),
            format!("{code}module \"a\" {{\nsource = \"{source}\"\n}}\n"),
        );
        project.write(&format!("{number}/terraform.tfstate"), LEGACY_STATE);
    }

    let screen = project.run("inventory --target 1.15").exits(0).stdout;
    assert!(
        screen.lines().count() <= 40 && screen.lines().all(|line| line.chars().count() <= 80),
        "{screen}"
    );
    assert_eq!(
        project
            .run("inventory --all")
            .stdout
            .matches("      119\n")
            .count(),
        5
    );
}

#[test]
fn no_format_shows_a_credential() {
    let sources = [
        "git::https://ann:hunter2@git.test/a.git?ref=v1&sshkey=hunter2",
        "git::https://ann:hunter2//hunter2@git.test/a.git",
        "git::https://git.test/a.git?ref=v1?sshkey=hunter2",
        "https://ann:hunter2@a.test/hunter2/a.zip?signature=hunter2",
        "https://a.test/hunter2?archive=zip",
        "s3::https://s3.amazonaws.com/b/a.zip?aws_access_key_secret=hunter2",
        "hg::https://hunter2@a.test/a",
    ];
    let call = |(number, source)| format!("module \"m{number}\" {{\nsource = \"{source}\"\n}}\n");
    let backend = terraform(
        "backend \"http\" {\naddress = \"https://ann:hunter2@a.test/?hunter2\"\npassword = \"hunter2\"\n}",
    );
    let project = Project::new(&[
        (
            "a/main.tf",
            &(backend + &sources.iter().enumerate().map(call).collect::<String>()),
        ),
        (
            "b/terragrunt.hcl",
            &terraform(&format!("source = \"{}\"", sources[0])),
        ),
    ]);

    let commands = FORMATS.map(|format| format!("inventory --format {format}"));
    for command in commands
        .iter()
        .map(String::as_str)
        .chain(["scan", "scan --all"])
    {
        let run = project.run(command);
        assert!(
            run.stdout.contains("git.test/a") && !(run.stdout + &run.stderr).contains("hunter2"),
            "{command}"
        );
    }
}

#[test]
fn a_name_stays_text() {
    let project = Project::new(&[
        (
            "=1+1/main.tf",
            &terraform("required_version = \"!= 1.2.0\""),
        ),
        (
            "a;@b/main.tf",
            "module \"a\" {\nsource = \"git::https://git.test/a?ref=-1,[x](y)%7C%0A`\"\n}\n",
        ),
    ]);

    let sheet = project.run("inventory --format csv").stdout;
    assert!(
        sheet.contains("\n'=1+1,tool,")
            && sheet.contains("\na;'@b,module,git.test/a,,\"'-1,[x](y)|\\n`\""),
        "{sheet}"
    );
    let table = project.run("inventory --format markdown").stdout;
    assert!(table.contains("| `` -1,[x](y)\\|\\n` `` |"), "{table}");
    assert_eq!(text(&rows(&project, "", "tool")[0]["root"]), "=1+1");
}

#[test]
fn a_wrong_folder_is_a_failure_and_a_finding_is_none() {
    Project::empty().run("inventory").exits(2);
    Project::empty().run("inventory absent").exits(2);
    Project::new(&[("main.tf", "locals {\n  a = var.absent\n}\n")])
        .run("inventory --target 1.15")
        .exits(0);
}
