//! Writes ordinary tests that close the gaps in a crate's own.
//!
//! [`inputs`] gathers what the search found, and [`cases`] makes a possible test of each.
//! [`trial_run`] compiles and runs them all in a mirror, which shows every path that each takes.
//! [`guards`] does so again under other `cfg` options. [`choice`] picks the fewest, [`layout`] makes
//! text of them and [`lints`] checks it. Only then does [`change`] touch a file, and [`confined_run`]
//! and [`confirmation`] run the result.
//! [`refresh`] uses the same steps to replace the tests that a change has made wrong.

mod cargo_test;
mod cases;
mod change;
mod checksum;
mod choice;
pub mod confined_run;
mod confirmation;
mod expressions;
mod gap;
mod guards;
mod helpers;
mod inputs;
mod insertion;
mod killers;
mod label;
mod layout;
mod lints;
mod refresh;
mod rustfmt;
mod summary;
mod trial_run;

use std::collections::{BTreeMap, BTreeSet, HashSet};

use anyhow::{Result, bail};
use itertools::Itertools;
use pathcov::basis::Basis;

use crate::analysis::Analysis;
use crate::failure::Failure;
use crate::pipeline::{self, Aim};
use crate::project::{Project, UnitId};
use crate::recording::Recording;
use cases::Case;
use change::Change;
use confirmation::{Confirmation, FailedTest};
use gap::Gap;
use killers::{Goals, Score};
use layout::{Block, Layout};

pub use refresh::{Refresh, has_written_tests};
pub use summary::Summary;

/// What one pass over a project wrote, or would write.
pub struct Pass {
    gaps: Vec<Gap>,
    /// For each of `gaps`, the rank with the new tests.
    reached: Vec<usize>,
    score: Score,
    changes: Vec<Change>,
    taken_back: Vec<FailedTest>,
}

pub struct Request<'a> {
    /// For the test harness.
    pub arguments: &'a [String],
    /// Stop short of the user's files.
    pub is_dry_run: bool,
}

/// A function with no decision needs a test of its own only if the crate's users can call it.
pub fn leave_out_private(project: &mut Project) -> Result<()> {
    let mut private = Vec::new();
    for analysis in Analysis::all(project) {
        let (build, mut ids) = (analysis.build, HashSet::new());
        for unit in build.selected_units().filter(|it| gap::is_extra(build, it)) {
            ids.extend((!analysis.planner()?.is_public(unit.function)).then(|| UnitId::of(unit)));
        }
        private.push(ids);
    }
    for (build, private) in project.builds_mut().zip(private) {
        let selected = &mut build.selected;
        selected.units.retain(|id| !private.contains(id));
        if build.settings.mutants {
            let in_order = build
                .units
                .measured
                .iter()
                .filter(|id| private.contains(id));
            selected.branchless.extend(in_order);
        }
    }
    Ok(())
}

/// Closes what gaps it can.
pub fn pass(project: &Project, recording: Option<&Recording>, request: &Request) -> Result<Pass> {
    let (mut gaps, mut cases) = (Vec::new(), Vec::new());
    let mut goals = Goals::default();
    for measured in &pipeline::run(project, recording, Aim::Inputs)? {
        let build = measured.analysis.build;
        gaps.extend((measured.measurements.iter()).map(|it| Gap::measured(project, build, it)));
        let of_expressions =
            (measured.measurements.iter()).map(|it| expressions::gaps(project, build, it));
        let (with_units, without): (Vec<_>, Vec<_>) = of_expressions.unzip();
        gaps.extend(with_units.into_iter().flatten());
        cases.extend(inputs::cases(measured, &mut gaps, &mut goals)?);
        killers::add(measured, &mut goals, &mut cases)?;
        gaps.extend(without.into_iter().flatten());
        gaps.extend((build.selected.refused.iter()).map(|&id| Gap::refused(project, build, id)));
    }
    try_out(project, &gaps, &mut cases)?;

    let Inserted {
        names,
        changes,
        taken_back,
    } = insert(project, &gaps, &goals.met, &mut cases, request)?;
    let chosen: Vec<usize> = names.into_keys().collect();
    let reached = choice::ranks(&gaps, &cases, &chosen);
    let score = goals.score(&cases, &chosen);
    for case in cases {
        if let Some(gap) = case.gap {
            gaps[gap].obstacles.extend(case.fault);
        }
    }
    Ok(Pass {
        gaps,
        reached,
        score,
        changes,
        taken_back,
    })
}

