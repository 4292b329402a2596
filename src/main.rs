#![allow(dead_code)]
mod config;
mod known;
mod lockfile;
mod state;
mod syntax;
mod value;
fn main() {}
