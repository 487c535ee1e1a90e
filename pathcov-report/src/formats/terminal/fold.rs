//! Folds a long line of Rust or TOML into short ones that mean the same.

use unicode_width::UnicodeWidthChar;

#[derive(Clone, Copy, PartialEq)]
pub enum Syntax {
    Rust,
    /// Only a `"""` string can go on in the next line.
    Toml,
}

/// Where a line may end, from worst to best. In a string it ends with a backslash.
#[derive(Clone, Copy, PartialEq, PartialOrd, Eq, Ord)]
enum Break {
    InWord,
    BetweenWords,
    BetweenTokens,
}

/// Lines of at most `width` columns, wherever the syntax allows a break.
pub fn fold(code: &str, syntax: Syntax, width: usize) -> Vec<String> {
    let chars: Vec<char> = code.chars().collect();
    let breaks = breaks(&chars, syntax);
    let mut lines = Vec::new();
    let mut start = 0;
    while let Some((end, kind)) = line_end(&chars, &breaks, start, width) {
        let line: String = chars[start..end].iter().collect();
        lines.push(match kind {
            Break::BetweenTokens => line.trim_end().to_owned(),
            Break::InWord | Break::BetweenWords => line + "\\",
        });
        start = end;
    }
    lines.push(chars[start..].iter().collect());
    lines
}

/// The best break for the line from `start`; `None` if the rest fits or cannot be broken.
fn line_end(
    chars: &[char],
    breaks: &[Option<Break>],
    start: usize,
    width: usize,
) -> Option<(usize, Break)> {
    let mut columns = 0;
    let overflow = (start..chars.len()).find(|&at| {
        columns += chars[at].width().unwrap_or(0);
        columns > width
    })?;
    let candidate = |at: usize| Some((at, breaks[at]?));
    let is_late = |at: usize| at - start > (overflow - start) / 2;
    (start + 1..overflow)
        .filter_map(candidate)
        .max_by_key(|&(at, kind)| (is_late(at), kind, at))
        .or_else(|| (overflow.max(start + 1)..chars.len()).find_map(candidate))
}

/// For each character, whether a line may start with it.
fn breaks(chars: &[char], syntax: Syntax) -> Vec<Option<Break>> {
    let mut breaks = vec![None; chars.len()];
    let mut in_string = false;
    let mut may_continue = false;
    let mut at = 0;
    while at < chars.len() {
        let rest = &chars[at..];
        let after_space = at > 0 && chars[at - 1] == ' ';
        // A continued string drops leading spaces, and a line of a log must not start with `::`.
        let can_start = !rest[0].is_whitespace() && rest[0] != ':';
        breaks[at] = match (in_string, after_space) {
            _ if !can_start => None,
            (true, _) if !may_continue || rest[0] == '"' => None,
            (true, true) => Some(Break::BetweenWords),
            (true, false) => Some(Break::InWord),
            (false, true) if syntax == Syntax::Rust => Some(Break::BetweenTokens),
            (false, _) => None,
        };
        at += match rest {
            ['\\', ..] if in_string => escape_length(rest),
            ['"', ..] => {
                in_string = !in_string;
                may_continue = syntax == Syntax::Rust || chars[..at].ends_with(&['"', '"']);
                1
            }
            _ if in_string => 1,
            ['\'', '\\', ..] => escape_length(&rest[1..]) + 2,
            ['\'', _, '\'', ..] => 3,
            ['r', '"' | '#', ..] => raw_string_length(rest),
            _ => 1,
        };
    }
    breaks
}

fn escape_length(escape: &[char]) -> usize {
    match escape {
        [_, 'u', '{', ..] => escape.iter().take_while(|&&c| c != '}').count() + 1,
        [_, 'u', ..] => 6,
        [_, 'x', ..] => 4,
        _ => 2,
    }
}

/// The length of the raw string that starts `rest`; 1 if it is a raw identifier.
fn raw_string_length(rest: &[char]) -> usize {
    let hashes = rest[1..].iter().take_while(|&&c| c == '#').count();
    let ['"', body @ ..] = &rest[1 + hashes..] else {
        return 1;
    };
    let is_end = |end: &[char]| end[0] == '"' && end[1..].iter().all(|&c| c == '#');
    let length = body.windows(1 + hashes).position(is_end);
    length.map_or(rest.len(), |length| length + 3 + 2 * hashes)
}
