//! `(&Show(&value)).__pathcov_show()` is the value's `Debug` text, or `None` if it has none.

use std::fmt::{Debug, Write};

use crate::mutant::switchboard;

pub struct Show<'a, T: ?Sized>(pub &'a T);

pub trait ShowDebug {
    fn __pathcov_show(&self) -> Option<String>;
}

impl<T: Debug + ?Sized> ShowDebug for Show<'_, T> {
    #[inline]
    fn __pathcov_show(&self) -> Option<String> {
        debug_text(&self.0)
    }
}

/// Method lookup tries this only after [`ShowDebug`], since it needs one more borrow.
pub trait ShowNothing {
    fn __pathcov_show(&self) -> Option<String> {
        None
    }
}

impl<T: ?Sized> ShowNothing for &Show<'_, T> {}

fn debug_text(value: &dyn Debug) -> Option<String> {
    let mut text = String::new();
    // A test may compare the value itself, so a mutant of a `Debug` impl must not change its text.
    switchboard::suspended(|| write!(text, "{value:?}")).ok()?;
    Some(text)
}

/// Whether `text` has what looks like a pointer, which differs from run to run.
pub fn holds_address(text: &str) -> bool {
    let digits = |rest: &str| {
        rest.bytes()
            .take_while(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'))
            .count()
    };
    text.split("0x").skip(1).any(|rest| digits(rest) >= 10)
}
