//! Prints findings in the manner of a compiler's diagnostics.
//!
//! Findings that say the same thing in different places are shown once, with a list of the other
//! places. Without `--all`, only the commonest messages of each rule are shown in full. All text
//! from the user's files is made printable first.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use colored::{Color, Colorize};

use super::excerpt::ExcerptRenderer;
use super::page::{Page, SHOWN};
use crate::model::finding::{Finding, Related, Severity};
use crate::output::next_steps::roots_of;
use crate::output::report::{Report, tally_by_rule};
use crate::rules::RULES;
use crate::value::source::Position;
use crate::value::words::{count, printable};

pub fn colour(severity: Severity) -> Color {
    match severity {
        Severity::Error => Color::Red,
        Severity::Warning => Color::Yellow,
        Severity::Note => Color::Cyan,
    }
}

/// How much is shown of one rule's findings without `--all`.
struct DisplayLimits {
    /// Diagnostics that are shown in full.
    diagnostics: usize,
    /// Findings beyond those, which get one line each.
    one_line_findings: usize,
    /// Other places that a diagnostic lists.
    other_places: usize,
}

impl DisplayLimits {
    fn of(severity: Severity) -> Self {
        match severity {
            Severity::Error => Self {
                diagnostics: SHOWN,
                one_line_findings: 2 * SHOWN,
                other_places: SHOWN,
            },
            Severity::Warning => Self {
                diagnostics: 3,
                one_line_findings: 3,
                other_places: 2,
            },
            Severity::Note => Self {
                diagnostics: 1,
                one_line_findings: 3,
                other_places: 2,
            },
        }
    }
}

/// How many of the roots that a finding affects are listed without `--all`.
const ROOTS_SHOWN: usize = 3;

/// What the findings of one section have in common.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct SectionKey {
    severity: Severity,
    rule_index: Option<usize>,
}

impl SectionKey {
    fn of(finding: &Finding) -> Self {
        Self {
            severity: finding.severity,
            rule_index: RULES.iter().position(|rule| rule.id == finding.rule),
        }
    }
}

/// What the findings that are shown as one diagnostic have in common.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct DiagnosticKey<'a> {
    /// The path and the position are set only for a finding that lists resources. They keep it
    /// apart from the others, so that each such list is seen.
    path: Option<&'a str>,
    position: Option<Position>,
    message: &'a str,
    help: &'a str,
    why_held: Option<&'a str>,
}

impl<'a> DiagnosticKey<'a> {
    fn of(finding: &'a Finding) -> Self {
        let mut key = Self {
            path: None,
            position: None,
            message: &finding.message,
            help: &finding.help,
            why_held: finding.hold.as_ref().map(|hold| hold.reason.as_str()),
        };
        if !finding.resources.is_empty() {
            key.path = Some(finding.location.path.shown());
            key.position = finding.location.position;
        }
        key
    }
}

/// Puts together the findings that say the same thing. The group with the most roots comes first.
fn group_alike(findings: Vec<&Finding>) -> Vec<Vec<&Finding>> {
    let mut by_key: BTreeMap<DiagnosticKey, Vec<&Finding>> = BTreeMap::new();
    for finding in findings {
        let key = DiagnosticKey::of(finding);
        by_key.entry(key).or_default().push(finding);
    }

    let mut groups: Vec<Vec<&Finding>> = by_key.into_values().collect();
    groups.sort_by_cached_key(|group| Reverse((roots_of(group.iter().copied()), group.len())));
    groups
}

/// Whether it says no more than that states were not asked for.
fn only_lacks_remote(report: &Report, finding: &Finding) -> bool {
    let is_plain = finding.notes.is_empty() && finding.commands == [report.remote_command.as_str()];
    is_plain && finding.is_blind_spot() && finding.is_about_state() && !report.is_selection
}

