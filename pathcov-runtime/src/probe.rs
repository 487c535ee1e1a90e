//! The calls that are written into a function's body. Each kind of build brings its own frame.

/// One call's record of the outcomes that it took. It is handed in when it drops.
pub trait Frame {
    /// The call took the outcome in this column of the path vector.
    fn take(&mut self, column: usize);

    /// Says how a drop of the frame, from now on, is to be read.
    fn expect(&mut self, exit: Exit);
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
