//! `cargo-pathcov` as cargo's wrapper around rustc, for the members of the workspace.
//!
//! cargo runs it through a link that lies beside a [`Plan`]. It compiles the crate, with probes if
//! the plan says so, and prints a [`Record`] among rustc's messages. cargo keeps those and replays
//! them while the crate is fresh, so a record is never staler than its build.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::Invocation;
use super::dep_info::DepInfo;
use crate::files;
use crate::instrument::for_tests;
use crate::workspace::settings::Choice;

/// Says whether there are probes. cargo gives a `cdylib` one file name under both wrappers, so
/// only this tells it to build that again.
pub const MODE_VARIABLE: &str = "PATHCOV_PROBES";

const LINK: &str = "pathcov-wrapper";
const PLAN: &str = "plan";

/// What the wrapper is to do. A change of it rebuilds every member.
#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Plan {
    /// Tells one build of pathcov from another.
    pub pathcov: String,
    /// Changed to make cargo run the wrapper again.
    pub generation: u32,
    /// The libraries and binaries of the workspace, by their root file.
    pub targets: BTreeMap<PathBuf, Target>,
    /// Whether to put probes in, for the crate's own tests.
    pub probes: bool,
    /// Functions that another crate calls at compile time, as rustc names them.
    pub const_callees: BTreeSet<String>,
    /// A hash of the sources that made those calls.
    pub const_callers: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Target {
    /// The start of its functions' names.
    pub name: String,
    pub choice: Choice,
}

/// One compiled library or binary.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Record {
    pub invocation: Invocation,
    /// The output of `rustc --print cfg`.
    pub cfg: String,
    /// The output of `rustc -V`.
    pub toolchain: String,
    /// A hash of all that the build read.
    pub fingerprint: String,
    /// The functions that could not be given probes, each with the reason.
    pub unprobed: BTreeMap<String, String>,
}

#[derive(Serialize, Deserialize)]
pub struct Message {
    pub pathcov: Record,
}

/// Printed in place of a record, so that a failure here is not taken for the crate's.
#[derive(Serialize, Deserialize)]
pub struct Fault {
    pub pathcov_fault: String,
    pub is_usage: bool,
}

impl Plan {
    pub fn read(folder: &Path) -> Option<Plan> {
        files::load_cached(&folder.join(PLAN))
    }

    /// Puts the plan in `folder`, and gives the wrapper to hand to cargo.
    pub fn install(&self, folder: &Path) -> Result<PathBuf> {
        fs_err::create_dir_all(folder)?;
        if Plan::read(folder).as_ref() != Some(self) {
            files::store_cached(&folder.join(PLAN), self)?;
        }
        let (link, program) = (folder.join(LINK), std::env::current_exe()?);
        if std::fs::read_link(&link).ok().as_ref() != Some(&program) {
            let _ = std::fs::remove_file(&link);
            crate::os::link(&program, &link)?;
        }
        Ok(link)
    }
}

/// The plan's folder, if this process was started as the wrapper.
pub fn folder(program: &Path) -> Option<&Path> {
    program.parent().filter(|_| program.ends_with(LINK))
}

/// Stands in for `rustc ARGUMENTS`, and gives the exit code.
pub fn run(folder: &Path, arguments: &[OsString]) -> u8 {
    compile(folder, arguments).unwrap_or_else(|error| {
        let fault = Fault {
            pathcov_fault: format!("{error:#}"),
            is_usage: error.is::<crate::failure::Failure>(),
        };
        eprintln!("{}", serde_json::json!(fault));
        crate::failure::FAULT
    })
}

