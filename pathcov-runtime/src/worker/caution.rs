//! Learns from runs that ended their process, so that a search need not meet each one of them.

use super::os::Cause;
use super::runner::{Lessons, has_huge_number};
use super::supervisor::Death;
use crate::wire::Wire;

/// Tolls at which an outcome that no run has survived is barred, at which huge numbers are given up
/// if most of the toll was theirs, and at which the search ends.
const BAR_TOLL: u32 = 24;
const MODESTY_TOLL: u32 = 36;
const FINAL_TOLL: u32 = 240;

pub struct Caution {
    pub lessons: Lessons,
    /// By column: whether a run has taken it and lived.
    pub survived: Vec<bool>,
    /// By column: the toll of the runs that ended there.
    toll_at: Vec<u32>,
    toll_of_huge: u32,
    toll: u32,
}

/// What a death costs, roughly by the time that it takes.
pub fn toll(cause: Cause) -> u32 {
    match cause {
        Cause::Computing(_) | Cause::Waiting(_) => 12,
        Cause::StackOverflow => 6,
        _ => 1,
    }
}

impl Caution {
    pub fn new(columns: usize) -> Self {
        Caution {
            lessons: Lessons::default(),
            survived: vec![false; columns],
            toll_at: vec![0; columns],
            toll_of_huge: 0,
            toll: 0,
        }
    }

    pub fn learn(&mut self, death: &Death) {
        let (toll, column) = (toll(death.cause), death.last_column);
        self.toll += toll;
        let Some(finding) = &death.finding else {
            return;
        };
        self.lessons.banned.insert(finding.input.encode());
        if has_huge_number(&finding.input) {
            self.toll_of_huge += toll;
        }
        if self.toll_of_huge >= MODESTY_TOLL && self.toll_of_huge > self.toll / 2 {
            self.lessons.modest = true;
        }
        // A run that ended before it took an outcome says nothing about any.
        if column != 0 && self.survived.get(column) == Some(&false) {
            self.toll_at[column] += toll;
            if self.toll_at[column] >= BAR_TOLL {
                self.lessons.barred.insert(column);
            }
        }
    }

    pub fn has_had_enough(&self) -> bool {
        self.toll >= FINAL_TOLL
    }
}
