//! Runs cargo in the user's own workspace, with the wrapper and a target folder of pathcov's own.

use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail};

use super::messages::Messages;
use super::wrapper_config::{self, MODE_VARIABLE};
use super::{Compilation, Workspace, WrapperConfig, invocation};
use crate::config::CargoFlags;
use crate::failure::usage;
use crate::{cache, files};

pub fn program() -> Command {
    crate::os::command(std::env::var_os("CARGO").unwrap_or("cargo".into()))
}

/// The workspace's builds under one configuration of the wrapper. cargo keeps the members' builds under each one apart,
/// and shares the dependencies.
pub struct Cargo<'a> {
    workspace: &'a Workspace,
    config: WrapperConfig,
    /// Where the configuration and the wrapper's link lie.
    folder: PathBuf,
    /// The profile `test` or `bench` says `panic = "abort"`. `cargo test` ignores that, but `cargo build`
    /// does not. Overriding it draws a warning from cargo, so that is done only once it has shown.
    overrides_abort: bool,
}

pub enum TestRun {
    Passed,
    Failed,
    /// A doctest needed a `const fn` that had probes. The configuration has changed, so build again.
    Reconfigured,
}

impl<'a> Cargo<'a> {
    /// Builds the members as they are.
    pub fn plain(workspace: &'a Workspace) -> Result<Self> {
        let mut cargo = Cargo::resume(workspace, "plain")?;
        // These builds do not depend on which functions are measured, so a change of that must not rebuild them.
        for target in cargo.config.targets.values_mut() {
            target.functions = Default::default();
        }
        Ok(cargo)
    }

    /// Builds the members with probes for their own tests.
    pub fn probed(workspace: &'a Workspace) -> Result<Self> {
        let mut cargo = Cargo::resume(workspace, "probed")?;
        let config = &mut cargo.config;
        config.probes = true;
        if !config.const_callees.is_empty() && config.const_callers != sources_hash(workspace) {
            config.const_callees.clear();
        }
        Ok(cargo)
    }

    /// Starts from the configuration that an earlier run left in the folder called `name`.
    fn resume(workspace: &'a Workspace, name: &str) -> Result<Self> {
        let folder = workspace.folder.join(name);
        // By content, so that installing the same pathcov again keeps the cache.
        let program = cache::hash_of_file(&std::env::current_exe()?);
        let config = WrapperConfig {
            pathcov: cache::hash_of(&(program, crate::os::is_portable())),
            targets: workspace.for_wrapper(),
            ..WrapperConfig::read(&folder).unwrap_or_default()
        };
        Ok(Cargo {
            workspace,
            config,
            folder,
            overrides_abort: false,
        })
    }

    /// `cargo SUBCOMMAND` with the flags that every build here has.
    pub fn command(&self, subcommand: &[&str]) -> Result<Command> {
        self.command_with(&self.workspace.flags, subcommand)
    }

    fn command_with(&self, flags: &CargoFlags, subcommand: &[&str]) -> Result<Command> {
        let profile_flag = match subcommand {
            ["nextest", ..] => "--cargo-profile",
            _ => "--profile",
        };
        let mut cargo = program();
        cargo.args(subcommand).args(flags.for_building());
        cargo.args([profile_flag, flags.profile()]);
        cargo.arg("--target-dir").arg(&self.workspace.folder);
        // As flags, these do not reach a cargo that the user's tests start.
        let wrapper = self.config.install(&self.folder)?;
        cargo.arg(config_flag("build.rustc-workspace-wrapper", &wrapper));
        let recorder = wrapper_config::install_recorder(&self.workspace.folder)?;
        cargo.arg(config_flag("build.rustc-wrapper", &recorder));
        cargo.args(build_dir_flag(&self.workspace.folder));
        // Tests always unwind, and so must workers. `test` and `bench` take this from their parents.
        let unwinding = match flags.profile() {
            "test" => "dev",
            "bench" => "release",
            other => other,
        };
        let profiles = [unwinding]
            .into_iter()
            .chain(self.overrides_abort.then(|| flags.profile()));
        cargo.args(profiles.map(|name| format!("--config=profile.{name}.panic='unwind'")));
        // Under LTO a dependency holds only bitcode, which most linkers cannot take.
        cargo.arg(format!("--config=profile.{}.lto=false", flags.profile()));
        cargo.env(MODE_VARIABLE, self.config.probes.to_string());
        cargo.env(invocation::INHERITED_VARIABLE, invocation::inherited());
        // sccache rejects a compiler that it does not know, such as the wrapper.
        cargo
            .env_remove("RUSTC_WRAPPER")
            .env_remove("RUSTC_WORKSPACE_WRAPPER")
            .env_remove("CARGO_BUILD_RUSTC_WORKSPACE_WRAPPER");
        Ok(cargo)
    }

    /// The command that runs the tests of `targets`, through nextest if the settings ask for it.
    pub fn test_command(&self, targets: &[String]) -> Result<Command> {
        if !self.wants_nextest() || targets.iter().any(|flag| flag == "--doc") {
            return self.libtest_command(targets);
        }
        let mut cargo = self.command(&["nextest", "run", "--no-tests=pass"])?;
        cargo.args(targets);
        Ok(cargo)
    }

    /// The same, never through nextest.
    pub fn libtest_command(&self, targets: &[String]) -> Result<Command> {
        let mut cargo = self.command(&["test"])?;
        cargo.args(targets);
        Ok(cargo)
    }

