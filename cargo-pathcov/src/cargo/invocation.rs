//! One rustc command as cargo made it, to be run again with changes.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Output;

use anyhow::{Context, Result};
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::home;

/// Hashes of the variables that cargo itself was given. They are left out of an [`Invocation`],
/// which is stored, because they may be secrets.
pub const INHERITED_VARIABLE: &str = "PATHCOV_INHERITED";

/// Arguments of more bytes than this go in a file. It is Linux's limit for one, and within any
/// system's for all.
const LONGEST_COMMAND: usize = 128 << 10;

const SWITCHES: [&str; 7] = ["--test", "-O", "-g", "-v", "--verbose", "-V", "-vV"];

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Invocation {
    pub rustc: PathBuf,
    /// The crate root as cargo names it: relative to `directory` where it can be.
    pub root: PathBuf,
    /// Each flag with its value. `-Copt-level=1` is `("-C", Some("opt-level=1"))`.
    pub flags: Vec<(String, Option<String>)>,
    pub directory: PathBuf,
    /// What cargo added to the environment.
    pub environment: Vec<(String, String)>,
    /// The names of the variables that it added from the user's own configuration. Their values may
    /// be secrets, so they are not stored.
    pub from_home: Vec<String>,
}

impl Invocation {
    /// The command that this process stands in for, given rustc's path and arguments.
    pub fn of_this_process(rustc: &Path, arguments: &[String]) -> std::io::Result<Invocation> {
        let inherited = std::env::var(INHERITED_VARIABLE).unwrap_or_default();
        let is_added = |(name, value): &(String, String)| {
            // The jobserver's descriptors mean nothing once cargo has ended.
            name != INHERITED_VARIABLE
                && name != "CARGO_MAKEFLAGS"
                && !inherited.contains(&variable_hash(name, value))
        };
        let (from_home, environment): (Vec<_>, _) = (variables().filter(is_added).sorted())
            .partition(|(name, value)| home::variables().get(name) == Some(value));
        let (root, flags) = split(&expand_files(arguments)?);
        Ok(Invocation {
            rustc: rustc.into(),
            root,
            flags,
            directory: std::env::current_dir()?,
            environment,
            from_home: from_home.into_iter().map(|(name, _)| name).collect(),
        })
    }

    pub fn values(&self, flag: &str) -> impl DoubleEndedIterator<Item = &str> {
        self.flags
            .iter()
            .filter(move |(name, _)| name == flag)
            .filter_map(|(_, value)| value.as_deref())
    }

    /// The value that rustc goes by: the last.
    pub fn value(&self, flag: &str) -> Option<&str> {
        self.values(flag).next_back()
    }

    /// The value of `-C name=value`.
    pub fn codegen_option(&self, name: &str) -> Option<&str> {
        self.values("-C")
            .rev()
            .find_map(|option| option.strip_prefix(name)?.strip_prefix('='))
    }

    pub fn variable(&self, name: &str) -> Option<&str> {
        self.environment
            .iter()
            .find(|(key, _)| key == name)
            .map(|(_, value)| value.as_str())
    }

    pub fn absolute_root(&self) -> PathBuf {
        pathcov_flow::source::normalise(&self.directory.join(&self.root))
    }

    /// The package's folder, where cargo runs its tests.
    pub fn package_folder(&self) -> &Path {
        self.variable("CARGO_MANIFEST_DIR")
            .map_or(&self.directory, Path::new)
    }

    /// The output of `rustc -vV`.
    pub fn toolchain(&self) -> Result<String> {
        Ok(String::from_utf8(self.bare().run(&["-vV"])?.stdout)?)
    }

    /// The target that it compiles for, given its [`toolchain`](Self::toolchain).
    pub fn triple_under<'a>(&'a self, toolchain: &'a str) -> Result<&'a str> {
        let host = toolchain.lines().find_map(|it| it.strip_prefix("host: "));
        (self.value("--target").or(host)).context("rustc names no host")
    }

    pub fn edition(&self) -> u16 {
        self.value("--edition")
            .and_then(|year| year.parse().ok())
            .unwrap_or(2015)
    }

    /// The crate's name with cargo's hash, which no other unit of the build has.
    pub fn stem(&self) -> String {
        let extra = self.codegen_option("extra-filename");
        format!(
            "{}{}",
            self.value("--crate-name").unwrap_or_default(),
            extra.unwrap_or_default()
        )
    }

    /// Where the outputs go, beside those of the dependencies.
    pub fn out_dir(&self) -> PathBuf {
        self.directory
            .join(self.value("--out-dir").unwrap_or_default())
    }

    pub fn dep_info(&self) -> PathBuf {
        self.out_dir().join(format!("{}.d", self.stem()))
    }

    /// Each dependency's name in this crate, and its compiled file.
    pub fn externs(&self) -> impl Iterator<Item = (&str, &Path)> {
        let named = self
            .values("--extern")
            .filter_map(|value| value.split_once('='));
        named.map(|(name, path)| (name.rsplit(':').next().unwrap_or(name), Path::new(path)))
    }

