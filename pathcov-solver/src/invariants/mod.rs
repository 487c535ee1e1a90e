//! Proves a goal impossible in a function whose loops are cut, by finding what holds at their
//! headers.
//!
//! This is Houdini (Flanagan and Leino): assume many guesses at once, drop each that an iteration
//! can break, and repeat. What is left holds by induction. The first iteration starts from the
//! initial values, so a guess has to hold only from the second on.

mod guess;
mod survey;

use std::collections::BTreeSet;

use guess::Guess;
use survey::Survey;

use crate::encode::{Carried, Cut};
use crate::sat::{Arithmetic, Solver, Verdict};
use crate::term::{Term, Terms};

/// One check of guesses may spend this fraction of the conflicts that are left.
const CHECK_SHARE: u64 = 8;

/// Whether `goal` is proved impossible. The work is taken from `conflicts`.
pub fn refute(terms: &Terms, cuts: &[Cut], goal: Term, conflicts: &mut u64) -> bool {
    let slice = slice(terms, cuts, goal);
    let cuts = cuts.iter().filter(|cut| slice.contains(&cut.is_entered));
    let surveys: Vec<_> = cuts.map(|cut| Survey::new(terms, cut, &slice)).collect();
    let mut search = Search {
        terms,
        solver: Solver::new(terms),
        known: surveys.iter().map(Survey::first_iteration).collect(),
        conflicts,
    };
    if surveys.is_empty() {
        return search.rules_out(goal, Arithmetic::Exact);
    }
    for guesses in guess::ROUNDS {
        if search.rules_out(goal, Arithmetic::Loose) {
            return true;
        }
        search.learn(surveys.iter().map(|s| (s.cut, guesses(s))).collect());
    }
    search.rules_out(goal, Arithmetic::Exact)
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

struct Search<'s> {
    terms: &'s Terms,
    solver: Solver<'s>,
    /// What has been proved.
    known: Vec<Term>,
    conflicts: &'s mut u64,
}

impl Search<'_> {
    fn rules_out(&mut self, goal: Term, arithmetic: Arithmetic) -> bool {
        let conditions = [&self.known[..], &[goal]].concat();
        let share = if arithmetic == Arithmetic::Exact {
            1
        } else {
            4
        };
        self.check(&conditions, arithmetic, share) == Verdict::Impossible
    }

    fn check(&mut self, conditions: &[Term], arithmetic: Arithmetic, share: u64) -> Verdict {
        let mut allowance = self.conflicts.div_ceil(share);
        *self.conflicts -= allowance;
        let verdict = self.solver.check(conditions, arithmetic, &mut allowance);
        *self.conflicts += allowance;
        verdict
    }

    /// Adds to what is known the guesses that, assumed together, every iteration keeps.
    fn learn(&mut self, mut loops: Vec<(&Cut, Vec<Guess>)>) {
        // Dropping a guess about one loop may undermine those about another.
        let (mut current, mut settled) = (0, 0);
        while settled < loops.len() {
            if self.drop_broken(&mut loops, current) {
                settled = 0;
            } else {
                settled += 1;
                current = (current + 1) % loops.len();
            }
        }
        self.known = self.assuming(&loops);
    }

    fn assuming(&self, loops: &[(&Cut, Vec<Guess>)]) -> Vec<Term> {
        let t = self.terms;
        let guessed = loops.iter().flat_map(|(cut, guesses)| {
            let is_later = t.and(cut.is_entered, t.not(cut.is_first));
            guesses
                .iter()
                .map(move |guess| t.implies(is_later, guess.holds))
        });
        self.known.iter().copied().chain(guessed).collect()
    }

    /// Drops some guesses about one loop, unless all are shown to be kept. Returns whether it did.
    fn drop_broken(&mut self, loops: &mut [(&Cut, Vec<Guess>)], current: usize) -> bool {
        let t = self.terms;
        let mut premises = self.assuming(loops);
        let (cut, guesses) = &mut loops[current];
        if guesses.is_empty() {
            return false;
        }
        premises.push(cut.repeats);
        let breaks = |search: &mut Self, kept: Term, share| {
            let conditions = [&premises[..], &[t.not(kept)]].concat();
            search.check(&conditions, Arithmetic::Loose, share)
        };
        let count = guesses.len();
        let all_kept = t.all(guesses.iter().map(|guess| guess.is_kept));
        match breaks(self, all_kept, CHECK_SHARE) {
            Verdict::Impossible => {}
            Verdict::Possible => {
                guesses.retain(|guess| self.solver.value(guess.is_kept) == 1);
                assert!(guesses.len() < count, "a counter-example breaks no guess");
            }
            Verdict::Undecided => {
                let share = CHECK_SHARE.max(count as u64);
                guesses.retain(|guess| breaks(self, guess.is_kept, share) == Verdict::Impossible);
            }
        }
        guesses.len() < count
    }
}
