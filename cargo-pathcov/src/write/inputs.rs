//! Gathers the inputs that would raise the tests' rank, and has a case made of each.

use std::collections::{BTreeSet, HashMap};
use std::rc::Rc;

use anyhow::Result;
use itertools::{Itertools, izip};
use pathcov_drivers::Calls;
use pathcov_flow::source::FunctionId;
use pathcov_fuzzer::job::Witness;
use pathcov_fuzzer::value::Value;
use pathcov_fuzzer::wire::Wire;
use rayon::prelude::*;

use super::cases::{Cases, Wanted};
use super::{Case, Gap, Goals, label};
use crate::analysis::Analysis;
use crate::harness::Worker;
use crate::measurement::Measurement;
use crate::mutants::telling::{self, Untested};
use crate::pipeline::Measured;
use crate::progress::Stage;
use crate::search::UnitSearch;

const MOST_VALUES: usize = 100;

/// One build's units. The unit with an index has `measurements[index]` and `gaps[first + index]`.
struct Inputs<'a, 'b> {
    analysis: &'a Analysis<'b>,
    measurements: &'a [&'a Measurement<'a>],
    gaps: &'a [Gap],
    first: usize,
    worker: &'a Worker,
    /// The worker has mutants, by which to choose telling inputs.
    is_telling: bool,
}

/// A unit's index, some ways to call it, and a basis of inputs for those.
type Found<'a> = (usize, &'a Calls, Vec<Witness>);

/// The cases of telling inputs, each with the mutants that it kills.
type Told = Vec<(Case, Vec<u32>)>;

/// The cases for one build, whose measurements and then their expressions made the last of `gaps`.
pub fn cases(measured: &Measured, gaps: &mut [Gap], goals: &mut Goals) -> Result<Vec<Case>> {
    let Measured {
        analysis,
        measurements,
        ..
    } = measured;
    let expressions = measurements.iter().flat_map(|it| &it.expressions);
    let measurements = &measurements.iter().chain(expressions).collect_vec();
    let first = gaps.len() - measurements.len();
    let is_short = |gap: &Gap| gap.before() < gap.known;
    let has_harness = |&index: &usize| {
        let mut versions = analysis.under_test.versions(measurements[index].unit);
        versions.any(|it| it.build.has_harness())
    };
    let (short, hopeless): (Vec<_>, Vec<_>) = gaps[first..]
        .iter()
        .positions(is_short)
        .partition(has_harness);
    for index in hopeless {
        gaps[first + index]
            .obstacles
            .insert(no_harness(analysis).into());
    }
    if short.is_empty() {
        return Ok(Vec::new());
    }
    let targets = short.iter().map(|&index| measurements[index].unit.function);
    let targets = targets.unique().collect_vec();
    let (worker, is_telling) = worker(analysis, &targets)?;
    let _stage = Stage::start("Observing", &analysis.build.krate.name);
    let inputs = Inputs {
        analysis,
        measurements,
        gaps,
        first,
        worker: &worker,
        is_telling,
    };
    let mut told = Told::new();
    let mut cases = Cases::new(analysis, &worker.runner)?;

    let calls_of = |index: usize| {
        worker.calls[&measurements[index].unit.function]
            .as_ref()
            .ok()
    };
    let callable = short
        .iter()
        .filter_map(|&index| Some((index, calls_of(index)?)))
        .collect_vec();
    let found = callable
        .iter()
        .map(|&(index, calls)| inputs.found(index, calls));
    let fruitless = inputs.add(found.collect(), &mut cases, &mut told)?;

    // Where a test cannot call a function or see what it did, its callers may serve.
    let detours = callable
        .iter()
        .zip(fruitless)
        .filter_map(|(&(index, calls), fruitless)| {
            let others = calls.writable(|entry| !fruitless.contains(&entry));
            Some((index, others.filter(|_| !fruitless.is_empty())?))
        });
    let detours = detours.collect_vec();
    inputs.add(inputs.search(&detours)?, &mut cases, &mut told)?;

    let (mut cases, obstacles) = cases.finish();
    for (gap, obstacle) in obstacles {
        gaps[gap].obstacles.insert(obstacle);
    }
    let mut known = HashMap::new();
    for (mut case, kills) in told {
        // Under `--mutants`, every mutant is a goal already. A dump is written only for its path.
        if !analysis.build.settings.mutants && !is_dump(&case.body) {
            case.goals = goals.of_kills(&kills, &mut known);
        }
        cases.push(case);
    }
    for case in cases
        .iter_mut()
        .filter(|it| it.gap.is_some_and(|gap| gaps[gap].is_extra))
    {
        case.fault = case.weakness.map(String::from);
    }
    Ok(cases)
}

/// Whether a test has more values than anyone would check.
fn is_dump(body: &[String]) -> bool {
    body.concat().matches(',').count() > MOST_VALUES
}

/// A worker for `targets`, and whether it has mutants. With none on, it does what any other would.
fn worker(analysis: &Analysis, targets: &[FunctionId]) -> Result<(Rc<Worker>, bool)> {
    let settings = &analysis.build.settings;
    // A mutant may do what the function never would, so none runs unconfined unless that was asked for.
    if !settings.smallest_inputs && (settings.search.sandboxed || settings.mutants) {
        let worker = analysis.mutant_worker(targets)?;
        if worker.failure.is_none() {
            return Ok((worker, true));
        }
    }
    Ok((analysis.worker(targets)?, false))
}

