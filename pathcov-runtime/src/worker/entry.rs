//! What a process that runs inputs writes in the board's log.

use crate::job::{Finding, Rise, Witness};
use crate::wire::wire_enum;

pub enum Entry {
    Rose(Witness, Rise),
    Found(Finding),
    /// A run took this column, and the process lived.
    Survived(usize),
}

wire_enum!(Entry: 0 Rose(witness, rise), 1 Found(finding), 2 Survived(column));
