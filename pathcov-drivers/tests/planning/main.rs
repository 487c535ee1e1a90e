//! Plans of whole crates: what they choose, and whether rustc agrees.

mod choices;
mod contract;
mod harness;
mod written;