fn compile(folder: &Path, arguments: &[OsString]) -> Result<u8> {
    let (rustc, arguments) = arguments.split_first().context("cargo named no compiler")?;
    let plainly = |more: Option<&str>| -> Result<u8> {
        let status = crate::os::command(rustc)
            .args(arguments)
            .args(more)
            .status()
            .context("could not run rustc")?;
        Ok(status.code().map_or(1, |code| code as u8))
    };
    let texts: Vec<String> = arguments
        .iter()
        .map(|text| text.to_string_lossy().into())
        .collect();
    let invocation = Invocation::of_this_process(rustc.as_ref(), &texts)?;
    let plan = Plan::read(folder).context("the plan is damaged")?;
    // Build scripts try the compiler out through the wrapper too, but not with cargo's own flags.
    let is_from_cargo = invocation.value("--json").is_some();
    let Some(target) = plan
        .targets
        .get(&invocation.absolute_root())
        .filter(|_| is_from_cargo)
    else {
        return plainly(None);
    };

    let mut record = Record::new(invocation)?;
    let dep_info_path = record.invocation.dep_info();
    let probed = if plan.probes {
        for_tests::compile(&mut record, target, &plan, folder, &dep_info_path)?
    } else {
        None
    };
    if probed.is_none() {
        match plainly(cannot_unwind(&record).then_some("-Cpanic=abort"))? {
            0 => {}
            code => return Ok(code),
        }
    }
    let mut dep_info = DepInfo::read(&dep_info_path)?;
    record.fingerprint = fingerprint(&record, &plan, &dep_info);
    dep_info.files.push(folder.join(PLAN));
    dep_info
        .variables
        .push(format!("# env-dep:{MODE_VARIABLE}={}", plan.probes));
    dep_info.write(&dep_info_path)?;

    let mut messages = probed.unwrap_or_default();
    serde_json::to_writer(&mut messages, &Message { pathcov: record })?;
    messages.push(b'\n');
    std::io::stderr().write_all(&messages)?;
    Ok(0)
}

/// Every build here is told to unwind, which a finished program without `std` cannot do.
fn cannot_unwind(record: &Record) -> bool {
    let mut kinds = record.invocation.values("--crate-type");
    let is_program =
        !record.is_test() && kinds.all(|kind| ["bin", "staticlib", "cdylib"].contains(&kind));
    is_program
        && std::fs::read_to_string(record.invocation.absolute_root())
            .is_ok_and(|text| text.contains("no_std"))
}

impl Record {
    fn new(invocation: Invocation) -> Result<Record> {
        let text = |command: &mut std::process::Command| -> Result<String> {
            Ok(
                String::from_utf8(command.output().context("could not run rustc")?.stdout)?
                    .trim()
                    .into(),
            )
        };
        Ok(Record {
            cfg: text(
                invocation
                    .without(&["--emit", "-C incremental"])
                    .command()
                    .args(["--print", "cfg"]),
            )?,
            toolchain: text(invocation.bare_command().arg("-V"))?,
            invocation,
            fingerprint: String::new(),
            unprobed: BTreeMap::new(),
        })
    }

    pub fn is_test(&self) -> bool {
        self.cfg.lines().any(|option| option == "test")
    }
}

/// A library's metadata holds the hashes of its own dependencies, so the direct ones are enough.
fn fingerprint(record: &Record, plan: &Plan, dep_info: &DepInfo) -> String {
    let invocation = &record.invocation;
    let native_folders = invocation
        .values("-L")
        .filter_map(|folder| folder.strip_prefix("native="));
    let native =
        native_folders.flat_map(|folder| std::fs::read_dir(folder).into_iter().flatten().flatten());
    let mut native: Vec<_> = native
        .map(|entry| {
            (
                entry.path(),
                entry.metadata().and_then(|file| file.modified()).ok(),
            )
        })
        .collect();
    native.sort();
    let inputs = dep_info
        .files
        .iter()
        .map(PathBuf::as_path)
        .chain(invocation.externs().map(|(_, path)| path));
    let contents: Vec<_> = inputs
        .map(|path| blake3::hash(&std::fs::read(path).unwrap_or_default()).to_string())
        .collect();
    // These follow the terminal and the packages that were named, and change no code.
    let mut invocation = invocation.without(&["--diagnostic-width", "--json"]);
    invocation
        .environment
        .retain(|(name, _)| name != "CARGO_PRIMARY_PACKAGE");
    files::hash_of(&(
        &plan.pathcov,
        &record.toolchain,
        invocation,
        contents,
        native,
        &dep_info.variables,
    ))
}
