//! The inventory: what an estate runs, and how far a move has come.

mod counts;
mod estate;
mod format;
mod html;
mod rows;
mod text;

pub use self::estate::Inventory;
pub use self::format::{InventoryFormat, render};
