//! Reads source as plain text, where no syntax tree is at hand.

/// Every run of letters, digits and underscores in `source`.
pub fn words(source: &str) -> impl Iterator<Item = &str> {
    let words = source.split(|c: char| !c.is_alphanumeric() && c != '_');
    words.filter(|word| !word.is_empty())
}
