//! Learns what can be learnt of each unit: a brief search, proofs, then a longer search.

mod lab;
mod trial;

use std::collections::BTreeMap;

use anyhow::Result;
use pathcov::job::PathVector;
use pathcov_flow::lower::Unit;
use pathcov_flow::options::Waiver;
use pathcov_report::{Closest, Finding};
use serde::{Deserialize, Serialize};

use crate::files;
use crate::instrument::for_tests;
use crate::project::{Member, Project};
use crate::relations::{self, Account, Evidence, Proof, Relative};

pub use lab::{constants_for, planner};
pub use trial::Trial;

/// What the crate's own tests did in one unit.
#[derive(Clone, Default)]
pub struct Tested {
    /// Independent paths, each with its test.
    pub basis: Vec<(String, PathVector)>,
    pub taken: Vec<bool>,
    pub notes: Vec<String>,
}

/// What the search and the proofs found for one unit. It is cached.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Found {
    /// Whole paths, each with its call.
    pub paths: Vec<(String, PathVector)>,
    /// The input of each of `paths`, in the wire's encoding.
    pub inputs: Vec<Vec<u8>>,
    pub taken: Vec<bool>,
    /// Each with the outcomes that its run took.
    pub findings: Vec<(Finding, PathVector)>,
    pub proofs: Vec<Proof>,
    /// The executions and the seconds at which the rank rose.
    pub rises: Vec<(u64, f64)>,
    pub closest: Vec<Closest>,
    pub example: Option<String>,
    pub hit_deadline: bool,
    /// Why the unit could not be searched, and the remedy.
    pub refusal: Option<(String, String)>,
    /// How many of `paths` the chosen strategy, if it is not the default, did not find itself.
    pub borrowed: usize,
    /// Why no proof could be tried.
    pub obstacle: Option<String>,
}

/// All that is known of one unit.
pub struct Measurement<'a> {
    pub unit: &'a Unit,
    relative: Relative<'a>,
    pub waivers: Vec<Waiver>,
    /// `Some` under `test`.
    pub tested: Option<Tested>,
    pub found: Found,
}

impl Measurement<'_> {
    /// The tests' paths, then the search's.
    pub fn paths(&self) -> Vec<(String, PathVector)> {
        self.tested
            .iter()
            .flat_map(|tested| &tested.basis)
            .chain(&self.found.paths)
            .cloned()
            .collect()
    }

    fn with_evidence<T>(measurements: &[&Self], use_it: impl FnOnce(Vec<Evidence>) -> T) -> T {
        let gather = |measurement: &&Self| {
            let Measurement {
                unit,
                tested,
                found,
                ..
            } = measurement;
            let mut taken = vec![false; unit.graph.columns()];
            add_taken(&mut taken, &found.taken);
            add_taken(
                &mut taken,
                tested.as_ref().map_or(&[], |tested| &tested.taken),
            );
            let faults: Vec<_> = found
                .findings
                .iter()
                .map(|(finding, taken)| (finding.call.clone(), taken.clone()))
                .collect();
            (measurement.paths(), taken, faults)
        };
        let gathered: Vec<_> = measurements.iter().map(gather).collect();
        let evidence =
            measurements
                .iter()
                .zip(&gathered)
                .map(|(measurement, (paths, taken, faults))| Evidence {
                    graph: &measurement.unit.graph,
                    paths,
                    taken,
                    faults,
                    proofs: &measurement.found.proofs,
                    waivers: &measurement.waivers,
                });
        use_it(evidence.collect())
    }

    pub fn account(&self) -> Account {
        let account = Self::with_evidence(&[self], |evidence| evidence[0].account());
        self.relative.address(account)
    }
}

fn add_taken(taken: &mut Vec<bool>, more: &[bool]) {
    taken.resize(taken.len().max(more.len()), false);
    taken
        .iter_mut()
        .zip(more)
        .for_each(|(taken, more)| *taken |= more);
}

