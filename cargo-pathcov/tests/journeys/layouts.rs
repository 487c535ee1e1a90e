//! Every way to lay a crate out gives the same job, under `cargo pathcov` and `cargo pathcov test`.

use pathcov_report::{Report, Status};

use crate::support::{Project, function, run};

/// Runs both gates, and checks each function's `file:line` and that the tests reached it.
#[track_caller]
fn measures(project: &Project, flags: &[&str], places: &[&str]) -> Report {
    let before = project.files();
    let searched = project
        .json(&[&["--all-functions"], flags].concat())
        .exits(0)
        .report();
    let tested = project
        .json(&[&["test", "--all-functions"], flags].concat())
        .report();
    for report in [&searched, &tested] {
        let found: Vec<_> = report
            .functions
            .iter()
            .map(|f| format!("{}:{}", f.file, f.line))
            .collect();
        assert_eq!(found, places);
    }
    assert!(
        searched
            .functions
            .iter()
            .all(|f| f.status == Status::Covered),
        "{:#?}",
        searched.functions
    );
    assert!(
        tested
            .functions
            .iter()
            .all(|f| f.tested > Some(0) && f.rank == f.bound),
        "{:#?}",
        tested.functions
    );
    assert_eq!(project.files(), before);
    searched
}

fn layout(name: &str) -> Project {
    Project::fixture(&format!("stress/layouts/{name}"))
}

macro_rules! layouts {
    ($($test:ident: $folder:literal => $places:expr;)*) => {$(
        #[test]
        fn $test() {
            measures(&layout($folder), &[], &$places);
        }
    )*};
}

layouts! {
    bin_only: "bin-only" => ["src/main.rs:4", "src/main.rs:8"];
    config_rustflags: "config-rustflags" => ["src/lib.rs:6"];
    crlf_and_bom: "crlf-bom" => ["src/lib.rs:1", "src/lib.rs:4"];
    edition_2015: "edition-2015" => ["src/keywords.rs:3", "src/lib.rs:7", "src/lib.rs:13", "src/old_syntax.rs:8", "src/old_syntax.rs:13"];
    edition_2018: "edition-2018" => ["src/lib.rs:8", "src/lib.rs:20", "src/lib.rs:37", "src/lib.rs:43"];
    lib_and_bin: "lib-and-bin" => ["src/bin/other.rs:1", "src/lib.rs:3", "src/main.rs:1"];
    no_harness: "no-harness" => ["src/lib.rs:3"];
    no_std: "no-std" => ["src/lib.rs:6"];
    with_space: "with space" => ["src/more code/inner file.rs:1"];
    path_modules: "path-modules" => [
        "elsewhere/moved.rs:4", "elsewhere/sibling.rs:1", "src/chosen.rs:1", "src/folder/leaf.rs:1",
        "src/plain/block/deep.rs:1", "src/plain/child.rs:1", "src/twice.rs:1", "src/twice.rs:1",
    ];
}

#[test]
fn code_from_a_build_script_is_said_to_be_unmeasured() {
    let project = layout("build-script");
    let report = project.json(&["--all-functions"]).exits(1).report();
    assert_eq!(report.unmeasured[0].place.line, 1);
    let skip = "[package.metadata.pathcov.functions]\n'include!'.skip = true\n";
    project.append("Cargo.toml", skip);
    measures(&project, &[], &["src/lib.rs:4"]);
}

#[test]
fn an_attribute_in_a_build_scripts_output_is_measured() {
    let project = Project::library(
        r#"use pathcov::pathcov; include!(concat!(env!("OUT_DIR"), "/made.rs"));"#,
    );
    project.write(
        "build.rs",
        r##"fn main() {
            let file = std::env::var("OUT_DIR").unwrap() + "/made.rs";
            std::fs::write(file, "#[pathcov] pub fn made(a: bool) -> bool { a && !a }").unwrap();
        }"##,
    );
    let report = project.json(&[]).exits(0).report();
    let made = function(&report, "made");
    assert!(made.rank == 2 && made.file.ends_with("made.rs"));
    project.pathcov(&["write"]).exits(0);
    project.pathcov(&["test"]).exits(0);
}

#[test]
fn features_choose_the_functions() {
    let project = layout("features");
    measures(&project, &[], &["src/lib.rs:15"]);
    let flags = ["--no-default-features", "--features", "large,extra"];
    measures(
        &project,
        &flags,
        &["src/extra.rs:1", "src/gated_inside.rs:3", "src/lib.rs:20"],
    );
    project
        .pathcov(&["--all-functions", "--all-features"])
        .exits(3)
        .says("choose `small` or `large`");
}

#[test]
fn a_panic_is_a_finding_at_its_own_column_under_panic_abort() {
    let report = measures(&layout("panic-abort"), &[], &["src/lib.rs:3"]);
    let place = function(&report, "share").findings[0]
        .place
        .clone()
        .unwrap();
    assert_eq!(
        (place.file.as_str(), place.line, place.column),
        ("src/lib.rs", 7, 5)
    );
}

