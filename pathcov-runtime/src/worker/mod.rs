//! The process that generated inputs run in.

pub(crate) mod board;
pub(crate) mod entry;
mod os;
pub(crate) mod runner;

use crate::input::Driver;

/// The worker's `main`: serves `cargo pathcov` until the channel closes. Returns the exit code.
pub fn serve(_drivers: &'static [Driver]) -> i32 {
    todo!()
}
