//! The default strategy: a many-objective genetic search with an archive, as in MOSA and MIO, helped
//! by the solver. Three activities share the budget: breeding from the archive, aiming at answers
//! that no comparison has given, and exploring around inputs that went a new way. Others join in
//! where the input has a failure point, another driver, a buffer or deep alternatives.
//!
//! A hunt for panics follows, in which the same activities also see the hazards.

use super::grafting::Grafting;
use super::{boundaries, buffers, explore, failures, hunt, transfer};
use crate::job::{Access, Closest, PATIENCE_SHARE};
use crate::search::solve::{Aim, Hints, Solver};
use crate::search::state::SearchState;
use crate::session::Session;
use crate::value::Value;

/// How many fresh inputs are run before any is bred from.
const FIRST_GENERATION: usize = 6;
/// How many children a parent has in one turn.
const OFFSPRING: usize = 8;
/// What a first attempt at an aim may spend. Later attempts get more.
const FIRST_ALLOWANCE: u64 = 96;
/// What a restart may spend. The first comes after twice that of stagnation.
const RESTART: u64 = 50_000;
/// No search ends for a shorter stagnation.
const LEAST_PATIENCE: u64 = 4 * RESTART;
/// What the public drivers of a private function may spend before the others get a turn, and how
/// much of that with nothing new.
const PUBLIC_ALLOWANCE: u64 = 4_000;
const PUBLIC_PATIENCE: u64 = 600;
/// What an activity with nothing to do is charged, so that it is seldom asked.
const IDLE_PRICE: u64 = 128;

#[derive(Clone, Copy)]
enum Activity {
    Aim,
    Breed,
    Explore,
    Fail,
    Transfer,
    Sample,
    Resize,
    Graft,
    Damage,
}

pub fn run(session: &mut Session) -> Vec<Closest> {
    let mut state = SearchState::new(session);
    let mut hints = Hints::default();
    let budget = state.deadline;
    state.deadline -= boundaries::share(budget);
    // A path's witness is the first input that takes it, so public calls get the first turn. But a
    // caller that keeps crashing would end the search before any direct call was made.
    if state.session.runner.crashes_met() == 0 {
        restart_in_public(
            &mut state,
            PUBLIC_ALLOWANCE.min(budget / 4),
            PUBLIC_PATIENCE,
        );
    }
    start(&mut state);
    let count = state.mutator.space.count();
    match count.filter(|&count| count < state.deadline) {
        Some(count) => {
            // So few inputs cost no more than their boundaries would.
            state.stops_when_settled = count > boundaries::share(budget);
            if sweep(&mut state, &mut hints, count) {
                return state.archive.closest(state.session.taken());
            }
        }
        None => evolve_with_restarts(&mut state, &mut hints),
    }

    state.deadline = budget.min(state.spent() + boundaries::share(budget));
    state.stops_when_settled = false;
    boundaries::run(&mut state, &mut hints);
    evolve(&mut state, &mut hints);
    let closest = state.archive.closest(state.session.taken());
    hunt::run(&mut state, start, evolve);
    closest
}

/// A restart with only the calls that users could make, if there are both those and others.
fn restart_in_public(state: &mut SearchState, allowance: u64, patience: u64) {
    let access = &state.session.target.access;
    if !access.contains(&Access::Public) || !access.contains(&Access::Inner) {
        return;
    }
    state.session.runner.takes_only_public = true;
    state.restart(allowance, |state| {
        start(state);
        evolve_until_stagnant(state, &mut Hints::default(), patience);
    });
    state.session.runner.takes_only_public = false;
}

fn start(state: &mut SearchState) {
    for start in &state.session.search.starts {
        state.evaluate(start);
    }
    seed(state);
}

fn seed(state: &mut SearchState) {
    for _ in 0..FIRST_GENERATION {
        let input = state.mutator.input();
        state.evaluate(&input);
    }
    let simplest = state.mutator.space.simplest(state.mutator.space.root);
    state.evaluate(&simplest);
    for driver in 1..state.mutator.space.drivers().len() {
        let input = state.mutator.input_of(driver);
        state.evaluate(&input);
    }
}

/// Where the budget allows, runs all `count` inputs, after a brief guided search. Says whether all were run.
fn sweep(state: &mut SearchState, hints: &mut Hints, count: u64) -> bool {
    let deadline = state.deadline;
    state.deadline = count.min((deadline - count) / 2);
    evolve(state, hints);
    state.deadline = deadline;
    for index in 0..count {
        if state.is_over() {
            return false;
        }
        if let Some(input) = state.mutator.space.nth(state.mutator.space.root, index) {
            state.evaluate(&input);
        }
    }
    true
}

