//! Builds the worker: the crate as an executable, with probes, sensors, drivers and a new `main`.

use std::collections::BTreeMap;

use anyhow::Result;
use pathcov_drivers::{Calls, Plan, Planner};
use pathcov_flow::edit::{Edit, Layer};
use pathcov_flow::lower::{self, Refusal};
use pathcov_flow::source::{Crate, FileId, FunctionId};
use pathcov_flow::{RUNTIME, sensors};

use super::places::Places;
use super::{Concessions, Draft, Part, unprobed};
use crate::build::Subject;
use crate::files;
use crate::mutants::Catalogue;
use crate::progress::Stage;
use crate::project::Member;
use crate::project::survey::Survey;
use crate::run::Worker;

const MAIN: &str = "\ncrate::__pathcov::worker_main!(__PATHCOV_DRIVERS);\n";

/// A worker, and how it calls each function that it was built for.
pub struct Built {
    pub worker: Worker,
    pub places: Places,
    pub calls: BTreeMap<FunctionId, Result<Calls, Refusal>>,
}

/// Every function gets probes and sensors, whichever are `targets`, so that a function's search
/// is the same under any filter. Only what the drivers reach is optimised and linked.
pub fn build(
    subject: &Subject,
    survey: &Survey,
    planner: &Planner,
    targets: &[FunctionId],
    sandboxed: bool,
) -> Result<Built> {
    let _stage = Stage::start("Probing", &subject.krate.name, 0);
    Ok(build_with(subject, survey, planner, targets, sandboxed, None)?.0)
}

/// A second worker, that has the mutants of `catalogue` too, and what had to be given up for it.
/// It calls the functions of the units with these `numbers`.
pub fn build_mutated(
    member: &Member,
    planner: &Planner,
    numbers: &[usize],
    catalogue: &Catalogue,
) -> Result<(Built, Concessions)> {
    let (subject, survey) = (&member.subject, &member.survey);
    let _stage = Stage::start("Mutating", &subject.krate.name, 0);
    let targets: Vec<_> = numbers
        .iter()
        .map(|&it| survey.units[it].function)
        .collect();
    let sandboxed = member.settings.search.sandboxed;
    build_with(
        subject,
        survey,
        planner,
        &targets,
        sandboxed,
        Some(catalogue),
    )
}