#[test]
fn a_virtual_workspace_is_measured_whole_or_by_package() {
    let mut project = layout("virtual-workspace");
    project.root.push("root");
    measures(
        &project,
        &[],
        &["crates/app/src/lib.rs:1", "crates/base/src/lib.rs:1"],
    );
    measures(&project, &["-p", "base"], &["crates/base/src/lib.rs:1"]);
}

#[test]
fn members_that_are_measured_side_by_side_get_their_own_results() {
    let project = Project::library(CAP);
    project.edit(
        "Cargo.toml",
        "[workspace]",
        "[workspace]\nmembers = ['m1', 'm2', 'm3']",
    );
    for n in 1..=3 {
        let manifest = format!("[package]\nname = 'm{n}'\nedition = '2024'");
        project.write(format!("m{n}/Cargo.toml"), manifest);
        let source = format!(
            "pub fn f{n}(x: u8) -> bool {{ if x == {n}0 && x > 5 {{ true }} else {{ false }} }}"
        );
        project.write(format!("m{n}/src/lib.rs"), source);
    }
    let results = |jobs| {
        let ran = project.json(&["--all-functions", "--workspace", "--fresh", jobs]);
        let functions = ran.exits(0).report().functions.into_iter();
        Vec::from_iter(functions.map(|it| (it.name, it.basis, it.relations)))
    };
    let together = results("-j2");
    assert_eq!(together.len(), 4);
    assert_eq!(together, results("-j1"));
}

const CAP: &str = "pub fn cap(n: u8) -> u8 { if n > 9 { 9 } else { n } }\n";

#[test]
fn a_toolchain_file_a_rustc_wrapper_and_an_included_readme_change_nothing() {
    let project = Project::library(&format!("#![doc = include_str!(\"../README.md\")]\n{CAP}"));
    project.write(
        "README.md",
        "```\nassert_eq!([user::cap(1), user::cap(99)], [1, 9]);\n```\n",
    );
    let sysroot = run(std::process::Command::new("rustc").args(["--print", "sysroot"])).stdout;
    project.write(
        "rust-toolchain.toml",
        format!("[toolchain]\npath = {:?}\n", sysroot.trim()),
    );
    for command in [&["--all-functions"][..], &["test", "--all-functions"]] {
        // Like sccache, this wrapper accepts no compiler that it does not know.
        let mut pathcov = project.command(command);
        run(pathcov
            .env("RUSTC_WRAPPER", "false")
            .env_remove("RUSTUP_TOOLCHAIN"))
        .exits(0)
        .says("1 covered");
    }
}

#[test]
fn a_linked_folder_and_an_accented_path_are_probed() {
    let mut project = Project::library(
        "mod shared;\npub use shared::cap;\n#[test] fn t() { assert_eq!(cap(1), 1); }",
    );
    project.write("común/mod.rs", CAP);
    std::os::unix::fs::symlink("../común", project.root.join("src/shared")).unwrap();
    let moved = project.root.with_file_name("déjà vu");
    std::fs::rename(&project.root, &moved).unwrap();
    project.root = moved;
    measures(&project, &[], &["común/mod.rs:1"]);
}

#[test]
fn a_module_whose_path_leaves_a_folder_without_code_is_probed() {
    let project = Project::library(
        "pub mod outer { #[path = \"../cap.rs\"] pub mod inner; }
        #[test] fn t() { assert_eq!(outer::inner::cap(1) + outer::inner::cap(99), 10); }",
    );
    project.write("src/outer/README", "");
    project.write("src/cap.rs", CAP);
    let report = project
        .json(&["test", "--lib", "--all-functions"])
        .exits(0)
        .report();
    assert_eq!(report.functions[0].tested, Some(2));
}

#[test]
fn a_member_that_a_build_script_and_a_macro_use_is_measured() {
    let project = Project::library("#[test] fn t() { assert_eq!(base::cap(one::one!()), 1); }");
    project.edit(
        "Cargo.toml",
        "[workspace]",
        "[workspace]\nmembers = ['base', 'one']",
    );
    project.append(
        "Cargo.toml",
        "base.path = 'base'\none.path = 'one'\n[build-dependencies]\nbase.path = 'base'\n",
    );
    project.write("build.rs", "fn main() { assert_eq!(base::cap(99), 9); }");
    project.write(
        "base/Cargo.toml",
        "[package]\nname = 'base'\nedition = '2021'\n",
    );
    project.write("base/src/lib.rs", CAP);
    project.write("one/Cargo.toml", "[package]\nname = 'one'\nedition = '2021'\n[lib]\nproc-macro = true\n[dependencies]\nbase.path = '../base'\n");
    project.write(
        "one/src/lib.rs",
        "fn word(n: u8) -> &'static str { if n > 5 { \"1\" } else { \"0\" } }
        #[proc_macro] pub fn one(_: proc_macro::TokenStream) -> proc_macro::TokenStream { word(base::cap(99)).parse().unwrap() }
        #[test] fn t() { assert_eq!(word(0), \"0\"); }",
    );
    measures(
        &project,
        &["--workspace"],
        &["base/src/lib.rs:1", "one/src/lib.rs:1"],
    );
    // What ran while building is no test.
    let tested = project
        .json(&["test", "--all-functions", "--workspace"])
        .exits(1)
        .report();
    assert_eq!(function(&tested, "cap").tested, Some(1));
}

