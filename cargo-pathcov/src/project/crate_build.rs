//! One build of a library or binary: its sources under one `cfg`, its units and its cache.

use std::path::PathBuf;
use std::sync::OnceLock;

use anyhow::Result;
use itertools::Itertools;
use pathcov_drivers::proof::Declared;
use pathcov_flow::lower::Unit;
use pathcov_flow::source::{Crate, FunctionId, normalise};
use pathcov_flow::uncounted::Uncounted;

use super::environment::Environment;
use super::{UnitId, Units, load_expanded};
use crate::cache::{self, Cache};
use crate::cargo::dep_info::DepInfo;
use crate::cargo::dependencies::Dependencies;
use crate::cargo::{Compilation, Target, Workspace, native};
use crate::config::settings::Settings;
use crate::rustc::mirror;

pub struct CrateBuild {
    pub krate: Crate,
    pub compilation: Compilation,
    pub settings: Settings,
    /// A binary has no public API.
    is_binary: bool,
    pub environment: Environment,
    pub units: Units,
    pub selected: Selected,
    /// A hash of all that it depends on: sources, dependencies, flags, toolchain, pathcov.
    pub fingerprint: String,
    /// A hash of the included files and the native libraries.
    pub data: String,
    /// The file that keeps the inputs which searches have found.
    pub corpus: PathBuf,
    /// Emptied when the fingerprint changes.
    pub cache: Cache,
    /// A folder of its own under `target/pathcov`, which outlasts edits.
    pub folder: PathBuf,
    /// The folder of the mirrors of all builds.
    pub(super) mirrors: PathBuf,
    declared: OnceLock<Declared>,
}

/// What this run reports from one build.
#[derive(Clone, Default)]
pub struct Selected {
    pub units: Vec<UnitId>,
    /// Under `--mutants`, more units: those that have only their mutants to report.
    pub branchless: Vec<UnitId>,
    /// The functions that have no graph.
    pub refused: Vec<FunctionId>,
}

impl CrateBuild {
    /// The build that `compilation` describes, with nothing selected from it yet.
    pub(super) fn read(
        workspace: &Workspace,
        target: &Target,
        compilation: &Compilation,
    ) -> Result<Self> {
        let (invocation, settings) = (&compilation.invocation, &target.settings);
        let mirrors = workspace.folder.join(mirror::FOLDER);
        let mut krate = load_expanded(compilation, &target.for_wrapper(), &mirrors)?;
        let dep_info = DepInfo::read(&invocation.dep_info())?;
        let compiled = dep_info
            .files
            .iter()
            .map(|file| invocation.directory.join(file));
        let data = compiled.clone().filter(|file| {
            krate
                .files
                .iter()
                .all(|source| source.path != normalise(file))
        });
        let data = data.map(|file| cache::hash_of_file(&file)).collect_vec();
        let data = cache::hash_of(&(data, native::state(invocation, &workspace.folder)));
        krate.note_unfollowed(compiled, &compilation.parsed_cfg());
        let fingerprint = cache::hash_of(&(
            &compilation.fingerprint,
            krate.files.iter().map(|file| &file.text).collect_vec(),
            &data,
            &target.name,
            &settings.functions.entries,
            &settings.functions.constructors,
            settings.functions.mcdc,
        ));
        let folder = workspace.folder.join("crates").join(invocation.stem());
        let corpus = (settings.corpus.as_ref()).map_or(workspace.folder.join("corpus"), |it| {
            workspace.root.join(it)
        });
        let macros = compilation.macros(&krate);
        let units = Units::new(&krate, &macros, &settings.functions);
        Uncounted::find(&krate, &macros, units.all()).add_to(&mut krate);
        Ok(CrateBuild {
            units,
            krate,
            compilation: compilation.clone(),
            settings: settings.clone(),
            is_binary: target.is_binary,
            environment: Environment::new(workspace, invocation, &dep_info, &settings.env),
            selected: Selected::default(),
            cache: Cache::open(folder.join("cache"), &fingerprint)?,
            fingerprint,
            data,
            corpus: corpus.join(format!("{}.jsonl", target.name)),
            folder,
            mirrors,
            declared: OnceLock::new(),
        })
    }

