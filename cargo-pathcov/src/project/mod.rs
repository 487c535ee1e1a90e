//! A built workspace, read and narrowed to the units that a command is about.

mod crate_build;
mod crate_under_test;
pub mod diff;
mod documented;
pub mod environment;
mod excerpt;
mod expansion;
pub mod finding_site;
mod function_entries;
mod loading;
mod narrowing;
mod replay;
pub mod selection;
mod unit_in_build;
mod units;
mod unmeasured;

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use anyhow::Result;
use itertools::Itertools;
use once_cell::unsync::OnceCell;
use pathcov_drivers::{Dependency, Library};
use pathcov_flow::source::Crate;
use pathcov_report::{Run, Unmeasured};

use crate::cargo::{Cargo, Compilation, CompiledLibrary, Workspace};
use selection::Selection;

pub use crate_build::CrateBuild;
pub use crate_under_test::CrateUnderTest;
pub use excerpt::Excerpt;
pub use expansion::{expanded, load_expanded};
pub use function_entries::ruled_out;
use loading::load;
pub use unit_in_build::UnitInBuild;
pub use units::{UnitId, Units};

pub struct Project<'a> {
    pub workspace: &'a Workspace,
    pub crates: Vec<CrateUnderTest>,
    pub run: Run,
    pub unmeasured: Vec<Unmeasured>,
    /// Every library and binary that was built, selected or not, with its sources once they are read.
    compilations: Vec<(Compilation, OnceCell<Crate>)>,
    /// Each is read at most once, however many builds depend on it.
    dependencies: RefCell<HashMap<CompiledLibrary, Rc<Dependency>>>,
}

impl<'a> Project<'a> {
    /// Builds the workspace plainly.
    pub fn build(workspace: &'a Workspace, selection: &Selection) -> Result<Self> {
        let mut targets = workspace.flags.measured_targets();
        // A worker needs a runtime for timers. The feature adds no package and changes no behaviour.
        targets.extend(
            workspace
                .lacks_runtime
                .then(|| "--features=tokio/rt".into()),
        );
        let compilations = Cargo::plain(workspace)?.build(&["build"], &targets)?;
        Project::read(workspace, selection, compilations)
    }

    pub fn read(
        workspace: &'a Workspace,
        selection: &Selection,
        compilations: Vec<Compilation>,
    ) -> Result<Self> {
        let crates = (workspace.selected())
            .map(|target| CrateUnderTest::read(workspace, target, &compilations));
        let mut project = Project::new(workspace, crates.try_collect()?, compilations);
        function_entries::apply(workspace, &mut project.builds_mut().collect_vec())?;
        project.run = describe(workspace, &project.builds().collect_vec(), selection);
        project.narrow(selection)?;
        Ok(project)
    }

    fn new(
        workspace: &'a Workspace,
        crates: Vec<CrateUnderTest>,
        compilations: Vec<Compilation>,
    ) -> Self {
        let unread = compilations.into_iter().map(|it| (it, OnceCell::new()));
        Project {
            workspace,
            crates,
            run: Run::default(),
            unmeasured: Vec::new(),
            dependencies: RefCell::default(),
            compilations: unread.collect(),
        }
    }

    pub fn builds(&self) -> impl Iterator<Item = &CrateBuild> + Clone {
        self.crates.iter().flat_map(CrateUnderTest::builds)
    }

    pub fn builds_mut(&mut self) -> impl Iterator<Item = &mut CrateBuild> {
        self.crates.iter_mut().flat_map(CrateUnderTest::builds_mut)
    }

    /// All that `build` depends on directly.
    pub fn dependencies(&self, build: &CrateBuild) -> Vec<Rc<Dependency>> {
        let new = |it: &CompiledLibrary| {
            Dependency::new(&it.name, it.root.clone(), it.edition, it.cfg.clone()).into()
        };
        let mut known = self.dependencies.borrow_mut();
        (build.compilation.libraries.iter())
            .map(|library| known.entry(library.clone()).or_insert_with_key(new).clone())
            .collect()
    }

    /// The workspace's libraries that `build` depends on.
    pub fn libraries(&self, build: &CrateBuild) -> Result<Vec<Library<'_>>> {
        let mut libraries = Vec::new();
        for (name, file) in build.compilation.invocation.externs() {
            let is_it = |(compilation, _): &&(Compilation, _)| {
                file.file_stem() == Some(format!("lib{}", compilation.invocation.stem()).as_ref())
            };
            if let Some((compilation, sources)) = self.compilations.iter().find(is_it)
                && let Some(target) = self.workspace.target_of(compilation)
            {
                let krate = sources.get_or_try_init(|| load(compilation, &target.for_wrapper()))?;
                libraries.push(Library {
                    name: name.to_owned(),
                    krate,
                });
            }
        }
        Ok(libraries)
    }
}

/// The run as the report describes it. Where packages differ, the strictest gate holds for the whole run.
fn describe(workspace: &Workspace, builds: &[&CrateBuild], selection: &Selection) -> Run {
    let settings = || builds.iter().map(|build| &build.settings);
    let search = settings().next().map(|settings| &settings.search);
    let sources = builds
        .iter()
        .map(|build| build.portable_hash())
        .collect_vec();
    Run {
        tests: false,
        workspace: workspace.place_in_repository(),
        seed: search.map_or(0, |search| search.seed),
        budget: search.map_or(0, |search| search.budget),
        strategy: search
            .map(|search| search.strategy.to_string())
            .unwrap_or_default(),
        toolchain: builds
            .first()
            .map(|build| build.compilation.toolchain.clone())
            .unwrap_or_default(),
        shard: selection.shard.map(|shard| [shard.number, shard.count]),
        fingerprint: crate::cache::hash_of(&(
            sources,
            settings().any(|settings| settings.mutants),
            &selection.names,
            selection.diff.as_ref().map(|diff| &diff.hash),
        )),
        // No threshold is the strictest, since each function must then pass.
        fail_under: settings()
            .map(|settings| settings.fail_under)
            .reduce(|a, b| Some(a?.max(b?)))
            .flatten(),
        deny_findings: settings().any(|settings| settings.deny_findings),
        deny_unmeasured: true,
    }
}
