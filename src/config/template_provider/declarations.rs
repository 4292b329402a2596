//! Takes the provider's `provider` blocks and `required_providers` entries out of a module.
//!
//! A block that is left with nothing in it goes too.

use std::ops::Range;
use std::sync::Arc;

use super::placeholders::Reason;
use crate::config::declare::SourceEdits;
use crate::config::file::ConfigFile;
use crate::config::module::Module;
use crate::syntax::tokens::{Kind, tokenize};
use crate::syntax::view::SyntaxTree;
use crate::value::edit::Edit;
use crate::value::source::Source;

const CLOUD_INIT_ENTRY: [&str; 3] = ["cloudinit = {", "  source = \"hashicorp/cloudinit\"", "}"];

/// `names` are the provider's local names.
pub fn can_remove_declarations(module: &Module, names: &[&str]) -> Result<(), Reason> {
    if module.has_variants {
        return Err(format!("{} has files that only OpenTofu reads", module.dir));
    }

    for file in declaring_files(module, names) {
        if file.is_json() || file.source.path.is_generated() {
            return Err(format!(
                "it is declared in {}, which is not edited",
                file.source.path
            ));
        }
    }
    Ok(())
}

/// With `adds_cloud_init`, the cloudinit provider takes the place of an entry that gives a source.
pub fn remove_declarations(
    module: &Module,
    names: &[&str],
    adds_cloud_init: bool,
) -> Vec<SourceEdits> {
    let is_declared = module
        .providers
        .get("cloudinit")
        .is_some_and(|local| local.requirement.is_some());
    let mut lacks_entry = adds_cloud_init && !is_declared;
    let mut all = Vec::new();

    for file in declaring_files(module, names) {
        let source = &file.source;
        let mut edits = Vec::new();
        let mut removed = provider_blocks(source, names);

        for entry in file
            .requirements
            .iter()
            .filter(|entry| names.contains(&&*entry.name))
        {
            let range = entry.span.range.start..entry.value.end;
            if lacks_entry && entry.source.is_some() && !file.is_override {
                edits.push(cloud_init_entry(source, range));
                lacks_entry = false;
            } else {
                removed.push(with_emptied_blocks(file, range));
            }
        }

        edits.extend(deletions(source, removed));
        let source = Arc::clone(source);
        all.push(SourceEdits { source, edits });
    }
    all
}

pub fn declaring_files<'a>(module: &'a Module, names: &[&str]) -> Vec<&'a ConfigFile> {
    let files = module.files.iter().map(Arc::as_ref);
    files.filter(|file| declares(file, names)).collect()
}

fn declares(file: &ConfigFile, names: &[&str]) -> bool {
    let in_blocks = file.provider_blocks.iter().map(|block| &*block.name);
    let in_entries = file.requirements.iter().map(|entry| &*entry.name);
    in_blocks
        .chain(in_entries)
        .any(|name| names.contains(&name))
}

fn provider_blocks(source: &Source, names: &[&str]) -> Vec<Range<usize>> {
    let Ok(tree) = SyntaxTree::parse(source) else {
        return Vec::new();
    };

    let blocks = tree.body().blocks("provider", 1).into_iter();
    blocks
        .filter(|block| names.contains(&block.labels[0]))
        .map(|block| block.range)
        .collect()
}

fn cloud_init_entry(source: &Source, range: Range<usize>) -> Edit {
    if !source.text[range.clone()].contains('\n') {
        return Edit::replace(range, CLOUD_INIT_ENTRY.map(str::trim).join(" "));
    }

    let separator = format!("{}{}", source.newline(), source.indent(range.start));
    Edit::replace(range, CLOUD_INIT_ENTRY.join(&separator))
}

/// `range`, widened to each block around it that holds nothing else, not even a comment.
fn with_emptied_blocks(file: &ConfigFile, mut range: Range<usize>) -> Range<usize> {
    let text = &file.source.text;

    for block in file.requirement_blocks.iter().chain(&file.terraform_blocks) {
        if block.contains(&range.start) {
            let rest = [&text[block.start..range.start], &text[range.end..block.end]].concat();
            let tokens = tokenize(&rest);

            // What is left is the block's type and its two braces.
            if tokens
                .iter()
                .filter(|token| token.kind != Kind::Newline)
                .count()
                == 3
            {
                range = block.clone();
            }
        }
    }
    range
}

/// The edits that delete `ranges`, with the blank lines that set them apart.
fn deletions(source: &Source, mut ranges: Vec<Range<usize>>) -> Vec<Edit> {
    ranges.sort_by_key(|range| range.start);
    ranges.dedup_by(|later, earlier| {
        let are_neighbours = source.text[earlier.end..later.start].trim().is_empty();
        if are_neighbours {
            earlier.end = later.end;
        }
        are_neighbours
    });

    let lines = ranges.into_iter().map(|range| source.removal(range));
    lines
        .map(|lines| Edit::delete(with_blank_line(source, lines)))
        .collect()
}

fn with_blank_line(source: &Source, lines: Range<usize>) -> Range<usize> {
    let newline = source.newline();
    let (before, after) = (&source.text[..lines.start], &source.text[lines.end..]);

    let is_first = before.trim().is_empty() || before.trim_end().ends_with('{');
    let is_last = after.trim().is_empty() || after.trim_start().starts_with('}');
    let has_blank_before = before.ends_with(&newline.repeat(2));

    if after.starts_with(newline) && (is_first || has_blank_before) {
        lines.start..lines.end + newline.len()
    } else if has_blank_before && is_last {
        lines.start - newline.len()..lines.end
    } else {
        lines
    }
}
