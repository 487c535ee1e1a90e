//! The calls that are written into a function's body. Each kind of build brings its own frame.
//!
//! Helpers take the user's value first and the frame after it, since computing the value may use
//! the frame too.

use std::ops::ControlFlow;
use std::task::Poll;

/// One call's record of the outcomes that it took. It is handed in when it drops.
pub trait Frame {
    /// The call took the outcome with this index in the path vector.
    fn take(&mut self, outcome: usize);

    /// Takes the outcome of a condition, and gives the value that the call goes on with.
    #[inline(always)]
    fn decide(&mut self, value: bool, if_true: usize, if_false: usize) -> bool {
        // Two calls with constant indices, so that a frame's counts can live in registers.
        if value {
            self.take(if_true);
        } else {
            self.take(if_false);
        }
        value
    }

    /// Says how a drop of the frame, from now on, is to be read.
    fn expect(&mut self, exit: Exit);

    /// Whether a panic that began during the call is unwinding. A frame that cannot tell says no,
    /// and then a panic inside a macro that may leave is read as that macro leaving.
    #[inline(always)]
    fn is_unwinding(&self) -> bool {
        false
    }

    /// Ends the call just before it ends the process, which runs no destructor.
    #[inline(always)]
    fn exit(self)
    where
        Self: Sized,
    {
    }
}

/// What it means if a frame drops.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    /// A callee panicked, or a future was dropped: no whole path. Frames start so.
    Abandoned,
    /// The call returned: a whole path, unless a panic that began during the call is unwinding.
    Return,
    /// A `panic!` written in the body is unwinding: a whole path.
    WrittenPanic,
}

/// What `collect` is told of a body: what follows the function's name in a closure's, the decision
/// after each outcome (-1 at an exit), and its unsettled macro calls.
pub type Outline = (&'static str, &'static [i32], &'static [&'static str]);

/// An outcome that was taken, or the number of an [`Exit`] to expect. Like [`Outline`] it is a type
/// of std, since it passes from the command's copy of this crate to the user's.
pub type Event = ControlFlow<u8, usize>;

/// The frame of a body that is probed only for one of its expressions.
impl Frame for () {
    #[inline(always)]
    fn take(&mut self, _: usize) {}

    #[inline(always)]
    fn expect(&mut self, _: Exit) {}
}

impl<F: Frame> Frame for &mut F {
    #[inline(always)]
    fn take(&mut self, outcome: usize) {
        F::take(self, outcome);
    }

    #[inline(always)]
    fn decide(&mut self, value: bool, if_true: usize, if_false: usize) -> bool {
        F::decide(self, value, if_true, if_false)
    }

    #[inline(always)]
    fn expect(&mut self, exit: Exit) {
        F::expect(self, exit);
    }

    #[inline(always)]
    fn is_unwinding(&self) -> bool {
        F::is_unwinding(self)
    }
}

#[inline(always)]
pub fn take(mut frame: impl Frame, outcome: usize) {
    frame.take(outcome);
}

#[inline(never)]
pub fn take_all(mut frame: impl Frame, outcomes: &[usize]) {
    outcomes.iter().for_each(|&outcome| frame.take(outcome));
}

#[inline(always)]
pub fn expect(mut frame: impl Frame, exit: Exit) {
    frame.expect(exit);
}

/// Expects `exit` once `value` has been computed.
#[inline(always)]
pub fn then<T>(value: T, mut frame: impl Frame, exit: Exit) -> T {
    frame.expect(exit);
    value
}

/// Stands around the argument of a written `process::exit`, and takes the frame itself.
#[inline(always)]
pub fn exiting<T>(code: T, frame: impl Frame) -> T {
    frame.exit();
    code
}

/// Takes back what was expected before an unsettled macro, which has fallen through with `value`.
#[inline(always)]
pub fn resumed<T>(_expected: (), value: T, frame: impl Frame) -> T {
    then(value, frame, Exit::Abandoned)
}

#[inline(always)]
pub fn condition(value: bool, mut frame: impl Frame, if_true: usize, if_false: usize) -> bool {
    frame.decide(value, if_true, if_false)
}

/// Ends the test of a pattern with `outcome`, unless that test has ended already.
#[inline(always)]
pub fn conclude(testing: &mut bool, mut frame: impl Frame, outcome: usize) {
    if *testing {
        *testing = false;
        frame.take(outcome);
    }
}

/// A type that `?` accepts. Stable Rust has these five.
pub trait Carrier {
    fn leaves(&self) -> bool;
}

macro_rules! carriers {
    ($(<$($parameter:ident),*> $carrier:ty => $leaves:expr,)*) => {$(
        impl<$($parameter),*> Carrier for $carrier {
            #[inline(always)]
            fn leaves(&self) -> bool {
                $leaves(self)
            }
        }
    )*};
}

