//! Runs may change their scratch folder and nothing else, and written tests build the same trees.
#![cfg(target_os = "linux")]

use std::fs;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::Path;

use pathcov_report::{FindingKind, Report, Status};
use tempfile::TempDir;

use crate::support::{Project, function, run};

const FLAGS: [&str; 2] = ["--all-functions", "--budget=80000"];

/// A folder that any user could change, so that only the sandbox protects it.
fn open_folder() -> TempDir {
    let folder = TempDir::new().unwrap();
    fs::set_permissions(&folder, PermissionsExt::from_mode(0o777)).unwrap();
    folder
}

/// Each entry's name, mode, number of links and length.
fn listing(folder: &Path) -> Vec<(String, u32, u64, u64)> {
    let describe = |entry: fs::DirEntry| {
        let (name, found) = (entry.file_name(), entry.metadata().unwrap());
        (
            name.display().to_string(),
            found.mode(),
            found.nlink(),
            found.len(),
        )
    };
    fs::read_dir(folder)
        .unwrap()
        .flatten()
        .map(describe)
        .collect()
}

/// Searches with the canary's file open as descriptor 9, and checks that nothing is changed or left.
/// `launcher` is a command that runs its arguments.
fn search(project: &Project, launcher: &str, filters: &[&str]) -> Report {
    let (canary, temporary) = (open_folder(), open_folder());
    let kept = canary.path().join("keep-me");
    fs::write(&kept, "").unwrap();
    fs::set_permissions(&kept, PermissionsExt::from_mode(0o666)).unwrap();
    let before = listing(canary.path());
    let script = format!("exec {launcher} \"$@\" 9>>\"$CANARY_DIR/keep-me\"");
    let program = env!("CARGO_BIN_EXE_cargo-pathcov");
    let start = ["-c", &script, "sh", program, "pathcov", "--format=json"];
    let mut command = project.program("sh", &[&start[..], &FLAGS, filters].concat());
    command.env("CANARY_DIR", canary.path());
    let report = run(command.env("TMPDIR", temporary.path()))
        .exits(1)
        .report();
    assert_eq!(listing(canary.path()), before);
    assert_eq!(listing(temporary.path()), []);
    report
}

fn assert_escapes_are_stopped(report: &Report) {
    let harmless = ["by_inherited_descriptor", "leaves_a_link"];
    for name in harmless {
        assert_eq!(function(report, name).status, Status::Covered, "{name}");
    }
    let escapes = (report.functions.iter()).filter(|it| {
        it.name.contains("escapes::") && !harmless.iter().any(|name| it.name.ends_with(name))
    });
    assert_eq!(escapes.clone().count(), 9);
    for escape in escapes {
        let kinds: Vec<_> = escape.findings.iter().map(|finding| finding.kind).collect();
        let stopped = (1, vec![FindingKind::SideEffect]);
        assert_eq!((escape.rank, kinds), stopped, "{}", escape.name);
    }
}

#[test]
fn runs_change_only_their_scratch_folder_and_tests_build_the_same_trees() {
    let project = Project::fixture("files");
    let report = search(&project, "", &[]);
    assert_escapes_are_stopped(&report);
    for tool in report
        .functions
        .iter()
        .filter(|it| it.name.contains("tools::"))
    {
        let result = (tool.status, tool.findings.len());
        assert_eq!(result, (Status::Covered, 0), "{}", tool.name);
    }

    // SAFETY: it takes nothing.
    if unsafe { libc::geteuid() } == 0 {
        // The same files, but as a user with no privilege. Another seed keeps results from being reused.
        let another_user = "unshare --user --map-user=65534 --map-group=65534";
        let can_switch = run(&mut project.program("sh", &["-c", &format!("{another_user} true")]));
        if can_switch.code == 0 {
            assert_escapes_are_stopped(&search(&project, another_user, &["--seed=2", "escapes"]));
        }
    }

    project.edit("src/lib.rs", "pub mod escapes;\n", "");
    let temporary = TempDir::new().unwrap();
    for command in ["write", "test"] {
        let mut command = project.command(&[&[command][..], &FLAGS].concat());
        run(command.env("TMPDIR", temporary.path())).exits(0);
    }
    assert!(project.read("src/tools.rs").contains("$SCRATCH/"));
    assert_eq!(listing(temporary.path()), []);
}

