//! Writes sources and constraints into a module's `required_providers`.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use super::file::{ConfigFile, Requirement};
use super::module::Module;
use crate::value::edit::Edit;
use crate::value::source::{Encoding, Source};
use crate::value::words::join;

/// What to add to the entry of one local name.
#[derive(Clone, Default)]
pub struct Declaration {
    pub source: Option<String>,
    /// Constraints as they were written, without quotes.
    pub versions: Vec<String>,
}

const NEW_FILE: &str = "versions.tf";

/// Whether the entry for `name` would go into a file that is safe to edit: not JSON, which is
/// usually generated, and not a link, which other modules share. Where the tools read different
/// files, no one place is right for both.
pub fn is_possible(module: &Module, name: &str) -> bool {
    let editable = |file: &ConfigFile| {
        !file.is_json() && !file.is_link && file.source.encoding != Encoding::Utf16
    };
    let entry = module
        .providers
        .get(name)
        .and_then(|local| local.requirement.as_ref());
    let home = match entry {
        Some(entry) => module
            .files
            .iter()
            .find(|file| Arc::ptr_eq(&file.source, &entry.span.source)),
        None => home(module),
    };
    module.is_complete() && !module.has_variants && home.is_none_or(|file| editable(file))
}

/// The file that gets new entries, if there is one. A module may have one `required_providers` only.
fn home(module: &Module) -> Option<&Arc<ConfigFile>> {
    let ordinary = || module.files.iter().filter(|file| !file.is_override);
    let plain = |file: &&Arc<ConfigFile>| file.source.path.name().ends_with(".tf") && !file.is_link;
    (ordinary().find(|file| !file.requirement_blocks.is_empty()))
        .or_else(|| ordinary().find(|file| file.source.path.name() == NEW_FILE))
        .or_else(|| {
            ordinary()
                .filter(plain)
                .find(|file| !file.settings_blocks.is_empty())
        })
}

pub fn edits(
    module: &Module,
    declarations: &BTreeMap<String, Declaration>,
) -> Vec<(Arc<Source>, Vec<Edit>)> {
    let mut changes = Vec::new();
    let mut lines = Vec::new();
    for (name, declaration) in declarations {
        match module
            .providers
            .get(name)
            .and_then(|local| local.requirement.as_ref())
        {
            Some(entry) => {
                changes.push((Arc::clone(&entry.span.source), amend(entry, declaration)))
            }
            None => lines.extend(nested(&format!("{name} ="), fields(declaration, None))),
        }
    }
    if lines.is_empty() {
        return changes;
    }
    let source = home(module).map_or_else(
        || Source::new(module.dir.join(NEW_FILE), Vec::new()),
        |file| Arc::clone(&file.source),
    );
    let blocks = home(module)
        .map(|file| {
            (
                file.requirement_blocks.first(),
                file.settings_blocks.first(),
            )
        })
        .unwrap_or_default();
    let edits = match blocks {
        (Some(block), _) => append(&source, block, &lines),
        (None, Some(block)) => append(&source, block, &nested("required_providers", lines)),
        (None, None) => {
            let newline = source.newline();
            let gap = newline.repeat(if source.text.is_empty() {
                0
            } else {
                2 - usize::from(source.text.ends_with('\n'))
            });
            let block = nested("terraform", nested("required_providers", lines)).join(newline);
            vec![Edit::insert(
                source.text.len(),
                format!("{gap}{block}{newline}"),
            )]
        }
    };
    changes.push((source, edits));
    changes
}

fn nested(head: &str, lines: Vec<String>) -> Vec<String> {
    let inner = lines.into_iter().map(|line| format!("  {line}"));
    [format!("{head} {{")]
        .into_iter()
        .chain(inner)
        .chain(["}".to_owned()])
        .collect()
}

/// The lines of an entry, aligned as `terraform fmt` aligns them.
fn fields(declaration: &Declaration, existing: Option<&str>) -> Vec<String> {
    let version = versions(existing, declaration);
    let pad = if version.is_some() { " " } else { "" };
    let source = declaration
        .source
        .iter()
        .map(|source| format!("source {pad}= \"{source}\""));
    source
        .chain(version.map(|version| format!("version = {version}")))
        .collect()
}

/// One quoted string with the constraint that is there and those to be added.
fn versions(existing: Option<&str>, declaration: &Declaration) -> Option<String> {
    let mut terms: Vec<&str> = existing
        .map(|text| text.trim_matches('"'))
        .into_iter()
        .collect();
    for version in &declaration.versions {
        if !terms.contains(&version.as_str()) {
            terms.push(version);
        }
    }
    (!terms.is_empty()).then(|| format!("\"{}\"", terms.join(", ")))
}

