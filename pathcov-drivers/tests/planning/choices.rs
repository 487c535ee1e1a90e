//! What a plan chooses, and how its calls read.

use std::collections::BTreeSet;

use pathcov_drivers::{Calls, Library, Planner};
use pathcov_flow::lower::Refusal;
use pathcov_fuzzer::search::operators::space::Space;
use pathcov_fuzzer::value::Value;

use crate::harness::{Subject, inputs};

fn plan(subject: &Subject, name: &str) -> Result<Calls, Refusal> {
    let planner = Planner::new(&subject.krate, &[]);
    planner
        .plan(&[subject.function(name)], &BTreeSet::new())
        .calls
        .remove(0)
}

pub fn calls(source: &str, name: &str) -> Calls {
    plan(&Subject::new(source, 2024), name).unwrap()
}

pub fn simplest(calls: &Calls) -> Value {
    Space::new(&calls.shapes, calls.root).simplest(calls.root)
}

fn entries(subject: &Subject, name: &str) -> Vec<String> {
    let entries = plan(subject, name).unwrap().entries.into_iter();
    entries
        .map(|entry| subject.krate.functions[entry.0].sig.ident.to_string())
        .collect()
}

#[test]
fn an_example_reads_back_as_it_was_written() {
    let items = "
        pub struct Version(u8, u8);
        impl Version {
            pub fn new(major: u8) -> Self { Version(major, 0) }
            pub fn minor(self, minor: u8) -> Self { Version(self.0, minor) }
        }
        pub enum Shape { Dot, Line { length: u8 } }";
    for (parameters, arguments) in [
        ("a: &[u8], b: &str", r#"&[1, 2], "a""#),
        ("a: &[u8], b: char, c: f32", r#"b"GET", 'x', -0.5"#),
        (
            "a: Vec<Option<i64>>, b: String",
            r#"vec![None, Some(i64::MIN)], String::from("b")"#,
        ),
        (
            "a: &mut (bool, Shape)",
            "&mut (true, Shape::Line { length: 3 })",
        ),
        (
            "a: &Version, b: std::ops::Range<u8>",
            "&Version::new(1).minor(2), 3..4",
        ),
    ] {
        let calls = calls(
            &format!("{items} #[pathcov(example({arguments}))] pub fn f({parameters}) {{}}"),
            "f",
        );
        assert_eq!(calls.drivers.len(), 1, "{arguments} can be evolved");
        assert_eq!(calls.source(&calls.examples[0]), format!("f({arguments})"));
    }
}

#[test]
fn literal_calls_in_tests_and_docs_are_examples() {
    let source = "
        /// assert!(even(4));
        pub fn even(n: u8) -> bool { n % 2 == 0 }
        #[cfg(test)] mod tests { #[test] fn odd() { assert!(!super::even(7) && even(x) && even(300)); } }";
    let calls = calls(source, "even");
    let sources: BTreeSet<_> = calls
        .examples
        .iter()
        .map(|example| calls.source(example))
        .collect();
    assert_eq!(Vec::from_iter(sources), ["even(4)", "even(7)"]);
}

#[test]
fn private_fields_are_set_only_as_a_last_resort() {
    let method = "impl Even { pub fn half(&self) -> u8 { self.0 / 2 } }";
    let constructor = "impl Even { pub fn double(n: u8) -> Even { Even(n << 1) } }";
    let constructed = calls(
        &format!("pub struct Even(u8); {method} {constructor}"),
        "half",
    );
    for input in inputs(&constructed) {
        assert!(
            constructed.source(&input).starts_with("Even::double(")
                && constructed.is_public(&input)
        );
    }
    let literal = calls(&format!("pub struct Even(u8); {method}"), "half");
    assert_eq!(literal.source(&simplest(&literal)), "Even(0).half()");
    assert!(!literal.is_public(&simplest(&literal)));

    let unchecked = "impl Even { fn get(&self, items: &[u8]) -> u8 { unsafe { *items.get_unchecked(self.0.into()) } } }";
    let guarded = Subject::new(&format!("pub struct Even(u8); {method} {unchecked}"), 2024);
    assert_eq!(
        plan(&guarded, "half").err().unwrap().reason,
        "no way was found to build `Even`"
    );
}

#[test]
fn private_and_unsafe_functions_are_reached_through_callers() {
    let source = "
        unsafe fn raw(n: u8) -> u8 { n }
        fn helper(n: u8) -> u8 { unsafe { raw(n) } }
        pub fn public(n: u8) -> u8 { helper(n) }
        pub fn outermost(n: u8) -> u8 { public(n) }
        pub unsafe fn alone() {}
        #[pathcov(via = drive)] pub unsafe fn driven(n: u8) {}
        fn drive(n: u8) { unsafe { driven(n) } }
        #[pathcov(via = missing)] pub fn lost() {}";
    let subject = Subject::new(source, 2024);
    assert_eq!(entries(&subject, "public"), ["public"]);
    assert_eq!(
        entries(&subject, "helper"),
        ["helper", "public", "outermost"]
    );
    assert_eq!(entries(&subject, "raw"), ["helper", "public", "outermost"]);
    assert_eq!(entries(&subject, "driven"), ["drive"]);
    assert!(
        plan(&subject, "alone")
            .err()
            .unwrap()
            .remedy
            .contains("via")
    );
    assert!(
        plan(&subject, "lost")
            .err()
            .unwrap()
            .reason
            .contains("`via = missing`")
    );
    let planner = Planner::new(&subject.krate, &[]);
    let callees = Vec::from_iter(planner.callees(subject.function("outermost")));
    assert_eq!(
        callees,
        ["public", "helper", "raw"].map(|name| subject.function(name))
    );
}

#[test]
fn a_nested_function_is_written_only_through_its_parent() {
    let subject = Subject::fixture("inputs");
    let calls = plan(&subject, "inner").unwrap();
    assert!(inputs(&calls).iter().any(|input| !calls.is_writable(input)));
    let writable = calls.writable(|_| true).unwrap();
    assert_eq!(writable.source(&simplest(&writable)), "outer(0)");
}

#[test]
fn shapes_do_not_depend_on_the_other_targets() {
    let subject = Subject::fixture("inputs");
    let planner = Planner::new(&subject.krate, &[]);
    let together = planner.plan(&subject.functions(), &BTreeSet::new()).calls;
    for (function, together) in subject.functions().into_iter().zip(together) {
        let alone = planner
            .plan(&[function], &BTreeSet::new())
            .calls
            .remove(0)
            .unwrap();
        assert_eq!(alone.shapes, together.unwrap().shapes);
    }
}

#[test]
fn a_library_type_is_built_by_its_public_path_and_constructors() {
    let library = "mod id { pub struct Id(u8); impl Id { pub(crate) fn raw() -> Id { Id(0) } pub fn new(n: u8) -> Id { Id(n) } } } pub use id::Id;";
    let library = Subject::new(library, 2024);
    let subject = Subject::new("pub fn f(id: core_lib::Id) {}", 2024);
    let planner = Planner::new(
        &subject.krate,
        &[Library {
            name: "core_lib".into(),
            krate: &library.krate,
        }],
    );
    let calls = planner
        .plan(&subject.functions(), &BTreeSet::new())
        .calls
        .remove(0)
        .unwrap();
    for input in inputs(&calls) {
        assert!(calls.source(&input).starts_with("f(core_lib::Id::new("));
    }
}

#[test]
fn a_type_that_grows_without_end_is_cut_short() {
    let calls = calls(
        "pub struct Nest<T>(pub T, pub Option<Box<Nest<(T, T)>>>); pub fn f(nest: Nest<u8>) {}",
        "f",
    );
    assert_eq!(calls.source(&simplest(&calls)), "f(Nest(0, None))");
}

#[test]
fn an_instance_is_plain_or_of_the_types_that_the_user_names() {
    let source = "
        pub struct Span<'a>(&'a str);
        impl<'a> Span<'a> { pub fn plain(&self, other: Span<'a>) {} }
        pub trait Own {} pub fn open<T: Own>(a: T) {}
        #[pathcov(types(I = Vec<u8>))] pub fn named<I: IntoIterator<Item = T>, T>(a: I, b: T) {}";
    let subject = Subject::new(source, 2024);
    let planner = Planner::new(&subject.krate, &[]);
    let plain = planner.instance(subject.function("plain")).unwrap();
    assert_eq!(
        (plain.parameters, plain.only_for),
        (vec!["&crate::Span".into(), "crate::Span".into()], None)
    );
    assert!(
        planner
            .instance(subject.function("open"))
            .unwrap_err()
            .remedy
            .contains("types(T = …)")
    );
    let named = planner.instance(subject.function("named")).unwrap();
    assert_eq!(
        (named.type_arguments[1].as_str(), named.only_for.as_deref()),
        ("u8", Some("I = Vec<u8>"))
    );
}

#[test]
fn a_stand_in_is_refused_where_none_has_the_bounds() {
    let instance = |source: &str| {
        let subject = Subject::new(source, 2024);
        Planner::new(&subject.krate, &[]).instance(subject.function("f"))
    };
    let blind = instance("fn f<T: Ord + Copy>(items: &[T]) -> bool { g(items) } fn g<T: Ord>(a: &[T]) -> bool { a[0] < a[1] }").unwrap();
    assert!(blind.type_arguments[0].ends_with("OpaqueCopy") && blind.only_for.is_none());
    for source in [
        "fn f<T: std::any::Any>(a: T) {}",
        "fn f<const N: usize>() {}",
        "fn f<T: ?Sized>(a: &T) {}",
        "fn f<T>(a: T) where Vec<T>: PartialEq<u8> {}",
        "fn f<T>(a: T) where f64: std::ops::Mul<T, Output = T> {}",
        "fn f<A: std::ops::Neg<Output = B>, B: std::ops::Neg<Output = A>>(a: A, b: B) {}",
        "#[pathcov(types(T = u8))] fn f<T: std::ops::Mul<U, Output = U>, U>(a: T, b: U) {}",
    ] {
        assert!(
            instance(source).unwrap_err().remedy.contains("types("),
            "{source}"
        );
    }
}

#[test]
fn a_trait_object_that_has_its_own_trait_is_read_in_finite_time() {
    let source = "
        pub trait Node { fn size(&self) -> u8; }
        impl Node for Box<dyn Node> { fn size(&self) -> u8 { 0 } }
        impl Node for u8 { fn size(&self) -> u8 { *self } }
        /// weigh(\"text\"); weigh(Box::new(7));
        pub fn weigh(node: Box<dyn Node>) {}";
    let calls = calls(source, "weigh");
    assert_eq!(calls.examples.len(), 1);
}

#[test]
fn an_associated_type_may_name_a_later_one() {
    let source = "
        pub trait Input<T> { type Indices; type Item; type Items; }
        impl Input<u8> for &[u8] { type Indices = Vec<Self::Items>; type Item = u8; type Items = Vec<u8>; }
        pub fn f<I: Input<u8, Item = u8>>(input: I, indices: I::Indices) {}";
    let calls = calls(source, "f");
    assert_eq!(
        calls.source(&simplest(&calls)),
        "f(&[0_u8; 0][..], Vec::<Vec<u8>>::new())"
    );
}

#[test]
fn a_type_that_doubles_with_each_alias_is_refused_without_being_written_out() {
    let aliases = (0..30).map(|n| format!("type T{} = (T{n}, T{n});", n + 1));
    let aliases: String = aliases.collect();
    let source = format!("type T0 = u8; {aliases} pub fn f(_: &T30, x: bool) {{ if x {{}} }}");
    let refusal = plan(&Subject::new(&source, 2024), "f").err().unwrap();
    assert!(refusal.reason.len() < 1_000, "{}", refusal.reason);
}
