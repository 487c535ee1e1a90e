//! How a written test sets its values up, makes its call and asserts the result.

use itertools::Itertools;
use pathcov_fuzzer::job::Observed;

use crate::choices::{calls, simplest};
use crate::harness::inputs;

/// The test of the simplest call of `name`, of which the worker has shown `texts`.
fn test(source: &str, name: &str, texts: &[&str]) -> String {
    let calls = calls(source, name);
    let observed = Observed {
        values: texts.iter().map(|it| Some(it.to_string())).collect(),
        ..Observed::default()
    };
    calls
        .test(&simplest(&calls), &observed)
        .unwrap()
        .statements
        .join(" ")
}

/// Some calls of `name`.
fn some_calls(source: &str, name: &str) -> String {
    let calls = calls(source, name);
    inputs(&calls).iter().map(|it| calls.source(it)).join("\n")
}

#[test]
fn a_step_has_no_needless_mut_or_let() {
    let source = "pub struct Tally(std::cell::Cell<u8>);
        impl Tally {
            pub fn new() -> Self { Tally(0.into()) }
            pub fn add(&self) -> u8 { self.0.replace(self.0.get() + 1) }
        }
        pub fn read(tally: &Tally) -> u8 { tally.0.get() }";
    let written = some_calls(source, "read");
    assert!(written.contains(" tally.add();"), "{written}");
    assert!(
        !written.contains("mut") && !written.contains("let _"),
        "{written}"
    );
    assert_eq!(calls(source, "read").setups().len(), 1);
}

#[test]
fn an_operator_counts_as_setting_up_and_a_builders_setter_does_not() {
    let setups = |step: &str| {
        let source = format!(
            "pub struct Size(u8); impl Size {{ pub fn new() -> Size {{ Size(0) }} }} {step} pub fn f(size: Size) {{}}"
        );
        calls(&source, "f").setups().len()
    };
    assert_eq!(
        setups("impl Size { pub fn width(self, it: u8) -> Size { Size(it) } }"),
        0
    );
    assert_eq!(
        setups(
            "impl std::ops::Add<u8> for Size { type Output = Size; fn add(self, it: u8) -> Size { Size(it) } }"
        ),
        1
    );
}

#[test]
fn a_trait_in_scope_is_called_as_a_method_of_a_plain_type() {
    let source = "pub trait Sink { fn put(&self) -> u8; }
        impl<S: Sink> Sink for &S { fn put(&self) -> u8 { (**self).put() } }
        pub struct Null;
        impl Sink for Null { fn put(&self) -> u8 { 0 } }
        pub fn feed<S: Sink>(sink: S) -> u8 { sink.put() }";
    assert_eq!(
        test(source, "<Null as Sink>::put", &["0"]),
        "assert_eq!(Null.put(), 0);"
    );
    assert_eq!(test(source, "feed", &["0"]), "assert_eq!(feed(Null), 0);");
}

#[test]
fn private_fields_are_asserted_only_where_nothing_else_shows_the_call() {
    let source = "#[derive(Default)] pub struct Walk { at: u8 }
        impl Walk {
            pub fn step(&mut self) -> u8 { self.at += 1; self.at }
            pub fn skip(&mut self) { self.at += 2 }
        }";
    assert!(!test(source, "step", &["1", "1"]).contains(".at"));
    assert!(test(source, "skip", &["2"]).ends_with("assert_eq!(walk.at, 2);"));
}

#[test]
fn the_debug_text_of_a_private_field_is_the_last_resort() {
    let source = "#[derive(Default)] struct Walk { at: u8, took: std::num::Wrapping<u8> }
        impl Walk { fn skip(&mut self) { self.at += 2; self.took += 1 } }";
    assert!(test(source, "skip", &["2", "1"]).ends_with("assert_eq!(walk.at, 2);"));
}

#[test]
fn an_iterator_is_asserted_by_its_items() {
    let source = "pub struct Down { left: u8 }
        impl Iterator for Down {
            type Item = u8;
            fn next(&mut self) -> Option<u8> { self.left = self.left.checked_sub(1)?; Some(self.left) }
        }
        impl std::fmt::Debug for Down {
            fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result { f.write_str(stringify!(Down)) }
        }
        pub fn down() -> Down { Down { left: 3 } }
        #[derive(Debug)] pub enum Either { Down(Down) }
        impl Iterator for Either {
            type Item = u8;
            fn next(&mut self) -> Option<u8> { let Either::Down(it) = self; it.next() }
        }
        pub fn either() -> Either { Either::Down(down()) }";
    assert!(test(source, "either", &["[2]"]).contains(".take(1).collect"));
    assert_eq!(
        test(source, "down", &["[2]"]),
        "assert_eq!(down().take(1).collect::<Vec<_>>(), [2]);"
    );
}

