//! Decides whether optimised LLVM IR can reach a call, by bit-blasting it to SAT.
//!
//! Whatever is not modelled is unconstrained, so "unreachable" is a proof and nothing else is.
//!
//! ```
//! use pathcov_solver::{Answer, DEFAULT_CONFLICTS, Module};
//!
//! let module = Module::parse(
//!     "define void @leap(i32 noundef %year) {
//!        %century = urem i32 %year, 400
//!        %low = and i32 %year, 3
//!        %is_leap = icmp eq i32 %century, 0
//!        %is_odd = icmp ne i32 %low, 0
//!        %both = and i1 %is_leap, %is_odd
//!        br i1 %both, label %broken, label %done
//!      broken:
//!        call void @marker()
//!        ret void
//!      done:
//!        ret void\n}",
//! );
//! assert_eq!(module.can_call("marker", DEFAULT_CONFLICTS), Answer::Unreachable);
//! ```
//!
//! # What is modelled
//!
//! | In the IR | Model |
//! | --- | --- |
//! | integers of up to 128 bits, their instructions and intrinsics | exact, but for the overflow flag of a 128-bit product of two variables |
//! | `nsw`, `nuw`, `exact`, `disjoint`, `samesign`, `nneg`, `range`, over-wide shifts | the result is poison, which rules a path out only where it is branched on, assumed or `noundef` |
//! | `freeze` | any value, unless its operand is known to be neither poison nor undef |
//! | pointers | 64-bit integers |
//! | `float` and `double` | comparisons, classes and signs are exact; arithmetic gives equal results for equal operands, and a NaN for a NaN |
//! | loads | give what was stored, copied or set there, while nothing else may have written it |
//! | calls that only read | equal for equal operands while nothing may have written |
//! | an `alloca`, a `noalias` parameter or result | only its own pointers reach it until one of them escapes; if `readonly`, it never changes |
//! | [`ghosts`] | facts and sets that the author of the IR vouches for |
//! | constant globals of up to 4 KiB | exact |
//! | other calls, atomics, vectors, anything unknown | any value, and any write to what it can reach; an `invoke` may return or unwind |
//! | loops | cut at the header with inductive invariants, or unrolled if proved to end within 258 iterations |
//! | irreducible flow, other terminators, targets that are not 64-bit little-endian | [`Answer::Unknown`] |
//!
//! # How a question is answered
//!
//! A function without loops is one SAT problem. With loops, these are tried in turn:
//!
//! 1. A counter-example within two iterations of each loop.
//! 2. A proof with every loop cut, from invariants guessed about its phis, the fields that it
//!    writes and the ghosts of those: constants and small sets, bounds, orders, weighted sums that never change, and values fixed by a flag or state.
//! 3. Unrolling the loops that are proved short, and then a counter-example or a proof again.
//!
//! Each function is taken alone, so a marker in a callee that was not inlined is judged with free
//! arguments.
//!
//! Work is limited by conflicts and by the size of the formula, never by time, so the same module
//! always gets the same answer.
//!
//! # Layers
//!
//! 1. `ghosts` names what has a fixed meaning. `term`: bit-vector terms, which `smt_lib`
//!    prints and `sat` decides.
//! 2. `ir` parses the text, `control_flow` finds its loops, and `regions` what its pointers reach.
//! 3. `encode` makes terms of a function, and `invariants` proves facts of its loops.
//! 4. `strategy` holds the order above.

mod control_flow;
mod encode;
pub mod ghosts;
mod invariants;
mod ir;
mod regions;
mod sat;
mod smt_lib;
mod strategy;
mod term;

use control_flow::ControlFlow;
use encode::Question;
pub use ir::is_nan_literal;
use ir::{Index, User};
use regions::Regions;
use smt_lib::Transcript;

/// A limit for [`Module::can_call`] that keeps a hopeless question to about a second.
pub const DEFAULT_CONFLICTS: u64 = 100_000;

