//! Words for the kind of a number, where that is all that a call is given.

use syn::Lit;

/// A whole number with no more digits may be said as it is.
const MOST_DIGITS: usize = 6;

/// For the source of a literal, the broadest first.
pub fn kinds(source: &str) -> Vec<String> {
    let sign = if source.starts_with('-') {
        "negative "
    } else {
        ""
    };
    match syn::parse_str(source.trim_start_matches('-')) {
        Ok(Lit::Int(it)) => {
            let (digits, ty) = (it.base10_digits(), or(it.suffix(), "number"));
            let exact = format!("with {sign}{digits} {}", it.suffix());
            let kind = match digits {
                "0" => format!("with zero {}", it.suffix()),
                _ => format!("with {sign}{} digit {ty}", digits.len()),
            };
            [kind]
                .into_iter()
                .chain((digits.len() <= MOST_DIGITS).then_some(exact))
                .collect()
        }
        Ok(Lit::Float(it)) => {
            let number: f64 = it.base10_parse().unwrap_or_default();
            let size = match number {
                0.0 => return vec![format!("with {sign}zero {}", it.suffix())],
                ..1e-4 => "tiny",
                1e15.. => "huge",
                _ if number.fract() == 0.0 => "whole",
                _ => "fractional",
            };
            let kind = format!("with {sign}{size} {}", or(it.suffix(), "float"));
            let scientific = format!("{number:e}").replace('.', "");
            let (digits, exponent) = scientific.split_once('e').unwrap_or_default();
            let precise = format!("{kind} of {} digits", digits.len());
            let placed = format!("{precise} near 1e{}", exponent.replace('-', " minus "));
            vec![kind, precise, placed]
        }
        _ => Vec::new(),
    }
}

fn or<'a>(suffix: &'a str, other: &'a str) -> &'a str {
    if suffix.is_empty() { other } else { suffix }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_number_is_described_by_its_sign_size_and_type() {
        assert_eq!(kinds("-100_i16")[0], "with negative 3 digit i16");
        assert_eq!(kinds("2.5_f32")[1], "with fractional f32 of 2 digits");
        assert_eq!(kinds("5e-324")[0], "with tiny float");
    }
}
