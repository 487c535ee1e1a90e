//! One function's kill search: what to ask of the worker, and how to read its answer.

use std::collections::BTreeMap;

use anyhow::Result;
use pathcov_drivers::Calls;
use pathcov_drivers::constants::Constants;
use pathcov_drivers::mutants::Mutant;
use pathcov_flow::lower::Unit;
use pathcov_fuzzer::job::Observed;
use pathcov_fuzzer::job::Strategy;
use pathcov_fuzzer::job::{KillResult, KillSearch};
use pathcov_fuzzer::job::{Search, Target, TargetMutant};
use pathcov_fuzzer::mutant::Infection;
use pathcov_fuzzer::value::Value;
use pathcov_fuzzer::wire::Wire;
use pathcov_report::MutantState;

use super::{Killer, MutantResults, Witnesses};
use crate::analysis::Analysis;
use crate::cargo::Compilation;
use crate::harness::Worker;
use crate::instrument::mutant_list;
use crate::{cache, progress};

/// The budget in executions: so many for the function, and so many for each mutant.
const BASE_BUDGET: u64 = 8_000;
const BUDGET_PER_MUTANT: u64 = 4_000;

pub struct FunctionMutants<'a> {
    mutants: Vec<&'a Mutant>,
    /// `None`: no test could call the function.
    pub job: Option<Job<'a>>,
}

pub struct Job<'a> {
    calls: &'a Calls,
    pub target: Target,
    pub search: KillSearch,
}

impl<'a> FunctionMutants<'a> {
    pub fn new(
        analysis: &'a Analysis,
        worker: &'a Worker,
        unit: &Unit,
        constants: &Constants,
        witnesses: &Witnesses,
    ) -> Result<Self> {
        let sites = (worker.fallbacks).sites_left(analysis.mutant_list(), unit.function);
        let (mutants, targets): (_, Vec<_>) =
            mutant_list::targets(&sites, unit).into_iter().unzip();
        let calls = match &worker.calls[&unit.function] {
            Ok(calls) => calls,
            Err(refusal) => {
                let (name, reason) = (&unit.name, &refusal.reason);
                let message = format!("the mutants of {name} were not tried: {reason}");
                progress::status("Warning", &message);
                return Ok(FunctionMutants { mutants, job: None });
            }
        };
        let witnesses = witnesses.get(&unit.function).into_iter().flatten();
        let witnesses = witnesses.filter_map(|encoded| Value::decode(encoded));
        let starts = witnesses.chain(calls.examples.iter().cloned()).collect();
        let mut search = request(analysis, unit, calls, constants, targets, starts)?;
        // Deleting the body is a mutant already where there is no result to make constant.
        let returns = analysis.build.krate.functions[unit.function.0].has_result();
        search.varied = search.writable.first().copied().filter(|_| returns);
        let target = analysis.target(unit, calls);
        Ok(FunctionMutants {
            mutants,
            job: Some(Job {
                calls,
                target,
                search,
            }),
        })
    }
}

/// A search for inputs of `unit` that kill `mutants`.
pub(super) fn request(
    analysis: &Analysis,
    unit: &Unit,
    calls: &Calls,
    constants: &Constants,
    mutants: Vec<TargetMutant>,
    starts: Vec<Value>,
) -> Result<KillSearch> {
    let (build, settings) = (analysis.build, &analysis.build.settings.search);
    let budget = BASE_BUDGET + BUDGET_PER_MUTANT * mutants.len() as u64;
    let search = Search {
        strategy: Strategy::Default,
        seed: cache::number_of(&(settings.seed, &unit.name)),
        budget: budget.min(settings.budget),
        hunt: 0,
        bound: unit.graph.cyclomatic(),
        starts,
        constants: analysis.literals(constants, unit.function, calls)?,
        dead: Vec::new(),
        outline: pathcov_drivers::outline(unit),
        goal: Vec::new(),
    };
    Ok(KillSearch {
        search,
        changes: analysis.mutant_list().changes.clone(),
        wraps: wraps(&build.compilation),
        mutants,
        writable: writable(calls),
        varied: None,
        paths: Vec::new(),
        tested: Vec::new(),
        setups: calls.setups(),
        buffers: calls.buffers(),
    })
}

fn writable(calls: &Calls) -> Vec<u32> {
    let alternatives = 0..calls.drivers.len() as u32;
    alternatives
        .filter(|&alternative| calls.is_writable(&Value::Variant(alternative, Vec::new())))
        .collect()
}

/// Whether arithmetic that overflows wraps in this build.
fn wraps(compilation: &Compilation) -> bool {
    let mut options = compilation.invocation.values("-C").rev();
    match options.find_map(|option| option.strip_prefix("overflow-checks")) {
        Some(value) => ["=n", "=no", "=off", "=false"].contains(&value),
        None => !compilation.has_debug_assertions(),
    }
}

/// By the mutant's number: how far it was got, and by which input.
type States<'a> = BTreeMap<u32, (MutantState, &'a Value)>;

impl FunctionMutants<'_> {
    pub fn results(&self, reply: &KillResult) -> MutantResults {
        let mut states = States::new();
        let killers = self.job.as_ref().map(|job| job.killers(reply, &mut states));
        let mut mutants = BTreeMap::new();
        for (index, mutant) in self.mutants.iter().enumerate() {
            let furthest = reply.furthest.get(index);
            let infected = match furthest.map(|it| (it.infection, &it.input)) {
                Some((Infection::Unfit, _)) => continue,
                Some((Infection::Differs, Some(input))) => Some((MutantState::Infected, input)),
                _ => None,
            };
            let seen = states.get(&mutant.number).copied().or(infected);
            let reported = pathcov_report::Mutant {
                line: mutant.region.line,
                column: mutant.region.column,
                change: mutant.description.clone(),
                state: seen.map_or(MutantState::Survived, |(state, _)| state),
                call: (seen.zip(self.job.as_ref()))
                    .map(|((_, input), job)| job.calls.source(input)),
            };
            mutants.insert(mutant.number, reported);
        }
        MutantResults {
            mutants,
            killers: killers.unwrap_or_default(),
            is_provisional: reply.hit_deadline,
        }
    }
}

impl Job<'_> {
    /// The judged inputs that a test can be written for. What they kill is entered in `states`.
    fn killers<'h>(&self, reply: &'h KillResult, states: &mut States<'h>) -> Vec<Killer> {
        let (mut killers, mut results) = (Vec::new(), Vec::new());
        for judged in &reply.judged {
            let (input, observed) = (&judged.input, &judged.observed);
            if self.calls.test(input, observed).is_err() {
                continue;
            }
            for &number in &judged.kills {
                states.entry(number).or_insert((MutantState::Killed, input));
            }
            let is_varied =
                matches!(*input, Value::Variant(it, _) if Some(it) == self.search.varied);
            results.push(is_varied.then_some(observed));
            let is_alike =
                |other: &Observed| other.is_met_by(observed) || observed.is_met_by(other);
            let first_alike = results
                .iter()
                .position(|result| result.is_some_and(is_alike));
            killers.push(Killer {
                input: input.encode(),
                kills: judged.kills.clone(),
                result: first_alike.filter(|_| is_varied),
            });
        }
        killers
    }
}
