//! Compiles trials in as few builds as keep them from disturbing each other, and reads the IR.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use itertools::Itertools;
use pathcov_drivers::Planner;
use pathcov_flow::source::FunctionId;
use pathcov_solver::Module;
use rayon::prelude::*;

use super::trial::{Markers, Ruling, Trial};
use crate::build::{Complaint, Subject};
use crate::files;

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
    // A loop's count becomes a formula whatever that costs, so that two counts can cancel.
    "-Cllvm-args=-replexitval=always",
    "-Cllvm-args=-scev-cheap-expansion-budget=1000",
    // Callees of up to 600 instructions are inlined, on unwinding paths too, where the frame drops.
    // Costs are scaled up until the bonus for a callee's only call is nothing, since other trials
    // in the build decide whether a call is the only one.
    "-Cllvm-args=-inline-instr-cost=10000",
    "-Cllvm-args=-inline-call-penalty=50000",
    "-Cllvm-args=-inline-threshold=6000000",
    "-Cllvm-args=-inline-cold-callsite-threshold=6000000",
    "-Cllvm-args=-locally-hot-callsite-threshold=6000000",
];

/// Bounds the memory that one build takes.
const TRIALS_PER_BUILD: usize = 1_000;

/// A ruling on each of `trials`, from the cache where it has one.
pub fn rule_on(subject: &Subject, planner: &Planner, trials: &[&Trial]) -> Result<Vec<Ruling>> {
    // Failures are kept too, so that an unchanged crate needs no proof build.
    let slot = |trial: &&Trial| {
        let key = (
            &subject.fingerprint,
            trial.site.identity(),
            &trial.relations,
            trial.conflicts,
        );
        subject
            .cache
            .join(format!("ruling-{}", files::hash_of(&key)))
    };
    let slots: Vec<_> = trials.iter().map(slot).collect();
    let mut rulings: Vec<_> = slots.iter().map(|slot| files::load_cached(slot)).collect();
    let missing = (0..trials.len()).filter(|&index| rulings[index].is_none());
    let mut pending = batches(planner, trials, missing);
    while let Some(mut batch) = pending.pop() {
        let members: Vec<_> = batch.iter().map(|&index| trials[index]).collect();
        let found = match build(subject, &members)? {
            Ok(found) => found,
            Err(message) if is_alone(&members) || build(subject, &[])?.is_err() => {
                let rejected = |member| (member, Ruling::Rejected(message.clone()));
                (0..batch.len()).map(rejected).collect()
            }
            // Halving finds the unit to blame, so that it costs no other its proofs.
            Err(_) => {
                pending.push(batch.split_off(batch.len() / 2));
                BTreeMap::new()
            }
        };
        for (member, ruling) in found {
            files::store_cached(&slots[batch[member]], &ruling)?;
            rulings[batch[member]] = Some(ruling);
        }
        batch.retain(|&index| rulings[index].is_none());
        pending.extend((!batch.is_empty()).then_some(batch));
    }
    Ok(rulings.into_iter().flatten().collect())
}

fn is_alone(trials: &[&Trial]) -> bool {
    trials.iter().map(|trial| &trial.site.unit.name).all_equal()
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

/// Rules on all `trials`, or else on those that rustc rejects. An error is one that cannot be
/// traced to a trial.
fn build(subject: &Subject, trials: &[&Trial]) -> Result<Result<BTreeMap<usize, Ruling>, String>> {
    let (mut edits, mut authors) = (Vec::new(), Vec::new());
    for (number, trial) in trials.iter().enumerate() {
        let file = trial.site.function.file;
        edits.extend(trial.edits(number).into_iter().map(|edit| (file, edit)));
        authors.resize(edits.len(), number);
    }
    let mut folder = tempfile::tempdir_in(&subject.cache)?;
    folder.disable_cleanup(std::env::var_os("PATHCOV_KEEP_MIRRORS").is_some());
    let output = folder.path().join("proof.ll");
    if let Err(complaints) = subject.compile("proof", &edits, FLAGS, &output)? {
        let mut rejected = BTreeMap::new();
        for complaint in complaints.iter().rev() {
            let blamed = culprit(complaint, trials, &authors).map(|at| &trials[at].site.unit.name);
            for number in trials
                .iter()
                .positions(|trial| Some(&trial.site.unit.name) == blamed)
            {
                rejected.insert(number, Ruling::Rejected(complaint.message.clone()));
            }
        }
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

/// The trial that wrote the code complained of, or else one about the function that it is in.
fn culprit(complaint: &Complaint, trials: &[&Trial], authors: &[usize]) -> Option<usize> {
    let author = (complaint.places.iter()).find_map(|&(_, _, edit)| authors.get(edit?).copied());
    author.or_else(|| {
        let &(file, offset, _) = complaint.places.first()?;
        trials.iter().position(|Trial { site, .. }| {
            site.function.file == file && site.function.range.contains(&offset)
        })
    })
}
