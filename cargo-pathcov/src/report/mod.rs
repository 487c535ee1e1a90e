//! The report of a run: each unit's verdict, the baseline, and where the report goes.

pub mod baseline;
pub mod output;
pub mod verdict;
