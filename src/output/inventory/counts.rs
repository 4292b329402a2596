//! Counts the roots that have each version of each dependency, the largest first.

use std::cmp::Reverse;
use std::collections::HashMap;

use serde::Serialize;

use super::estate::Inventory;
use crate::model::dependencies::Kind;
use crate::model::progress::Progress;

/// The kinds in their order, each with its heading and with what its bars stand for.
const SECTIONS: [(Kind, &str, &str); 5] = [
    (Kind::Tool, "Tools", "version"),
    (Kind::Provider, "Providers", "version"),
    (Kind::Module, "Modules", "version"),
    (Kind::Backend, "Backends and their locking", "kind"),
    (Kind::State, "States", "release"),
];

#[derive(Serialize)]
pub struct Section<'a> {
    pub heading: &'static str,
    #[serde(skip)]
    pub noun: &'static str,
    pub charts: Vec<Chart<'a>>,
}

#[derive(Serialize)]
pub struct Chart<'a> {
    pub name: &'a str,
    pub bars: Vec<Bar<'a>>,
}

#[derive(Serialize)]
pub struct Bar<'a> {
    pub label: &'a str,
    /// Indexes into the inventory's roots, in order.
    pub roots: Vec<usize>,
}

/// How many roots are in any of the bars. One that calls a module at two versions counts once.
pub fn roots_in(bars: &[Bar]) -> usize {
    let mut roots: Vec<usize> = bars.iter().flat_map(|bar| &bar.roots).copied().collect();
    roots.sort_unstable();
    roots.dedup();
    roots.len()
}

/// One chart for each move. Its bars are in the order of progress, and may be empty.
pub fn moves<'a>(inventory: &'a Inventory) -> Vec<Chart<'a>> {
    let bar = |wanted: &str, progress: Progress| {
        let roots = inventory.roots.iter().enumerate();
        let at_it = roots.filter(|(_, root)| root.progress_to(wanted) == Some(progress));
        Bar {
            label: progress.name(),
            roots: at_it.map(|(index, _)| index).collect(),
        }
    };
    let chart = |wanted: &'a String| Chart {
        name: wanted,
        bars: Progress::ALL.map(|progress| bar(wanted, progress)).into(),
    };
    inventory.moves.iter().map(chart).collect()
}

/// Those that have anything in them.
pub fn sections<'a>(inventory: &'a Inventory) -> Vec<Section<'a>> {
    let mut roots_by_label: HashMap<(Kind, &str), HashMap<&str, Vec<usize>>> = HashMap::new();
    for (index, root) in inventory.roots.iter().enumerate() {
        for dependency in &root.dependencies {
            let name = if dependency.kind == Kind::State {
                "written by"
            } else {
                &dependency.name
            };
            let roots = roots_by_label
                .entry((dependency.kind, name))
                .or_default()
                .entry(dependency.label())
                .or_default();
            if roots.last() != Some(&index) {
                roots.push(index);
            }
        }
    }

    let sections = SECTIONS.into_iter().map(|(kind, heading, noun)| {
        let of_kind = roots_by_label.extract_if(|(own, _), _| *own == kind);
        let mut charts: Vec<Chart> = of_kind
            .map(|((_, name), by_label)| chart(name, by_label))
            .collect();
        charts.sort_by_cached_key(|chart| (Reverse(roots_in(&chart.bars)), chart.name));
        Section {
            heading,
            noun,
            charts,
        }
    });
    sections
        .filter(|section| !section.charts.is_empty())
        .collect()
}

fn chart<'a>(name: &'a str, by_label: HashMap<&'a str, Vec<usize>>) -> Chart<'a> {
    let mut bars: Vec<Bar> = by_label
        .into_iter()
        .map(|(label, roots)| Bar { label, roots })
        .collect();
    bars.sort_by_key(|bar| (Reverse(bar.roots.len()), bar.label));
    Chart { name, bars }
}
