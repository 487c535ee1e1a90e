//! Turns the inputs that the search found into tests that could be written.

use std::collections::BTreeSet;

use anyhow::Result;
use itertools::Itertools;
use pathcov::job::{Observed, Witness};
use pathcov::value::Value;
use pathcov::wire::Wire;
use pathcov_drivers::{Calls, Planner, Unwritable};
use pathcov_flow::constants::Constants;
use pathcov_flow::source::FunctionId;
use rayon::prelude::*;

use super::conditions::Conditions;
use super::home::Homes;
use super::label::{self, Label};
use super::{Case, Gap, has_harness};
use crate::instrument::for_worker;
use crate::measure::{self, Measurement, Trial};
use crate::progress::Stage;
use crate::project::{Member, Project};
use crate::run::Worker;

/// `should_panic` looks for a part of the message, and this many characters tell it from others.
const MAX_EXPECTED: usize = 200;

/// Inputs of one unit that deserve tests.
struct Wanted<'a> {
    gap: usize,
    function: FunctionId,
    trial: Trial<'a>,
    inputs: Vec<(Value, Label)>,
}

/// The cases for one build. `gaps[first..]` are those of `measurements`, in order.
pub fn of(
    project: &Project,
    member: &Member,
    measurements: &[Measurement],
    gaps: &mut [Gap],
    first: usize,
) -> Result<Vec<Case>> {
    let short = (0..measurements.len())
        .filter(|index| gaps[first + index].tested.rank() < gaps[first + index].known)
        .collect_vec();
    if short.is_empty() || !has_harness(member) {
        for index in short {
            let obstacle = no_harness(project, member);
            gaps[first + index].obstacles.insert(obstacle.into());
        }
        return Ok(Vec::new());
    }
    let (subject, settings) = (&member.subject, &member.settings.search);
    let libraries = project.libraries(member)?;
    let planner = measure::planner(&subject.krate, &libraries);
    // The same functions as the search had, so that its worker serves again.
    let targets = (measurements.iter().zip(&gaps[first..]))
        .filter(|(measurement, gap)| gap.tested.rank() < measurement.unit.graph.cyclomatic())
        .map(|(measurement, _)| measurement.unit.function)
        .dedup()
        .collect_vec();
    let built = for_worker::build(
        subject,
        &member.survey,
        &planner,
        &targets,
        settings.sandboxed,
    )?;
    let _stage = Stage::start("Observing", &subject.krate.name, 0);
    let constants = Constants::new(&subject.krate);
    let mut writer = Writer {
        worker: &built.worker,
        planner: &planner,
        homes: Homes::new(project.workspace, subject),
        conditions: Conditions::new(subject),
        gaps,
        cases: Vec::new(),
    };

    let trial = |index: usize, calls| {
        let (number, unit) = (member.units[index], measurements[index].unit);
        let constants = measure::constants_for(unit.function, calls, &planner, &constants);
        Trial::new(number, unit, calls, constants, settings)
    };
    let wanted = |index: usize, trial, basis: &[Witness], gaps: &[Gap]| {
        let (unit, gap) = (measurements[index].unit, first + index);
        let rivals = measurements[index].paths().into_iter().map(|path| path.1);
        let rivals = rivals.collect_vec();
        let new = (basis.iter()).filter(|witness| gaps[gap].tested.is_new(&witness.vector));
        let labelled = |Witness { input, vector }: &Witness| {
            (
                input.clone(),
                label::of(&subject.krate, unit, vector, &rivals),
            )
        };
        Wanted {
            gap,
            function: unit.function,
            trial,
            inputs: new.map(labelled).collect(),
        }
    };
    let callable = short.iter().filter_map(|&index| {
        let calls = built.calls[&measurements[index].unit.function].as_ref();
        Some((index, calls.ok()?))
    });
    let callable = callable.collect_vec();
    let found = callable.iter().map(|&(index, calls)| {
        let basis = witnesses(&measurements[index]);
        wanted(index, trial(index, calls), &basis, writer.gaps)
    });
    let barren = writer.write(&found.collect_vec())?;

    // Where a test cannot call a function or see what it did, its callers may serve.
    let detours = callable
        .iter()
        .zip(barren)
        .filter_map(|(&(index, calls), barren)| {
            let others = calls.writable(|entry| !barren.contains(&entry));
            Some((index, others.filter(|_| !barren.is_empty())?))
        });
    let detours = detours.collect_vec();
    let searches = detours.iter().map(|(index, calls)| {
        let mut trial = trial(*index, calls);
        let mut search = trial.next_search(&measurements[*index].account(), settings.budget);
        search.bound = writer.gaps[first + index].known;
        (*index, trial, search)
    });
    let searched = (searches.collect_vec().into_par_iter())
        .map(|(index, trial, search)| {
            let basis = built.worker.search(&trial.target, &search)?.basis;
            Ok((index, trial, basis))
        })
        .collect::<Result<Vec<_>>>()?;
    let searched = searched.into_iter();
    let found = searched.map(|(index, trial, basis)| wanted(index, trial, &basis, writer.gaps));
    writer.write(&found.collect_vec())?;
    Ok(writer.cases)
}

