//! The facts in one configuration or test file.

use std::ops::Range;
use std::sync::Arc;

use super::backend::BackendConfig;
use super::old_syntax::{self, Site};
use super::unreadable::Unreadable;
use super::{cloudinit, names};
use crate::syntax::eval::Value;
use crate::syntax::view::{Attribute, Block, Body, Expr, SyntaxTree};
use crate::value::addr::{Mode, ProviderSource, ResourceAddr};
use crate::value::constraint::{Constraint, Dialect};
use crate::value::source::{Source, Span, Spanned};

/// A constraint, or why Terraform refuses it.
pub type WrittenConstraint = Spanned<Result<Constraint, String>>;

pub struct ConfigFile {
    pub source: Arc<Source>,
    /// Under its name in the module's folder, which a link may make differ from the source's.
    pub is_override: bool,
    pub is_link: bool,
    pub unreadable: Option<Unreadable>,
    pub core_versions: Vec<CoreVersion>,
    /// The `terraform` and `required_providers` blocks.
    pub settings_blocks: Vec<Range<usize>>,
    pub requirement_blocks: Vec<Range<usize>>,
    pub requirements: Vec<Requirement>,
    pub provider_blocks: Vec<ProviderBlock>,
    pub resources: Vec<ResourceBlock>,
    pub calls: Vec<ModuleCall>,
    /// The `from` of each `moved` and `removed` block, name by name.
    pub departures: Vec<Vec<String>>,
    pub backend: Option<BackendConfig>,
    pub old_syntax: Vec<Site>,
    pub cloudinit: cloudinit::Facts,
}

#[derive(Clone)]
pub struct CoreVersion {
    pub constraint: WrittenConstraint,
    pub origin: CoreOrigin,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum CoreOrigin {
    TerraformFile,
    TofuFile,
    /// `language { compatible_with { opentofu = "..." } }`
    LanguageBlock,
}

/// An entry of `required_providers`.
#[derive(Clone)]
pub struct Requirement {
    pub name: String,
    pub span: Span,
    /// The object, or the bare constraint of the 0.12 form.
    pub value: Range<usize>,
    pub is_object: bool,
    pub source: Option<Spanned<Result<ProviderSource, String>>>,
    pub version: Option<WrittenConstraint>,
    /// From `configuration_aliases`.
    pub aliases: Vec<String>,
}

#[derive(Clone)]
pub struct ProviderBlock {
    pub name: String,
    pub alias: Option<String>,
    pub span: Span,
    pub version: Option<WrittenConstraint>,
    /// The whole `version = "..."`.
    pub version_argument: Option<Span>,
}

/// A block that needs a provider: a resource of any mode, or an `import`.
#[derive(Clone)]
pub struct ResourceBlock {
    pub address: ResourceAddr,
    /// The local name in `provider =`.
    pub provider: Option<String>,
    pub span: Span,
    pub is_import: bool,
}

impl ResourceBlock {
    pub fn local_name(&self) -> &str {
        self.provider
            .as_deref()
            .unwrap_or(self.address.implied_provider())
    }
}

/// A `module` block, or the one in a test's `run` block.
#[derive(Clone)]
pub struct ModuleCall {
    pub name: String,
    pub span: Span,
    /// None if it is not a constant. It may hold a token, so it is never printed unless it is local.
    pub source: Option<String>,
    pub version: Option<Constraint>,
    pub passes_providers: bool,
}

impl ConfigFile {
    /// A file with no facts in it.
    pub fn blank(source: Arc<Source>, name: &str) -> Self {
        Self {
            is_override: names::is_override(name),
            is_link: false,
            source,
            unreadable: None,
            core_versions: Vec::new(),
            settings_blocks: Vec::new(),
            requirement_blocks: Vec::new(),
            requirements: Vec::new(),
            provider_blocks: Vec::new(),
            resources: Vec::new(),
            calls: Vec::new(),
            departures: Vec::new(),
            backend: None,
            old_syntax: Vec::new(),
            cloudinit: cloudinit::Facts::default(),
        }
    }

    pub fn parse(source: Arc<Source>, name: &str) -> Self {
        let mut file = Self::blank(Arc::clone(&source), name);
        match SyntaxTree::parse(&source) {
            Err(error) => file.unreadable = Some(Unreadable::from_syntax(&source, error)),
            Ok(tree) if names::is_one_of(name, &names::TESTS) => file.read_test(tree.body()),
            Ok(tree) => {
                file.read_settings(tree.body(), names::is_tofu_only(name));
                file.read_providers(tree.body());
                file.read_resources(tree.body());
                file.calls = tree
                    .body()
                    .blocks("module", 1)
                    .iter()
                    .map(|block| file.call(block.labels[0], block))
                    .collect();
                file.old_syntax = old_syntax::find(&source, tree.body());
                file.cloudinit = cloudinit::find(&source, tree.body());
            }
        }
        file
    }

