//! The parts of `.terraformrc` and `.tofurc` that say where providers come from.

use std::collections::HashMap;
use std::sync::Arc;

use crate::syntax::SyntaxError;
use crate::syntax::view::{Block, Body, SyntaxTree};
use crate::value::addr::{Provider, parse_host};
use crate::value::release::Tool;
use crate::value::source::Source;

/// It holds tokens, so it does not implement `Debug`.
#[derive(Default)]
pub struct CliConfig {
    pub tokens: HashMap<String, String>,
    /// The `providers.v1` address of each host that has a `host` block.
    pub services: HashMap<String, Option<String>>,
    pub installation: Option<Vec<Method>>,
    pub plugin_cache: Option<String>,
}

pub struct Method {
    pub place: Place,
    include: Vec<String>,
    exclude: Vec<String>,
}

pub enum Place {
    Direct,
    Folder(String),
    Network(String),
}

impl Method {
    pub fn serves(&self, provider: &Provider, tool: Tool) -> bool {
        let matches = |pattern: &String| {
            let mut parts: Vec<String> = pattern.split('/').map(str::to_lowercase).collect();
            if parts.len() == 2 {
                parts.insert(0, tool.registry().to_owned());
            }
            let own = [provider.host(), provider.namespace(), provider.name()];
            parts.len() == 3
                && parts
                    .iter()
                    .zip(own)
                    .all(|(part, own)| part == "*" || part.trim_end_matches(":443") == own)
        };
        (self.include.is_empty() || self.include.iter().any(matches))
            && !self.exclude.iter().any(matches)
    }
}

/// These files are HCL 1, which allows an argument's name in quotes. Such a name becomes an identifier.
fn unquote_names(text: &str) -> String {
    let line = |line: &str| {
        let Some((name, rest)) = line.split_once('=') else {
            return line.to_owned();
        };
        let (head, name) = name.split_at(name.rfind('{').map_or(0, |at| at + 1));
        match name
            .trim()
            .strip_prefix('"')
            .and_then(|name| name.strip_suffix('"'))
        {
            Some(name) => format!("{head} {} ={rest}", name.replace('.', "_")),
            None => line.to_owned(),
        }
    };
    text.split_inclusive('\n').map(line).collect()
}

impl CliConfig {
    /// Adds what one file says.
    pub fn read(&mut self, source: &Arc<Source>) -> Result<(), SyntaxError> {
        let tree = SyntaxTree::parse(source).or_else(|_| {
            SyntaxTree::parse(&Source::new(
                source.path.clone(),
                unquote_names(&source.text).into(),
            ))
        })?;
        let body = tree.body();
        let by_host = |kind: &str| {
            body.blocks(kind, 1)
                .into_iter()
                .filter_map(|block| Some((parse_host(block.labels[0]).ok()?, block.body)))
        };
        self.tokens.extend(
            by_host("credentials").filter_map(|(host, body)| Some((host, body.string("token")?))),
        );
        for (host, body) in by_host("host") {
            let inline = body
                .attribute("services")
                .and_then(|services| services.value.entries());
            let services = inline
                .unwrap_or_else(|| body.nested("services").flat_map(Body::attributes).collect());
            let providers = services
                .iter()
                .find(|service| ["providers.v1", "providers_v1"].contains(&service.name));
            self.services.insert(
                host,
                providers.and_then(|service| service.value.constant().text().ok()),
            );
        }
        for installation in body.nested("provider_installation") {
            let blocks = ["direct", "filesystem_mirror", "network_mirror"]
                .iter()
                .flat_map(|kind| installation.blocks(kind, 0));
            let mut blocks: Vec<Block> = blocks.collect();
            blocks.sort_by_key(|block| block.range.start);
            self.installation = Some(blocks.iter().map(|block| method(block.body)).collect());
        }
        self.plugin_cache = body.string("plugin_cache_dir").or(self.plugin_cache.take());
        Ok(())
    }
}

fn method(body: Body) -> Method {
    let patterns = |name: &str| {
        let items = body
            .attribute(name)
            .and_then(|list| list.value.items())
            .unwrap_or_default();
        items
            .into_iter()
            .filter_map(|item| item.constant().text().ok())
            .collect()
    };
    let place = body
        .string("path")
        .map(Place::Folder)
        .or(body.string("url").map(Place::Network))
        .unwrap_or(Place::Direct);
    Method {
        place,
        include: patterns("include"),
        exclude: patterns("exclude"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_hcl_1() {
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
        assert_eq!(config.tokens["example.test"], "t");
        assert_eq!(
            config.services["example.test"].as_deref(),
            Some("https://localhost/v1/")
        );
        let mirror = &config.installation.unwrap()[0];
        let serves = |name, tool| mirror.serves(&Provider::implied(name, tool), Tool::Terraform);
        assert_eq!(
            [
                serves("null", Tool::Terraform),
                serves("aws", Tool::Terraform),
                serves("null", Tool::Tofu)
            ],
            [true, false, false]
        );
    }
}
