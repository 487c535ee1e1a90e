//! The true and the false relations in `cases.rs`.

use std::sync::LazyLock;

use pathcov_solver::{Answer, DEFAULT_CONFLICTS, Module};
use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

const CASES: &str = include_str!("cases.rs");

static IR: LazyLock<String> =
    LazyLock::new(|| super::optimised_ir(CASES, &["-Cpasses=default<O3>"]));

fn names(prefix: &str) -> Vec<&'static str> {
    let declarations = CASES.lines().filter_map(|line| line.strip_prefix("case!("));
    let names = declarations.filter_map(|rest| rest.split('(').next());
    let names: Vec<_> = names.filter(|name| name.starts_with(prefix)).collect();
    assert!(!names.is_empty());
    names
}

fn answer(module: &Module, name: &str) -> Answer {
    assert!(module.mentions(name), "the optimiser has settled {name}");
    module.can_call(name, DEFAULT_CONFLICTS)
}

fn is_proved(module: &Module, name: &str) -> bool {
    answer(module, name) == Answer::Unreachable
}

#[test]
fn true_relations_that_the_optimiser_leaves_are_proved() {
    let module = Module::parse(&IR);
    let mut open = names("true_");
    open.retain(|name| !is_proved(&module, name));
    assert_eq!(open, [""; 0]);
}

#[test]
fn no_false_relation_is_proved() {
    let module = Module::parse(&IR);
    let mut proved = names("false_");
    proved.retain(|name| is_proved(&module, name));
    assert_eq!(proved, [""; 0]);
}

#[test]
fn a_suggestion_holds_the_one_input_that_breaks_a_relation() {
    let module = Module::parse(&IR);
    for (name, expected) in [
        ("false_for_one_input", vec![Some(0x1234_5678_9abc)]),
        ("false_written_panic", vec![Some(7)]),
        ("false_for_one_product", vec![Some(1009), Some(2003)]),
        ("false_late_in_a_short_loop", vec![Some(201)]),
    ] {
        let Answer::Suggestion {
            function,
            arguments,
        } = answer(&module, name)
        else {
            panic!("no suggestion for {name}");
        };
        assert!(function.contains(name));
        assert_eq!(arguments, expected, "{name}");
    }
}

#[test]
fn without_conflicts_to_spend_the_answer_is_unknown() {
    let answer = Module::parse(&IR).can_call("true_fizz_buzz", 0);
    assert_eq!(answer, Answer::Unknown);
}

#[test]
fn damaged_text_never_causes_a_panic() {
    let rng = &mut SmallRng::seed_from_u64(5);
    let words: Vec<_> = IR.split_inclusive([' ', '\n']).collect();
    let mut answers = [0; 2];
    for _ in 0..30 {
        let damaged: String = (words.iter())
            .map(|word| match rng.random_range(0..300) {
                0 => "",
                1 => words.choose(rng).unwrap(),
                2..30 if word.starts_with("i64") => "i8 ",
                _ => word,
            })
            .collect();
        let module = Module::parse(&damaged);
        for name in names("") {
            answers[usize::from(module.can_call(name, 300) == Answer::Unknown)] += 1;
        }
    }
    assert!(answers.iter().all(|&count| count > 100), "{answers:?}");
}

#[test]
fn debug_information_changes_no_proof() {
    let ir = super::optimised_ir(CASES, &["-Cpasses=default<O3>", "-g"]);
    let module = Module::parse(&ir);
    assert!(is_proved(&module, "true_triangle"));
    assert!(is_proved(&module, "true_flag_set_once"));
    assert!(!is_proved(&module, "false_written_panic"));
}
