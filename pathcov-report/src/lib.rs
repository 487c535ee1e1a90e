//! The one report of a run, its gate, and each format that renders it. Data in, text out.
//!
//! `model` and `goal` are the data, `gate` says what passes, and `merge` joins shards. Each of the
//! `formats` lays out what `shared` has worked out, so that no two of them can disagree.

mod formats;
mod gate;
mod goal;
mod merge;
mod model;
mod shared;

pub use formats::json::{ReadError, json_schema};
pub use formats::terminal::explain::explain;
pub use formats::terminal::list::{Listed, Obstacle, list, list_json};
pub use formats::{Format, UnknownFormat};
pub use goal::{Answer, Goal};
pub use merge::{MergeError, merge};
pub use model::*;
pub use shared::escape::{line as printable, rust_string};
pub use shared::words::{clip, count, outcome, verbs};
