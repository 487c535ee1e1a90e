//! Turns a function into the condition under which it calls a symbol.
//!
//! Blocks are visited after their predecessors, and values are merged where paths join. Every
//! execution that is free of undefined behaviour has a matching assignment of the variables.

mod access;
mod float;
mod instruction;
mod integer;
mod loops;
mod memory;
mod path;
mod table;
mod value;

use std::collections::{BTreeMap, HashMap};

use loops::Iteration;
pub use loops::{Carried, Cut, Treatment};
use memory::{History, Memory};
use path::{Path, Paths};
use value::{Value, is_in_range};

use crate::Layout;
use crate::control_flow::ControlFlow;
use crate::ghosts;
use crate::ir::Name;
use crate::ir::syntax::{Exit, Function, Label, Type};
use crate::regions::{Position, Regions};
use crate::smt_lib::Transcript;
use crate::term::{FALSE, Term, Terms};

/// The most terms, and the most instructions once loops are unrolled.
const MAX_SIZE: usize = 150_000;

/// Can `function` call `symbol`?
pub struct Question<'f, 'a> {
    pub function: &'f Function<'a>,
    pub shape: &'f ControlFlow,
    pub regions: &'f Regions<'f, 'a>,
    pub symbol: &'f str,
    pub layout: Layout,
    pub transcript: Option<&'f Transcript>,
}

pub struct Encoding {
    /// The symbol is called.
    pub goal: Term,
    /// The last condition on the way to each call.
    pub triggers: Vec<Term>,
    /// The integer and float parameters.
    pub parameters: Vec<Option<Term>>,
    pub cuts: Vec<Cut>,
    /// For each loop, that it goes on for longer than it was unrolled. `goal` leaves this out.
    pub overruns: Vec<Term>,
}

/// Control on its way into a block.
struct Edge {
    path: Path,
    memory: Memory,
    phis: Vec<Value>,
}

struct Encoder<'f, 'a> {
    terms: &'f Terms,
    function: &'f Function<'a>,
    shape: &'f ControlFlow,
    symbol: &'f str,
    plan: &'f [Treatment],
    regions: &'f Regions<'f, 'a>,
    history: History<'f>,
    /// Whether [`ghosts::GIVEN_OF_KEYS`] is believed.
    knows_keys: bool,
    paths: Paths<'f>,
    globals: HashMap<Name<'a>, Term>,
    /// The latest value of each local.
    locals: Vec<Value>,
    /// For each block, the edges that wait for it.
    waiting: Vec<Vec<Edge>>,
    /// Of each loop that is being run, outermost first.
    running: Vec<Iteration>,
    path: Path,
    memory: Memory,
    steps: usize,
    encoding: Encoding,
}

/// `plan` has a treatment for each loop. `None` if the encoding would be too large.
pub fn encode(terms: &Terms, question: &Question, plan: &[Treatment]) -> Option<Encoding> {
    let function = question.function;
    let instructions = function.blocks.iter().flat_map(|block| &block.instructions);
    let mut encoder = Encoder {
        terms,
        function,
        shape: question.shape,
        symbol: question.symbol,
        plan,
        regions: question.regions,
        history: History::new(terms, question.layout),
        knows_keys: !{ instructions }.any(|it| it.operation.calls(ghosts::KEYS_UNKNOWN)),
        paths: Paths::new(terms),
        globals: HashMap::new(),
        locals: vec![Value::Opaque; function.local_count],
        waiting: function.blocks.iter().map(|_| Vec::new()).collect(),
        running: Vec::new(),
        path: path::ENTRY,
        memory: Memory::new(terms, question.regions.count()),
        steps: 0,
        encoding: Encoding {
            goal: FALSE,
            triggers: Vec::new(),
            parameters: Vec::new(),
            cuts: Vec::new(),
            overruns: vec![FALSE; plan.len()],
        },
    };
    encoder.enter_function();
    encoder.run_all(&question.shape.top)?;
    Some(encoder.encoding)
}

impl<'f, 'a> Encoder<'f, 'a> {
    fn enter_function(&mut self) {
        for (local, parameter) in self.function.parameters.iter().enumerate() {
            let value = Value::Opaque.typed(self.terms, &parameter.ty);
            let bits = value.scalar().map(|scalar| scalar.bits);
            if let Some(bits) = bits {
                // A poison argument has no bits to speak of, so they may as well be in range.
                self.assume(is_in_range(self.terms, bits, &parameter.promises));
            }
            self.locals[local] = self.promised(value, &parameter.promises);
            let is_number = parameter.ty != Type::Pointer;
            self.encoding.parameters.push(bits.filter(|_| is_number));
        }
        self.waiting[0].push(Edge {
            path: self.path,
            memory: self.memory.clone(),
            phis: vec![Value::Opaque; self.function.blocks[0].phis.len()],
        });
    }

