//! Parses the parts of `.terraformrc` and `.tofurc` that say where providers come from.
//!
//! Several files can be read into one configuration. Where they disagree, the last one wins.

use std::collections::HashMap;
use std::sync::Arc;

use crate::syntax::SyntaxError;
use crate::syntax::view::{Block, Body, SyntaxTree};
use crate::value::addr::{Provider, parse_host};
use crate::value::release::Tool;
use crate::value::source::Source;

/// This holds tokens, so it must not implement `Debug`.
#[derive(Default)]
pub struct CliConfig {
    /// The API token of each host.
    pub tokens: HashMap<String, String>,
    /// The `providers.v1` address of each host that has a `host` block, or `None` if its block has
    /// none.
    pub services: HashMap<String, Option<String>>,
    /// The methods of the `provider_installation` block in their written order, if there is such a
    /// block.
    pub installation: Option<Vec<InstallationMethod>>,
    /// The `plugin_cache_dir` argument, as it is written.
    pub plugin_cache: Option<String>,
}

/// One block inside `provider_installation`.
pub struct InstallationMethod {
    pub kind: MethodKind,
    include: Vec<String>,
    exclude: Vec<String>,
}

pub enum MethodKind {
    /// The provider's own registry.
    Direct,
    /// A folder, with its path.
    FilesystemMirror(String),
    /// A server, with its URL.
    NetworkMirror(String),
}

impl CliConfig {
    /// Adds what one file says.
    pub fn read(&mut self, source: &Arc<Source>) -> Result<(), SyntaxError> {
        let tree = parse_hcl_1(source)?;
        let body = tree.body();

        for block in body.blocks("credentials", 1) {
            if let Ok(host) = parse_host(block.labels[0])
                && let Some(token) = block.body.string("token")
            {
                self.tokens.insert(host, token);
            }
        }

        for block in body.blocks("host", 1) {
            if let Ok(host) = parse_host(block.labels[0]) {
                self.services.insert(host, providers_service(block.body));
            }
        }

        for installation in body.nested("provider_installation") {
            self.installation = Some(installation_methods(installation));
        }

        if let Some(folder) = body.string("plugin_cache_dir") {
            self.plugin_cache = Some(folder);
        }
        Ok(())
    }
}

impl InstallationMethod {
    fn read(body: Body) -> Self {
        let kind = if let Some(path) = body.string("path") {
            MethodKind::FilesystemMirror(path)
        } else if let Some(url) = body.string("url") {
            MethodKind::NetworkMirror(url)
        } else {
            MethodKind::Direct
        };

        Self {
            kind,
            include: string_list(body, "include"),
            exclude: string_list(body, "exclude"),
        }
    }

    /// Whether its `include` and `exclude` patterns let `tool` install `provider` this way.
    pub fn serves(&self, provider: &Provider, tool: Tool) -> bool {
        let is_included =
            self.include.is_empty() || any_pattern_matches(&self.include, provider, tool);
        is_included && !any_pattern_matches(&self.exclude, provider, tool)
    }
}

fn any_pattern_matches(patterns: &[String], provider: &Provider, tool: Tool) -> bool {
    patterns
        .iter()
        .any(|pattern| pattern_matches(pattern, provider, tool))
}

/// A pattern is `[HOST/]NAMESPACE/TYPE`, where any part may be `*`. The host defaults to the tool's
/// own registry.
fn pattern_matches(pattern: &str, provider: &Provider, tool: Tool) -> bool {
    let mut parts: Vec<String> = pattern.split('/').map(str::to_lowercase).collect();
    if parts.len() == 2 {
        parts.insert(0, tool.registry().to_owned());
    }
    if parts.len() != 3 {
        return false;
    }

    // An address never has the default port, but a pattern may.
    let address = [provider.host(), provider.namespace(), provider.name()];
    parts
        .iter()
        .zip(address)
        .all(|(part, actual)| part == "*" || part.trim_end_matches(":443") == actual)
}

