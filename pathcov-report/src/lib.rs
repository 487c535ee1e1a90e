//! The one report of a run, and each format that renders it.

mod model;

pub use model::*;
