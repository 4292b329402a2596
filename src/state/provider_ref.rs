//! The `provider` string of a state entry.
//!
//! From Terraform 0.13 it has the form `module.a.provider["host/namespace/type"].alias`. Before
//! that it was `module.a.provider.type.alias`. Terraform silently forgets an entry whose string
//! does not parse, so the grammar here must be no more lenient than Terraform's.

use std::fmt;
use std::str::FromStr;

use hcl::edit::expr::Expression;

use crate::value::addr::steps::{Step, split_module, steps_of_text};
use crate::value::addr::{InstanceKey, ModulePath, Provider, ProviderSource};
use crate::value::release::Tool;

/// The address of a provider configuration.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ProviderRef {
    /// Where the provider block is, which need not be where the resource is.
    pub module: ModulePath,
    spelling: ProviderSpelling,
    pub alias: Option<String>,
    /// OpenTofu's provider `for_each` key.
    pub key: Option<String>,
}

/// The two ways in which a state names a provider.
#[derive(Clone, Debug, PartialEq, Eq)]
enum ProviderSpelling {
    /// `provider.aws`. The name is neither validated nor folded to lower case.
    Dotted(String),
    /// `provider["registry.terraform.io/hashicorp/aws"]`.
    Bracketed(ProviderSource),
}

/// Why a provider string does not parse.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Invalid {
    pub why: String,
    /// What the string must have meant, where there is only one reading.
    pub meant: Option<Box<ProviderRef>>,
}

impl Invalid {
    fn new(why: &str, meant: Option<ProviderRef>) -> Self {
        Self {
            why: why.to_owned(),
            meant: meant.map(Box::new),
        }
    }

    /// The error for a string that does not have the shape of a provider string at all.
    fn malformed(text: &str) -> Self {
        if text.is_empty() {
            return Self::new("it is empty", None);
        }

        let why = "it is not of the form provider[\"HOST/NAMESPACE/TYPE\"]";
        Self::new(why, from_bare_source(text))
    }
}

impl ProviderRef {
    /// The name of a provider from before 0.13. `provider.terraform` is not one: every release
    /// reads it as the built-in provider.
    pub fn legacy_name(&self) -> Option<&str> {
        match &self.spelling {
            ProviderSpelling::Dotted(name) if name != "terraform" => Some(name),
            ProviderSpelling::Bracketed(source) if source.is_legacy() => Some(source.name()),
            _ => None,
        }
    }

    /// The provider, unless it is a legacy one.
    pub fn provider(&self, tool: Tool) -> Option<Provider> {
        if self.legacy_name().is_some() {
            return None;
        }

        match &self.spelling {
            ProviderSpelling::Dotted(_) => Some(Provider::builtin()),
            ProviderSpelling::Bracketed(source) => Some(source.resolve(tool)),
        }
    }

    /// The host, if one was written.
    pub fn host(&self) -> Option<&str> {
        match &self.spelling {
            ProviderSpelling::Dotted(_) => None,
            ProviderSpelling::Bracketed(source) => source.host(),
        }
    }

    /// The full address as `tool` prints it, with `-` for the namespace of a legacy provider.
    pub fn address(&self, tool: Tool) -> String {
        if let Some(provider) = self.provider(tool) {
            return provider.to_string();
        }

        let host = self.host().unwrap_or(tool.registry());
        let name = self.legacy_name().unwrap_or_default();
        format!("{host}/-/{name}")
    }

    /// A reference to another provider, with the same module, alias and key.
    pub fn moved_to(&self, provider: &Provider) -> Self {
        Self {
            spelling: ProviderSpelling::Bracketed(provider.into()),
            ..self.clone()
        }
    }
}

impl FromStr for ProviderRef {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        let steps = steps_of_text(text).ok_or_else(|| Invalid::malformed(text))?;
        let (module, rest) = split_module(&steps);
        let parts = ProviderParts::of(rest).ok_or_else(|| Invalid::malformed(text))?;