/// Measures the chosen units of `member`, or recalls what an earlier run found.
pub fn measure<'a>(project: &Project, member: &'a Member) -> Result<Vec<Measurement<'a>>> {
    let mut measurements: Vec<_> = member
        .units
        .iter()
        .map(|&unit| start(project, member, unit))
        .collect();
    let store = member.subject.cache.join("found");
    let mut known: BTreeMap<String, Found> = files::load_cached(&store).unwrap_or_default();
    let circumstances = files::hash_of(&(
        &member.settings.search,
        named_variables(member),
        project.fingerprints_of(member),
    ));
    let key = |measurement: &Measurement| {
        let tested = measurement.tested.as_ref().map(|tested| {
            (
                tested.basis.iter().map(|path| &path.1).collect::<Vec<_>>(),
                &tested.taken,
            )
        });
        files::hash_of(&(&circumstances, &measurement.unit.name, tested))
    };

    let mut pending = Vec::new();
    for (&number, measurement) in member.units.iter().zip(&mut measurements) {
        let is_complete = measurement
            .tested
            .as_ref()
            .is_some_and(|tested| tested.basis.len() == measurement.unit.graph.cyclomatic());
        match known.get(&key(measurement)) {
            _ if is_complete || measurement.found.refusal.is_some() => {}
            Some(found) => measurement.found = found.clone(),
            None => pending.push((number, measurement)),
        }
    }
    if !pending.is_empty() {
        lab::investigate(project, member, &mut pending)?;
        // More time could raise a rank that the clock cut short, but not one that is at its bound.
        let is_final = |measurement: &Measurement| {
            let is_settled = |account: Account| account.rank == account.bound;
            !measurement.found.hit_deadline || is_settled(measurement.account())
        };
        let repeatable = pending
            .iter()
            .filter(|(_, measurement)| is_final(measurement));
        known.extend(
            repeatable.map(|(_, measurement)| (key(measurement), measurement.found.clone())),
        );
        files::store_cached(&store, &known)?;
    }
    Ok(measurements)
}

/// The variables of the environment that the source names, since the code may read them.
pub fn named_variables(member: &Member) -> BTreeMap<String, String> {
    let variables = std::env::vars_os().map(|(name, value)| {
        (
            name.to_string_lossy().into_owned(),
            value.to_string_lossy().into_owned(),
        )
    });
    let files = &member.subject.krate.files;
    variables
        .filter(|(name, _)| {
            files
                .iter()
                .any(|file| file.text.contains(&format!("\"{name}\"")))
        })
        .collect()
}

fn start<'a>(project: &Project, member: &'a Member, number: usize) -> Measurement<'a> {
    let unit = &member.survey.units[number];
    let function = &member.subject.krate.functions[unit.function.0];
    let family = &member.survey.units[member.survey.units_of(unit.function)];
    let relative = Relative { unit, family };
    let refusal = member
        .subject
        .record
        .unprobed
        .get(&function.name)
        .map(|reason| crate::instrument::unprobed(reason));
    let found = Found {
        refusal: refusal.map(|refusal| (refusal.reason, refusal.remedy)),
        ..Found::default()
    };
    Measurement {
        unit,
        relative,
        waivers: relative.share_of(&function.options.waivers),
        tested: tested(project, member, unit),
        found,
    }
}

fn tested(project: &Project, member: &Member, unit: &Unit) -> Option<Tested> {
    let recorded = project.recorded.as_ref()?;
    let mut tested = Tested {
        taken: vec![false; unit.graph.columns()],
        ..Tested::default()
    };
    let other = project
        .counterpart(member, &unit.name)
        .map(|(other, number)| (other, &other.survey.units[number]));
    let mut paths = Vec::new();
    for (build, its_unit) in [(member, unit)].into_iter().chain(other) {
        if its_unit.graph.fingerprint() != unit.graph.fingerprint() {
            tested
                .notes
                .push("`cfg(test)` changes its decisions, and only the body that unit tests see is measured".into());
            continue;
        }
        let Some(run) = recorded.get(&for_tests::key(&build.subject.record, its_unit)) else {
            continue;
        };
        add_taken(&mut tested.taken, &run.taken);
        paths.extend(
            run.paths
                .iter()
                .filter(|(_, vector)| unit.graph.conserves_flow(vector))
                .cloned(),
        );
    }
    let vectors: Vec<_> = paths.iter().map(|(_, vector)| vector.clone()).collect();
    tested.basis = relations::independent(&vectors)
        .into_iter()
        .map(|index| paths[index].clone())
        .collect();
    Some(tested)
}
