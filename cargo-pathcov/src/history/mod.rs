//! What earlier runs found for each unit, and how much of it outlasts an edit.
//!
//! No pass rests on any of it unless rustc sees the very same code. After an edit, earlier proofs are
//! only relations to prove again, and the [`Corpus`] has only inputs to run again. What is taken on
//! trust is a failure to find more, which at worst leaves a function `open`.

mod corpus;
mod dependencies;

use anyhow::Result;
use itertools::Itertools;
use once_cell::unsync::OnceCell;
use pathcov_flow::source::{FileId, Tokens};
use pathcov_report::Place;
use serde::{Deserialize, Serialize};

use crate::analysis::Analysis;
use crate::cache::{Cache, Entry, hash_of};
use crate::measurement::{Measurement, Results};
use crate::project::UnitId;
use crate::prove::ProofResult;
use dependencies::Dependencies;

pub use corpus::Corpus;

/// How far the build is from the one that gave some results.
#[derive(Clone, Copy, PartialEq)]
pub enum Edited {
    Nothing,
    /// Comments and white space.
    Layout,
    /// Code that neither the unit nor the calls that were found for it seem to depend on.
    Unrelated,
    /// Code that the unit does not seem to depend on.
    Elsewhere,
    /// Anything but the unit's own function, its tests included. Only a verdict on tests draws on such results.
    Related,
}

/// The results of an earlier run, and their rank.
pub struct Earlier {
    pub edited: Edited,
    pub results: Results,
    pub rank: usize,
    /// Why its proofs had to do without a copy, or without an instance.
    pub setbacks: Vec<ProofResult>,
}

#[derive(Serialize, Deserialize)]
struct Stored {
    /// A hash of the vectors of the crate's own tests.
    tested: String,
    text: String,
    /// A hash for each kind of [`Edited`]. A unit with no relation has nothing to keep past an edit.
    build: String,
    layout: Option<String>,
    dependencies: Option<String>,
    calls: Option<String>,
    function: String,
    results: Results,
    rank: usize,
    setbacks: Vec<ProofResult>,
    /// See [`Measurement::is_final`]. Other results serve only as hints.
    is_final: bool,
    /// For each finding in the crate's own code, the numbers of its file and its token.
    anchors: Vec<Option<(usize, usize)>>,
}

pub struct History<'h, 'a> {
    analysis: &'h Analysis<'a>,
    cache: Cache,
    /// A hash of the settings and the environment of a search.
    circumstances: String,
    build: String,
    text: OnceCell<String>,
    tokens: OnceCell<Tokens>,
    dependencies: OnceCell<Dependencies>,
}

impl<'h, 'a> History<'h, 'a> {
    pub fn open(analysis: &'h Analysis<'a>) -> Result<Self> {
        let build = analysis.build;
        // A proof holds in each build of the crate, so it depends on them all.
        let fingerprints = analysis.under_test.builds().map(|it| &it.fingerprint);
        Ok(History {
            analysis,
            cache: Cache::open(
                build.folder.join("history"),
                &build.compilation.configuration,
            )?,
            circumstances: hash_of(&(&build.settings.search, build.exposure()?)),
            build: hash_of(&fingerprints.collect_vec()),
            text: OnceCell::new(),
            tokens: OnceCell::new(),
            dependencies: OnceCell::new(),
        })
    }

    /// `None` if there are no results, or if an edit has left them of no use.
    pub fn recall(&self, measurement: &Measurement, takes_hints: bool) -> Result<Option<Earlier>> {
        let stored = self.entry(measurement).load::<Stored>();
        let stored = stored.filter(|_| !self.analysis.build.settings.fresh);
        let is_hint = takes_hints && measurement.is_search_a_hint();
        let Some(mut stored) = stored.filter(|it| it.is_final || is_hint) else {
            return Ok(None);
        };
        let is_related = || is_hint && stored.function == self.function_of(measurement);
        let edited = self.distant_edit(&stored, measurement)?;
        let Some(edited) = edited.or_else(|| is_related().then_some(Edited::Related)) else {
            return Ok(None);
        };
        if edited == Edited::Layout {
            let findings = stored.results.findings.iter_mut();
            for ((finding, _), anchor) in findings.zip(stored.anchors) {
                self.move_to(finding.place.as_mut(), anchor);
            }
        }
        Ok(Some(Earlier {
            edited,
            results: stored.results,
            rank: stored.rank,
            setbacks: stored.setbacks,
        }))
    }

    /// The rank at which a search of this command has spent its whole budget on the unit.
    pub fn exhausted_at(&self, measurement: &Measurement) -> Option<usize> {
        let was_searched = self.analysis.build.settings.was_searched;
        let stored = was_searched.then(|| self.entry(measurement).load::<Stored>())??;
        stored.results.is_searched.then_some(stored.rank)
    }

