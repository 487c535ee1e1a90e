//! Types that stand for every type in a proof build: each of their trait methods is a call that the
//! optimiser cannot see into, with any result and any effect. Nothing here is ever run.
//!
//! They have no size, since only then can a slice of them have any length.

use std::cmp::Ordering;
use std::marker::PhantomData;
use std::mem::MaybeUninit;
use std::{borrow, fmt, hash, ops};

/// An auto trait that sets a `Box<dyn Trait + Mark>` apart, in symbols, as a stand-in.
pub use std::panic::RefUnwindSafe as Mark;

/// Dropping it may have any effect.
pub struct Opaque<Role = ()>(PhantomData<fn() -> Role>);

/// For a parameter that must be `Copy`, and so has no destructor.
pub struct OpaqueCopy<Role = ()>(PhantomData<fn() -> Role>);

/// The role of an `Iterator`.
pub struct Yielding<Item>(PhantomData<Item>);

/// The role of an `IntoIterator`.
pub struct Holding<Item>(PhantomData<Item>);

/// Being neither generic nor inlined, it is only a declaration in the crate that calls it.
#[inline(never)]
fn outside(_argument: *mut (), _result: *mut ()) {
    unreachable!("a proof build is never run");
}

/// Any `R`, from code that may do anything with `argument`.
#[inline]
fn unknown<A, R>(argument: A) -> R {
    let (mut argument, mut result) = (MaybeUninit::new(argument), MaybeUninit::<R>::uninit());
    outside(argument.as_mut_ptr().cast(), result.as_mut_ptr().cast());
    // SAFETY: `outside` does not return.
    unsafe { result.assume_init() }
}

/// Methods that hand all their arguments to [`unknown`].
macro_rules! unknown_methods {
    ($(fn $name:ident($($argument:ident: $ty:ty),*) -> $output:ty;)*) => {
        $(#[inline] fn $name($($argument: $ty),*) -> $output { unknown(($($argument,)*)) })*
    };
}

macro_rules! std_traits {
    ($opaque:ident) => {
        impl<Role> Default for $opaque<Role> {
            unknown_methods! { fn default() -> Self; }
        }

        impl<Role, Other: ?Sized> PartialEq<Other> for $opaque<Role> {
            unknown_methods! { fn eq(self: &Self, other: &Other) -> bool; }
        }

        impl<Role> Eq for $opaque<Role> {}

        impl<Role, Other: ?Sized> PartialOrd<Other> for $opaque<Role> {
            unknown_methods! { fn partial_cmp(self: &Self, other: &Other) -> Option<Ordering>; }
        }

        impl<Role> Ord for $opaque<Role> {
            unknown_methods! { fn cmp(self: &Self, other: &Self) -> Ordering; }
        }

        impl<Role> hash::Hash for $opaque<Role> {
            fn hash<H: hash::Hasher>(&self, state: &mut H) {
                unknown(state as &mut dyn hash::Hasher)
            }
        }

        impl<Role> fmt::Debug for $opaque<Role> {
            unknown_methods! { fn fmt(self: &Self, f: &mut fmt::Formatter) -> fmt::Result; }
        }

        impl<Role> fmt::Display for $opaque<Role> {
            unknown_methods! { fn fmt(self: &Self, f: &mut fmt::Formatter) -> fmt::Result; }
        }

        impl<Role> fmt::Write for $opaque<Role> {
            unknown_methods! {
                fn write_str(self: &mut Self, text: &str) -> fmt::Result;
                fn write_char(self: &mut Self, character: char) -> fmt::Result;
                fn write_fmt(self: &mut Self, arguments: fmt::Arguments) -> fmt::Result;
            }
        }

        impl<Role, Target: ?Sized> AsRef<Target> for $opaque<Role> {
            unknown_methods! { fn as_ref(self: &Self) -> &Target; }
        }

        impl<Role, Target: ?Sized> AsMut<Target> for $opaque<Role> {
            unknown_methods! { fn as_mut(self: &mut Self) -> &mut Target; }
        }

        impl<Role> borrow::Borrow<str> for $opaque<Role> {
            unknown_methods! { fn borrow(self: &Self) -> &str; }
        }

        impl<Role, Item> FromIterator<Item> for $opaque<Role> {
            fn from_iter<I: IntoIterator<Item = Item>>(items: I) -> Self {
                // Unknown code decides whether `into_iter` is called at all, and what is dropped.
                let mut items = Some(items);
                let mut start = || {
                    let mut items = items.take().map(I::into_iter);
                    unknown::<_, ()>(items.as_mut().map(|it| it as &mut dyn Iterator<Item = Item>));
                    if unknown(()) {
                        std::mem::forget(items);
                    }
                };
                let made = unknown(&mut start as &mut dyn FnMut());
                if unknown(()) {
                    std::mem::forget(items);
                }
                made
            }
        }

        impl<Item> Iterator for $opaque<Yielding<Item>> {
            type Item = Item;
            unknown_methods! {
                fn next(self: &mut Self) -> Option<Item>;
                fn size_hint(self: &Self) -> (usize, Option<usize>);
                fn nth(self: &mut Self, skipped: usize) -> Option<Item>;
                fn count(self: Self) -> usize;
                fn last(self: Self) -> Option<Item>;
            }
        }

        impl<Item> DoubleEndedIterator for $opaque<Yielding<Item>> {
            unknown_methods! { fn next_back(self: &mut Self) -> Option<Item>; }
        }

        impl<Item> ExactSizeIterator for $opaque<Yielding<Item>> {
            unknown_methods! { fn len(self: &Self) -> usize; }
        }

        std_traits!(@iterable $opaque<Holding<Item>>, &$opaque<Holding<Item>>, &mut $opaque<Holding<Item>>);
        std_traits!(@operators $opaque: Add add, Sub sub, Mul mul, Div div, Rem rem);
        std_traits!(@conversions $opaque: u8, u16, u32, u64, usize, i32, i64, f32, f64, String);
    };
    (@iterable $($iterable:ty),*) => {
        $(impl<Item> IntoIterator for $iterable {
            type Item = Item;
            type IntoIter = Opaque<Yielding<Item>>;
            unknown_methods! { fn into_iter(self: Self) -> Self::IntoIter; }
        })*
    };
    (@operators $opaque:ident: $($operator:ident $method:ident),*) => {
        $(impl<Role, Other> ops::$operator<Other> for $opaque<Role> {
            type Output = Self;
            unknown_methods! { fn $method(self: Self, other: Other) -> Self; }
        })*
    };
    (@conversions $opaque:ident: $($target:ty),*) => {
        $(impl<Role> From<$opaque<Role>> for $target {
            unknown_methods! { fn from(value: $opaque<Role>) -> Self; }
        })*
    };
}

std_traits!(Opaque);
std_traits!(OpaqueCopy);

impl<Role> Clone for Opaque<Role> {
    unknown_methods! { fn clone(self: &Self) -> Self; }
}

#[expect(
    clippy::non_canonical_clone_impl,
    reason = "a `Copy` type's `clone` may do anything too"
)]
impl<Role> Clone for OpaqueCopy<Role> {
    unknown_methods! { fn clone(self: &Self) -> Self; }
}

impl<Role> Copy for OpaqueCopy<Role> {}

impl<Role> Drop for Opaque<Role> {
    fn drop(&mut self) {
        unknown(self)
    }
}
