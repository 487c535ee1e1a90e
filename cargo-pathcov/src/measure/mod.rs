//! Learns what can be learnt of each unit: a brief search, proofs, then a longer search.

mod lab;
mod measurement;
mod proving;
mod setup;
mod tested;
mod trial;

use std::collections::BTreeMap;

use anyhow::Result;

use crate::files;
use crate::project::{Member, Project};
use measurement::Found;

pub use measurement::Measurement;
pub use setup::{constants_for, planner, target};
pub use trial::Trial;

/// Measures the chosen units of `member`, or recalls what an earlier run found.
pub fn measure<'a>(project: &Project, member: &'a Member) -> Result<Vec<Measurement<'a>>> {
    let mut measurements: Vec<_> = member
        .units
        .iter()
        .map(|&unit| Measurement::new(project, member, unit))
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
        match known.get(&key(measurement)) {
            _ if measurement.is_fully_tested() || measurement.found.refusal.is_some() => {}
            Some(found) => measurement.found = found.clone(),
            None => pending.push((number, measurement)),
        }
    }
    if !pending.is_empty() {
        lab::investigate(project, member, &mut pending)?;
        let measured = pending.iter().map(|(_, measurement)| measurement);
        let lasting = measured.filter(|measurement| measurement.is_final());
        known.extend(lasting.map(|measurement| (key(measurement), measurement.found.clone())));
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
