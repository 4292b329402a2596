//! Finds the versions of Terraform or OpenTofu that the settings of a pipeline ask for.

use std::sync::Arc;

use super::setting::PipelineSetting;
use crate::value::release::Tool;
use crate::value::source::{Source, Span};

/// Text after which a version follows: images, download addresses and version managers' commands.
const VERSION_PREFIXES: [(&str, Tool); 7] = [
    ("hashicorp/terraform:", Tool::Terraform),
    ("releases.hashicorp.com/terraform/", Tool::Terraform),
    ("tfenv use ", Tool::Terraform),
    ("tfswitch ", Tool::Terraform),
    ("opentofu/opentofu:", Tool::Tofu),
    ("opentofu/releases/download/", Tool::Tofu),
    ("tofuenv use ", Tool::Tofu),
];

/// A version as a pipeline gives it. It may be a word such as `latest`.
pub struct RequestedVersion<'a> {
    pub tool: Tool,
    pub text: &'a str,
    pub span: Span,
}

impl<'a> RequestedVersion<'a> {
    fn new(source: &Arc<Source>, setting: &PipelineSetting, tool: Tool, text: &'a str) -> Self {
        Self {
            tool,
            text,
            span: setting.span_of(source, text),
        }
    }

    /// Whether it stands for the newest release. `light` is such a tag of HashiCorp's image.
    pub fn is_newest(&self) -> bool {
        self.text == "latest" || self.text == "light"
    }
}

/// The versions that `settings` ask for, setting by setting.
pub fn find<'a>(
    source: &Arc<Source>,
    settings: &[PipelineSetting<'a>],
) -> Vec<RequestedVersion<'a>> {
    settings
        .iter()
        .flat_map(|setting| in_setting(source, setting))
        .collect()
}

fn in_setting<'a>(
    source: &Arc<Source>,
    setting: &PipelineSetting<'a>,
) -> Vec<RequestedVersion<'a>> {
    if let Some(tool) = tool_named_by_key(setting) {
        return vec![RequestedVersion::new(source, setting, tool, setting.text())];
    }

    let mut versions = Vec::new();
    for (prefix, tool) in VERSION_PREFIXES {
        for rest in setting.text().split(prefix).skip(1) {
            let word = rest.split(ends_version).next().unwrap_or(rest);
            // `hashicorp/terraform:$TF_VERSION` defers to a variable, which is found by its key.
            if !word.starts_with('$') {
                versions.push(RequestedVersion::new(source, setting, tool, word));
            }
        }
    }
    versions
}

/// The tool whose version a setting such as `terraform_version` holds.
fn tool_named_by_key(setting: &PipelineSetting) -> Option<Tool> {
    match setting.normalized_key().as_str() {
        "terraformversion" | "tfversion" | "tfactionsversion" => Some(Tool::Terraform),
        "tofuversion" | "opentofuversion" => Some(Tool::Tofu),
        _ => None,
    }
}

fn ends_version(c: char) -> bool {
    c.is_whitespace() || "/@\"';".contains(c)
}
