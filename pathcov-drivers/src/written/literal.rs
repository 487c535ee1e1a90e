//! Rust literals that rebuild a value exactly.

use itertools::Itertools;

use crate::types::INTEGERS;

const LONG_RUN: usize = 32;
const MOST_UNGROUPED: usize = 6;
/// A number is written by a limit, or by one of these parts of it, if it is no further from that.
const NEAR: u128 = 256;
const LEAST_POWER: i128 = 1 << 20;
const DIVISORS: [u128; 4] = [2, 3, 4, 8];

/// `is_exact`: nothing else settles the type.
pub fn integer(value: i128, name: &str, is_exact: bool) -> String {
    let &(_, min, max) = INTEGERS
        .iter()
        .find(|integer| integer.0 == name)
        .expect("it is an integer type");
    let is_wide = max > i128::from(u16::MAX);
    let digits = match name {
        "u128" if value == -1 => return "u128::MAX".to_owned(),
        "u128" => (value as u128).to_string(),
        _ if is_wide && value == max => return format!("{name}::MAX"),
        _ if is_wide && value == min && min < 0 => return format!("{name}::MIN"),
        _ => value.to_string(),
    };
    let digits = grouped(&digits);
    if is_exact && name != "i32" {
        format!("{digits}_{name}")
    } else {
        digits
    }
}

/// A huge number as a person would work it out.
pub fn formula(value: i128, name: &str) -> Option<String> {
    let is_power = value >= LEAST_POWER && value.count_ones() == 1;
    near_limit(value, name).or(is_power.then(|| format!("1_{name} << {}", value.ilog2())))
}

/// Whether its [`formula`], or else its digits, would not compile where pointers have 32 bits.
pub fn needs_64_bits(value: i128, name: &str) -> bool {
    let fits = match name {
        "usize" => u32::try_from(value).is_ok(),
        "isize" => i32::try_from(value).is_ok(),
        _ => true,
    };
    !fits && near_limit(value, name).is_none()
}

/// By its type's limit, such as `usize::MAX / 2 + 1`, which holds on any platform.
fn near_limit(value: i128, name: &str) -> Option<String> {
    let &(_, min, max) = INTEGERS.iter().find(|integer| integer.0 == name)?;
    let is_wide = max >= i128::from(i32::MAX);
    // The upper half of a `u128` is held as negative numbers.
    let max = if name == "u128" { -1 } else { max };
    let fractions = DIVISORS.map(|it| ((max as u128 / it) as i128, format!("MAX / {it}")));
    let lowest = (min < 0 && name != "u128").then(|| (min, "MIN".to_owned()));
    let limits = [(max, "MAX".to_owned())]
        .into_iter()
        .chain(lowest)
        .chain(fractions);
    limits.filter(|_| is_wide).find_map(|(limit, text)| {
        let sign = |it: i128| if it < 0 { '-' } else { '+' };
        match value.wrapping_sub(limit) {
            // Small numbers are near both ends of a type that wraps.
            _ if (0..=NEAR as i128).contains(&value)
                || (value < 0) != (limit < 0) && name != "u128" =>
            {
                None
            }
            0 => Some(format!("{name}::{text}")),
            off => (off.unsigned_abs() <= NEAR)
                .then(|| format!("{name}::{text} {} {}", sign(off), off.unsigned_abs())),
        }
    })
}

/// A long number with its digits in threes.
fn grouped(number: &str) -> String {
    let digits = number.trim_start_matches('-');
    if digits.len() <= MOST_UNGROUPED {
        return number.to_owned();
    }
    let groups = digits
        .as_bytes()
        .rchunks(3)
        .rev()
        .map(String::from_utf8_lossy);
    format!(
        "{}{}",
        &number[..number.len() - digits.len()],
        groups.format("_")
    )
}

pub fn float(value: f64, is_single: bool, is_exact: bool) -> String {
    let (name, digits) = if is_single {
        ("f32", format!("{:?}", value as f32))
    } else {
        ("f64", format!("{value:?}"))
    };
    match digits.as_str() {
        "NaN" => format!("{name}::NAN"),
        "inf" => format!("{name}::INFINITY"),
        "-inf" => format!("{name}::NEG_INFINITY"),
        _ if is_exact && is_single => format!("{digits}_f32"),
        _ => digits,
    }
}

/// In the largest unit that holds it.
pub fn duration(nanoseconds: u128) -> String {
    const SECOND: u128 = 1_000_000_000;
    let units = [
        ("secs", SECOND),
        ("millis", 1_000_000),
        ("micros", 1000),
        ("nanos", 1),
    ];
    let fits = |(_, unit): &(_, u128)| {
        nanoseconds.is_multiple_of(*unit) && (*unit == SECOND || nanoseconds / unit < 10_000)
    };
    let number = |it: u128| grouped(&it.to_string());
    let call = match units.into_iter().find(fits) {
        Some((name, unit)) => format!("from_{name}({})", number(nanoseconds / unit)),
        None => format!(
            "new({}, {})",
            number(nanoseconds / SECOND),
            number(nanoseconds % SECOND)
        ),
    };
    format!("std::time::Duration::{call}")
}