fn witnesses(Measurement { found, .. }: &Measurement) -> Vec<Witness> {
    let witness = |(input, (_, vector)): (&Vec<u8>, &(String, Vec<u64>))| Witness {
        input: Value::decode(input).expect("the cache has a checksum"),
        vector: vector.clone(),
    };
    found.inputs.iter().zip(&found.paths).map(witness).collect()
}

fn no_harness(project: &Project, member: &Member) -> &'static str {
    let is_twin = |other: &Member| {
        other.subject.krate.name == member.subject.krate.name && other.subject.record.is_test()
    };
    if member.subject.record.is_test() {
        "its target has `harness = false`, so a `#[test]` in it would never run"
    } else if project.members.iter().any(is_twin) {
        "`cfg(test)` leaves it out, so no unit test can call it"
    } else {
        "its target's unit tests were not run, as with `test = false`; `--lib` or `--bin` runs them"
    }
}

struct Writer<'a> {
    worker: &'a Worker,
    planner: &'a Planner<'a>,
    homes: Homes<'a>,
    conditions: Conditions<'a>,
    gaps: &'a mut [Gap],
    cases: Vec<Case>,
}

impl Writer<'_> {
    /// Makes a case of each input that can be one. For each of `wanted`, gives the functions that
    /// were called in vain.
    fn write(&mut self, wanted: &[Wanted]) -> Result<Vec<BTreeSet<FunctionId>>> {
        let worker = self.worker;
        let observe = |Wanted { trial, inputs, .. }: &Wanted| {
            let inputs = inputs.iter().map(|(input, _)| input.clone()).collect_vec();
            worker.observe(&trial.target, &inputs)
        };
        let observed = wanted.par_iter().map(observe).collect::<Result<Vec<_>>>()?;
        let mut barren = vec![BTreeSet::new(); wanted.len()];
        for ((wanted, observed), barren) in wanted.iter().zip(observed).zip(&mut barren) {
            for ((input, label), observed) in wanted.inputs.iter().zip(observed) {
                match self.case(wanted, input, label, observed)? {
                    Ok(case) => self.cases.push(case),
                    Err(obstacle) => {
                        self.gaps[wanted.gap].obstacles.insert(obstacle);
                        barren.insert(wanted.trial.calls.entry(input));
                    }
                }
            }
        }
        Ok(barren)
    }

    fn case(
        &mut self,
        wanted: &Wanted,
        input: &Value,
        label: &Label,
        observed: Option<Observed>,
    ) -> Result<Result<Case, String>> {
        let calls: &Calls = wanted.trial.calls;
        let Some(observed) = observed else {
            return Ok(Err("a call does not do the same each time".into()));
        };
        let test = match calls.test(input, &observed) {
            Ok(test) => test,
            Err(unwritable) => return Ok(Err(explain(unwritable).into())),
        };
        let home = match self.homes.of(test.entry)? {
            Ok(home) => home,
            Err(obstacle) => return Ok(Err(obstacle)),
        };
        let mut body = [test.helpers, test.statements].concat();
        if !self.planner.has_std_prelude() && body.iter().any(|code| code.contains("std::")) {
            body.insert(0, "extern crate std;".into());
        }
        Ok(Ok(Case {
            gap: wanted.gap,
            home,
            label: label.clone(),
            guards: self
                .conditions
                .guards(self.planner, test.entry, wanted.function, &body),
            allowed: BTreeSet::new(),
            should_panic: (observed.panic).map(|text| text.chars().take(MAX_EXPECTED).collect()),
            body,
            paths: Vec::new(),
            fault: None,
        }))
    }
}

fn explain(unwritable: Unwritable) -> &'static str {
    match unwritable {
        Unwritable::NothingToAssert => {
            "nothing can be asserted: a call returns and changes nothing that a test can see"
        }
        Unwritable::OutOfReach => "a test cannot name what a function's body declares",
    }
}
