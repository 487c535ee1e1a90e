//! Whether the test that is written for one run would pass on another.
//!
//! This follows the assertions of `pathcov-drivers`. Where it cannot tell, the test passes, so that
//! no mutant is called killed that a test would let live.

use super::Observed;
use crate::input::Role;

impl Observed {
    /// For each value, the text that a test of this run asserts, if any.
    pub fn asserted(&self) -> impl Iterator<Item = Option<&str>> {
        let mut is_whole_shown = false;
        (self.values.iter().zip(&self.roles)).map(move |(value, &role)| match role {
            Role::Fallback => value.as_deref().filter(|_| !is_whole_shown),
            _ => {
                is_whole_shown = value.is_some();
                value.as_deref()
            }
        })
    }

    /// Whether a test of this run passes on a run that gave `actual`.
    pub fn is_met_by(&self, actual: &Observed) -> bool {
        match (self.expected_panic(), &actual.panic) {
            (Some(expected), Some(message)) => message.contains(&expected),
            (None, None) => (self.asserted().zip(&self.roles).zip(&actual.values)).all(
                |((expected, &role), actual)| {
                    expected.is_none_or(|expected| holds(role, expected, actual.as_deref()))
                },
            ),
            _ => false,
        }
    }
}

/// How a test compares a float that has so many digits that its last ones come from rounding.
pub struct Approximation {
    pub rounded: f64,
    pub tolerance: f64,
    /// No `f32` has so many digits.
    pub is_of_double: bool,
}

impl Approximation {
    /// By its `Debug` text. `None`: it is short, or whole, and is compared exactly.
    pub fn of(text: &str) -> Option<Approximation> {
        let (whole, fraction) = text.trim_start_matches('-').split_once('.')?;
        let number: f64 = text.parse().ok().filter(|_| !text.contains('e'))?;
        let digits = format!("{whole}{fraction}").trim_start_matches('0').len();
        // An `f64` has about 16 digits, and an `f32` about 7.
        let (kept, is_of_double) = match digits {
            14.. => (9, true),
            7..=9 => (5, false),
            _ => return None,
        };
        let places = fraction
            .len()
            .checked_sub(digits - kept)
            .filter(|&it| it > 0)?;
        Some(Approximation {
            rounded: format!("{number:.places$}").parse().ok()?,
            tolerance: format!("1e-{places}").parse().ok()?,
            is_of_double,
        })
    }
}

fn holds(role: Role, expected: &str, actual: Option<&str>) -> bool {
    let is_error = matches!(actual, Some("Full" | "Failed"));
    match (role, expected) {
        (Role::Formatted, "Full") => is_error,
        (Role::Formatted, "Ignored") => !is_error,
        // This test's writer has no limit, so a run that met one says nothing of it.
        (Role::Formatted, "Failed") => is_error || actual == Some("Ignored"),
        _ => actual.is_some_and(|actual| {
            let is_near = |(near, actual): (Approximation, f64)| {
                (actual - near.rounded).abs() < near.tolerance
            };
            expected == actual
                || with_unsigned_zeros(expected).eq(with_unsigned_zeros(actual))
                || (actual.parse().ok())
                    .and_then(|it| Some((Approximation::of(expected)?, it)))
                    .is_some_and(is_near)
        }),
    }
}

/// A `Debug` text without the sign of any `-0.0` outside quotes. Among the types that a test
/// compares by `==`, the two zeros are the only equal values with different texts.
fn with_unsigned_zeros(text: &str) -> impl Iterator<Item = char> {
    let (mut quote, mut is_escaped) = (None, false);
    text.char_indices().filter_map(move |(at, character)| {
        match (quote, character) {
            _ if is_escaped => is_escaped = false,
            (Some(_), '\\') => is_escaped = true,
            (Some(open), _) if open == character => quote = None,
            (None, '"' | '\'') => quote = Some(character),
            (None, '-') if starts_with_zero(&text[at + 1..]) => return None,
            _ => {}
        }
        Some(character)
    })
}

fn starts_with_zero(text: &str) -> bool {
    (text.strip_prefix("0.0")).is_some_and(|rest| !rest.starts_with(|c: char| c.is_ascii_digit()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_sign_of_a_zero_goes_unnoticed() {
        for (expected, actual, passes) in [
            ("0.0", "-0.0", true),
            ("Ok([P { x: -0.0 }])", "Ok([P { x: 0.0 }])", true),
            (r#"('"', "\"\\", 0.0)"#, r#"('"', "\"\\", -0.0)"#, true),
            ("0.05", "-0.05", false),
            ("(0.0, 1.0)", "(-0.0, -1.0)", false),
            (r#""0.0""#, r#""-0.0""#, false),
            ("NaN", "NaN", true),
            ("0.0", "NaN", false),
        ] {
            let holds = holds(Role::Compared, expected, Some(actual));
            assert_eq!(holds, passes, "{expected} {actual}");
        }
    }

    #[test]
    fn only_a_long_float_is_compared_within_a_tolerance() {
        let near = Approximation::of("-0.8500000000000001").unwrap();
        assert_eq!((near.rounded, near.tolerance), (-0.85, 1e-9));
        for exact in ["0.5", "1234567.0", "123456.78", "1.2345678e-7", "12345678"] {
            assert!(Approximation::of(exact).is_none(), "{exact}");
        }
        let passes = |actual| holds(Role::Compared, "0.611111111111111", Some(actual));
        assert!(passes("0.6111111111111112") && !passes("0.61111"));
    }

    #[test]
    fn one_formatting_error_is_as_good_as_another() {
        let endings = ["Wrote(\"\")", "Full", "Failed", "Ignored"];
        let passing = |expected| endings.map(|it| holds(Role::Formatted, expected, Some(it)));
        assert_eq!(passing(endings[0]), [true, false, false, false]);
        assert_eq!(passing("Full"), [false, true, true, false]);
        assert_eq!(passing("Failed"), [false, true, true, true]);
        assert_eq!(passing("Ignored"), [true, false, false, true]);
    }

    #[test]
    fn a_part_counts_only_where_its_whole_shows_nothing() {
        let run = |whole: Option<&str>, part: &str| Observed {
            values: vec![whole.map(String::from), Some(part.into())],
            roles: vec![Role::Compared, Role::Fallback],
            ..Observed::default()
        };
        assert!(run(Some("Key"), "1").is_met_by(&run(Some("Key"), "2")));
        assert!(!run(None, "1").is_met_by(&run(None, "2")));
    }
}
