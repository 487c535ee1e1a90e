//! Words for how a value is formatted.

use super::arguments::with;

/// The words for the flags of a `format!` placeholder, if it has any. An alignment needs a width.
pub fn flags(placeholder: &str) -> Option<String> {
    let (rest, precision) = placeholder.split_once('.').unwrap_or((placeholder, ""));
    let has_width = rest.contains(|it: char| it.is_ascii_digit());
    let alignments = [
        ('<', "left alignment"),
        ('^', "centering"),
        ('>', "right alignment"),
    ];
    let alignment = alignments.iter().find(|it| rest.contains(it.0));
    let flags = [
        (has_width, alignment.map_or("width", |it| it.1)),
        (rest.contains('#'), "alternate flag"),
        (rest.contains('+'), "sign"),
        (!precision.is_empty(), "precision"),
    ];
    with(
        flags
            .iter()
            .filter(|it| it.0)
            .map(|it| it.1.to_owned())
            .collect(),
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_placeholder_is_described_by_its_flags() {
        assert_eq!(flags("{:^7}").unwrap(), "with centering");
        assert_eq!(flags("{:>}"), None);
    }
}
