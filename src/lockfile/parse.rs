//! Reads a lock file and finds in it all that Terraform would refuse.

use std::ops::Range;
use std::sync::Arc;

use hcl::edit::structure::{self, Structure};
use semver::Version;

use super::{Layout, LockEntry, LockFile, Problem, change, conflict};
use crate::syntax::eval::Value;
use crate::syntax::view::{Attribute, Block};
use crate::syntax::{native, range_of};
use crate::value::addr::{Provider, ProviderSource};
use crate::value::constraint::{Constraint, Dialect, parse_version};
use crate::value::edit::Edit;
use crate::value::hash::PackageHash;
use crate::value::release::Tool;
use crate::value::source::{Encoding, Source};

pub fn parse(source: Arc<Source>) -> LockFile {
    let mut file = LockFile {
        conflict: conflict::find(&source),
        source,
        entries: Vec::new(),
        problems: Vec::new(),
    };
    if file.source.encoding == Encoding::Utf16 {
        file.refuse(
            0..0,
            "it is saved as UTF-16",
            "Invalid character encoding",
            Some(Vec::new()),
        );
    }
    if file.conflict.is_some() {
        return file;
    }
    match native::parse(&file.source.text) {
        Ok(body) => body.iter().for_each(|item| file.read_item(item)),
        Err(error) => {
            let message = format!("it does not parse: {}", error.message);
            file.refuse(
                error.offset..error.offset,
                &message,
                "Failed to read dependency lock file",
                None,
            );
        }
    }
    file
}

fn requote(range: Range<usize>, text: impl std::fmt::Display) -> Option<Vec<Edit>> {
    Some(vec![Edit::replace(range, format!("\"{text}\""))])
}

impl LockFile {
    fn refuse(
        &mut self,
        range: Range<usize>,
        message: &str,
        terraform_says: &'static str,
        edits: Option<Vec<Edit>>,
    ) {
        self.problems.push(Problem {
            span: self.source.span(range),
            message: message.to_owned(),
            terraform_says,
            edits,
        });
    }

    fn removal(&self, range: Range<usize>) -> Option<Vec<Edit>> {
        Some(vec![Edit::delete(self.source.removal(range))])
    }

    fn read_item(&mut self, item: &Structure) {
        match item {
            Structure::Block(block) if block.has_ident("provider") && block.labels.len() == 1 => {
                self.read_entry(block)
            }
            Structure::Block(block) if block.has_ident("module") && block.labels.len() == 1 => {}
            _ => self.refuse_unknown(item),
        }
    }

    fn refuse_unknown(&mut self, item: &Structure) {
        let (name, what, says) = match item {
            Structure::Block(block) => (&block.ident, "block", "Unsupported block type"),
            Structure::Attribute(attribute) => (&attribute.key, "argument", "Unsupported argument"),
        };
        self.refuse(
            range_of(name),
            &format!("the {what} `{}` does not belong here", name.as_str()),
            says,
            None,
        );
    }

    fn read_entry(&mut self, native: &structure::Block) {
        let block = Block::native(native);
        let Some(provider) = self.read_address(&block, range_of(&native.labels[0])) else {
            return;
        };
        let is_known = |item: &&Structure| {
            item.as_attribute().is_some_and(|attribute| {
                ["version", "constraints", "hashes"].contains(&attribute.key.as_str())
            })
        };
        native
            .body
            .iter()
            .filter(|item| !is_known(item))
            .for_each(|item| self.refuse_unknown(item));
        let [version, constraints, hashes] =
            ["version", "constraints", "hashes"].map(|name| block.body.attribute(name));
        let Some(version) = version else {
            return self.refuse(
                block.header,
                &format!("{} has no `version`", provider.short()),
                "Missing required argument",
                None,
            );
        };
        let items = hashes
            .as_ref()
            .map(|hashes| self.read_hashes(hashes))
            .unwrap_or_default();
        let constraints_text = constraints
            .as_ref()
            .map(|constraints| self.read_constraints(constraints))
            .unwrap_or_default();
        let Some(number) = self.read_version(&version) else {
            return;
        };
        let entry = LockEntry {
            provider,
            version: number,
            constraints: constraints_text,
            hashes: items.iter().map(|(hash, _)| hash.clone()).collect(),
            header: self.source.span(block.header),
            version_span: self.source.span(version.value.range()),
            layout: Layout {
                block: block.range,
                version: version.range(),
                constraints: constraints.map(|constraints| constraints.range()),
                hashes: hashes.map(|hashes| hashes.range()),
                items,
            },
        };
        match self.entry(&entry.provider) {
            None => self.entries.push(entry),
            Some(first) => {
                let edits =
                    (first.version == entry.version && self.problems.is_empty()).then(|| {
                        [
                            change::add_hashes(&self.source, first, &entry.hashes),
                            vec![change::remove(&self.source, &entry)],
                        ]
                        .concat()
                    });
                let message = format!(
                    "{} is locked twice, at {} and {}",
                    entry.provider.short(),
                    first.version,
                    entry.version
                );
                self.refuse(
                    entry.header.range,
                    &message,
                    "Duplicate provider lock",
                    edits,
                );
            }
        }
    }