/// Fills in each case's `paths` and `guards`, or its `fault`.
fn try_out(project: &Project, gaps: &[Gap], cases: &mut [Case]) -> Result<()> {
    let keys = trial_run::run(project, gaps, cases)?;
    guards::choose(project, cases, &keys)?;
    for (case, keys) in cases.iter_mut().zip(&keys) {
        if case.needs.shares_state(keys) {
            case.isolate();
        }
    }
    Ok(())
}

struct Inserted {
    /// Of the tests, by the index of their case.
    names: BTreeMap<usize, String>,
    changes: Vec<Change>,
    taken_back: Vec<FailedTest>,
}

/// Writes the fewest of `cases`, which have had their trial run, that do for `gaps` and `goals` what all would.
fn insert(
    project: &Project,
    gaps: &[Gap],
    goals: &[Basis],
    cases: &mut [Case],
    request: &Request,
) -> Result<Inserted> {
    let mut taken_back = Vec::new();
    let mut layout = Layout::default();
    // Each turn that does not end the loop rules out a case, splits a test, has one carry its helpers, or allows a lint.
    loop {
        let blocks = layout.blocks(cases, &choice::fewest(gaps, goals, cases))?;
        if !lints::pass(project, &blocks, cases, &mut layout)? {
            continue;
        }
        let changes = change::plan(project.workspace, &blocks)?;
        let failed = match request.is_dry_run || changes.is_empty() {
            true => Vec::new(),
            false => try_in_place(project, &changes, &blocks, request.arguments)?,
        };
        if failed.is_empty() {
            let names = blocks.iter().flat_map(Block::cases);
            let names = names.map(|(case, name)| (case, name.clone())).collect();
            return Ok(Inserted {
                names,
                changes,
                taken_back,
            });
        }
        let sizes = failed.iter().counts_by(|it| it.name.clone());
        for test in failed {
            let case = &mut cases[test.case];
            // Alone, each case shows whether it is to blame.
            if case.company.take().is_none() || sizes[&test.name] == 1 {
                case.fault = Some(format!("a test {}: {}", test.fault, test.reason));
                taken_back.push(test);
            }
        }
    }
}

/// Makes `changes`, and keeps them only if `cargo test` passes. Gives the new tests that failed.
fn try_in_place(
    project: &Project,
    changes: &[Change],
    blocks: &[Block],
    arguments: &[String],
) -> Result<Vec<FailedTest>> {
    change::apply(changes)?;
    let confirmed = confirmation::run(project, blocks, arguments);
    if !confirmed.as_ref().is_ok_and(Confirmation::has_passed) {
        change::take_back(changes)?;
    }
    match confirmed? {
        Confirmation::Passed | Confirmation::Unnamed => Ok(Vec::new()),
        Confirmation::CutShort => bail!(Failure::Crate(
            "the new tests did not run, so they were taken back: one of the crate's tests ends the \
             process, as `process::exit(0)` does\nhint: `cargo test -- --test-threads=1` stops at it".into()
        )),
        Confirmation::Failed(tests) => Ok(tests),
        Confirmation::Broken(output) => {
            anstream::eprint!("{output}");
            bail!(Failure::Crate(
                "`cargo test` fails with the new tests, so they were taken back".into()
            ))
        }
    }
}

impl Pass {
    /// Its changes, as `git apply` reads them in the workspace's root.
    pub fn diff(&self) -> String {
        self.changes.iter().map(Change::diff).collect()
    }

    /// Whether a kill search that starts from the new tests might choose more.
    pub fn may_kill_more(&self) -> bool {
        self.score.mutants > 0 && !self.changes.is_empty()
    }

    /// The units in which a search that starts from the new tests might find more.
    pub fn worth_another_look(&self) -> BTreeSet<String> {
        let gaps = self.gaps.iter().zip(&self.reached);
        gaps.filter(|&(gap, &reached)| reached < gap.goal && gap.refusal.is_none())
            .filter(|(gap, _)| !gap.is_extra)
            .filter(|_| !self.changes.is_empty())
            .map(|(gap, _)| expressions::body_of(&gap.name).to_owned())
            .collect()
    }
}
