//! `--mutants`: looks for inputs on which a test would notice a small change of the code.
//!
//! It has a worker and a cache of its own, and only reads what the search found. So it has no say
//! in any rank, bound or verdict.

mod catalogue;

use std::collections::BTreeMap;

use anyhow::Result;
use itertools::Itertools;
use pathcov::job::{Search, Target};
use pathcov::mutant::{Hunt, Hunted, Mark};
use pathcov::search::STRATEGIES;
use pathcov::value::Value;
use pathcov::wire::Wire;
use pathcov_drivers::Calls;
use pathcov_flow::constants::Constants;
use pathcov_flow::mutants::Mutant;
use pathcov_flow::source::{Cfg, FunctionId};
use pathcov_report::MutantState;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use syn::ReturnType;

use crate::instrument::for_worker;
use crate::measure::{self, Measurement, Trial};
use crate::progress::Stage;
use crate::project::{Member, Project};
use crate::{files, run, write};

pub use catalogue::Catalogue;

/// A hunt's budget in executions: so many for the function, and so many for each mutant.
const BASE_BUDGET: u64 = 8_000;
const BUDGET_PER_MUTANT: u64 = 4_000;

/// What the hunt found for one function. It is cached.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Catch {
    /// By their numbers in the crate.
    pub mutants: BTreeMap<u32, pathcov_report::Mutant>,
    pub killers: Vec<Killer>,
    hit_deadline: bool,
}

/// An input that a test could be written for, and what that would catch.
#[derive(Clone, Serialize, Deserialize)]
pub struct Killer {
    /// In the wire's encoding.
    pub input: Vec<u8>,
    /// The numbers of the mutants, of any function, that make it fail.
    pub kills: Vec<u32>,
    /// Numbers its result among the function's different ones. A constant body fails one of two.
    pub result: Option<usize>,
}

/// The catch of each chosen function of `member`, by the index of its own unit. Without
/// `--mutants` there is none.
pub fn hunt(
    project: &Project,
    member: &Member,
    measurements: &[Measurement],
) -> Result<BTreeMap<usize, Catch>> {
    if !member.settings.mutants {
        return Ok(BTreeMap::new());
    }
    let (survey, settings) = (&member.survey, &member.settings);
    let mut witnesses: BTreeMap<FunctionId, Vec<&Vec<u8>>> = BTreeMap::new();
    for Measurement { unit, found, .. } in measurements {
        (witnesses.entry(unit.function).or_default()).extend(&found.inputs);
    }
    let circumstances = files::hash_of(&(
        &settings.search,
        settings.choice.all_functions,
        measure::named_variables(member),
    ));
    let key = |number: usize| {
        let witnesses = witnesses.get(&survey.units[number].function);
        files::hash_of(&(&circumstances, number, witnesses))
    };
    let store = member.subject.cache.join("caught");
    let mut known: BTreeMap<String, Catch> = files::load_cached(&store).unwrap_or_default();
    let chosen = member.units.iter().chain(&member.branchless).copied();
    let chosen = chosen.filter(|&number| !survey.units[number].is_closure);
    let (mut catches, mut pending) = (BTreeMap::new(), Vec::new());
    for number in chosen.sorted() {
        match known.get(&key(number)) {
            Some(catch) => _ = catches.insert(number, catch.clone()),
            None => pending.push(number),
        }
    }
    if !pending.is_empty() {
        for (number, catch) in hunt_anew(project, member, &pending, &witnesses)? {
            if !catch.hit_deadline {
                known.insert(key(number), catch.clone());
            }
            catches.insert(number, catch);
        }
        files::store_cached(&store, &known)?;
    }
    Ok(catches)
}

/// One function's hunt, ready for a worker.
struct Plan<'a> {
    number: usize,
    mutants: Vec<&'a Mutant>,
    /// `None`: no test could call it.
    job: Option<(&'a Calls, Target, Hunt)>,
}

