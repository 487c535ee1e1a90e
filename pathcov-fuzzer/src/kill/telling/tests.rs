//! The inputs that are chosen for functions with no mutants, whose instrumentation is written out.

use pathcov::probe::{Exit, Frame as _};

use super::*;
use crate::execution::Frame;
use crate::input::{Call, Driver, Role, int};
use crate::job::{Access, Search, Strategy, Target, Waived};
use crate::value::{Shape, ShapeId};
use Value::{Int, List, Variant};

const NUMBER: ShapeId = ShapeId(0);
const STEPS: ShapeId = ShapeId(2);
/// `new()` or `of(number)`, and then steps that each take a number.
const OBJECT: ShapeId = ShapeId(4);

/// The arguments that take the place of `witness`, for a function whose decision is then true.
fn told(arguments: &[ShapeId], driver: Driver, witness: Vec<Value>) -> Vec<Value> {
    told_beside(vec![vec![1, 0, 1]], arguments, driver, witness)
}

/// Likewise, or for any other path that is not `tested`.
fn told_beside(
    tested: Vec<PathVector>,
    arguments: &[ShapeId],
    driver: Driver,
    witness: Vec<Value>,
) -> Vec<Value> {
    let _turn = schemata::install_for_test();
    let (item, min, max) = (ShapeId(1), 0, 9);
    let target = Target {
        unit: 0,
        successors: vec![Some(0), None, None],
        shapes: vec![
            Shape::Int {
                min: 0,
                max: u64::MAX.into(),
            },
            Shape::Choice(vec![vec![NUMBER]]),
            Shape::List { item, min, max },
            Shape::Choice(vec![vec![], vec![NUMBER]]),
            Shape::Choice(vec![vec![ShapeId(3), STEPS]]),
            Shape::Choice(vec![arguments.to_vec()]),
        ],
        root: ShapeId(5),
        drivers: vec![0],
        access: vec![Access::Public],
        waived: Waived::default(),
    };
    let (input, vector) = (Variant(0, witness), vec![1, 1, 0]);
    let job = KillSearch {
        search: Search::for_test(Strategy::default(), 0, 2_000),
        changes: [].into(),
        wraps: false,
        mutants: Vec::new(),
        writable: vec![0],
        varied: None,
        paths: vec![Witness { input, vector }],
        tested,
        setups: vec![STEPS.0],
        buffers: Vec::new(),
    };
    let drivers = [driver];
    let mut session = Session::new(&target, &job.search, &drivers);
    let mut teller = Teller::new(&mut session, &job, Default::default(), &[]);
    teller.replace(&job.paths, 0).0.input.parts().to_vec()
}

fn decide(condition: bool) {
    let mut frame = Frame::<3>::enter(0, true);
    frame.take(if condition { 1 } else { 2 });
    frame.expect(Exit::Return);
}

fn give(call: &mut Call, condition: bool, result: &str) -> Option<()> {
    call.started = true;
    decide(condition);
    call.observe(Role::Compared, || Some(result.into()));
    Some(())
}

fn object(steps: &[i128]) -> Value {
    let steps = steps.iter().map(|&it| Variant(0, vec![Int(it)]));
    Variant(0, vec![Variant(0, Vec::new()), List(steps.collect())])
}

#[test]
fn a_call_that_succeeds_takes_the_place_of_one_that_fails() {
    let driver: Driver = |it, call| {
        give(
            call,
            true,
            if int(&it[0])? > 20 { "Ok(7)" } else { "Err(7)" },
        )
    };
    assert_eq!(told(&[NUMBER], driver, vec![Int(2)]), [Int(21)]);
}

#[test]
fn so_does_one_of_another_path_that_keeps_the_rank() {
    let driver: Driver = |it, call| {
        let fails = int(&it[0])? <= 20;
        give(call, fails, if fails { "Err(7)" } else { "Ok(7)" })
    };
    assert_eq!(
        told_beside(Vec::new(), &[NUMBER], driver, vec![Int(2)]),
        [Int(21)]
    );
}

#[test]
fn an_object_is_given_something_to_hold() {
    let driver: Driver = |_, call| give(call, true, "Equal");
    for argument in told(&[OBJECT; 2], driver, vec![object(&[]); 2]) {
        assert_ne!(argument, object(&[]));
    }
}

#[test]
fn a_huge_number_becomes_its_limit_and_its_step_becomes_the_call() {
    const HUGE: i128 = 0x1234_5678_9abc_def0;
    let driver: Driver = |it, call| {
        for step in it[0].parts()[1].parts() {
            decide(int(&step.parts()[0])? >= HUGE);
        }
        give(call, int(&it[1])? >= HUGE, "Done")
    };
    assert_eq!(
        told(&[OBJECT, NUMBER], driver, vec![object(&[HUGE]), Int(0)])[1],
        Int(u64::MAX.into())
    );
}

#[test]
fn two_values_that_must_be_equal_are_not_left_plain() {
    let driver: Driver = |it, call| give(call, it[0] == it[1], "Found");
    assert_eq!(
        told(&[NUMBER; 2], driver, vec![Int(0); 2]),
        [Int(2), Int(2)]
    );
}

#[test]
fn an_argument_that_an_error_does_not_show_is_left_plain() {
    let driver: Driver = |_, call| give(call, true, "Err(Closed)");
    assert_eq!(told(&[NUMBER], driver, vec![Int(0)]), [Int(0)]);
}
