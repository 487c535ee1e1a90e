//! Compiles every case into a mirror that has probes, and runs each alone and confined.
//!
//! That shows which cases fail, and every path that each of the others takes: in its own unit, and
//! in callees, closures and constructors too. The user's files are not touched.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fs::File;
use std::io::{Read, Seek};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::{Result, ensure};
use itertools::Itertools;
use pathcov::trial_run::CASE_VARIABLE;
use pathcov::vector::PathVector;
use pathcov_drivers::test_cfg::Options;
use pathcov_flow::RUNTIME;
use rayon::prelude::*;
use wait_timeout::ChildExt;

use super::cargo_test::why_failed;
use super::layout::{self, Block, Layout, Piece};
use super::{Case, Gap};
use crate::instrument::for_tests;
use crate::os::{self, launcher::Confined};
use crate::progress::Stage;
use crate::project::environment::Variables;
use crate::project::{CrateBuild, Project, UnitInBuild};
use crate::recording::records::{self, Recorded};

/// A worker skips sleeps and is optimised, so an input that was quick there may not be in a test.
const TIME_LIMIT: Duration = Duration::from_secs(10);

/// Starts the name of a test here, before the index of its first case.
const PREFIX: &str = "__pathcov_cases_";

/// A harness lists all its tests each time that it starts. With a test for each case, that would
/// take time quadratic in the cases.
const CASES_PER_TEST: usize = 128;

/// By the key under which tests record a unit: its gap's index, and the version that ran.
type GapsByKey<'a> = HashMap<u64, (usize, UnitInBuild<'a>)>;

/// Fills in each case's `paths`, or its `fault`. Gives the keys of the units that each ran.
pub fn run(project: &Project, gaps: &[Gap], cases: &mut [Case]) -> Result<Vec<BTreeSet<u64>>> {
    let blocks = blocks(cases, &(0..cases.len()).collect_vec());
    let units = units(project, gaps);
    let mut paths: Vec<BTreeMap<usize, Vec<PathVector>>> = vec![BTreeMap::new(); cases.len()];
    let mut keys = vec![BTreeSet::new(); cases.len()];
    // A file that two crates share gives its tests to both.
    for build in project.builds().filter(|build| build.has_harness()) {
        for (case, ran) in run_in(build, None, &blocks, cases)? {
            let recorded = match ran {
                Ok(recorded) => recorded,
                Err(fault) => {
                    cases[case].fault.get_or_insert(fault);
                    continue;
                }
            };
            for (key, run) in recorded.into_iter().sorted_by_key(|(key, _)| *key) {
                keys[case].insert(key);
                if let Some((gap, version)) = units.get(&key) {
                    let whole = run
                        .paths
                        .iter()
                        .filter_map(|(_, vector)| version.path(vector));
                    paths[case].entry(*gap).or_default().extend(whole);
                }
            }
        }
    }
    for (case, paths) in cases.iter_mut().zip(paths) {
        case.paths = paths.into_iter().collect();
    }
    Ok(keys)
}

/// Whether each of the `chosen` cases passes in `build` with these `cfg` options in place of its own.
/// A case has no entry if the crate does not compile so, or lacks its module.
pub fn run_under(
    build: &CrateBuild,
    options: &Options,
    cases: &[Case],
    chosen: &[usize],
) -> Result<Vec<(usize, bool)>> {
    let ran = run_in(build, Some(options), &blocks(cases, chosen), cases)?;
    Ok(ran
        .into_iter()
        .map(|(case, ran)| (case, ran.is_ok()))
        .collect())
}

fn blocks(cases: &[Case], chosen: &[usize]) -> Vec<Block> {
    Layout::rough(cases, chosen, |indices| tests(cases, indices))
}