carriers! {
    <T> Option<T> => Option::is_none,
    <T, E> Result<T, E> => Result::is_err,
    <B, C> ControlFlow<B, C> => ControlFlow::is_break,
    <T, E> Poll<Result<T, E>> => |poll: &Self| matches!(poll, Poll::Ready(Err(_))),
    <T, E> Poll<Option<Result<T, E>>> => |poll: &Self| matches!(poll, Poll::Ready(Some(Err(_)))),
}

/// Stands around the operand of a `?`.
#[inline(always)]
pub fn tried<T: Carrier>(value: T, frame: impl Frame, goes_on: usize, leaves: usize) -> T {
    may_return(value.leaves(), frame, goes_on, leaves);
    value
}

/// Stands around the operand of `ready!`.
#[inline(always)]
pub fn polled<T>(value: Poll<T>, frame: impl Frame, goes_on: usize, leaves: usize) -> Poll<T> {
    may_return(value.is_pending(), frame, goes_on, leaves);
    value
}

#[inline(always)]
fn may_return(returns: bool, mut frame: impl Frame, goes_on: usize, leaves: usize) {
    if returns {
        frame.take(leaves);
        frame.expect(Exit::Return);
    } else {
        frame.take(goes_on);
    }
}

/// The iterator of a `for` loop. It tells running out from a `break`, which a macro may hide.
pub struct Items<'a, I> {
    iterator: I,
    ran_out: &'a mut bool,
}

#[inline(always)]
pub fn items<I: IntoIterator>(values: I, ran_out: &mut bool) -> Items<'_, I::IntoIter> {
    Items {
        iterator: values.into_iter(),
        ran_out,
    }
}

impl<I: Iterator> Iterator for Items<'_, I> {
    type Item = I::Item;

    #[inline(always)]
    fn next(&mut self) -> Option<I::Item> {
        let item = self.iterator.next();
        *self.ran_out = item.is_none();
        item
    }
}

/// Lives while a macro that may leave runs. No probe fits where the macro leaves, but this drops.
pub struct Watch<F: Frame> {
    frame: F,
    leaves: usize,
    exit: Exit,
}

#[inline(always)]
pub fn watch<F: Frame>(frame: F, leaves: usize, exit: Exit) -> Watch<F> {
    Watch {
        frame,
        leaves,
        exit,
    }
}

/// The watched macro has fallen through with `value`.
#[inline(always)]
pub fn stayed<T>(mut watch: Watch<impl Frame>, value: T, stays: usize) -> T {
    watch.frame.take(stays);
    std::mem::forget(watch);
    value
}

impl<F: Frame> Drop for Watch<F> {
    #[inline(always)]
    fn drop(&mut self) {
        if !self.frame.is_unwinding() {
            self.frame.take(self.leaves);
            self.frame.expect(self.exit);
        }
    }
}

/// The outcomes of an or-pattern's guard, with the `N` indices from `FIRST` on. The guard runs once
/// for each alternative that matches, so they are held back until its last run is known.
pub struct Tally<const FIRST: usize, const N: usize>([u64; N]);

impl<const FIRST: usize, const N: usize> Tally<FIRST, N> {
    pub const EMPTY: Self = Tally([0; N]);

    #[inline(always)]
    pub fn clear(&mut self) {
        *self = Self::EMPTY;
    }

    #[inline(always)]
    pub fn commit(&mut self, mut frame: impl Frame) {
        for offset in 0..N {
            for _ in 0..self.0[offset] {
                frame.take(FIRST + offset);
            }
        }
        self.clear();
    }

    /// The frame that the probes inside the guard write to.
    #[inline(always)]
    pub fn before<F: Frame>(&mut self, frame: F) -> Held<'_, F, FIRST, N> {
        Held { tally: self, frame }
    }
}

pub struct Held<'a, F, const FIRST: usize, const N: usize> {
    tally: &'a mut Tally<FIRST, N>,
    frame: F,
}

impl<F: Frame, const FIRST: usize, const N: usize> Frame for Held<'_, F, FIRST, N> {
    #[inline(always)]
    fn take(&mut self, outcome: usize) {
        let count = &mut self.tally.0[outcome - FIRST];
        *count = count.wrapping_add(1);
    }

    /// A run of the guard that jumps out of it is its last.
    #[inline(always)]
    fn expect(&mut self, exit: Exit) {
        self.tally.commit(&mut self.frame);
        self.frame.expect(exit);
    }

    #[inline(always)]
    fn is_unwinding(&self) -> bool {
        self.frame.is_unwinding()
    }
}