#[test]
fn bytes_and_numbers_are_compared_as_values_however_they_are_held() {
    let zeros = format!("{:?}", [0; 256]);
    for (ty, text, expected) in [
        (
            "std::borrow::Cow<'static, [u8]>",
            "[97, 10]",
            r#"f().to_vec(), b"a\n""#,
        ),
        ("[u8; 2]", "[97, 98]", r#"f(), *b"ab""#),
        ("[u8; 256]", &zeros, "f(), [0; 256]"),
        ("std::num::NonZeroU8", "7", "f().get(), 7"),
    ] {
        let source = format!("pub fn f() -> {ty} {{ todo!() }}");
        assert_eq!(
            test(&source, "f", &[text]),
            format!("assert_eq!({expected});")
        );
    }
}

#[test]
fn a_stream_is_used_through_its_trait_and_that_call_reads_back() {
    let source = "pub struct Count(pub usize);
        impl std::io::Write for Count {
            fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> { Ok(bytes.len()) }
            fn flush(&mut self) -> std::io::Result<()> { self.0 = 0; Ok(()) }
        }";
    let written = test(source, "flush", &["Ok(0)", "0", "0"]);
    assert!(written.starts_with("use std::io::Write as _;"), "{written}");
    assert!(written.contains("count.flush()"), "{written}");
    assert!(
        calls(source, "flush")
            .input_of(&format!("fn t() {{ {written} }}"))
            .is_some()
    );
}

#[test]
fn a_call_that_reserves_is_asserted_by_the_capacity_that_it_promises() {
    let source = "#[derive(Default)] pub struct Row(Vec<u8>);
        impl Row {
            pub fn len(&self) -> usize { self.0.len() }
            pub fn capacity(&self) -> usize { self.0.capacity() }
            pub fn reserve(&mut self, more: usize) { self.0.reserve(more) }
            pub fn clear(&mut self) { self.0.clear() }
        }";
    let written = test(source, "reserve", &["0", "3"]);
    assert!(
        written.ends_with("assert!(row.capacity() >= 3);"),
        "{written}"
    );
    assert!(!test(source, "clear", &["0", "[]"]).contains("capacity"));
}

#[test]
fn a_writer_is_asserted_by_what_it_gives_in_the_end() {
    let source = "#[derive(Default)] pub struct Hex { out: String }
        impl Hex {
            pub fn put(&mut self, byte: u8) -> usize { self.out += &byte.to_string(); 1 }
            pub fn into_inner(self) -> String { self.out }
        }";
    let written = test(source, "put", &["1", r#""0""#]);
    assert!(
        written.ends_with(r#"assert_eq!(hex.into_inner(), "0");"#),
        "{written}"
    );
}

#[test]
fn an_io_error_is_asserted_by_its_message_too() {
    let source = "pub fn open() -> std::io::Result<u8> { todo!() }";
    let calls = calls(source, "open");
    let values = [Some("Err(1)"), None, Some("Other"), Some(r#""shut""#)];
    let observed = Observed {
        values: values.map(|it| it.map(String::from)).into(),
        ..Observed::default()
    };
    let test = calls.test(&simplest(&calls), &observed).unwrap();
    assert_eq!(
        test.statements[2],
        r#"assert_eq!(error.to_string(), "shut");"#
    );
    assert_eq!(test.claim.words, "reports shut");
}

#[test]
fn an_iterator_that_ends_and_a_float_that_is_rounded_read_back() {
    for (ty, text, expected) in [
        (
            "impl Iterator<Item = u8>",
            "[]",
            "assert!(f().collect::<Vec<_>>().is_empty());",
        ),
        (
            "f64",
            "0.6666666666666666",
            "assert!((f() - 0.666666667).abs() < 1e-9);",
        ),
        ("f64", "0.25", "assert_eq!(f(), 0.25);"),
        (
            "&'static [u8]",
            "[97, 98, 99, 100, 0]",
            r#"assert_eq!(f(), b"abcd\x00");"#,
        ),
    ] {
        let source = format!("pub fn f() -> {ty} {{ todo!() }}");
        assert_eq!(test(&source, "f", &[text]), expected);
        let input = calls(&source, "f").input_of(&format!("fn t() {{ {expected} }}"));
        assert!(input.is_some(), "{expected}");
    }
}

#[test]
fn a_call_is_written_as_a_person_would_and_reads_back() {
    let source = "use std::{net::Ipv6Addr, time::{Duration, SystemTime}};
        #[derive(Debug, PartialEq)] pub struct Cm(pub u64);
        impl std::ops::Add for Cm { type Output = u64; fn add(self, other: Cm) -> u64 { 0 } }
        impl std::ops::SubAssign<u8> for Cm { fn sub_assign(&mut self, by: u8) {} }
        pub fn day(at: SystemTime) -> u8 { 0 }
        pub fn hops(to: Ipv6Addr) -> u8 { 0 }
        pub fn words(room: usize) -> Option<Vec<String>> { None }";
    for (name, text, written) in [
        ("add", "5", "assert_eq!(Cm(2) + Cm(3), 5);"),
        (
            "sub_assign",
            "Cm(1)",
            "let mut cm = Cm(3); cm -= 2_u8; assert_eq!(cm, Cm(1));",
        ),
        (
            "day",
            "1",
            "let at = std::time::UNIX_EPOCH + Duration::from_secs(9); assert_eq!(day(at), 1);",
        ),
        (
            "hops",
            "1",
            r#"assert_eq!(hops("fe80::1".parse::<Ipv6Addr>().unwrap()), 1);"#,
        ),
        (
            "words",
            r#"Some(["a"])"#,
            r#"assert_eq!(words(usize::MAX / 2 + 1).unwrap(), ["a"]);"#,
        ),
        ("words", "None", "assert_eq!(words(5_000_000_000), None);"),
    ] {
        let calls = calls(source, name);
        let (input, _) = calls
            .input_of(&format!("fn t() {{ {written} }}"))
            .expect(written);
        let observed = Observed {
            values: vec![Some(text.into())],
            ..Observed::default()
        };
        let test = calls.test(&input, &observed).unwrap();
        assert_eq!(test.statements.join(" "), written);
        assert_eq!(test.needs_64_bits, written.contains("5_000"));
    }
}

#[test]
fn a_test_that_says_little_is_marked() {
    let source = "#[derive(Default)] pub struct Gauge { level: u8 }
        impl std::fmt::Debug for Gauge {
            fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result { todo!() }
        }
        pub fn handle(uses: &mut u8) -> *const u8 { todo!() }";
    let is_weak = |name, texts: &[Option<&str>]| {
        let (calls, values) = (
            calls(source, name),
            texts.iter().map(|it| it.map(String::from)),
        );
        let observed = Observed {
            values: values.collect(),
            ..Observed::default()
        };
        calls
            .test(&simplest(&calls), &observed)
            .unwrap()
            .weakness
            .is_some()
    };
    assert!(is_weak("fmt", &[Some(r#"Wrote("Gauge { level: 0 }")"#)]));
    assert!(!is_weak("fmt", &[Some(r#"Wrote("0%")"#)]));
    assert!(is_weak("handle", &[None, Some("1")]));
}

#[test]
fn a_generic_array_has_room_and_an_iterator_of_std_is_drained() {
    let source = "pub trait Array {} impl Array for [u8; 0] {} impl Array for [u8; 4] {}
        pub fn room<A: Array>(array: A) -> u8 { 0 }
        pub fn each(items: &'static mut [u8]) -> std::slice::IterMut<'static, u8> { todo!() }";
    assert_eq!(
        calls(source, "room").simplest_arguments().unwrap(),
        "[0_u8, 0, 0, 0]"
    );
    assert!(some_calls(source, "each").contains(".collect::<Vec<_>>()"));
}

#[test]
fn two_results_are_preferred_only_where_no_closure_would_count_its_calls() {
    let source = "pub fn key(of: impl Fn(u8) -> u8) {}
        pub fn both(of: impl Fn(u8) -> u8, make: impl Fn() -> u8) {}";
    assert_eq!(
        ["key", "both"].map(|it| calls(source, it).setups().len()),
        [1, 0]
    );
}
