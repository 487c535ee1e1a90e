//! A warm-up search, proofs, then a longer search. The units of one build go through these
//! together, so that they share each run of rustc.

use anyhow::Result;
use itertools::Itertools;
use pathcov_fuzzer::job::{Access, Strategy};
use pathcov_fuzzer::value::Value;
use pathcov_fuzzer::wire::Wire;

use super::task::Task;
use super::{foreign_panics, proving};
use crate::analysis::Analysis;
use crate::config::settings::SearchSettings;
use crate::harness::Worker;
use crate::history::Corpus;
use crate::progress;
use crate::project::CrateBuild;
use crate::relations::{WarmUp, add_proofs_in_context};
use crate::search::{Locate, UnitSearch};

/// Most functions are settled by this many executions, and need no proof build.
const WARM_UP_BUDGET: u64 = 20_000;
/// A proof of a large function is costly, and most of the relations that a short search leaves there
/// are false. So it gets this much for each path, up to a limit, before one is tried.
const WARM_UP_PER_PATH: u64 = 2_500;
const LONGEST_WARM_UP: u64 = 200_000;
/// The most inputs that a unit takes over from others.
const MAX_ADOPTED: usize = 512;

/// A hunt for panics may take one part in this many of the budget, on top of it.
const HUNT_SHARE: u64 = 100;

struct UnitState<'a, 'm, 's> {
    task: &'s mut Task<'a, 'm>,
    /// `None` where it cannot be called.
    search: Option<UnitSearch<'s>>,
}

struct Stages<'a, 'm, 's> {
    analysis: &'s Analysis<'a>,
    worker: &'s Worker,
    units: Vec<UnitState<'a, 'm, 's>>,
}

pub(super) fn run<'a>(
    analysis: &Analysis<'a>,
    tasks: &mut [&mut Task<'a, '_>],
    settings: &SearchSettings,
) -> Result<()> {
    let targets = tasks.iter().map(|it| it.measurement.unit.function).dedup();
    let worker = analysis.worker(&targets.collect_vec())?;
    // Whatever the strategy, it is the default's warm-up that shows what there is to prove.
    let warm_up = SearchSettings {
        strategy: Strategy::Default,
        budget: WARM_UP_BUDGET.min(settings.budget),
        ..settings.clone()
    };
    let units = tasks
        .iter_mut()
        .map(|it| UnitState::new(analysis, &worker, it, &warm_up));
    let mut stages = Stages {
        analysis,
        worker: &worker,
        units: units.try_collect()?,
    };
    match settings.strategy {
        Strategy::Default => stages.run_default(warm_up.budget, settings.budget)?,
        _ => stages.run_other(warm_up.budget, settings)?,
    }
    // Only the findings of a body are reported.
    let searched = (stages.units.iter_mut())
        .filter(|it| it.task.measurement.inherited.is_none())
        .filter_map(|it| Some((&mut *it.task.measurement, it.search.as_ref()?)));
    foreign_panics::move_to_callers(analysis, &worker, searched.collect())
}

/// A search that only fills the gaps of tests has no hunt, nor has one whose findings would not count.
fn is_hunted(build: &CrateBuild, task: &Task, search: &UnitSearch) -> bool {
    let has_public_call = search.target.access.contains(&Access::Public);
    task.measurement.tested.is_none()
        && task.measurement.inherited.is_none()
        && (has_public_call || build.judges_private_calls(task.measurement.unit.function))
}

impl<'a, 'm, 's> UnitState<'a, 'm, 's> {
    fn new(
        analysis: &Analysis,
        worker: &'s Worker,
        task: &'s mut Task<'a, 'm>,
        settings: &'s SearchSettings,
    ) -> Result<Self> {
        let (unit, results) = (task.measurement.unit, &mut task.measurement.results);
        let calls = worker.calls[&unit.function].as_ref();
        results.refusal = calls.err().map(|it| (it.reason.clone(), it.remedy.clone()));
        results.unvaried = calls.map(|it| it.unvaried.clone()).unwrap_or_default();
        results.lacks_worker = worker.failure.is_some();
        (results.is_searched, task.has_news) = (true, true);
        // Proofs that were tried with no driver at hand gave no suggestions.
        task.rank_at_proof = task.exhausted_at;
        results
            .secret_variables
            .clone_from(&worker.secret_variables);
        let search = calls
            .ok()
            .map(|calls| UnitSearch::new(analysis, unit, calls, settings));
        let mut search = search.transpose()?;
        if let (Some(search), Some(inherited)) = (&mut search, &task.measurement.inherited) {
            search.suggest(
                inherited
                    .inputs
                    .iter()
                    .filter_map(|it| Value::decode(it))
                    .collect(),
            );
        }
        Ok(UnitState { task, search })
    }

    /// What its first search may spend of `budget`.
    fn warm_up(&self, budget: u64) -> u64 {
        let paths = self.task.measurement.unit.graph.cyclomatic() as u64;
        let longer = (WARM_UP_PER_PATH * paths).min(LONGEST_WARM_UP);
        let is_first = self.task.exhausted_at.is_none();
        WARM_UP_BUDGET
            .max(if is_first { longer } else { 0 })
            .min(budget)
    }

    fn deserves_more(&self) -> bool {
        self.task.is_short() && !self.task.is_exhausted()
    }

