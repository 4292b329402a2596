//! Reads the files that a module hands to `templatefile()`, or to the template provider.
//!
//! A configuration can name any path, so only a regular file inside the inputs is ever opened. A
//! fetched module reaches nothing but its own package.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use super::loader::Loader;
use crate::config::features::{Evaluation, FeatureUse, TemplateBase, TemplateCall};
use crate::config::module::Module;
use crate::config::template_provider;
use crate::model::policy::Need;
use crate::value::path::FilePath;
use crate::value::source::Source;

/// The files that a module is known to read as templates, and the uses of changed features in them.
#[derive(Default)]
pub struct Templates {
    pub paths: Vec<FilePath>,
    pub features: Vec<FeatureUse>,
}

impl Loader<'_> {
    /// `top_dir` is the root module's folder.
    pub fn templates(&self, module: &Module, top_dir: &FilePath) -> Templates {
        let mut templates = Templates::default();
        let mut seen = HashSet::new();

        for call in module.files.iter().flat_map(|file| &file.template_calls) {
            let Some(path) = self.template_path(call, module, top_dir) else {
                continue;
            };
            templates.paths.push(path.clone());
            let Some(source) = self.files.read(&path) else {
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
                templates.features.push(FeatureUse {
                    evaluation: found.evaluation.inside(&call.evaluation),
                    ..found.clone()
                });
            }
        }
        templates
    }

    /// The files that the module's `template_file` blocks read, by the block's name.
    pub fn provider_templates(
        &self,
        module: &Module,
        top_dir: &FilePath,
    ) -> BTreeMap<String, Arc<Source>> {
        let mut templates = BTreeMap::new();
        if !self.policy.needs.contains(&Need::TemplateMigration) {
            return templates;
        }

        for (name, call) in template_provider::template_paths(module) {
            if let Some(path) = self.template_path(&call, module, top_dir)
                && let Some(source) = self.files.read(&path)
            {
                templates.insert(name, source);
            }
        }
        templates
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
