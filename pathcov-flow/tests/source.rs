//! The loader finds the functions that a build really has.

use std::path::Path;

use pathcov_flow::source::{Cfg, Crate};

fn fixture(name: &str, edition: u16, cfg: &str) -> Crate {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("../tests/fixtures/stress")
        .join(name);
    let krate = Crate::load("k", &root.join("src/lib.rs"), edition, &Cfg::parse(cfg)).unwrap();
    for function in &krate.functions {
        let text = &krate.files[function.file.0].text[function.range.clone()];
        assert!(text.contains("fn ") && text.ends_with('}'), "{text}");
    }
    krate
}

fn inline(source: &str, cfg: &str) -> Crate {
    let folder = tempfile::tempdir().unwrap();
    let root = folder.path().join("lib.rs");
    std::fs::write(&root, source).unwrap();
    Crate::load("k", &root, 2021, &Cfg::parse(cfg)).unwrap()
}

fn names(krate: &Crate) -> Vec<&str> {
    krate
        .functions
        .iter()
        .map(|function| &function.name[3..])
        .collect()
}

#[test]
fn modules_are_found_as_rustc_finds_them() {
    let krate = fixture("layouts/path-modules", 2021, "");
    let modules = [
        "renamed::sibling",
        "renamed",
        "once",
        "again",
        "inline::leaf",
        "platform",
        "plain::child",
        "plain::block::deep",
    ];
    assert_eq!(
        names(&krate),
        modules.map(|module| format!("{module}::cap"))
    );
    assert_eq!(
        krate
            .files
            .iter()
            .filter(|file| file.redirect_at.is_some())
            .count(),
        1
    );
}

#[test]
fn edition_2015_is_read() {
    let krate = fixture("layouts/edition-2015", 2015, "");
    let expected = [
        "inner::capped",
        "old_try",
        "keywords::async",
        "old_syntax::<() as Sink>::accepts",
        "old_syntax::digit",
    ];
    assert_eq!(names(&krate), expected);
}

#[test]
fn features_choose_files_and_functions() {
    assert_eq!(
        names(&fixture("layouts/features", 2021, "feature=\"small\"")),
        ["cap"]
    );
    let extra = fixture("layouts/features", 2021, "feature=\"extra\"");
    assert_eq!(names(&extra), ["extra::cap", "gated_inside::cap", "cap"]);
}

#[test]
fn included_items_are_read_and_generated_ones_are_named() {
    assert_eq!(
        names(&fixture("layouts/includes", 2021, "")),
        ["included", "known"]
    );
    assert_eq!(
        fixture("layouts/build-script", 2021, "has_limit")
            .unseen
            .len(),
        1
    );
    assert_eq!(
        names(&fixture("layouts/crlf-bom", 2021, "")),
        ["first", "text"]
    );
}

#[test]
fn functions_that_share_a_name_are_named_apart_and_tests_are_left_out() {
    let krate = fixture("syntax", 2024, "test");
    assert_eq!(names(&krate), names(&fixture("syntax", 2024, "")));
    let picks: Vec<_> = names(&krate)
        .into_iter()
        .filter(|name| name.ends_with("pick"))
        .collect();
    let owners = [
        "first",
        "second",
        "second::pick",
        "Holder<u8>",
        "Holder<bool>",
        "<Holder<u8> as Pick<u8>>",
        "<Holder<u8> as Pick<char>>",
    ];
    assert_eq!(picks, owners.map(|owner| format!("names::{owner}::pick")));
    assert_eq!(krate.unseen.len(), 2);
}

#[test]
fn the_attribute_is_inherited_however_it_is_spelt() {
    let krate = inline(
        "use pathcov::pathcov as measure;
        #[measure] mod a { fn b() { fn c() {} } #[pathcov(skip)] fn d() {} }
        #[cfg_attr(test, pathcov::pathcov)] fn e() {}
        fn f() {}",
        "",
    );
    let options = krate
        .functions
        .iter()
        .map(|function| (function.options.annotated, function.options.skip));
    let expected = [
        (true, false),
        (true, false),
        (true, true),
        (true, false),
        (false, false),
    ];
    assert_eq!(options.collect::<Vec<_>>(), expected);
}

#[test]
fn cfg_macros_and_const_blocks_give_their_items() {
    let krate = inline(
        "cfg_if::cfg_if! { if #[cfg(windows)] { fn a() {} } else if #[cfg(unix)] { fn b() {} } else { fn c() {} } }
        cfg_select! { not(unix) => { fn d() {} } _ => { fn e() {} } }
        const _: () = { impl<'a> fmt::Debug for S<'a> { fn fmt(&self) {} } };",
        "unix",
    );
    assert_eq!(names(&krate), ["b", "e", "<S as Debug>::fmt"]);
}

#[test]
fn an_attribute_in_a_file_that_was_not_followed_is_unseen_unless_the_file_is_data() {
    let annotated =
        "#[measure] fn f() {}\n#[pathcov(skip)] fn g() {}\n#[cfg(windows)] #[pathcov] fn h() {}";
    let root = r#"#![doc = include_str!("demo.rs")]
        use pathcov::pathcov as measure;
        #[pathcov] fn loaded() {}
        declare! { mod hidden; }
        include!(concat!(env!("OUT_DIR"), "/out.in"));"#;
    let files = [
        ("lib.rs", root),
        ("hidden.rs", annotated),
        ("out.in", annotated),
        ("demo.rs", annotated),
        ("notes.md", "Put #[pathcov] on a function."),
    ];
    let folder = tempfile::tempdir().unwrap();
    let paths = files.map(|(name, text)| {
        std::fs::write(folder.path().join(name), text).unwrap();
        folder.path().join(name)
    });
    let mut krate = Crate::load("k", &paths[0], 2021, &Cfg::default()).unwrap();
    krate.note_unfollowed(paths.clone(), &Cfg::default());
    let failing = krate.unseen.iter().filter(|code| code.annotated);
    let places: Vec<_> = failing.map(|code| (&code.path, code.region.line)).collect();
    assert_eq!(places, [(&paths[1], 1), (&paths[2], 1)]);
}

#[test]
fn generated_code_in_an_annotated_module_counts_as_annotated() {
    let krate = inline(r#"#[pathcov] mod m { include!(env!("CODE")); }"#, "");
    assert!(krate.unseen[0].annotated);
}

#[test]
fn a_file_that_nests_too_deep_is_refused() {
    let krate = inline(
        &format!("fn f() {{ {}{} }}", "(".repeat(600), ")".repeat(600)),
        "",
    );
    assert!(krate.unseen[0].reason.contains("nest more than 500"));
}
