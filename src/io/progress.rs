//! Progress bars on stderr. They are drawn only if that is a terminal, and vanish when dropped.

use std::io::{self, Write};
use std::sync::LazyLock;

use indicatif::{MultiProgress, ProgressBar, ProgressFinish, ProgressStyle};

use crate::value::words::printable;

static BARS: LazyLock<MultiProgress> = LazyLock::new(MultiProgress::new);

/// A bar for a download of `bytes`, if the server said how many.
pub fn download(name: &str, bytes: Option<u64>) -> ProgressBar {
    bar(
        "[{bar:20}] {bytes:>10} of {total_bytes:<10} {wide_msg}",
        name,
        bytes,
    )
}

/// A bar that counts up to `count`, as in "3 of 20 states read".
pub fn steps(what: &str, count: usize) -> ProgressBar {
    bar(
        "[{bar:20}] {pos} of {len} {wide_msg}",
        what,
        Some(count as u64),
    )
}

fn bar(template: &str, message: &str, length: Option<u64>) -> ProgressBar {
    let style = ProgressStyle::with_template(template)
        .expect("the templates are valid")
        .progress_chars("=> ");
    let bar = length.map_or_else(ProgressBar::no_length, ProgressBar::new);

    BARS.add(bar)
        .with_style(style)
        .with_message(printable(message).into_owned())
        .with_finish(ProgressFinish::AndClear)
}

/// Prints a line on stderr, above any bars.
pub fn say(line: &str) {
    // A closed stderr is no reason to stop.
    let _ = BARS.suspend(|| writeln!(io::stderr(), "{line}"));
}
