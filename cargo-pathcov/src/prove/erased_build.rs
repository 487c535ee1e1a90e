//! A proof build of obligations whose types are erased: rustc only prints MIR.

use std::path::Path;

use anyhow::Result;
use pathcov_flow::edit::{Edit, Layer};
use pathcov_flow::source::FileId;
use pathcov_solver::Module;
use rayon::prelude::*;

use super::build::Built;
use super::erased::program::Program;
use super::erased::translate;
use super::failures::Failures;
use super::obligation::{Markers, Obligation, ProofResult};
use super::soundness::canary;
use crate::project::CrateBuild;
use crate::rustc::Diagnostic;

/// `edits` put in the probes of `obligations`.
pub fn run(
    build: &CrateBuild,
    obligations: &[&Obligation],
    markers: &[Markers],
    flags: &[String],
    edits: &[(FileId, Edit)],
    folder: &Path,
) -> Result<Result<Built, Vec<Diagnostic>>> {
    let llvm = match canary::check_erased(build)? {
        Ok(toolchain) => toolchain.llvm,
        Err(reason) => {
            let untrusted = Some(ProofResult::Untrusted(reason));
            return Ok(Ok(Built::Judged(vec![untrusted; obligations.len()])));
        }
    };
    let program = match Program::compile(build, flags, edits, folder)? {
        Ok(program) => program,
        Err(diagnostics) => return Ok(Err(diagnostics)),
    };
    // Probes move what follows them on their line, and a macro may ask for its column. If one does,
    // wider probes give other code.
    if let Some(name) = obligations.iter().find_map(|it| it.site.moved_macro()) {
        let widened: Vec<_> = edits
            .iter()
            .map(|(file, edit)| (*file, widened(edit)))
            .collect();
        let other = Program::compile(build, flags, &widened, folder)?;
        if !other.is_ok_and(|it| it.digest == program.digest) {
            return Ok(Ok(Built::Failed(format!(
                "a probe moves `{name}!` along its line"
            ))));
        }
    }
    let mut module = translate::Module::default();
    let added: Vec<_> = (obligations.iter().zip(markers).enumerate())
        .map(|(number, (it, markers))| markers.claims(number, it).add_to(&mut module, &program))
        .collect();
    let optimised = match llvm.optimise(&module.text(), folder)? {
        Ok(optimised) => optimised,
        Err(message) => return Ok(Ok(Built::Failed(message))),
    };
    let module = Module::parse(&optimised);
    Failures::with(build, |failures| {
        let results = markers.par_iter().zip(added).map(|(markers, added)| {
            Some(added.map_or_else(ProofResult::Rejected, |()| markers.judge(&module, failures)))
        });
        Ok(Built::Judged(results.collect()))
    })
}

fn widened(edit: &Edit) -> Edit {
    let mut edit = edit.clone();
    if edit.layer == Layer::Probe {
        edit.before.insert(0, ' ');
        edit.after.push(' ');
    }
    edit
}
