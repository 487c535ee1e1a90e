//! Runs cargo in the user's own workspace, with the wrapper and a target folder of pathcov's own.

use std::collections::BTreeSet;
use std::io::{BufRead, BufReader, Write};
use std::path::PathBuf;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail};
use cargo_metadata::Message;
use cargo_metadata::diagnostic::DiagnosticLevel;

use super::invocation;
use super::wrapper::{self, Plan, Record};
use crate::failure::{Failure, usage};
use crate::workspace::Workspace;

pub fn program() -> Command {
    crate::os::command(std::env::var_os("CARGO").unwrap_or("cargo".into()))
}

/// The workspace's builds under one plan.
pub struct Cargo<'a> {
    workspace: &'a Workspace,
    plan: Plan,
    folder: PathBuf,
}

/// What a build or a run of tests printed that matters here.
#[derive(Default)]
struct Printed {
    records: Vec<Record>,
    errors: Vec<String>,
    /// The root file and the compiled files of each target.
    artifacts: Vec<(PathBuf, Vec<PathBuf>)>,
}

impl<'a> Cargo<'a> {
    /// With `probes`, the members are instrumented for their own tests. cargo keeps the members'
    /// builds of each wrapper apart, and shares the dependencies.
    pub fn new(workspace: &'a Workspace, probes: bool) -> Result<Self> {
        let folder = workspace
            .folder
            .join(if probes { "probed" } else { "plain" });
        let program = fs_err::metadata(std::env::current_exe()?)?;
        let earlier = Plan::read(&folder).unwrap_or_default();
        let mut targets = workspace.for_wrapper();
        if !probes {
            targets
                .values_mut()
                .for_each(|target| target.choice = Default::default());
        }
        let pathcov = crate::files::hash_of(&(
            env!("CARGO_PKG_VERSION"),
            program.len(),
            program.modified()?,
        ));
        Ok(Cargo {
            workspace,
            plan: Plan {
                pathcov,
                targets,
                probes,
                ..earlier
            },
            folder,
        })
    }

    /// `cargo SUBCOMMAND` with the flags that every build here has.
    pub fn command(&self, subcommand: &[&str]) -> Result<Command> {
        let wrapper =
            toml::Value::from(self.plan.install(&self.folder)?.to_string_lossy().as_ref());
        let flags = &self.workspace.flags;
        let mut cargo = program();
        cargo.args(subcommand).args(flags.for_building());
        cargo
            .arg(if subcommand[0] == "nextest" {
                "--cargo-profile"
            } else {
                "--profile"
            })
            .arg(flags.profile());
        cargo.arg("--target-dir").arg(&self.workspace.folder);
        // As flags, these do not reach a cargo that the user's tests start.
        cargo.arg(format!("--config=build.rustc-workspace-wrapper={wrapper}"));
        // Tests always unwind, and so must workers. `test` and `bench` take this from their parents.
        let unwinding = match flags.profile() {
            "test" => "dev",
            "bench" => "release",
            other => other,
        };
        cargo.arg(format!("--config=profile.{unwinding}.panic='unwind'"));
        // sccache rejects a compiler that it does not know, such as the wrapper.
        cargo
            .env("RUSTC_WRAPPER", "")
            .env_remove("RUSTC_WORKSPACE_WRAPPER")
            .env_remove("CARGO_BUILD_RUSTC_WORKSPACE_WRAPPER");
        cargo.env(invocation::INHERITED_VARIABLE, invocation::inherited());
        Ok(cargo)
    }

    /// Runs a subcommand that compiles, and gives a record of each library and binary in it.
    pub fn build(&mut self, subcommand: &[&str], targets: &[String]) -> Result<Vec<Record>> {
        let mut has_rebuilt = false;
        loop {
            let mut cargo = self.command(subcommand)?;
            cargo
                .args(targets)
                .arg("--message-format=json-diagnostic-rendered-ansi");
            cargo.args((!crate::progress::is_live()).then_some("--quiet"));
            let mut printed = Printed::default();
            let succeeded = read_lines(&mut cargo, |line| printed.read(line))?;
            if self.keep_const(&printed.errors.concat()) {
                continue;
            }
            if !succeeded {
                printed
                    .errors
                    .iter()
                    .for_each(|error| anstream::eprint!("{error}"));
                bail!(Failure::Crate("the crate does not build".into()));
            }
            let recorded: BTreeSet<_> = printed
                .records
                .iter()
                .map(|record| record.invocation.absolute_root())
                .collect();
            let is_lost =
                |root: &PathBuf| self.plan.targets.contains_key(root) && !recorded.contains(root);
            match printed
                .artifacts
                .iter()
                .find(|(root, _)| is_lost(&pathcov_flow::source::normalise(root)))
            {
                None => return Ok(printed.into_records()),
                Some((root, _)) if has_rebuilt => {
                    bail!("cargo built {} without the wrapper", root.display())
                }
                Some(_) => (self.plan.generation, has_rebuilt) = (self.plan.generation + 1, true),
            }
        }
    }