    /// Only proofs need it, and finding it lexes the whole crate.
    pub fn declared(&self) -> &Declared {
        self.declared.get_or_init(|| Declared::new(&self.krate))
    }

    pub fn selected_units(&self) -> impl Iterator<Item = &Unit> + Clone {
        self.units.each(&self.selected.units)
    }

    /// Whether a private call of `function` matters, whatever the settings say.
    pub fn judges_private_calls(&self, function: FunctionId) -> bool {
        self.is_binary || self.krate.functions[function.0].options.annotated
    }

    /// Whether `cargo test` runs the `#[test]`s of this build.
    pub fn has_harness(&self) -> bool {
        let flags = &self.compilation.invocation.flags;
        flags.iter().any(|(flag, _)| flag == "--test")
    }

    /// The minor version in the package's `rust-version`.
    pub fn rust_version(&self) -> Option<u32> {
        minor_version(
            self.compilation
                .invocation
                .variable("CARGO_PKG_RUST_VERSION")?,
        )
    }

    /// The minor version of the oldest Rust that it is known to be built with.
    pub fn oldest_rust(&self) -> u32 {
        (self.rust_version())
            .or_else(|| minor_version(&self.compilation.toolchain))
            .unwrap_or(u32::MAX)
    }

    /// A hash of what is measured that is the same on every machine, so that shards can be compared.
    pub(super) fn portable_hash(&self) -> String {
        let texts = self
            .krate
            .files
            .iter()
            .map(|file| file.written().text.replace('\r', ""));
        cache::hash_of(&(
            texts.collect_vec(),
            &self.units.measured,
            &self.compilation.cfg,
            &self.settings.functions,
        ))
    }

    /// What a worker's runs can learn of the environment, for the key of what they find.
    pub fn exposure(&self) -> Result<String> {
        let secrets = self.compiled_in_secrets()?;
        Ok(cache::hash_of(&(&self.environment.given, secrets)))
    }

    /// The names of the variables that were compiled in and that may be secrets: by `env!` in the
    /// crate, and where no guard can stand, which is in its dependencies and in generated files.
    pub fn compiled_in_secrets(&self) -> Result<(Vec<String>, Vec<String>)> {
        let (environment, invocation) = (&self.environment, &self.compilation.invocation);
        let target = self.mirrors.parent().unwrap_or(&self.mirrors);
        let own = DepInfo::read(&invocation.dep_info())?;
        let mut unguarded = environment.secrets_generated_into(&own.files, target)?;
        for dep_info in Dependencies::of(invocation).dep_infos() {
            let dep_info = DepInfo::read(&dep_info)?;
            // A published crate's build script knows nothing of the user's own files and variables.
            let is_users = !dep_info.is_of_registry();
            let secrets = dep_info.variables_read().filter(|(name, value)| {
                environment.is_secret(name, value)
                    || is_users && !environment.is_public(name, value)
            });
            unguarded.extend(secrets.map(|(name, _)| name.to_owned()));
            if is_users {
                unguarded.extend(environment.secrets_generated_into(&dep_info.files, target)?);
            }
        }
        let own = (own.variables_read()).filter(|(name, value)| environment.is_secret(name, value));
        Ok((own.map(|(name, _)| name.into()).collect(), unguarded))
    }

    /// The values that `env!` read, but for cargo's own and those too short to tell from chance.
    pub fn compiled_in_variables(&self) -> Vec<String> {
        let Ok(dep_info) = DepInfo::read(&self.compilation.invocation.dep_info()) else {
            return Vec::new();
        };
        let variables = dep_info.variables_read();
        let telling =
            variables.filter(|(name, value)| !name.starts_with("CARGO_PKG_") && value.len() > 5);
        telling.map(|(_, value)| value).collect()
    }
}

fn minor_version(version: &str) -> Option<u32> {
    version.split('.').nth(1)?.parse().ok()
}
