//! Reads the jobs that run Terraform or OpenTofu from GitHub, GitLab, Bitbucket and Azure
//! pipelines, and the versions in `atlantis.yaml` and in Dockerfiles.
//!
//! For each job it finds the version that is installed and the folders in which it works. One reader
//! serves the four pipelines: it looks for well-known keys and commands, and follows no schema. Only
//! what is written literally counts: no variable is expanded and no other file is followed.

mod atlantis;
mod dockerfile;
mod files;
mod folders;
mod job;
mod jobs;
mod parse;
mod script;
mod setting;
mod versions;

pub use self::files::{may_be_pipeline, repository_of};
pub use self::job::{CommandUse, Job};
pub use self::jobs::Jobs;
pub use self::parse::parse;
