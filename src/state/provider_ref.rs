//! The `provider` string of a state entry: `module.a.provider["host/ns/type"].alias`, or the
//! dotted form of 0.12. Terraform silently forgets an entry whose string does not parse.

use std::fmt;
use std::str::FromStr;

use hcl::edit::expr::{Expression, TraversalOperator};

use crate::value::addr::{ModulePath, Provider, ProviderSource};
use crate::value::release::Tool;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ProviderRef {
    /// Where the provider block is, which need not be where the resource is.
    pub module: ModulePath,
    pub named: Named,
    pub alias: Option<String>,
    /// OpenTofu's provider `for_each` key.
    pub key: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Named {
    /// `provider.aws`. The name is neither validated nor folded to lower case.
    Dotted(String),
    Bracketed(ProviderSource),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Invalid {
    pub why: String,
    /// What the string must have meant, where there is only one reading.
    pub meant: Option<Box<ProviderRef>>,
}

impl ProviderRef {
    /// The name of a provider from before 0.13. `provider.terraform` is not one: every release
    /// reads it as the built-in provider.
    pub fn legacy_name(&self) -> Option<&str> {
        match &self.named {
            Named::Dotted(name) => Some(name.as_str()).filter(|name| *name != "terraform"),
            Named::Bracketed(source) => source.is_legacy().then(|| source.name()),
        }
    }

    /// The provider, unless it is a legacy one.
    pub fn provider(&self, tool: Tool) -> Option<Provider> {
        match &self.named {
            _ if self.legacy_name().is_some() => None,
            Named::Dotted(_) => Some(Provider::builtin()),
            Named::Bracketed(source) => Some(source.resolve(tool)),
        }
    }

    /// The host, if one was written.
    pub fn host(&self) -> Option<&str> {
        match &self.named {
            Named::Dotted(_) => None,
            Named::Bracketed(source) => source.host(),
        }
    }

    /// The full address as `tool` prints it, with `-` for the namespace of a legacy provider.
    pub fn address(&self, tool: Tool) -> String {
        match (self.provider(tool), self.legacy_name()) {
            (Some(provider), _) => provider.to_string(),
            (None, name) => format!(
                "{}/-/{}",
                self.host().unwrap_or(tool.registry()),
                name.unwrap_or_default()
            ),
        }
    }

    /// The same configuration, with module and alias kept, of another provider.
    pub fn moved_to(&self, provider: &Provider) -> Self {
        Self {
            named: Named::Bracketed(provider.into()),
            ..self.clone()
        }
    }
}

enum Step {
    Name(String),
    Text(String),
    Number,
}

/// Splits an address as Terraform does: by reading it as an HCL traversal.
fn steps(text: &str) -> Option<Vec<Step>> {
    let traversal = match hcl::edit::parser::parse_expr(text.trim()).ok()? {
        Expression::Traversal(traversal) => traversal,
        _ => return None,
    };
    let first = Step::Name(traversal.expr.as_variable()?.to_string());
    let rest = traversal
        .operators
        .iter()
        .map(|operator| match operator.value() {
            TraversalOperator::GetAttr(name) => Some(Step::Name(name.as_str().to_owned())),
            TraversalOperator::Index(Expression::String(text)) => {
                Some(Step::Text(text.value().clone()))
            }
            TraversalOperator::Index(Expression::Number(_)) => Some(Step::Number),
            _ => None,
        });
    [Some(first)].into_iter().chain(rest).collect()
}

/// Takes the `module.NAME` steps off the front, and says whether any had an instance key.
fn split_module(mut steps: &[Step]) -> (ModulePath, bool, &[Step]) {
    let (mut path, mut keyed) = (ModulePath::default(), false);
    while let [Step::Name(word), Step::Name(name), rest @ ..] = steps
        && word == "module"
    {
        path.0.push(name.clone());
        steps = rest;
        if let [Step::Text(_) | Step::Number, rest @ ..] = steps {
            (keyed, steps) = (true, rest);
        }
    }
    (path, keyed, steps)
}

/// The calls in a module instance address such as `module.a["x"].module.b`.
pub(super) fn module_path(text: &str) -> Option<ModulePath> {
    if text.is_empty() {
        return Some(ModulePath::default());
    }
    let steps = steps(text)?;
    let (path, _, rest) = split_module(&steps);
    rest.is_empty().then_some(path)
}

impl FromStr for ProviderRef {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        let invalid = |why: &str, meant: Option<Self>| Invalid {
            why: why.to_owned(),
            meant: meant.map(Box::new),
        };
        let unwrapped = || {
            let source = text.parse().ok().filter(|_| {
                text.contains('/') && !text.contains("provider.") && !text.starts_with("module.")
            });
            let meant = source.map(|source| Self {
                module: ModulePath::default(),
                named: Named::Bracketed(source),
                alias: None,
                key: None,
            });
            let why = if text.is_empty() {
                "it is empty"
            } else {
                "it is not of the form provider[\"HOST/NAMESPACE/TYPE\"]"
            };
            invalid(why, meant)
        };
        let steps = steps(text).ok_or_else(unwrapped)?;
        let (module, keyed, rest) = split_module(&steps);
        let (name, alias, key) = match rest {
            [Step::Name(word), ..] if word != "provider" => return Err(unwrapped()),
            [_, name] => (name, None, None),
            [_, name, Step::Name(alias)] => (name, Some(alias.clone()), None),
            [_, name @ Step::Text(_), Step::Name(alias), Step::Text(key)] => {
                (name, Some(alias.clone()), Some(key.clone()))
            }
            _ => return Err(unwrapped()),
        };
        let with = |named| Self {
            module: module.clone(),
            named,
            alias: alias.clone(),
            key: key.clone(),
        };
        let reference = match name {
            Step::Name(name) => with(Named::Dotted(name.clone())),
            Step::Number => return Err(unwrapped()),
            Step::Text(source) => with(Named::Bracketed(source.parse().map_err(
                |why: String| {
                    // 0.13 writes `provider.my_thing` back as `/-/my_thing`, which it cannot read.
                    let legacy = source
                        .rsplit_once("-/")
                        .filter(|(host, _)| host.is_empty() || host.ends_with('/'));
                    invalid(
                        &why,
                        legacy.map(|(_, name)| with(Named::Dotted(name.to_owned()))),
                    )
                },
            )?)),
        };
        if keyed {
            return Err(invalid(
                "its module path has an instance key",
                Some(reference),
            ));
        }
        Ok(reference)
    }
}

impl fmt::Display for ProviderRef {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.module.prefix())?;
        match &self.named {
            Named::Dotted(name) => write!(f, "provider.{name}")?,
            Named::Bracketed(source) => write!(f, "provider[\"{source}\"]")?,
        }
        if let Some(alias) = &self.alias {
            write!(f, ".{alias}")?;
        }
        if let Some(key) = &self.key {
            write!(f, "[{}]", Expression::from(key.as_str()))?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn both_spellings_are_legacy_and_the_built_in_provider_is_not() {
        let legacy = |text: &str| {
            text.parse::<ProviderRef>()
                .unwrap()
                .legacy_name()
                .map(str::to_owned)
        };
        for text in [
            "provider.aws",
            "module.a.provider.aws.b",
            r#"provider["-/aws"]"#,
            r#"provider["registry.terraform.io/-/aws"].x"#,
        ] {
            assert_eq!(legacy(text).as_deref(), Some("aws"), "{text}");
        }
        assert_eq!(legacy("provider.null").as_deref(), Some("null"));
        assert_eq!(legacy("provider.terraform"), None);
        assert_eq!(legacy(r#"provider["hashicorp/aws"]"#), None);
    }

    #[test]
    fn a_broken_string_has_a_meaning_only_when_it_is_certain() {
        let meant = |text: &str| {
            text.parse::<ProviderRef>()
                .unwrap_err()
                .meant
                .map(|meant| meant.to_string())
        };
        assert_eq!(
            meant("hashicorp/aws").unwrap(),
            r#"provider["hashicorp/aws"]"#
        );
        assert_eq!(
            meant(r#"module.a[0].provider["a/b"].c"#).unwrap(),
            r#"module.a.provider["a/b"].c"#
        );
        assert_eq!(
            meant(r#"provider["registry.terraform.io/-/my_thing"]"#).unwrap(),
            "provider.my_thing"
        );
        for text in [
            "",
            "aws",
            "aws.west",
            r#"provider["my_org/aws"]"#,
            "provider.a.b.c",
            "provider.registry.terraform.io/a/b",
            "module.m.x.io/a/b",
            "provider[0]",
        ] {
            assert_eq!(meant(text), None, "{text}");
        }
    }

    proptest! {
        #![proptest_config(crate::value::seeded())]
        #[test]
        fn printing_and_parsing_agree(
            text in r#"(module\.[a-c-]{1,2}(\[0\])?\.){0,2}provider(\.[a-z_]{1,3}|\["[a-b/-]{1,5}"\])(\.[a-z]{1,2}(\["[a$%{\\é]{0,3}"\])?)?"#
        ) {
            if let Ok(reference) = text.parse::<ProviderRef>() {
                prop_assert_eq!(reference.to_string().parse::<ProviderRef>(), Ok(reference));
            }
        }
    }
}