/// Tests that each run one of their cases, as the environment says.
fn tests(cases: &[Case], indices: &[usize]) -> Vec<Piece> {
    let alike = (indices.iter().copied()).into_group_map_by(|&it| layout::should_panic(&cases[it]));
    let mut pieces = Vec::new();
    for (attribute, indices) in alike.into_iter().sorted() {
        for chunk in indices.chunks(CASES_PER_TEST) {
            let name = format!("{PREFIX}{}", chunk[0]);
            pieces.push(Piece::frame(format!(
                "#[test]\n{attribute}fn {name}() {{ match {RUNTIME}::trial_run::case() {{\n"
            )));
            pieces.extend(chunk.iter().map(|&index| {
                let mut body = layout::standalone_body(&cases[index]);
                if let Some(runtime) = cases[index].runtime {
                    body = runtime.around(&body);
                }
                Piece {
                    test: Some((vec![index], name.clone())),
                    text: format!("{index} => {{ fn __case() {{\n{body}\n}} __case() }}\n"),
                }
            }));
            pieces.push(Piece::frame("_ => {} } }\n".into()));
        }
    }
    pieces
}

/// A unit's tests count in each build that has it.
fn units<'a>(project: &'a Project, gaps: &[Gap]) -> GapsByKey<'a> {
    let numbers: HashMap<&str, usize> = gaps.iter().map(|gap| gap.name.as_str()).zip(0..).collect();
    let mut units = GapsByKey::new();
    for under_test in &project.crates {
        let with_expressions = |build: &'a CrateBuild| {
            let expressions =
                (build.selected_units()).flat_map(|it| build.units.of_expressions(it));
            build.selected_units().chain(expressions)
        };
        for unit in under_test.builds().flat_map(with_expressions) {
            for version in under_test.versions(unit) {
                let key = for_tests::key(&version.build.compilation, version.unit);
                units.insert(key, (numbers[unit.name.as_str()], version));
            }
        }
    }
    units
}

/// What a run of one case recorded, or why it failed.
type Ran = Result<HashMap<u64, Recorded>, String>;

fn run_in(
    build: &CrateBuild,
    options: Option<&Options>,
    blocks: &[Block],
    cases: &[Case],
) -> Result<Vec<(usize, Ran)>> {
    let (edits, origins) = layout::edits(blocks, &build.krate);
    if edits.is_empty() {
        return Ok(Vec::new());
    }
    let _stage = Stage::start("Trying", &build.krate.name);
    let executable = build.cache.folder.join("trial-run");
    let fault = |index: usize, message: &str| {
        let case = origins[index].1.test.as_ref()?.0[0];
        Some((case, Err(format!("a test does not compile: {message}"))))
    };
    let rejected = match for_tests::build_with(build, options, &edits, &executable)? {
        Ok(rejected) => rejected,
        Err(_) if options.is_some() => return Ok(Vec::new()),
        Err(message) => {
            return Ok((0..edits.len())
                .filter_map(|index| fault(index, &message))
                .collect());
        }
    };
    let place = Place {
        folder: build.compilation.invocation.package_folder(),
        variables: &build.environment.given,
        target: build.compilation.invocation.value("--target"),
        confined: match options {
            Some(_) => Confined::FromStart,
            None if build.settings.search.sandboxed => Confined::FromMain,
            None => Confined::Never,
        },
    };
    let Some(listed) = list(&place, &executable)? else {
        ensure!(
            options.is_some(),
            "the tests of {} could not be listed",
            build.krate.name
        );
        let faults =
            (0..edits.len()).filter_map(|index| fault(index, "its harness does not start"));
        return Ok(faults.collect());
    };
    let compiled = (origins.iter().enumerate()).filter(|(edit, _)| !rejected.contains_key(edit));
    let by_test = compiled
        .filter_map(|(_, (_, piece))| piece.test.as_ref())
        .map(|(cases, name)| (name.as_str(), cases[0]))
        .filter(|(_, case)| cases[*case].fault.is_none())
        .unique()
        .into_group_map();
    let names = listed
        .lines()
        .filter_map(|line| line.strip_suffix(": test"));
    let runs = names.flat_map(|name| {
        let own = name.rsplit("::").next().and_then(|own| by_test.get(own));
        own.into_iter().flatten().map(move |&case| (case, name))
    });
    let mut ran = (runs.collect_vec().into_par_iter())
        .map(|(case, name)| Ok((case, run_alone(&place, &executable, name, case)?)))
        .collect::<Result<Vec<_>>>()?;
    ran.extend(
        rejected
            .iter()
            .filter_map(|(&index, message)| fault(index, message)),
    );
    Ok(ran)
}

