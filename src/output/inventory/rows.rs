//! The inventory with one row for each root and dependency. The columns are released, as the fields of the JSON report are.

use std::borrow::Cow;

use rayon::prelude::*;
use serde::Serialize;

use super::estate::{Inventory, ListedRoot};
use crate::model::dependencies::Dependency;
use crate::model::progress::Progress;
use crate::output::json_text::to_json_line;
use crate::output::markdown::code;
use crate::value::path::FilePath;
use crate::value::words::printable;

const COLUMNS: [&str; 8] = [
    "root",
    "kind",
    "name",
    "constraint",
    "version",
    "locking",
    "objects",
    "progress",
];

#[derive(Serialize)]
struct Row<'a> {
    root: &'a FilePath,
    #[serde(flatten)]
    dependency: &'a Dependency,
    progress: Option<Progress>,
}

impl Row<'_> {
    fn cells(&self) -> [Cow<'_, str>; COLUMNS.len()] {
        let dependency = self.dependency;
        [
            self.root.shown().into(),
            dependency.kind.name().into(),
            dependency.name.as_str().into(),
            dependency.constraint.as_deref().unwrap_or_default().into(),
            dependency.version.as_deref().unwrap_or_default().into(),
            dependency.locking.unwrap_or_default().into(),
            dependency
                .objects
                .map_or("".into(), |objects| objects.to_string().into()),
            self.progress.map_or("", Progress::name).into(),
        ]
    }
}

fn rows_of<'a>(root: &'a ListedRoot) -> impl Iterator<Item = Row<'a>> {
    let dependencies = root.dependencies.iter();
    dependencies.map(|dependency| Row {
        root: root.path,
        dependency,
        progress: root.progress_of(dependency),
    })
}

fn lines(inventory: &Inventory, line: impl Fn(&Row) -> String + Sync) -> Vec<String> {
    let roots = inventory.roots.par_iter();
    roots
        .flat_map_iter(|root| rows_of(root).map(|row| line(&row)))
        .collect()
}

/// Each row has a line of its own, so that `grep` works on it too.
pub fn json(inventory: &Inventory) -> String {
    format!(
        "{{\n  \"schema_version\": 1,\n  \"moves\": {},\n  \"failures\": {},\n  \"notices\": {},\n  \"rows\": [\n    {}\n  ]\n}}\n",
        to_json_line(&inventory.moves),
        to_json_line(&inventory.failures),
        to_json_line(&inventory.notices),
        lines(inventory, |row| to_json_line(row)).join(",\n    ")
    )
}

pub fn csv(inventory: &Inventory) -> String {
    const IN_MEMORY: &str = "text can be written to memory";

    let mut writer = csv::Writer::from_writer(Vec::new());
    writer.write_record(COLUMNS).expect(IN_MEMORY);
    for row in inventory.roots.iter().flat_map(rows_of) {
        for cell in row.cells() {
            writer
                .write_field(inert_in_a_spreadsheet(&cell).as_bytes())
                .expect(IN_MEMORY);
        }
        writer.write_record(None::<&str>).expect(IN_MEMORY);
    }
    String::from_utf8(writer.into_inner().expect(IN_MEMORY)).expect(IN_MEMORY)
}

/// A spreadsheet takes a cell that starts with one of these signs for a formula, unless an apostrophe stands first. Where its
/// separator is `;`, a cell also starts after that. `::` at the start of a line is a command to GitHub Actions.
fn inert_in_a_spreadsheet(cell: &str) -> Cow<'_, str> {
    let is_formula = |part: &str| {
        part.trim_start_matches([' ', '"'])
            .starts_with(['=', '+', '-', '@', ':'])
    };
    let text = printable(cell);
    if !text.split(';').any(is_formula) {
        return text;
    }

    let parts = text
        .split(';')
        .map(|part| format!("{}{part}", if is_formula(part) { "'" } else { "" }));
    parts.collect::<Vec<_>>().join(";").into()
}

pub fn markdown(inventory: &Inventory) -> String {
    let line = |row: &Row| {
        let cells = row.cells().map(|cell| {
            if cell.is_empty() {
                String::new()
            } else {
                code(&cell)
            }
        });
        format!("| {} |\n", cells.join(" | "))
    };
    format!(
        "| {} |\n|{}\n{}",
        COLUMNS.join(" | "),
        " --- |".repeat(COLUMNS.len()),
        lines(inventory, line).concat()
    )
}