    pub fn is_json(&self) -> bool {
        self.source.path.name().ends_with(".json")
    }

    /// Whether any block seems to set an argument of this name.
    pub fn sets(&self, name: &str) -> bool {
        let text = &self.source.text;
        text.match_indices(name).any(|(at, _)| {
            let is_whole = !text[..at].ends_with(|c: char| c.is_alphanumeric() || "_-".contains(c));
            is_whole
                && text[at + name.len()..]
                    .trim_start_matches(['"', ' ', '\t'])
                    .starts_with(['=', ':'])
        })
    }

    fn read_test(&mut self, body: Body) {
        self.read_providers(body);
        for run in body.blocks("run", 1) {
            for block in run.body.blocks("module", 0) {
                self.calls.push(self.call(run.labels[0], &block));
            }
        }
    }

    fn read_settings(&mut self, body: Body, tofu_only: bool) {
        for block in body.blocks("terraform", 0) {
            let origin = if tofu_only {
                CoreOrigin::TofuFile
            } else {
                CoreOrigin::TerraformFile
            };
            self.read_core_version(block.body.attribute("required_version"), origin);
            for requirements in block.body.blocks("required_providers", 0) {
                let entries: Vec<_> = requirements
                    .body
                    .attributes()
                    .iter()
                    .map(|entry| self.requirement(entry))
                    .collect();
                self.requirements.extend(entries);
                self.requirement_blocks.push(requirements.range);
            }
            self.backend =
                BackendConfig::from_settings(&self.source, block.body).or(self.backend.take());
            self.settings_blocks.push(block.range);
        }
        for block in body
            .nested("language")
            .flat_map(|language| language.nested("compatible_with"))
        {
            self.read_core_version(block.attribute("opentofu"), CoreOrigin::LanguageBlock);
        }
    }

    fn read_core_version(&mut self, attribute: Option<Attribute>, origin: CoreOrigin) {
        let constraint = attribute
            .and_then(|attribute| self.optional_constraint(attribute.value, Dialect::Core));
        self.core_versions
            .extend(constraint.map(|constraint| CoreVersion { constraint, origin }));
    }

    fn constraint(&self, expr: Expr, dialect: Dialect) -> WrittenConstraint {
        let text = expr
            .constant()
            .text()
            .map_err(|_| "it must be a constant string".to_owned());
        Spanned {
            value: text.and_then(|text| Constraint::parse(&text, dialect)),
            span: self.source.span(expr.range()),
        }
    }

    /// Outside `required_providers`, `null` means no constraint.
    fn optional_constraint(&self, expr: Expr, dialect: Dialect) -> Option<WrittenConstraint> {
        (expr.constant() != Value::Null).then(|| self.constraint(expr, dialect))
    }

    fn requirement(&self, entry: &Attribute) -> Requirement {
        let fields = entry.value.entries();
        let field = |name: &str| {
            fields
                .iter()
                .flatten()
                .rfind(|field| field.name == name)
                .map(|field| field.value)
        };
        let version = match (&fields, field("version")) {
            (None, _) => Some(self.constraint(entry.value, Dialect::Provider)),
            (_, Some(expr)) if !matches!(expr.constant(), Value::String(_)) => Some(Spanned {
                value: Err("it must be a constant string".into()),
                span: self.source.span(expr.range()),
            }),
            (_, expr) => expr.map(|expr| self.constraint(expr, Dialect::Provider)),
        };
        let source = field("source").map(|expr| {
            let text = expr
                .constant()
                .text()
                .map_err(|_| "it must be a constant string".to_owned());
            let value = text
                .and_then(|text| text.parse::<ProviderSource>())
                .and_then(|source| match source.is_legacy() {
                    true => Err("the namespace `-` is only for states from before 0.13".to_owned()),
                    false => Ok(source),
                });
            Spanned {
                value,
                span: self.source.span(expr.range()),
            }
        });
        let aliases = field("configuration_aliases")
            .and_then(Expr::items)
            .unwrap_or_default();
        Requirement {
            name: entry.name.to_owned(),
            span: self.source.span(entry.name_range.clone()),
            value: entry.value.range(),
            is_object: fields.is_some(),
            source,
            version,
            aliases: aliases
                .into_iter()
                .filter_map(|alias| alias.reference().into_iter().nth(1))
                .collect(),
        }
    }

