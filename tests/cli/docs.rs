//! Keeps the manual true.

use std::fs;

use crate::support::{Project, copy, names, repository};

fn page(name: &str) -> String {
    fs::read_to_string(repository().join(name))
        .unwrap()
        .replace('\r', "")
}

#[test]
fn the_readme_shows_real_output() {
    let project = Project::new(&[]);
    copy(
        &repository().join("testdata/example"),
        &project.path("testdata/example"),
    );
    let output = project
        .run("scan testdata/example --shell sh")
        .exits(1)
        .stdout;
    assert!(
        output.contains("(no instances)")
            && page("README.md").contains(&format!("```text\n{output}```")),
        "{output}"
    );
}

#[test]
fn the_rule_reference_is_current() {
    let expected = Project::new(&[]).run("explain --format markdown").stdout;
    assert!(
        page("docs/rules.md") == expected,
        "run `cargo run -- explain --format markdown > docs/rules.md`"
    );
}

#[test]
fn the_reference_has_every_flag_and_the_readme_every_page() {
    let (help, reference) = (
        Project::new(&[]).run("fix -h").stdout,
        page("docs/reference.md"),
    );
    for flag in help
        .split_whitespace()
        .filter(|word| word.starts_with("--") && !word.contains(']') && *word != "--help")
    {
        assert!(reference.contains(&format!("`{flag}")), "{flag}");
    }
    for name in names(&repository().join("docs")) {
        assert!(
            page("README.md").contains(&format!("(docs/{name})")),
            "{name}"
        );
    }
}