    /// Whether the solver or another unit gave inputs that are yet to be run.
    fn has_suggestions(&self) -> bool {
        self.task.is_short() && (self.search.as_ref()).is_some_and(UnitSearch::has_suggestions)
    }

    /// Sets the paths so far aside, so that the rank is one strategy's own. They still refute
    /// waivers, and the findings and proofs stand.
    fn restart(&mut self, settings: &'s SearchSettings) {
        let results = &mut self.task.measurement.results;
        let earlier = std::mem::take(&mut results.search);
        results.warm_up = WarmUp {
            paths: earlier.all_paths().collect(),
            taken: earlier.taken,
        };
        self.task.update_bounds();
        if let Some(search) = &mut self.search {
            search.start_over(settings);
        }
    }
}

impl<'a, 'm, 's> Stages<'a, 'm, 's> {
    fn run_default(&mut self, warm_up: u64, budget: u64) -> Result<()> {
        let mut corpus = Corpus::read(self.analysis.build.corpus.clone())?;
        if !self.analysis.build.settings.fresh {
            for UnitState { task, search } in &mut self.units {
                search
                    .iter_mut()
                    .for_each(|it| it.suggest(corpus.inputs(task.measurement.unit, it.calls)));
            }
        }
        self.search(|it| Some(it.warm_up(budget)))?;
        self.units.iter_mut().for_each(|it| it.task.note_replay());
        self.prove()?;
        if budget > warm_up {
            self.search(|it| it.deserves_more().then(|| budget - it.warm_up(budget)))?;
            self.share_inputs();
            self.search(|it| it.has_suggestions().then_some(warm_up))?;
            self.prove()?;
        }
        self.search(|it| it.has_suggestions().then_some(warm_up))?;
        for UnitState { task, search } in &self.units {
            corpus.add(
                task.measurement.unit,
                search.iter().flat_map(UnitSearch::inputs),
            );
        }
        corpus.write()
    }

    /// Offers each unit that its own budget left short the witnesses of the others, the nearest
    /// first. Doing so last keeps every other result independent of which units are selected.
    fn share_inputs(&mut self) {
        for at in 0..self.units.len() {
            let unit = &self.units[at];
            let Some(search) = unit.search.as_ref().filter(|_| unit.deserves_more()) else {
                continue;
            };
            let (before, after) = (&self.units[..at], &self.units[at + 1..]);
            let others = before
                .iter()
                .rev()
                .interleave(after)
                .flat_map(|it| &it.search);
            let adopted = others.flat_map(|other| search.adopted_from(other));
            let adopted = adopted.take(MAX_ADOPTED).collect_vec();
            if let Some(search) = &mut self.units[at].search {
                search.suggest(adopted);
            }
        }
    }

    /// The rank is to be the strategy's own, so it gets no earlier input.
    fn run_other(&mut self, warm_up: u64, settings: &'s SearchSettings) -> Result<()> {
        self.search(|_| Some(warm_up))?;
        self.prove()?;
        self.search(|it| it.has_suggestions().then_some(warm_up))?;
        self.units.iter_mut().for_each(|it| it.restart(settings));
        self.search(|_| Some(settings.budget))?;
        self.prove()
    }

    /// Searches each unit for which `budget_of` has something to spend.
    fn search(&mut self, budget_of: impl Fn(&UnitState) -> Option<u64>) -> Result<()> {
        let budget_of = |it: &UnitState| budget_of(it).filter(|&it| it > 0);
        let wanted =
            (self.units.iter_mut()).filter(|it| it.search.is_some() && budget_of(it).is_some());
        let (mut wanted, build) = (wanted.collect_vec(), self.analysis.build);
        let jobs = wanted.iter_mut().filter_map(|unit| {
            let budget = budget_of(unit)?;
            let search = unit.search.as_mut()?;
            let (measured, waived) = (&unit.task.measurement, &mut search.target.waived);
            add_proofs_in_context(
                waived,
                measured.unit.graph.vector_len(),
                &measured.results.proofs,
            );
            let mut job = search.next_search(&unit.task.bounds, budget);
            if job.strategy == Strategy::Default && is_hunted(build, unit.task, search) {
                job.hunt = build.settings.search.budget / HUNT_SHARE;
            }
            Some((&search.target, job, &search.findings))
        });
        let (name, runner) = (&self.analysis.build.krate.name, &self.worker.runner);
        let replies =
            progress::in_parallel("Searching", name, jobs.collect(), |(target, job, known)| {
                runner.search(target, &job, known)
            })?;
        let locate = Locate(self.analysis, self.worker);
        for (unit, reply) in wanted.into_iter().zip(replies) {
            let search = unit.search.as_mut().expect("it was searched");
            search.absorb(reply, &mut unit.task.measurement.results, locate);
            unit.task.update_bounds();
        }
        Ok(())
    }

    fn prove(&mut self) -> Result<()> {
        let tasks = (self.units.iter_mut())
            .map(|unit| (&mut *unit.task, unit.search.as_ref().map(|it| it.calls)));
        let suggestions = proving::prove(self.analysis, tasks.collect())?;
        for (unit, inputs) in self.units.iter_mut().zip(suggestions) {
            if let Some(search) = &mut unit.search {
                search.suggest(inputs);
            }
        }
        Ok(())
    }
}
