//! All that is known of one unit, from tests, searches and proofs.

use pathcov::vector::PathVector;
use pathcov_flow::lower::{Expression, Unit};
use pathcov_flow::options::Waiver;
use pathcov_report::{Closest, Finding};
use serde::{Deserialize, Serialize};

use crate::cargo::Unprobed;
use crate::config::patterns::PatternWaiver;
use crate::harness::withheld;
use crate::mcdc::{Outcomes, Rows};
use crate::project::CrateBuild;
use crate::recording::{Tested, add_taken};
use crate::relations::{Bounds, Evidence, Expected, Proof, WaiverScope, WarmUp};

/// What the search and the proofs found for one unit. It is cached.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Results {
    /// The tests and the proofs may settle a unit with no search.
    pub is_searched: bool,
    pub search: SearchResults,
    pub warm_up: WarmUp,
    /// Each with the outcomes that its run took.
    pub findings: Vec<(Finding, PathVector)>,
    /// For each outcome, whether all the findings that took it are documented panics.
    pub documented: Vec<bool>,
    pub proofs: Vec<Proof>,
    /// A hash of all the code in which they hold, if they may be kept for as long as that is.
    pub proved_in: Option<String>,
    /// Why the unit could not be searched, and the remedy.
    pub refusal: Option<(String, String)>,
    /// The types in its arguments that the inputs do not vary.
    pub unvaried: Vec<String>,
    /// A note on why no proof could be tried, or only some.
    pub obstacle: Option<String>,
    /// The worker did not build, which another run may mend.
    pub lacks_worker: bool,
    /// A run looked at the file system, so another search may differ.
    pub read_files: bool,
    /// Searches and proofs that failed before an edit of related code were not tried again.
    pub skips_earlier_failures: bool,
    /// The variables that `env!` compiled in and that may be secrets.
    pub secret_variables: Vec<String>,
}

/// What the chosen strategy found.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct SearchResults {
    /// Whole paths, each with its call.
    pub paths: Vec<(String, PathVector)>,
    /// The input of each of `paths`, in the wire's encoding.
    pub inputs: Vec<Vec<u8>>,
    /// More whole paths, whose calls may hold a secret.
    pub withheld: Vec<PathVector>,
    pub taken: Vec<bool>,
    /// The executions and the seconds at which the rank rose.
    pub rises: Vec<(u64, f64)>,
    pub closest: Vec<Closest>,
    pub example: Option<String>,
    pub hit_deadline: bool,
    /// How many of `paths` came from shrinking, under another strategy than the default.
    pub from_shrinking: usize,
}

impl SearchResults {
    /// Each with its call, or with what stands for that.
    pub fn all_paths(&self) -> impl Iterator<Item = (String, PathVector)> {
        let withheld = self.withheld.iter();
        let withheld = withheld.map(|path| (withheld::CALL.into(), path.clone()));
        self.paths.iter().cloned().chain(withheld)
    }
}

pub struct Measurement<'a> {
    pub unit: &'a Unit,
    pub scope: WaiverScope<'a>,
    pub waivers: Vec<Waiver>,
    pub condition_waivers: Vec<Waiver>,
    pub pattern_waivers: &'a [PatternWaiver],
    /// `Some` under `test`.
    pub tested: Option<Tested>,
    pub results: Results,
    /// Under `--mcdc`, those of the units of its Boolean expressions.
    pub expressions: Vec<Measurement<'a>>,
    /// `Some` if it is one of those.
    pub inherited: Option<Inherited<'a>>,
}

/// What the unit of an expression takes over from its body.
pub struct Inherited<'a> {
    pub rows: Rows<'a>,
    /// To start from, in the wire's encoding.
    pub inputs: Vec<Vec<u8>>,
}

/// The tests' runs and the search's together, for [`Evidence`] to borrow.
pub struct Runs {
    paths: Vec<(String, PathVector)>,
    taken: Vec<bool>,
    faults: Vec<(String, PathVector)>,
    /// The unit's own, and those that patterns and allocation failures stand for, given these runs.
    waivers: Vec<Waiver>,
}