/// The blank margin of a diagnostic, which is as wide as the line number of its excerpt.
struct Gutter {
    /// What stands before `-->` and `=`.
    blank: String,
    /// What stands before the items of a list, and before commands.
    list_indent: String,
}

impl Gutter {
    fn of(finding: &Finding) -> Self {
        let width = match finding.location.position {
            Some(position) => position.line.to_string().len(),
            None => 1,
        };

        let blank = " ".repeat(width);
        let list_indent = format!("{blank}     ");
        Self { blank, list_indent }
    }
}

impl Page {
    /// Prints a section for each rule and severity: errors first, and of those the one with the most roots.
    pub(super) fn findings(&mut self, report: &Report) {
        let (mut counted, mut unread_states) = (Vec::new(), None);
        let mut sections: BTreeMap<SectionKey, Vec<&Finding>> = BTreeMap::new();
        for finding in report.outstanding() {
            if !self.all && report.only_counts(finding) {
                counted.push(finding);
            } else if !self.all && only_lacks_remote(report, finding) {
                unread_states = Some(finding);
            } else {
                sections
                    .entry(SectionKey::of(finding))
                    .or_default()
                    .push(finding);
            }
        }

        let mut sections = Vec::from_iter(sections);
        sections.sort_by_cached_key(|(key, findings)| {
            Reverse((key.severity, roots_of(findings.iter().copied())))
        });
        let mut excerpts = ExcerptRenderer::default();
        for (key, findings) in sections {
            self.findings_of_rule(findings, &DisplayLimits::of(key.severity), &mut excerpts);
        }

        if let Some(finding) = unread_states {
            self.headline(finding, &format!("{}; --remote reads it", finding.message));
        }
        if !counted.is_empty() {
            let title = format!("{}:", count(counted.len(), "note"))
                .color(colour(Severity::Note))
                .bold();
            self.line(format_args!(
                "{title} {}; --all shows them",
                tally_by_rule(&counted)
            ));
        }
        if unread_states.is_some() || !counted.is_empty() {
            self.line("");
        }
    }

    fn findings_of_rule(
        &mut self,
        findings: Vec<&Finding>,
        limits: &DisplayLimits,
        excerpts: &mut ExcerptRenderer,
    ) {
        let groups = group_alike(findings);
        let (in_full, in_brief) = groups.split_at(self.room(groups.len(), limits.diagnostics));

        for group in in_full {
            self.diagnostic(group[0], &group[1..], excerpts);
        }

        let rest = in_brief.concat();
        if let Some(first) = rest.first() {
            self.headline(first, &format!("{} more", rest.len()));
            self.list("    ", &rest, limits.one_line_findings, |finding| {
                format!("{}: {}", finding.location, finding.message)
            });
            self.line("");
        }
    }

    /// Prints one finding in full. Those in `alike` say the same thing in other places.
    fn diagnostic(
        &mut self,
        finding: &Finding,
        alike: &[&Finding],
        excerpts: &mut ExcerptRenderer,
    ) {
        let gutter = Gutter::of(finding);

        self.headline(finding, &finding.message);
        self.location_and_excerpt(&gutter, finding, excerpts);
        self.resources_and_related(&gutter, finding);
        self.affected_roots(&gutter, finding);
        self.other_places(&gutter, finding, alike);
        self.notes_and_help(&gutter, finding);
        self.line("");
    }

    /// Prints `severity[rule]: message`.
    fn headline(&mut self, finding: &Finding, message: &str) {
        let kind = format!("{}[{}]", finding.severity.name(), finding.rule);
        let kind = kind.color(colour(finding.severity)).bold();
        let message = format!(": {}", printable(message)).bold();

        self.line(format_args!("{kind}{message}"));
    }