/// A module of LLVM IR, in the text form that rustc emits. It can be shared between threads.
pub struct Module<'a> {
    index: Index<'a>,
}

/// What the offsets and strides in a function's IR say of the code that a question is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Layout {
    Exact,
    /// They are those of one instance of generic code. Under another, other fields may coincide, so
    /// a write at an unknown distance from a read makes that any value.
    Typical,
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
    /// The conflicts ran out, no invariant was found, or the control flow is not understood.
    Unknown,
}

impl<'a> Module<'a> {
    /// Indexes `text` in one pass. A function is parsed only when a question needs it.
    pub fn parse(text: &'a str) -> Self {
        let index = Index::new(text);
        Module { index }
    }

    /// Like [`Module::can_call`], and also gives each satisfiability problem that was settled on the
    /// way as an SMT-LIB script, with the verdict as its `:status`. Another solver can check those.
    pub fn transcript(&self, symbol: &str, conflicts: u64) -> (Answer, Vec<String>) {
        let transcript = Transcript::default();
        let answer = self.answer(symbol, Layout::Exact, conflicts, Some(&transcript));
        (answer, transcript.take())
    }

    /// Whether the module still defines or refers to `symbol`. A bare declaration does not count.
    pub fn mentions(&self, symbol: &str) -> bool {
        self.index.mentions(symbol).is_some()
    }

    /// Whether any function of the module, with any arguments, can call `symbol`. Each function
    /// that calls it may take about `conflicts` conflicts.
    pub fn can_call(&self, symbol: &str, conflicts: u64) -> Answer {
        self.can_call_under(Layout::Exact, symbol, conflicts)
    }

    /// The same, where the layout may not be exact.
    pub fn can_call_under(&self, layout: Layout, symbol: &str, conflicts: u64) -> Answer {
        self.answer(symbol, layout, conflicts, None)
    }

    /// The functions that call `symbol`, as text that other code in the module does not change. Two
    /// questions with one subject are likely, though not sure, to have one answer.
    pub fn subject(&self, symbol: &str) -> String {
        let users = self.index.mentions(symbol).into_iter();
        let users = users.flat_map(|mentions| &mentions.users);
        (users.map(|user| self.index.anonymous_text(user.function, symbol))).collect()
    }

    fn answer(
        &self,
        symbol: &str,
        layout: Layout,
        conflicts: u64,
        transcript: Option<&Transcript>,
    ) -> Answer {
        let Some(mentions) = self.index.mentions(symbol) else {
            return Answer::Unreachable;
        };
        if mentions.elsewhere {
            return Answer::Unknown;
        }
        // One caller that is not cleared is enough to leave the question open.
        (mentions.users.iter())
            .map(|user| {
                self.ask(user, symbol, layout, conflicts, transcript)
                    .unwrap_or(Answer::Unknown)
            })
            .find(|answer| *answer != Answer::Unreachable)
            .unwrap_or(Answer::Unreachable)
    }

    /// Answers for one function. `None` if it is not understood.
    fn ask(
        &self,
        user: &User,
        symbol: &str,
        layout: Layout,
        conflicts: u64,
        transcript: Option<&Transcript>,
    ) -> Option<Answer> {
        let function = self.index.function(user.function)?;
        let mut sites = Vec::new();
        for (label, block) in function.blocks.iter().enumerate() {
            let calls = block.instructions.iter();
            sites.extend(calls.filter(|i| i.operation.calls(symbol)).map(|_| label));
        }
        // Otherwise its address is taken, and it may be called from anywhere.
        if sites.len() != user.mentions {
            return None;
        }
        let shape = ControlFlow::new(&function, &sites)?;
        let question = Question {
            function: &function,
            shape: &shape,
            regions: &Regions::new(&self.index, &function, &shape),
            symbol,
            layout,
            transcript,
        };
        Some(strategy::answer(&question, conflicts))
    }
}
