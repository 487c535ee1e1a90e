//! Hands batsat the gates that a question depends on, and meters its work.

use batsat::{Callbacks, ClauseKind, Lit, SolverInterface, lbool};

use super::Verdict;
use super::gates::{Bit, Circuit, Gate};

/// In a large formula a conflict, or a model, takes much propagation. This much counts as a conflict.
const PROPAGATIONS_PER_CONFLICT: u64 = 100;
/// Encoding this many gates takes about as long as a conflict.
const GATES_PER_CONFLICT: u32 = 8;
/// The conflicts in the first stretch of a search, after which its cost is known.
const FIRST_STRETCH: u64 = 200;

/// Counts conflicts by the clause that each one teaches.
#[derive(Default)]
struct Meter {
    conflicts: u64,
    limit: u64,
}

impl Callbacks for Meter {
    fn on_new_clause(&mut self, _: &[Lit], kind: ClauseKind) {
        self.conflicts += u64::from(matches!(kind, ClauseKind::Learnt));
    }

    fn stop(&self) -> bool {
        self.conflicts >= self.limit
    }
}

#[derive(Default)]
pub struct Clauses {
    solver: batsat::Solver<Meter>,
    /// For each gate that has been encoded.
    literals: Vec<Option<Lit>>,
    /// The gates whose encoding has been paid for.
    paid: u32,
}

impl Clauses {
    pub fn assert(&mut self, circuit: &Circuit, bit: Bit) {
        let literal = self.encode(circuit, bit);
        self.solver.add_clause_reuse(&mut vec![literal]);
    }

    /// Whether all of `bits` can be true. The work is taken from `conflicts`.
    pub fn solve(&mut self, circuit: &Circuit, bits: &[Bit], conflicts: &mut u64) -> Verdict {
        let assumptions: Vec<_> = bits.iter().map(|&bit| self.encode(circuit, bit)).collect();
        let price = (self.solver.num_vars() - self.paid) / GATES_PER_CONFLICT;
        self.paid += price * GATES_PER_CONFLICT;
        *conflicts = conflicts.saturating_sub(price.into());
        let mut limit = FIRST_STRETCH.min(*conflicts);
        while limit > 0 {
            *self.solver.cb_mut() = Meter {
                conflicts: 0,
                limit,
            };
            let before = self.solver.num_propagations();
            let result = self.solver.solve_limited(&assumptions);
            let propagations = self.solver.num_propagations() - before;
            let spent =
                1 + (propagations / PROPAGATIONS_PER_CONFLICT).max(self.solver.cb().conflicts);
            *conflicts = conflicts.saturating_sub(spent);
            if result == lbool::TRUE {
                return Verdict::Possible;
            } else if result == lbool::FALSE {
                return Verdict::Impossible;
            }
            limit = (4 * limit).min(conflicts.saturating_mul(limit) / spent);
        }
        Verdict::Undecided
    }

    /// Whether the last proof of impossibility used the assumption `bit`.
    pub fn was_needed(&self, bit: Bit) -> bool {
        self.literal(bit)
            .is_some_and(|literal| self.solver.unsat_core_contains_var(literal.var()))
    }

    /// The value of every gate in the last model.
    pub fn model(&self, circuit: &Circuit) -> Vec<bool> {
        circuit.simulate(|input| match self.literals.get(input) {
            Some(&Some(literal)) => self.solver.value_lit(literal) == lbool::TRUE,
            _ => false,
        })
    }

    fn literal(&self, bit: Bit) -> Option<Lit> {
        self.literals[bit.gate()].map(|literal| if bit.is_negated() { !literal } else { literal })
    }

    fn encode(&mut self, circuit: &Circuit, root: Bit) -> Lit {
        self.literals.resize(circuit.gates().len(), None);
        let mut pending = Vec::new();
        loop {
            if let Some(literal) = self.literal(root) {
                return literal;
            }
            let number = pending.last().copied().unwrap_or(root.gate());
            let gate = circuit.gates()[number];
            match gate
                .inputs()
                .iter()
                .find(|&&bit| self.literal(bit).is_none())
            {
                Some(input) => pending.push(input.gate()),
                None => {
                    self.literals[number] = Some(self.define(gate));
                    pending.pop();
                }
            }
        }
    }

    /// Tseitin's encoding of a gate whose inputs are encoded.
    fn define(&mut self, gate: Gate) -> Lit {
        let out = Lit::new(self.solver.new_var_default(), true);
        let input = |i| gate.inputs().get(i).and_then(|&bit| self.literal(bit));
        let [a, b, c] = [0, 1, 2].map(|i| input(i).unwrap_or(out));
        let clauses: &[&[Lit]] = match gate {
            Gate::Zero => &[&[!out]],
            Gate::Input => &[],
            Gate::And(_) => &[&[!out, a], &[!out, b], &[out, !a, !b]],
            Gate::Xor(_) => &[&[!out, a, b], &[!out, !a, !b], &[out, !a, b], &[out, a, !b]],
            Gate::Mux(_) => &[
                &[!out, !a, b],
                &[out, !a, !b],
                &[!out, a, c],
                &[out, a, !c],
                &[!out, b, c],
                &[out, !b, !c],
            ],
            Gate::Majority(_) => &[
                &[!out, a, b],
                &[!out, a, c],
                &[!out, b, c],
                &[out, !a, !b],
                &[out, !a, !c],
                &[out, !b, !c],
            ],
        };
        for clause in clauses {
            self.solver.add_clause_reuse(&mut clause.to_vec());
        }
        out
    }
}
