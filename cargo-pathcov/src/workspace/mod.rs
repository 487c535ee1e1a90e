//! The user's workspace: its members, which of them were asked for, and the flags for cargo.

mod flags;
pub mod settings;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::Result;
use cargo_metadata::{Metadata, MetadataCommand, Package, TargetKind};
use pathcov_flow::source::normalise;

use crate::build::wrapper::{self, Record};
use crate::cli::{CargoFlags, Flags};
use crate::failure::usage;
use crate::workspace::settings::{Settings, Table};

pub struct Workspace {
    pub root: PathBuf,
    /// `target/pathcov`.
    pub folder: PathBuf,
    pub flags: CargoFlags,
    pub targets: Vec<Target>,
}

/// A library or binary of a member.
pub struct Target {
    /// The start of its functions' names.
    pub name: String,
    pub root: PathBuf,
    pub edition: u16,
    pub settings: Settings,
    /// The user's flags ask for it.
    pub is_selected: bool,
    /// The features that the flags turn on, for reading it without a build.
    pub features: Vec<String>,
}

impl Workspace {
    pub fn open(flags: &Flags) -> Result<Workspace> {
        let cargo = &flags.cargo;
        let metadata = MetadataCommand::new()
            .no_deps()
            .other_options(cargo.for_reading())
            .exec()
            .map_err(|error| match error {
                cargo_metadata::Error::CargoMetadata { stderr } => {
                    usage!("{}", stderr.trim().trim_start_matches("error: "))
                }
                other => usage!("{other}"),
            })?;
        let selected = select(&metadata, cargo)?;
        let shared = Table::read(&metadata.workspace_metadata, "[workspace.metadata.pathcov]")?;
        let libraries: Vec<_> = metadata
            .packages
            .iter()
            .flat_map(|package| &package.targets)
            .filter(|target| is_library(target))
            .collect();
        let mut targets = Vec::<Target>::new();
        for package in &metadata.packages {
            let own = Table::read(
                &package.metadata,
                &format!("[package.metadata.pathcov] of {}", package.name),
            )?;
            let settings = Settings::resolve(flags, &own, &shared);
            own.check_names(&[package])?;
            for target in package
                .targets
                .iter()
                .filter(|target| is_library(target) || target.is_bin())
            {
                let mut name = crate_name(target);
                if target.is_bin() && libraries.iter().any(|library| crate_name(library) == name) {
                    name += "(bin)";
                }
                if targets.iter().any(|earlier| earlier.name == name) {
                    name += &format!("({})", package.name);
                }
                targets.push(Target {
                    name,
                    root: normalise(target.src_path.as_std_path()),
                    edition: target.edition.as_str().parse()?,
                    settings: settings.clone(),
                    is_selected: selected.contains(&package) && cargo.names(target),
                    features: cargo.features_of(package),
                });
            }
        }
        shared.check_names(&metadata.packages.iter().collect::<Vec<_>>())?;
        let target_folder = cargo
            .target_dir
            .clone()
            .unwrap_or(metadata.target_directory.into());
        Ok(Workspace {
            root: metadata.workspace_root.into(),
            folder: normalise(&std::path::absolute(target_folder.join("pathcov"))?),
            flags: cargo.clone(),
            targets,
        })
    }

    pub fn selected(&self) -> impl Iterator<Item = &Target> {
        self.targets.iter().filter(|target| target.is_selected)
    }

    /// The targets as the wrapper needs them.
    pub fn for_wrapper(&self) -> BTreeMap<PathBuf, wrapper::Target> {
        self.targets
            .iter()
            .map(|target| (target.root.clone(), target.for_wrapper()))
            .collect()
    }

    pub fn target_of(&self, record: &Record) -> Option<&Target> {
        self.targets
            .iter()
            .find(|target| target.root == record.invocation.absolute_root())
    }

    /// `path` as reports give it: from the workspace's root.
    pub fn relative(&self, path: &Path) -> String {
        let root = self.root.canonicalize().unwrap_or(self.root.clone());
        let path = normalise(&root.join(path));
        let shared = root
            .ancestors()
            .position(|folder| path.starts_with(folder))
            .unwrap_or(0);
        let below = path
            .strip_prefix(root.ancestors().nth(shared).unwrap_or(&root))
            .unwrap_or(&path);
        format!("{}{}", "../".repeat(shared), below.display())
    }
}

impl Target {
    pub fn for_wrapper(&self) -> wrapper::Target {
        wrapper::Target {
            name: self.name.clone(),
            choice: self.settings.choice.clone(),
        }
    }
}

fn is_library(target: &cargo_metadata::Target) -> bool {
    use TargetKind::{CDyLib, DyLib, Lib, ProcMacro, RLib, StaticLib};
    target
        .kind
        .iter()
        .any(|kind| matches!(kind, Lib | RLib | DyLib | CDyLib | StaticLib | ProcMacro))
}

fn crate_name(target: &cargo_metadata::Target) -> String {
    target.name.replace('-', "_")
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
    let all_named = |specs: &[String]| {
        Ok::<_, anyhow::Error>(
            specs
                .iter()
                .map(named)
                .collect::<Result<Vec<_>>>()?
                .concat(),
        )
    };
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
