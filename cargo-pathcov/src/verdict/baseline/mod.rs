//! The gaps that the user has accepted for now.
//!
//! A gap is a relation that all of a unit's paths obey and that is neither proved nor waived. A unit
//! passes while each of its gaps follows from those recorded, so a new gap cannot replace an old one.

mod changes;
mod conditions;
mod file;
mod renames;

use std::collections::{BTreeMap, HashMap};

use pathcov_report::{Function, Report, Status};

use crate::measurement::Measurement;
use crate::pipeline::Measured;
use crate::project::{CrateBuild, Project};
use crate::relations::{Evidence, Gaps, WarmUp};
pub use file::{Baseline, Change, FILE, Table};
use file::{Entries, Entry};
use renames::Bodies;

/// One gate's entries, paired with the functions and the unmeasured code of a project.
pub struct Allowances<'a> {
    project: &'a Project<'a>,
    entries: &'a Entries,
    bodies: std::cell::OnceCell<Bodies>,
    /// By the name of each function or unmeasured code that has an entry, that entry's key.
    keys: BTreeMap<String, String>,
}

type Measurements<'m> = HashMap<&'m str, &'m Measurement<'m>>;

impl Baseline {
    pub fn allowances<'a>(&'a self, project: &'a Project<'a>) -> Allowances<'a> {
        self.allowances_in(project, Table::of_paths(project.run.tests))
    }

    /// Those of MC/DC. `None`: it is not asked for.
    pub fn of_conditions<'a>(&'a self, project: &'a Project<'a>) -> Option<Allowances<'a>> {
        let is_on = project
            .builds()
            .any(|it| it.settings.functions.mcdc.is_some());
        is_on.then(|| self.allowances_in(project, Table::of_conditions(project.run.tests)))
    }

    fn allowances_in<'a>(&'a self, project: &'a Project<'a>, table: Table) -> Allowances<'a> {
        let mut allowances = Allowances {
            project,
            entries: self.entries(table),
            bodies: Default::default(),
            keys: BTreeMap::new(),
        };
        if !allowances.entries.is_empty() {
            let may_move = |key: &str| allowances.is_in_sight(key);
            allowances.keys = renames::keys(allowances.entries, allowances.bodies(), may_move);
        }
        allowances
    }
}

/// The entry of one unit.
pub struct Allowance<'a> {
    entry: &'a Entry,
    /// The unit's body, as an entry would record it now.
    body: Option<&'a String>,
}

impl Allowance<'_> {
    /// Whether the unit has no gap beyond its entry. Under `test` this rests on the tests'
    /// paths, the proofs and the waivers alone, so a search would not take a yes back.
    pub fn allows(&self, measurement: &Measurement) -> bool {
        match self.entry {
            &Entry::Shortfall(most) => with_gaps(measurement, |it| it.shortfall <= most),
            _ => self.new_gaps(measurement).is_some_and(|new| new.is_empty()),
        }
    }

    /// Those that do not follow from the entry. `None`: it has no gaps to compare.
    fn new_gaps(&self, measurement: &Measurement) -> Option<Vec<pathcov_report::Relation>> {
        let Entry::Gaps { body, gaps } = self.entry else {
            return None;
        };
        with_gaps(measurement, |it| match self.body == Some(body) {
            true => it.beyond(&it.after_renames(gaps)),
            false => it.beyond(&renames::of_unedited_macros(gaps, body, measurement.unit)),
        })
    }
}

impl Allowances<'_> {
    /// By the name of each unit that has one.
    pub fn of_units(&self) -> HashMap<&str, Allowance<'_>> {
        let names = self.keys.keys().map(String::as_str);
        names
            .filter_map(|name| Some((name, self.of(name)?)))
            .collect()
    }

    fn of(&self, name: &str) -> Option<Allowance<'_>> {
        Some(Allowance {
            entry: self.entry(name)?,
            body: self.bodies().get(name),
        })
    }

    /// Marks what is allowed as `baselined`, and names the new gaps of what has an entry and is not.
    pub fn apply(&self, report: &mut Report, measured: &[Measured]) {
        let measurements = by_name(measured);
        for function in report.functions.iter_mut().filter(|it| is_short(it)) {
            let measurement = measurements.get(function.name.as_str());
            if self.allows_function(function, &measurements) {
                function.set_path_status(Status::Baselined);
            } else if let Some(new) =
                measurement.and_then(|it| self.of(&function.name)?.new_gaps(it))
            {
                let note = format!(
                    "the baseline does not allow that {}",
                    itertools::join(new.iter().map(|gap| &gap.text), ", or that ")
                );
                function.notes.push(note);
                function.new_gaps = new;
            }
        }
        for code in &mut report.unmeasured {
            code.baselined = self.hashes(&code.name).contains(&code.hash);
        }
    }

    fn allows_function(&self, function: &Function, measurements: &Measurements) -> bool {
        let name = function.name.as_str();
        match (self.entry(name), measurements.get(name)) {
            // A number was recorded of a function that could be measured.
            (Some(Entry::Shortfall(_)), _) if function.path_status() == Status::Skipped => false,
            (_, Some(measurement)) => self.of(name).is_some_and(|it| it.allows(measurement)),
            // With no graph it has no gaps to compare, so only the very same body is allowed.
            (Some(Entry::Gaps { body, .. }), None) => self.bodies().get(name) == Some(body),
            (_, None) => false,
        }
    }

    fn entry(&self, name: &str) -> Option<&Entry> {
        Some(&self.entries[self.keys.get(name)?])
    }

    /// Those of the unmeasured code called `name` that are allowed.
    fn hashes(&self, name: &str) -> &[String] {
        match self.entry(name) {
            Some(Entry::Code { unmeasured }) => unmeasured,
            _ => &[],
        }
    }

    fn bodies(&self) -> &Bodies {
        self.bodies.get_or_init(|| renames::bodies(self.project))
    }

    /// Whether the crate that `key` starts with is built, or is gone.
    fn is_in_sight(&self, key: &str) -> bool {
        self.build_of(key).is_some() || !self.has_crate(key)
    }

    /// A build of the crate that `key` starts with.
    fn build_of(&self, key: &str) -> Option<&CrateBuild> {
        (self.project.builds()).find(|build| build.krate.name == crate_of(key))
    }

    /// Whether the workspace has that crate, built or not.
    fn has_crate(&self, key: &str) -> bool {
        (self.project.workspace.targets.iter()).any(|target| target.name == crate_of(key))
    }
}

/// Gives `read` the gaps of the paths that the gate judges: under `test`, only those of the tests.
fn with_gaps<T>(measurement: &Measurement, read: impl FnOnce(Gaps) -> T) -> T {
    let (runs, no_warm_up) = (measurement.runs(), WarmUp::default());
    let all = measurement.evidence(&runs);
    let judged = measurement.tested.as_ref().map_or(all, |tested| Evidence {
        paths: &tested.basis,
        taken: &tested.taken,
        faults: &[],
        warm_up: &no_warm_up,
        ..all
    });
    read(judged.gaps())
}

fn by_name<'m>(measured: &'m [Measured]) -> Measurements<'m> {
    let measurements = measured.iter().flat_map(|it| &it.measurements);
    measurements.map(|it| (it.unit.name.as_str(), it)).collect()
}

fn is_short(function: &Function) -> bool {
    matches!(
        function.path_status(),
        Status::Open | Status::Untested | Status::Skipped
    )
}

fn crate_of(name: &str) -> &str {
    name.split("::").next().unwrap_or(name)
}