        let spelling = match parts.provider {
            Step::Name(name) => ProviderSpelling::Dotted(name.clone()),
            Step::Key(InstanceKey::Name(source)) => match source.parse() {
                Ok(source) => ProviderSpelling::Bracketed(source),
                Err(why) => {
                    let meant = legacy_spelling(source)
                        .map(|spelling| parts.reference(module.path(), spelling));
                    return Err(Invalid::new(&why, meant));
                }
            },
            Step::Key(_) => return Err(Invalid::malformed(text)),
        };

        let reference = parts.reference(module.path(), spelling);
        if module.0.iter().any(|call| !call.key.is_none()) {
            let why = "its module path has an instance key";
            return Err(Invalid::new(why, Some(reference)));
        }
        Ok(reference)
    }
}

impl fmt::Display for ProviderRef {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.module.prefix())?;
        match &self.spelling {
            ProviderSpelling::Dotted(name) => write!(f, "provider.{name}")?,
            ProviderSpelling::Bracketed(source) => write!(f, "provider[\"{source}\"]")?,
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

/// Reads `hashicorp/aws` as if it had the `provider["..."]` around it.
fn from_bare_source(text: &str) -> Option<ProviderRef> {
    if !text.contains('/') || text.contains("provider.") || text.starts_with("module.") {
        return None;
    }

    Some(ProviderRef {
        module: ModulePath::default(),
        spelling: ProviderSpelling::Bracketed(text.parse().ok()?),
        alias: None,
        key: None,
    })
}

/// Recovers `provider.my_thing` from `HOST/-/my_thing`. Terraform 0.13 writes the first back as the
/// second, and then cannot read it, because a source address cannot hold an underscore.
fn legacy_spelling(source: &str) -> Option<ProviderSpelling> {
    let (host, name) = source.rsplit_once("-/")?;

    let is_legacy = host.is_empty() || host.ends_with('/');
    is_legacy.then(|| ProviderSpelling::Dotted(name.to_owned()))
}

/// What follows the word `provider` in a provider string.
struct ProviderParts<'a> {
    provider: &'a Step,
    alias: Option<&'a String>,
    key: Option<&'a str>,
}

impl<'a> ProviderParts<'a> {
    /// `steps` are those after the module prefix.
    fn of(steps: &'a [Step]) -> Option<Self> {
        use Step::{Key, Name};

        let [first, provider, rest @ ..] = steps else {
            return None;
        };
        if matches!(first, Name(keyword) if keyword != "provider") {
            return None;
        }

        let (alias, key) = match (provider, rest) {
            (_, []) => (None, None),
            (_, [Name(alias)]) => (Some(alias), None),
            (Key(InstanceKey::Name(_)), [Name(alias), Key(InstanceKey::Name(key))]) => {
                (Some(alias), Some(&**key))
            }
            _ => return None,
        };
        Some(Self {
            provider,
            alias,
            key,
        })
    }

    fn reference(&self, module: ModulePath, spelling: ProviderSpelling) -> ProviderRef {
        ProviderRef {
            module,
            spelling,
            alias: self.alias.cloned(),
            key: self.key.map(str::to_owned),
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn legacy(text: &str) -> Option<String> {
        let reference: ProviderRef = text.parse().unwrap();
        reference.legacy_name().map(str::to_owned)
    }

    fn meant(text: &str) -> Option<String> {
        let invalid = text.parse::<ProviderRef>().unwrap_err();
        invalid.meant.map(|meant| meant.to_string())
    }

    #[test]
    fn both_spellings_are_legacy_and_the_built_in_provider_is_not() {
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
            module in r"(module\.[a-c-]{1,2}(\[0\])?\.){0,2}",
            provider in r#"\.[a-z_]{1,3}|\["[a-b/-]{1,5}"\]"#,
            alias in r#"(\.[a-z]{1,2}(\["[a$%{\\é]{0,3}"\])?)?"#,
        ) {
            let text = format!("{module}provider{provider}{alias}");

            if let Ok(reference) = text.parse::<ProviderRef>() {
                prop_assert_eq!(reference.to_string().parse::<ProviderRef>(), Ok(reference));
            }
        }
    }
}