    /// Leaves out the executions that get here with `condition` false.
    fn assume(&mut self, condition: Term) {
        self.path = self.paths.extend(self.path, condition);
    }

    fn run_all(&mut self, labels: &[Label]) -> Option<()> {
        for &label in labels {
            match (self.gather(label), self.shape.headed[label]) {
                (None, _) => {}
                (Some(edge), None) => self.run_block(label, edge)?,
                (Some(edge), Some(number)) => self.run_loop(number, edge)?,
            }
        }
        Some(())
    }

    /// Takes the edges that wait for a block, as one.
    fn gather(&mut self, label: Label) -> Option<Edge> {
        let t = self.terms;
        let edges = std::mem::take(&mut self.waiting[label]);
        let paths: Vec<_> = edges.iter().map(|edge| edge.path).collect();
        let (path, picks) = self.paths.join(&paths);
        let choices = || picks.iter().copied().zip(&edges);
        let memory = choices().rfold(edges.last()?.memory.clone(), |otherwise, (pick, edge)| {
            self.history.choose(pick, &edge.memory, otherwise)
        });
        let phis = (0..self.function.blocks[label].phis.len())
            .map(|phi| Value::pick(t, choices().map(|(pick, edge)| (pick, &edge.phis[phi]))))
            .collect();
        Some(Edge { path, memory, phis })
    }

    fn run_block(&mut self, label: Label, edge: Edge) -> Option<()> {
        let (t, block) = (self.terms, &self.function.blocks[label]);
        self.step()?;
        (self.path, self.memory) = (edge.path, edge.memory);
        for (phi, value) in block.phis.iter().zip(edge.phis) {
            self.locals[phi.result] = value;
        }
        for (index, instruction) in block.instructions.iter().enumerate() {
            self.step()?;
            if instruction.operation.calls(self.symbol) {
                self.encoding.goal = t.or(self.encoding.goal, self.paths.condition(self.path));
                (self.encoding.triggers).push(self.paths.last_condition(self.path));
            }
            let value = self.evaluate(&instruction.operation);
            self.write(Position { label, index });
            if let Some(result) = instruction.result {
                self.locals[result] = value;
            }
        }
        for (target, condition) in self.ways_out(&block.exit)? {
            self.leave(label, target, condition);
        }
        Some(())
    }

    /// `None` once the encoding is too large.
    fn step(&mut self) -> Option<()> {
        self.steps += 1;
        (self.steps.max(self.terms.count()) <= MAX_SIZE).then_some(())
    }

    /// The condition of going to each successor. Exactly one holds.
    fn ways_out(&mut self, exit: &'f Exit<'a>) -> Option<BTreeMap<Label, Term>> {
        let t = self.terms;
        let (on, cases, default) = match exit {
            Exit::Leave => return Some(BTreeMap::new()),
            Exit::Jump(target) => (FALSE, &[][..], *target),
            Exit::Either(normal, unwind) => (t.variable(1), &[(1, *unwind)][..], *normal),
            Exit::Switch { on, cases, default } => {
                let on = self.operand(on).scalar()?;
                // To branch on poison is undefined behaviour.
                self.assume(t.not(on.poison));
                (on.bits, &cases[..], *default)
            }
        };
        let matches = |&(value, target): &(u128, Label)| (target, t.eq(on, t.like(on, value)));
        let unmatched = t.not(t.any(cases.iter().map(|case| matches(case).1)));
        let mut ways = BTreeMap::from([(default, unmatched)]);
        for (target, condition) in cases.iter().map(matches) {
            let way = ways.entry(target).or_insert(FALSE);
            *way = t.or(*way, condition);
        }
        Some(ways)
    }

    fn leave(&mut self, from: Label, target: Label, condition: Term) {
        let path = self.paths.extend(self.path, condition);
        if !self.shape.matters[target] || self.paths.is_dead(path) {
            return;
        }
        let phis = self.function.blocks[target].phis.iter().map(|phi| {
            match phi.incoming.iter().find(|(label, _)| *label == from) {
                Some((_, operand)) => self.operand(operand),
                None => Value::Opaque.typed(self.terms, &phi.ty),
            }
        });
        let phis = phis.collect();
        let memory = self.memory.clone();
        self.waiting[target].push(Edge { path, memory, phis });
        for Iteration { number, exits } in &mut self.running {
            if !self.shape.loops[*number].blocks.contains(&target) {
                exits.push(path);
            }
        }
    }
}