    /// Runs the tests, with their output on standard error. `None`: build again, then call again.
    pub fn run_tests(&mut self, mut cargo: Command) -> Result<Option<bool>> {
        let mut errors = String::new();
        let succeeded = read_lines(&mut cargo, |line| {
            if !line.starts_with(br#"{"reason":"compiler-message""#) {
                let text = String::from_utf8_lossy(line);
                errors += if text.contains(NON_CONST_CALL) {
                    &text
                } else {
                    ""
                };
                let _ = std::io::stderr().write_all(line);
            }
        })?;
        Ok((succeeded || !self.keep_const(&errors)).then_some(succeeded))
    }

    /// A `const fn` loses its `const` to the probes. If `errors` show that another crate needed it,
    /// plans to leave that function alone, and says that there is cause to try again.
    fn keep_const(&mut self, errors: &str) -> bool {
        let before = self.plan.const_callees.len();
        if self.plan.probes {
            self.plan.const_callees.extend(
                errors
                    .lines()
                    .filter_map(non_const_callee)
                    .map(String::from),
            );
        }
        self.plan.const_callees.len() > before
    }
}

const NON_CONST_CALL: &str = "cannot call non-const";

/// The function that rustc's error E0015 names.
pub fn non_const_callee(message: &str) -> Option<&str> {
    message.split_once(NON_CONST_CALL)?.1.split('`').nth(1)
}

fn read_lines(cargo: &mut Command, mut each: impl FnMut(&[u8])) -> Result<bool> {
    let mut child = cargo
        .stdout(Stdio::piped())
        .spawn()
        .map_err(|error| usage!("could not run cargo: {error}"))?;
    let mut output = BufReader::new(child.stdout.take().context("cargo's output is piped")?);
    let mut line = Vec::new();
    while output.read_until(b'\n', &mut line)? > 0 {
        each(&line);
        line.clear();
    }
    Ok(child.wait()?.success())
}

impl Printed {
    fn read(&mut self, line: &[u8]) {
        #[derive(serde::Deserialize)]
        struct FromWrapper {
            message: wrapper::Message,
        }
        match serde_json::from_slice(line) {
            Ok(Message::CompilerArtifact(artifact)) => {
                let files = artifact.filenames.into_iter().map(PathBuf::from).collect();
                self.artifacts
                    .push((artifact.target.src_path.into(), files));
            }
            Ok(Message::CompilerMessage(message)) => {
                if matches!(
                    message.message.level,
                    DiagnosticLevel::Error | DiagnosticLevel::Ice
                ) {
                    self.errors.extend(message.message.rendered);
                }
            }
            Ok(_) => {}
            Err(_) => self
                .records
                .extend(serde_json::from_slice(line).map(|line: FromWrapper| line.message.pathcov)),
        }
    }

    /// A library that a build script uses is built twice. The build that was asked for, whose
    /// files cargo lifts out of `deps`, comes first.
    fn into_records(mut self) -> Vec<Record> {
        let is_lifted = |file: &PathBuf| {
            file.parent()
                .is_some_and(|folder| !folder.ends_with("deps"))
        };
        let asked_for = self
            .artifacts
            .iter()
            .filter(|(_, files)| files.iter().any(is_lifted));
        let files: Vec<_> = asked_for
            .flat_map(|(_, files)| files)
            .map(|file| file.to_string_lossy())
            .collect();
        self.records.sort_by_cached_key(|record| {
            let stem = record.invocation.stem();
            (!files.iter().any(|file| file.contains(&stem)), stem)
        });
        self.records
    }
}
