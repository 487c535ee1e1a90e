//! The textbook subject of basis-path testing.

use pathcov::pathcov;

#[derive(Debug, PartialEq)]
pub enum Triangle {
    Invalid,
    Equilateral,
    Isosceles,
    Scalene,
}

fn satisfies_inequality(a: u8, b: u8, c: u8) -> bool {
    let (a, b, c) = (u16::from(a), u16::from(b), u16::from(c));
    a < b + c && b < a + c && c < a + b
}

/// The second decision repeats the first, so one of McCabe's five paths cannot be taken.
#[pathcov]
pub fn classify(a: u8, b: u8, c: u8) -> Triangle {
    let mut is_triangle = false;
    if satisfies_inequality(a, b, c) {
        is_triangle = true;
    }
    if !is_triangle {
        return Triangle::Invalid;
    }
    match u8::from(a == b) + u8::from(b == c) + u8::from(a == c) {
        0 => Triangle::Scalene,
        1 => Triangle::Isosceles,
        _ => Triangle::Equilateral,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// One path is left out on purpose, for `cargo pathcov test` to find.
    #[test]
    fn triangles_are_told_apart() {
        assert_eq!(classify(1, 2, 9), Triangle::Invalid);
        assert_eq!(classify(2, 2, 2), Triangle::Equilateral);
        assert_eq!(classify(3, 4, 5), Triangle::Scalene);
    }
}
