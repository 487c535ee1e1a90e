//! `cargo-pathcov` as cargo's wrapper around rustc, for the members of the workspace.
//!
//! cargo runs it through a link that lies beside a [`Plan`]. It compiles the crate, with probes if
//! the plan says so, and prints a [`Record`] among rustc's messages. cargo keeps those and replays
//! them while the crate is fresh, so a record is never staler than its build.

mod plan;
mod record;

use std::ffi::OsString;
use std::io::Write;
use std::path::Path;
use std::process::{Command, ExitStatus};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::dep_info::DepInfo;
use super::{Invocation, mirror};
use crate::failure::{self, Failure};
use crate::instrument::for_tests;

pub use plan::{Plan, Target, folder};
pub use record::Record;

/// Says whether there are probes. cargo gives a `cdylib` one file name under both wrappers, so
/// only this tells it to build that again.
pub const MODE_VARIABLE: &str = "PATHCOV_PROBES";

/// rustc's error for a program without `std` that is told to unwind, as every build here is.
const CANNOT_UNWIND: &str = "unwinding panics are not supported without std";

/// A line of the wrapper's own among rustc's messages.
#[derive(Serialize, Deserialize)]
pub enum Notice {
    #[serde(rename = "pathcov")]
    Built(Box<Record>),
    /// The wrapper failed, for a cause that is the user's to mend.
    #[serde(rename = "pathcov_usage")]
    Usage(String),
    /// The wrapper failed, which must not be taken for a failure of the crate.
    #[serde(rename = "pathcov_fault")]
    Fault(String),
}

/// Stands in for `rustc ARGUMENTS`, and gives the exit code. `folder` holds the plan.
pub fn run(folder: &Path, arguments: &[OsString]) -> u8 {
    compile(folder, arguments).unwrap_or_else(|error| {
        let notice = match error.is::<Failure>() {
            true => Notice::Usage(format!("{error:#}")),
            false => Notice::Fault(format!("{error:#}")),
        };
        eprintln!("{}", serde_json::json!(notice));
        failure::FAULT
    })
}

fn compile(folder: &Path, arguments: &[OsString]) -> Result<u8> {
    let (program, arguments) = arguments.split_first().context("cargo named no compiler")?;
    let mut rustc = crate::os::command(program);
    rustc.args(arguments);
    let texts: Vec<String> = arguments
        .iter()
        .map(|text| text.to_string_lossy().into())
        .collect();
    let invocation = Invocation::of_this_process(program.as_ref(), &texts)?;
    let plan = Plan::read(folder).context("the plan is damaged")?;
    // Build scripts try the compiler out through the wrapper too, but not with cargo's own flags.
    let is_from_cargo = invocation.value("--json").is_some();
    let Some(target) = plan
        .targets
        .get(&invocation.absolute_root())
        .filter(|_| is_from_cargo)
    else {
        return pass_through(&mut rustc);
    };
    let mut record = match Record::new(invocation) {
        Ok(record) => record,
        // If a flag of the user's is to blame, rustc says so best.
        Err(error) => {
            return Some(pass_through(&mut rustc)?)
                .filter(|&code| code != 0)
                .ok_or(error);
        }
    };

    let dep_info_path = record.invocation.dep_info();
    let mut probed = None;
    if plan.probes {
        let mirrors = folder.with_file_name(mirror::FOLDER);
        probed = for_tests::compile(&mut record, target, &plan, &mirrors, &dep_info_path)?;
    }
    if probed.is_none()
        && let code @ 1.. = compile_plainly(&mut rustc, &record.invocation)?
    {
        return Ok(code);
    }
    let mut dep_info = DepInfo::read(&dep_info_path)?;
    record.take_fingerprint(&plan, &dep_info);
    // So that cargo builds the crate again when the plan or the mode changes.
    dep_info.files.push(folder.join(plan::FILE));
    dep_info
        .variables
        .push(format!("# env-dep:{MODE_VARIABLE}={}", plan.probes));
    dep_info.write(&dep_info_path)?;

    let mut messages = probed.unwrap_or_default();
    serde_json::to_writer(&mut messages, &Notice::Built(record.into()))?;
    messages.push(b'\n');
    std::io::stderr().write_all(&messages)?;
    Ok(0)
}

/// Runs cargo's own command. A program that cannot unwind is compiled again, to abort.
fn compile_plainly(rustc: &mut Command, invocation: &Invocation) -> Result<u8> {
    let mut kinds = invocation.values("--crate-type");
    // A library's messages must not be held back: they let cargo start on its dependents.
    if !kinds.any(|kind| ["bin", "staticlib", "cdylib"].contains(&kind)) {
        return pass_through(rustc);
    }
    let output = rustc.output().context("could not run rustc")?;
    if !output.status.success() && String::from_utf8_lossy(&output.stderr).contains(CANNOT_UNWIND) {
        return pass_through(rustc.arg("-Cpanic=abort"));
    }
    std::io::stdout().write_all(&output.stdout)?;
    std::io::stderr().write_all(&output.stderr)?;
    Ok(exit_code(output.status))
}

fn pass_through(rustc: &mut Command) -> Result<u8> {
    rustc.status().map(exit_code).context("could not run rustc")
}

fn exit_code(status: ExitStatus) -> u8 {
    status.code().map_or(1, |code| code as u8)
}