fn amend(entry: &Requirement, declaration: &Declaration) -> Vec<Edit> {
    let file = &entry.span.source;
    let existing = entry.version.as_ref().map(|version| &version.span);
    let (newline, indent) = (file.newline(), file.indent(entry.value.start));
    if !entry.is_object {
        let lines = nested("", fields(declaration, existing.map(|span| span.text())));
        return vec![Edit::replace(
            entry.value.clone(),
            lines.join(&format!("{newline}{indent}")).trim_start(),
        )];
    }
    let mut edits = Vec::new();
    let mut added = Declaration {
        source: declaration
            .source
            .clone()
            .filter(|_| entry.source.is_none()),
        versions: Vec::new(),
    };
    match existing {
        Some(span) => edits.extend(
            versions(Some(span.text()), declaration)
                .map(|all| Edit::replace(span.range.clone(), all)),
        ),
        None => added.versions.clone_from(&declaration.versions),
    }
    let inside = &file.text[entry.value.start + 1..entry.value.end];
    for field in fields(&added, None) {
        edits.push(match inside.find(newline) {
            Some(line_end) if inside[..line_end].trim().is_empty() => {
                let field = if existing.is_some() {
                    field.replace("source =", "source  =")
                } else {
                    field
                };
                Edit::insert(
                    entry.value.start + 1 + line_end,
                    format!("{newline}{indent}  {field}"),
                )
            }
            _ => Edit::insert(entry.value.start + 1, format!(" {field},")),
        });
    }
    edits
}

/// Adds lines at the end of a block, and opens up a block that stands on one line.
fn append(source: &Source, block: &Range<usize>, lines: &[String]) -> Vec<Edit> {
    let (text, newline, indent) = (&source.text, source.newline(), source.indent(block.start));
    let added = join(
        lines
            .iter()
            .map(|line| format!("{indent}  {line}{newline}")),
        "",
    );
    let close = block.end - 1;
    if let Some(line) = source
        .whole_lines(close..close)
        .or_else(|| source.whole_lines(close..block.end))
    {
        return vec![Edit::insert(line.start, added)];
    }
    let open = block.start + text[block.clone()].find('{').map_or(0, |at| at + 1);
    let old = match text[open..close].trim() {
        "" => String::new(),
        inside => format!("{indent}  {inside}{newline}"),
    };
    vec![Edit::replace(
        open..close,
        format!("{newline}{old}{added}{indent}"),
    )]
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::value::edit;

    fn declared(text: &str, versions: &[&str]) -> String {
        let declaration = Declaration {
            source: Some("acme/a".into()),
            versions: versions.iter().map(|v| v.to_string()).collect(),
        };
        let (source, edits) = edits(
            &Module::of(&[("main.tf", text)]),
            &[("a".to_owned(), declaration)].into(),
        )
        .remove(0);
        edit::apply(&source.text, edits)
    }

    fn within(entries: &str) -> String {
        format!("terraform {{\n  required_providers {{\n{entries}  }}\n}}\n")
    }

    #[test]
    fn an_entry_is_written_into_whatever_is_there() {
        let expected = within("    a = {\n      source = \"acme/a\"\n    }\n");
        for text in [
            "",
            "terraform {}\n",
            "terraform {\n}\n",
            "terraform {\n  required_providers {}\n}\n",
            &within(""),
        ] {
            assert_eq!(declared(text, &[]), expected, "{text}");
        }
        assert_eq!(
            declared(&within("").replace('\n', "\r\n"), &[]),
            expected.replace('\n', "\r\n")
        );
    }

    #[test]
    fn constraints_are_kept_and_joined() {
        let expected = |version| {
            within(&format!(
                "    a = {{\n      source  = \"acme/a\"\n      version = \"{version}\"\n    }}\n"
            ))
        };
        assert_eq!(
            declared(&within("    a = \"~> 1.0\"\n"), &[]),
            expected("~> 1.0")
        );
        assert_eq!(
            declared(
                &within("    a = {\n      version = \"~> 1.0\"\n    }\n"),
                &["!= 1.2"]
            ),
            expected("~> 1.0, != 1.2")
        );
        assert_eq!(
            declared(&within("    a = { version = \"1\" }\n"), &["1"]),
            within("    a = { source = \"acme/a\", version = \"1\" }\n")
        );
    }
}
