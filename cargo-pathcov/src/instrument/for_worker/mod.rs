//! Builds a worker: the crate as an executable, with probes, sensors, drivers and a new `main`.

mod draft;
mod executable;
mod places;

use std::collections::BTreeMap;

use anyhow::Result;
use pathcov_drivers::{Calls, Plan, Planner};
use pathcov_flow::edit::Edit;
use pathcov_flow::lower::Refusal;
use pathcov_flow::source::{FileId, FunctionId};

use super::{Concessions, unprobed};
use crate::files;
use crate::mutants::Catalogue;
use crate::progress::Stage;
use crate::project::Member;
use crate::run::Worker;
use draft::Framed;
use executable::Executable;
use places::Places;

/// A worker, and how it calls each function that it was built for.
pub struct Built {
    pub worker: Worker,
    pub places: Places,
    pub calls: BTreeMap<FunctionId, Result<Calls, Refusal>>,
    /// What had to be given up for it to compile.
    pub concessions: Concessions,
    /// There is no worker, perhaps for want of a linker or a library. Such a result is not cached.
    pub has_failed: bool,
}

/// The drivers and the edits that rustc accepted, or else its error.
type Settled = Result<(Plan, Vec<(FileId, Edit)>), String>;

/// Every function gets probes and sensors, whichever are `targets`, so that a function's search
/// is the same under any filter. Only what the drivers reach is optimised and linked.
pub fn build(member: &Member, planner: &Planner, targets: &[FunctionId]) -> Result<Built> {
    let _stage = Stage::start("Probing", &member.subject.krate.name);
    let executable = Executable::for_search(&member.subject);
    let mut concessions: Concessions =
        files::load_cached(&executable.concessions_file()).unwrap_or_default();
    let draft = |concessions: &Concessions| {
        let plan = planner.plan(targets, &concessions.rejected);
        (
            draft::of(member, &plan, concessions, Framed::Deciding),
            plan,
        )
    };
    let settled = concessions.settle(&member.subject.krate, draft, |it| executable.compile(it))?;
    finish(member, targets, executable, concessions, settled)
}

/// A second worker, which has the mutants of `catalogue` too.
pub fn build_mutated(
    member: &Member,
    planner: &Planner,
    targets: &[FunctionId],
    catalogue: &Catalogue,
) -> Result<Built> {
    let krate = &member.subject.krate;
    let _stage = Stage::start("Mutating", &krate.name);
    let executable = Executable::for_mutants(&member.subject, catalogue);
    let unmutated = |concessions: &Concessions| {
        let plan = planner.plan(targets, &concessions.rejected);
        (draft::of(member, &plan, concessions, Framed::All), plan)
    };
    let mut concessions = match files::load_cached(&executable.concessions_file()) {
        Some(concessions) => concessions,
        None => {
            // Once all else is known to compile, whatever rustc rejects is the fault of a mutant.
            let mut concessions = Concessions::default();
            _ = concessions.settle(krate, unmutated, |edits| executable.check(edits))?;
            concessions
        }
    };
    let mutated = |concessions: &Concessions| {
        let (mut draft, plan) = unmutated(concessions);
        concessions.add_mutants(krate, catalogue, &mut draft);
        (draft, plan)
    };
    let settled = concessions.settle(krate, mutated, |edits| executable.compile(edits))?;
    finish(member, targets, executable, concessions, settled)
}

fn finish(
    member: &Member,
    targets: &[FunctionId],
    executable: Executable,
    concessions: Concessions,
    settled: Settled,
) -> Result<Built> {
    let has_failed = settled.is_err();
    let (calls, edits) = match settled {
        Ok((plan, edits)) => {
            files::store_cached(&executable.concessions_file(), &concessions)?;
            let probed = |(&function, calls)| match concessions.why_unprobed(function) {
                Some(reason) => Err(unprobed(reason)),
                None => calls,
            };
            (targets.iter().zip(plan.calls).map(probed).collect(), edits)
        }
        Err(error) => {
            let refusal = Refusal {
                reason: format!("the crate cannot be built as a worker: {error}"),
                remedy: "gate on the crate's own tests, with `cargo pathcov test`".into(),
            };
            (vec![Err(refusal); targets.len()], Vec::new())
        }
    };
    let invocation = &member.subject.record.invocation;
    let package = invocation.variable("CARGO_MANIFEST_DIR");
    Ok(Built {
        worker: Worker {
            executable: executable.path,
            directory: package.map_or(invocation.directory.clone(), Into::into),
            environment: invocation.environment.clone(),
            sandboxed: member.settings.search.sandboxed,
        },
        places: Places {
            directory: fs_err::canonicalize(&invocation.directory)?,
            edits,
        },
        calls: targets.iter().copied().zip(calls).collect(),
        concessions,
        has_failed,
    })
}