/// `None` if the harness fails. One that has only other options' code before `main` may never start.
fn list(place: &Place, executable: &Path) -> Result<Option<String>> {
    let is_strict = place.confined == Confined::FromStart;
    let confined = if is_strict {
        place.confined
    } else {
        Confined::Never
    };
    let mut output = tempfile::tempfile_in(executable.with_file_name(""))?;
    let mut lister = harness(place, os::launcher::command(executable, confined)?)
        .args(["--list", "--format=terse"])
        .stdin(Stdio::null())
        .stdout(output.try_clone()?)
        .stderr(Stdio::null())
        .spawn()?;
    if is_strict && lister.wait_timeout(TIME_LIMIT)?.is_none() {
        os::end_tree(&mut lister)?;
    }
    let (status, listed) = (lister.wait()?, text_of(&mut output)?);
    // Code before `main` may have ended it by `exit(0)`.
    Ok((status.success() && !(is_strict && listed.is_empty())).then_some(listed))
}

fn text_of(output: &mut File) -> Result<String> {
    let mut bytes = Vec::new();
    output.rewind()?;
    output.read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into())
}

fn run_alone(place: &Place, executable: &Path, name: &str, case: usize) -> Result<Ran> {
    let folder = tempfile::tempdir_in(executable.with_file_name(""))?;
    let mut output = tempfile::tempfile_in(&folder)?;
    let mut test = harness(place, os::launcher::command(executable, place.confined)?)
        .args(["--exact", name])
        .env(CASE_VARIABLE, case.to_string())
        .env(records::FOLDER_VARIABLE, folder.path())
        // Left open, as a terminal is, so that a test which would wait for the user waits here.
        .stdin(Stdio::piped())
        .stdout(output.try_clone()?)
        .stderr(output.try_clone()?)
        .spawn()?;
    let _input = test.stdin.take();
    let Some(status) = test.wait_timeout(TIME_LIMIT)? else {
        os::end_tree(&mut test)?;
        test.wait()?;
        return Ok(Err(format!(
            "a test waits for input, or takes more than {} s",
            TIME_LIMIT.as_secs()
        )));
    };
    let output = text_of(&mut output)?;
    // Under other options, a call may end the whole harness by `exit(0)`.
    let has_ended = place.confined != Confined::FromStart || output.contains("test result: ");
    if status.success() && has_ended {
        return records::read(folder.path()).map(Ok);
    }
    // On a full disk the harness fails too, since it cannot print.
    records::check_is_complete(folder.path())?;
    if let Some(deed) = os::launcher::forbidden_deed(&output) {
        return Ok(Err(format!("a test would {deed}")));
    }
    let reason = why_failed(&output, name).unwrap_or(status.to_string());
    Ok(Err(format!("a test fails: {reason}")))
}

/// Where a case runs.
struct Place<'a> {
    /// As under cargo.
    folder: &'a Path,
    /// Only those of a worker, since the message of a failure is shown.
    variables: &'a Variables,
    /// The value of rustc's `--target`.
    target: Option<&'a str>,
    confined: Confined,
}

fn harness(place: &Place, mut command: Command) -> Command {
    command
        .current_dir(place.folder)
        .env_clear()
        .envs(place.variables)
        // A case's files should lie where the sandbox had them, or it may take another branch.
        .env("TMPDIR", std::env::temp_dir())
        .env("RUST_BACKTRACE", "0");
    crate::os::enlarge_stacks(&mut command, place.target);
    command
}
