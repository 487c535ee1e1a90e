//! Mutation testing. A `trial` runs one input with one mutant on, and the `search` looks for inputs
//! whose result then differs from the original's.

mod legibility;
mod plainness;
pub mod search;
pub mod telling;
pub mod trial;
