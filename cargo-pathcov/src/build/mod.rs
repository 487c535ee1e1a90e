//! Compiles the user's crates: plainly through cargo, and then from mirrors of their sources.
//!
//! [`cargo`] builds the workspace with [`wrapper`] around rustc, which records each
//! [`Invocation`]. A [`Subject`] runs that again through [`compile`], on a [`mirror`] that holds
//! the edits and with the [`engine`] at hand.

pub mod cargo;
pub mod compile;
pub mod dep_info;
mod dependencies;
mod engine;
mod invocation;
pub mod machine;
pub mod mirror;
mod native;
mod subject;
pub mod wrapper;

pub use compile::Complaint;
pub use invocation::Invocation;
pub use subject::{Subject, load};
