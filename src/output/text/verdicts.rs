//! The verdict on each root, and the causes that block the most.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use colored::{Color, Colorize};

use super::page::{Page, SHOWN};
use crate::model::verdict::{PartVerdict, RootVerdict, Status};
use crate::output::next_steps::causes;
use crate::output::report::Report;
use crate::value::words::{count, join};

impl Page {
    /// Where no state was asked for, a root whose state was not read is listed by its configuration.
    pub(super) fn verdicts(&mut self, report: &Report) {
        let roots = &report.roots;
        if roots.is_empty() {
            return;
        }

        let mut by_standing: BTreeMap<_, Vec<&RootVerdict>> = BTreeMap::new();
        for root in roots {
            let verified = root.verified.filter(|_| root.status != Status::Blocked);
            let (status, standing) = match root.configuration.status {
                status if status != Status::Blocked && is_about_configuration(report, root) => {
                    (status, format!("configuration {}", status.name()))
                }
                _ => (root.status, root.standing()),
            };
            by_standing
                .entry((Reverse(status), Reverse(verified), standing))
                .or_default()
                .push(root);
        }
        for ((Reverse(status), _, standing), roots) in by_standing {
            self.roots_with(report, status, &standing, roots);
        }

        self.causes(roots);
        if report.were_states_asked_for {
            self.part_totals(roots);
        }
        self.upgrade_routes(roots);
        self.line("");
    }

    fn roots_with(
        &mut self,
        report: &Report,
        status: Status,
        standing: &str,
        mut roots: Vec<&RootVerdict>,
    ) {
        let (colour, most) = match status {
            Status::Ready => (Color::Green, 3),
            Status::NotChecked => (Color::Yellow, 3),
            Status::Blocked => (Color::Red, 2 * SHOWN),
        };

        // The list may be cut.
        roots.sort_by_key(|root| (root.losses().is_none(), root.blocked_by.len()));
        self.line(
            format!("{standing}: {}", count(roots.len(), "root"))
                .bold()
                .color(colour),
        );
        self.list("  ", &roots, most, |root| {
            verdict_line(root, is_about_configuration(report, root))
        });
    }

    fn causes(&mut self, roots: &[RootVerdict]) {
        if roots
            .iter()
            .filter(|root| root.status == Status::Blocked)
            .count()
            <= SHOWN
        {
            return;
        }

        self.line("blocked by:".bold());
        self.list("  ", &causes(roots), 2 * SHOWN, |cause| {
            let roots = count(cause.blocks, "root");
            match cause.alone {
                0 => format!("{}: {roots}", cause.rule),
                alone => format!(
                    "{}: {roots}, and nothing else blocks {alone} of them",
                    cause.rule
                ),
            }
        });
    }

    /// The lists above may be cut, so where the two verdicts differ they are also counted.
    fn part_totals(&mut self, roots: &[RootVerdict]) {
        let differs = roots
            .iter()
            .any(|root| root.configuration.status != root.state.status && !root.is_narrowed());
        if roots.len() == 1 || !differs {
            return;
        }

        let configurations = roots.iter().map(|root| &root.configuration);
        let states = roots.iter().map(|root| &root.state);
        self.line(format_args!(
            "{} {}",
            "configuration:".bold(),
            count_parts(configurations)
        ));
        self.line(format_args!("{} {}", "state:".bold(), count_parts(states)));
    }

    fn upgrade_routes(&mut self, roots: &[RootVerdict]) {
        let mut by_route: BTreeMap<String, Vec<&RootVerdict>> = BTreeMap::new();
        for root in roots {
            if let Some(route) = root.route() {
                by_route.entry(route).or_default().push(root);
            }
        }

        for (route, roots) in by_route {
            let title = format!("upgrade stops for {}:", count(roots.len(), "root"));
            self.line(format_args!("{} {route}", title.bold()));
            self.list("  ", &roots, 3, |root| root.path.to_string());
        }
    }
}

fn is_about_configuration(report: &Report, root: &RootVerdict) -> bool {
    !report.were_states_asked_for
        && root.state.is_unread_state()
        && root.binary.is_none()
        && !root.is_narrowed()
}

fn verdict_line(root: &RootVerdict, is_about_configuration: bool) -> String {
    let mut details = Vec::new();
    if root.is_narrowed() && root.status == Status::NotChecked {
        details.push(format!("not seen: {}", root.reason()));
    } else if root.is_narrowed() {
        details.push(root.reason());
    } else if is_about_configuration {
        details.extend(match root.configuration.status {
            Status::Blocked => Some(format!("configuration {}", root.configuration.describe())),
            Status::NotChecked => Some(format!("not seen: {}", root.configuration.reason())),
            Status::Ready => root
                .excludes_target
                .then(|| format!("once its required_version allows {}", root.target)),
        });
    } else if root.status != Status::Ready {
        let (configuration, state) = (root.configuration.describe(), root.state.describe());
        details.push(format!("configuration {configuration}, state {state}"));
    } else if root.excludes_target {
        details.push(root.reason());
    }

    details.extend(root.losses());

    let environments = root.environments.iter();
    let environments = environments.map(|found| format!("{} {}", found.name, found.status.name()));
    if !root.environments.is_empty() {
        details.push(format!("environments: {}", join(environments, ", ")));
    }

    if details.is_empty() {
        return root.path.to_string();
    }
    format!("{}  ({})", root.path, details.join("; "))
}

/// As in "12 ready, 3 blocked".
fn count_parts<'a>(parts: impl Iterator<Item = &'a PartVerdict>) -> String {
    let mut counts: BTreeMap<_, usize> = BTreeMap::new();
    for part in parts {
        *counts
            .entry((Reverse(part.status), part.name()))
            .or_default() += 1;
    }
    join(
        counts
            .iter()
            .map(|((_, name), roots)| format!("{roots} {name}")),
        ", ",
    )
}
