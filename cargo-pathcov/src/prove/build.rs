//! One proof build: compiles obligations together to optimised LLVM IR, and judges each.

use std::collections::{HashMap, HashSet};

use anyhow::Result;
use itertools::Itertools;
use pathcov_drivers::proof::{Placement, Site, functions_with_unsafe};
use pathcov_flow::edit::Edit;
use pathcov_flow::source::{FileId, Tokens};
use pathcov_solver::Module;
use rayon::prelude::*;

use super::erased_build;
use super::failures::Failures;
use super::obligation::{Markers, Obligation, ProofResult, Variation};
use super::soundness::canary::Toolchain;
use super::soundness::{self, Compiled, ProbedBody};
use super::survey::{at_root, survey};
use crate::cache::hash_of;
use crate::project::CrateBuild;
use crate::rustc::Diagnostic;

/// What came of one build.
pub enum Built {
    /// For each obligation. Where rustc rejects some, the others have no result yet.
    Judged(Vec<Option<ProofResult>>),
    /// With this error, which cannot be traced to an obligation.
    Failed(String),
}

/// The changes to the crate's text.
#[derive(Default)]
struct Source {
    edits: Vec<(FileId, Edit)>,
    /// The obligation of each edit.
    authors: Vec<usize>,
    bodies: Vec<ProbedBody>,
}

/// All of `obligations` must be for the same profile, and all or none erased.
pub fn run(
    build: &CrateBuild,
    toolchain: &Toolchain,
    obligations: &[&Obligation],
) -> Result<Built> {
    let markers: Vec<_> = (obligations.iter().enumerate())
        .map(|(number, obligation)| Markers::new(number, obligation))
        .collect();
    let source = Source::new(obligations, &markers);
    let mut scratch = tempfile::tempdir_in(&build.cache.folder)?;
    let is_kept = std::env::var_os("PATHCOV_KEEP_MIRRORS").is_some();
    scratch.disable_cleanup(is_kept);
    let folder = scratch.path();

    let is_varied = |it: &&Obligation| it.variation == Variation::OtherProfile;
    let mut flags = flags(build, obligations.iter().any(is_varied));
    if (obligations.iter()).any(|it| it.site.placement == Placement::Erased) {
        let judged =
            erased_build::run(build, obligations, &markers, &flags, &source.edits, folder)?;
        return Ok(judged.unwrap_or_else(|errors| reject(obligations, &source.authors, &errors)));
    }
    let survey = match survey(build, &flags, folder)? {
        Ok(survey) => survey,
        Err(diagnostics) => return Ok(reject(&[], &[], &diagnostics)),
    };
    let needs_mir = survey.needs_mir() || source.bodies.iter().any(|body| body.has_stand_ins);
    flags.extend([soundness::no_inlining_flag(folder), "--emit=llvm-ir".into()]);
    flags.extend(needs_mir.then(|| "--emit=mir".into()));
    let flags: Vec<_> = flags.iter().map(String::as_str).collect();
    let output = folder.join("unoptimised.ll");
    let namesakes = needs_mir.then(|| at_root(build, build.declared().namesakes([].into_iter())));
    let edits = [&source.edits, namesakes.as_slice()].concat();
    if let Err(diagnostics) = build.compile("proof", &edits, &flags, &output)? {
        return Ok(reject(obligations, &source.authors, &diagnostics));
    }
    let mir = needs_mir.then(|| fs_err::read_to_string(output.with_extension("mir")));
    let invocation = &build.compilation.invocation;
    let compiled = Compiled {
        crate_name: invocation.value("--crate-name").unwrap_or_default(),
        ir: &fs_err::read_to_string(&output)?,
        mir: &mir.transpose()?.unwrap_or_default(),
        survey: &survey,
    };
    let (ir, violations) = soundness::enforce(&compiled, &source.bodies);
    let ir =
        toolchain
            .contracts
            .apply(ir, compiled.crate_name, &with_unsafe(build, &source.bodies));
    let optimised = match toolchain.llvm.optimise(&ir, folder)? {
        Ok(optimised) => optimised,
        Err(message) => return Ok(Built::Failed(message)),
    };
    if is_kept {
        fs_err::write(folder.join("proof.ll"), &optimised)?;
    }
    let module = Module::parse(&optimised);
    Failures::with(build, |failures| {
        let results = (markers.par_iter().zip(violations)).map(|(markers, violation)| {
            Some(violation.map_or_else(|| markers.judge(&module, failures), ProofResult::Unsound))
        });
        Built::Judged(results.collect())
    })
}

