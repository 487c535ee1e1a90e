//! `cargo pathcov`: basis-path testing for Rust.
#![allow(dead_code)]

mod build;
mod prove;
mod recorded;
mod relations;
mod run;

fn main() {}
