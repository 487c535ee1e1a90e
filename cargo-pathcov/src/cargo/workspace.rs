//! The user's workspace: its members, which of them were asked for, and the flags for cargo.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::Result;
use cargo_metadata::{Metadata, MetadataCommand, Package, TargetKind};
use itertools::Itertools;
use pathcov_flow::graph::Region;
use pathcov_flow::source::{Crate, FunctionId, normalise};
use pathcov_report::Place;

use super::{Compilation, Member, WrapperTarget};
use crate::config::settings::{Settings, Table};
use crate::config::{CargoFlags, Flags};
use crate::failure::usage;

pub struct Workspace {
    pub root: PathBuf,
    /// `target/pathcov`.
    pub folder: PathBuf,
    pub flags: CargoFlags,
    pub members: Vec<Member>,
    pub targets: Vec<Target>,
    /// For each table of settings.
    pub entries: Vec<Entries>,
    /// Whether the selected packages use tokio, and one of them leaves the runtime to its users.
    pub lacks_runtime: bool,
    /// Whether this run writes tests, and so runs some that no person has read.
    pub gets_new_tests: bool,
    /// `root` with its links followed, as rustc's paths have them.
    real_root: PathBuf,
}

/// The functions that one table of `Cargo.toml` names, and the code that it applies to.
pub struct Entries {
    /// Each with whether its entry says `skip`.
    pub names: Vec<(String, bool)>,
    /// The folders of the packages.
    pub packages: Vec<PathBuf>,
    /// The root files of their libraries and binaries.
    pub roots: Vec<PathBuf>,
}

/// A library or binary of a member.
pub struct Target {
    /// The start of its functions' names.
    pub name: String,
    pub root: PathBuf,
    pub edition: u16,
    pub is_binary: bool,
    pub settings: Settings,
    /// The user's flags ask for it.
    pub is_selected: bool,
    /// The features that the flags turn on, for reading it without a build.
    pub features: Vec<String>,
    /// What each feature of its package turns on.
    pub enables: BTreeMap<String, Vec<String>>,
}

impl Workspace {
    pub fn open(flags: &Flags) -> Result<Workspace> {
        let cargo = &flags.cargo;
        let metadata = read_metadata(cargo)?;
        let selected = select(&metadata, cargo)?;
        let shared = Table::read(&metadata.workspace_metadata, "[workspace.metadata.pathcov]")?;
        let mut entries = vec![Entries::new(&shared, &metadata.packages)];
        let (mut members, mut targets) = (Vec::new(), Vec::new());
        for package in &metadata.packages {
            let place = format!("[package.metadata.pathcov] of {}", package.name);
            let own = Table::read(&package.metadata, &place)?;
            entries.push(Entries::new(&own, std::slice::from_ref(package)));
            let is_selected = selected.iter().any(|other| other.id == package.id);
            members.push(Member::new(package, is_selected)?);
            for target in measurable(package) {
                targets.push(Target {
                    name: unique_name(&metadata, package, target, &targets),
                    root: normalise(target.src_path.as_std_path()),
                    edition: target.edition.as_str().parse()?,
                    is_binary: target.is_bin(),
                    settings: Settings::resolve(flags, &own, &shared),
                    is_selected: is_selected && cargo.names(target),
                    features: cargo.features_of(package),
                    enables: package.features.clone(),
                });
            }
        }
        let lacks_runtime = super::libraries::lack_runtime(&selected);
        let root = PathBuf::from(metadata.workspace_root);
        let target_folder = cargo
            .target_dir
            .as_deref()
            .unwrap_or(metadata.target_directory.as_ref());
        Ok(Workspace {
            real_root: root.canonicalize().unwrap_or(root.clone()),
            root,
            folder: normalise(&std::path::absolute(target_folder.join("pathcov"))?),
            flags: cargo.clone(),
            members,
            targets,
            entries,
            lacks_runtime,
            gets_new_tests: false,
        })
    }

    pub fn selected(&self) -> impl Iterator<Item = &Target> {
        self.targets.iter().filter(|target| target.is_selected)
    }

    /// The targets as the wrapper needs them.
    pub fn for_wrapper(&self) -> BTreeMap<PathBuf, WrapperTarget> {
        self.targets
            .iter()
            .map(|target| (target.root.clone(), target.for_wrapper()))
            .collect()
    }

    pub fn target_of(&self, compilation: &Compilation) -> Option<&Target> {
        self.targets
            .iter()
            .find(|target| target.root == compilation.invocation.absolute_root())
    }