/// The names of the crate's functions that have `unsafe` code, and of their copies.
fn with_unsafe(build: &CrateBuild, bodies: &[ProbedBody]) -> HashSet<String> {
    let own = functions_with_unsafe(&build.krate);
    let copies = bodies.iter().positions(|it| own.contains(&it.function));
    copies.map(Site::copy_name).chain(own.clone()).collect()
}

/// Whether the profile has debug assertions or overflow checks.
pub fn has_checks(build: &CrateBuild) -> bool {
    let compilation = &build.compilation;
    let overflow = compilation.invocation.codegen_option("overflow-checks");
    compilation.has_debug_assertions() || matches!(overflow, Some("on" | "y" | "yes" | "true"))
}

/// A hash of all that a proof in `build` may read, which comments and moved lines leave alone. The
/// tokens settle that but for what macros make of their own places, which shows in rustc's MIR.
pub fn code_digest(build: &CrateBuild) -> Result<Option<String>> {
    let scratch = tempfile::tempdir_in(&build.cache.folder)?;
    let survey = survey(build, &flags(build, false), scratch.path())?.ok();
    let (compilation, tokens) = (&build.compilation, Tokens::of(&build.krate).digest);
    let outside = (
        &compilation.configuration,
        &compilation.externs,
        &build.data,
    );
    let mir = survey.and_then(|it| it.digest);
    Ok(mir.map(|mir| hash_of(&(mir, tokens, outside, &build.settings.functions))))
}

/// Those of every proof build, and those that choose the other profile.
pub fn flags(build: &CrateBuild, is_other_profile: bool) -> Vec<String> {
    let mut flags: Vec<_> = soundness::RUSTC_FLAGS.iter().map(|&it| it.into()).collect();
    if is_other_profile {
        let checks = ["debug-assertions", "overflow-checks"];
        flags.extend(checks.map(|check| format!("-C{check}={}", !has_checks(build))));
    }
    flags
}

impl Source {
    fn new(obligations: &[&Obligation], markers: &[Markers]) -> Self {
        let mut source = Source::default();
        for (number, obligation) in obligations.iter().enumerate() {
            source.add(number, obligation, obligation.edits(number));
        }
        // One check serves all copies of a function. It stands after them on their line.
        let mut checks = HashMap::new();
        for (number, (obligation, markers)) in obligations.iter().zip(markers).enumerate() {
            let site = &obligation.site;
            let copy_check = (site.placement == Placement::Copy).then(|| {
                let statics = checks.entry(&site.unit.name).or_insert_with(|| {
                    let check = site.copy_check(number);
                    source.add(number, obligation, check.edits);
                    check.statics
                });
                statics.clone()
            });
            source.bodies.push(ProbedBody {
                marker: markers.body.clone(),
                function: site.function_name(),
                has_stand_ins: site.instance.has_stand_ins,
                escapes: site.escapes(),
                copy_check,
            });
        }
        source
    }

    fn add(&mut self, number: usize, obligation: &Obligation, edits: Vec<Edit>) {
        let file = obligation.site.function.file;
        self.edits
            .extend(edits.into_iter().map(|edit| (file, edit)));
        self.authors.resize(self.edits.len(), number);
    }
}

/// Rejects all the obligations of each unit that is complained of. `authors` has the obligation of each edit.
fn reject(obligations: &[&Obligation], authors: &[usize], diagnostics: &[Diagnostic]) -> Built {
    let mut messages = HashMap::new();
    for diagnostic in diagnostics {
        if let Some(culprit) = culprit(diagnostic, obligations, authors) {
            let unit = &obligations[culprit].site.unit.name;
            messages.entry(unit).or_insert(&diagnostic.message);
        }
    }
    if messages.is_empty() {
        let message = diagnostics.first().map(|first| first.message.clone());
        return Built::Failed(message.unwrap_or("rustc failed".to_owned()));
    }
    let result = |obligation: &&Obligation| {
        let message = *messages.get(&obligation.site.unit.name)?;
        Some(ProofResult::Rejected(message.clone()))
    };
    Built::Judged(obligations.iter().map(result).collect())
}

/// The obligation that wrote the code complained of, or else one about the function that it is in.
fn culprit(
    diagnostic: &Diagnostic,
    obligations: &[&Obligation],
    authors: &[usize],
) -> Option<usize> {
    let author = (diagnostic.places.iter()).find_map(|&(_, _, edit)| authors.get(edit?).copied());
    author.or_else(|| {
        let &(file, offset, _) = diagnostic.places.first()?;
        obligations.iter().position(|Obligation { site, .. }| {
            site.function.file == file && site.function.range.contains(&offset)
        })
    })
}
