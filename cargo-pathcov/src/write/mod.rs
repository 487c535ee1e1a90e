//! Writes ordinary tests that close the gaps in a crate's own.
//!
//! [`inputs`] gathers what the search found, and [`cases`] makes a possible test of each.
//! [`rehearsal`] compiles and runs them all in a mirror, which shows every path that each takes.
//! [`choice`] picks the fewest, [`layout`] makes text of them and [`lints`] checks it. Only then
//! does [`change`] touch a file, and [`confirmation`] has the last word.

mod cases;
mod change;
mod choice;
mod conditions;
mod confirmation;
mod home;
mod inputs;
mod killers;
mod label;
mod layout;
mod lints;
mod rehearsal;
mod summary;

use std::collections::BTreeSet;
use std::rc::Rc;

use anyhow::{Result, bail};
use pathcov::basis::Basis;
use pathcov::job::PathVector;
use pathcov_flow::graph::Region;
use pathcov_flow::source::FunctionId;
use pathcov_report::Place;

use crate::failure::Failure;
use crate::measure::{self, Measurement};
use crate::project::{Member, Project};
use change::Change;
use conditions::Needs;
use confirmation::Verdict;
use home::Home;
use killers::{Goals, Score};
use label::Label;
use layout::Layout;

pub use home::MODULE;
pub use summary::Summary;

/// One unit, and how far its tests are from all that they could reach.
struct Gap {
    name: String,
    place: Place,
    /// The paths of the existing tests.
    tested: Basis,
    /// The rank of those and of the inputs that the search found.
    known: usize,
    /// The bound, less what is waived.
    goal: usize,
    /// Why it cannot be searched, if so.
    refusal: Option<String>,
    /// Why some of its inputs did not become tests.
    obstacles: BTreeSet<String>,
}

/// A test that could be written.
struct Case {
    /// The index of the gap that it was made for, unless it was made for mutants.
    gap: Option<usize>,
    home: Rc<Home>,
    label: Label,
    needs: Needs,
    /// Its `cfg` attributes: those of `needs` that the rehearsal left.
    guards: Vec<String>,
    /// The lints that it must allow.
    allowed: BTreeSet<String>,
    should_panic: Option<String>,
    body: Vec<String>,
    /// The paths that it took in the rehearsal, by the index of the gap.
    paths: Vec<(usize, Vec<PathVector>)>,
    /// Likewise, what it does for the [`Goals`].
    goals: Vec<(usize, Vec<PathVector>)>,
    /// Why it must not be written.
    fault: Option<String>,
}

/// What one pass over a project wrote, or would write.
pub struct Pass {
    gaps: Vec<Gap>,
    /// For each of `gaps`, the rank with the new tests.
    reached: Vec<usize>,
    score: Score,
    changes: Vec<Change>,
    /// The tests that failed once they were in place, each with the reason.
    taken_back: Vec<(String, String)>,
}

/// Closes what gaps it can. Under `is_dry_run` it stops short of the user's files.
/// `arguments` go to the test harness.
pub fn pass(project: &Project, arguments: &[String], is_dry_run: bool) -> Result<Pass> {
    let (mut gaps, mut cases) = (Vec::new(), Vec::new());
    let mut goals = Goals::default();
    for member in &project.members {
        let measurements = measure::measure(project, member)?;
        gaps.extend((measurements.iter()).map(|found| Gap::measured(project, member, found)));
        cases.extend(inputs::cases(project, member, &measurements, &mut gaps)?);
        killers::add(project, member, &measurements, &mut goals, &mut cases)?;
        gaps.extend((member.refused.iter()).map(|&id| Gap::refused(project, member, id)));
    }
    rehearsal::run(project, &gaps, &mut cases)?;

    let mut taken_back = Vec::new();
    let mut layout = Layout::default();
    // Each turn that does not end the loop rules out a case or allows a lint.
    let (chosen, changes) = loop {
        let chosen = choice::fewest(&gaps, &goals.met, &cases);
        let blocks = layout.blocks(&cases, &chosen)?;
        if !lints::pass(project, &blocks, &mut cases, &mut layout)? {
            continue;
        }
        let changes = change::plan(project.workspace, &blocks)?;
        if is_dry_run || changes.is_empty() {
            break (chosen, changes);
        }
        change::apply(&changes)?;
        let verdict = confirmation::run(project.workspace, &blocks, arguments);
        if !matches!(verdict, Ok(Verdict::Passed)) {
            change::take_back(&changes)?;
        }
        match verdict? {
            Verdict::Passed => break (chosen, changes),
            Verdict::Failed(failures) => {
                for (case, name, reason) in failures {
                    cases[case].fault = Some(format!("a test fails under `cargo test`: {reason}"));
                    taken_back.push((name, reason));
                }
            }
            Verdict::Broken(output) => {
                anstream::eprint!("{output}");
                bail!(Failure::Crate(
                    "`cargo test` fails with the new tests, so they were taken back".into()
                ));
            }
        }
    };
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

impl Pass {
    /// Its changes, as `git apply` reads them in the workspace's root.
    pub fn diff(&self) -> String {
        self.changes.iter().map(Change::diff).collect()
    }

    /// Whether a hunt that starts from the new tests might choose more.
    pub fn may_kill_more(&self) -> bool {
        self.score.mutants > 0 && !self.changes.is_empty()
    }

    /// The units in which a search that starts from the new tests might find more.
    pub fn worth_another_look(&self) -> BTreeSet<String> {
        let gaps = self.gaps.iter().zip(&self.reached);
        gaps.filter(|&(gap, &reached)| reached < gap.goal && gap.refusal.is_none())
            .filter(|_| !self.changes.is_empty())
            .map(|(gap, _)| gap.name.clone())
            .collect()
    }
}

impl Gap {
    fn measured(project: &Project, member: &Member, measurement: &Measurement) -> Gap {
        let (unit, account) = (measurement.unit, measurement.account());
        let mut tested = Basis::new(unit.graph.columns());
        for (_, vector) in measurement.tested.iter().flat_map(|tested| &tested.basis) {
            tested.insert(vector);
        }
        let refusal = measurement.found.refusal.as_ref();
        Gap {
            name: unit.name.clone(),
            place: place(project, member, unit.function, unit.region),
            tested,
            known: account.rank,
            goal: (account.bound - account.waived).max(1),
            refusal: refusal.map(|(reason, remedy)| format!("{reason}; {remedy}")),
            obstacles: BTreeSet::new(),
        }
    }

    fn refused(project: &Project, member: &Member, id: FunctionId) -> Gap {
        let function = &member.subject.krate.functions[id.0];
        let refusal = &member.survey.refused[&id];
        Gap {
            name: function.name.clone(),
            place: place(project, member, id, function.region),
            tested: Basis::new(1),
            known: 0,
            goal: 1,
            refusal: Some(format!("{}; {}", refusal.reason, refusal.remedy)),
            obstacles: BTreeSet::new(),
        }
    }
}

fn place(project: &Project, member: &Member, function: FunctionId, region: Region) -> Place {
    let krate = &member.subject.krate;
    let path = &krate.files[krate.functions[function.0].file.0].path;
    let file = project.workspace.relative(path);
    Place {
        file,
        line: region.line,
        column: region.column,
    }
}

/// Whether `cargo test` runs the `#[test]`s of this build.
fn has_harness(member: &Member) -> bool {
    let flags = &member.subject.record.invocation.flags;
    flags.iter().any(|(flag, _)| flag == "--test")
}
