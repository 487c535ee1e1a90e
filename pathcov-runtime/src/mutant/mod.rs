//! Mutants: small changes of the user's code, all compiled into one worker and switched at run time.
//!
//! Mutated code calls the functions in `sites`. While no mutant is on, they do what the source says,
//! and mark on the `switchboard` each mutant that would have given another value: that is its mutant
//! branch. A `trial` runs one input with one mutant on, and the `hunter` looks for inputs whose
//! result then differs.

mod change;
pub(crate) mod hunter;
mod job;
mod number;
mod sites;
pub(crate) mod switchboard;
pub(crate) mod trial;

pub use change::{Change, Operator, Relation};
pub use job::{Hunt, Hunted, Judged, Mark, Quarry, Sighting};
pub use sites::{all, any, arithmetic, assign, keeps, order, skips, value};
