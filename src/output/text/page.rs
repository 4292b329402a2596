//! The text that is being built, and the lists in it, which are cut short unless `--all` is given.

use std::fmt::Display;

use crate::model::finding::AffectedResource;
use crate::value::words::{count, printable, without_line_command};

/// How many items of an ordinary list are shown without `--all`.
pub const SHOWN: usize = 5;

pub struct Page {
    pub text: String,
    pub all: bool,
    /// Whether anything was left out.
    pub was_cut: bool,
}

impl Page {
    pub fn new(all: bool) -> Self {
        Self {
            text: String::new(),
            all,
            was_cut: false,
        }
    }

    /// Adds a line. The caller makes the user's text in it printable.
    pub fn line(&mut self, line: impl Display) {
        self.text += &without_line_command(&line.to_string());
        self.text.push('\n');
    }

    /// How many of `length` items to show, if `most` are usual. One more is shown too, since that
    /// is no longer than saying that it was left out.
    pub fn room(&mut self, length: usize, most: usize) -> usize {
        if self.all || length <= most + 1 {
            return length;
        }
        self.was_cut = true;
        most
    }

    /// Adds a line for each item that there is room for.
    pub fn list<T>(&mut self, indent: &str, items: &[T], most: usize, show: impl Fn(&T) -> String) {
        let (shown, left_out) = items.split_at(self.room(items.len(), most));
        for item in shown {
            self.line(format_args!("{indent}{}", printable(&show(item))));
        }
        if !left_out.is_empty() {
            self.line(format_args!("{indent}… and {} more", left_out.len()));
        }
    }

    /// Lists state entries. Those with no instances come first, because no other tool shows them.
    pub fn resources(&mut self, indent: &str, resources: &[AffectedResource]) {
        let mut resources: Vec<&AffectedResource> = resources.iter().collect();
        resources.sort_by_key(|resource| resource.instances > 0);

        self.list(indent, &resources, 2 * SHOWN, |resource| {
            if let Some(loss) = &resource.loss {
                return match &loss.new_address {
                    Some(address) => format!("{} (now {address})", resource.address),
                    None if loss.candidates.is_empty() => resource.address.clone(),
                    None => format!(
                        "{} (perhaps now {})",
                        resource.address,
                        loss.candidates.join(" or ")
                    ),
                };
            }
            match resource.instances {
                0 => format!("{} (no instances)", resource.address),
                1 => resource.address.clone(),
                many => format!("{} ({})", resource.address, count(many, "instance")),
            }
        });
    }
}
