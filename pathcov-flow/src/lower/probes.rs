//! The probes of one body, and their text. The helpers that they call are in `pathcov::probe`.
//!
//! Decisions are named here in the order in which the walk found them. Their ids are known
//! only once it has ended.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::ops::Range;

use super::recorder::Recorder;
use crate::RUNTIME;
use crate::edit::{Edit, Layer};
use crate::graph::DecisionId;

/// What it means if a frame drops. Probes name the runtime's `probe::Exit` by these variants.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    Abandoned,
    Return,
    WrittenPanic,
}

/// A statement that a probe runs.
#[derive(Clone, Copy, Debug)]
pub enum Step {
    Take(usize, bool),
    Expect(Exit),
    /// Notes whether a pattern is being tested, where no probe fits on the way from its failure.
    Testing(usize, bool),
    /// Takes an outcome of a pattern, if it is still being tested.
    Conclude(usize, bool),
    /// Forgets what a tally holds.
    Clear(usize),
    /// Takes what a tally holds.
    Commit(usize),
    /// Tells a recorder that its chain has failed, if that was under way.
    Failed(usize),
    /// Tells it that none is.
    Forget(usize),
}

/// How a macro call stands in the code, which limits what can be put around it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Position {
    /// It may declare variables, so it has to stay a statement. Its range includes the `;`.
    Statement,
    /// It ends a block, so it may expand to statements and a value.
    Tail,
    Operand,
}

/// What a probe does with the code in its range.
#[derive(Clone, Debug)]
pub enum Shape {
    /// Runs steps before a block, an arm's body or the value that leaves the body.
    Before(Vec<Step>),
    /// The same for any operand.
    BeforeOperand(Step),
    /// Runs a step after a block that has no value.
    AfterBlock(Step),
    /// Inserts a statement.
    Statement(Step),
    /// Expects an exit once the value is computed.
    Then(Exit),
    /// The same for a formatting argument, which is borrowed and not moved.
    ThenBorrowed(Exit),
    /// The argument of `process::exit`, after which the frame is handed in.
    Exiting,
    /// An atomic condition with the `!`s before it, which negate it if they are odd.
    Condition {
        decision: usize,
        negated: bool,
    },
    /// Adds links that are always true to a chain of `&&`: one before the range, one after it.
    Linked(Vec<Step>, Vec<Step>),
    Parenthesised,
    /// Adds an `else` to the `if` that ends with this block.
    Else(Vec<Step>),
    /// Inserts a link into a chain of `else if`s that runs steps and is never taken. A block around
    /// the rest of the chain would do, but a thousand of those overflow rustc's stack.
    ElseIf(Vec<Step>),
    /// Inserts a match arm that runs steps in its guard and is never taken.
    Sentinel(Vec<Step>),
    /// The keyword and the body of a `while let`, which become the loop that it stands for.
    WhileKeyword,
    WhileBody(Vec<Step>),
    /// A whole `for` loop, and its values.
    For(usize),
    ForValues,
    /// The operand of a `?` or of `try!`.
    Try(usize),
    /// The operand of `ready!`.
    Ready(usize),
    /// A macro call that may leave, and what the frame is to expect if it does.
    Watched(usize, Exit, Position),
    Unsettled(Position),
}

impl Shape {
    /// Whether it uses the [`TESTING`] flags before the code in its range.
    fn tests_a_pattern(&self) -> bool {
        use Shape::*;
        let steps = match self {
            Before(steps) | Linked(steps, _) | ElseIf(steps) | Sentinel(steps) => steps,
            BeforeOperand(step) | Statement(step) => std::slice::from_ref(step),
            _ => &[],
        };
        (steps.iter()).any(|step| matches!(step, Step::Testing(..) | Step::Conclude(..)))
    }
}

#[derive(Clone, Debug)]
struct Probe {
    range: Range<usize>,
    shape: Shape,
    tally: Option<usize>,
}

/// Buffers the outcomes in an or-pattern's guard, which may run once for each alternative.
#[derive(Clone, Debug)]
struct Tally {
    decisions: Range<usize>,
    outer: Option<usize>,
}

#[derive(Clone, Debug, Default)]
pub struct Probes {
    body: Range<usize>,
    /// Of two with the same range, the later is the outer one.
    list: Vec<Probe>,
    tallies: Vec<Tally>,
    /// The tally that new probes write to, in place of the frame.
    tally: Option<usize>,
    /// Each decision's index in the graph.
    numbers: Vec<DecisionId>,
    /// Of the Boolean expressions, by their numbers.
    pub recorders: BTreeMap<usize, Recorder>,
    /// A statement that declares the variable which the recorders' frames read.
    pub domain: String,
}

/// How several outcomes in a row are taken.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Takes {
    /// With a call for each, so that a proof sees constant indices.
    Separate,
    /// In one call. LLVM's time grows with the square of the calls in a function that may unwind.
    Merged,
}

