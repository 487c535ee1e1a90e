//! Compiles a build again, with edits and with other outputs.

use std::path::Path;
use std::process::Output;

use anyhow::Result;
use pathcov_drivers::test_cfg::Options;
use pathcov_flow::edit::{Edit, Layer};
use pathcov_flow::source::FileId;

use super::CrateBuild;
use crate::cargo::Invocation;
use crate::cargo::wrapper_config::MODE_VARIABLE;
use crate::rustc::mirror::Mirror;
use crate::rustc::{Diagnostic, compile};

/// The flags that say what to make, and how. Those that say what the code means are kept.
const REPLACED: &[&str] = &[
    "--crate-type",
    "--test",
    "--emit",
    "--out-dir",
    "--json",
    "--diagnostic-width",
    "-O",
    "-g",
    "-C codegen-units",
    "-C debuginfo",
    "-C embed-bitcode",
    "-C extra-filename",
    "-C incremental",
    "-C instrument-coverage",
    "-C link-dead-code",
    "-C linker-plugin-lto",
    "-C lto",
    "-C opt-level",
    "-C prefer-dynamic",
    "-C split-debuginfo",
    "-C strip",
];

impl CrateBuild {
    /// Compiles the crate with `edits`, lints off and the engine as `crate::__pathcov`.
    ///
    /// The crate's own `cfg`, dependencies, debug assertions and overflow checks are kept. Its
    /// crate type, `--test`, output, opt-level, debug info, incremental, codegen-unit, LTO and
    /// link-dead-code flags are dropped: `flags` says those. `name` keeps mirrors apart.
    pub fn compile(
        &self,
        name: &str,
        edits: &[(FileId, Edit)],
        flags: &[&str],
        output: &Path,
    ) -> Result<Result<(), Vec<Diagnostic>>> {
        Ok(self
            .compile_verbosely(name, edits, flags, output)?
            .map(drop))
    }

    /// As [`Self::compile`], and gives what rustc printed.
    pub fn compile_verbosely(
        &self,
        name: &str,
        edits: &[(FileId, Edit)],
        flags: &[&str],
        output: &Path,
    ) -> Result<Result<Output, Vec<Diagnostic>>> {
        self.compile_by(&self.invocation(output), name, edits, flags)
    }

    /// Compiles the crate's unit tests with `edits`, and with these `cfg` options in place of its own.
    pub fn compile_tests_under(
        &self,
        options: &Options,
        edits: &[(FileId, Edit)],
        output: &Path,
    ) -> Result<Result<(), Vec<Diagnostic>>> {
        const ASSERTS: &str = "debug_assertions";
        let (own, mut invocation) = (
            Options::parse(&self.compilation.cfg),
            self.invocation(output),
        );
        let dropped = &own.0 - &options.0;
        (invocation.flags).retain(|(flag, value)| {
            flag != "--cfg" || value.iter().all(|it| !dropped.contains(it))
        });
        for added in options.0.difference(&own.0).filter(|it| *it != ASSERTS) {
            invocation.push("--cfg", added);
        }
        invocation.push(
            "-C",
            format!("debug-assertions={}", options.0.contains(ASSERTS)),
        );
        Ok(self
            .compile_by(&invocation, "added", edits, &["--test"])?
            .map(drop))
    }

    fn compile_by(
        &self,
        invocation: &Invocation,
        name: &str,
        edits: &[(FileId, Edit)],
        flags: &[&str],
    ) -> Result<Result<Output, Vec<Diagnostic>>> {
        let libraries = self.compilation.invocation.out_dir();
        compile::compile(invocation, &libraries, &self.mirror(name, edits)?, flags)
    }

    /// The errors and warnings of the crate's unit tests with `edits`, under the crate's own lints.
    pub fn lint(&self, edits: &[(FileId, Edit)]) -> Result<Vec<Diagnostic>> {
        let mut invocation = self.invocation(&self.cache.folder.join("linted"));
        invocation.flags.push(("--test".into(), None));
        let mirror = self.mirror("lint", edits)?;
        compile::lint(&invocation, &self.compilation.invocation.out_dir(), &mirror)
    }

    fn invocation(&self, output: &Path) -> Invocation {
        let mut invocation = self.compilation.invocation.without(REPLACED);
        // cargo hands a library only its dependencies' metadata, which cannot be linked. The code may
        // be in a file that has no metadata, so rustc needs both.
        let externs = self.compilation.invocation.values("--extern");
        for library in externs.filter_map(|value| value.strip_suffix(".rmeta")) {
            invocation.push("--extern", format!("{library}.rlib"));
        }
        // Unless they are stated, debug assertions and overflow checks follow the opt-level.
        let asserts = self.compilation.has_debug_assertions();
        invocation.push("-C", format!("debug-assertions={asserts}"));
        if self.compilation.is_test() {
            invocation.push("--cfg", "test");
        }
        // With the feature `probes`, the attribute would put its own in the way of a proof.
        let mode = (MODE_VARIABLE.into(), "false".into());
        invocation.environment.push(mode);
        invocation.push("-o", output.to_string_lossy());
        invocation
    }

    fn mirror(&self, name: &str, edits: &[(FileId, Edit)]) -> Result<Mirror<'_>> {
        let edits = [edits, &self.macro_exports()].concat();
        let name = format!("{}-{name}", self.compilation.invocation.stem());
        Mirror::create(self.mirrors.join(name), &self.krate, &edits)
    }

    /// Takes off the attributes that only a crate of procedural macros may have.
    fn macro_exports(&self) -> Vec<(FileId, Edit)> {
        let mut edits = Vec::new();
        for function in &self.krate.functions {
            let remove = |bytes| (function.file, Edit::replace(bytes, Layer::Item, ""));
            edits.extend(function.proc_macro_attributes().map(remove));
        }
        edits
    }
}
