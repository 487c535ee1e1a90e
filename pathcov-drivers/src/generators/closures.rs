//! The question by which a closure with two results chooses one, as a person's predicate would.
//!
//! With any other number of results, or no number to ask about, a closure counts its calls.

use itertools::Itertools;

use crate::types::INTEGERS;

pub struct Question {
    /// A pattern for each parameter.
    pub names: Vec<&'static str>,
    /// The code that is true for the first result, and that for the second.
    pub sides: [String; 2],
}

/// For parameters of these types: whether two of one type are equal, or else the last number is even.
pub fn question(inputs: &[Option<String>]) -> Option<Question> {
    let stars = |ty: &Option<String>| {
        let ty = ty.as_ref()?;
        let referent = ty.rsplit(['&', ' ']).next()?;
        let is_number = INTEGERS.iter().any(|it| it.0 == referent) && !ty.contains(['*', '>']);
        is_number.then(|| "*".repeat(ty.matches('&').count()))
    };
    let last = inputs.iter().rposition(|it| stars(it).is_some())?;
    let (stars, mut names) = (stars(&inputs[last])?, vec!["_"; inputs.len()]);
    let (left, right) = match inputs.len() == 2 && inputs.iter().all_equal() {
        true => {
            names = vec!["a", "b"];
            ("a".to_owned(), "b")
        }
        false => {
            names[last] = "x";
            // Clippy wants another word for an unsigned remainder, which older Rust lacks.
            let is_signed = inputs[last]
                .as_ref()?
                .rsplit(['&', ' '])
                .next()?
                .starts_with('i');
            (
                format!("{stars}x {}", if is_signed { "% 2" } else { "& 1" }),
                "0",
            )
        }
    };
    let sides = ["==", "!="].map(|sign| format!("{left} {sign} {right}"));
    Some(Question { names, sides })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_closure_asks_about_the_numbers_that_it_is_given() {
        let asked = |inputs: &[&str]| {
            let inputs = inputs.iter().map(|it| Some(it.to_string())).collect_vec();
            question(&inputs).map(|it| format!("|{}| {}", it.names.join(", "), it.sides[0]))
        };
        assert_eq!(asked(&["usize", "&mut i32"]).unwrap(), "|_, x| *x % 2 == 0");
        assert_eq!(asked(&["&u8", "&u8"]).unwrap(), "|a, b| a == b");
        assert_eq!(asked(&["&str", "*const u8", "fn() -> u8"]), None);
    }
}
