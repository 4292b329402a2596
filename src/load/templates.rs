//! Reads the files that a module hands to `templatefile()`.
//!
//! A configuration can name any path, so only a regular file inside the inputs is ever opened. A
//! fetched module reaches nothing but its own package.

use std::collections::HashSet;

use super::loader::Loader;
use crate::config::features::{Evaluation, FeatureUse, TemplateBase, TemplateCall};
use crate::config::module::Module;
use crate::value::path::FilePath;

impl Loader<'_> {
    /// The uses of changed features in a module's templates. `top_dir` is the root module's folder.
    pub fn template_features(&self, module: &Module, top_dir: &FilePath) -> Vec<FeatureUse> {
        let mut uses = Vec::new();
        let mut seen = HashSet::new();

        for call in module.files.iter().flat_map(|file| &file.template_calls) {
            let source = self
                .template_path(call, module, top_dir)
                .and_then(|path| self.files.read(&path));
            let Some(source) = source else {
                continue;
            };

            // Calls that are evaluated alike give the same findings.
            let Evaluation {
                guard,
                is_caught,
                is_in_branch,
                ..
            } = call.evaluation;
            if !seen.insert((source.path.clone(), guard, is_caught, is_in_branch)) {
                continue;
            }

            for found in self.shared.parsed.template(&source).iter() {
                uses.push(FeatureUse {
                    evaluation: found.evaluation.inside(&call.evaluation),
                    ..found.clone()
                });
            }
        }
        uses
    }

    /// The templates that a module is known to read, whatever is in them.
    pub fn template_paths(&self, module: &Module, top_dir: &FilePath) -> Vec<FilePath> {
        let calls = module.files.iter().flat_map(|file| &file.template_calls);
        calls
            .filter_map(|call| self.template_path(call, module, top_dir))
            .collect()
    }

    fn template_path(
        &self,
        call: &TemplateCall,
        module: &Module,
        top_dir: &FilePath,
    ) -> Option<FilePath> {
        let base = match call.base {
            TemplateBase::Module => &module.dir,
            TemplateBase::Root => top_dir,
        };
        if module.dir.is_fetched() && !base.is_fetched() {
            return None;
        }

        let path = self.files.disk.resolve_file(base, &call.path)?;
        if path.is_fetched() {
            return Some(path);
        }

        let mut inputs = self.policy.scope.inputs.iter();
        inputs
            .any(|input| path.real().starts_with(input))
            .then_some(path)
    }
}
