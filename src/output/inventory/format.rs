//! The formats of the inventory.

use super::estate::Inventory;
use super::{html, rows, text};

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum InventoryFormat {
    /// Counts for each version, on one screen
    Text,
    /// One row for each root and dependency
    Json,
    Csv,
    Markdown,
    /// One page with charts and every root's findings, which needs no network
    Html,
}

/// `all` has the text name every version and its roots.
pub fn render(inventory: &Inventory, format: InventoryFormat, all: bool) -> String {
    match format {
        InventoryFormat::Text => text::render(inventory, all),
        InventoryFormat::Json => rows::json(inventory),
        InventoryFormat::Csv => rows::csv(inventory),
        InventoryFormat::Markdown => rows::markdown(inventory),
        InventoryFormat::Html => html::render(inventory),
    }
}
