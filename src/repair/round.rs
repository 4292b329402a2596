//! Merges the fixes of one diagnosis into new texts for the files that they change.
//!
//! A fix is taken whole or not at all. One that overlaps an earlier fix, or would leave a file that
//! no longer parses, is left out. The rules then run on the result and may offer it again.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::plan::TextChange;
use crate::config::declare::{self, Declaration, SourceEdits};
use crate::config::module::Module;
use crate::lockfile::change::{self, LockChange};
use crate::model::fix::{Fix, Step};
use crate::syntax::view::SyntaxTree;
use crate::value::edit::{self, Edit};
use crate::value::path::FilePath;
use crate::value::release::Tool;
use crate::value::source::Source;

/// The fixes that were taken, and what they make of the text files.
pub struct Round<'a> {
    pub fixes: Vec<&'a Fix>,
    pub texts: Vec<TextChange>,
    /// For each module's folder, the files that its new declarations go into.
    declared_in: BTreeMap<FilePath, Vec<FilePath>>,
}

impl<'a> Round<'a> {
    pub fn merge(mut offered: Vec<&'a Fix>) -> Self {
        // Some conflicts only show once everything is merged. Each attempt leaves out at least one more fix.
        loop {
            let mut merged = Merged::default();
            let mut fixes = Vec::new();
            for &fix in &offered {
                if !merged.overlaps(fix) {
                    merged.add(fix);
                    fixes.push(fix);
                }
            }

            let result = merged.finish();
            let round = Self {
                fixes,
                texts: result.texts,
                declared_in: result.declared_in,
            };
            if result.rejected.is_empty() {
                return round;
            }
            offered.retain(|fix| !round.touches(fix, &result.rejected));
        }
    }

    /// The files that a fix writes, in the order of its steps.
    pub fn files_of(&self, fix: &Fix) -> Vec<FilePath> {
        let mut files = Vec::new();
        for step in &fix.steps {
            match step {
                Step::Declare { module, .. } => files.extend(
                    self.declared_in
                        .get(&module.dir)
                        .into_iter()
                        .flatten()
                        .cloned(),
                ),
                _ => files.push(step.path().clone()),
            }
        }
        files
    }

    fn touches(&self, fix: &Fix, paths: &BTreeSet<FilePath>) -> bool {
        fix.steps.iter().any(|step| paths.contains(step.path()))
            || self.files_of(fix).iter().any(|file| paths.contains(file))
    }
}

/// The steps of several fixes, by what they change.
#[derive(Default)]
struct Merged<'a> {
    files: BTreeMap<FilePath, FileEdits>,
    modules: BTreeMap<&'a FilePath, ModuleDeclarations<'a>>,
    locks: BTreeMap<&'a FilePath, LockChanges<'a>>,
}

struct FileEdits {
    source: Arc<Source>,
    edits: Vec<Edit>,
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
struct MergeResult {
    texts: Vec<TextChange>,
    declared_in: BTreeMap<FilePath, Vec<FilePath>>,
    /// The files, and the folders of modules, whose changes cannot be made as they were merged.
    rejected: BTreeSet<FilePath>,
}

impl<'a> Merged<'a> {
    fn overlaps(&self, fix: &Fix) -> bool {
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

    fn add(&mut self, fix: &'a Fix) {
        for step in &fix.steps {
            match step {
                Step::Edit { source, edits } => {
                    self.file(source).edits.extend(edits.iter().cloned())
                }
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
        if merged.source.is_none() {
            merged.source.clone_from(&declaration.source);
        }
        merged.versions.extend(declaration.versions.iter().cloned());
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

    fn finish(mut self) -> MergeResult {
        let mut result = MergeResult::default();

        for (dir, declarations) in std::mem::take(&mut self.modules) {
            for SourceEdits { source, edits } in
                declare::edits(declarations.module, &declarations.by_name)
            {
                if self.overlaps_in(&source, &edits) {
                    result.rejected.insert(dir.clone());
                    continue;
                }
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
                None => {
                    result.rejected.insert(path);
                }
            }
        }

        result
            .texts
            .extend(self.locks.into_values().map(LockChanges::apply));
        result
    }
}

impl FileEdits {
    /// None if the edits would cost the file its syntax.
    fn apply(self) -> Option<TextChange> {
        let text = edit::apply(&self.source.text, self.edits);
        let bytes = if self.as_plain_utf8 {
            text.into_bytes()
        } else {
            self.source.encode(&text)
        };
        let after = Source::new(self.source.path.clone(), bytes);

        let breaks_syntax =
            SyntaxTree::parse(&after).is_err() && SyntaxTree::parse(&self.source).is_ok();
        (!breaks_syntax).then_some(TextChange {
            before: self.source,
            after,
        })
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