fn build_with(
    subject: &Subject,
    survey: &Survey,
    planner: &Planner,
    targets: &[FunctionId],
    sandboxed: bool,
    catalogue: Option<&Catalogue>,
) -> Result<(Built, Concessions)> {
    let krate = &subject.krate;
    // The two workers share no file. Mutants are numbered by which functions have them.
    let name = catalogue.map_or("worker".into(), |it| {
        format!("mutants-{}", it.changes.len())
    });
    let executable = subject.cache.join(&name);
    let [conceded_path, built_path] = ["conceded", "built"].map(|it| executable.with_extension(it));
    let name = if catalogue.is_some() {
        "mutants"
    } else {
        "worker"
    };
    let conceded: Option<Concessions> = files::load_cached(&conceded_path);
    let leftovers = subject.folder.join(format!("{name}-incremental"));
    let incremental = format!("-Cincremental={}", leftovers.display());
    let flags = [
        "--crate-type=bin",
        "-Copt-level=2",
        "-Ccodegen-units=16",
        "-Cstrip=debuginfo",
        &incremental,
    ];

    let plain = |concessions: &Concessions| {
        let plan = planner.plan(targets, &concessions.rejected);
        let draft = draft(krate, survey, &plan, concessions, catalogue.is_some());
        (draft, plan)
    };
    let mut concessions = conceded.clone().unwrap_or_default();
    if catalogue.is_some() && conceded.is_none() {
        // Once all else is known to compile, whatever rustc rejects is the fault of a mutant.
        let (flags, output) = (
            [flags[0], "--emit=metadata"],
            executable.with_extension("rmeta"),
        );
        let check = |edits: &[_]| subject.compile(name, edits, &flags, &output);
        _ = concessions.settle(krate, plain, check)?;
    }
    let draft = |concessions: &Concessions| {
        let (mut draft, plan) = plain(concessions);
        if let Some(catalogue) = catalogue {
            concessions.add_mutants(krate, catalogue, &mut draft);
        }
        (draft, plan)
    };
    let settled = concessions.settle(krate, draft, |edits| {
        let state = || {
            (
                blake3::hash(format!("{edits:?}").as_bytes()).to_string(),
                std::fs::read(&executable)
                    .ok()
                    .map(|bytes| blake3::hash(&bytes).to_string()),
            )
        };
        if files::load_cached(&built_path) == Some(state()) {
            return Ok(Ok(edits.to_vec()));
        }
        let had_leftovers = leftovers.exists();
        let mut compiled = subject.compile(name, edits, &flags, &executable)?;
        // A damaged incremental cache shows as a failure at no place in the code.
        if had_leftovers
            && compiled
                .as_ref()
                .is_err_and(|errors| errors[0].places.is_empty())
        {
            files::empty_folder(&leftovers)?;
            compiled = subject.compile(name, edits, &flags, &executable)?;
        }
        if compiled.is_ok() {
            files::store_cached(&built_path, &state())?;
        }
        Ok(compiled.map(|()| edits.to_vec()))
    })?;

    let invocation = &subject.record.invocation;
    let mut places = Places {
        directory: fs_err::canonicalize(&invocation.directory)?,
        edits: Vec::new(),
    };
    let calls = match settled {
        Ok((plan, edits)) => {
            places.edits = edits;
            files::store_cached(&conceded_path, &concessions)?;
            let probed = |(&function, calls)| {
                concessions
                    .why_unprobed(function)
                    .map_or(calls, |reason| Err(unprobed(reason)))
            };
            targets.iter().zip(plan.calls).map(probed).collect()
        }
        Err(error) => {
            let refusal = Refusal {
                reason: format!("the crate cannot be built as a worker: {error}"),
                remedy: "gate on the crate's own tests, with `cargo pathcov test`".into(),
            };
            vec![Err(refusal); targets.len()]
        }
    };
    let worker = Worker {
        executable,
        directory: invocation
            .variable("CARGO_MANIFEST_DIR")
            .map_or(invocation.directory.clone(), Into::into),
        environment: invocation.environment.clone(),
        sandboxed,
    };
    let built = Built {
        places,
        worker,
        calls: targets.iter().copied().zip(calls).collect(),
    };
    Ok((built, concessions))
}

/// Under `frames_all`, a function without a decision can be a target too.
fn draft(
    krate: &Crate,
    survey: &Survey,
    plan: &Plan,
    concessions: &Concessions,
    frames_all: bool,
) -> Draft {
    let mut draft = Draft::default();
    let sensors = sensors::Sensors::new(krate);
    let root = &krate.files[0].text;
    let is_shebang = root.starts_with("#!/");
    let top = if is_shebang {
        root.find('\n').map_or(root.len(), |end| end + 1)
    } else {
        0
    };
    draft.add(
        Part::Essential,
        FileId(0),
        [Edit::insert(top, Layer::Item, "#![no_main] ")],
    );
    for (index, function) in krate.functions.iter().enumerate() {
        let id = FunctionId(index);
        if concessions.why_unprobed(id).is_some() {
            continue;
        }
        for number in survey.units_of(id) {
            let unit = &survey.units[number];
            if unit.graph.decisions.is_empty() && !function.options.annotated && !frames_all {
                continue;
            }
            let in_domain = if unit.is_closure {
                "true".into()
            } else {
                sensors.domain(id)
            };
            let columns = unit.graph.columns();
            let frame = format!(
                "{RUNTIME}::frame::searched::Frame::<{columns}>::enter({number}, {in_domain})"
            );
            draft.add(Part::Probes(id), function.file, unit.probes(&frame));
        }
        if !concessions.unsensed.contains(&index) {
            draft.add(Part::Sensors(id), function.file, sensors.of(id));
        }
        if draft.probed.contains(&id) {
            draft.add(
                Part::Probes(id),
                function.file,
                lower::pinned_columns(function),
            );
        }
    }
    for snippet in &plan.snippets {
        let code = Edit::insert(snippet.at, Layer::Item, snippet.code.as_str());
        draft.add(Part::Snippet(snippet.key.clone()), snippet.file, [code]);
    }
    draft.add(
        Part::Essential,
        FileId(0),
        [Edit::insert(root.len(), Layer::Item, MAIN)],
    );
    draft
}
