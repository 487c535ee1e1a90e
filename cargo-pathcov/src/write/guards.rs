//! Gives each case the `cfg` predicates that it needs, and no other.
//!
//! The source says which predicates a case may depend on. Where other features or another profile
//! would make one false, the case is compiled and run that way, and loses the predicate if it passes.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use anyhow::Result;
use itertools::Itertools;
use pathcov_drivers::test_cfg::Options;

use super::{Case, trial_run};
use crate::project::{CrateBuild, Project};

/// Each costs a build of the crate's tests. The predicates of the fewest cases stay untried.
const MOST_BUILDS: usize = 12;

/// `keys` are those of the units that each case ran.
pub fn choose(project: &Project, cases: &mut [Case], keys: &[BTreeSet<u64>]) -> Result<()> {
    let suspects = cases
        .iter()
        .zip(keys)
        .map(|(case, keys)| case.needs.suspects(keys));
    let suspects = suspects.collect_vec();
    let mut is_needed: HashMap<(usize, &String), bool> = HashMap::new();
    // Code of other features never runs unconfined, so without the sandbox each predicate stays.
    let can_try = |build: &&CrateBuild| build.has_harness() && build.settings.search.sandboxed;
    for build in project.builds().filter(can_try) {
        let own = Options::parse(&build.compilation.cfg);
        let files = build
            .krate
            .files
            .iter()
            .filter_map(|it| it.path.canonicalize().ok());
        let (files, mut opposites) = (files.collect::<BTreeSet<_>>(), HashMap::new());
        let mut trials: BTreeMap<Options, Vec<(usize, &String)>> = BTreeMap::new();
        let is_tried = |it: &Case| it.fault.is_none() && files.contains(&it.point.path);
        for index in cases.iter().positions(is_tried) {
            for predicate in &suspects[index] {
                let opposite = (opposites.entry(predicate))
                    .or_insert_with(|| own.against(predicate, cases[index].needs.features()));
                if let Some(options) = opposite {
                    trials
                        .entry(options.clone())
                        .or_default()
                        .push((index, predicate));
                }
            }
        }
        let widest = trials.into_iter().sorted_by_key(|it| it.1.len()).rev();
        for (options, tried) in widest.take(MOST_BUILDS) {
            let chosen = tried.iter().map(|it| it.0).dedup().collect_vec();
            let runs = trial_run::run_under(build, &options, cases, &chosen)?.into_iter();
            let runs = runs.into_group_map();
            for (index, predicate) in tried {
                *is_needed.entry((index, predicate)).or_default() |= match runs.get(&index) {
                    Some(have_passed) => have_passed.contains(&false),
                    // As with a feature that needs nightly or another dependency.
                    None => cases[index].needs.is_presumed(predicate, &keys[index]),
                };
            }
        }
    }
    for (index, (case, suspects)) in cases.iter_mut().zip(&suspects).enumerate() {
        let needed = suspects
            .iter()
            .filter(|&it| is_needed.get(&(index, it)) != Some(&false));
        case.guards = case.needs.guards(needed.cloned());
    }
    Ok(())
}
