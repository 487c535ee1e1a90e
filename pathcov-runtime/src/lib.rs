//! The `#[pathcov]` attribute, for basis-path testing with `cargo pathcov`.
//!
//! ```
//! use pathcov::pathcov;
//!
//! #[pathcov(requires = low <= high)]
//! fn clamp(n: i32, low: i32, high: i32) -> i32 {
//!     if n < low { low } else if n > high { high } else { n }
//! }
//! # assert_eq!(clamp(5, 0, 3), 3);
//! ```
//!
//! By default the attribute is all that this crate holds. The `engine` feature is what runs inside
//! instrumented code. `cargo pathcov` builds that itself, and it is not a public interface.
#![cfg_attr(not(feature = "engine"), no_std)]

#[cfg(feature = "attribute")]
pub use pathcov_macros::pathcov;

#[cfg(feature = "engine")]
pub mod assertion;
#[cfg(feature = "engine")]
pub mod basis;
#[cfg(feature = "engine")]
pub mod frame;
#[cfg(feature = "engine")]
pub mod input;
#[cfg(feature = "engine")]
pub mod job;
#[cfg(feature = "engine")]
pub mod mutant;
#[cfg(feature = "engine")]
pub mod probe;
#[cfg(feature = "engine")]
pub mod proof;
#[cfg(feature = "engine")]
pub mod search;
#[cfg(feature = "engine")]
pub mod sense;
#[cfg(feature = "engine")]
pub mod session;
#[cfg(feature = "engine")]
mod system_vec;
#[cfg(feature = "engine")]
pub mod value;
#[cfg(feature = "engine")]
pub mod wire;
#[cfg(feature = "engine")]
pub mod worker;
