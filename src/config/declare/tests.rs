//! Declares a provider in each form that `required_providers` can have.

use std::collections::BTreeMap;

use super::{Declaration, SourceEdits, edits, is_possible};
use crate::config::module::Module;
use crate::value::edit;

/// `text` after `a` has been declared with the source `acme/a` and with `versions`.
fn declared(text: &str, versions: &[&str]) -> String {
    let module = Module::of(&[("main.tf", text)]);
    let declaration = Declaration {
        source: Some("acme/a".into()),
        versions: versions.iter().map(|version| version.to_string()).collect(),
        ..Declaration::default()
    };
    let declarations = BTreeMap::from([("a".to_owned(), declaration)]);

    let SourceEdits { source, edits } = edits(&module, &declarations).remove(0);
    edit::apply(&source.text, edits)
}

fn file_with(entries: &str) -> String {
    format!("terraform {{\n  required_providers {{\n{entries}  }}\n}}\n")
}

fn file_with_source_and(version: &str) -> String {
    file_with(&format!(
        "    a = {{\n      source  = \"acme/a\"\n      version = \"{version}\"\n    }}\n"
    ))
}

#[test]
fn an_entry_is_written_into_whatever_is_there() {
    let expected = file_with("    a = {\n      source = \"acme/a\"\n    }\n");

    for text in [
        "",
        "terraform {}\n",
        "terraform {\n}\n",
        "terraform {\n  required_providers {}\n}\n",
        &file_with(""),
    ] {
        assert_eq!(declared(text, &[]), expected, "{text}");
    }

    let with_crlf = file_with("").replace('\n', "\r\n");
    assert_eq!(declared(&with_crlf, &[]), expected.replace('\n', "\r\n"));
}

#[test]
fn constraints_are_kept_and_joined() {
    let bare = file_with("    a = \"~> 1.0\"\n");
    assert_eq!(declared(&bare, &[]), file_with_source_and("~> 1.0"));

    let object = file_with("    a = {\n      version = \"~> 1.0\"\n    }\n");
    assert_eq!(
        declared(&object, &["!= 1.2"]),
        file_with_source_and("~> 1.0, != 1.2")
    );

    let on_one_line = file_with("    a = { version = \"1\" }\n");
    assert_eq!(
        declared(&on_one_line, &["1"]),
        file_with("    a = { source = \"acme/a\", version = \"1\" }\n")
    );
}

#[test]
fn a_constraint_that_is_there_already_is_not_repeated() {
    let text = file_with_source_and("~> 1.0, != 1.2");
    assert_eq!(declared(&text, &["!= 1.2"]), text);
}

#[test]
fn a_constraint_that_is_not_in_quotes_is_not_written_again() {
    for entry in [
        "a = 1.10\n",
        "a = <<E\n1.0\nE\n",
        "a = { version = (\"1\") }\n",
    ] {
        let module = Module::of(&[("main.tf", &file_with(entry))]);
        assert!(!is_possible(&module, "a"), "{entry}");
    }
}

#[test]
fn the_entry_that_takes_effect_is_the_one_that_is_amended() {
    let entry = file_with("    a = \"1\"\n");
    let module = Module::of(&[
        ("a_override.tf", &entry),
        ("override.tf", &entry),
        ("versions.tf", &entry),
    ]);
    let declarations = BTreeMap::from([("a".to_owned(), Declaration::default())]);

    let changes = edits(&module, &declarations);

    assert_eq!(changes.len(), 1);
    assert_eq!(changes[0].source.path.name(), "override.tf");
}

#[test]
fn an_entry_that_a_json_file_overrides_cannot_be_written() {
    let json = r#"{"terraform": {"required_providers": {"a": "2"}}}"#;
    let module = Module::of(&[
        ("override.tf.json", json),
        ("versions.tf", &file_with("    a = \"1\"\n")),
    ]);

    assert!(!is_possible(&module, "a"));
}
