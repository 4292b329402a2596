//! Reads the entries of a lock file that has no merge conflict, and finds everything in it that
//! Terraform would refuse.
//!
//! Reading goes on after a problem, so that one scan reports them all. A problem comes with a
//! repair only where no other repair is possible.

use std::fmt::Display;
use std::ops::Range;
use std::sync::Arc;

use hcl::edit::structure::{self, Structure};
use semver::Version;

use super::edits;
use super::file::{EntryLayout, HashItem, LockEntry, LockFile, LockProblem};
use crate::syntax::eval::Value;
use crate::syntax::view::{Attribute, Block};
use crate::syntax::{native, range_of};
use crate::value::addr::{Provider, ProviderSource};
use crate::value::constraint::{Constraint, Dialect, parse_version};
use crate::value::edit::Edit;
use crate::value::hash::PackageHash;
use crate::value::release::Tool;
use crate::value::source::{Encoding, Source};

// The summaries of Terraform's own errors.
const DUPLICATE_ENTRY: &str = "Duplicate provider lock";
const INVALID_ADDRESS: &str = "Invalid provider source address";
const INVALID_CONSTRAINTS: &str = "Invalid provider version constraints";
const INVALID_ENCODING: &str = "Invalid character encoding";
const INVALID_EXPRESSION: &str = "Invalid expression";
const INVALID_HASH: &str = "Invalid provider hash string";
const INVALID_HASH_SET: &str = "Invalid provider hash set";
const INVALID_SYNTAX: &str = "Failed to read dependency lock file";
const INVALID_VERSION: &str = "Invalid provider version number";
const MISSING_ARGUMENT: &str = "Missing required argument";
const NON_NORMALIZED_ADDRESS: &str = "Non-normalized provider source address";
const UNSUPPORTED_ARGUMENT: &str = "Unsupported argument";
const UNSUPPORTED_BLOCK: &str = "Unsupported block type";

const ENTRY_ARGUMENTS: [&str; 3] = ["version", "constraints", "hashes"];

pub fn read(source: Arc<Source>) -> LockFile {
    let parsed = native::parse(&source.text);
    let mut reader = LockFileReader {
        entries: Vec::new(),
        problems: encoding_problem(&source).into_iter().collect(),
        source,
    };

    match parsed {
        Ok(body) => reader.read_body(&body),
        Err(error) => {
            let message = format!("it does not parse: {}", error.message);
            reader.refuse(error.offset..error.offset, &message, INVALID_SYNTAX, None);
        }
    }

    LockFile {
        source: reader.source,
        entries: reader.entries,
        problems: reader.problems,
        conflict: None,
    }
}

/// Terraform reads UTF-8, with or without a byte order mark, but not UTF-16.
pub fn encoding_problem(source: &Arc<Source>) -> Option<LockProblem> {
    (source.encoding == Encoding::Utf16).then(|| LockProblem {
        span: source.span(0..0),
        message: "it is saved as UTF-16".to_owned(),
        terraform_says: INVALID_ENCODING,
        edits: Some(Vec::new()),
    })
}

struct LockFileReader {
    source: Arc<Source>,
    entries: Vec<LockEntry>,
    problems: Vec<LockProblem>,
}

impl LockFileReader {
    fn read_body(&mut self, body: &structure::Body) {
        for item in body {
            match item {
                Structure::Block(block) if is_labelled(block, "provider") => {
                    if let Some(entry) = self.read_entry(block) {
                        self.add_entry(entry);
                    }
                }
                // Terraform accepts `module` blocks and ignores them.
                Structure::Block(block) if is_labelled(block, "module") => {}
                _ => self.refuse_unsupported(item),
            }
        }
    }

