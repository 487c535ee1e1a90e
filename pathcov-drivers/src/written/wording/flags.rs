//! Words for how a value is formatted.

use super::arguments::with;

/// The words for the flags of a `format!` placeholder, if it has any.
pub fn flags(placeholder: &str) -> Option<String> {
    let (rest, precision) = placeholder.split_once('.').unwrap_or((placeholder, ""));
    let digits = |text: &str| {
        text.matches(|it: char| it.is_ascii_digit())
            .collect::<String>()
    };
    let signs = [
        ('<', "left alignment"),
        ('^', "centering"),
        ('>', "right alignment"),
        ('#', "alternate flag"),
        ('+', "sign"),
    ];
    let signs = signs
        .into_iter()
        .filter(|it| rest.contains(it.0))
        .map(|it| it.1.to_owned());
    let numbers = [("width", digits(rest)), ("precision", digits(precision))];
    let numbers = numbers
        .into_iter()
        .filter(|it| !it.1.is_empty())
        .map(|(name, it)| format!("{name} {it}"));
    with(signs.chain(numbers).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_placeholder_is_described_by_its_flags() {
        assert_eq!(flags("{:^7}").unwrap(), "with centering and width 7");
        assert_eq!(flags("{}"), None);
    }
}