    fn location_and_excerpt(
        &mut self,
        gutter: &Gutter,
        finding: &Finding,
        excerpts: &mut ExcerptRenderer,
    ) {
        let arrow = "-->".blue().bold();
        let location = finding.location.to_string();
        let location = printable(&location);
        self.line(format_args!("{}{arrow} {location}", gutter.blank));

        if let Some(excerpt) = excerpts.render(finding) {
            self.line(excerpt);
        } else if !finding.label.is_empty() {
            // There are no carets for the label to stand beside.
            self.footer(gutter, "note", &finding.label);
        }
    }

    fn resources_and_related(&mut self, gutter: &Gutter, finding: &Finding) {
        let indent = &gutter.list_indent;

        if !finding.resources.is_empty() {
            self.footer(gutter, "entries", "");
            self.resources(indent, &finding.resources);
        }

        let related = self.count_by_cause(gutter, finding);
        if !related.is_empty() {
            self.footer(gutter, "see", "");
            self.list(indent, &related, SHOWN, ToString::to_string);
        }
    }

    /// Thousands of calls may have a few sources. It returns the places that are still to be listed.
    fn count_by_cause<'a>(&mut self, gutter: &Gutter, finding: &'a Finding) -> Vec<&'a Related> {
        let Some(summary) = finding
            .summary
            .as_ref()
            .filter(|summary| summary.places.len() > SHOWN)
        else {
            return finding.related.iter().collect();
        };

        let mut by_cause: BTreeMap<&str, usize> = BTreeMap::new();
        for cause in summary.places.iter().flat_map(|place| &place.cause) {
            *by_cause.entry(cause).or_default() += 1;
        }
        let mut causes = Vec::from_iter(by_cause);
        causes.sort_by_key(|(_, calls)| Reverse(*calls));
        if !causes.is_empty() {
            self.footer(gutter, "from", &count(causes.len(), "source"));
            self.list(
                &gutter.list_indent,
                &causes,
                2 * SHOWN,
                |(source, calls)| format!("{}: {source}", count(*calls, "call")),
            );
        }

        let places = finding.related.iter().zip(&summary.places);
        places
            .filter(|(_, place)| self.all || place.cause.is_none())
            .map(|(related, _)| related)
            .collect()
    }

    /// Lists the roots of a finding that has several. A summary, which has a related location for
    /// each of its roots, has listed them already.
    fn affected_roots(&mut self, gutter: &Gutter, finding: &Finding) {
        let roots = &finding.roots;
        if roots.len() <= 1 || finding.summary.is_some() {
            return;
        }

        let verb = match finding.severity {
            Severity::Error => "blocks",
            Severity::Warning | Severity::Note => "affects",
        };
        self.footer(gutter, verb, &count(roots.len(), "root"));
        self.list(&gutter.list_indent, roots, ROOTS_SHOWN, ToString::to_string);
    }

    fn other_places(&mut self, gutter: &Gutter, finding: &Finding, alike: &[&Finding]) {
        if alike.is_empty() {
            return;
        }

        let places = count(alike.len(), "other place");
        self.footer(gutter, "also", &format!("in {places}"));

        let limit = DisplayLimits::of(finding.severity).other_places;
        self.list(&gutter.list_indent, alike, limit, |other| {
            other.origin().to_string()
        });
    }

    fn notes_and_help(&mut self, gutter: &Gutter, finding: &Finding) {
        for note in &finding.notes {
            self.footer(gutter, "note", note);
        }

        let colon = if finding.commands.is_empty() { "" } else { ":" };
        self.footer(gutter, "help", &format!("{}{colon}", finding.help));

        for command in &finding.commands {
            let command = printable(command).green();
            self.line(format_args!("{}{command}", gutter.list_indent));
        }
    }

    /// Prints `= kind: text` below a diagnostic.
    fn footer(&mut self, gutter: &Gutter, kind: &str, text: &str) {
        let sign = "=".blue().bold();
        let kind = kind.bold();
        let line = format!("{} {sign} {kind}: {}", gutter.blank, printable(text));

        self.line(line.trim_end());
    }
}
