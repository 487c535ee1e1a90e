//! Puts probes into a crate, and steps down whatever rustc rejects until the rest compiles.

mod const_fns;
pub mod for_tests;
pub mod for_worker;
mod mutants;

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use anyhow::Result;
use pathcov_flow::edit::Edit;
use pathcov_flow::lower::Refusal;
use pathcov_flow::source::{Crate, FileId, FunctionId};
use serde::{Deserialize, Serialize};

use crate::build::Complaint;
use const_fns::ConstFns;

/// Each round is a run of rustc. Real crates take one to three.
const MAX_ROUNDS: usize = 24;

/// What an edit is part of, and so what is given up if rustc rejects it.
#[derive(Clone, Debug, PartialEq)]
enum Part {
    Probes(FunctionId),
    Sensors(FunctionId),
    /// The mutants of one expression, by the number of the first, with the bytes of the expression.
    Mutants(FunctionId, u32, Range<usize>),
    /// Code of the drivers, by its key.
    Snippet(String),
    /// The copy of a `const fn` that compile-time callers use, or a call of that copy.
    ConstCopy(FunctionId),
    /// Nothing works without it.
    Essential,
}

/// The edits for one run of rustc.
#[derive(Default)]
struct Draft {
    edits: Vec<(FileId, Edit)>,
    parts: Vec<Part>,
    probed: BTreeSet<FunctionId>,
    sensed: BTreeSet<FunctionId>,
}

impl Draft {
    fn add(&mut self, part: Part, file: FileId, edits: impl IntoIterator<Item = Edit>) {
        for edit in edits {
            match part {
                Part::Probes(function) => self.probed.insert(function),
                Part::Sensors(function) => self.sensed.insert(function),
                _ => false,
            };
            self.edits.push((file, edit));
            self.parts.push(part.clone());
        }
    }
}

/// All that has been given up so far. Functions are named by their index.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Concessions {
    unsensed: BTreeSet<usize>,
    /// With the reason.
    unprobed: BTreeMap<usize, String>,
    rejected: BTreeSet<String>,
    const_fns: ConstFns,
    /// Sites of mutants, by the number of the first.
    unmutated: BTreeSet<u32>,
    /// By function: in how many rounds a site was blamed only for being near an error.
    guesses: BTreeMap<usize, u32>,
}

impl Concessions {
    /// Why the function has no probes, if it has none.
    pub fn why_unprobed(&self, function: FunctionId) -> Option<&str> {
        let stays_const =
            "it is called at compile time, so it must stay a `const fn`, which cannot hold probes";
        let reason = self.unprobed.get(&function.0).map(String::as_str);
        reason.or(self.const_fns.is_kept(function).then_some(stays_const))
    }

    /// Compiles drafts, each with less than the last, until one is accepted. `Err` is the error
    /// that nothing could be blamed for.
    fn settle<T, U>(
        &mut self,
        krate: &Crate,
        mut draft: impl FnMut(&Concessions) -> (Draft, T),
        mut compile: impl FnMut(&[(FileId, Edit)]) -> Result<Result<U, Vec<Complaint>>>,
    ) -> Result<Result<(T, U), String>> {
        for round in 1.. {
            let (mut draft, planned) = draft(self);
            self.const_fns.add_edits(krate, &mut draft);
            let complaints = match compile(&draft.edits)? {
                Ok(compiled) => return Ok(Ok((planned, compiled))),
                Err(complaints) => complaints,
            };
            let before = self.clone();
            for complaint in &complaints {
                self.concede(krate, &draft, complaint, &before);
            }
            if *self == before {
                // Nothing is to blame in particular, and sensors are all that can be spared.
                self.unsensed
                    .extend(draft.sensed.iter().map(|function| function.0));
            }
            if *self == before || round == MAX_ROUNDS {
                return Ok(Err(complaints[0].message.clone()));
            }
        }
        unreachable!("the rounds are limited")
    }

    fn concede(
        &mut self,
        krate: &Crate,
        draft: &Draft,
        complaint: &Complaint,
        before: &Concessions,
    ) {
        let part_at = |edit: Option<usize>| draft.parts.get(edit?);
        let first_part = complaint.places.first().and_then(|place| part_at(place.2));
        if self
            .const_fns
            .mend(krate, complaint, first_part, &before.const_fns)
        {
            return;
        }
        if self.give_up_mutants(krate, draft, complaint, before) {
            return;
        }
        for &(file, offset, edit) in &complaint.places {
            let function = match part_at(edit) {
                Some(Part::Snippet(key)) => {
                    self.rejected.insert(key.clone());
                    return;
                }
                Some(&Part::ConstCopy(function)) => return self.const_fns.keep(function),
                Some(&Part::Probes(function) | &Part::Sensors(function)) => Some(function),
                Some(Part::Essential | Part::Mutants(..)) | None => {
                    function_at(krate, file, offset)
                }
            };
            match function {
                Some(function) if draft.sensed.contains(&function) => {
                    self.unsensed.insert(function.0);
                    return;
                }
                Some(function) if draft.probed.contains(&function) => {
                    let has_domain = !krate.functions[function.0].options.requires.is_empty();
                    let what = if has_domain {
                        "its `requires` or its probes"
                    } else {
                        "its probes"
                    };
                    let reason = format!("{what} do not compile: {}", complaint.message);
                    self.unprobed.entry(function.0).or_insert(reason);
                    return;
                }
                _ => {}
            }
        }
    }
}

/// The refusal for a function that has no probes.
pub fn unprobed(reason: &str) -> Refusal {
    let remedy = if reason.starts_with("its `requires`") {
        "make `requires` a `bool` expression of the parameters that moves none of them"
    } else {
        "move its decisions into a plain function of their own, or leave it out with `skip`"
    };
    Refusal {
        reason: reason.into(),
        remedy: remedy.into(),
    }
}

/// The innermost function around a byte.
fn function_at(krate: &Crate, file: FileId, offset: usize) -> Option<FunctionId> {
    krate
        .functions
        .iter()
        .rposition(|function| function.file == file && function.range.contains(&offset))
        .map(FunctionId)
}
