//! Instruments a crate for its own tests. This runs in the wrapper.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::Result;
use itertools::Itertools;
use pathcov_flow::edit::Edit;
use pathcov_flow::lower::Unit;
use pathcov_flow::source::{Crate, FileId, FunctionId};

use super::{Concessions, Draft, Part};
use crate::build::dep_info::DepInfo;
use crate::build::mirror::Mirror;
use crate::build::wrapper::{Plan, Record, Target};
use crate::build::{self, Subject, compile};
use crate::project::survey::Survey;
use crate::recorded;

/// Names a unit of one build of a crate in what the tests record.
pub fn key(record: &Record, unit: &Unit) -> u64 {
    crate::files::number_of(&(
        record.invocation.stem(),
        &unit.name,
        unit.graph.fingerprint(),
    ))
}

/// Compiles the crate with probes, in place of cargo's command, and gives rustc's messages.
/// `None`: it is to be compiled plainly, which also shows the user any error of their own.
pub fn compile(
    record: &mut Record,
    target: &Target,
    plan: &Plan,
    folder: &Path,
    dep_info_path: &Path,
) -> Result<Option<Vec<u8>>> {
    // A bad attribute is reported once the build is over, when the crate is read again.
    let Ok(krate) = build::load(record, target) else {
        return Ok(None);
    };
    let survey = Survey::new(&krate, &record.macros(&krate), target.choice.all_functions);
    let invocation = &record.invocation;
    // Such a build runs inside the compiler, never in a test.
    if survey.measured.is_empty() || invocation.value("--crate-type") == Some("proc-macro") {
        return Ok(None);
    }
    let mut concessions = Concessions::default();
    if !record.is_test() {
        plan.const_callees
            .iter()
            .for_each(|path| concessions.const_fns.keep_named(&krate, path));
    }
    let draft = |concessions: &Concessions| (draft(record, &krate, &survey, concessions), ());
    // Probes make small functions look large, and most of their cost would be lost inlining.
    let flags: &[&str] = match invocation.codegen_option("opt-level") {
        Some("2" | "3") => &["-Cllvm-args=-inline-threshold=1000"],
        _ => &[],
    };
    let settled = concessions.settle(&krate, draft, |edits| {
        let mirror = Mirror::create(folder.join(invocation.stem()), &krate, edits)?;
        let compiled = compile::compile(invocation, &invocation.out_dir(), &mirror, flags)?;
        if compiled.is_ok() {
            // cargo must watch the user's files, not the mirror's.
            let mut dep_info = DepInfo::read(dep_info_path)?;
            dep_info.files = dep_info
                .files
                .iter()
                .map(|file| mirror.original(file))
                .collect();
            dep_info.write(dep_info_path)?;
        }
        Ok(compiled)
    })?;
    let failure = settled
        .as_ref()
        .err()
        .map(|error| format!("the crate does not compile with probes: {error}"));
    for (index, function) in krate.functions.iter().enumerate() {
        let reason = failure
            .as_deref()
            .or(concessions.why_unprobed(FunctionId(index)));
        record
            .unprobed
            .extend(reason.map(|reason| (function.name.clone(), reason.into())));
    }
    Ok(settled.ok().map(|((), output)| output.stderr))
}

/// Builds the crate's unit tests as `executable`, with probes and with the `added` edits. Gives
/// rustc's message for each of those that it rejected, by its index; `Err` if nothing would do.
pub fn build_with(
    subject: &Subject,
    survey: &Survey,
    added: &[(FileId, Edit)],
    executable: &Path,
) -> Result<Result<BTreeMap<usize, String>, String>> {
    let krate = &subject.krate;
    let mut messages = BTreeMap::new();
    let draft = |concessions: &Concessions| {
        let mut all = Draft::default();
        for (index, (file, edit)) in added.iter().enumerate() {
            let (key, mut edit) = (index.to_string(), edit.clone());
            // An empty edit keeps the indices of the others.
            if concessions.rejected.contains(&key) {
                edit.before.clear();
            }
            all.add(Part::Snippet(key), *file, [edit]);
        }
        let probes = draft(&subject.record, krate, survey, concessions);
        for ((file, edit), part) in probes.edits.into_iter().zip(probes.parts) {
            all.add(part, file, [edit]);
        }
        (all, ())
    };
    let settled = Concessions::default().settle(krate, draft, |edits| {
        let compiled = subject.compile("added", edits, &["--test"], executable)?;
        for complaint in compiled.as_ref().err().into_iter().flatten() {
            if let Some(index) = complaint.edits().find(|&index| index < added.len()) {
                messages.entry(index).or_insert(complaint.message.clone());
            }
        }
        Ok(compiled)
    })?;
    Ok(settled.map(|_| messages))
}

fn draft(record: &Record, krate: &Crate, survey: &Survey, concessions: &Concessions) -> Draft {
    let mut draft = Draft::default();
    for (id, units) in &survey
        .measured
        .iter()
        .map(|&unit| &survey.units[unit])
        .chunk_by(|unit| unit.function)
    {
        if concessions.why_unprobed(id).is_some() {
            continue;
        }
        let function = &krate.functions[id.0];
        for unit in units {
            let frame = recorded::frame(key(record, unit), &unit.graph, &unit.in_domain(function));
            draft.add(Part::Probes(id), function.file, unit.probes(&frame));
        }
        draft.add(
            Part::Probes(id),
            function.file,
            pathcov_flow::lower::pinned_columns(function),
        );
    }
    draft
}