    fn read_address(&mut self, block: &Block, label: Range<usize>) -> Option<Provider> {
        const INVALID: &str = "Invalid provider source address";
        let written = block.labels[0];
        let source = match written.parse::<ProviderSource>() {
            Ok(source) => source,
            Err(why) => {
                self.refuse(
                    label,
                    &format!("`{written}` is not a provider address: {why}"),
                    INVALID,
                    None,
                );
                return None;
            }
        };
        let tool = if self.source.text.contains("\"tofu init\"") {
            Tool::Tofu
        } else {
            Tool::Terraform
        };
        let provider = source.resolve(tool);
        if source.is_legacy() || provider.is_builtin() || provider.short() == "builtin/terraform" {
            let edits = if source.is_legacy() {
                None
            } else {
                self.removal(block.range.clone())
            };
            let kind = if source.is_legacy() {
                "a legacy address"
            } else {
                "the built-in provider"
            };
            self.refuse(
                label,
                &format!("`{written}` is {kind}, which cannot be locked"),
                INVALID,
                edits,
            );
            return None;
        }
        if provider.to_string() != written {
            let message = format!("`{written}` must be written `{provider}`");
            let edits = requote(label.clone(), &provider).filter(|_| written.contains('/'));
            self.refuse(
                label,
                &message,
                "Non-normalized provider source address",
                edits,
            );
        }
        Some(provider)
    }

    fn read_version(&mut self, argument: &Attribute) -> Option<Version> {
        const INVALID: &str = "Invalid provider version number";
        let (range, value) = (argument.value.range(), argument.value.constant());
        let text = value.text().unwrap_or_default();
        // The number 1.10 reads as 1.1, so only a string says for certain which version was meant.
        let is_exact = matches!(value, Value::String(_))
            && text
                .split(['-', '+'])
                .next()
                .is_some_and(|n| n.matches('.').count() < 3);
        match parse_version(&text).filter(|_| is_exact) {
            Some(version) if version.to_string() == text => Some(version),
            Some(version) => {
                self.refuse(
                    range.clone(),
                    &format!("the version `{text}` must be written `{version}`"),
                    INVALID,
                    requote(range, &version),
                );
                Some(version)
            }
            None => {
                self.refuse(
                    range,
                    "`version` is not a version number such as \"1.2.3\"",
                    INVALID,
                    None,
                );
                None
            }
        }
    }

    fn read_constraints(&mut self, argument: &Attribute) -> String {
        const INVALID: &str = "Invalid provider version constraints";
        let (range, text) = (argument.value.range(), argument.value.constant().text());
        if text.as_deref() == Ok("") {
            return String::new();
        }
        let parsed = text
            .clone()
            .and_then(|text| Constraint::parse(&text, Dialect::Provider));
        match parsed.map(|constraint| Constraint::all(Dialect::Provider, [&constraint]).to_string())
        {
            Ok(canonical) if Ok(&canonical) == text.as_ref() => {}
            Ok(canonical) => {
                self.refuse(
                    range.clone(),
                    &format!("`constraints` must be written `{canonical}`"),
                    INVALID,
                    requote(range, &canonical),
                );
            }
            // Terraform never decides anything by this argument, so it can go.
            Err(why) => self.refuse(
                range,
                &format!("`constraints` is invalid: {why}"),
                INVALID,
                self.removal(argument.range()),
            ),
        }
        text.unwrap_or_default()
    }

