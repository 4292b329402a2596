//! Parses the parts of `.terraformrc` and `.tofurc` that say where providers and modules come from.
//!
//! Several files can be read into one configuration. Where they disagree, the last one wins.

use std::collections::HashMap;

use super::credentials_helper::CredentialsHelper;
use crate::syntax::view::{Block, Body};
use crate::syntax::{SyntaxError, hcl_1};
use crate::value::addr::{Provider, parse_host};
use crate::value::release::Tool;
use crate::value::source::Source;

/// This holds tokens, so it must not implement `Debug`.
#[derive(Default)]
pub struct CliConfig {
    /// The API token of each host.
    pub tokens: HashMap<String, String>,
    pub credentials_helper: Option<CredentialsHelper>,
    /// For each host that has a `host` block, the address of each service by its id.
    pub services: HashMap<String, HashMap<String, String>>,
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
    pub fn read(&mut self, source: &Source) -> Result<(), SyntaxError> {
        let tree = hcl_1::parse(&source.text)?;
        let body = Body::Json(&tree);

        for block in body.blocks("credentials", 1) {
            if let Ok(host) = parse_host(block.labels[0])
                && let Some(token) = block.body.string("token")
            {
                self.tokens.insert(host, token);
            }
        }

        for block in body.blocks("credentials_helper", 1) {
            self.credentials_helper = Some(CredentialsHelper {
                name: block.labels[0].to_owned(),
                arguments: string_list(block.body, "args"),
            });
        }

        for block in body.blocks("host", 1) {
            if let Ok(host) = parse_host(block.labels[0]) {
                self.services.insert(host, services(block.body));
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

/// The addresses in the body of a `host` block.
fn services(host: Body) -> HashMap<String, String> {
    host.nested("services")
        .flat_map(Body::attributes)
        .filter_map(|service| {
            Some((
                service.name.to_owned(),
                service.value.constant().text().ok()?,
            ))
        })
        .collect()
}

fn string_list(body: Body, name: &str) -> Vec<String> {
    body.attribute(name)
        .and_then(|list| list.value.items())
        .unwrap_or_default()
        .into_iter()
        .filter_map(|item| item.constant().text().ok())
        .collect()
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
              dev_overrides { "acme/dev" = "/d" }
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
            config.services["example.test"]["providers.v1"],
            "https://localhost/v1/"
        );
    }

    #[test]
    fn the_methods_may_stand_on_one_line() {
        let text = r#"provider_installation { network_mirror { url = "u" } direct {} }"#;
        let mut config = CliConfig::default();

        config.read(&Source::of(".terraformrc", text)).unwrap();

        let methods = config.installation.unwrap();
        assert!(matches!(methods[0].kind, MethodKind::NetworkMirror(_)));
        assert!(matches!(methods[1].kind, MethodKind::Direct));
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