    /// Reads a `provider` block. Gives `None` if its address or its version cannot be read.
    fn read_entry(&mut self, native: &structure::Block) -> Option<LockEntry> {
        let block = Block::native(native);
        let provider = self.read_address(&block, range_of(&native.labels[0]))?;

        for item in &native.body {
            if !is_entry_argument(item) {
                self.refuse_unsupported(item);
            }
        }

        let Some(version_argument) = block.body.attribute("version") else {
            let message = format!("{} has no `version`", provider.short());
            self.refuse(block.header, &message, MISSING_ARGUMENT, None);
            return None;
        };
        let hashes_argument = block.body.attribute("hashes");
        let constraints_argument = block.body.attribute("constraints");

        let hash_items = match &hashes_argument {
            Some(argument) => self.read_hashes(argument),
            None => Vec::new(),
        };
        let constraints = match &constraints_argument {
            Some(argument) => self.read_constraints(argument),
            None => String::new(),
        };
        let version = self.read_version(&version_argument)?;

        Some(LockEntry {
            provider,
            version,
            constraints,
            hashes: hash_items.iter().map(|item| item.hash.clone()).collect(),
            header: self.source.span(block.header),
            version_span: self.source.span(version_argument.value.range()),
            layout: EntryLayout {
                block: block.range,
                version: version_argument.range(),
                constraints: constraints_argument.as_ref().map(Attribute::range),
                hashes: hashes_argument.as_ref().map(Attribute::range),
                hash_items,
            },
        })
    }

    /// Adds an entry, or refuses it if its provider is locked already.
    fn add_entry(&mut self, entry: LockEntry) {
        let mut earlier = self.entries.iter();
        let Some(first) = earlier.find(|first| first.provider == entry.provider) else {
            self.entries.push(entry);
            return;
        };

        // Two entries for one version can be merged, unless an earlier problem may be in either.
        let repair = if first.version == entry.version && self.problems.is_empty() {
            let mut merge = edits::add_hashes(&self.source, first, &entry.hashes);
            merge.push(edits::remove_entry(&self.source, &entry));
            Some(merge)
        } else {
            None
        };

        let message = format!(
            "{} is locked twice, at {} and {}",
            entry.provider.short(),
            first.version,
            entry.version
        );
        self.refuse(entry.header.range, &message, DUPLICATE_ENTRY, repair);
    }

    fn read_address(&mut self, block: &Block, label: Range<usize>) -> Option<Provider> {
        let written = block.labels[0];
        let address = match written.parse::<ProviderSource>() {
            Ok(address) => address,
            Err(why) => {
                let message = format!("`{written}` is not a provider address: {why}");
                self.refuse(label, &message, INVALID_ADDRESS, None);
                return None;
            }
        };

        if address.is_legacy() {
            let message = format!("`{written}` is a legacy address, which cannot be locked");
            self.refuse(label, &message, INVALID_ADDRESS, None);
            return None;
        }

        let provider = address.resolve(self.tool());
        if provider.is_builtin() || provider.short() == "builtin/terraform" {
            let message = format!("`{written}` is the built-in provider, which cannot be locked");
            let repair = self.removal(block.range.clone());
            self.refuse(label, &message, INVALID_ADDRESS, Some(repair));
            return None;
        }

        if provider.to_string() != written {
            let message = format!("`{written}` must be written `{provider}`");
            // For a bare name, the namespace `hashicorp` would only be a guess.
            let has_namespace = written.contains('/');
            let repair = has_namespace.then(|| replace_string(label.clone(), &provider));
            self.refuse(label, &message, NON_NORMALIZED_ADDRESS, repair);
        }
        Some(provider)
    }

    /// The tool that wrote the file, going by the comment at its top.
    fn tool(&self) -> Tool {
        if self.source.text.contains("\"tofu init\"") {
            Tool::Tofu
        } else {
            Tool::Terraform
        }
    }

    fn read_version(&mut self, argument: &Attribute) -> Option<Version> {
        let range = argument.value.range();

        // The number 1.10 reads as 1.1, so only a string says for certain which version was meant.
        let Value::String(text) = argument.value.constant() else {
            self.refuse_version(range);
            return None;
        };
        let Some(version) = parse_locked_version(&text) else {
            self.refuse_version(range);
            return None;
        };

        if version.to_string() != text {
            let message = format!("the version `{text}` must be written `{version}`");
            let repair = replace_string(range.clone(), &version);
            self.refuse(range, &message, INVALID_VERSION, Some(repair));
        }
        Some(version)
    }

    /// Checks `constraints`, and returns it as it is written.
    fn read_constraints(&mut self, argument: &Attribute) -> String {
        let text = match argument.value.constant().text() {
            Ok(text) => text,
            Err(why) => {
                self.refuse_constraints(argument, &why.to_string());
                return String::new();
            }
        };
        if text.is_empty() {
            return text;
        }

        match canonical_constraints(&text) {
            Ok(canonical) if canonical == text => {}
            Ok(canonical) => {
                let range = argument.value.range();
                let message = format!("`constraints` must be written `{canonical}`");
                let repair = replace_string(range.clone(), &canonical);
                self.refuse(range, &message, INVALID_CONSTRAINTS, Some(repair));
            }
            Err(why) => self.refuse_constraints(argument, &why),
        }
        text
    }

