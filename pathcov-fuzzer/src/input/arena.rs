//! Owns what arguments borrow, for one execution or for ever.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::sync::{Mutex, PoisonError};

use crate::value::Value;

/// A local of the driver, so that its contents drop where a test's temporaries would.
#[derive(Default)]
pub struct Arena {
    kept: Mutex<Vec<Kept>>,
    leaks: bool,
    /// Whether this execution is to become a test, and so must be as random as a test would be.
    pub(super) is_observed: bool,
}

/// The arena for arguments that must be `'static`.
pub static FOREVER: Arena = Arena {
    kept: Mutex::new(Vec::new()),
    leaks: true,
    is_observed: false,
};

struct Kept {
    address: *mut (),
    free: unsafe fn(*mut ()),
}

// SAFETY: the address is used only to free the value, on the thread of the driver that owns the arena.
unsafe impl Send for Kept {}

impl Kept {
    fn new<T>(value: T) -> Kept {
        unsafe fn free<T>(address: *mut ()) {
            // SAFETY: the caller passes the address that `new` boxed, once.
            drop(unsafe { Box::from_raw(address.cast::<T>()) });
        }
        Kept {
            address: Box::into_raw(Box::new(value)).cast(),
            free: free::<T>,
        }
    }
}

thread_local! {
    static OUTLIVING: RefCell<Vec<Kept>> = const { RefCell::new(Vec::new()) };
}

/// Stands for a test's `mem::forget`: `value` lives until this thread's arena drops.
pub fn outlive_call<T>(value: T) {
    OUTLIVING.with_borrow_mut(|values| values.push(Kept::new(value)));
}

impl Arena {
    #[inline]
    pub fn new(call: &super::Call) -> Self {
        Arena {
            kept: Mutex::new(Vec::new()),
            leaks: false,
            is_observed: call.observed.is_some(),
        }
    }

    /// What `value` borrows must outlive the arena, or have been kept in it earlier.
    #[expect(clippy::mut_from_ref, reason = "each call lends a new allocation")]
    pub fn keep<'a, T: 'a>(&'a self, value: T) -> &'a mut T {
        let kept = Kept::new(value);
        let address = kept.address.cast::<T>();
        self.remember(kept);
        // SAFETY: the box is freed only when the arena drops, which ends `'a`.
        unsafe { &mut *address }
    }

    /// Builds some parts of a wide value, and holds them until [`take_parts`]. With no destructor
    /// pending meanwhile, the builder has no chain of cleanups, which takes LLVM cubic time.
    #[inline(never)]
    pub fn keep_parts<'a, T: 'a>(
        &'a self,
        build: impl FnOnce() -> Option<T>,
    ) -> Option<&'a mut Option<T>> {
        Some(self.keep(Some(build()?)))
    }

    fn remember(&self, kept: Kept) {
        if !self.leaks {
            let mut all = self.kept.lock().unwrap_or_else(PoisonError::into_inner);
            all.push(kept);
        }
    }
}

impl Drop for Arena {
    #[inline(never)]
    fn drop(&mut self) {
        while let Some(Kept { address, free }) = OUTLIVING.with_borrow_mut(Vec::pop) {
            // SAFETY: `Kept::new` paired the two, and what the value borrows is freed only below.
            unsafe { free(address) }
        }
        let kept = self.kept.get_mut().unwrap_or_else(PoisonError::into_inner);
        // Latest first: a value may borrow those before it.
        while let Some(Kept { address, free }) = kept.pop() {
            // SAFETY: `Kept::new` paired the two, and nothing borrows the arena any more.
            unsafe { free(address) }
        }
    }
}

/// Takes back what [`Arena::keep_parts`] holds. Its ABI says that it cannot unwind.
#[inline(never)]
#[allow(improper_ctypes_definitions, reason = "only Rust calls it")]
pub extern "C" fn take_parts<T>(slot: &mut Option<T>) -> T {
    slot.take().expect("parts are taken once")
}

/// A copy of `value` to build a `'static` argument from.
pub fn leak(value: &Value) -> &'static Value {
    Box::leak(Box::new(value.clone()))
}

/// A `&'static str`. Each distinct text is leaked once.
pub fn leak_text(value: &Value) -> Option<&'static str> {
    static LEAKED: Mutex<BTreeSet<&str>> = Mutex::new(BTreeSet::new());
    let text = super::text(value)?;
    let mut leaked = LEAKED.lock().unwrap_or_else(PoisonError::into_inner);
    Some(leaked.get(text).copied().unwrap_or_else(|| {
        let text: &str = String::leak(text.to_owned());
        leaked.insert(text);
        text
    }))
}

#[cfg(test)]
mod tests {
    use super::*;

    struct Noisy<'a>(u8, &'a RefCell<Vec<u8>>);

    impl Drop for Noisy<'_> {
        fn drop(&mut self) {
            self.1.borrow_mut().push(self.0);
        }
    }

    #[test]
    fn values_drop_with_the_arena_latest_first() {
        let dropped = RefCell::default();
        let arena = Arena::default();
        arena.keep(Noisy(1, &dropped));
        arena.keep(Noisy(2, &dropped)).0 = 3;
        assert!(dropped.borrow().is_empty());
        drop(arena);
        assert_eq!(*dropped.borrow(), [3, 1]);
    }

    #[test]
    fn a_text_is_leaked_once() {
        let [first, second] = [(); 2].map(|()| leak_text(&Value::Text("a".into())).unwrap());
        assert!(std::ptr::eq(first, second));
    }
}
