//! Parses one configuration file or test file, and gathers its facts.
//!
//! Parsing never fails: a file that cannot be read has no facts, and says why in `unreadable`.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use super::call::ModuleCall;
use super::core_version::{CoreOrigin, CoreVersion};
use super::output::Output;
use super::provider::{ProviderBlock, Requirement};
use super::remote_state::RemoteState;
use super::resource::{self, ResourceBlock};
use super::variable::Variable;
use crate::config::backend::BackendConfig;
use crate::config::features::{self, FeatureUse, TemplateCall};
use crate::config::index::FileIndex;
use crate::config::mentions::{MentionedNames, NameCollector};
use crate::config::names;
use crate::config::outline::Outline;
use crate::config::reads::{self, Read};
use crate::config::unreadable::Unreadable;
use crate::syntax::view::{Block, Body, SyntaxTree};
use crate::value::source::Source;

/// What one file says. A fact that only one rule needs belongs in the index, not in a field here.
pub struct ConfigFile {
    pub source: Arc<Source>,
    /// Whether it is an override file. This goes by its name in the module's folder, which for a
    /// link may differ from the name of its source.
    pub is_override: bool,
    /// Whether it is a symbolic link, and so may be shared with other modules.
    pub is_link: bool,
    pub unreadable: Option<Unreadable>,
    pub core_versions: Vec<CoreVersion>,
    /// The ranges of its `terraform` blocks.
    pub terraform_blocks: Vec<Range<usize>>,
    /// The ranges of its `required_providers` blocks.
    pub requirement_blocks: Vec<Range<usize>>,
    pub requirements: Vec<Requirement>,
    pub provider_blocks: Vec<ProviderBlock>,
    /// A module shares these two with its files, unless an override file changes one.
    pub resources: Vec<Arc<ResourceBlock>>,
    pub calls: Vec<Arc<ModuleCall>>,
    /// These two are sorted by name.
    pub variables: Vec<Variable>,
    pub outputs: Vec<Output>,
    pub backend: Option<BackendConfig>,
    pub remote_states: Vec<RemoteState>,
    /// Its uses of features that a release changed. Rules read them through `Module::features`.
    pub features: Vec<FeatureUse>,
    pub template_calls: Vec<TemplateCall>,
    /// Whether it has syntax that Terraform 0.11 cannot parse.
    pub has_0_12_syntax: bool,
    /// Its blocks and references. Rules query them through `Module::index`.
    pub index: FileIndex,
    /// Rules read it through `Module::blocks`.
    pub outline: Outline,
    pub mentioned: MentionedNames,
    reads: OnceLock<Vec<Read>>,
}

impl ConfigFile {
    /// A file with no facts in it. `name` is its name in the module's folder.
    pub fn blank(source: Arc<Source>, name: &str) -> Self {
        Self {
            index: FileIndex::new(Arc::clone(&source)),
            outline: Outline::empty(Arc::clone(&source)),
            mentioned: MentionedNames::default(),
            reads: OnceLock::new(),
            source,
            is_override: names::is_override(name),
            is_link: false,
            unreadable: None,
            core_versions: Vec::new(),
            terraform_blocks: Vec::new(),
            requirement_blocks: Vec::new(),
            requirements: Vec::new(),
            provider_blocks: Vec::new(),
            resources: Vec::new(),
            calls: Vec::new(),
            variables: Vec::new(),
            outputs: Vec::new(),
            backend: None,
            remote_states: Vec::new(),
            template_calls: Vec::new(),
            has_0_12_syntax: false,
            features: Vec::new(),
        }
    }

    /// Reads a file. `name` is its name in the module's folder, which tells what kind of file it
    /// is.
    pub fn parse(source: Arc<Source>, name: &str) -> Self {
        let mut file = Self::blank(source, name);
        let tree = match SyntaxTree::parse(&file.source) {
            Ok(tree) => tree,
            Err(error) => {
                file.unreadable = Some(Unreadable::from_syntax(&file.source, error));
                return file;
            }
        };

        if names::is_one_of(name, &names::TESTS) {
            file.read_test(tree.body());
        } else {
            file.read_configuration(tree.body(), name);
        }
        file
    }

    pub fn is_json(&self) -> bool {
        self.source.path.name().ends_with(".json")
    }

    /// The first call parses the file again.
    pub fn reads(&self) -> &[Read] {
        self.reads.get_or_init(|| reads::all_in(&self.source))
    }

    /// Whether any block seems to set an argument of this name. This only searches the text.
    pub fn seems_to_set(&self, name: &str) -> bool {
        let text = &self.source.text;

        text.match_indices(name).any(|(at, _)| {
            let ends_a_longer_name = text[..at].ends_with(names::is_identifier_char);
            let after = text[at + name.len()..].trim_start_matches(['"', ' ', '\t']);
            !ends_a_longer_name && after.starts_with(['=', ':'])
        })
    }

    fn read_test(&mut self, body: Body) {
        self.features = features::in_test(&self.source, body);
        self.read_provider_blocks(body);

        for run in body.blocks("run", 1) {
            for block in run.body.blocks("module", 0) {
                let call = ModuleCall::read(&self.source, run.labels[0], &block);
                self.calls.push(Arc::new(call));
            }
        }
    }