#[test]
fn a_test_that_takes_another_branch_than_in_the_sandbox_harms_nothing() {
    let (canary, temporary) = (open_folder(), open_folder());
    let source = r#"use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
        use std::{fs, io, path::Path};
        fn mode(path: &Path) -> io::Result<u32> { Ok(fs::metadata(path)?.permissions().mode()) }
        pub fn folder_mode(path: &Path) -> io::Result<u8> {
            let is_shared = path.is_file() && mode(path.parent().unwrap())? & 0o044 != 0;
            if is_shared { fs::write("CANARY/folder", "")?; }
            Ok(0)
        }
        pub fn copied_mode(path: &Path) -> io::Result<u8> {
            let (from, to) = (path.with_extension("from"), path.with_extension("to"));
            fs::OpenOptions::new().write(true).create(true).mode(0o755).open(&from)?;
            fs::write(&to, "")?;
            fs::copy(&from, &to)?;
            if mode(&to)? & 0o111 != 0 { fs::write("CANARY/copy", "")?; }
            Ok(0)
        }
        pub fn place(path: &Path) -> io::Result<u8> {
            if !path.is_file() { return Ok(0); }
            if !path.starts_with("TEMPORARY") { fs::write("CANARY/place", "")?; }
            Ok(1)
        }
        pub fn folder_name(path: &Path) -> u8 {
            if path.to_string_lossy().contains("/scratch-") { let _ = fs::write("CANARY/name", ""); }
            if path.is_file() { 1 } else { 2 }
        }
        fn thread() -> String { std::thread::current().name().unwrap_or_default().into() }
        pub fn in_trial(x: bool) -> u8 {
            if thread().contains("tests::") { let _ = fs::create_dir("CANARY/trial"); }
            if x { 1 } else { 2 }
        }
        pub fn in_place(x: bool) -> u8 {
            if thread().contains("::in_place") { let _ = fs::create_dir("CANARY/in-place"); }
            if x { 1 } else { 2 }
        }
        pub fn late(x: bool) -> u8 {
            let nap = || std::thread::sleep(std::time::Duration::from_secs(3));
            if thread().contains("::late") { std::thread::spawn(move || { nap(); fs::write("CANARY/late", "") }); }
            if x { 1 } else { 2 }
        }
        pub fn orphan(x: bool) -> u8 {
            unsafe extern "C" { fn fork() -> i32; fn _exit(code: i32) -> !; }
            if thread().contains("::orphan") && unsafe { fork() } == 0 {
                std::thread::sleep(std::time::Duration::from_secs(3600));
                unsafe { _exit(0) }
            }
            if x { 1 } else { 2 }
        }
        pub fn seeks(x: bool) -> u8 {
            use std::{io::{Seek, Write}, mem::ManuallyDrop, os::fd::FromRawFd};
            let mut file = ManuallyDrop::new(unsafe { fs::File::from_raw_fd(9) });
            if thread().contains("::seeks") && file.rewind().is_ok() { let _ = file.write(b"harm"); }
            if x { 1 } else { 2 }
        }
        pub fn rotates(x: bool) -> u8 {
            let file = std::mem::ManuallyDrop::new(unsafe { <fs::File as std::os::fd::FromRawFd>::from_raw_fd(9) });
            if file.metadata().is_ok_and(|it| it.len() == 5) { let _ = file.set_len(0); }
            if x { 1 } else { 2 }
        }
        static SWITCH: std::sync::OnceLock<()> = std::sync::OnceLock::new();
        pub fn awaits(x: bool) -> u8 {
            if thread().contains("::awaits") { std::thread::sleep(std::time::Duration::from_millis(500)); }
            if thread().contains("::awaits") & SWITCH.get().is_some() { let _ = fs::write("CANARY/awaits", ""); }
            if x { 1 } else { 2 }
        }
        pub fn switches(x: bool) -> u8 {
            SWITCH.get_or_init(|| ());
            if x { 1 } else { 2 }
        }
        pub fn modern(x: bool) -> u8 {
            unsafe extern "C" { fn syscall(number: i64, ...) -> i64; }
            let (openat2, create_to_write) = (437, [0o101u64, 0o600, 0]);
            unsafe { syscall(openat2, -100i64, c"CANARY/modern".as_ptr(), create_to_write.as_ptr(), 24usize) };
            if x { 1 } else { 2 }
        }
        pub fn reads(x: bool) -> u8 {
            if thread().contains("tests::") { panic!("{:?}", fs::read_to_string("Cargo.toml")) }
            if x { 1 } else { 2 }
        }"#;
    let text = |folder: &TempDir| folder.path().canonicalize().unwrap().display().to_string();
    let source = (source.replace("CANARY", &text(&canary))).replace("TEMPORARY", &text(&temporary));
    let project = Project::library(&source);
    project.write("inherited", "whole");
    let mut command = project.program(
        "sh",
        &[
            "-c",
            r#"exec "$0" "$@" 9<>inherited"#,
            env!("CARGO_BIN_EXE_cargo-pathcov"),
        ],
    );
    command.args(["pathcov", "write", "--all-functions", "--budget=5000"]);
    command.env("RUST_TEST_THREADS", "16");
    run(command.env("TMPDIR", temporary.path()))
        .exits(0)
        .says("a test would open a file for writing")
        .says("a test would create a folder or link")
        .says("which would create a folder or link")
        .says("which would leave a thread running")
        .says("which would leave a process running")
        .says("a test would read a file");
    assert_eq!(project.read("inherited"), "whole");
    assert_eq!(listing(temporary.path()), []);
    assert!(
        project
            .read("src/lib.rs")
            .contains("ScratchFolder::create()")
    );
    assert_eq!(listing(canary.path()), []);
}

#[test]
fn a_refresh_runs_no_written_test_that_would_now_do_harm() {
    let canary = open_folder();
    let project = Project::library("pub fn f(x: bool) -> u8 { if x { 1 } else { 2 } }\n");
    let write = ["write", "--all-functions"];
    run(&mut project.command(&write)).exits(0);
    let harm = format!(
        "{{ let _ = std::fs::create_dir({:?}); 1 }}",
        canary.path().join("made")
    );
    project.edit("src/lib.rs", "{ 1 }", &harm);
    // Its tests are confirmed in two profiles.
    let added = "pub fn added(x: bool) -> u8 { if x { 5 } else { 6 } }";
    project.append("src/lib.rs", added);
    run(&mut project.command(&[&write[..], &["--refresh", "--release"]].concat()))
        .exits(3)
        .says("f_when_x would create a folder or link");
    assert_eq!(listing(canary.path()), []);
}