/// A search that is stuck is often stuck on its archive, whose nearest inputs are dead ends.
fn evolve_with_restarts(state: &mut SearchState, hints: &mut Hints) {
    let mut patience = 2 * RESTART;
    while !state.is_over() && state.stagnation() < longest_stagnation(state) {
        evolve_until_stagnant(state, hints, patience.min(longest_stagnation(state)));
        // What direct calls have not reached may need a state that only a caller makes.
        restart_in_public(state, patience, patience / 2);
        state.restart(RESTART, |state| {
            seed(state);
            evolve(state, &mut Hints::default());
        });
        patience = patience.saturating_mul(2);
    }
}

/// The budget underrates what big inputs and long runs take. So only quick ones get all of it in vain.
fn longest_stagnation(state: &SearchState) -> u64 {
    // Files cost so much that a whole budget is only a few runs.
    if state.session.runner.has_made_files {
        return u64::MAX;
    }
    let cost = state.spent() / state.session.executions().max(1);
    let share = state.deadline / cost.clamp(1, PATIENCE_SHARE);
    share
        .max(LEAST_PATIENCE)
        .max(state.spent() - state.stagnation())
}

fn evolve(state: &mut SearchState, hints: &mut Hints) {
    evolve_until_stagnant(state, hints, u64::MAX);
}

fn evolve_until_stagnant(state: &mut SearchState, hints: &mut Hints, patience: u64) {
    let (mut child, mut grafting) = (Value::Int(0), Grafting::default());
    // What each activity has spent, over its share. The one that is furthest behind goes next.
    let mut accounts = [
        (Activity::Aim, 0),
        (Activity::Breed, 0),
        (Activity::Explore, 0),
        (Activity::Fail, 0),
        (Activity::Transfer, 0),
        (Activity::Sample, 0),
        (Activity::Resize, 0),
        (Activity::Graft, 0),
        (Activity::Damage, 0),
    ];
    while !state.is_over() && state.stagnation() < patience {
        let (activity, account) = accounts
            .iter_mut()
            .min_by_key(|(_, account)| *account)
            .expect("there are activities");
        let before = state.spent();
        let price = match activity {
            Activity::Aim => Some(aim(state, hints)),
            Activity::Breed => Some(breed(state, &mut child)),
            Activity::Explore => Some(explore::next(state, hints)),
            Activity::Fail => failures::next(state),
            Activity::Transfer => transfer::next(state),
            Activity::Sample => buffers::next_sample(state),
            Activity::Resize => buffers::next_length(state),
            Activity::Graft => grafting.next(state),
            Activity::Damage => hunt::next_damage(state),
        };
        let bias = match activity {
            Activity::Breed => 1,
            _ => breeding_bias(state),
        };
        let price = price.unwrap_or(IDLE_PRICE) * bias;
        *account += price * (state.spent() - before).max(1);
    }
}

/// From 1 to 4, as the search stagnates. Breeding is the quickest way to try many inputs, so a search
/// that is stuck does more of it.
fn breeding_bias(state: &SearchState) -> u64 {
    (1 + state.stagnation() / 32_768).min(4)
}

/// Runs children of one parent. Like the other activities, it returns the price of an execution.
fn breed(state: &mut SearchState, child: &mut Value) -> u64 {
    let Some(mut parent) = state.archive.choose(&mut state.mutator.rng) else {
        return 1;
    };
    let mate = state.archive.choose(&mut state.mutator.rng);
    let mate = mate.unwrap_or_else(|| parent.clone());
    for place in 0..OFFSPRING * breeding_bias(state) as usize {
        (state.mutator).breed(child, place, &parent.input, &mate.input);
        if state.evaluate(child) {
            parent = state.archive.latest().unwrap_or(parent);
        }
    }
    2
}

/// Solves for a missing answer, at the newest of the sites that have been tried least.
fn aim(state: &mut SearchState, hints: &mut Hints) -> u64 {
    let archive = &mut state.archive;
    let open = (0..archive.sites.len())
        .rev()
        .filter(|&index| archive.is_open(&archive.sites[index]));
    let Some(index) = open.min_by_key(|&index| archive.sites[index].priority()) else {
        return 16;
    };
    let site = &archive.sites[index];
    let attempts = site.attempts;
    let aim = Aim::answer(site.id, site.test, site.missing_answer().unwrap_or(true));
    // The nearest input may be a dead end, so later attempts also start from around it, and elsewhere.
    let start = match attempts % 3 {
        2 if state.mutator.rng.one_in(2) => archive.choose(&mut state.mutator.rng),
        _ => site.nearest().cloned(),
    };
    if let Some(start) = start {
        let mut input = start.input.clone();
        if attempts > 1 && state.mutator.rng.one_in(2) {
            state.mutator.mutate(&mut input);
        }
        state.evaluate(&input);
        Solver::new(state, hints, FIRST_ALLOWANCE << attempts.min(4)).solve(&mut input, aim);
    }
    state.archive.sites[index].attempts = attempts + 1;
    match attempts {
        0 => 1,
        1..=7 => 3,
        _ => 12,
    }
}
