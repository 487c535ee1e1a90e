//! Reads each call of a stale test back as an input, and adds a test of what those calls do now.

use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;

use anyhow::Result;
use itertools::Itertools;
use pathcov::basis::Basis;
use pathcov_drivers::{WrittenCase, cases_in};
use pathcov_flow::source::FunctionId;

use super::source::{self, WrittenFile};
use crate::analysis::Analysis;
use crate::measurement::Measurement;
use crate::project::Project;
use crate::write::cases::{Case, Cases, Wanted};
use crate::write::insertion::InsertionPoints;
use crate::write::{Gap, Request, insert, label, try_out};

/// A test that was set aside: its file, and its number among those of that file.
pub type StaleId = (PathBuf, usize);

/// For each stale test whose call could be read: for each such call, the name of the test that
/// has it now, or why none does.
pub type Successors = BTreeMap<StaleId, Vec<Result<String, String>>>;

/// One case of a stale test.
struct Stale {
    id: StaleId,
    name: String,
    case: WrittenCase,
    /// The byte at which it stands in its file.
    at: usize,
    /// And that at which its module ends.
    end: usize,
}

pub fn write(project: &Project, arguments: &[String]) -> Result<Successors> {
    let files = source::read_all(project.workspace)?;
    let stale = files.iter().flat_map(stale_in).collect_vec();
    let (mut gaps, mut made) = (Vec::new(), BTreeMap::new());
    for analysis in Analysis::all(project) {
        let build = analysis.build;
        let gap = |unit| Gap::measured(project, build, &Measurement::new(build, unit, None));
        gaps.extend(build.selected_units().map(gap));
        if build.has_harness() {
            made.extend(cases(&analysis, &stale)?);
        }
    }
    let mut successors = Successors::new();
    let (mut elders, mut cases) = (Vec::new(), Vec::new());
    for (index, case) in made {
        match case {
            // A goal of its own has each chosen.
            Ok(case) => {
                let goals = vec![(cases.len(), vec![vec![1]])];
                // Cases stay with those that they stood with.
                let first = stale.iter().position(|it| it.id == stale[index].id);
                let company = case.company.and(first);
                cases.push(Case {
                    goals,
                    company,
                    ..case
                });
                elders.push(&stale[index]);
            }
            Err(reason) => successors
                .entry(stale[index].id.clone())
                .or_default()
                .push(Err(reason)),
        }
    }
    try_out(project, &gaps, &mut cases)?;
    for (case, elder) in cases.iter_mut().zip(&elders) {
        let paths = case
            .paths
            .iter()
            .flat_map(|(gap, paths)| paths.iter().map(|it| (&gaps[*gap].outcomes, it)));
        case.label
            .succeed(&elder.name, &elder.case.comment, &paths.collect_vec());
    }
    let goals = vec![Basis::new(1); cases.len()];
    let request = Request {
        arguments,
        is_dry_run: false,
    };
    let mut names: HashMap<usize, String> = insert(project, &gaps, &goals, &mut cases, &request)?
        .names
        .into_iter()
        .collect();
    for (index, (case, elder)) in cases.into_iter().zip(elders).enumerate() {
        let name = names.remove(&index).ok_or(case.fault.unwrap_or_default());
        successors.entry(elder.id.clone()).or_default().push(name);
    }
    Ok(successors)
}

fn stale_in(file: &WrittenFile) -> impl Iterator<Item = Stale> {
    let tests = file
        .entries()
        .filter(|(_, it)| it.item.is_test && file.is_set_aside(it));
    tests
        .enumerate()
        .flat_map(move |(number, (module, entry))| {
            cases_in(&file.text_of(entry))
                .into_iter()
                .map(move |case| Stale {
                    id: (file.path.clone(), number),
                    name: entry.item.name.clone().unwrap_or_default(),
                    case,
                    at: entry.lines.start,
                    end: module.lines.end,
                })
        })
}

/// By the index of each of `stale` whose call this build can make: its case, or why it has none.
fn cases(analysis: &Analysis, stale: &[Stale]) -> Result<Vec<(usize, Result<Case, String>)>> {
    let build = analysis.build;
    let mut points = InsertionPoints::new(analysis.project.workspace, build);
    // A test's name starts with that of the function which it calls.
    let mut candidates: Vec<(usize, FunctionId)> = Vec::new();
    let units = build.units.all().iter().filter(|it| !it.is_closure);
    for (id, function) in units.map(|it| (it.function, &build.krate.functions[it.function.0])) {
        let subject = label::subject(function);
        for index in stale.iter().positions(|it| it.name.starts_with(&subject)) {
            let Stale {
                id: (path, _),
                at,
                end,
                ..
            } = &stale[index];
            let point = points.of(&function.name)?;
            let is_here = point.is_ok_and(|it| it.path == *path && (*at..*end).contains(&it.at));
            candidates.extend(is_here.then_some((index, id)));
        }
    }
    if candidates.is_empty() {
        return Ok(Vec::new());
    }
    let worker = analysis.worker(&candidates.iter().map(|it| it.1).unique().collect_vec())?;
    let readings = candidates.into_iter().filter_map(|(index, function)| {
        let calls = worker.calls[&function].as_ref().ok()?;
        let (input, distance) =
            calls.input_of(&format!("fn test() {{ {} }}", stale[index].case.statements))?;
        let unit = &build.units.of_function(function)[0];
        let wanted = Wanted {
            gap: None,
            function,
            target: analysis.target(unit, calls),
            calls,
            inputs: vec![(input, label::of_result(&build.krate, unit))],
        };
        let subject = label::subject(&build.krate.functions[function.0]);
        Some((index, (distance, std::cmp::Reverse(subject.len())), wanted))
    });
    let best = readings
        .sorted_by_key(|it| (it.0, it.1))
        .unique_by(|it| it.0);
    let (indices, wanted): (Vec<_>, Vec<_>) =
        best.map(|(index, _, wanted)| (index, wanted)).unzip();
    let cases = Cases::new(analysis, &worker.runner)?.each(&wanted)?;
    Ok(indices
        .into_iter()
        .zip(cases.into_iter().flatten())
        .collect())
}
