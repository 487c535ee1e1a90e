//! A worker's file in the cache, compiled again only if its edits have changed or it is damaged.

use std::path::PathBuf;

use anyhow::Result;
use pathcov_flow::edit::Edit;
use pathcov_flow::source::{Crate, FileId};
use pathcov_fuzzer::worker::os::machine::MACHINE_FUNCTIONS;
use pathcov_fuzzer::worker::os::reads::PATH_FUNCTIONS;

use crate::cache::{self, Entry};
use crate::files;
use crate::instrument::mutant_list::MutantList;
use crate::project::CrateBuild;
use crate::rustc::Diagnostic;

const CRATE_TYPE: &str = "--crate-type=bin";
/// Inlining across codegen units would double LLVM's time, and most of a run is spent in the engine.
const OPTIMISED: [&str; 4] = [
    "-Copt-level=2",
    "-Clto=off",
    "-Ccodegen-units=16",
    "-Cstrip=debuginfo",
];
const LINE_TABLES: [&str; 2] = ["-Copt-level=0", "-Cdebuginfo=line-tables-only"];

/// The edits that rustc accepted, or its diagnostics.
type Compiled = Result<Vec<(FileId, Edit)>, Vec<Diagnostic>>;

pub struct Executable<'a> {
    build: &'a CrateBuild,
    /// Names its mirror and its incremental cache. The kinds of worker share no file.
    kind: &'static str,
    codegen: &'static [&'static str],
    pub path: PathBuf,
}

impl<'a> Executable<'a> {
    pub fn for_search(build: &'a CrateBuild) -> Self {
        Executable {
            build,
            kind: "worker",
            codegen: &OPTIMISED,
            path: build.cache.folder.join("worker"),
        }
    }

    pub fn for_backtraces(build: &'a CrateBuild) -> Self {
        Executable {
            build,
            kind: "backtraces",
            codegen: &LINE_TABLES,
            path: build.cache.folder.join("backtraces"),
        }
    }

    /// The mutants' numbers, and so the fallbacks, depend on which functions have any.
    pub fn for_mutants(build: &'a CrateBuild, mutant_list: &MutantList) -> Self {
        let name = format!("mutants-{}", mutant_list.changes.len());
        Executable {
            build,
            kind: "mutants",
            codegen: &OPTIMISED,
            path: build.cache.folder.join(name),
        }
    }

    pub fn fallbacks(&self) -> Entry {
        self.build.cache.entry("fallbacks", &self.path)
    }

    /// Only asks whether `edits` would compile.
    pub fn check(&self, edits: &[(FileId, Edit)]) -> Result<Result<(), Vec<Diagnostic>>> {
        let (flags, output) = (
            [CRATE_TYPE, "--emit=metadata"],
            self.path.with_extension("rmeta"),
        );
        self.build.compile(self.kind, edits, &flags, &output)
    }

    pub fn compile(&self, edits: &[(FileId, Edit)]) -> Result<Compiled> {
        let entry = self.build.cache.entry("executable", &self.path);
        let stamp = || cache::hash_of(&(edits, cache::hash_of_file(&self.path)));
        if entry.load() != Some(stamp()) {
            if let Err(diagnostics) = self.compile_incrementally(edits)? {
                return Ok(Err(diagnostics));
            }
            entry.store(&stamp())?;
        }
        Ok(Ok(edits.to_vec()))
    }

    fn compile_incrementally(
        &self,
        edits: &[(FileId, Edit)],
    ) -> Result<Result<(), Vec<Diagnostic>>> {
        let folder = (self.build.folder).join(format!("{}-incremental", self.kind));
        let incremental = format!("-Cincremental={}", folder.display());
        let wrapping = wrapping_flags(&self.build.krate);
        let mut flags = [&[CRATE_TYPE, &incremental][..], self.codegen].concat();
        flags.extend(wrapping.iter().map(String::as_str));
        let compile = || self.build.compile(self.kind, edits, &flags, &self.path);
        let was_there = folder.exists();
        match compile()? {
            // A damaged incremental cache shows as a failure at no place in the code.
            Err(diagnostics) if was_there && diagnostics[0].places.is_empty() => {
                files::empty_folder(&folder)?;
                compile()
            }
            compiled => Ok(compiled),
        }
    }
}

/// Has the worker notice reads of files and of the machine. A function of the crate's own may bear one of the C
/// library's names and take no path.
fn wrapping_flags(krate: &Crate) -> Vec<String> {
    let exported = || krate.functions.iter().filter(|it| it.is_extern());
    (PATH_FUNCTIONS.iter().chain(MACHINE_FUNCTIONS))
        .filter(|_| !crate::os::is_portable())
        .filter(|name| exported().all(|function| function.own_name() != **name))
        .map(|name| format!("-Clink-arg=-Wl,--wrap={name}"))
        .collect()
}
