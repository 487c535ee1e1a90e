//! What the rest of the crate guarantees when a function is entered: the [`invariants`] of its
//! parameters' types, and what all its [`callers`] pass.
//!
//! Both are [`facts`] that the [`prover`] proves on the whole crate's [erased](super::erased) code. They then
//! gate a function's markers, as a `requires` does.

mod callers;
mod facts;
mod invariants;
mod prover;

use anyhow::Result;
use once_cell::unsync::OnceCell;
use pathcov_drivers::Planner;
use pathcov_drivers::proof::{SealedStruct, Site, is_as_written, is_sealed};
use serde::{Deserialize, Serialize};

use self::prover::Prover;
use super::build;
use super::erased::program::Program;
use super::llvm::Llvm;
use super::soundness::canary;
use crate::project::CrateBuild;
use crate::relations::Premise;

/// What holds whenever one function is entered.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Given {
    /// An expression of its parameters. `None` if nothing is known.
    pub condition: Option<String>,
    pub premises: Vec<Premise>,
    /// Why the crate could not be read for them.
    pub obstacle: Option<String>,
}

/// Of one crate under one profile.
pub struct Context<'a> {
    build: &'a CrateBuild,
    planner: &'a Planner<'a>,
    flags: Vec<String>,
    structs: OnceCell<Vec<SealedStruct>>,
    /// An error says why there is none to trust.
    program: OnceCell<Result<(Program, Llvm), String>>,
}

impl<'a> Context<'a> {
    pub fn new(build: &'a CrateBuild, planner: &'a Planner, is_other_profile: bool) -> Self {
        Context {
            build,
            planner,
            flags: build::flags(build, is_other_profile),
            structs: OnceCell::new(),
            program: OnceCell::new(),
        }
    }

    pub fn given(&self, site: &Site) -> Result<Given> {
        let (function, krate) = (site.function, &self.build.krate);
        let may_have_some =
            is_sealed(krate, function) || self.structs().iter().any(|it| it.is_named_by(function));
        // Only the frame of the function's own body is entered before a parameter can change.
        // A macro could give a parameter's name to another value.
        let is_on_entry = !site.unit.is_closure
            && site.unit.expression().is_none()
            && is_as_written(krate, function);
        if !is_on_entry || function.sig.inputs.is_empty() || !may_have_some {
            return Ok(Given::default());
        }
        let entry = self
            .build
            .cache
            .entry("proof-context", &(&function.name, &self.flags));
        if let Some(given) = entry.load() {
            return Ok(given);
        }
        let given = match self.program()? {
            Ok((program, llvm)) => Prover {
                context: self,
                program,
                llvm,
            }
            .given(site.unit.function)?,
            Err(reason) => Given {
                obstacle: Some(reason.clone()),
                ..Given::default()
            },
        };
        entry.store(&given)?;
        Ok(given)
    }

    fn structs(&self) -> &[SealedStruct] {
        self.structs
            .get_or_init(|| SealedStruct::all(&self.build.krate))
    }

    fn program(&self) -> Result<&Result<(Program, Llvm), String>> {
        self.program.get_or_try_init(|| {
            let toolchain = match canary::check_erased(self.build)? {
                Ok(toolchain) => toolchain,
                Err(reason) => return Ok(Err(reason)),
            };
            let scratch = tempfile::tempdir_in(&self.build.cache.folder)?;
            let program = Program::compile(self.build, &self.flags, &[], scratch.path())?;
            let program = program.map_err(|_| "its MIR could not be had".to_owned());
            Ok(
                program.and_then(|program| match program.paths.imitates_macros {
                    true => Err(
                        "`derive`, `pathcov` or the name of a derive means another macro".into(),
                    ),
                    false => program.check_names().map(|()| (program, toolchain.llvm)),
                }),
            )
        })
    }
}
