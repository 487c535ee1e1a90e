//! Faults that come of a number which is too large for the limits on time and memory.
//!
//! The least such number depends on the machine, and each try near it takes all that a limit allows.
//! So shrinking keeps away from it.

use std::ops::Range;

use super::os::ExitReason;
use crate::execution::blocklist::LARGEST_MODEST;
use crate::job::{Finding, FindingKind};
use crate::value::Value;

/// A run that counts to one of these, or allocates so much, is slow but may stay within the limits.
const LARGE: Range<u128> = 100_000..1_000_000_000_000;

pub fn exceeds_a_limit(finding: &Finding) -> bool {
    finding.kind == FindingKind::Hang || finding.message == ExitReason::OutOfMemory.message()
}

pub fn has_huge_number(input: &Value) -> bool {
    has_number(input, &|number| number > LARGEST_MODEST)
}

/// Whether `shrunk` has a large number that `original` has not.
pub fn has_new_large_number(original: &Value, shrunk: &Value) -> bool {
    let is_new = |number| !has_number(original, &|it| it == number);
    has_number(shrunk, &|number| LARGE.contains(&number) && is_new(number))
}

fn has_number(value: &Value, is_wanted: &dyn Fn(u128) -> bool) -> bool {
    match value {
        Value::Int(number) => is_wanted(number.unsigned_abs()),
        _ => value.parts().iter().any(|part| has_number(part, is_wanted)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_number_shrinks_past_those_that_are_near_a_limit() {
        let call = |size| Value::List(vec![Value::Int(size), Value::Int(5_000_000)]);
        let is_refused = |size| has_new_large_number(&call(1 << 60), &call(size));
        let sizes = [0, 10_000, 1 << 30, 1_000_000_000_000];
        assert_eq!(sizes.map(is_refused), [false, false, true, false]);
    }
}
