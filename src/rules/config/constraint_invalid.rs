use crate::config::module::Module;
use crate::model::finding::{Finding, Location, RuleId, Severity};
use crate::rules::{Check, Context, Rule};
use crate::value::release::Release;
use crate::value::source::Span;

pub const RULE: Rule = Rule {
    id: RuleId("constraint-invalid"),
    severity: Severity::Error,
    fix: "no",
    summary: "Terraform refuses a version constraint or provider source",
    explanation: "A constraint is a list of terms with commas between them. Each is a version, after one of `=`, `!=`, `>`, \
        `>=`, `<`, `<=` and `~>` or none. `^`, `~`, `*`, `x` and `||` do not exist, a provider's version has no \
        `v`, and from 1.3 `required_version` may not name a prerelease. A `source` must be \
        `[HOST/]NAMESPACE/TYPE`.",
    needs: &[],
    check: Check::Module(check),
};

fn check(_: &Context, module: &Module, release: &Release) -> Vec<Finding> {
    let invalid = |span: &Span, what: &str, why: &str, says: &str| {
        // A URL given in the place of a source may hold a token.
        let location = if span.text().contains(['@', '?']) {
            Location::unquoted(span)
        } else {
            span.into()
        };
        Finding::new(Severity::Error, location, format!("invalid {what}: {why}"))
            .note(format!("`init` stops with \"{says}\""))
    };
    let mut findings = Vec::new();
    for written in module
        .providers
        .values()
        .flat_map(|local| local.constraints())
        .chain(module.core_constraints(release))
    {
        let finding = written.value.as_ref().err().map(|why| {
            invalid(
                &written.span,
                "version constraint",
                why,
                "Invalid version constraint",
            )
        });
        findings.extend(finding.map(|finding| {
            finding.help("write terms such as \"~> 1.2\" or \">= 1.2.0, < 2.0.0\"")
        }));
    }
    for written in module
        .core_constraints(release)
        .filter(|_| release.is_from(release.tool, 1, 3))
    {
        if written
            .value
            .as_ref()
            .is_ok_and(|constraint| constraint.names_prerelease())
        {
            let finding = invalid(
                &written.span,
                "version constraint",
                "it names a prerelease",
                "Invalid required_version constraint",
            );
            findings
                .push(finding.help("leave the suffix out; a prerelease matches as its release"));
        }
    }
    for source in module
        .providers
        .values()
        .filter_map(|local| local.requirement.as_ref()?.source.as_ref())
    {
        let finding = source.value.as_ref().err().map(|why| {
            invalid(
                &source.span,
                "provider source",
                why,
                "Invalid provider source string",
            )
        });
        findings
            .extend(finding.map(|finding| {
                finding.help("write \"NAMESPACE/TYPE\" or \"HOST/NAMESPACE/TYPE\"")
            }));
    }
    findings
}