const LEAST_MERGED: usize = 4;

/// By the number of each recorder that is to be put in, the expression that enters its frames.
pub type Recorded = BTreeMap<usize, String>;

/// The variable that holds a call's frame.
pub const FRAME: &str = "__pathcov_frame";
const TESTING: &str = "__pathcov_testing";
const TALLY: &str = "__pathcov_tally";
const RAN_OUT: &str = "__pathcov_ran_out";
const WATCH: &str = "__pathcov_watch";

impl Probes {
    /// Adds a probe around those that `range` has so far.
    pub fn add(&mut self, range: Range<usize>, shape: Shape) {
        let tally = self.tally;
        self.list.push(Probe {
            range,
            shape,
            tally,
        });
    }

    /// Sends the probes that follow to a new tally, which begins with the decision `first`.
    pub fn open_tally(&mut self, first: usize) -> usize {
        self.tallies.push(Tally {
            decisions: first..first,
            outer: self.tally,
        });
        *self.tally.insert(self.tallies.len() - 1)
    }

    pub fn close_tally(&mut self, tally: usize, end: usize) {
        self.tallies[tally].decisions.end = end;
        self.tally = self.tallies[tally].outer;
    }

    pub fn tally(&self) -> Option<usize> {
        self.tally
    }

    pub fn finish(self, body: Range<usize>, numbers: Vec<DecisionId>) -> Probes {
        Probes {
            body,
            numbers,
            ..self
        }
    }

    pub fn edits(&self, frame: &str, recorded: &Recorded, takes: Takes) -> Vec<Edit> {
        let probes = self
            .list
            .iter()
            .rev()
            .map(|it| self.edit(it, recorded, takes));
        // The frame stands in a block around the body, whose inner attributes have to come first.
        let mut entry = format!("{{ let mut {FRAME} = {frame}; ");
        if self.list.iter().any(|probe| probe.shape.tests_a_pattern()) {
            let count = self.numbers.len();
            _ = write!(entry, "let mut {TESTING} = [false; {count}]; ");
        }
        for (index, Tally { decisions, .. }) in self.tallies.iter().enumerate() {
            // A guard's decisions are next to each other in the source, and so are their outcomes.
            let first = decisions.clone().map(|d| self.index(d, true)).min();
            let (first, count) = (first.unwrap_or(0), 2 * decisions.len());
            let tally = format!("{RUNTIME}::probe::Tally::<{first}, {count}>::EMPTY");
            _ = write!(entry, "let mut {TALLY}{index} = {tally}; ");
        }
        let mut recorders = Vec::new();
        entry.extend((!recorded.is_empty()).then_some(self.domain.as_str()));
        for (number, frame) in recorded {
            entry += &self.recorders[number].declaration();
            recorders.extend(self.recorders[number].edits(frame));
        }
        let entry = Edit::wrap(self.body.clone(), Layer::Probe, entry, " }");
        [entry].into_iter().chain(recorders).chain(probes).collect()
    }

