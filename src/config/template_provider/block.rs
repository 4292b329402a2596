//! Finds the blocks of a module that need the provider, and says which have a form that can be rewritten.
//!
//! Only what the module's own files show is judged here. Whether a template file is a plain one, and
//! whether a value is sensitive, can differ from root to root.

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;

use hcl::edit::structure::{Block, Body};

use super::local_value;
use super::placeholders::Reason;
use super::references::{self, DataReference};
use super::rendering::{Rendering, Repetition};
use crate::config::file::{ConfigFile, ResourceBlock};
use crate::config::module::Module;
use crate::config::names::is_identifier_char;
use crate::syntax::eval::Value;
use crate::syntax::view::{Expr, SyntaxTree};
use crate::syntax::{comments, range_of};
use crate::value::addr::{Mode, Provider, ResourceAddr};
use crate::value::release::Tool;
use crate::value::source::Span;

const TEMPLATE_FILE: &str = "template_file";
const TEMPLATE_CLOUD_INIT: &str = "template_cloudinit_config";
/// The data source that takes the place of `template_cloudinit_config`.
pub const CLOUD_INIT: &str = "cloudinit_config";

pub struct TemplateBlock {
    pub address: ResourceAddr,
    /// Its type and labels.
    pub span: Span,
    pub form: Result<Form, Reason>,
}

pub enum Form {
    /// A `template_file`, which becomes a local value.
    Text {
        /// The whole block.
        range: Range<usize>,
        rendering: Rendering,
    },
    /// A `template_cloudinit_config`, with the range of that label.
    CloudInit(Range<usize>),
}

/// The names by which a module knows `hashicorp/template`.
pub fn local_names(module: &Module, tool: Tool) -> Vec<&str> {
    let names = module.providers.keys().map(String::as_str);
    names
        .filter(|name| {
            module
                .provider(name, tool)
                .as_ref()
                .is_some_and(Provider::is_template)
        })
        .collect()
}

fn is_rewritable_type(address: &ResourceAddr) -> bool {
    address.mode == Mode::Data && [TEMPLATE_FILE, TEMPLATE_CLOUD_INIT].contains(&&*address.kind)
}

/// Every block that needs the provider, in the order of the files.
pub fn survey(module: &Module, tool: Tool) -> Vec<TemplateBlock> {
    let names = local_names(module, tool);
    let mut blocks = Vec::new();

    for file in &module.files {
        let mut in_file: Vec<_> = file.resources.iter().collect();
        in_file.retain(|block| names.contains(&module.resources[&block.address].local_name()));
        if in_file.is_empty() {
            continue;
        }

        let tree = SyntaxTree::parse(&file.source);
        for block in in_file {
            let form = check_place(module, file, &block.address, tool).and_then(|()| match &tree {
                Ok(SyntaxTree::Native(body)) => read_form(body, block),
                _ => Err("it is written in JSON".into()),
            });
            blocks.push(TemplateBlock {
                address: block.address.clone(),
                span: block.span.clone(),
                form,
            });
        }
    }

    let mut by_name: HashMap<String, Vec<usize>> = HashMap::new();
    for (index, block) in blocks.iter().enumerate() {
        by_name
            .entry(block.address.name.to_string())
            .or_default()
            .push(index);
    }
    for file in &module.files {
        check_references(file, &mut blocks, &by_name);
    }
    blocks
}

fn check_place(
    module: &Module,
    file: &ConfigFile,
    address: &ResourceAddr,
    tool: Tool,
) -> Result<(), Reason> {
    let all_blocks = module.files.iter().flat_map(|file| &file.resources);
    let successor = ResourceAddr::new(Mode::Data, CLOUD_INIT, &address.name);
    let is_cloud_init = &*address.kind == TEMPLATE_CLOUD_INIT;

    let reason = if address.mode != Mode::Data {
        "it is a resource, which a plan would destroy"
    } else if !is_rewritable_type(address) {
        "nothing takes its place"
    } else if !module.is_complete() {
        "a file of its module was not read, and may use it"
    } else if module.has_variants {
        "its module has files that only OpenTofu reads"
    } else if file.source.path.is_generated() {
        "Terragrunt generates it"
    } else if all_blocks.filter(|block| block.address == *address).count() > 1 {
        "an override file changes it"
    } else if is_cloud_init && module.resources.contains_key(&successor) {
        "a cloudinit_config already has its name"
    } else if is_cloud_init
        && module.provider("cloudinit", tool) != Some(Provider::cloud_init(tool))
    {
        "its module means another provider by the name cloudinit"
    } else {
        return Ok(());
    };
    Err(reason.into())
}

