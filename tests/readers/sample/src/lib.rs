//! A covered function, an open one, a loop, and text that a format could mistake for its own.

pub fn clamp(x: u8, low: u8, high: u8) -> u8 {
    if x < low {
        low
    } else if x > high {
        high
    } else {
        x
    }
}

pub fn count_spaces(bytes: &[u8]) -> usize {
    let mut spaces = 0;
    for byte in bytes {
        if *byte == b' ' {
            spaces += 1;
        }
    }
    spaces
}

/// The true outcome is taken, but never on a whole path, so the function stays open.
pub fn awkward(text: &str) -> usize {
    if text == "</script><img src=x>\"&amp;\n::error::\\" {
        assert!(text.is_empty(), "{text} ##[error] \u{1b}[31m]]>");
    }
    text.len()
}
