//! The inventory for a terminal. Without `--all` it shows as many names and versions as fit on one screen.

use colored::Colorize;

use super::counts::{self, Chart, Section, roots_in};
use super::estate::Inventory;
use crate::output::text::Page;
use crate::value::words::{clip, clip_start, count, join, printable};

const SCREEN_LINES: usize = 40;
/// With these widths a line has at most 80 columns, for up to 99,999 roots.
const NAME_WIDTH: usize = 30;
const LABEL_WIDTH: usize = 22;
const BAR_WIDTH: usize = 15;

/// How many names of each kind and versions of each name are shown, from the most to the fewest.
const ROOMS: [Room; 7] = [
    Room(usize::MAX, usize::MAX),
    Room(8, 5),
    Room(5, 4),
    Room(3, 4),
    Room(3, 3),
    Room(3, 2),
    Room(1, 2),
];

#[derive(Clone, Copy)]
struct Room(usize, usize);

struct Screen<'a> {
    inventory: &'a Inventory<'a>,
    page: Page,
    room: Room,
    all: bool,
}

pub fn render(inventory: &Inventory, all: bool) -> String {
    let (moves, sections) = (counts::moves(inventory), counts::sections(inventory));

    let mut text = String::new();
    for room in ROOMS {
        let mut screen = Screen {
            inventory,
            page: Page::new(all),
            room,
            all,
        };
        screen.fill(&moves, &sections);
        text = screen.page.text;
        if all || text.lines().count() <= SCREEN_LINES {
            break;
        }
    }
    text
}

impl Screen<'_> {
    fn fill(&mut self, moves: &[Chart], sections: &[Section]) {
        self.page
            .line(count(self.inventory.roots.len(), "root").bold());
        if !moves.is_empty() {
            self.page.line(format!("\n{}", "The move to".bold()));
        }
        for chart in moves {
            self.progress(chart);
        }
        for section in sections {
            self.section(section);
        }

        self.page.line("");
        for caveat in self.inventory.caveats() {
            self.page.line(caveat);
        }
        if !self.all {
            self.page.line(
                "--all names the roots of every version, and --format html makes a page of them.",
            );
        }
    }

    /// Where room is shortest, a move gets one line.
    fn progress(&mut self, chart: &Chart) {
        let bars = chart.bars.iter().filter(|bar| !bar.roots.is_empty());
        if self.room.0 == 1 || bars.clone().next().is_none() {
            let counts = join(
                bars.map(|bar| format!("{} {}", bar.roots.len(), bar.label)),
                ", ",
            );
            let counts = if counts.is_empty() {
                "no root uses it"
            } else {
                &counts
            };
            return self
                .page
                .line(format_args!("  {}: {counts}", printable(chart.name)));
        }
        for (index, bar) in bars.enumerate() {
            self.row(
                if index == 0 { chart.name } else { "" },
                bar.label,
                bar.roots.len(),
                &bar.roots,
            );
        }
    }

    fn section(&mut self, section: &Section) {
        self.page.line(format!("\n{}", section.heading.bold()));

        let (shown, others) = section
            .charts
            .split_at(section.charts.len().min(self.room.0));
        for chart in shown {
            let room = if chart.bars.len() > self.room.1 {
                self.room.1 - 1
            } else {
                chart.bars.len()
            };
            let (bars, rest) = chart.bars.split_at(room);
            for (index, bar) in bars.iter().enumerate() {
                self.row(
                    if index == 0 { chart.name } else { "" },
                    bar.label,
                    bar.roots.len(),
                    &bar.roots,
                );
            }
            if !rest.is_empty() {
                self.row(
                    "",
                    &count(rest.len(), &format!("other {}", section.noun)),
                    roots_in(rest),
                    &[],
                );
            }
        }
        if !others.is_empty() {
            self.page
                .line(format_args!("  … and {} more", others.len()));
        }
    }

    fn row(&mut self, name: &str, label: &str, number: usize, roots: &[usize]) {
        let total = self.inventory.roots.len();
        let bar = "█".repeat((number * BAR_WIDTH).div_ceil(total));
        let (mut name, mut label) = (printable(name).into_owned(), printable(label).into_owned());
        if !self.all {
            (name, label) = (
                clip_start(&name, NAME_WIDTH - 1),
                clip(&label, LABEL_WIDTH).into_owned(),
            );
        }

        let digits = total.to_string().len();
        self.page.line(format_args!(
            "  {name:NAME_WIDTH$}  {label:LABEL_WIDTH$}  {number:digits$} {}",
            bar.cyan()
        ));
        for &index in roots.iter().filter(|_| self.all) {
            self.page.line(format_args!(
                "      {}",
                printable(self.inventory.roots[index].path.shown())
            ));
        }
    }
}
