//! `(&Show(&value)).__pathcov_show()` is the value's `Debug` text, or `None` if it has none.

use std::fmt::{Debug, Write};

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
    write!(text, "{value:?}").ok()?;
    Some(text)
}
