//! Proves a goal impossible in a function whose loops are cut, by finding what holds at their
//! headers.
//!
//! As in Houdini, many guesses are assumed at once, each that an iteration can break is dropped, and
//! what is left holds by induction. But only the guesses that the proof rests on are checked, and
//! the search ends as soon as those that are left cannot rule the goal out. The first iteration
//! starts from the initial values, so a guess has to hold only from the second on.

mod guess;
mod survey;

use std::collections::{BTreeSet, VecDeque};

use guess::Guess;
use survey::Survey;

use crate::encode::{Carried, Cut};
use crate::sat::{Arithmetic, Solver, Verdict};
use crate::term::{TRUE, Term, Terms};

/// One check may spend this fraction of the conflicts that are left.
const CHECK_SHARE: u64 = 4;
/// Invariants are sought for this many loops. Nothing is assumed of the rest.
const MAX_LOOPS: usize = 40;

/// Whether `goal` is proved impossible. The work is taken from `conflicts`.
pub fn refute(terms: &Terms, cuts: &[Cut], goal: Term, conflicts: &mut u64) -> bool {
    let slice = slice(terms, cuts, goal);
    let cuts = cuts.iter().filter(|cut| slice.contains(&cut.is_entered));
    let surveys: Vec<_> = cuts
        .take(MAX_LOOPS)
        .map(|cut| Survey::new(terms, cut, &slice))
        .collect();
    guess::ROUNDS.iter().any(|round| {
        let mut search = Search::new(terms, goal, conflicts);
        for survey in &surveys {
            search.add_loop(survey, round(survey));
        }
        search.run().is_some()
    })
}

/// The terms that `goal` depends on, in this iteration or an earlier one.
fn slice(terms: &Terms, cuts: &[Cut], goal: Term) -> BTreeSet<Term> {
    let mut slice = BTreeSet::new();
    let mut roots = vec![goal];
    loop {
        let found = terms.cone(&roots, |term| !slice.contains(&term));
        if found.is_empty() {
            return slice;
        }
        roots.clear();
        for cut in cuts {
            roots.extend(found.contains(&cut.is_entered).then_some(cut.repeats));
            let carried = cut.carried.iter().chain(&cut.doubts);
            let needed = carried.filter(|value| found.contains(&value.current));
            roots.extend(needed.flat_map(|&Carried { initial, next, .. }| [initial, next]));
        }
        slice.extend(found);
    }
}

/// The goal's impossibility, or a guess.
struct Claim {
    /// What the other claims may assume of it.
    premise: Term,
    /// The claim is false.
    failure: Term,
    is_dropped: bool,
    /// The claims whose premises were last found to rule its failure out.
    support: Option<Vec<usize>>,
}

impl Claim {
    fn new(premise: Term, failure: Term) -> Self {
        Claim {
            premise,
            failure,
            is_dropped: false,
            support: None,
        }
    }
}

/// The position of the goal among the claims.
const GOAL: usize = 0;

struct Search<'s> {
    terms: &'s Terms,
    solver: Solver<'s>,
    /// What holds without proof.
    given: Vec<Term>,
    claims: Vec<Claim>,
    conflicts: &'s mut u64,
}

impl<'s> Search<'s> {
    fn new(terms: &'s Terms, goal: Term, conflicts: &'s mut u64) -> Self {
        Search {
            terms,
            solver: Solver::new(terms),
            given: Vec::new(),
            claims: vec![Claim::new(TRUE, goal)],
            conflicts,
        }
    }

    fn add_loop(&mut self, survey: &Survey, guesses: Vec<Guess>) {
        let (t, cut) = (self.terms, survey.cut);
        self.given.push(survey.first_iteration());
        // `is_entered` is free off the paths through this loop, so a guess about it cannot be used
        // to support a claim about code that runs before it.
        let is_later = t.and(cut.is_entered, t.not(cut.is_first));
        self.claims.extend(guesses.iter().map(|guess| {
            let failure = t.and(cut.repeats, t.not(guess.is_kept));
            Claim::new(t.implies(is_later, guess.holds), failure)
        }));
    }

    /// `Some` if the goal is impossible.
    fn run(&mut self) -> Option<()> {
        // With bits for every failure, one counter-example drops all the guesses that it breaks.
        let failures: Vec<_> = self.claims.iter().map(|claim| claim.failure).collect();
        self.solver.blast_all(&failures)?;
        while let Some(claim) = self.unsupported_claim() {
            self.check(claim);
            if self.claims[GOAL].is_dropped || *self.conflicts == 0 {
                return None;
            }
        }
        Some(())
    }

    /// A claim that the goal rests on, and that has no support among the claims that are left.
    fn unsupported_claim(&self) -> Option<usize> {
        let is_left = |&claim: &usize| !self.claims[claim].is_dropped;
        let mut seen = BTreeSet::from([GOAL]);
        let mut pending = VecDeque::from([GOAL]);
        while let Some(claim) = pending.pop_front() {
            match &self.claims[claim].support {
                Some(support) if support.iter().all(is_left) => {
                    pending.extend(support.iter().filter(|&&other| seen.insert(other)));
                }
                _ => return Some(claim),
            }
        }
        None
    }

    /// Finds support for a claim, or drops it.
    fn check(&mut self, claim: usize) {
        let mut left: Vec<_> = (0..self.claims.len()).collect();
        left.retain(|&other| !self.claims[other].is_dropped);
        let premises = left.iter().map(|&other| self.claims[other].premise);
        let mut conditions = vec![self.claims[claim].failure];
        conditions.extend(self.given.iter().copied().chain(premises));

        let mut allowance = self.conflicts.div_ceil(CHECK_SHARE);
        *self.conflicts -= allowance;
        let verdict = self
            .solver
            .check(&conditions, Arithmetic::Exact, &mut allowance);
        *self.conflicts += allowance;

        if verdict == Verdict::Impossible {
            left.retain(|&other| self.solver.was_needed(self.claims[other].premise));
            self.claims[claim].support = Some(left);
            return;
        }
        self.claims[claim].is_dropped = true;
        if verdict == Verdict::Possible {
            for other in &mut self.claims[GOAL + 1..] {
                other.is_dropped |= self.solver.value(other.failure) == 1;
            }
        }
    }
}
