//! Proofs that rest on a struct's writers, or on a function's callers.

use std::sync::LazyLock;

use pathcov_report::{Report, Status};

use crate::proofs::check_against;
use crate::support::{Project, function, run};

const ON_TESTS: &[&str] = &["test", "--all-functions", "--budget", "50"];

static CONTEXT: LazyLock<Report> =
    LazyLock::new(|| Project::fixture("context").json(ON_TESTS).exits(1).report());

fn detail<'a>(report: &'a Report, name: &str) -> &'a str {
    let relation = &function(report, name).relations[0];
    relation.detail.as_deref().unwrap_or_default()
}

#[test]
fn an_invariant_is_proved_of_all_writers_and_stated() {
    check_against(&CONTEXT, "context", "invariants.rs");
    assert_eq!(
        detail(&CONTEXT, "half"),
        "given the invariant `1 <= self.month && self.month <= 12` of `Date`"
    );
    let asserted = detail(&CONTEXT, "digit");
    assert!(
        asserted.contains("; proved only with debug assertions"),
        "{asserted}"
    );
}

#[test]
fn a_private_function_is_proved_for_its_callers_and_says_so() {
    check_against(&CONTEXT, "context", "callers.rs");
    assert_eq!(
        detail(&CONTEXT, "hex_digit"),
        "given `nibble <= 15`, which all its callers ensure"
    );
}

#[test]
fn a_fault_that_only_a_direct_call_shows_leaves_nothing_open_if_no_caller_can_cause_it() {
    let project = Project::library(
        "fn guarded(n: u8) -> u8 { if n < 16 { n } else { 1 / (n - n) } }
        fn exposed(n: u8) -> u8 { if n < 16 { n } else { 1 / (n - n) } }
        pub fn call(n: u8) -> u8 { guarded(n & 15) ^ exposed(n & 15) }
        pub fn rarely() -> u8 { exposed(std::hint::black_box(15)) }",
    );
    let report = project.json(&["--all-functions"]).exits(1).report();
    let statuses = ["guarded", "exposed"].map(|name| function(&report, name).status);
    assert_eq!(statuses, [Status::Covered, Status::Open]);
    assert_eq!(function(&report, "exposed").excused.len(), 1);
}

#[test]
fn no_near_miss_is_proved_and_each_has_a_witness() {
    check_against(&CONTEXT, "context", "writers.rs");
    // A run that contradicts a false proof would hide it from the bound.
    let notes = CONTEXT.functions.iter().flat_map(|it| &it.notes);
    assert_eq!(notes.collect::<Vec<_>>(), [""; 0]);
    let arguments = ["test", "--test", "witnesses", "--", "--ignored"];
    let project = Project::fixture("context");
    let ran = run(&mut project.program("cargo", &arguments)).exits(0);
    assert!(ran.stdout.contains("18 passed"), "{}", ran.stdout);
}

#[test]
fn a_new_writer_or_caller_ends_a_kept_proof() {
    let project = Project::library(
        "pub struct Month(u8);
        pub fn month(number: u8) -> Month { Month(number.min(12)) }
        impl Month { pub fn is_valid(&self) -> u8 { if self.0 <= 12 { 1 } else { 0 } } }
        fn digit(nibble: u8) -> u8 { if nibble < 16 { 1 } else { 0 } }
        pub fn low(byte: u8) -> u8 { digit(byte & 15) }
        #[test] fn both() { assert_eq!(month(1).is_valid() + low(1), 2) }",
    );
    project.json(ON_TESTS).exits(0);
    project.edit("src/lib.rs", "min(12)", "min(11)");
    let report = project.json(ON_TESTS).exits(0).report();
    assert!(detail(&report, "is_valid").contains("`self.0 <= 11`"));
    // `unsafe` may write a field where MIR does not show it.
    let more = "
        pub fn any(number: u8) -> u8 { unsafe { std::mem::transmute::<u8, Month>(number) }.is_valid() }
        pub fn whole(byte: u8) -> u8 { digit(byte) }";
    project.append("src/lib.rs", more);
    let report = project.json(ON_TESTS).exits(1).report();
    for measured in ["is_valid", "digit"].map(|name| function(&report, name)) {
        assert_eq!((measured.bound, &measured.notes), (2, &Vec::new()));
        assert_ne!(measured.status, Status::Covered);
    }
}

