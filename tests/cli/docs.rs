//! Keeps the manual true: what it quotes from the binary must be what the binary prints.

use std::fs;

use crate::support::{Project, names_in, repository};

/// A page of the manual, with the line endings that the binary prints.
fn page(path: &str) -> String {
    let text = fs::read_to_string(repository().join(path)).unwrap();
    text.replace('\r', "")
}

#[test]
fn the_readme_shows_real_output() {
    let project = Project::empty();
    project.copy_testdata("example", "testdata/example");

    let run = project.run("scan testdata/example --shell sh").exits(1);

    let block = format!("```text\n{}```", run.stdout);
    assert!(block.contains("(no instances)"), "{block}");
    assert!(page("README.md").contains(&block), "{block}");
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
    for flag in flags {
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
