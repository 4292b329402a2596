//! Tables that are cut short, so that a page stays within what a code host accepts.

use crate::value::words::{clip, count, printable};

/// No reviewer reads more rows than this.
const MOST_ROWS: usize = 50;
/// A page has six tables at most, and a comment on GitHub may have 65,536 characters.
const MOST_BYTES: usize = 10_000;
/// In characters. It keeps one row from taking the room of all the others.
const LONGEST_CODE: usize = 600;

pub struct Table<const COLUMNS: usize> {
    pub head: [&'static str; COLUMNS],
    /// What one row stands for, such as "root".
    pub noun: &'static str,
    pub rows: Vec<[String; COLUMNS]>,
}

impl<const COLUMNS: usize> Table<COLUMNS> {
    /// The table after a blank line, or nothing if it has no rows. With `all` it is not cut.
    pub fn render(&self, all: bool) -> String {
        if self.rows.is_empty() {
            return String::new();
        }

        let rule = " --- |".repeat(COLUMNS);
        let mut text = format!("\n| {} |\n|{rule}\n", self.head.join(" | "));

        for (index, cells) in self.rows.iter().enumerate() {
            let row = format!("| {} |\n", cells.join(" | "));
            if !all && (index == MOST_ROWS || text.len() + row.len() > MOST_BYTES) {
                let rest = count(self.rows.len() - index, &format!("more {}", self.noun));
                return format!("{text}\nThis list was cut: `--all` shows {rest}.\n");
            }
            text += &row;
        }
        text
    }
}

/// A code span that stays within its table cell. Inside one, nothing is a link, a mention or HTML.
pub fn code(text: &str) -> String {
    let text = printable(text);
    // A backslash just before a bar would undo the bar's escape.
    let text = clip(&text, LONGEST_CODE)
        .replace(r"\|", r"\ |")
        .replace('|', r"\|");

    let longest_run_of_backticks = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest_run_of_backticks + 1);
    let pad = if longest_run_of_backticks > 0 {
        " "
    } else {
        ""
    };
    format!("{fence}{pad}{text}{pad}{fence}")
}
