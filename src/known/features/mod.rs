//! What each release of Terraform and OpenTofu accepts.
//!
//! The facts are in `features.tsv`, whose header explains its format. A new release is a row in
//! `value/release.rs` and a few changes to that table. Code is needed only for a [`Form`] or a
//! [`Situation`], which are features that have no name of their own in a configuration.

mod feature;
mod form;
mod history;
mod situation;
mod table;

pub use self::feature::Feature;
pub use self::form::Form;
pub use self::history::{Absence, Retirement};
pub use self::situation::Situation;
pub use self::table::{
    BodySchema, absence, body_schema, known, lists_arguments_of, refuses, retirement,
};
