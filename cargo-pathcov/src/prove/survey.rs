//! Has rustc print the crate's unoptimised MIR, and says whether the paths in it can be believed.

use std::path::Path;

use anyhow::Result;
use pathcov_drivers::proof::{MacroCrates, attribute_check, is_reserved, reserved_names_check};
use pathcov_flow::edit::{Edit, Layer};
use pathcov_flow::source::FileId;
use serde::{Deserialize, Serialize};

use super::soundness::mir_text::{Paths, fault_of};
use super::soundness::{SURVEY_FLAGS, Survey};
use crate::project::CrateBuild;
use crate::rustc::Diagnostic;

pub struct Printed {
    pub mir: String,
    pub paths: Paths,
    pub warnings: String,
}

/// Reads the crate without probes, once for each profile.
pub fn survey(
    build: &CrateBuild,
    flags: &[String],
    folder: &Path,
) -> Result<Result<Survey, Vec<Diagnostic>>> {
    let entry = build.cache.entry("proof-survey", &flags);
    if let Some(survey) = entry.load() {
        return Ok(Ok(survey));
    }
    // A `no_std` library has no panic handler of its own, and a proof's crate type needs one.
    let items = build.declared().namesakes([].into_iter()) + "extern crate std as _;";
    let printed = print(build, flags, &[at_root(build, items)], folder)?;
    let survey = printed.map(|it| Survey::new(&it.mir, it.paths));
    survey.iter().try_for_each(|it| entry.store(it))?;
    Ok(survey)
}

/// `edits` must add the crate's namesakes.
pub fn print(
    build: &CrateBuild,
    flags: &[String],
    edits: &[(FileId, Edit)],
    folder: &Path,
) -> Result<Result<Printed, Vec<Diagnostic>>> {
    let all = flags.iter().map(String::as_str);
    let all: Vec<_> = all.chain(SURVEY_FLAGS.iter().copied()).collect();
    let output = folder.join("unoptimised.mir");
    let rustc = match build.compile_verbosely("proof", edits, &all, &output)? {
        Ok(rustc) => rustc,
        Err(diagnostics) => return Ok(Err(diagnostics)),
    };
    let mir = fs_err::read_to_string(output)?;
    if let Some(fault) = fault_of(&mir) {
        return Ok(Err(vec![Diagnostic::of_crate(fault.into())]));
    }
    let mut paths = Paths::new(build.declared(), &build.compilation, &mir);
    let Impostors { of_std, of_macros } = impostors(build, flags, folder)?;
    paths.imitates_std |= of_std;
    paths.imitates_macros = of_macros;
    if of_macros {
        paths.structs.clear();
    }
    let warnings = String::from_utf8_lossy(&rustc.stderr).into_owned();
    Ok(Ok(Printed {
        mir,
        paths,
        warnings,
    }))
}

/// Adds `items` to the crate's root.
pub fn at_root(build: &CrateBuild, items: String) -> (FileId, Edit) {
    let end = build.krate.files[0].text.len();
    (FileId(0), Edit::insert(end, Layer::Item, items))
}

/// Which of the names that proofs trust mean something else. Macros can make and import items, so
/// only rustc can tell.
#[derive(Serialize, Deserialize)]
struct Impostors {
    /// Those by which std is known: a path in MIR starts with the name of another crate, or of an
    /// item at this one's root.
    of_std: bool,
    /// Those of std's, serde's and our attributes and derives.
    of_macros: bool,
}

fn impostors(build: &CrateBuild, flags: &[String], folder: &Path) -> Result<Impostors> {
    // Of all flags, only the profile's can change what the crate declares.
    let profile = flags.iter().find(|it| it.starts_with("-Cdebug-assertions"));
    let entry = build.cache.entry("proof-names", &profile);
    if let Some(impostors) = entry.load() {
        return Ok(impostors);
    }
    // rustc then stops once it has resolved the names.
    let flags = flags.iter().map(String::as_str).chain(["--emit=dep-info"]);
    let (flags, output) = (Vec::from_iter(flags), folder.join("names.d"));
    let fails = |check: &[(FileId, Edit)]| -> Result<bool> {
        Ok(build.compile("proof", check, &flags, &output)?.is_err())
    };
    let reserved = vec![at_root(build, reserved_names_check(&build.krate))];
    let attributes = attribute_check(&build.krate, &macro_crates(build));
    let has_some = fails(&[&reserved[..], &attributes].concat())?;
    let others = &build.compilation.other_crates;
    let of_macros = has_some && !attributes.is_empty() && fails(&attributes)?;
    let impostors = Impostors {
        of_std: others.iter().any(|name| is_reserved(name))
            || has_some && (!of_macros || fails(&reserved)?),
        of_macros,
    };
    entry.store(&impostors)?;
    Ok(impostors)
}

fn macro_crates(build: &CrateBuild) -> MacroCrates<'_> {
    let libraries = || build.compilation.libraries.iter();
    let published = |name| libraries().find(|it| it.own_name == name && it.is_published);
    MacroCrates {
        pathcov: (libraries().find(|it| it.own_name == "pathcov")).map(|it| &*it.name),
        serde: published("serde").map(|it| &*it.name),
        serde_derive: published("serde_derive").map(|it| &*it.name),
    }
}