fn hunt_anew(
    project: &Project,
    member: &Member,
    numbers: &[usize],
    witnesses: &BTreeMap<FunctionId, Vec<&Vec<u8>>>,
) -> Result<Vec<(usize, Catch)>> {
    let (subject, survey, settings) = (&member.subject, &member.survey, &member.settings.search);
    run::check_settings(settings)?;
    let libraries = project.libraries(member)?;
    let planner = measure::planner(&subject.krate, &libraries);
    let catalogue = Catalogue::new(&subject.krate, survey);
    let (built, concessions) = for_worker::build_mutated(member, &planner, numbers, &catalogue)?;
    // Or each run of `write` would change what the next one finds.
    let constants = Constants::ignoring(&subject.krate, write::MODULE);
    let plan = |&number: &usize| {
        let unit = &survey.units[number];
        let sites = concessions.sites_left(&catalogue, unit.function);
        let (mutants, quarries): (Vec<_>, Vec<_>) =
            catalogue::quarries(&sites, unit).into_iter().unzip();
        let calls = built.calls[&unit.function].as_ref().inspect_err(|refusal| {
            let message = format!(
                "the mutants of {} were not tried: {}",
                unit.name, refusal.reason
            );
            crate::progress::status("Warning", &message);
        });
        let calls = calls.ok();
        let job = calls.map(|calls| {
            let witnesses = witnesses.get(&unit.function).into_iter().flatten();
            let witnesses = witnesses.filter_map(|encoded| Value::decode(encoded));
            let budget = BASE_BUDGET + BUDGET_PER_MUTANT * quarries.len() as u64;
            let search = Search {
                strategy: STRATEGIES[0].into(),
                seed: files::number_of(&(settings.seed, &unit.name)),
                budget: budget.min(settings.budget),
                bound: unit.graph.cyclomatic(),
                starts: witnesses.chain(calls.examples.iter().cloned()).collect(),
                constants: measure::constants_for(unit.function, calls, &planner, &constants),
                dead: Vec::new(),
                outline: unit.outline(),
                goal: Vec::new(),
            };
            let writable = writable(calls);
            // Deleting the body is a mutant already where there is no result to make constant.
            let returns =
                subject.krate.functions[unit.function.0].sig.output != ReturnType::Default;
            let hunt = Hunt {
                search,
                changes: catalogue.changes.clone(),
                wraps: wraps(member),
                quarries,
                varied: writable.first().copied().filter(|_| returns),
                writable,
            };
            let target = Trial::new(number, unit, calls, Vec::new(), settings).target;
            (calls, target, hunt)
        });
        Plan {
            number,
            mutants,
            job,
        }
    };
    let plans = numbers.iter().map(plan).collect_vec();

    let stage = Stage::start("Hunting", &subject.krate.name, plans.len());
    let jobs = plans.iter().map(|plan| plan.job.as_ref()).enumerate();
    let worker = &built.worker;
    // One at a time from a queue, since their costs differ by orders of magnitude.
    let hunted = (jobs.collect_vec().into_iter().par_bridge())
        .map(|(index, job)| {
            let hunted = job.map(|(_, target, hunt)| worker.hunt(target, hunt));
            stage.step();
            Ok((index, hunted.transpose()?.unwrap_or_default()))
        })
        .collect::<Result<BTreeMap<_, _>>>()?;
    let catches = plans.iter().zip(hunted.values());
    Ok(catches
        .map(|(plan, hunted)| (plan.number, plan.catch(hunted)))
        .collect())
}

fn writable(calls: &Calls) -> Vec<u32> {
    let alternatives = 0..calls.drivers.len() as u32;
    alternatives
        .filter(|&alternative| calls.is_writable(&Value::Variant(alternative, Vec::new())))
        .collect()
}

/// Whether arithmetic that overflows wraps in this build.
fn wraps(member: &Member) -> bool {
    let record = &member.subject.record;
    let mut options = record.invocation.values("-C").rev();
    match options.find_map(|option| option.strip_prefix("overflow-checks")) {
        Some(value) => ["=n", "=no", "=off", "=false"].contains(&value),
        None => !Cfg::parse(&record.cfg).is_set("debug_assertions"),
    }
}

impl Plan<'_> {
    fn catch(&self, hunted: &Hunted) -> Catch {
        let mut states = BTreeMap::new();
        let mut killers = Vec::new();
        if let Some((calls, _, hunt)) = &self.job {
            let mut results = Vec::new();
            for judged in &hunted.judged {
                let (input, observed) = (&judged.input, &judged.observed);
                if calls.test(input, observed).is_err() {
                    continue;
                }
                for &number in &judged.kills {
                    states.entry(number).or_insert((MutantState::Killed, input));
                }
                let is_varied = matches!(*input, Value::Variant(it, _) if Some(it) == hunt.varied);
                results.push(is_varied.then_some((&observed.values, &observed.panic)));
                let own = results.last().filter(|_| is_varied);
                killers.push(Killer {
                    input: input.encode(),
                    kills: judged.kills.clone(),
                    result: results.iter().position(|result| Some(result) == own),
                });
            }
            for (mutant, sighting) in self.mutants.iter().zip(&hunted.sightings) {
                if let (Mark::Differs, Some(input)) = (sighting.mark, &sighting.input) {
                    (states.entry(mutant.number)).or_insert((MutantState::Infected, input));
                }
            }
        }
        let is_fit = |(index, _): &(usize, _)| {
            (hunted.sightings.get(*index)).is_none_or(|sighting| sighting.mark != Mark::Unfit)
        };
        let told = |(_, mutant): (usize, &&Mutant)| {
            let seen = states.get(&mutant.number).zip(self.job.as_ref());
            let told = pathcov_report::Mutant {
                line: mutant.region.line,
                column: mutant.region.column,
                change: mutant.description.clone(),
                state: seen.map_or(MutantState::Survived, |((state, _), _)| *state),
                call: seen.map(|((_, input), (calls, ..))| calls.source(input)),
            };
            (mutant.number, told)
        };
        let mutants = self.mutants.iter().enumerate().filter(is_fit);
        Catch {
            mutants: mutants.map(told).collect(),
            killers,
            hit_deadline: hunted.hit_deadline,
        }
    }
}

impl Catch {
    /// Its mutants as a report has them, in the order of the source.
    pub fn reported(&self) -> Vec<pathcov_report::Mutant> {
        let mutants = self.mutants.values().cloned();
        mutants
            .sorted_by_key(|mutant| (mutant.line, mutant.column))
            .collect()
    }
}
