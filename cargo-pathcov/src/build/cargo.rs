//! Runs cargo in the user's own workspace, with the wrapper and a target folder of pathcov's own.

use std::collections::BTreeSet;
use std::io::{BufRead, BufReader, Write};
use std::path::PathBuf;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail};
use cargo_metadata::diagnostic::DiagnosticLevel;
use cargo_metadata::{Artifact, Message};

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
    artifacts: Vec<Artifact>,
    /// What went wrong in the wrapper itself.
    faults: Vec<wrapper::Fault>,
    /// Whether cargo got as far as building.
    has_started: bool,
}

impl<'a> Cargo<'a> {
    /// With `probes`, the members are instrumented for their own tests. cargo keeps the members'
    /// builds of each wrapper apart, and shares the dependencies.
    pub fn new(workspace: &'a Workspace, probes: bool) -> Result<Self> {
        let folder = workspace
            .folder
            .join(if probes { "probed" } else { "plain" });
        let program = fs_err::metadata(std::env::current_exe()?)?;
        let mut earlier = Plan::read(&folder).unwrap_or_default();
        if !earlier.const_callees.is_empty() && earlier.const_callers != sources_hash(workspace) {
            earlier.const_callees.clear();
        }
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
        // A `build-dir` that the user's own builds share could hand them a library with probes.
        let folder = toml::Value::from(self.workspace.folder.to_string_lossy().as_ref());
        cargo.arg(format!("--config=build.build-dir={folder}"));
        cargo.env(wrapper::MODE_VARIABLE, self.plan.probes.to_string());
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
            match printed.faults.pop() {
                Some(wrapper::Fault {
                    pathcov_fault,
                    is_usage: true,
                }) => bail!(usage!("{pathcov_fault}")),
                Some(wrapper::Fault { pathcov_fault, .. }) => bail!(pathcov_fault),
                None => {}
            }
            if !succeeded && !printed.has_started {
                bail!(usage!("cargo could not start the build"));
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
            let mut roots = printed
                .artifacts
                .iter()
                .map(|artifact| pathcov_flow::source::normalise(artifact.target.src_path.as_ref()));
            match roots.find(is_lost) {
                None => return Ok(printed.into_records()),
                Some(root) if has_rebuilt => {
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
        let has_more = self.plan.const_callees.len() > before;
        if has_more {
            self.plan.const_callers = sources_hash(self.workspace);
        }
        has_more
    }
}

fn sources_hash(workspace: &Workspace) -> String {
    let texts =
        crate::files::sources_below(&workspace.root).map(|file| std::fs::read_to_string(file).ok());
    crate::files::hash_of(&texts.collect::<Vec<_>>())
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
        struct FromWrapper<T> {
            message: T,
        }
        self.has_started = true;
        match serde_json::from_slice(line) {
            Ok(Message::CompilerArtifact(artifact)) => self.artifacts.push(artifact),
            Ok(Message::CompilerMessage(message)) => {
                if matches!(
                    message.message.level,
                    DiagnosticLevel::Error | DiagnosticLevel::Ice
                ) {
                    self.errors.extend(message.message.rendered);
                }
            }
            Ok(_) => {}
            Err(_) => {
                let record = serde_json::from_slice::<FromWrapper<wrapper::Message>>(line);
                self.records.extend(record.map(|line| line.message.pathcov));
                self.faults
                    .extend(serde_json::from_slice(line).map(|line: FromWrapper<_>| line.message));
            }
        }
    }

    /// A library that a build script or a macro uses may be built twice, and the other build comes
    /// first: the one that cargo lifts out of `deps`, or that is built as the tests are.
    fn into_records(mut self) -> Vec<Record> {
        let is_lifted = |artifact: &Artifact| {
            artifact
                .filenames
                .iter()
                .any(|file| !file.parent().is_some_and(|folder| folder.ends_with("deps")))
        };
        let likeness = |library: &Artifact, test: &Artifact| {
            let (ours, theirs) = (&library.profile, &test.profile);
            let has_features =
                library.package_id == test.package_id && library.features == test.features;
            (
                (&ours.opt_level, &ours.debuginfo) == (&theirs.opt_level, &theirs.debuginfo),
                has_features,
            )
        };
        let tests = || {
            self.artifacts
                .iter()
                .filter(|artifact| artifact.profile.test)
        };
        self.records.sort_by_cached_key(|record| {
            let stem = record.invocation.stem();
            let artifact = self.artifacts.iter().find(|artifact| {
                artifact
                    .filenames
                    .iter()
                    .any(|file| file.as_str().contains(&stem))
            });
            let fit = artifact.map(|artifact| {
                (
                    is_lifted(artifact),
                    tests().map(|test| likeness(artifact, test)).max(),
                )
            });
            (
                std::cmp::Reverse((record.invocation.value("--target").is_some(), fit)),
                stem,
            )
        });
        self.records
    }
}