const STARVED: &[&str] = &["--all-functions", "--budget", "50"];

#[test]
fn no_item_is_taken_for_one_that_mir_prints_alike() {
    let project = Project::fixture("namesakes");
    let report = project.json(STARVED).exits(1).report();
    check_against(&report, "namesakes", "lib.rs");
    let proved = (report.functions.iter()).filter(|it| it.bound < it.cyclomatic);
    assert_eq!(proved.count(), 2);
    let ran = project
        .cargo(&["test", "--lib", "--", "--ignored"])
        .exits(0);
    assert!(ran.stdout.contains("1 passed"), "{}", ran.stdout);
}

#[test]
fn a_union_is_no_struct_under_any_name() {
    let project = Project::fixture("namesakes");
    project.append(
        "src/lib.rs",
        "extern crate renamed as alias;
        macro_rules! overlay { ($kind:tt $name:ident) => { pub $kind $name { one: u8, other: u8 } } }
        overlay!(union Reverse);
        overlay!(union Value);",
    );
    let unions = [
        ("aliased", "alias::Value"),
        ("of_std", "Reverse"),
        ("of_own", "Value"),
    ];
    for (name, union) in unions {
        let function = format!(
            "pub fn overlaid_{name}<T: Sealed>(_: T) -> bool {{
                let mut value = {union} {{ one: 0 }};
                value.other = 9;
                if rare() & (unsafe {{ value.one }} == 9) {{ true }} else {{ false }}
            }}"
        );
        project.append("src/lib.rs", &function);
    }
    let arguments = [STARVED, &["overlaid"]].concat();
    let report = project.json(&arguments).exits(1).report();
    let bounds: Vec<_> = report.functions.iter().map(|it| it.bound).collect();
    assert_eq!(bounds, [2; 3]);
}

#[test]
fn a_call_through_a_type_that_a_macro_names_core_is_not_one_of_std() {
    let project = Project::library(
        "macro_rules! unit { ($name:ident) => { #[allow(warnings)] pub struct $name; } } unit!(core);
        fn is_rare() -> bool { std::hint::black_box(false) }
        impl core { fn digit(n: u8) -> u8 { if (n == 9) & is_rare() { 1 } else { 0 } } }
        pub enum Other {}
        impl Other { pub fn digit(_: u8) -> u8 { 0 } }
        pub fn call(n: u8) -> u8 { Other::digit(1) + core::digit(n) }",
    );
    let report = project.json(STARVED).exits(1).report();
    assert_eq!(function(&report, "digit").bound, 2);
}

#[test]
fn std_under_its_own_names_costs_no_proof() {
    let project = Project::fixture("namesakes");
    let items = "use std::{alloc, u16}; extern crate core; pub mod char {}";
    project.append("src/lib.rs", items);
    let report = project.json(&[STARVED, &["root_constant"]].concat());
    assert_eq!(
        function(&report.exits(1).report(), "root_constant").bound,
        1
    );
}

#[test]
fn nothing_is_proved_erased_where_a_name_of_std_means_something_else() {
    for imitation in [
        "pub fn size<u32>() -> usize { size_of::<u32>() }",
        "pub struct core;",
        "macro_rules! int { ($name:ident) => { #[repr(C)] pub enum $name { A } } } int!(i16);",
        "pub fn length() -> usize { include_str!(\"lib.rs\").len() }",
        "macro_rules! shim { ($name:ident) => { pub mod $name {} } } shim!(core);",
        "macro_rules! alias { ($name:ident) => { extern crate renamed as $name; } } alias!(alloc);",
        "extern crate renamed as i16;",
        "pub fn alloc() { union Local { _a: u8 } }",
    ] {
        let project = Project::fixture("namesakes");
        project.append("src/lib.rs", imitation);
        let arguments = [STARVED, &["root_constant"]].concat();
        let report = project.json(&arguments).exits(1).report();
        assert_eq!(function(&report, "root_constant").bound, 2, "{imitation}");
    }
}

