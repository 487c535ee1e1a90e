//! Runs the stages on each build: search and proofs, then the kill search for mutants.

mod direct_faults;
mod expressions;
mod findings;
mod foreign_panics;
mod proving;
mod side_by_side;
mod stages;
mod task;
#[cfg(test)]
mod tests;

use std::rc::Rc;

use anyhow::Result;
use itertools::Itertools;

use crate::analysis::Analysis;
use crate::config::settings::SearchSettings;
use crate::history::History;
use crate::measurement::Measurement;
use crate::mutants::{self, MutantResults};
use crate::project::{Project, UnitId};
use crate::recording::Recording;
use task::Task;

pub use findings::add_findings_of_search;

/// All that was learnt of the selected units of one build.
pub struct Measured<'a> {
    pub analysis: Rc<Analysis<'a>>,
    pub measurements: Vec<Measurement<'a>>,
    /// Under `--mutants`, for each function in source order.
    pub mutants: Vec<(UnitId, MutantResults)>,
}

/// What the measurements are for.
#[derive(Clone, Copy)]
pub enum Aim<'a> {
    /// An input for each path that can be found.
    Inputs,
    /// The verdict on the crate's own tests, with hints where they fail. The function says whether
    /// the baseline allows a unit's gaps.
    Verdict(&'a (dyn Fn(&Measurement) -> bool + Sync)),
}

/// `recording` is what the crate's own tests did, if they are to be judged.
pub fn run<'a>(
    project: &'a Project,
    recording: Option<&Recording>,
    aim: Aim,
) -> Result<Vec<Measured<'a>>> {
    let analyses = Analysis::all(project).collect_vec();
    let of_bodies = side_by_side::measure_all(project, &analyses, recording, aim)?;
    let finish = |(analysis, mut measurements): (Rc<Analysis<'a>>, Vec<_>)| {
        expressions::measure(&analysis, &mut measurements, recording, aim)?;
        Ok(Measured {
            mutants: mutants::search(&analysis, &measurements)?,
            measurements,
            analysis,
        })
    };
    analyses.into_iter().zip(of_bodies).map(finish).collect()
}

/// Searches and proves each selected unit, or recalls what an earlier run found.
pub fn measure<'a>(
    analysis: &Analysis<'a>,
    recording: Option<&Recording>,
    aim: Aim,
) -> Result<Vec<Measurement<'a>>> {
    let mut measurements = unmeasured(analysis, recording);
    complete(analysis, &mut measurements, aim)?;
    Ok(measurements)
}

/// One for each selected unit, with only what the tests did.
fn unmeasured<'a>(analysis: &Analysis<'a>, recording: Option<&Recording>) -> Vec<Measurement<'a>> {
    let Analysis {
        build, under_test, ..
    } = *analysis;
    let new = |unit| Measurement::new(build, unit, recording.map(|it| it.of(under_test, unit)));
    build.selected_units().map(new).collect()
}

/// Fills in the results of `measurements`, which are of the build of `analysis`.
fn complete<'a>(
    analysis: &Analysis<'a>,
    measurements: &mut [Measurement<'a>],
    aim: Aim,
) -> Result<()> {
    complete_with(analysis, measurements, aim, &analysis.build.settings.search)
}

fn complete_with<'a: 'm, 'm>(
    analysis: &Analysis<'a>,
    measurements: impl IntoIterator<Item = &'m mut Measurement<'a>>,
    aim: Aim,
    settings: &SearchSettings,
) -> Result<()> {
    // The kill search starts from the inputs of every path.
    let aim = if analysis.build.settings.mutants {
        Aim::Inputs
    } else {
        aim
    };
    let history = History::open(analysis)?;
    let mut tasks = Vec::new();
    for measurement in measurements {
        if !measurement.is_fully_tested() && measurement.results.refusal.is_none() {
            let earlier = history.recall(measurement, matches!(aim, Aim::Verdict(_)))?;
            let exhausted_at = history.exhausted_at(measurement);
            tasks.push(Task {
                exhausted_at,
                ..Task::new(measurement, earlier)
            });
        }
    }
    proving::confirm_earlier(analysis, &mut tasks, aim)?;
    // The verdict on tests needs only their paths and the proofs, so those come before any search.
    let tested = tasks
        .iter_mut()
        .filter(|task| task.measurement.tested.is_some());
    proving::prove(analysis, tested.map(|task| (task, None)).collect())?;
    let mut searched = tasks
        .iter_mut()
        .filter(|task| task.needs_search(aim))
        .collect_vec();
    if !searched.is_empty() {
        stages::run(analysis, &mut searched, settings)?;
        direct_faults::rule_out(analysis, &mut searched)?;
    }
    tasks.retain(|task| task.has_news);
    proving::note_code(analysis, tasks.iter_mut())?;
    (tasks.iter()).try_for_each(|task| history.keep(task.measurement, &task.setbacks))
}
