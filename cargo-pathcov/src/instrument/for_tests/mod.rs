//! Instruments a crate for its own tests. This runs in the wrapper.

mod counters;
mod frame;

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::Result;
use itertools::Itertools;
use pathcov_drivers::test_cfg::Options;
use pathcov_flow::RUNTIME;
use pathcov_flow::edit::Edit;
use pathcov_flow::lower::{UNCOLLECTED, Unit};
use pathcov_flow::source::{Crate, FileId, FunctionId};

use super::{EditSet, Fallbacks, Purpose};
use crate::cargo::dep_info::DepInfo;
use crate::cargo::{Compilation, Unprobed, WrapperConfig, WrapperTarget};
use crate::project::{self, CrateBuild, Units};
use crate::rustc::compile;
use crate::rustc::mirror::Mirror;

/// Where the tests record, beside the mirrors.
pub const RECORD_FOLDER: &str = "recorded";

/// Names a unit of one build of a crate in what the tests record.
pub fn key(compilation: &Compilation, unit: &Unit) -> u64 {
    crate::cache::number_of(&(
        compilation.invocation.stem(),
        &unit.name,
        unit.graph.fingerprint(),
    ))
}

/// Compiles the crate with probes, in place of cargo's command, and gives rustc's messages.
/// `None`: it is to be compiled plainly, which also shows the user any error of their own.
pub fn compile(
    compilation: &mut Compilation,
    target: &WrapperTarget,
    config: &WrapperConfig,
    folder: &Path,
    dep_info_path: &Path,
) -> Result<Option<Vec<u8>>> {
    // A bad attribute is reported once the build is over, when the crate is read again.
    let Ok(krate) = project::load_expanded(compilation, target, folder) else {
        return Ok(None);
    };
    let units = Units::new(&krate, &compilation.macros(&krate), &target.functions);
    let invocation = &compilation.invocation;
    // Such a build runs inside the compiler, never in a test.
    if units.measured.is_empty() || invocation.value("--crate-type") == Some("proc-macro") {
        return Ok(None);
    }
    let mut fallbacks = Fallbacks::default();
    if !compilation.is_test() {
        config
            .const_callees
            .iter()
            .for_each(|path| fallbacks.const_fns.keep_named(&krate, path));
    }
    let records = folder.with_file_name(RECORD_FOLDER);
    let make_edits =
        |fallbacks: &Fallbacks| (probes(compilation, &krate, &units, fallbacks, &records), ());
    // Probes make small functions look large, and most of their cost would be lost inlining.
    let flags: &[&str] = match invocation.codegen_option("opt-level") {
        Some("2" | "3") => &["-Cllvm-args=-inline-threshold=1000"],
        _ => &[],
    };
    let compiled = fallbacks.compile(&krate, make_edits, |edits| {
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
    let failure = compiled
        .as_ref()
        .err()
        .map(|error| Unprobed::CrateRejected(error.clone()));
    for (index, function) in krate.functions.iter().enumerate() {
        let reason = failure
            .as_ref()
            .or(fallbacks.why_unprobed(FunctionId(index)));
        compilation
            .unprobed
            .extend(reason.map(|reason| (function.name.clone(), reason.clone())));
    }
    Ok(compiled.ok().map(|((), output)| output.stderr))
}

/// Builds the crate's unit tests as `executable`, with probes and with the `added` edits. Gives
/// rustc's message for each of those that it rejected, by its index; `Err` if nothing would do.
/// Under other `cfg` `options` than its own, it gets no probes.
pub fn build_with(
    build: &CrateBuild,
    options: Option<&Options>,
    added: &[(FileId, Edit)],
    executable: &Path,
) -> Result<Result<BTreeMap<usize, String>, String>> {
    let krate = &build.krate;
    let mut messages = BTreeMap::new();
    let make_edits = |fallbacks: &Fallbacks| {
        let mut all = EditSet::keeping_columns();
        for (index, (file, edit)) in added.iter().enumerate() {
            let (key, mut edit) = (index.to_string(), edit.clone());
            // An empty edit keeps the indices of the others.
            if fallbacks.rejected.contains(&key) {
                edit.before.clear();
            }
            all.add(Purpose::Snippet(key), *file, [edit]);
        }
        if options.is_some() {
            return (all, ());
        }
        let probes = probes(
            &build.compilation,
            krate,
            &build.units,
            fallbacks,
            Path::new(""),
        );
        for ((file, edit), purpose) in probes.edits.into_iter().zip(probes.purposes) {
            all.add(purpose, file, [edit]);
        }
        (all, ())
    };
    let compiled = Fallbacks::default().compile(krate, make_edits, |edits| {
        let compiled = match options {
            Some(options) => build.compile_tests_under(options, edits, executable)?,
            None => build.compile("added", edits, &["--test"], executable)?,
        };
        for diagnostic in compiled.as_ref().err().into_iter().flatten() {
            if let Some(index) = diagnostic.edits().find(|&index| index < added.len()) {
                messages.entry(index).or_insert(diagnostic.message.clone());
            }
        }
        Ok(compiled)
    })?;
    Ok(compiled.map(|_| messages))
}

fn probes(
    compilation: &Compilation,
    krate: &Crate,
    units: &Units,
    fallbacks: &Fallbacks,
    records: &Path,
) -> EditSet {
    let mut edit_set = EditSet::keeping_columns();
    let usual = format!("{RUNTIME}::probe::");
    let helpers = match compilation.invocation.codegen_option("opt-level") {
        None | Some("0") => format!("{RUNTIME}::outlined::"),
        Some(_) => usual.clone(),
    };
    for (id, bodies) in &units.each(&units.measured).chunk_by(|unit| unit.function) {
        if fallbacks.why_unprobed(id).is_some() {
            continue;
        }
        let function = &krate.functions[id.0];
        let frame_of = |unit: &Unit| {
            frame::frame(
                key(compilation, unit),
                &unit.graph,
                &unit.in_domain(function),
                records,
                compilation.invocation.value("--crate-type") == Some("bin"),
            )
        };
        for unit in bodies {
            let mut frame = frame_of(unit);
            if function.options.has_attribute {
                frame += &format!(".{UNCOLLECTED}({})", unit.site());
            }
            let expressions = units.of_expressions(unit).map(|it| (it, frame_of(it)));
            let probes = unit.probes_with(&frame, expressions).into_iter();
            let probes = probes.map(|it| it.substituting(&usual, &helpers));
            edit_set.add(Purpose::Probes(id), function.file, probes);
        }
        edit_set.add(
            Purpose::Probes(id),
            function.file,
            pathcov_flow::lower::pinned_columns(function),
        );
    }
    edit_set
}