/// So long after the epoch.
pub fn time(nanoseconds: i128) -> String {
    let distance = duration(nanoseconds.unsigned_abs());
    match nanoseconds {
        0 => "std::time::UNIX_EPOCH".to_owned(),
        1.. => format!("std::time::UNIX_EPOCH + {distance}"),
        _ => format!("std::time::UNIX_EPOCH - {distance}"),
    }
}

pub fn text(value: &str) -> String {
    let mut literal = String::from('"');
    let mut characters = value.chars().peekable();
    while let Some(character) = characters.next() {
        match character {
            // `\0` before a digit reads as an octal escape.
            '\0' if characters.peek().is_some_and(char::is_ascii_digit) => {
                literal.push_str("\\x00")
            }
            '\'' => literal.push('\''),
            _ => literal.extend(character.escape_debug()),
        }
    }
    literal + "\""
}

/// Like [`text`], but raw where that spares escapes.
pub fn quoted(value: &str) -> String {
    let is_plain = value
        .chars()
        .all(|character| character == ' ' || character.is_ascii_graphic());
    match (value.contains('"'), value.contains('\\')) {
        (true, _) if is_plain && !value.contains("\"#") => format!("r#\"{value}\"#"),
        (false, true) if is_plain => format!("r\"{value}\""),
        _ => text(value),
    }
}

/// A `String` of a long run of one character.
pub fn repeated(value: &str) -> Option<String> {
    let first = value.chars().all_equal_value().ok()?;
    let count = value.chars().count();
    (count > LONG_RUN).then(|| format!("{}.repeat({count})", text(&first.to_string())))
}

/// An expression for the bytes, if they are several and all of them are text.
pub fn utf8(value: &[u8]) -> Option<String> {
    let is_text = |it: &&str| it.chars().all(|c| !c.is_control() || "\t\r\n".contains(c));
    let is_run = value.len() > LONG_RUN && value.iter().all_equal();
    let readable = str::from_utf8(value).ok().filter(is_text);
    match readable.filter(|_| value.len() > 1 && !is_run)? {
        ascii if ascii.is_ascii() => bytes(value),
        other => Some(text(other) + ".as_bytes()"),
    }
}

/// A byte string, if most of the bytes are text.
pub fn bytes(value: &[u8]) -> Option<String> {
    let has_sign = value.iter().any(u8::is_ascii_graphic);
    let printable = value
        .iter()
        .filter(|byte| {
            byte.is_ascii_graphic() || **byte == b' ' || has_sign && b"\t\n\r".contains(byte)
        })
        .count();
    (printable * 2 > value.len())
        .then(|| format!("b\"{}\"", value.escape_ascii()).replace("\\'", "'"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_carry_their_type_only_where_it_is_needed() {
        assert_eq!(integer(3, "u8", false), "3");
        assert_eq!(integer(3, "u8", true), "3_u8");
        assert_eq!(integer(i64::MIN.into(), "i64", true), "i64::MIN");
        assert_eq!(
            integer(-2, "u128", false),
            grouped(&(u128::MAX - 1).to_string())
        );
        assert_eq!(integer(-1_000_000, "i64", true), "-1_000_000_i64");
        assert_eq!(float(0.1, true, true), "0.1_f32");
        assert_eq!(float(1e300, true, false), "f32::INFINITY");
    }

    #[test]
    fn a_huge_number_is_written_by_its_limit() {
        for (value, name, expected) in [
            ((1 << 64) - 3, "usize", Some("usize::MAX - 2")),
            (1 << 63, "usize", Some("usize::MAX / 2 + 1")),
            (1 - (1 << 31), "i32", Some("i32::MIN + 1")),
            (-2, "u128", Some("u128::MAX - 1")),
            (2, "u128", None),
            (253, "u8", None),
            (1 << 40, "u64", Some("1_u64 << 40")),
            (3 << 40, "u64", None),
        ] {
            assert_eq!(formula(value, name).as_deref(), expected);
        }
    }

    #[test]
    fn a_time_has_the_largest_unit_that_holds_it() {
        let short = |text: String| text.replace("std::time::", "");
        assert_eq!(
            short(duration(1_500_000_000)),
            "Duration::from_millis(1500)"
        );
        assert_eq!(short(duration(60_000_000_001)), "Duration::new(60, 1)");
        assert_eq!(
            short(time(-2_000_000_000)),
            "UNIX_EPOCH - Duration::from_secs(2)"
        );
    }

    #[test]
    fn text_survives_the_lexer() {
        for value in ["", "it's \"q\"\\", "\u{0}1\r\n", "\u{202e}é\u{301}"] {
            assert_eq!(
                syn::parse_str::<syn::LitStr>(&text(value)).unwrap().value(),
                value
            );
        }
        let value = b"\\'a' \"b\"\xff";
        assert_eq!(
            syn::parse_str::<syn::LitByteStr>(&bytes(value).unwrap())
                .unwrap()
                .value(),
            value
        );
    }
}
