//! The pauses between the attempts at one request.
//!
//! A server that throttles is waited for as long as it asks, since giving up may leave a lock of ours behind.

use std::collections::BTreeMap;
use std::sync::Mutex;
use std::thread;
use std::time::{Duration, Instant};

use jiff::Timestamp;
use jiff::fmt::rfc2822;
use reqwest::header::{HeaderMap, RETRY_AFTER};

use super::urls::HttpError;
use crate::io::{interrupts, progress, timeouts};
use crate::value::memo::locked;

const FIRST_PAUSE: Duration = Duration::from_millis(250);
/// Unless the server asks for more.
const LONGEST_PAUSE: Duration = Duration::from_secs(4);
/// After Ctrl-C there is still time for a hiccup, so that a lock is released if it can be.
const AFTER_INTERRUPT: Duration = Duration::from_secs(3);
/// A shorter wait is not worth a line.
const SHOWN_FROM: Duration = Duration::from_secs(2);
const POLL: Duration = Duration::from_millis(50);

/// For each host, the end of the wait that was last shown. Many requests may be told the same at once.
static SHOWN: Mutex<BTreeMap<String, Instant>> = Mutex::new(BTreeMap::new());

#[derive(Default)]
pub struct Waits {
    count: u32,
    total: Duration,
}

impl Waits {
    /// Sleeps before the next attempt, or says why there will be none.
    pub fn pause(&mut self, host: &str, asked: Option<Duration>) -> Result<(), HttpError> {
        let usual = (FIRST_PAUSE * 2u32.pow(self.count.min(8))).min(LONGEST_PAUSE);
        let pause = asked.unwrap_or(usual);
        self.count += 1;
        self.total = self.total.saturating_add(pause);

        let limit = timeouts::all_waits();
        if self.total > limit {
            return Err(HttpError(format!(
                "{host} asks to wait {} s, and a request waits at most {} s in all; try again later",
                pause.as_secs(),
                limit.as_secs()
            )));
        }

        let end = Instant::now() + pause;
        let is_cut_short = || interrupts::was_interrupted() && self.total > AFTER_INTERRUPT;
        if asked >= Some(SHOWN_FROM) && !is_cut_short() {
            show(host, pause, end);
        }
        while Instant::now() < end {
            if is_cut_short() {
                return Err(HttpError(format!("the wait for {host} was interrupted")));
            }
            thread::sleep(POLL);
        }
        Ok(())
    }
}

fn show(host: &str, pause: Duration, end: Instant) {
    let mut shown = locked(&SHOWN);
    if shown
        .get(host)
        .is_none_or(|earlier| end >= *earlier + SHOWN_FROM)
    {
        shown.insert(host.to_owned(), end);
        progress::say(&format!(
            "waiting {} s, as {host} asks; Ctrl-C stops",
            pause.as_secs_f64().ceil()
        ));
    }
}

/// The pause that a `Retry-After` header asks for, in seconds or by a date.
pub fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    let text = headers.get(RETRY_AFTER)?.to_str().ok()?.trim();
    text.parse().ok().map(Duration::from_secs).or_else(|| {
        let end = rfc2822::parse(text).ok()?.timestamp();
        end.duration_since(Timestamp::now()).try_into().ok()
    })
}