    /// `path` as reports give it: from the workspace's root.
    pub fn relative(&self, path: &Path) -> String {
        let root = &self.real_root;
        let path = normalise(&root.join(path));
        let shared = root
            .ancestors()
            .position(|folder| path.starts_with(folder))
            .unwrap_or(0);
        let below = path
            .strip_prefix(root.ancestors().nth(shared).unwrap_or(root))
            .unwrap_or(&path);
        format!("{}{}", "../".repeat(shared), below.display())
    }

    /// The root's path from that of the repository, which CI services name files from.
    pub fn place_in_repository(&self) -> String {
        // A checkout that GitHub made without git has no `.git`.
        let checkout = std::env::var_os("GITHUB_WORKSPACE").map(PathBuf::from);
        let is_top =
            |folder: &&Path| folder.join(".git").exists() || checkout.as_deref() == Some(folder);
        let top = self.real_root.ancestors().find(is_top);
        let below = top.and_then(|top| self.real_root.strip_prefix(top).ok());
        below.map_or(String::new(), |below| below.display().to_string())
    }

    /// Where `region` of the file at `path` starts, as reports give it.
    pub fn place(&self, path: &Path, region: Region) -> Place {
        Place {
            file: self.relative(path),
            line: region.line,
            column: region.column,
        }
    }

    /// The file of `function`, as reports give it.
    pub fn file_of(&self, krate: &Crate, function: FunctionId) -> String {
        self.relative(&krate.files[krate.functions[function.0].file.0].path)
    }
}

impl Entries {
    fn new(table: &Table, packages: &[Package]) -> Entries {
        let folders = packages.iter().filter_map(|it| it.manifest_path.parent());
        let targets = packages.iter().flat_map(measurable);
        Entries {
            names: table.function_names(),
            packages: folders.map(PathBuf::from).collect(),
            roots: targets.map(|it| normalise(it.src_path.as_ref())).collect(),
        }
    }
}

impl Target {
    pub fn for_wrapper(&self) -> WrapperTarget {
        WrapperTarget {
            name: self.name.clone(),
            functions: self.settings.functions.clone(),
        }
    }
}

fn read_metadata(flags: &CargoFlags) -> Result<Metadata> {
    let metadata = MetadataCommand::new()
        .no_deps()
        .other_options(flags.for_reading())
        .exec();
    metadata.map_err(|error| match error {
        cargo_metadata::Error::CargoMetadata { stderr } => {
            usage!("{}", stderr.trim().trim_start_matches("error: "))
        }
        other => usage!("{other}"),
    })
}

/// The package's library and binaries.
fn measurable(package: &Package) -> impl Iterator<Item = &cargo_metadata::Target> {
    package
        .targets
        .iter()
        .filter(|target| is_library(target) || target.is_bin())
}

fn is_library(target: &cargo_metadata::Target) -> bool {
    use TargetKind::{CDyLib, DyLib, Lib, ProcMacro, RLib, StaticLib};
    target
        .kind
        .iter()
        .any(|kind| matches!(kind, Lib | RLib | DyLib | CDyLib | StaticLib | ProcMacro))
}

/// The crate's name, with a mark where a library or an `earlier` target has that name too.
fn unique_name(
    metadata: &Metadata,
    package: &Package,
    target: &cargo_metadata::Target,
    earlier: &[Target],
) -> String {
    let crate_name = |target: &cargo_metadata::Target| target.name.replace('-', "_");
    let mut name = crate_name(target);
    let mut all = metadata.packages.iter().flat_map(|it| &it.targets);
    if target.is_bin() && all.any(|other| is_library(other) && crate_name(other) == name) {
        name += "(bin)";
    }
    if earlier.iter().any(|other| other.name == name) {
        name += &format!("({})", package.name);
    }
    name
}

/// The packages that cargo takes these flags to mean.
fn select<'a>(metadata: &'a Metadata, flags: &CargoFlags) -> Result<Vec<&'a Package>> {
    let named = |spec: &String| -> Result<Vec<&'a Package>> {
        let name = spec.split('@').next().unwrap_or(spec);
        let pattern = glob::Pattern::new(name).map_err(|error| usage!("`{spec}`: {error}"))?;
        let found: Vec<_> = metadata
            .packages
            .iter()
            .filter(|package| pattern.matches(&package.name) || package.id.repr == *spec)
            .collect();
        if found.is_empty() {
            Err(usage!("no member of the workspace is called `{spec}`"))
        } else {
            Ok(found)
        }
    };
    let all_named =
        |specs: &[String]| -> Result<Vec<_>> { specs.iter().map(named).flatten_ok().collect() };
    if flags.workspace {
        let excluded = all_named(&flags.exclude)?;
        Ok(metadata
            .packages
            .iter()
            .filter(|package| !excluded.contains(package))
            .collect())
    } else if flags.package.is_empty() {
        Ok(metadata.workspace_default_packages())
    } else {
        all_named(&flags.package)
    }
}
