//! Which units the pipeline searches, given what the tests took and what earlier runs left.

use pathcov::vector::PathVector;
use pathcov_flow::graph::DecisionId;
use pathcov_flow::lower::{Unit, lower};
use pathcov_flow::macros::Macros;
use pathcov_flow::source::{Cfg, Crate, FunctionId};

use super::{Aim, Task};
use crate::history::{Earlier, Edited};
use crate::measurement::{Measurement, Results};
use crate::recording::Tested;
use crate::relations::{Proof, Relation, WaiverScope};

const NO_BASELINE: Aim = Aim::Verdict(&|_| false);

fn one_decision() -> Vec<Unit> {
    let source = "fn f(x: u8) -> u8 { if x > 9 { 1 } else { 0 } }";
    let krate = Crate::of_text(source.into(), 2024, &Cfg::parse("")).unwrap();
    lower(&krate, FunctionId(0), &Macros::new(&krate, Vec::new())).unwrap()
}

fn path(unit: &Unit, outcome: bool) -> PathVector {
    let mut vector = vec![0; unit.graph.vector_len()];
    vector[0] = 1;
    vector[DecisionId(0).outcome(outcome)] = 1;
    vector
}

fn taken(path: &PathVector) -> Vec<bool> {
    path.iter().map(|&count| count > 0).collect()
}

/// The crate's tests take only the false outcome.
fn half_tested(units: &[Unit]) -> Measurement<'_> {
    let unit = &units[0];
    let path = path(unit, false);
    Measurement {
        unit,
        scope: WaiverScope { unit, units },
        waivers: Vec::new(),
        condition_waivers: Vec::new(),
        pattern_waivers: &[],
        tested: Some(Tested {
            taken: taken(&path),
            basis: vec![("test".into(), path)],
            has_other_graph: false,
        }),
        results: Results::default(),
        expressions: Vec::new(),
        inherited: None,
    }
}

/// A search that found the true outcome.
fn found(unit: &Unit, edited: Edited) -> Earlier {
    let mut results = Results {
        is_searched: true,
        ..Results::default()
    };
    let path = path(unit, true);
    results.search.taken = taken(&path);
    results.search.paths.push(("f(10)".into(), path));
    Earlier {
        edited,
        results,
        rank: 2,
        setbacks: Vec::new(),
    }
}

/// A proof that the true outcome is dead.
fn proved(edited: Edited) -> Earlier {
    let proof = Proof {
        relation: Relation {
            terms: vec![(DecisionId(0).outcome(true), 1)],
        },
        premises: Vec::new(),
    };
    let results = Results {
        proofs: vec![proof],
        ..Results::default()
    };
    Earlier {
        edited,
        results,
        rank: 1,
        setbacks: Vec::new(),
    }
}

#[test]
fn a_gap_is_searched_unless_the_baseline_allows_it() {
    let units = one_decision();
    let mut measurement = half_tested(&units);
    let task = Task::new(&mut measurement, None);
    assert!(task.needs_search(Aim::Inputs));
    assert!(task.needs_search(NO_BASELINE));
    assert!(!task.needs_search(Aim::Verdict(&|_| true)));
}

#[test]
fn a_proof_from_before_any_edit_lowers_no_bound_until_it_is_confirmed() {
    let units = one_decision();
    let mut measurement = half_tested(&units);
    let unedited = Task::new(&mut measurement, Some(proved(Edited::Nothing)));
    assert_eq!((unedited.bounds.bound, unedited.has_news), (1, false));

    for edited in [Edited::Layout, Edited::Unrelated, Edited::Elsewhere] {
        let mut measurement = half_tested(&units);
        let mut task = Task::new(&mut measurement, Some(proved(edited)));
        assert_eq!(task.bounds.bound, 2);
        let confirmed = task.unconfirmed.take().unwrap();
        task.resume(confirmed, NO_BASELINE);
        assert_eq!(task.bounds.bound, 1);
        assert!(!task.needs_search(NO_BASELINE));
    }
}

#[test]
fn a_call_from_before_an_edit_is_kept_only_as_a_hint() {
    let units = one_decision();
    for (edited, aim, is_kept) in [
        (Edited::Layout, NO_BASELINE, true),
        (Edited::Unrelated, NO_BASELINE, true),
        (Edited::Elsewhere, NO_BASELINE, false),
        (Edited::Layout, Aim::Inputs, false),
    ] {
        let mut measurement = half_tested(&units);
        let mut task = Task::new(&mut measurement, None);
        task.resume(found(&units[0], edited), aim);
        assert_eq!(task.bounds.rank, if is_kept { 2 } else { 1 });
        assert_eq!(task.needs_search(aim), !is_kept);
    }
}

#[test]
fn after_a_related_edit_proofs_are_sought_only_if_the_verdict_can_depend_on_them() {
    let units = one_decision();
    let unproved = || Earlier {
        results: Results::default(),
        ..proved(Edited::Related)
    };
    for (earlier, aim, is_sought) in [
        (unproved(), NO_BASELINE, true),
        (unproved(), Aim::Verdict(&|_| true), false),
        (found(&units[0], Edited::Related), NO_BASELINE, false),
    ] {
        let mut measurement = half_tested(&units);
        let mut task = Task::new(&mut measurement, None);
        task.resume(earlier, aim);
        assert_eq!(task.rank_at_proof < Some(task.bounds.rank), is_sought);
        assert!(!task.measurement.is_final());
    }
}

#[test]
fn proofs_are_sought_once_an_earlier_input_no_longer_closes_the_gap() {
    let units = one_decision();
    let mut measurement = half_tested(&units);
    let mut task = Task::new(&mut measurement, None);
    task.resume(found(&units[0], Edited::Related), NO_BASELINE);
    task.note_replay();
    assert_eq!(task.rank_at_proof, None);
    assert!(!task.is_exhausted());
}
