//! Merges the steps of several fixes into new texts for the files that they change.
//!
//! Every edit of a text passes through here. No text comes out with worse syntax than it had, and
//! configuration that was formatted comes out formatted.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use super::plan::TextChange;
use crate::config::declare::{self, Declaration, SourceEdits};
use crate::config::module::Module;
use crate::lockfile::change::{self, LockChange};
use crate::model::fix::{Fix, Step};
use crate::syntax::format;
use crate::syntax::grammar::{self, Verdict};
use crate::value::edit::{self, Edit};
use crate::value::path::FilePath;
use crate::value::release::Tool;
use crate::value::source::Source;

/// The steps of several fixes, by what they change.
#[derive(Default)]
pub struct Merged<'a> {
    files: BTreeMap<FilePath, FileEdits>,
    modules: BTreeMap<&'a FilePath, ModuleDeclarations<'a>>,
    locks: BTreeMap<&'a FilePath, LockChanges<'a>>,
}

struct FileEdits {
    source: Arc<Source>,
    edits: Vec<Edit>,
    appended: HashSet<Vec<String>>,
    as_plain_utf8: bool,
}

struct ModuleDeclarations<'a> {
    module: &'a Module,
    by_name: BTreeMap<String, Declaration>,
}

struct LockChanges<'a> {
    source: &'a Arc<Source>,
    tool: Tool,
    changes: Vec<LockChange>,
}

#[derive(Default)]
pub struct MergeResult {
    pub texts: Vec<TextChange>,
    /// For each module's folder, the files that its new declarations go into.
    pub declared_in: BTreeMap<FilePath, Vec<FilePath>>,
    /// The files whose edits overlap, or give a text that Terraform could not parse.
    pub spoilt: Vec<FilePath>,
}

impl<'a> Merged<'a> {
    /// Whether an edit of `fix` overlaps one that was added. Declarations are not edits yet.
    pub fn overlaps(&self, fix: &Fix) -> bool {
        fix.steps.iter().any(
            |step| matches!(step, Step::Edit { source, edits } if self.overlaps_in(source, edits)),
        )
    }

    fn overlaps_in(&self, source: &Source, edits: &[Edit]) -> bool {
        let Some(file) = self.files.get(&source.path) else {
            return false;
        };
        edits
            .iter()
            .any(|edit| file.edits.iter().any(|earlier| earlier.overlaps(edit)))
    }

    pub fn add(&mut self, fix: &'a Fix) {
        for step in &fix.steps {
            match step {
                Step::Edit { source, edits } => {
                    self.file(source).edits.extend(edits.iter().cloned())
                }
                Step::Append { source, blocks, .. } => self.file(source).append(blocks),
                Step::Reencode(source) => self.file(source).as_plain_utf8 = true,
                Step::Declare {
                    module,
                    name,
                    declaration,
                } => self.declare(module, name, declaration),
                Step::Lock {
                    source,
                    tool,
                    changes,
                } => self.change_lock(source, *tool, changes),
                // These change no text. The planner takes them from the fixes that were accepted.
                Step::State { .. } | Step::MakeExecutable { .. } => {}
            }
        }
    }

    fn file(&mut self, source: &Arc<Source>) -> &mut FileEdits {
        self.files
            .entry(source.path.clone())
            .or_insert_with(|| FileEdits {
                source: Arc::clone(source),
                edits: Vec::new(),
                appended: HashSet::new(),
                as_plain_utf8: false,
            })
    }

    fn declare(&mut self, module: &'a Module, name: &str, declaration: &Declaration) {
        let declarations = self
            .modules
            .entry(&module.dir)
            .or_insert_with(|| ModuleDeclarations {
                module,
                by_name: BTreeMap::new(),
            });

        let merged = declarations.by_name.entry(name.to_owned()).or_default();
        merged.join(declaration);
    }

    fn change_lock(&mut self, source: &'a Arc<Source>, tool: Tool, changes: &[LockChange]) {
        let lock = self
            .locks
            .entry(&source.path)
            .or_insert_with(|| LockChanges {
                source,
                tool,
                changes: Vec::new(),
            });

        // Every fix to a lock file also brings its other entries up to date, so many changes repeat.
        for change in changes {
            if !lock.changes.contains(change) {
                lock.changes.push(change.clone());
            }
        }
    }

    pub fn finish(mut self) -> MergeResult {
        let mut result = MergeResult::default();

        for (dir, declarations) in std::mem::take(&mut self.modules) {
            for SourceEdits { source, edits } in
                declare::edits(declarations.module, &declarations.by_name)
            {
                result
                    .declared_in
                    .entry(dir.clone())
                    .or_default()
                    .push(source.path.clone());
                self.file(&source).edits.extend(edits);
            }
        }

        for (path, file) in self.files {
            match file.apply() {
                Some(text) => result.texts.push(text),
                None => result.spoilt.push(path),
            }
        }

        result
            .texts
            .extend(self.locks.into_values().map(LockChanges::apply));
        result
    }
}

impl FileEdits {
    fn append(&mut self, blocks: &[Vec<String>]) {
        let (text, newline) = (&self.source.text, self.source.newline());

        for block in blocks {
            let gap = match (self.appended.is_empty(), text.chars().next_back()) {
                (true, None) => String::new(),
                (true, Some(last)) if last != '\n' => newline.repeat(2),
                _ => newline.to_owned(),
            };
            if self.appended.insert(block.clone()) {
                self.edits.push(Edit::insert(
                    text.len(),
                    gap + &self.source.lines_of("", block),
                ));
            }
        }
    }
    /// None if the edits overlap, or would cost the file its syntax.
    fn apply(mut self) -> Option<TextChange> {
        edit::sort(&mut self.edits);
        if edit::any_overlap(&self.edits) {
            return None;
        }

        let before = &self.source;
        let mut after = self.with_text(edit::apply(&before.text, self.edits.clone()));
        let syntax = grammar::judge(&after);
        if syntax != Verdict::Accepted && syntax < grammar::judge(before) {
            return None;
        }

        if syntax == Verdict::Accepted && format::applies_to(before.path.name()) {
            let text = format::keep_formatted(&before.text, &self.edits, &after.text);
            after = self.with_text(text);
        }
        Some(TextChange {
            before: self.source,
            after,
        })
    }

    /// The file as it would be stored with this text.
    fn with_text(&self, text: String) -> Arc<Source> {
        let bytes = if self.as_plain_utf8 {
            text.into_bytes()
        } else {
            self.source.encode(&text)
        };
        Source::new(self.source.path.clone(), bytes)
    }
}

impl LockChanges<'_> {
    fn apply(self) -> TextChange {
        let text = change::apply(self.source, &self.changes, self.tool);
        TextChange {
            before: Arc::clone(self.source),
            after: Source::new(self.source.path.clone(), self.source.encode(&text)),
        }
    }
}