fn installation_methods(installation: Body) -> Vec<InstallationMethod> {
    let mut blocks: Vec<Block> = ["direct", "filesystem_mirror", "network_mirror"]
        .iter()
        .flat_map(|kind| installation.blocks(kind, 0))
        .collect();
    blocks.sort_by_key(|block| block.range.start);

    blocks
        .iter()
        .map(|block| InstallationMethod::read(block.body))
        .collect()
}

/// The `providers.v1` address in the body of a `host` block.
fn providers_service(host: Body) -> Option<String> {
    // HCL 1 allows `services` to be written as an argument or as a block.
    let services = host
        .attribute("services")
        .and_then(|services| services.value.entries())
        .unwrap_or_else(|| host.nested("services").flat_map(Body::attributes).collect());

    // The second spelling is what `unquote_argument_name` makes of the first.
    let service = services
        .iter()
        .find(|service| matches!(service.name, "providers.v1" | "providers_v1"))?;
    service.value.constant().text().ok()
}

fn string_list(body: Body, name: &str) -> Vec<String> {
    body.attribute(name)
        .and_then(|list| list.value.items())
        .unwrap_or_default()
        .into_iter()
        .filter_map(|item| item.constant().text().ok())
        .collect()
}

/// These files are HCL 1, which allows an argument's name to be in quotes. The parser reads HCL 2,
/// which does not, so a file that it refuses is tried again without those quotes.
fn parse_hcl_1(source: &Source) -> Result<SyntaxTree, SyntaxError> {
    if let Ok(tree) = SyntaxTree::parse(source) {
        return Ok(tree);
    }

    let unquoted: String = source
        .text
        .split_inclusive('\n')
        .map(unquote_argument_name)
        .collect();
    SyntaxTree::parse(&Source::new(source.path.clone(), unquoted.into()))
}

/// Turns `"a.b" = 1` into `a_b = 1`. Any other line stays as it is.
fn unquote_argument_name(line: &str) -> String {
    let Some((before_equals, value)) = line.split_once('=') else {
        return line.to_owned();
    };

    // The argument may follow the opening of its block on the same line.
    let name_start = before_equals.rfind('{').map_or(0, |brace| brace + 1);
    let (opening, name) = before_equals.split_at(name_start);

    let unquoted = name
        .trim()
        .strip_prefix('"')
        .and_then(|name| name.strip_suffix('"'));
    match unquoted {
        Some(name) => format!("{opening} {} ={value}", name.replace('.', "_")),
        None => line.to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn example() -> CliConfig {
        let text = r#"
            credentials "Example.Test" { "token" = "t" }
            host "example.test" {
              services {
                "providers.v1" = "https://localhost/v1/"
              }
            }
            provider_installation {
              filesystem_mirror {
                path    = "/m"
                include = ["hashicorp/*"]
                exclude = ["*/*/aws"]
              }
              direct {}
            }"#;

        let mut config = CliConfig::default();
        config.read(&Source::of(".terraformrc", text)).unwrap();
        config
    }

    #[test]
    fn reads_the_quoted_argument_names_of_hcl_1() {
        let config = example();

        assert_eq!(config.tokens["example.test"], "t");
        assert_eq!(
            config.services["example.test"].as_deref(),
            Some("https://localhost/v1/")
        );
    }

    #[test]
    fn a_method_serves_what_it_includes_and_does_not_exclude() {
        let mirror = &example().installation.unwrap()[0];
        let included = Provider::implied("null", Tool::Terraform);
        let excluded = Provider::implied("aws", Tool::Terraform);
        let on_another_host = Provider::implied("null", Tool::Tofu);

        assert!(mirror.serves(&included, Tool::Terraform));
        assert!(!mirror.serves(&excluded, Tool::Terraform));
        assert!(!mirror.serves(&on_another_host, Tool::Terraform));
    }
}