    fn read_configuration(&mut self, body: Body, name: &str) {
        let origin = if names::is_tofu_only(name) {
            CoreOrigin::TofuFile
        } else {
            CoreOrigin::TerraformFile
        };
        for block in body.blocks("terraform", 0) {
            self.read_settings(block, origin);
        }

        for language in body.nested("language") {
            for compatible_with in language.nested("compatible_with") {
                self.read_core_version(compatible_with, CoreOrigin::LanguageBlock);
            }
        }

        self.read_provider_blocks(body);
        self.has_0_12_syntax =
            !self.requirement_blocks.is_empty() || features::has_0_12_syntax(body);
        self.resources = resource::read_all(&self.source, body)
            .into_iter()
            .map(Arc::new)
            .collect();
        self.resources.shrink_to_fit();
        self.calls = body
            .blocks("module", 1)
            .iter()
            .map(|block| Arc::new(ModuleCall::read(&self.source, block.labels[0], block)))
            .collect();
        self.variables = body
            .blocks("variable", 1)
            .iter()
            .map(Variable::read)
            .collect();
        self.outputs = body
            .blocks("output", 1)
            .iter()
            .map(|block| Output::read(&self.source, block))
            .collect();
        self.variables.sort_by(|a, b| a.name.cmp(&b.name));
        self.outputs.sort_by(|a, b| a.name.cmp(&b.name));
        self.remote_states = RemoteState::read_all(&self.source, body);

        self.outline = Outline::read(&self.source, body);

        let (found, names) =
            features::in_configuration(&self.source, body, NameCollector::default());
        self.mentioned = names.finish();
        self.features = found.uses;
        self.template_calls = found.template_calls;
    }

    /// Reads one `terraform` block.
    fn read_settings(&mut self, settings: Block, origin: CoreOrigin) {
        self.read_core_version(settings.body, origin);

        for block in settings.body.blocks("required_providers", 0) {
            for entry in block.body.attributes() {
                let requirement = Requirement::read(&self.source, &entry);
                self.requirements.push(requirement);
            }
            self.requirement_blocks.push(block.range);
        }

        if let Some(backend) = BackendConfig::from_settings(&self.source, settings.body) {
            self.backend = Some(backend);
        }
        self.terraform_blocks.push(settings.range);
        self.core_versions.shrink_to_fit();
    }

    fn read_core_version(&mut self, body: Body, origin: CoreOrigin) {
        if let Some(version) = CoreVersion::read(&self.source, body, origin) {
            self.core_versions.push(version);
        }
    }

    fn read_provider_blocks(&mut self, body: Body) {
        for block in body.blocks("provider", 1) {
            let provider = ProviderBlock::read(&self.source, block);
            self.provider_blocks.push(provider);
        }
        self.provider_blocks.shrink_to_fit();
    }
}

#[cfg(test)]
mod tests {
    use super::super::constraint::WrittenConstraint;
    use super::*;

    /// A file that has `expr` in the place that a kind of test case names.
    fn text_with_constraint(kind: &str, expr: &str) -> Option<String> {
        let text = match kind {
            "provider_object_expr" => {
                format!("terraform {{\nrequired_providers {{\na = {{ version = {expr} }}\n}}\n}}")
            }
            "provider_legacy_expr" => {
                format!("terraform {{\nrequired_providers {{\na = {expr}\n}}\n}}")
            }
            "provider_block_expr" => format!("provider \"a\" {{ version = {expr} }}"),
            "required_version_expr" => format!("terraform {{ required_version = {expr} }}"),
            _ => return None,
        };
        Some(text)
    }

    fn only_constraint(file: &ConfigFile) -> Option<&WrittenConstraint> {
        if let Some(requirement) = file.requirements.first() {
            return requirement.version.as_ref();
        }
        if let Some(block) = file.provider_blocks.first() {
            return block.version.as_ref();
        }
        file.core_versions.first().map(|core| &core.constraint)
    }

    #[test]
    fn constraint_expressions_agree_with_the_real_binaries() {
        let mut checked = 0;

        for row in include_str!("../../../testdata/constraint-cases.tsv").lines() {
            let cells: Vec<&str> = row.split('\t').collect();
            let [kind, expr, version, expected, ..] = cells[..] else {
                panic!("{row}")
            };
            let Some(text) = text_with_constraint(kind, expr) else {
                continue;
            };

            let file = ConfigFile::parse(Source::of("a.tf", text), "a.tf");
            let result = match only_constraint(&file).map(|written| &written.value) {
                Some(Err(_)) => "invalid",
                Some(Ok(constraint)) if !constraint.allows(&version.parse().unwrap()) => "denied",
                _ => "allowed",
            };
            assert_eq!(result, expected, "{row}");
            checked += 1;
        }

        assert_eq!(checked, 22);
    }

    #[test]
    fn json_and_native_files_give_the_same_facts() {
        let native = r#"
            terraform {
              required_providers { a = { source = "acme/a", configuration_aliases = [a.x] } }
            }
            resource "b_c" "d" { provider = null.x }
            check "e" {
              data "f_g" "h" {}
            }
            import { to = i_j.k["l"] }
            module "m" { source = "./m" }"#;
        let json = r#"{
            "//": 1,
            "terraform": [
              {"required_providers": {"a": {"source": "acme/a", "configuration_aliases": ["a.x"]}}}
            ],
            "resource": [{"b_c": {"d": {"provider": "null.x"}}}],
            "check": {"e": {"data": {"f_g": {"h": {}}}}},
            "import": [{"to": "i_j.k[\"l\"]"}],
            "module": {"m": {"source": "./m"}}}"#;

        for (name, text) in [("a.tf", native), ("a.tf.json", json)] {
            let file = ConfigFile::parse(Source::of(name, text), name);

            let requirement = &file.requirements[0];
            assert_eq!(
                requirement.source.as_ref().unwrap().span.text(),
                "\"acme/a\""
            );
            assert_eq!(requirement.aliases, ["x"]);

            let providers: Vec<_> = file
                .resources
                .iter()
                .map(|block| block.local_name())
                .collect();
            assert_eq!(providers, ["null", "f", "i"]);
            assert_eq!(file.calls[0].source.as_deref(), Some("./m"));
        }
    }
}
