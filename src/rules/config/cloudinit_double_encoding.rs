use std::collections::HashMap;

use crate::config::cloudinit::{Sink, Use};
use crate::config::module::Module;
use crate::model::finding::{Finding, Location, RuleId, Severity};
use crate::rules::{Check, Context, Rule};
use crate::value::release::Release;

pub const RULE: Rule = Rule {
    id: RuleId("cloudinit-double-encoding"),
    severity: Severity::Warning,
    fix: "no",
    summary: "An encoded cloud-init document is encoded again",
    explanation: "`cloudinit_config` and `template_cloudinit_config` gzip and base64-encode by default. `base64encode()` on \
        that gives text that cloud-init decodes once and cannot read, and vSphere's `vapp.properties` does not \
        unzip. Terraform reports nothing; the machine just boots unconfigured.",
    needs: &[],
    check: Check::Module(check),
};

fn check(_: &Context, module: &Module, _: &Release) -> Vec<Finding> {
    let facts = || module.files.iter().map(|file| &file.cloudinit);
    let locals: HashMap<&str, &str> = facts()
        .flat_map(|facts| &facts.locals)
        .map(|(name, of)| (name.as_str(), of.as_str()))
        .collect();
    let report = |found: &Use| {
        let address =
            std::iter::successors(Some(found.of.as_str()), |name| locals.get(name).copied())
                .take(locals.len() + 1)
                .last()?;
        let document = facts()
            .flat_map(|facts| &facts.documents)
            .find(|document| document.address == address)?;
        let (message, help) = match found.sink {
            Sink::VappProperty if document.gzip? => (
                "a gzipped cloud-init document goes into vapp.properties",
                "set `gzip = false` on the document",
            ),
            Sink::Encoder if document.base64? => (
                "a cloud-init document that is already base64 is encoded again",
                "drop the call, or set `gzip = false` and `base64_encode = false`",
            ),
            _ => return None,
        };
        let location = if found.span.text().starts_with('"') {
            Location::unquoted(&found.span)
        } else {
            (&found.span).into()
        };
        Some(
            Finding::new(Severity::Warning, location, message)
                .related(
                    &document.span,
                    "it is gzipped and encoded unless told otherwise",
                )
                .help(help),
        )
    };
    facts()
        .flat_map(|facts| &facts.uses)
        .filter_map(report)
        .collect()
}
