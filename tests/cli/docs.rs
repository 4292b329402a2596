//! Keeps the manual true: what it quotes from the binary must be what the binary prints.

use std::fs;

use crate::provider_upgrades::{SCHEMAS, mixed_estate};
use crate::support::{Project, names_in, repository};

/// A page of the manual, with the line endings that the binary prints.
fn page(path: &str) -> String {
    let text = fs::read_to_string(repository().join(path)).unwrap();
    text.replace('\r', "")
}

/// Asserts that the first `text` block after `marker` on a page is a part of what the binary printed.
#[track_caller]
fn assert_quotes(path: &str, marker: &str, output: &str) {
    let block = block_after(path, marker, "text");
    assert!(output.contains(&block), "{path} is out of date:\n{output}");
}

/// The content of the first code block in this language that follows `marker` on a page.
fn block_after(path: &str, marker: &str, language: &str) -> String {
    let text = page(path);
    let (_, rest) = text.split_once(marker).unwrap();
    let (_, rest) = rest.split_once(&format!("```{language}\n")).unwrap();
    let (block, _) = rest.split_once("```").unwrap();
    block.to_owned()
}

#[test]
fn the_page_on_legacy_addresses_shows_a_real_plan() {
    let project = Project::empty();
    project.copy_testdata("example", "testdata/example");

    let run = project.run("plan testdata/example --shell sh");

    assert_quotes(
        "docs/legacy-addresses.md",
        "plan testdata/example",
        &run.stdout,
    );
}

#[test]
fn the_page_on_destroys_shows_a_real_scan_and_its_repair() {
    let project = Project::empty();
    project.copy_testdata("rules/state-would-destroy/example", "");
    assert_quotes(
        "docs/destroys.md",
        "was renamed",
        &project.run("scan --shell sh").stdout,
    );

    project.run("fix --yes --select state-would-destroy");
    assert_eq!(
        project.read("moved.tf"),
        block_after("docs/destroys.md", "`moved.tf`", "hcl")
    );
}

#[test]
fn the_page_on_providers_shows_real_groups() {
    let run = mixed_estate().run(&format!("scan --upgrade=aws@6 {SCHEMAS}"));
    assert_quotes("docs/providers.md", "groups the roots", &run.stdout);
}

#[test]
fn the_page_on_gating_shows_a_real_scan() {
    let root = "module \"net\" {\n  source = \"../../modules/net\"\n}\n";
    let project = Project::new(&[
        ("envs/dev/main.tf", root),
        ("envs/prod/main.tf", root),
        (
            "modules/net/main.tf",
            "locals {\n  ports = list(80, 443)\n}\n",
        ),
    ]);

    let run = project.run("scan --target 1.15 --shell sh").exits(1);

    assert_quotes("docs/gate.md", "scan --target 1.15", &run.stdout);
    project.run("scan --target 0.14").exits(0);
}

#[test]
fn the_ignore_comments_on_the_page_on_gating_hide_their_findings() {
    let configuration = block_after("docs/gate.md", "## Ignore one place", "hcl");
    let without_comments = configuration.replace("terraform-doctor:ignore", "");
    let scan = "scan --select removed-syntax,provider-archived";

    let hidden = Project::new(&[("main.tf", &configuration)]).findings(scan);
    let shown = Project::new(&[("main.tf", &without_comments)]).findings(scan);

    assert!(hidden.is_empty(), "{hidden:?}");
    assert_eq!(shown.len(), 3, "{shown:?}");
}

#[test]
fn the_page_on_lock_files_shows_a_real_plan() {
    let project = Project::empty();
    project.copy_testdata("rules/lock-platform-missing/example", "");
    project.copy_testdata("mirror", "../mirror");
    let plan = "plan --platform linux_amd64,darwin_arm64 --mirror ../mirror";

    assert_quotes("docs/lock-files.md", plan, &project.run(plan).stdout);
}

#[test]
fn the_settings_file_in_the_reference_is_valid() {
    let settings = block_after("docs/reference.md", "## Settings file", "toml");
    let project = Project::new(&[(".terraform-doctor.toml", &settings), ("main.tf", "")]);

    project
        .run("scan --write-baseline .terraform-doctor-baseline.json")
        .exits(0);
    project.run("scan").exits(0);
}

#[test]
fn the_rule_reference_is_current() {
    let expected = Project::empty().run("explain --format markdown").stdout;

    assert!(
        page("docs/rules.md") == expected,
        "run `cargo run -- explain --format markdown > docs/rules.md`"
    );
}

#[test]
fn the_reference_has_every_flag() {
    let help = Project::empty().run("fix -h").stdout;
    let reference = page("docs/reference.md");

    // A word with a `]` ends a remark such as `[aliases: --verbose]`.
    let flags = help
        .split_whitespace()
        .filter(|word| word.starts_with("--") && !word.contains(']') && *word != "--help");
    for flag in flags.filter_map(|word| word.split('=').next()) {
        assert!(reference.contains(&format!("`{flag}")), "{flag}");
    }
}

#[test]
fn the_readme_links_to_every_page() {
    let readme = page("README.md");

    for name in names_in(&repository().join("docs")) {
        assert!(readme.contains(&format!("(docs/{name})")), "{name}");
    }
}

#[test]
fn the_page_on_states_in_trouble_shows_a_real_history() {
    let project = Project::empty();
    project.copy_testdata("cases/history", "envs/prod");

    let printed = project.run("history envs/prod").exits(0).stdout;

    // The state's own time is that of its file.
    let now = regex_lite::Regex::new(r"current  \S+").unwrap();
    let printed = now.replace(&printed, "current  2026-12-30T09:12:44Z");
    assert_quotes("docs/state-health.md", "## List the versions", &printed);
}