    fn read_providers(&mut self, body: Body) {
        for block in body.blocks("provider", 1) {
            let version = block.body.attribute("version");
            self.provider_blocks.push(ProviderBlock {
                name: block.labels[0].to_owned(),
                alias: block.body.string("alias"),
                span: self.source.span(block.header),
                version: version
                    .as_ref()
                    .and_then(|version| self.optional_constraint(version.value, Dialect::Provider)),
                version_argument: version.map(|version| self.source.span(version.range())),
            });
        }
    }

    fn read_resources(&mut self, body: Body) {
        let kinds = [
            ("resource", Mode::Managed),
            ("data", Mode::Data),
            ("ephemeral", Mode::Ephemeral),
            ("action", Mode::Action),
        ];
        let top = kinds.into_iter().flat_map(|(kind, mode)| {
            body.blocks(kind, 2)
                .into_iter()
                .map(move |block| (mode, block))
        });
        let checks = body.blocks("check", 1);
        let in_checks = checks
            .iter()
            .flat_map(|check| check.body.blocks("data", 2))
            .map(|block| (Mode::Data, block));
        for (mode, block) in top.chain(in_checks) {
            self.push_resource(
                ResourceAddr::new(mode, block.labels[0], block.labels[1]),
                block,
                false,
            );
        }
        let departures = body
            .nested("moved")
            .chain(body.nested("removed"))
            .filter_map(|block| block.attribute("from"));
        self.departures = departures.map(|from| from.value.reference()).collect();
        for block in body.blocks("import", 0) {
            let to = block
                .body
                .attribute("to")
                .map(|to| to.value.reference())
                .unwrap_or_default();
            if let [kind, name] = &to[..]
                && kind != "module"
            {
                self.push_resource(ResourceAddr::new(Mode::Managed, kind, name), block, true);
            }
        }
    }

    fn push_resource(&mut self, address: ResourceAddr, block: Block, is_import: bool) {
        let provider = block
            .body
            .attribute("provider")
            .and_then(|provider| provider.value.reference().into_iter().next());
        self.resources.push(ResourceBlock {
            address,
            provider,
            span: self.source.span(block.header),
            is_import,
        });
    }

    fn call(&self, name: &str, block: &Block) -> ModuleCall {
        ModuleCall {
            name: name.to_owned(),
            span: self.source.span(block.header.clone()),
            source: block.body.string("source"),
            passes_providers: block.body.attribute("providers").is_some(),
            version: block
                .body
                .string("version")
                .and_then(|text| Constraint::parse(&text, Dialect::Core).ok()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn constraint_expressions_agree_with_the_real_binaries() {
        let mut checked = 0;
        for row in include_str!("../../testdata/constraint-cases.tsv").lines() {
            let [kind, expr, version, expected, ..] = row.split('\t').collect::<Vec<_>>()[..]
            else {
                panic!("{row}")
            };
            let text = match kind {
                "provider_object_expr" => {
                    format!(
                        "terraform {{\nrequired_providers {{\na = {{ version = {expr} }}\n}}\n}}"
                    )
                }
                "provider_legacy_expr" => {
                    format!("terraform {{\nrequired_providers {{\na = {expr}\n}}\n}}")
                }
                "provider_block_expr" => format!("provider \"a\" {{ version = {expr} }}"),
                "required_version_expr" => format!("terraform {{ required_version = {expr} }}"),
                _ => continue,
            };
            let file = ConfigFile::parse(Source::of("a.tf", text), "a.tf");
            let written = (file
                .requirements
                .first()
                .and_then(|entry| entry.version.clone()))
            .or(file
                .provider_blocks
                .first()
                .and_then(|block| block.version.clone()))
            .or(file
                .core_versions
                .first()
                .map(|core| core.constraint.clone()));
            let result = match written.map(|written| written.value) {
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
        let json = r#"{"//": 1, "terraform": [{"required_providers": {"a": {"source": "acme/a", "configuration_aliases": ["a.x"]}}}],
            "resource": [{"b_c": {"d": {"provider": "null.x"}}}], "check": {"e": {"data": {"f_g": {"h": {}}}}},
            "import": [{"to": "i_j.k[\"l\"]"}], "module": {"m": {"source": "./m"}}}"#;
        for (name, text) in [("a.tf", native), ("a.tf.json", json)] {
            let file = ConfigFile::parse(Source::of(name, text), name);
            assert_eq!(
                file.requirements[0].source.as_ref().unwrap().span.text(),
                "\"acme/a\""
            );
            assert_eq!(file.requirements[0].aliases, ["x"]);
            assert_eq!(
                file.resources
                    .iter()
                    .map(ResourceBlock::local_name)
                    .collect::<Vec<_>>(),
                ["null", "f", "i"]
            );
            assert_eq!(file.calls[0].source.as_deref(), Some("./m"));
        }
    }
}
