//! Lets a long search go on after a crash, from the inputs that it had found.
//!
//! Starting over would repeat all its executions for each crash.

use std::collections::BTreeSet;

use pathcov::basis::scramble;

use crate::execution::event::Event;
use crate::execution::shared::Header;
use crate::job::{Search, Strategy};
use crate::value::Value;
use crate::wire::Wire;

/// A process that spent less than this of the budget is run again, which loses nothing.
const LONG: u64 = 50_000;
/// So is one with fewer executions than this for each input that would be kept.
const EXECUTIONS_PER_START: u64 = 8;
/// How many of the latest discoveries are kept.
const MOST_DISCOVERIES: usize = 512;
/// What is left at least, for the starts and the boundaries.
const LEAST_BUDGET: u64 = 20_000;

/// What one process of a search did.
pub struct Resumption {
    inputs: Vec<Value>,
    spent: u64,
    executions: u64,
}

impl Resumption {
    pub fn new(log: &[Event], header: &Header) -> Self {
        let witnesses = log.iter().filter_map(|event| match event {
            Event::RankRose(witness, _) => Some(&witness.input),
            _ => None,
        });
        let discoveries = log.iter().filter_map(|event| match event {
            Event::Discovered(input) => Some(input),
            _ => None,
        });
        let older = discoveries.clone().count().saturating_sub(MOST_DISCOVERIES);
        Resumption {
            inputs: witnesses.chain(discoveries.skip(older)).cloned().collect(),
            spent: header.spent.get(),
            executions: header.executions.get(),
        }
    }

    /// Makes `search` the rest of the search, unless starting over is cheap.
    pub fn apply(self, search: &mut Search) {
        let is_long = self.spent >= LONG
            && self.executions >= EXECUTIONS_PER_START * self.inputs.len() as u64;
        if is_long && search.strategy == Strategy::Default {
            let mut seen = BTreeSet::new();
            search.starts.extend(self.inputs);
            search.starts.retain(|input| seen.insert(input.encode()));
            search.seed = scramble(search.seed);
            let least = LEAST_BUDGET.min(search.budget);
            // The next process explores the starts again, so it gets back half of what this one spent.
            search.budget = search.budget.saturating_sub(self.spent / 2).max(least);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_long_search_goes_on_with_what_is_left_of_its_budget() {
        let after = |spent| {
            let mut search = Search::for_test(Strategy::Default, 0, 1_000_000);
            search.starts.push(Value::Int(1));
            let resumption = Resumption {
                inputs: vec![Value::Int(1), Value::Int(2)],
                spent,
                executions: spent,
            };
            resumption.apply(&mut search);
            (search.budget, search.starts.len(), search.seed != 0)
        };
        assert_eq!(after(100), (1_000_000, 1, false));
        assert_eq!(after(600_000), (700_000, 2, true));
        assert_eq!(after(2_000_000), (LEAST_BUDGET, 2, true));
    }
}