    fn edit(&self, probe: &Probe, recorded: &Recorded, takes: Takes) -> Edit {
        let range = probe.range.clone();
        let frame = self.frame(probe.tally);
        let run = |steps: &[Step]| -> String {
            let outcomes = steps.iter().map_while(|step| match *step {
                Step::Take(decision, outcome) => Some(self.index(decision, outcome)),
                _ => None,
            });
            let mut merged: Vec<_> = outcomes.collect();
            let mut text = String::new();
            match takes == Takes::Merged && merged.len() >= LEAST_MERGED {
                true => text = format!("{RUNTIME}::probe::take_all({frame}, &{merged:?}); "),
                false => merged.clear(),
            }
            let others = steps[merged.len()..].iter();
            text.extend(others.map(|&step| self.step(step, &frame, recorded)));
            text
        };
        let call = |helper: &str| format!("{RUNTIME}::probe::{helper}(");
        let outcomes = |decision, first: bool| {
            let indices = [first, !first].map(|outcome| self.index(decision, outcome));
            format!(", {frame}, {}, {})", indices[0], indices[1])
        };
        let (before, after): (String, String) = match &probe.shape {
            Shape::Before(steps) => (format!("{{ {}", run(steps)), " }".into()),
            Shape::BeforeOperand(step) => (format!("({{ {}", run(&[*step])), " })".into()),
            Shape::AfterBlock(step) => ("{ ".into(), format!("; {}}}", run(&[*step]))),
            Shape::Statement(step) => (run(&[*step]), String::new()),
            // `();` avoids `unused_braces`, which copies the file up to each hit and is quadratic.
            Shape::Then(exit) => (
                format!("{{ (); {}", call("then")),
                format!(", {frame}, {}) }}", path(*exit)),
            ),
            Shape::ThenBorrowed(exit) => (
                format!("*{}&(", call("then")),
                format!("), {frame}, {})", path(*exit)),
            ),
            Shape::Exiting => (call("exiting"), format!(", {FRAME})")),
            Shape::Condition { decision, negated } => {
                (call("condition"), outcomes(*decision, !negated))
            }
            Shape::Linked(first, last) => {
                let link = |steps| format!("{{ {}true }}", run(steps));
                let before = (!first.is_empty()).then(|| format!("{} && ", link(first)));
                let after = (!last.is_empty()).then(|| format!(" && {}", link(last)));
                (before.unwrap_or_default(), after.unwrap_or_default())
            }
            Shape::Parenthesised => ("(".into(), ")".into()),
            Shape::Else(steps) => (String::new(), format!(" else {{ {}}}", run(steps))),
            Shape::ElseIf(steps) => (
                format!("if {{ {}false }} {{ loop {{}} }} else ", run(steps)),
                String::new(),
            ),
            Shape::Sentinel(steps) => (
                format!("_ if {{ {}false }} => loop {{}}, ", run(steps)),
                String::new(),
            ),
            Shape::WhileKeyword => return Edit::replace(range, Layer::Probe, "loop { if"),
            Shape::WhileBody(steps) => {
                (String::new(), format!(" else {{ {}break }} }}", run(steps)))
            }
            Shape::For(decision) => (
                format!("{{ let mut {RAN_OUT} = false; "),
                format!(
                    " if {RAN_OUT} {{ {}}} }}",
                    run(&[Step::Take(*decision, false)])
                ),
            ),
            Shape::ForValues => (call("items"), format!(", &mut {RAN_OUT})")),
            Shape::Try(decision) => (call("tried"), outcomes(*decision, true)),
            Shape::Ready(decision) => (call("polled"), outcomes(*decision, true)),
            Shape::Watched(decision, exit, position) => {
                let [stays, leaves] = [true, false].map(|outcome| self.index(*decision, outcome));
                let watch = format!("{}{frame}, {leaves}, {})", call("watch"), path(*exit));
                around_macro(*position, &watch, &call("stayed"), &stays.to_string())
            }
            Shape::Unsettled(position) => {
                let expect = format!("{}{frame}, {})", call("expect"), path(Exit::Return));
                around_macro(*position, &expect, &call("resumed"), &frame)
            }
        };
        // A keyword may stand right before the range, as in `return(x)` or `if!x`.
        Edit::wrap(range, Layer::Probe, format!(" {before}"), after)
    }

    fn step(&self, step: Step, frame: &str, recorded: &Recorded) -> String {
        match step {
            Step::Take(decision, outcome) => {
                let index = self.index(decision, outcome);
                format!("{RUNTIME}::probe::take({frame}, {index}); ")
            }
            Step::Expect(exit) => format!("{RUNTIME}::probe::expect({frame}, {}); ", path(exit)),
            Step::Testing(decision, testing) => format!("{TESTING}[{decision}] = {testing}; "),
            Step::Conclude(decision, outcome) => {
                let index = self.index(decision, outcome);
                format!(
                    "{RUNTIME}::probe::conclude(&mut {TESTING}[{decision}], {frame}, {index}); "
                )
            }
            Step::Clear(tally) => format!("{TALLY}{tally}.clear(); "),
            Step::Commit(tally) => format!("{TALLY}{tally}.commit({frame}); "),
            Step::Failed(number) | Step::Forget(number) if !recorded.contains_key(&number) => {
                String::new()
            }
            Step::Failed(number) => self.recorders[&number].conclude(&recorded[&number]),
            Step::Forget(number) => self.recorders[&number].forget(),
        }
    }

    fn frame(&self, tally: Option<usize>) -> String {
        match tally {
            None => format!("&mut {FRAME}"),
            Some(tally) => {
                let outer = self.frame(self.tallies[tally].outer);
                format!("{TALLY}{tally}.before({outer})")
            }
        }
    }

    /// The index that generated code counts the outcome under.
    fn index(&self, decision: usize, side: bool) -> usize {
        self.numbers[decision].outcome(side).0
    }
}

/// The text around a macro call for `helper(first, CALL, last)`, or its like in statements.
fn around_macro(position: Position, first: &str, helper: &str, last: &str) -> (String, String) {
    match position {
        Position::Statement => (
            format!("let {WATCH} = {first}; "),
            format!(" {helper}{WATCH}, (), {last});"),
        ),
        Position::Tail => (
            format!("{{ {helper}{first}, {{ "),
            format!(" }}, {last}) }}"),
        ),
        Position::Operand => (format!("{helper}{first}, "), format!(", {last})")),
    }
}

fn path(exit: Exit) -> String {
    format!("{RUNTIME}::probe::Exit::{exit:?}")
}
