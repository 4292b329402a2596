//! Work on two threads at once, outside the thread pools.

use std::thread;

/// Runs two jobs at once. `rayon::join` will not do: while it waits it picks up other work, which
/// may need the memory budget that this thread holds.
pub fn side_by_side<A: Send, B>(
    first: impl FnOnce() -> A + Send,
    second: impl FnOnce() -> B,
) -> (A, B) {
    thread::scope(|scope| {
        let first = scope.spawn(first);
        let second = second();
        match first.join() {
            Ok(first) => (first, second),
            Err(panic) => std::panic::resume_unwind(panic),
        }
    })
}