impl<'a> Inputs<'a, '_> {
    /// Makes a case for each path that the tests lack: of a telling input if that can be one, or else
    /// of the witness. For each of `found`, gives the functions whose calls could not be made tests.
    fn add(
        &self,
        mut found: Vec<Found<'a>>,
        cases: &mut Cases,
        told: &mut Told,
    ) -> Result<Vec<BTreeSet<FunctionId>>> {
        if self.is_telling {
            let bodies = found.partition_point(|it| self.measurements[it.0].inherited.is_none());
            self.tell(&mut found[..bodies], cases, told)?;
        }
        let wanted =
            (found.into_iter()).map(|(index, calls, basis)| self.wanted(index, calls, basis));
        cases.add(&wanted.collect_vec())
    }

    /// Leaves in `found` the witnesses that no telling input stands for.
    fn tell(&self, found: &mut [Found<'a>], cases: &mut Cases, told: &mut Told) -> Result<()> {
        let untested = found.iter().map(|it| self.untested(it)).collect_vec();
        let replies = telling::search(self.analysis, self.worker, &untested)?;
        let wanted = found
            .iter()
            .zip(&replies)
            .map(|(&(index, calls, _), reply)| {
                let witnesses = reply.iter().map(|it| it.witness.clone());
                self.wanted(index, calls, witnesses.collect())
            });
        let made = cases.each(&wanted.collect_vec())?;
        for ((index, _, basis), reply, made) in izip!(found, replies, made) {
            let mut span = self.gaps[self.first + *index].tested.clone();
            for (input, case) in reply.into_iter().zip_eq(made) {
                if let Ok(case) = case {
                    span.insert(&input.witness.vector);
                    told.push((case, input.kills));
                }
            }
            basis.retain(|witness| span.is_new(&witness.vector));
        }
        Ok(())
    }

    fn untested(&self, &(index, calls, ref basis): &Found<'a>) -> Untested<'a> {
        let measurement = &self.measurements[index];
        let mut span = self.gaps[self.first + index].tested.clone();
        let new = basis.iter().filter(|witness| span.insert(&witness.vector));
        let tested = measurement.tested.iter().flat_map(|it| &it.basis);
        Untested {
            unit: measurement.unit,
            calls,
            paths: new.cloned().collect(),
            tested: tested.map(|path| path.1.clone()).collect(),
        }
    }

    /// The inputs that measuring the unit found.
    fn found(&self, index: usize, calls: &'a Calls) -> Found<'a> {
        let found = &self.measurements[index].results.search;
        let basis = found
            .inputs
            .iter()
            .zip(&found.paths)
            .map(|(input, path)| Witness {
                input: Value::decode(input).expect("the cache has a checksum"),
                vector: path.1.clone(),
            });
        (index, calls, basis.collect())
    }

    /// Searches each unit again, by these calls alone.
    fn search(&self, units: &'a [(usize, Calls)]) -> Result<Vec<Found<'a>>> {
        let runner = &self.worker.runner;
        let settings = &self.analysis.build.settings.search;
        let jobs = units.iter().map(|(index, calls)| {
            let measurement = &self.measurements[*index];
            let mut state = UnitSearch::new(self.analysis, measurement.unit, calls, settings)?;
            let bounds = measurement.bounds();
            let mut search = state.next_search(&bounds, settings.budget);
            search.bound = bounds.rank;
            Ok((state.target, search))
        });
        let replies = (jobs.collect::<Result<Vec<_>>>()?.into_par_iter())
            .map(|(target, search)| runner.search_showably(&target, &search, &[]))
            .collect::<Result<Vec<_>>>()?;
        let wanted =
            (units.iter().zip(replies)).map(|((index, calls), reply)| (*index, calls, reply.basis));
        Ok(wanted.collect())
    }

    /// Those of `basis` that the tests lack, each named for its path.
    fn wanted(&self, index: usize, calls: &'a Calls, basis: Vec<Witness>) -> Wanted<'a> {
        let (measurement, gap) = (&self.measurements[index], self.first + index);
        let rivals = measurement
            .paths()
            .into_iter()
            .map(|path| path.1)
            .collect_vec();
        let new = basis
            .into_iter()
            .filter(|witness| self.gaps[gap].tested.is_new(&witness.vector));
        let krate = &self.analysis.build.krate;
        let labelled = |Witness { input, vector }| {
            (input, label::of(krate, measurement.unit, &vector, &rivals))
        };
        Wanted {
            gap: Some(gap),
            function: measurement.unit.function,
            target: self.analysis.target(measurement.unit, calls),
            calls,
            inputs: new.map(labelled).collect(),
        }
    }
}

fn no_harness(analysis: &Analysis) -> &'static str {
    if analysis.build.compilation.is_test() {
        "its target has `harness = false`, so a `#[test]` in it would never run"
    } else if analysis.under_test.for_tests.is_some() {
        "`cfg(test)` leaves it out, so no unit test can call it"
    } else {
        "its target's unit tests were not run, as with `test = false`; `--lib` or `--bin` runs them"
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_table_is_a_dump_unless_it_is_written_as_a_run() {
        let asserting = |table: &str| [format!("assert_eq!(table(), {table});")];
        assert!(is_dump(&asserting(&format!("{:?}", [7; 256]))));
        assert!(!is_dump(&asserting("[7; 256]")));
    }
}