    /// The command for the doctests that `cargo test` would run with `targets`, if nextest runs the
    /// other tests. It cannot run those.
    pub fn doctest_command(&self, targets: &[String]) -> Result<Option<Command>> {
        let libraries = self
            .workspace
            .members
            .iter()
            .filter(|it| it.is_selected && it.doctests.is_some());
        let (with, without): (Vec<_>, Vec<_>) = libraries.partition(|it| it.doctests == Some(true));
        if !self.wants_nextest() || !targets.is_empty() || with.is_empty() {
            return Ok(None);
        }
        let mut flags = self.workspace.flags.clone();
        // `--doc` overrides `doctest = false`. Fewer packages may unify fewer features, so only then.
        if !without.is_empty() {
            flags.package = with.iter().map(|it| it.name.clone()).collect();
            (flags.workspace, flags.exclude) = (false, Vec::new());
        }
        self.command_with(&flags, &["test", "--doc"]).map(Some)
    }

    fn wants_nextest(&self) -> bool {
        self.workspace.selected().any(|it| it.settings.nextest)
    }

    /// Runs a subcommand that compiles, and gives the compilation of each library and binary in it.
    pub fn build(&mut self, subcommand: &[&str], targets: &[String]) -> Result<Vec<Compilation>> {
        let (mut has_rebuilt, mut has_refreshed) = (false, false);
        loop {
            let mut cargo = self.command(subcommand)?;
            cargo
                .args(targets)
                .arg("--message-format=json-diagnostic-rendered-ansi");
            cargo.args((!crate::progress::is_live()).then_some("--quiet"));
            let mut messages = Messages::default();
            let has_built = read_lines(&mut cargo, |line| messages.read(line))?;
            // A stale crate may be why another does not build. One round is enough, since all that
            // depends on it is compiled again.
            let stale = messages.stale();
            if !stale.is_empty() && !std::mem::replace(&mut has_refreshed, true) {
                stale.iter().for_each(|file| _ = std::fs::remove_file(file));
                continue;
            }
            if !has_built {
                if self.keep_const(&messages.errors()) {
                    continue;
                }
                return messages.explain_failure();
            }
            if messages.aborts() && !std::mem::replace(&mut self.overrides_abort, true) {
                continue;
            }
            // The wrapper's message is lost if cargo's stored messages are damaged.
            let mut unrecorded = messages.unrecorded().into_iter();
            match unrecorded.find(|root| self.config.targets.contains_key(root)) {
                None => return Ok(messages.into_compilations()),
                Some(root) if has_rebuilt => {
                    bail!("cargo built {} without the wrapper", root.display())
                }
                Some(_) => {
                    (self.config.generation, has_rebuilt) = (self.config.generation + 1, true)
                }
            }
        }
    }

    /// Runs a [`Self::test_command`], with its output on standard error.
    pub fn run_tests(&mut self, cargo: Command) -> Result<TestRun> {
        let mut errors = String::new();
        // A process that a test leaves running would hold a pipe of ours open for whoever reads it.
        let status = crate::os::run_tests(cargo, !crate::progress::is_live(), |line| {
            if line.starts_with(br#"{"reason":"compiler-message""#) {
                return;
            }
            let text = String::from_utf8_lossy(line);
            if text.contains(NON_CONST_CALL) {
                errors += &text;
            }
            let _ = std::io::stderr().write_all(line);
        });
        let status = status.map_err(|error| usage!("could not run cargo: {error}"))?;
        Ok(if status.success() {
            TestRun::Passed
        } else if self.keep_const(&errors) {
            TestRun::Reconfigured
        } else {
            TestRun::Failed
        })
    }

    /// A `const fn` loses its `const` to the probes. If `errors` show that another crate needed it,
    /// has the wrapper leave that function alone, and says that there is cause to try again.
    fn keep_const(&mut self, errors: &str) -> bool {
        let config = &mut self.config;
        let before = config.const_callees.len();
        if config.probes {
            let callees = errors.lines().filter_map(|line| {
                non_const_callee(line.split_once(&format!("error[{NON_CONST_CALL}]"))?.1)
            });
            config.const_callees.extend(callees.map(String::from));
        }
        let has_more = config.const_callees.len() > before;
        if has_more {
            config.const_callers = sources_hash(self.workspace);
        }
        has_more
    }
}

/// The flag that sets `key` of cargo's configuration to `path`.
pub fn config_flag(key: &str, path: &Path) -> String {
    let value = toml::Value::from(path.to_string_lossy().as_ref());
    format!("--config={key}={value}")
}

/// The flag that keeps cargo's intermediate files in `folder`. A `build-dir` that the user's own builds
/// share could hand them a library with probes.
pub fn build_dir_flag(folder: &Path) -> Option<String> {
    // cargo takes `{x}` in this one path for a variable, and has no escape.
    let here = std::env::current_dir().unwrap_or_default();
    let from_here = here.ancestors().enumerate().find_map(|(steps, above)| {
        Some(Path::new(&"../".repeat(steps)).join(folder.strip_prefix(above).ok()?))
    });
    let mut spellings = [folder.into()].into_iter().chain(from_here);
    let plain = spellings.find(|path: &PathBuf| !path.to_string_lossy().contains(['{', '}']))?;
    Some(config_flag("build.build-dir", &plain))
}

fn sources_hash(workspace: &Workspace) -> String {
    let texts =
        files::sources_below(&workspace.root).map(|file| std::fs::read_to_string(file).ok());
    cache::hash_of(&texts.collect::<Vec<_>>())
}

/// The code of rustc's error for a call at compile time of a function that is not `const`.
pub const NON_CONST_CALL: &str = "E0015";

/// The function that the message of such an error names.
pub fn non_const_callee(message: &str) -> Option<&str> {
    message.split('`').nth(1)
}

/// Hands `each` line of cargo's output over as it comes, and gives whether cargo succeeded.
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