    fn read_hashes(&mut self, argument: &Attribute) -> Vec<HashItem> {
        let items = argument.value.items().unwrap_or_default();
        if items.is_empty() {
            self.refuse_hashes(argument);
        }

        let mut hash_items = Vec::new();
        for item in items {
            let range = item.range();
            let text = item.constant().text().unwrap_or_default();
            match text.parse::<PackageHash>() {
                Ok(hash) => hash_items.push(HashItem { hash, range }),
                Err(why) => self.refuse(range, why, INVALID_HASH, None),
            }
        }
        hash_items
    }

    fn refuse_version(&mut self, range: Range<usize>) {
        let message = "`version` is not a version number such as \"1.2.3\"";
        self.refuse(range, message, INVALID_VERSION, None);
    }

    /// Terraform never decides anything by `constraints`, so an invalid one can be removed.
    fn refuse_constraints(&mut self, argument: &Attribute, why: &str) {
        let range = argument.value.range();
        let message = format!("`constraints` is invalid: {why}");
        let repair = self.removal(argument.range());
        self.refuse(range, &message, INVALID_CONSTRAINTS, Some(repair));
    }

    /// Refuses a `hashes` that is an empty list, or no list at all.
    fn refuse_hashes(&mut self, argument: &Attribute) {
        let is_list = argument.value.items().is_some();
        let terraform_says = if is_list {
            INVALID_HASH_SET
        } else {
            INVALID_EXPRESSION
        };

        // Removing any other value could lose a hash.
        let holds_nothing = is_list || argument.value.constant() == Value::Null;
        let repair = holds_nothing.then(|| self.removal(argument.range()));

        let message = "`hashes` must be a list of at least one hash, or be left out";
        self.refuse(argument.value.range(), message, terraform_says, repair);
    }

    fn refuse_unsupported(&mut self, item: &Structure) {
        let (name, kind, terraform_says) = match item {
            Structure::Block(block) => (&block.ident, "block", UNSUPPORTED_BLOCK),
            Structure::Attribute(attribute) => (&attribute.key, "argument", UNSUPPORTED_ARGUMENT),
        };

        let message = format!("the {kind} `{}` does not belong here", name.as_str());
        self.refuse(range_of(name), &message, terraform_says, None);
    }

    fn refuse(
        &mut self,
        range: Range<usize>,
        message: &str,
        terraform_says: &'static str,
        repair: Option<Vec<Edit>>,
    ) {
        self.problems.push(LockProblem {
            span: self.source.span(range),
            message: message.to_owned(),
            terraform_says,
            edits: repair,
        });
    }

    /// The repair that removes a block or an argument.
    fn removal(&self, range: Range<usize>) -> Vec<Edit> {
        vec![Edit::delete(self.source.removal(range))]
    }
}

/// The repair that puts `text`, in quotes, in place of a string.
fn replace_string(range: Range<usize>, text: impl Display) -> Vec<Edit> {
    vec![Edit::replace(range, format!("\"{text}\""))]
}

/// Whether a block has this type and exactly one label.
fn is_labelled(block: &structure::Block, block_type: &str) -> bool {
    block.has_ident(block_type) && block.labels.len() == 1
}

fn is_entry_argument(item: &Structure) -> bool {
    item.as_attribute()
        .is_some_and(|attribute| ENTRY_ARGUMENTS.contains(&attribute.key.as_str()))
}

/// Parses a version leniently, but refuses one with a fourth number, which would be lost.
fn parse_locked_version(text: &str) -> Option<Version> {
    let numbers = text.split(['-', '+']).next()?;
    if numbers.split('.').count() > 3 {
        return None;
    }
    parse_version(text)
}

/// The only spelling of a constraint that Terraform accepts in a lock file.
fn canonical_constraints(text: &str) -> Result<String, String> {
    let constraint = Constraint::parse(text, Dialect::Provider)?;
    Ok(Constraint::all(Dialect::Provider, [&constraint]).to_string())
}
