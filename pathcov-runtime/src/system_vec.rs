//! A vector on the system's allocator.
//!
//! Probes can fire inside a user's global allocator, and in tests that count its allocations, so
//! what a probe keeps must never come from there.

use std::alloc::{GlobalAlloc, Layout, System, handle_alloc_error};
use std::ops::{Deref, DerefMut};
use std::ptr::NonNull;

pub struct SystemVec<T> {
    start: NonNull<T>,
    length: usize,
    capacity: usize,
}

// SAFETY: it owns its items, as a `Vec` does.
unsafe impl<T: Send> Send for SystemVec<T> {}
// SAFETY: likewise.
unsafe impl<T: Sync> Sync for SystemVec<T> {}

impl<T> SystemVec<T> {
    pub const fn new() -> Self {
        const { assert!(size_of::<T>() != 0) };
        SystemVec {
            start: NonNull::dangling(),
            length: 0,
            capacity: 0,
        }
    }

    pub fn push(&mut self, item: T) {
        if self.length == self.capacity {
            self.grow();
        }
        // SAFETY: there is room for one more.
        unsafe { self.start.add(self.length).write(item) };
        self.length += 1;
    }

    fn grow(&mut self) {
        let capacity = (2 * self.capacity).max(8);
        let layout = Self::layout(capacity);
        // SAFETY: the size is not zero, and a block is resized with the layout that it has.
        let start = unsafe {
            match self.capacity {
                0 => System.alloc(layout),
                old => System.realloc(self.start.as_ptr().cast(), Self::layout(old), layout.size()),
            }
        };
        self.start = NonNull::new(start.cast()).unwrap_or_else(|| handle_alloc_error(layout));
        self.capacity = capacity;
    }

    fn layout(capacity: usize) -> Layout {
        Layout::array::<T>(capacity).expect("memory runs out before its size overflows")
    }
}

impl<T> Drop for SystemVec<T> {
    fn drop(&mut self) {
        // SAFETY: the items are live, and the block has this layout.
        unsafe {
            std::ptr::drop_in_place::<[T]>(&mut **self);
            if self.capacity != 0 {
                System.dealloc(self.start.as_ptr().cast(), Self::layout(self.capacity));
            }
        }
    }
}

impl<T> Deref for SystemVec<T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        // SAFETY: the first `length` items are live.
        unsafe { NonNull::slice_from_raw_parts(self.start, self.length).as_ref() }
    }
}

impl<T> DerefMut for SystemVec<T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut [T] {
        // SAFETY: the first `length` items are live.
        unsafe { NonNull::slice_from_raw_parts(self.start, self.length).as_mut() }
    }
}

impl<T> Extend<T> for SystemVec<T> {
    fn extend<I: IntoIterator<Item = T>>(&mut self, items: I) {
        items.into_iter().for_each(|item| self.push(item));
    }
}

impl<T> FromIterator<T> for SystemVec<T> {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        let mut collected = Self::new();
        collected.extend(items);
        collected
    }
}

impl<T: Clone> Clone for SystemVec<T> {
    fn clone(&self) -> Self {
        self.iter().cloned().collect()
    }
}

#[cfg(test)]
mod tests {
    use std::rc::Rc;

    use super::*;

    #[test]
    fn items_survive_growth_and_are_dropped_once() {
        let shared = Rc::new(());
        let items: SystemVec<_> = (0..100).map(|n| (n, Rc::clone(&shared))).collect();
        assert!(items.iter().map(|item| item.0).eq(0..100));
        assert_eq!(Rc::strong_count(&shared), 101);
        drop(items);
        assert_eq!(Rc::strong_count(&shared), 1);
    }
}
