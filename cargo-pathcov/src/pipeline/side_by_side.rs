//! Measures the crates of a workspace on several threads.
//!
//! A syntax tree cannot leave the thread that parsed it. So each further thread reads the crates that
//! it takes again, and hands back only their [`Results`].

use std::rc::Rc;
use std::sync::Mutex;

use anyhow::Result;
use itertools::Itertools;

use super::{Aim, measure, unmeasured};
use crate::analysis::Analysis;
use crate::measurement::{Measurement, Results};
use crate::project::{CrateBuild, CrateUnderTest, Excerpt, Project};
use crate::recording::Recording;

/// For each build of one crate, those of its selected units.
type CrateResults = Vec<Vec<Results>>;

/// The measurements of each of `analyses`, which are all those of `project`.
pub fn measure_all<'a>(
    project: &'a Project,
    analyses: &[Rc<Analysis<'a>>],
    recording: Option<&Recording>,
    aim: Aim,
) -> Result<Vec<Vec<Measurement<'a>>>> {
    let of_crate = |at: usize| {
        let is_its = move |it: &&Rc<Analysis>| std::ptr::eq(it.under_test, &project.crates[at]);
        analyses.iter().filter(is_its)
    };
    let unknown = project.crates.iter().positions(is_unknown).collect_vec();
    let threads = rayon::current_num_threads().min(unknown.len());
    let shared = unknown.iter().filter(|_| threads > 1);
    let queue = Mutex::new(
        shared
            .map(|&at| (at, project.excerpt(at)))
            .collect_vec()
            .into_iter(),
    );
    let next = || queue.lock().expect("no panic while it is locked").next();
    let drain = |measure: &dyn Fn(usize, Excerpt) -> Result<Option<CrateResults>>| {
        let measured = std::iter::from_fn(next).map(|(at, it)| Ok((at, measure(at, it)?)));
        let measured: Result<Vec<_>> = measured.collect();
        // After an error, the other threads take no more.
        while next().is_some() {}
        measured
    };
    let mut known = vec![None; project.crates.len()];
    std::thread::scope(|scope| {
        let spawn = |_| {
            let thread = crate::os::deep_thread();
            thread.spawn_scoped(scope, || drain(&|_, it| measure_again(it, recording, aim)))
        };
        let others: Vec<_> = (1..threads).map(spawn).try_collect()?;
        let own = drain(&|at, _| results_of(of_crate(at).cloned(), recording, aim).map(Some));
        let joined = others.into_iter().map(|it| it.join());
        let joined = joined.map(|it| it.unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        for measured in joined.chain([own]) {
            (measured?.into_iter()).for_each(|(at, results)| known[at] = results);
        }
        anyhow::Ok(())
    })?;

    let mut all = Vec::new();
    for (at, known) in known.into_iter().enumerate() {
        let mut known = known.into_iter().flatten();
        for analysis in of_crate(at) {
            all.push(match known.next() {
                Some(results) => with_results(unmeasured(analysis, recording), results),
                None => measure(analysis, recording, aim)?,
            });
            if !is_measured(analysis.build) {
                analysis.build.cache.entry(MEASURED, &()).store(&())?;
            }
        }
    }
    Ok(all)
}

/// Marks the cache of a build, which an edit empties.
const MEASURED: &str = "measured";

fn is_measured(build: &CrateBuild) -> bool {
    build.cache.entry(MEASURED, &()).load::<()>().is_some()
}

/// For any other, reading it again would take longer than recalling its results.
fn is_unknown(under_test: &CrateUnderTest) -> bool {
    under_test.builds().any(|build| {
        !build.selected.units.is_empty() && (build.settings.fresh || !is_measured(build))
    })
}

/// `None`: its files have changed since the project was read.
fn measure_again(
    excerpt: Excerpt,
    recording: Option<&Recording>,
    aim: Aim,
) -> Result<Option<CrateResults>> {
    let project = excerpt.read()?;
    let measure = |project: Project| results_of(Analysis::all(&project), recording, aim);
    project.map(measure).transpose()
}

fn results_of<'a>(
    analyses: impl Iterator<Item = Rc<Analysis<'a>>>,
    recording: Option<&Recording>,
    aim: Aim,
) -> Result<CrateResults> {
    let measured = analyses.map(|analysis| measure(&analysis, recording, aim));
    (measured.map_ok(|all| all.into_iter().map(|it| it.results).collect())).collect()
}

fn with_results(mut measurements: Vec<Measurement>, results: Vec<Results>) -> Vec<Measurement> {
    let pairs = measurements.iter_mut().zip_eq(results);
    pairs.for_each(|(measurement, results)| measurement.results = results);
    measurements
}
