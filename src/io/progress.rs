//! Progress bars on stderr. They are drawn only if that is a terminal.

use std::io::{self, Write};
use std::sync::LazyLock;

use indicatif::{MultiProgress, ProgressBar, ProgressFinish, ProgressStyle};

use crate::value::words::printable;

static BARS: LazyLock<MultiProgress> = LazyLock::new(MultiProgress::new);

fn bar(template: &str, message: &str, length: Option<u64>) -> ProgressBar {
    let style = ProgressStyle::with_template(template)
        .expect("the templates are valid")
        .progress_chars("=> ");
    let bar = BARS.add(length.map_or_else(ProgressBar::no_length, ProgressBar::new));
    bar.with_style(style)
        .with_message(printable(message).into_owned())
        .with_finish(ProgressFinish::AndClear)
}

pub fn download(name: &str, bytes: Option<u64>) -> ProgressBar {
    bar(
        "[{bar:20}] {bytes:>10} of {total_bytes:<10} {wide_msg}",
        name,
        bytes,
    )
}

pub fn steps(what: &str, count: usize) -> ProgressBar {
    bar(
        "[{bar:20}] {pos} of {len} {wide_msg}",
        what,
        Some(count as u64),
    )
}

/// Prints a line on stderr, above any bars. A closed stderr is no reason to stop.
pub fn say(line: &str) {
    BARS.suspend(|| drop(writeln!(io::stderr(), "{line}")));
}
