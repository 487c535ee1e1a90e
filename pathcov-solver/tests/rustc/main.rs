//! The solver on IR that rustc has just emitted.

mod random;
mod relations;

use std::path::Path;
use std::process::Command;

/// Those flags of a proof build that shape the code of one function.
const OPTIMISED_IR: &[&str] = &[
    "--crate-type=lib",
    "--emit=llvm-ir",
    "-Ccodegen-units=1",
    "-Copt-level=3",
    "-Cdebug-assertions=on",
    "-Cno-vectorize-loops",
    "-Cno-vectorize-slp",
    "-Cllvm-args=-force-vector-width=1",
    "-Cllvm-args=-force-vector-interleave=1",
    "-Cllvm-args=-unroll-runtime=false",
];

fn compile(source: &str, flags: &[&str], output: &Path) {
    let file = output.with_extension("rs");
    std::fs::write(&file, source).unwrap();
    let mut rustc = Command::new("rustc");
    rustc
        .args(["--edition=2024", "--cap-lints=allow"])
        .args(flags);
    let result = rustc.arg(&file).arg("-o").arg(output).output().unwrap();
    let errors = String::from_utf8_lossy(&result.stderr);
    assert!(result.status.success(), "{errors}");
}

fn optimised_ir(source: &str, extra_flags: &[&str]) -> String {
    let folder = tempfile::tempdir().unwrap();
    let output = folder.path().join("proof.ll");
    compile(source, &[OPTIMISED_IR, extra_flags].concat(), &output);
    std::fs::read_to_string(output).unwrap()
}
