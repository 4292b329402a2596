//! Findings in the manner of a compiler's diagnostics. Those with the same message are shown once.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ops::Range;

use colored::{Color, Colorize};

use super::{Page, SHOWN};
use crate::model::finding::{Excerpt, Finding, Location, Severity};
use crate::rules::RULES;
use crate::syntax::lexical::lex;
use crate::syntax::mask;
use crate::value::words::{clip, count, printable};

/// How much of a line is shown on each side of the span.
const MARGIN: usize = 60;

pub fn colour(severity: Severity) -> Color {
    match severity {
        Severity::Error => Color::Red,
        Severity::Warning => Color::Yellow,
        Severity::Note => Color::Cyan,
    }
}

/// What stands before the span on its line, in it, and after it.
fn excerpt(location: &Location) -> Option<[String; 3]> {
    let (text, span) = match &location.excerpt {
        Excerpt::Nothing | Excerpt::Withheld(_) => return None,
        Excerpt::Made(text, span) => (text.clone(), span.clone()),
        Excerpt::Code(span) => {
            let is_inside = |range: &Range<usize>| {
                span.range.start <= range.start && range.end <= span.range.end
            };
            let (text, place) = mask::line(
                &span.source,
                &lex(&span.source.text),
                location.position?.line,
                &is_inside,
            );
            (text, place(span.range.start)..place(span.range.end))
        }
    };
    let tidy = |part: &str| printable(&part.replace('\t', "    ")).into_owned();
    let before = tidy(&text[..span.start]);
    let excess = before
        .char_indices()
        .nth_back(MARGIN)
        .map(|(at, _)| at)
        .filter(|at| *at > 0);
    let before = excess.map_or(before.clone(), |at| format!("…{}", &before[at..]));
    Some([
        before,
        tidy(&clip(&text[span.clone()], 4 * MARGIN)),
        tidy(&clip(&text[span.end..], MARGIN)),
    ])
}

impl Page {
    /// Errors come last, next to the totals, where a terminal leaves them in view.
    pub(super) fn findings(&mut self, findings: &[Finding]) {
        let mut rules: BTreeMap<_, BTreeMap<_, Vec<&Finding>>> = BTreeMap::new();
        for finding in findings {
            let place = RULES.iter().position(|rule| rule.id == finding.rule);
            // Each list of resources deserves to be seen.
            let apart = (!finding.resources.is_empty())
                .then_some((finding.location.path.shown(), finding.location.position));
            rules
                .entry((finding.severity, Reverse(place)))
                .or_default()
                .entry((apart, &finding.message, &finding.help))
                .or_default()
                .push(finding);
        }
        for ((severity, _), groups) in rules {
            let mut groups: Vec<Vec<&Finding>> = groups.into_values().collect();
            groups.sort_by_key(|group| Reverse(group.len()));
            let most = match severity {
                Severity::Error => 2 * SHOWN,
                Severity::Warning => 3,
                Severity::Note => 1,
            };
            let (shown, rest) = groups.split_at(self.room(groups.len(), most));
            shown
                .iter()
                .for_each(|group| self.diagnostic(group[0], &group[1..]));
            if let Some(group) = rest.first() {
                let rest: Vec<&Finding> = rest.iter().flatten().copied().collect();
                self.headline(group[0], &format!("{} more", rest.len()));
                self.list(
                    "    ",
                    &rest,
                    if severity == Severity::Error {
                        4 * SHOWN
                    } else {
                        3
                    },
                    |finding| format!("{}: {}", finding.location, finding.message),
                );
                self.line("");
            }
        }
    }

    fn headline(&mut self, finding: &Finding, message: &str) {
        let kind = format!("{}[{}]", finding.severity.name(), finding.rule)
            .color(colour(finding.severity))
            .bold();
        self.line(format_args!(
            "{kind}{}",
            format!(": {}", printable(message)).bold()
        ));
    }

    fn diagnostic(&mut self, finding: &Finding, alike: &[&Finding]) {
        let number = finding
            .location
            .position
            .map(|position| position.line.to_string())
            .unwrap_or_default();
        let pad = " ".repeat(number.len().max(1));
        let (bar, inset) = ("|".blue().bold(), format!("{pad}     "));
        let remark = |page: &mut Self, kind: &str, text: &str| {
            page.line(
                format!(
                    "{pad} {} {}: {}",
                    "=".blue().bold(),
                    kind.bold(),
                    printable(text)
                )
                .trim_end(),
            );
        };
        self.headline(finding, &finding.message);
        self.line(format_args!(
            "{pad}{} {}",
            "-->".blue().bold(),
            printable(&finding.location.to_string())
        ));
        if let Some([before, inside, after]) = excerpt(&finding.location) {
            let marks = format!(
                "{} {}",
                "^".repeat(inside.chars().count().max(1)),
                printable(&finding.label)
            );
            self.line(format_args!(
                "{pad} {bar}\n{} {bar} {before}{inside}{after}",
                number.blue().bold()
            ));
            self.line(format_args!(
                "{pad} {bar} {}{}",
                " ".repeat(before.chars().count()),
                marks.trim_end().color(colour(finding.severity)).bold()
            ));
        } else if !finding.label.is_empty() {
            remark(self, "note", &finding.label);
        }
        if !finding.resources.is_empty() {
            remark(self, "entries", "");
            self.resources(&inset, &finding.resources);
        }
        if !finding.related.is_empty() {
            remark(self, "see", "");
            self.list(&inset, &finding.related, SHOWN, |(location, message)| {
                format!("{location}: {message}")
            });
        }
        if finding.roots.len() > 1 && finding.related.len() < finding.roots.len() {
            remark(
                self,
                if finding.severity == Severity::Error {
                    "blocks"
                } else {
                    "affects"
                },
                &count(finding.roots.len(), "root"),
            );
            self.list(&inset, &finding.roots, 3, ToString::to_string);
        }
        if !alike.is_empty() {
            remark(
                self,
                "also",
                &format!("in {}", count(alike.len(), "other place")),
            );
            self.list(
                &inset,
                alike,
                if finding.severity == Severity::Error {
                    SHOWN
                } else {
                    2
                },
                |other| other.location.to_string(),
            );
        }
        finding
            .notes
            .iter()
            .for_each(|note| remark(self, "note", note));
        remark(
            self,
            "help",
            &format!(
                "{}{}",
                finding.help,
                if finding.commands.is_empty() { "" } else { ":" }
            ),
        );
        finding
            .commands
            .iter()
            .for_each(|command| self.line(format_args!("{inset}{}", printable(command).green())));
        self.line("");
    }
}
