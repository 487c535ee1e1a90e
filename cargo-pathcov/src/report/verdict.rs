//! Turns what is known of a unit into its entry in the report. Nothing here runs or reads anything.

use pathcov_flow::graph::{Graph, Next, Region};
use pathcov_flow::lower::Refusal;
use pathcov_flow::source::{Crate, FunctionId};
use pathcov_report::{Function, Path, Status};

use crate::measure::Measurement;
use crate::relations;

/// The numbers that decide a status.
#[derive(Clone, Copy)]
struct Ranks {
    rank: usize,
    tested: Option<usize>,
    bound: usize,
    waived: usize,
}

fn status(
    Ranks {
        rank,
        tested,
        bound,
        waived,
    }: Ranks,
) -> Status {
    let reached = tested.unwrap_or(rank);
    if reached < rank {
        Status::Untested
    } else if reached == 0 || reached + waived < bound {
        Status::Open
    } else if reached < bound {
        Status::Waived
    } else {
        Status::Covered
    }
}

/// The entry of a unit of which nothing is known but its source. `file` is its file's name.
pub fn unmeasured(
    krate: &Crate,
    function: FunctionId,
    name: &str,
    region: Region,
    graph: &Graph,
    file: String,
) -> Function {
    let function = &krate.functions[function.0];
    let lines = krate.files[function.file.0].lines(region.line..=region.end_line);
    Function {
        name: name.into(),
        file,
        line: region.line,
        column: region.column,
        status: Status::Skipped,
        reason: None,
        remedy: None,
        annotated: function.options.annotated,
        has_attribute: function.options.has_attribute,
        cyclomatic: graph.cyclomatic(),
        bound: graph.cyclomatic(),
        waived: 0,
        rank: 0,
        tested: None,
        outcomes: graph.columns() - 1,
        outcomes_taken: 0,
        executions: 0,
        search_seconds: 0.0,
        basis: Vec::new(),
        findings: Vec::new(),
        relations: Vec::new(),
        taken: vec![false; graph.columns()],
        rises: Vec::new(),
        closest: Vec::new(),
        example: None,
        hit_deadline: false,
        notes: Vec::new(),
        mutants: Vec::new(),
        graph: graph.clone(),
        source: lines.replace('\r', ""),
    }
}

/// The entry of a function that has no graph.
pub fn refused(krate: &Crate, id: FunctionId, refusal: &Refusal, file: String) -> Function {
    let function = &krate.functions[id.0];
    let graph = Graph {
        entry: Next::Return,
        decisions: Vec::new(),
        unsettled_macros: Vec::new(),
    };
    Function {
        reason: Some(refusal.reason.clone()),
        remedy: Some(refusal.remedy.clone()),
        ..unmeasured(krate, id, &function.name, function.region, &graph, file)
    }
}

pub fn judge(krate: &Crate, measurement: &Measurement, has_probes: bool, file: String) -> Function {
    let Measurement {
        unit,
        tested,
        found,
        ..
    } = measurement;
    let blank = unmeasured(
        krate,
        unit.function,
        &unit.name,
        unit.region,
        &unit.graph,
        file,
    );
    let (mut reason, mut remedy) = found.refusal.clone().unzip();
    // The crate's own tests need no generated inputs, so there only a lack of probes skips a unit.
    if reason.is_some() && (tested.is_none() || !has_probes) {
        return Function {
            reason,
            remedy,
            tested: tested.as_ref().map(|_| 0),
            ..blank
        };
    }
    let account = measurement.account();
    let from_tests = tested.as_ref().map(|tested| tested.basis.len());
    let mut status = status(Ranks {
        rank: account.rank,
        tested: from_tests,
        bound: account.bound,
        waived: account.waived,
    });
    let mut notes = [
        account.notes,
        tested
            .as_ref()
            .map(|tested| tested.notes.clone())
            .unwrap_or_default(),
    ]
    .concat();
    if found.borrowed > 0 {
        let paths = pathcov_report::count(found.borrowed, "path");
        notes.push(format!(
            "{paths} came from shrinking, not from the strategy"
        ));
    }
    if account.refuted.is_some() {
        (status, reason, remedy) = (Status::Refuted, account.refuted, None);
    } else if status != Status::Open {
        (reason, remedy) = (None, None);
    } else if account.rank == 0 && reason.is_none() {
        reason = Some("no call ran to the end of a path".into());
        remedy = Some("give an `example` that does, or reach it through `via`".into());
    } else {
        notes.extend(
            found
                .obstacle
                .iter()
                .map(|obstacle| format!("no proof was tried: {obstacle}")),
        );
    }

    let paths = measurement.paths();
    let vectors: Vec<_> = paths.iter().map(|(_, vector)| vector.clone()).collect();
    let basis = relations::independent(&vectors).into_iter().map(|index| {
        let (origin, vector) = paths[index].clone();
        let (test, call) = if index < from_tests.unwrap_or(0) {
            (Some(origin), None)
        } else {
            (None, Some(origin))
        };
        Path { call, test, vector }
    });
    let mut taken = tested
        .as_ref()
        .map_or(&found.taken, |tested| &tested.taken)
        .clone();
    taken.resize(unit.graph.columns(), false);
    let (executions, search_seconds) = found.rises.last().copied().unwrap_or_default();
    Function {
        status,
        reason,
        remedy,
        bound: account.bound,
        waived: account.waived,
        rank: account.rank,
        tested: from_tests,
        outcomes_taken: taken[1..].iter().filter(|&&taken| taken).count(),
        executions,
        search_seconds,
        basis: basis.collect(),
        findings: found
            .findings
            .iter()
            .map(|(finding, _)| finding.clone())
            .collect(),
        relations: account.told,
        taken,
        rises: found
            .rises
            .iter()
            .map(|&(executions, _)| executions)
            .collect(),
        closest: found.closest.clone(),
        example: found.example.clone(),
        hit_deadline: found.hit_deadline,
        notes,
        ..blank
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_reaching_the_bound_passes() {
        for (rank, tested, bound, waived, expected) in [
            (4, None, 4, 0, Status::Covered),
            (3, None, 4, 0, Status::Open),
            (3, None, 4, 1, Status::Waived),
            (2, None, 4, 1, Status::Open),
            (0, None, 1, 1, Status::Open),
            (4, Some(4), 4, 0, Status::Covered),
            (4, Some(3), 4, 0, Status::Untested),
            (3, Some(2), 4, 1, Status::Untested),
            (3, Some(3), 4, 0, Status::Open),
        ] {
            assert_eq!(
                status(Ranks {
                    rank,
                    tested,
                    bound,
                    waived
                }),
                expected,
                "{rank} {tested:?} {bound} {waived}"
            );
        }
    }
}
