//! From findings to changed files: the plan, its description, and carrying it out.

pub mod apply;
pub mod describe;
pub mod plan;