    /// What was edited since `stored`, if the unit seems to do the same and is tested alike.
    fn distant_edit(&self, stored: &Stored, measurement: &Measurement) -> Result<Option<Edited>> {
        Ok(if stored.tested != tested_hash(measurement) {
            None
        } else if stored.build == self.build {
            Some(Edited::Nothing)
        } else if stored.text == *self.text()? {
            // Something else has changed, such as a file that a procedural macro reads.
            None
        } else if (stored.layout.as_ref()).is_some_and(|it| *it == self.layout()) {
            Some(Edited::Layout)
        } else if stored.dependencies.is_none()
            || stored.dependencies != Some(self.dependencies_of(measurement)?)
        {
            None
        } else if stored.calls.is_some() && stored.calls == self.calls_of(&stored.results)? {
            Some(Edited::Unrelated)
        } else {
            Some(Edited::Elsewhere)
        })
    }

    pub fn keep(&self, measurement: &Measurement, setbacks: &[ProofResult]) -> Result<()> {
        let (results, rank) = (&measurement.results, measurement.bounds().rank);
        let (is_final, has_hints) = (measurement.is_final(), measurement.tested.is_some());
        if results.lacks_worker || !is_final && !has_hints {
            return Ok(());
        }
        let has_relations = rank < measurement.unit.graph.cyclomatic();
        let places = results
            .findings
            .iter()
            .map(|(finding, _)| finding.place.as_ref());
        self.entry(measurement).store(&Stored {
            tested: tested_hash(measurement),
            text: self.text()?.clone(),
            build: self.build.clone(),
            layout: (has_relations || has_hints).then(|| self.layout()),
            calls: has_hints
                .then(|| self.calls_of(results))
                .transpose()?
                .flatten(),
            dependencies: (has_relations || has_hints)
                .then(|| self.dependencies_of(measurement))
                .transpose()?,
            function: self.function_of(measurement),
            results: results.clone(),
            rank,
            setbacks: setbacks.into(),
            is_final,
            anchors: places.map(|place| self.anchor(place?)).collect(),
        })
    }

    fn entry(&self, measurement: &Measurement) -> Entry {
        let unit = (UnitId::of(measurement.unit), measurement.tested.is_some());
        self.cache.entry("results", &(&self.circumstances, unit))
    }

    /// A hash of the sources of the crate, and of the workspace's libraries that it uses.
    fn text(&self) -> Result<&String> {
        self.text.get_or_try_init(|| {
            let Analysis { project, build, .. } = self.analysis;
            let libraries = project.libraries(build)?;
            let crates = libraries.iter().map(|it| it.krate).chain([&build.krate]);
            let files = crates.flat_map(|krate| &krate.files);
            Ok(hash_of(&files.map(|file| &file.text).collect_vec()))
        })
    }

    fn tokens(&self) -> &Tokens {
        self.tokens
            .get_or_init(|| Tokens::of(&self.analysis.build.krate))
    }

    fn layout(&self) -> String {
        let build = self.analysis.build;
        let outside = (
            &build.compilation.externs,
            &build.data,
            &build.settings.functions,
        );
        hash_of(&(&self.tokens().digest, outside))
    }

    /// A hash of the unit's function and of its graph, which a macro or a `cfg` can change alone.
    fn function_of(&self, measurement: &Measurement) -> String {
        let (unit, functions) = (measurement.unit, &self.analysis.build.krate.functions);
        hash_of(&(
            functions[unit.function.0].digest(),
            unit.graph.fingerprint(),
        ))
    }

    fn dependencies_of(&self, measurement: &Measurement) -> Result<String> {
        self.dependencies()?
            .hash_of(self.analysis, measurement.unit)
    }

    /// A hash of all that the calls in `results` run, and of the files that their findings point into.
    fn calls_of(&self, results: &Results) -> Result<Option<String>> {
        if !results.is_searched || !results.search.withheld.is_empty() {
            return Ok(None);
        }
        let findings = || results.findings.iter().map(|it| &it.0);
        let calls =
            (results.search.paths.iter().map(|it| &*it.0)).chain(findings().map(|it| &*it.call));
        let code = self.dependencies()?.hash_of_calls(self.analysis, calls)?;
        let files = &self.analysis.build.krate.files;
        let texts =
            findings().filter_map(|it| Some(&files[self.file_of(it.place.as_ref()?)?].text));
        Ok(code.map(|code| hash_of(&(code, texts.dedup().collect_vec()))))
    }

    fn dependencies(&self) -> Result<&Dependencies> {
        self.dependencies
            .get_or_try_init(|| Dependencies::new(self.analysis))
    }

    fn file_of(&self, place: &Place) -> Option<usize> {
        let Analysis { project, build, .. } = self.analysis;
        let mut files = build.krate.files.iter();
        files.position(|file| project.workspace.relative(&file.path) == place.file)
    }

    fn anchor(&self, place: &Place) -> Option<(usize, usize)> {
        let file = self.file_of(place)?;
        Some((
            file,
            self.tokens()
                .index_at(FileId(file), place.line, place.column)?,
        ))
    }

    fn move_to(&self, place: Option<&mut Place>, anchor: Option<(usize, usize)>) {
        let start = anchor.and_then(|(file, token)| self.tokens().start_of(FileId(file), token));
        if let Some((place, start)) = place.zip(start) {
            (place.line, place.column) = start;
        }
    }
}

fn tested_hash(measurement: &Measurement) -> String {
    let tested = measurement.tested.as_ref();
    hash_of(&tested.map(|it| (it.basis.iter().map(|path| &path.1).collect_vec(), &it.taken)))
}
