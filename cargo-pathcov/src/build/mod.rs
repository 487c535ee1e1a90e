//! Compiles the user's crates: plainly through cargo, and then from mirrors of their sources.

pub mod cargo;
pub mod compile;
pub mod dep_info;
mod dependencies;
mod invocation;
pub mod mirror;
mod runtime;
mod subject;
pub mod wrapper;

pub use compile::Complaint;
pub use invocation::Invocation;
pub use subject::{Subject, load};
