//! Sensors: the operands of each comparison that a run makes, for the search to steer by.

/// Forgets the last run's readings. The session calls it before every execution.
pub fn reset() {}

/// Marks, among the readings, that the target took the outcome in `column`.
#[inline]
pub fn target_took(_column: usize) {}

/// Marks that a function other than the target took an outcome.
#[inline]
pub fn other_took(_unit: u32, _column: usize) {}