fn read_form(file: &Body, found: &ResourceBlock) -> Result<Form, Reason> {
    let block: &Block = file
        .blocks()
        .find(|block| range_of(&block.ident).start == found.span.range.start)
        .ok_or("it stands in a `check` block")?;

    if &*found.address.kind == TEMPLATE_CLOUD_INIT {
        let arguments = ["count", "for_each", "gzip", "base64_encode"];
        check_contents(&block.body, &arguments, &["part", "dynamic"])?;
        check_content_types(&block.body)?;
        return Ok(Form::CloudInit(range_of(&block.labels[0])));
    }

    check_contents(&block.body, &["count", "for_each", "template", "vars"], &[])?;
    local_value::check_instance_keys(&found.span.source.text[range_of(block)])?;
    Ok(Form::Text {
        range: range_of(block),
        rendering: Rendering::read(&found.span.source, &block.body)?,
    })
}

/// The template provider took an empty `content_type` for the default, and cloudinit refuses one.
fn check_content_types(body: &Body) -> Result<(), Reason> {
    if let Some(argument) = body.get_attribute("content_type") {
        let is_accepted = match Expr::Native(&argument.value).constant() {
            Value::String(text) => !text.is_empty(),
            other => other == Value::Null,
        };
        if !is_accepted {
            return Err(
                "the `content_type` of a part may be empty, which cloudinit refuses".into(),
            );
        }
    }
    body.blocks()
        .try_for_each(|block| check_content_types(&block.body))
}

/// Anything else, such as `depends_on`, has no counterpart or may change when the block is read.
fn check_contents(body: &Body, arguments: &[&str], blocks: &[&str]) -> Result<(), Reason> {
    let mut written_arguments = body.attributes().map(|argument| argument.key.as_str());
    if let Some(name) = written_arguments.find(|name| !arguments.contains(name)) {
        return Err(format!("it has `{name}`"));
    }

    let mut written_blocks = body.blocks().map(|block| block.ident.as_str());
    match written_blocks.find(|name| !blocks.contains(name)) {
        Some(name) => Err(format!("it has a `{name}` block")),
        None => Ok(()),
    }
}

/// Leaves each block that `file` uses in a way that cannot be rewritten.
fn check_references(
    file: &ConfigFile,
    blocks: &mut [TemplateBlock],
    by_name: &HashMap<String, Vec<usize>>,
) {
    let source = &file.source;
    if !source.text.contains("template_") {
        return;
    }

    let tokens = references::code_tokens(&source.text);
    let found = references::find(&tokens);
    let comments = comments::within(&source.text).join("\n");
    let is_editable = !file.is_json()
        && !source.path.is_generated()
        && !["data", "local"]
            .iter()
            .any(|name| references::is_shadowed(&tokens, name));

    let words: BTreeSet<&str> = source.text.split(|c| !is_identifier_char(c)).collect();
    for &index in words
        .into_iter()
        .filter_map(|word| by_name.get(word))
        .flatten()
    {
        let block = &mut blocks[index];
        let Ok(form) = &block.form else {
            continue;
        };

        // This also finds a reference in quotes, as `depends_on` and JSON may have it.
        let mentions = count_mentions(&source.text, &block.address)
            - count_mentions(&comments, &block.address);
        let mut own = found.iter().filter(|reference| block.is_read_by(reference));

        if mentions > 0 && !is_editable {
            block.form = Err(format!("its use in {} cannot be rewritten", source.path));
        } else if mentions > own.clone().count()
            || !own.all(|reference| form.suits(reference, &source.text))
        {
            block.form = Err(format!(
                "{} uses more of it than `rendered` or `id`",
                source.path
            ));
        }
    }
}

/// How often `text` spells the address, and not a longer one.
fn count_mentions(text: &str, address: &ResourceAddr) -> usize {
    let spelled = address.to_string();
    text.match_indices(&spelled)
        .filter(|(at, _)| !text[at + spelled.len()..].starts_with(is_identifier_char))
        .count()
}

impl TemplateBlock {
    fn is_read_by(&self, reference: &DataReference) -> bool {
        *reference.kind == *self.address.kind && *reference.name == *self.address.name
    }

    /// Whether `text`, such as that of a test, spells its address.
    pub fn is_mentioned_in(&self, text: &str) -> bool {
        count_mentions(text, &self.address) > 0
    }
}

impl Form {
    /// Whether it is a `template_file` with `count`.
    pub fn has_count(&self) -> bool {
        matches!(self, Self::Text { rendering, .. } if matches!(rendering.repetition, Repetition::Count(_)))
    }

    fn suits(&self, reference: &DataReference, text: &str) -> bool {
        match self {
            Self::Text { rendering, .. } => {
                reference.edits(text, "", &rendering.repetition).is_some()
            }
            Self::CloudInit(_) => reference.reads_text_or_id(),
        }
    }
}