#[test]
fn a_library_that_cargo_builds_twice_is_measured_as_the_program_links_it() {
    let project = Project::library("#[test] fn t() { assert_eq!(base::cap(1), 1); }");
    let tables =
        "base.path = 'base'\n[build-dependencies]\nbase = { path = 'base', features = ['tool'] }\n";
    project.append("Cargo.toml", tables);
    project.write("build.rs", "fn main() {}");
    project.write(
        "base/Cargo.toml",
        "[package]\nname = 'base'\nedition = '2021'\n[features]\ntool = []\n",
    );
    let for_tools = CAP.replace("cap", "tool");
    project.write(
        "base/src/lib.rs",
        format!("{CAP}#[cfg(feature = \"tool\")] {for_tools}"),
    );
    measures(&project, &["--workspace"], &["base/src/lib.rs:1"]);
}

#[test]
fn included_items_are_measured_and_a_decision_in_an_included_expression_fails() {
    let project = layout("includes");
    let report = project.json(&["--all-functions"]).exits(1).report();
    assert_eq!(report.unmeasured[0].place.line, 12);
    project.write("src/expression.rs", "7");
    measures(&project, &[], &["src/items.rs:1", "src/lib.rs:6"]);
}

#[test]
fn a_static_library_without_std_is_built_although_it_cannot_unwind() {
    let handler = "#[panic_handler] fn halt(_: &core::panic::PanicInfo) -> ! { loop {} }";
    let project = Project::library(&format!("#![no_std]\n{CAP}{handler}"));
    project.append(
        "Cargo.toml",
        "[lib]\ncrate-type = ['staticlib']\n[profile.dev]\npanic = 'abort'\n",
    );
    (project.pathcov(&["--all-functions"]).exits(70))
        .says("cannot be built as a worker: found duplicate lang item `panic_impl`");
}

#[test]
fn the_engine_takes_its_dependencies_from_the_projects_own_mirror() {
    let project = Project::library(CAP);
    let sources = "[source]\ncrates-io.replace-with = 'ours'\nours.directory = 'mirror'";
    project.write(".cargo/config.toml", sources);
    let lock: toml::Table = include_str!("../../engine/lock.toml").parse().unwrap();
    let packages = lock["package"].as_array().unwrap().iter();
    // Stand-ins that do not compile show where they came from, and spare a whole build.
    for package in packages.filter(|package| package.get("checksum").is_some()) {
        let (name, version) = (package["name"].as_str().unwrap(), &package["version"]);
        let write = |file, text| project.write(format!("mirror/{name}/{file}"), text);
        let mut manifest =
            format!("[package]\nname = '{name}'\nversion = {version}\n[dependencies]\n");
        for dependency in package
            .get("dependencies")
            .and_then(|it| it.as_array())
            .into_iter()
            .flatten()
        {
            manifest += &format!("{dependency} = '*'\n");
        }
        write("Cargo.toml", manifest);
        write(
            ".cargo-checksum.json",
            format!(r#"{{"files": {{}}, "package": {}}}"#, package["checksum"]),
        );
        write("src/lib.rs", "compile_error!(\"from the mirror\");".into());
    }
    let mut pathcov = project.command(&["--all-functions"]);
    pathcov.env("CARGO_NET_OFFLINE", "true");
    for variable in ["CARGO_HOME", "PATHCOV_CACHE_DIR"] {
        pathcov.env(variable, project.root.with_file_name(variable));
    }
    run(&mut pathcov).exits(70).says("from the mirror");
}

#[test]
fn odd_syntax_passes_its_own_tests_with_probes_and_no_warning() {
    let ran = Project::fixture("stress/syntax")
        .json(&["test", "--all-functions", "--budget", "20000"])
        .exits(1);
    assert!(!ran.stderr.contains("warning"), "{}", ran.stderr);
    let report = ran.says("34 passed; 0 failed").report();
    assert!(
        report
            .functions
            .iter()
            .all(|f| f.status != Status::Skipped && f.rank <= f.bound && f.bound <= f.cyclomatic)
    );
    assert_eq!(
        report
            .functions
            .iter()
            .filter(|f| f.name.ends_with("::pick"))
            .count(),
        7
    );
    assert_eq!(function(&report, "consts::gcd").tested, Some(1));
}
