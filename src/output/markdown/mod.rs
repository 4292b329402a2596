//! A summary for a pull request or a job page.
//!
//! Text from the user's files only ever stands inside a code span.

mod page;
mod roots;
mod table;

pub use self::page::render;
pub use self::table::code;
