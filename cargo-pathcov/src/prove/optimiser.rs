//! Compiles trials in as few builds as keep them from disturbing each other, and reads the IR.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use pathcov_drivers::Planner;
use pathcov_flow::source::FunctionId;
use pathcov_solver::Module;
use rayon::prelude::*;

use super::cache::Slot;
use super::trial::{Markers, Ruling, Trial};
use crate::build::{Complaint, Subject};

const FLAGS: &[&str] = &[
    // Unlike an rlib, it has only what the kept addresses reach compiled. Nothing is linked.
    "--crate-type=cdylib",
    "--emit=llvm-ir",
    "-Ccodegen-units=1",
    "-Copt-level=3",
    "-Cpasses=default<O3>",
    // A written `panic!` ends a whole path, which is checked as the frame unwinds.
    "-Cpanic=unwind",
    // These take a static whose writers are not in the build to be constant.
    "-Cllvm-args=-opt-disable=globalopt,ipsccp",
    "-Cllvm-args=-enable-global-analyses=false",
    // These only make the code harder to reason about.
    "-Cno-vectorize-loops",
    "-Cno-vectorize-slp",
    // The pipeline of `-Cpasses` ignores `-Cno-vectorize-loops`, and vectors defeat the solver.
    "-Cllvm-args=-force-vector-width=1",
    "-Cllvm-args=-force-vector-interleave=1",
    "-Cllvm-args=-unroll-runtime=false",
];

/// Bounds the memory that one build takes.
const TRIALS_PER_BUILD: usize = 1_000;

/// A ruling on each of `trials`, from the cache where it has one.
pub fn rule_on(subject: &Subject, planner: &Planner, trials: &[&Trial]) -> Result<Vec<Ruling>> {
    let slots: Vec<_> = trials
        .iter()
        .map(|trial| Slot::new(subject, trial))
        .collect();
    let mut rulings: Vec<_> = slots.iter().map(Slot::read).collect();
    let missing = (0..trials.len()).filter(|&index| rulings[index].is_none());
    for mut batch in batches(planner, trials, missing) {
        while !batch.is_empty() {
            let members: Vec<_> = batch.iter().map(|&index| trials[index]).collect();
            match build(subject, &members)? {
                Ok(found) => {
                    for (member, ruling) in found {
                        slots[batch[member]].write(&ruling)?;
                        rulings[batch[member]] = Some(ruling);
                    }
                }
                // It may not be the trials' doing, so it is not remembered.
                Err(message) => (batch.iter())
                    .for_each(|&index| rulings[index] = Some(Ruling::Rejected(message.clone()))),
            }
            batch.retain(|&index| rulings[index].is_none());
        }
    }
    Ok(rulings.into_iter().flatten().collect())
}

/// Copies share builds freely. Probes in place change the function for its callers too, so they
/// share a build only with others in place that neither call it nor are called by it.
fn batches(
    planner: &Planner,
    trials: &[&Trial],
    indices: impl Iterator<Item = usize>,
) -> Vec<Vec<usize>> {
    #[derive(Default)]
    struct InPlace {
        members: Vec<usize>,
        probed: BTreeSet<FunctionId>,
        reached: BTreeSet<FunctionId>,
    }
    let (copies, in_place): (Vec<_>, Vec<_>) = indices.partition(|&i| trials[i].site.is_copy);
    let mut batches: Vec<InPlace> = Vec::new();
    for index in in_place {
        let function = trials[index].site.unit.function;
        let reached = BTreeSet::from_iter(planner.callees(function).into_iter().chain([function]));
        let fits = |batch: &InPlace| {
            batch.members.len() < TRIALS_PER_BUILD
                && !batch.reached.contains(&function)
                && batch.probed.is_disjoint(&reached)
        };
        let batch = match batches.iter().position(fits) {
            Some(at) => &mut batches[at],
            None => batches.push_mut(InPlace::default()),
        };
        batch.members.push(index);
        batch.probed.insert(function);
        batch.reached.extend(reached);
    }
    let copies = copies.chunks(TRIALS_PER_BUILD).map(<[_]>::to_vec);
    copies
        .chain(batches.into_iter().map(|batch| batch.members))
        .collect()
}

/// Rules on all `trials`, or else on those that rustc rejects. An error is one that no trial is to
/// blame for.
fn build(subject: &Subject, trials: &[&Trial]) -> Result<Result<BTreeMap<usize, Ruling>, String>> {
    let (mut edits, mut authors) = (Vec::new(), Vec::new());
    for (number, trial) in trials.iter().enumerate() {
        let file = trial.site.function.file;
        edits.extend(trial.edits(number).into_iter().map(|edit| (file, edit)));
        authors.resize(edits.len(), number);
    }
    fs_err::create_dir_all(&subject.cache)?;
    let folder = tempfile::tempdir_in(&subject.cache)?;
    let output = folder.path().join("proof.ll");
    if let Err(complaints) = subject.compile("proof", &edits, FLAGS, &output)? {
        let rejected = (complaints.iter().rev()).filter_map(|complaint| {
            let number = culprit(complaint, trials, &authors)?;
            Some((number, Ruling::Rejected(complaint.message.clone())))
        });
        let rejected: BTreeMap<_, _> = rejected.collect();
        return Ok(match complaints.into_iter().next() {
            _ if !rejected.is_empty() => Ok(rejected),
            first => Err(first.map_or("rustc failed".to_owned(), |first| first.message)),
        });
    }
    let text = fs_err::read_to_string(&output)?;
    let module = Module::parse(&text);
    let markers: Vec<_> = (trials.iter().enumerate())
        .map(|(number, trial)| Markers::new(number, trial))
        .collect();
    let rulings = markers.par_iter().map(|markers| markers.judge(&module));
    Ok(Ok(rulings.enumerate().collect()))
}

/// The trial that wrote the code complained of, or whose probes stand in that function.
fn culprit(complaint: &Complaint, trials: &[&Trial], authors: &[usize]) -> Option<usize> {
    complaint.places.iter().find_map(|&(file, offset, edit)| {
        edit.and_then(|edit| authors.get(edit).copied())
            .or_else(|| {
                trials.iter().position(|Trial { site, .. }| {
                    !site.is_copy
                        && site.function.file == file
                        && site.function.range.contains(&offset)
                })
            })
    })
}
