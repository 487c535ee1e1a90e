//! The one report of a run, its gate, and each format that renders it. Data in, text out.

mod ci;
mod escape;
mod format;
mod gate;
mod goal;
mod html;
mod json;
mod labelled;
mod listing;
mod merge;
mod model;
mod paste;
mod terminal;
mod words;

pub use escape::{line as printable, rust_string};
pub use format::{Format, UnknownFormat};
pub use goal::{Answer, Goal};
pub use json::{ReadError, json_schema};
pub use merge::{MergeError, merge};
pub use model::*;
pub use terminal::explain::explain;
pub use terminal::list::{Listed, list, list_json};
pub use words::{clip, count, outcome};
