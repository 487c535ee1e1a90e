//! What is worked out from a report, or said of it, in more than one format.

pub mod advice;
pub mod escape;
pub mod labelled;
pub mod listing;
mod lookup;
pub mod summary;
pub mod words;
