//! A finding in the words of the formats that have no layout of their own.

use crate::model::finding::Finding;
use crate::value::words::{join, printable};

/// How many related places a format with a single text field lists.
const MOST_RELATED: usize = 5;

impl Finding {
    /// The next step, with each command on a line of its own.
    pub fn next_step(&self) -> String {
        join([&self.help].into_iter().chain(&self.commands), "\n")
    }

    /// The message and all that goes with it, for formats that have one text field.
    pub fn full_text(&self) -> String {
        let mut lines = vec![self.message.clone(), self.label.clone()];
        lines.extend(
            self.related
                .iter()
                .take(MOST_RELATED)
                .map(ToString::to_string),
        );
        lines.extend(self.notes.iter().cloned());
        lines.push(self.help.clone());
        lines.extend(self.commands.iter().cloned());

        join(
            lines
                .iter()
                .filter(|line| !line.is_empty())
                .map(|line| printable(line)),
            "\n",
        )
    }
}