    fn read_hashes(&mut self, argument: &Attribute) -> Vec<(PackageHash, Range<usize>)> {
        let items = argument.value.items().unwrap_or_default();
        if items.is_empty() {
            let is_list = argument.value.items().is_some();
            let edits = self
                .removal(argument.range())
                .filter(|_| is_list || argument.value.constant() == Value::Null);
            let says = if is_list {
                "Invalid provider hash set"
            } else {
                "Invalid expression"
            };
            self.refuse(
                argument.value.range(),
                "`hashes` must be a list of at least one hash, or be left out",
                says,
                edits,
            );
        }
        let mut hashes = Vec::new();
        for item in items {
            match item
                .constant()
                .text()
                .unwrap_or_default()
                .parse::<PackageHash>()
            {
                Ok(hash) => hashes.push((hash, item.range())),
                Err(why) => self.refuse(item.range(), why, "Invalid provider hash string", None),
            }
        }
        hashes
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::value::edit;

    const GOOD: &str = "provider \"example.test/acme/a\" {\n  version     = \"1.0.0\"\n  constraints = \">= 1.0.0\"\n  hashes = [\n    \"h1:a\",\n  ]\n}\n";

    #[test]
    fn refuses_what_terraform_refuses_and_repairs_what_is_certain() {
        for (old, new, says, repairable) in [
            (
                "example.test/",
                "Example.test:443/",
                "Non-normalized provider source address",
                true,
            ),
            (
                "example.test/acme",
                "registry.terraform.io/-",
                "Invalid provider source address",
                false,
            ),
            (
                "\"1.0.0\"",
                "\"v1.0\"",
                "Invalid provider version number",
                true,
            ),
            (
                "\"1.0.0\"",
                "1.10",
                "Invalid provider version number",
                false,
            ),
            (
                "  version     = \"1.0.0\"\n",
                "",
                "Missing required argument",
                false,
            ),
            (
                ">= 1.0.0",
                ">=1",
                "Invalid provider version constraints",
                true,
            ),
            ("h1:a", "a", "Invalid provider hash string", false),
            ("hashes", "hashs", "Unsupported argument", false),
            (
                "}\n",
                &format!("}}\n\n{GOOD}"),
                "Duplicate provider lock",
                true,
            ),
            (
                "}\n",
                &format!("}}\n\n{}", GOOD.replace("\"1.0.0", "\"1.1.0")),
                "Duplicate provider lock",
                false,
            ),
        ] {
            let text = GOOD.replace(old, new);
            let [problem] = &parse(Source::of("l", text.clone())).problems[..] else {
                panic!("{text}")
            };
            assert_eq!(problem.terraform_says, says);
            assert_eq!(
                problem.edits.clone().map(|edits| edit::apply(&text, edits)),
                repairable.then(|| GOOD.to_owned()),
                "{text}"
            );
        }
    }

    #[test]
    fn accepts_what_terraform_accepts() {
        for (old, new) in [
            (GOOD, ""),
            ("\n", "\r\n"),
            ("provider", "\u{feff}module \"x\" {}\nprovider"),
            (">= 1.0.0", ""),
            (">= 1.0.0", "2.0.0"),
            ("h1:a", "h9:!"),
            ("\"1.0.0\"", "\"1.${0}.0\""),
        ] {
            assert!(
                parse(Source::of("l", GOOD.replace(old, new))).is_valid(),
                "{new}"
            );
        }
    }

    proptest! {
        #![proptest_config(crate::value::seeded())]
        #[test]
        fn a_repair_never_breaks_the_syntax(at in 0..GOOD.len(), cut in 0..4usize, junk in "[ A\"v.,=#\n0-]{0,3}", twice: bool) {
            let mut text = GOOD.repeat(1 + usize::from(twice));
            text.replace_range(at..(at + cut).min(text.len()), &junk);
            for edits in parse(Source::of("l", text.clone())).problems.into_iter().filter_map(|problem| problem.edits) {
                prop_assert!(native::parse(&edit::apply(&text, edits)).is_ok());
            }
        }
    }
}