    /// A copy without these flags. One that takes `name=value` is given as `-C name`.
    pub fn without(&self, unwanted: &[&str]) -> Invocation {
        let mut copy = self.clone();
        copy.flags.retain(|(flag, value)| {
            let option = value
                .as_deref()
                .and_then(|value| value.split('=').next())
                .unwrap_or_default();
            let named = format!("{flag} {}", option.replace('_', "-"));
            !unwanted.contains(&flag.as_str()) && !unwanted.contains(&named.as_str())
        });
        copy
    }

    pub fn push(&mut self, flag: &str, value: impl Into<String>) {
        self.flags.push((flag.into(), Some(value.into())));
    }

    /// A copy with no flags.
    pub fn bare(&self) -> Invocation {
        Invocation {
            flags: Vec::new(),
            ..self.clone()
        }
    }

    /// Runs rustc where and how cargo did, with the flags and `more` arguments, such as a crate root.
    pub fn run(&self, more: &[&str]) -> Result<Output> {
        let flags = self.flags.iter();
        let flags = flags.flat_map(|(flag, value)| std::iter::once(flag).chain(value));
        let arguments = flags.map(String::as_str).chain(more.iter().copied());
        let arguments = arguments.collect_vec();
        let from_home = home::variables().iter();
        let mut command = crate::os::command(&self.rustc);
        command
            .current_dir(&self.directory)
            .envs(from_home.filter(|(name, _)| self.from_home.contains(name)))
            .envs(self.environment.iter().cloned());
        let lines = arguments.join("\n");
        let mut file;
        if lines.len() < LONGEST_COMMAND {
            command.args(arguments);
        } else {
            file = tempfile::NamedTempFile::new()?;
            file.write_all(lines.as_bytes())?;
            command.arg(format!("@{}", file.path().display()));
        }
        (command.output()).with_context(|| format!("could not run {}", self.rustc.display()))
    }
}

/// The value for [`INHERITED_VARIABLE`].
pub fn inherited() -> String {
    // Under `cargo run` these describe another package, and may match the user's by chance.
    let is_per_package = |name: &str| {
        name == "CARGO" || name.starts_with("CARGO_PKG_") || name.starts_with("CARGO_MANIFEST_")
    };
    let hashes = variables().filter(|(name, _)| !is_per_package(name));
    hashes
        .map(|(name, value)| variable_hash(&name, &value) + ",")
        .collect()
}

fn variables() -> impl Iterator<Item = (String, String)> {
    std::env::vars_os()
        .filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)))
}

fn variable_hash(name: &str, value: &str) -> String {
    crate::cache::hash_of(&(name, value))[..12].into()
}

/// cargo passes a long command as `@file`, with an argument on each line.
fn expand_files(arguments: &[String]) -> std::io::Result<Vec<String>> {
    let mut expanded = Vec::new();
    for argument in arguments {
        match argument.strip_prefix('@') {
            Some(path) => expanded.extend(fs_err::read_to_string(path)?.lines().map(String::from)),
            None => expanded.push(argument.clone()),
        }
    }
    Ok(expanded)
}

fn split(arguments: &[String]) -> (PathBuf, Vec<(String, Option<String>)>) {
    let (mut root, mut flags) = (PathBuf::new(), Vec::new());
    let mut arguments = arguments.iter();
    while let Some(argument) = arguments.next() {
        let joined = match argument.starts_with("--") {
            true => argument.split_once('='),
            false => argument
                .split_at_checked(2)
                .filter(|(_, value)| !value.is_empty()),
        };
        match joined {
            _ if !argument.starts_with('-') => root = argument.into(),
            _ if SWITCHES.contains(&argument.as_str()) => flags.push((argument.clone(), None)),
            Some((flag, value)) => flags.push((flag.into(), Some(value.into()))),
            None => flags.push((argument.clone(), arguments.next().cloned())),
        }
    }
    for (flag, _) in flags.iter_mut().filter(|(flag, _)| flag == "--codegen") {
        *flag = "-C".into();
    }
    (root, flags)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn flags_are_understood_in_every_spelling() {
        let arguments = "--crate-name k --edition=2021 src/lib.rs --test -C extra-filename=-1a -Copt_level=2 --codegen lto --extern priv:x=/d/libx.rlib";
        let arguments: Vec<_> = arguments.split(' ').map(String::from).collect();
        let invocation = Invocation::of_this_process(Path::new("rustc"), &arguments).unwrap();
        assert_eq!(
            (invocation.root.to_str(), invocation.edition()),
            (Some("src/lib.rs"), 2021)
        );
        assert_eq!(invocation.stem(), "k-1a");
        assert_eq!(
            invocation.externs().collect::<Vec<_>>(),
            [("x", Path::new("/d/libx.rlib"))]
        );
        let fewer = invocation.without(&["--test", "-C opt-level", "-C lto", "--extern"]);
        let left: Vec<_> = fewer
            .flags
            .iter()
            .map(|(_, value)| value.as_deref().unwrap())
            .collect();
        assert_eq!(left, ["k", "2021", "extra-filename=-1a"]);
    }
}
