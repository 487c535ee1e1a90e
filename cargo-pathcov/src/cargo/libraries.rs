//! How cargo compiled each library of a build, so that its source can be read under the same `cfg`.

use std::path::{Path, PathBuf};

use cargo_metadata::{Artifact, BuildScript, Dependency, DependencyKind, Package};
use itertools::Itertools;

use super::Compilation;

/// A direct dependency of a compilation.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct CompiledLibrary {
    /// As the depending crate names it.
    pub name: String,
    /// As it names itself.
    pub own_name: String,
    /// Whether it comes from a registry, and not from a folder or a repository.
    pub is_published: bool,
    pub root: PathBuf,
    pub edition: u16,
    /// One option on each line.
    pub cfg: String,
}

pub(super) fn of(
    compilation: &Compilation,
    artifacts: &[Artifact],
    scripts: &[BuildScript],
) -> Vec<CompiledLibrary> {
    let is_shared = |line: &&str| *line != "test" && !line.starts_with("feature=");
    let library = |(name, file): (&str, &Path)| {
        let is_it = |artifact: &&Artifact| {
            let mut files = artifact.filenames.iter();
            files.any(|it| it.as_std_path().file_stem() == file.file_stem())
        };
        let artifact = artifacts.iter().find(is_it)?;
        let features = (artifact.features.iter()).map(|name| format!("feature=\"{name}\""));
        let scripts = (scripts.iter()).filter(|script| script.package_id == artifact.package_id);
        let shared = compilation.cfg.lines().filter(is_shared).map(String::from);
        let scripted = scripts.flat_map(|script| script.cfgs.clone());
        Some(CompiledLibrary {
            name: name.to_owned(),
            own_name: artifact.target.name.replace('-', "_"),
            is_published: ["registry+", "sparse+"]
                .iter()
                .any(|it| artifact.package_id.repr.starts_with(it)),
            root: artifact.target.src_path.clone().into(),
            edition: artifact.target.edition.as_str().parse().ok()?,
            cfg: shared.chain(features).chain(scripted).join("\n"),
        })
    };
    (compilation.invocation.externs().filter_map(library)).collect()
}

/// Whether one of `packages` takes tokio without `rt`. Under its first resolver, cargo accepts a flag
/// that adds the feature only if they all take tokio.
pub(super) fn lack_runtime(packages: &[&Package]) -> bool {
    let is_tokio = |it: &&Dependency| {
        let is_plain = !it.optional && it.rename.is_none() && it.target.is_none();
        let is_current = it.req.comparators.iter().all(|limit| limit.major == 1);
        it.name == "tokio" && it.kind == DependencyKind::Normal && is_plain && is_current
    };
    let has_runtime = |tokio: &Dependency| {
        (tokio.features.iter()).any(|feature| feature == "full" || feature.starts_with("rt"))
    };
    let found = packages
        .iter()
        .map(|it| it.dependencies.iter().find(is_tokio));
    (found.collect::<Option<Vec<_>>>()).is_some_and(|all| !all.into_iter().all(has_runtime))
}