impl<'a> Measurement<'a> {
    /// What is known of `unit` before any search.
    pub fn new(build: &'a CrateBuild, unit: &'a Unit, tested: Option<Tested>) -> Self {
        let function = &build.krate.functions[unit.function.0];
        let units = build.units.of_function(unit.function);
        let scope = WaiverScope { unit, units };
        let unprobed = build.compilation.unprobed.get(&function.name);
        Measurement {
            unit,
            scope,
            waivers: scope.select(&function.options.waivers),
            condition_waivers: scope.of_conditions(&function.options.waivers),
            expressions: Vec::new(),
            inherited: None,
            pattern_waivers: &build.settings.pattern_waivers,
            tested,
            results: Results {
                refusal: unprobed
                    .map(Unprobed::refusal)
                    .map(|it| (it.reason, it.remedy)),
                ..Results::default()
            },
        }
    }

    /// The tests' paths, then the search's.
    pub fn paths(&self) -> Vec<(String, PathVector)> {
        let tested = self.tested.iter().flat_map(|tested| &tested.basis);
        (tested.cloned().chain(self.results.search.all_paths())).collect()
    }

    pub fn bounds(&self) -> Bounds {
        self.scope.qualify(self.evidence(&self.runs()).bounds())
    }

    pub fn runs(&self) -> Runs {
        let mut taken = vec![false; self.unit.graph.vector_len()];
        add_taken(&mut taken, &self.results.search.taken);
        if let Some(tested) = &self.tested {
            add_taken(&mut taken, &tested.taken);
        }
        let findings = self.results.findings.iter();
        let mut runs = Runs {
            paths: self.paths(),
            taken,
            faults: (findings.map(|(it, counts)| (it.call.clone(), counts.clone()))).collect(),
            waivers: self.waivers.clone(),
        };
        let matched = self
            .evidence(&runs)
            .matched_waivers(self.pattern_waivers, &self.unit.allocation_failures);
        runs.waivers.extend(matched);
        runs
    }

    pub fn evidence<'e>(&'e self, runs: &'e Runs) -> Evidence<'e> {
        Evidence {
            graph: &self.unit.graph,
            paths: &runs.paths,
            taken: &runs.taken,
            faults: &runs.faults,
            warm_up: &self.results.warm_up,
            proofs: &self.results.proofs,
            waivers: &runs.waivers,
            expected: match &self.tested {
                Some(tested) => Expected::ByTests(&tested.taken),
                None => Expected::ByDocumentation(&self.results.documented),
            },
        }
    }

    pub fn outcomes(&self) -> Outcomes<'_> {
        Outcomes {
            tests: self.tested.as_ref(),
            calls: self.results.search.all_paths().collect(),
            taken: &self.results.search.taken,
            exclusions: self.bounds().exclusions(&self.unit.graph),
            is_searched: self.results.is_searched,
        }
    }

    /// What is known of the rows of its expression. `None`: it is a body.
    pub fn rows(&self) -> Option<Rows<'a>> {
        Some(self.inherited.as_ref()?.rows.clone().with(&self.outcomes()))
    }

    /// That of one of its expressions, if that has a unit.
    pub fn of_expression(&self, expression: &Expression) -> Option<&Measurement<'a>> {
        let name = expression.unit.as_ref()?;
        self.expressions.iter().find(|it| it.unit.name == *name)
    }

    /// The tests alone reach V(G), so there is nothing to search for.
    pub fn is_fully_tested(&self) -> bool {
        (self.tested.as_ref()).is_some_and(|it| it.basis.len() == self.unit.graph.cyclomatic())
    }

    /// Whether another run would find the same. More time could raise a rank that was cut
    /// short, though not one that is at its bound.
    pub fn is_final(&self) -> bool {
        let is_settled = |bounds: Bounds| bounds.rank == bounds.bound;
        let results = &self.results;
        !results.lacks_worker
            && !results.read_files
            && (!results.search.hit_deadline && !results.skips_earlier_failures
                || is_settled(self.bounds()))
    }

    /// Whether nothing that a search finds could change the verdict on its tests.
    pub fn is_search_a_hint(&self) -> bool {
        let has_waiver = || self.bounds().waived > 0 || !self.condition_waivers.is_empty();
        self.tested.is_some() && self.inherited.is_none() && !has_waiver()
    }
}
