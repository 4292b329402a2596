//! The edits that rewrite some blocks of a module, and every reference to them.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::block::{CLOUD_INIT, Form, TemplateBlock};
use super::local_value::{LocalValue, Unmarked};
use super::references;
use crate::config::declare::SourceEdits;
use crate::config::index::BlockAddress;
use crate::config::module::Module;
use crate::value::edit::Edit;
use crate::value::path::FilePath;
use crate::value::source::Source;

/// A block that is to be rewritten.
pub struct Rewrite<'a> {
    pub block: &'a TemplateBlock,
    pub form: &'a Form,
    /// Whether its template is a file that holds one placeholder and no text.
    pub is_bare_file: bool,
    pub unmarked: Unmarked,
}

/// A rewrite, with the name of the local value that it makes.
struct Named<'a> {
    rewrite: &'a Rewrite<'a>,
    name: String,
}

pub fn edits(module: &Module, rewrites: &[Rewrite]) -> Vec<SourceEdits> {
    if rewrites.is_empty() {
        return Vec::new();
    }
    let named = with_free_names(module, rewrites);

    let mut by_file: HashMap<&FilePath, Vec<&Named>> = HashMap::new();
    let mut by_address = HashMap::new();
    for named in &named {
        let TemplateBlock { span, address, .. } = named.rewrite.block;
        by_file.entry(&span.source.path).or_default().push(named);
        by_address.insert((&*address.kind, &*address.name), named);
    }

    let mut all = Vec::new();
    let sources = module.files.iter().map(|file| &file.source);
    for source in sources.filter(|source| source.text.contains("template_")) {
        let mut edits = reference_edits(source, &by_address);
        for Named { rewrite, name } in by_file.get(&source.path).into_iter().flatten() {
            rewrite_block(rewrite, name, &mut edits);
        }

        if !edits.is_empty() {
            let source = Arc::clone(source);
            all.push(SourceEdits { source, edits });
        }
    }
    all
}

/// A local value gets the name of its block, unless that is taken.
fn with_free_names<'a>(module: &Module, rewrites: &'a [Rewrite]) -> Vec<Named<'a>> {
    let index = module.index().of_files_mentioning(&["locals"]);
    let mut taken: HashSet<BlockAddress> =
        index.blocks().map(|block| block.address.clone()).collect();

    let mut named = Vec::new();
    for rewrite in rewrites {
        let mut name = rewrite.block.address.name.to_string();
        if matches!(rewrite.form, Form::Text { .. }) {
            while !taken.insert(BlockAddress::Local(name.clone())) {
                name += "_rendered";
            }
        }
        named.push(Named { rewrite, name });
    }
    named
}

fn reference_edits(source: &Source, by_address: &HashMap<(&str, &str), &Named>) -> Vec<Edit> {
    let mut edits = Vec::new();

    for reference in references::find(&references::code_tokens(&source.text)) {
        let Some(&Named { rewrite, name }) = by_address.get(&(reference.kind, reference.name))
        else {
            continue;
        };

        match rewrite.form {
            Form::CloudInit(_) => edits.push(Edit::replace(reference.kind_range, CLOUD_INIT)),
            Form::Text { rendering, .. } => {
                let local = format!("local.{name}");
                let of_reference = reference.edits(&source.text, &local, &rendering.repetition);
                edits.extend(of_reference.expect("the references were checked"));
            }
        }
    }
    edits
}

/// Adds the edit of the block itself. One that replaces the block takes in the edits inside it.
fn rewrite_block(rewrite: &Rewrite, name: &str, edits: &mut Vec<Edit>) {
    let edit = match rewrite.form {
        Form::CloudInit(label) => Edit::replace(label.clone(), format!("\"{CLOUD_INIT}\"")),
        Form::Text { range, rendering } => {
            let inner = edits.extract_if(.., |edit| range.contains(&edit.range.start));
            let value = LocalValue {
                name,
                source: &rewrite.block.span.source,
                block: range,
                rendering,
                is_bare_file: rewrite.is_bare_file,
                unmarked: rewrite.unmarked,
            };
            value.edit(inner.collect())
        }
    };
    edits.push(edit);
}
