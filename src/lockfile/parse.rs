//! Recognises and parses a lock file, in whatever condition it is.
//!
//! Parsing never fails: what is wrong with a file is part of the result.

use std::sync::Arc;

use super::file::LockFile;
use super::{conflict, reader};
use crate::value::source::Source;

pub fn parse(source: Arc<Source>) -> LockFile {
    let Some(conflict) = conflict::find(&source) else {
        return reader::read(source);
    };

    LockFile {
        entries: Vec::new(),
        problems: reader::encoding_problem(&source).into_iter().collect(),
        conflict: Some(conflict),
        source,
    }
}

/// Whether text is meant as a lock file, even if it does not parse.
pub fn resembles(text: &str) -> bool {
    text.lines().map(str::trim).any(|line| {
        // In a configuration, the label of a `provider` block is a local name and has no slash.
        line.starts_with("# This file is maintained automatically by")
            || provider_label(line).is_some_and(|label| label.contains('/'))
    })
}

/// The label on a line that opens a `provider` block.
fn provider_label(line: &str) -> Option<&str> {
    let after_type = line.strip_prefix("provider")?;
    let after_quote = after_type.trim_start().strip_prefix('"')?;
    after_quote.split('"').next()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::syntax::native;
    use crate::value::edit;

    const GOOD: &str = r#"provider "example.test/acme/a" {
  version     = "1.0.0"
  constraints = ">= 1.0.0"
  hashes = [
    "h1:a",
  ]
}
"#;

    /// Checks that `text` has exactly one problem, and returns the text after its repair.
    fn repair(text: &str, terraform_says: &str) -> Option<String> {
        let file = parse(Source::of("l", text));
        let [problem] = &file.problems[..] else {
            panic!("not exactly one problem: {text}")
        };

        assert_eq!(problem.terraform_says, terraform_says);
        problem.edits.clone().map(|edits| edit::apply(text, edits))
    }

    #[test]
    fn repairs_what_has_only_one_repair() {
        for (text, terraform_says) in [
            (
                GOOD.replace("example.test/", "Example.test:443/"),
                "Non-normalized provider source address",
            ),
            (
                GOOD.replace("\"1.0.0\"", "\"v1.0\""),
                "Invalid provider version number",
            ),
            (
                GOOD.replace(">= 1.0.0", ">=1"),
                "Invalid provider version constraints",
            ),
            (format!("{GOOD}\n{GOOD}"), "Duplicate provider lock"),
        ] {
            assert_eq!(
                repair(&text, terraform_says).as_deref(),
                Some(GOOD),
                "{text}"
            );
        }
    }

    #[test]
    fn refuses_the_rest_without_guessing_a_repair() {
        let other_version = GOOD.replace("\"1.0.0", "\"1.1.0");

        for (text, terraform_says) in [
            (
                GOOD.replace("example.test/acme", "registry.terraform.io/-"),
                "Invalid provider source address",
            ),
            (
                GOOD.replace("\"1.0.0\"", "1.10"),
                "Invalid provider version number",
            ),
            (
                GOOD.replace("  version     = \"1.0.0\"\n", ""),
                "Missing required argument",
            ),
            (GOOD.replace("h1:a", "a"), "Invalid provider hash string"),
            (GOOD.replace("hashes", "hashs"), "Unsupported argument"),
            (
                format!("{GOOD}\n{other_version}"),
                "Duplicate provider lock",
            ),
        ] {
            assert_eq!(repair(&text, terraform_says), None, "{text}");
        }
    }

    #[test]
    fn accepts_what_terraform_accepts() {
        for (old, new) in [
            (GOOD, ""),
            ("\n", "\r\n"),
            ("provider", "\u{feff}module \"x\" {}\nprovider"),
            (">= 1.0.0", ""),
            (">= 1.0.0", "2.0.0"),
            ("h1:a", "h9:!"),
            ("\"1.0.0\"", "\"1.${0}.0\""),
        ] {
            let file = parse(Source::of("l", GOOD.replace(old, new)));
            assert!(file.is_valid(), "{new}");
        }
    }

    proptest! {
        #![proptest_config(crate::value::seeded())]

        #[test]
        fn a_repair_never_breaks_the_syntax(
            at in 0..GOOD.len(),
            cut in 0..4usize,
            junk in "[ A\"v.,=#\n0-]{0,3}",
            copies in 1..=2usize,
        ) {
            let mut text = GOOD.repeat(copies);
            text.replace_range(at..(at + cut).min(text.len()), &junk);

            let problems = parse(Source::of("l", text.clone())).problems;

            for edits in problems.into_iter().filter_map(|problem| problem.edits) {
                prop_assert!(native::parse(&edit::apply(&text, edits)).is_ok());
            }
        }
    }
}
