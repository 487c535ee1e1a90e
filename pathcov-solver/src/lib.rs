//! Decides whether optimised LLVM IR can reach a call, by bit-blasting it to SAT.
//!
//! Whatever is not modelled is unconstrained, so "unreachable" is a proof and nothing else is.

/// A module of LLVM IR, in the text form that rustc emits. It can be shared between threads.
pub struct Module<'a> {
    _text: &'a str,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Answer {
    /// No execution reaches the call.
    Unreachable,
    /// The call may be reached. `arguments` holds the bits of the integer and float parameters of
    /// `function` (a symbol) that suggest how, and `None` for its other parameters.
    Suggestion {
        function: String,
        arguments: Vec<Option<u128>>,
    },
    /// The conflicts ran out, or the control flow is not understood.
    Unknown,
}

impl<'a> Module<'a> {
    pub fn parse(text: &'a str) -> Self {
        Module { _text: text }
    }

    /// Whether the module still refers to `symbol`.
    pub fn mentions(&self, _symbol: &str) -> bool {
        todo!()
    }

    /// Whether any function of the module, with any arguments, can call `symbol`.
    pub fn can_call(&self, _symbol: &str, _conflicts: u64) -> Answer {
        Answer::Unknown
    }
}