#[test]
fn a_macro_that_takes_a_trusted_name_ends_what_rests_on_privacy() {
    let source = |imports: &str, attribute: &str| {
        format!(
            "{imports} {attribute} pub struct Month(u8);
            pub fn month(number: u8) -> Month {{ Month(number.min(12)) }}
            impl Month {{ pub fn is_valid(&self) -> u8 {{ if self.0 <= 12 {{ 1 }} else {{ 0 }} }} }}
            #[pathcov] pub fn annotated() {{}}
            #[test] fn valid() {{ assert_eq!(month(1).is_valid(), 1) }}"
        )
    };
    let project = Project::library(&source("", ""));
    project.append("Cargo.toml", "other.path = 'other'\n");
    let manifest = "[package]\nname = 'other'\nedition = '2021'\n[lib]\nproc-macro = true";
    project.write("other/Cargo.toml", manifest);
    project.write(
        "other/src/lib.rs",
        "use proc_macro::TokenStream as Tokens;
        #[proc_macro_attribute] pub fn derive(_: Tokens, item: Tokens) -> Tokens { item }
        #[proc_macro_derive(Serialize)] pub fn serialize(_: Tokens) -> Tokens { Tokens::new() }",
    );
    let ours = "use pathcov::pathcov;";
    for (imports, attribute, bound) in [
        (ours, "#[derive(Clone, Debug)]", 1),
        ("use other::derive as pathcov;", "", 2),
        (
            "#[macro_use] extern crate other; use pathcov::*;",
            "#[derive(Clone)]",
            2,
        ),
        (
            "use other::Serialize as Debug; use pathcov::*;",
            "#[derive(Debug)]",
            2,
        ),
        (
            "use {other::Serialize, pathcov::*};",
            "#[derive(Serialize)]",
            2,
        ),
    ] {
        project.write("src/lib.rs", source(imports, attribute));
        let report = project.json(ON_TESTS).report();
        let measured = function(&report, "is_valid");
        let is_noted = (measured.notes.iter()).any(|it| it.contains("means another macro"));
        assert_eq!((measured.bound, is_noted), (bound, bound == 2), "{imports}");
    }
    // A macro in a body, or one that is known only by its name, could make a function `pub`.
    project.write(
        "src/lib.rs",
        "pub struct Hex;
        pub fn plain(n: u8) -> u8 {
            fn low(n: u8) -> u8 { if n < 16 { 1 } else { 0 } }
            low(n & 15)
        }
        pub fn with_macro(n: u8) -> u8 {
            use other::derive;
            #[derive()] impl Hex { fn digit(n: u8) -> u8 { if n < 16 { 1 } else { 0 } } }
            Hex::digit(n & 15)
        }
        macro_rules! cfg_if { (if #[$test:meta] { $($item:tt)* }) => { pub $($item)* } }
        cfg_if! { if #[cfg(all())] { fn opened(n: u8) -> u8 { if n < 16 { 1 } else { 0 } } } }
        pub type Hidden = [u8; { impl Hex { pub fn is_low(n: u8) -> bool { n > 0 && n < 16 } } 1 }];
        pub fn sized(_: [u8; {
            #[other::derive] fn mid() { impl Hex { fn in_type(n: u8) -> u8 { if n < 16 { 1 } else { 0 } } } }
            1
        }]) {}
        pub fn through_macro(n: u8) -> u8 { opened(n & 15) * Hex::in_type(n & 15) }
        #[test] fn all() { assert_eq!(plain(1) + with_macro(1), through_macro(1) + 1) }",
    );
    let report = project.json(ON_TESTS).report();
    let bounds =
        ["low", "digit", "opened", "is_low", "in_type"].map(|it| function(&report, it).bound);
    assert_eq!(bounds, [1, 2, 2, 2, 2]);
}
