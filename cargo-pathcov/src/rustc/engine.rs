//! The engine: pathcov-fuzzer and pathcov-runtime, carried as source, and built once for each
//! toolchain into the user's cache.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Mutex;

use anyhow::{Context, Result, bail, ensure};
use cargo_metadata::{Artifact, Message};
use include_dir::{Dir, DirEntry, include_dir};

use crate::cache::{self, Entry};
use crate::cargo::{self, Invocation};
use crate::files;

static SOURCES: Dir = include_dir!("$CARGO_MANIFEST_DIR/engine");

/// Cargo's files among the sources, and their real names. `cargo package` would leave out a folder
/// that holds a `Cargo.toml`.
const CARGO_FILES: [(&str, &str); 4] = [
    ("fuzzer.toml", "Cargo.toml"),
    ("runtime.toml", "runtime/Cargo.toml"),
    ("macros.toml", "macros/Cargo.toml"),
    ("lock.toml", "Cargo.lock"),
];

/// These come after the flags of a profile, so the user's configuration has no say in them. The
/// metadata keeps the engine's dependencies apart from the user's, and LTO needs bitcode.
const FLAGS: &[&str] = &[
    "-Cmetadata=pathcov",
    "--cap-lints=allow",
    "-Cembed-bitcode=yes",
    "-Clinker-plugin-lto=no",
    "-Cpanic=unwind",
    "-Copt-level=3",
    // The loop of mutate, call and judge crosses many modules, which one unit inlines across.
    "-Ccodegen-units=1",
    "-Cdebuginfo=0",
    "-Cdebug-assertions=no",
    "-Coverflow-checks=no",
];

/// The libraries' names and hashes, written last, so that a build that was cut short is not used.
const CONTENTS: &str = "contents";

/// Gives `rustc` the flags with which its crate finds the engine for `invocation`, as `__pathcov`
/// and `__pathcov_macros`. `libraries` is the folder of the crate's own output.
pub fn link(invocation: &Invocation, libraries: &Path, rustc: &mut Invocation) -> Result<()> {
    for file in install(invocation, libraries)? {
        let stem = file.file_stem().unwrap_or_default().to_string_lossy();
        let name = stem["lib".len()..].split('-').next().unwrap_or_default();
        rustc.push("--extern", format!("{name}={}", file.display()));
    }
    rustc.push("-L", format!("dependency={}", libraries.display()));
    Ok(())
}

/// Puts the engine in `destination`, and gives the files of its macros and of its library: the code,
/// and the metadata, which cargo may keep apart.
///
/// There rustc also finds it for whatever links an instrumented crate, such as a doctest.
fn install(invocation: &Invocation, destination: &Path) -> Result<Vec<PathBuf>> {
    static INSTALLED: Mutex<BTreeMap<PathBuf, Vec<PathBuf>>> = Mutex::new(BTreeMap::new());
    let mut installed = INSTALLED.lock().expect("no panic while installing");
    if let Some(engine) = installed.get(destination) {
        return Ok(engine.clone());
    }
    let toolchain = invocation.toolchain()?;
    let triple = invocation.triple_under(&toolchain)?;
    let hash = cache::hash_of(&(&toolchain, triple, flags(), sources_hash()));
    let folder = cache_folder()
        .unwrap_or(destination.with_file_name("engine"))
        .join(&hash);
    let read_or_build = || {
        let _lock = files::lock(&folder)?;
        let built = read(&folder).map_or_else(|| build(invocation, triple, &folder, &hash), Ok);
        built.map_err(|error| too_old(&toolchain).unwrap_or(error))
    };
    // Reading checks what it finds, so it need not wait for the lock.
    let libraries = read(&folder).map_or_else(read_or_build, Ok)?;
    for (name, bytes) in &libraries {
        let path = destination.join(name);
        if std::fs::read(&path).ok().as_ref() != Some(bytes) {
            files::write_unsynced(&path, bytes)?;
        }
    }
    let engine = libraries
        .keys()
        .filter(|it| it.starts_with("lib__pathcov-") || it.starts_with("lib__pathcov_macros-"));
    let engine: Vec<_> = engine.map(|name| destination.join(name)).collect();
    ensure!(!engine.is_empty(), "the engine was not built");
    installed.insert(destination.into(), engine.clone());
    Ok(engine)
}

/// For `CARGO_ENCODED_RUSTFLAGS`.
fn flags() -> String {
    let portable = crate::os::is_portable().then_some(&"--cfg=pathcov_portable");
    itertools::join(FLAGS.iter().chain(portable), "\x1f")
}

/// `None` where it cannot be made, as in a container whose user has no home.
pub fn cache_folder() -> Option<PathBuf> {
    let chosen = std::env::var_os("PATHCOV_CACHE_DIR").map(PathBuf::from);
    let folder =
        std::path::absolute(chosen.or_else(|| Some(dirs::cache_dir()?.join("pathcov")))?).ok()?;
    std::fs::create_dir_all(&folder).ok().map(|()| folder)
}

/// The error to give if `rustc -vV` printed `toolchain` and that is older than the engine needs.
fn too_old(toolchain: &str) -> Option<anyhow::Error> {
    let minor = |version: &str| version.split('.').nth(1)?.parse::<u32>().ok();
    let (release, needed) = (toolchain.split(' ').nth(1)?, pathcov_fuzzer::OLDEST_RUST);
    (minor(release)? < minor(needed)?).then(|| {
        crate::failure::usage!(
            "this workspace builds with Rust {release}, and pathcov needs {needed} or later; \
             try `cargo +stable pathcov`"
        )
    })
}

fn sources_hash() -> String {
    let mut hasher = blake3::Hasher::new();
    let mut pending: Vec<&DirEntry> = SOURCES.entries().iter().collect();
    while let Some(entry) = pending.pop() {
        hasher.update(entry.as_file().map_or(&[], |file| file.contents()));
        pending.extend(entry.children());
    }
    hasher.finalize().to_string()
}

/// The contents of each library, by its file name.
type Libraries = BTreeMap<String, Vec<u8>>;

/// The built libraries, if all are there and undamaged.
fn read(folder: &Path) -> Option<Libraries> {
    let hashes: BTreeMap<String, String> = Entry(folder.join(CONTENTS)).load()?;
    let intact = |(name, hash): (String, String)| {
        let bytes = std::fs::read(folder.join(&name)).ok()?;
        (blake3::hash(&bytes).to_string() == hash).then_some((name, bytes))
    };
    hashes.into_iter().map(intact).collect()
}

fn build(invocation: &Invocation, triple: &str, folder: &Path, hash: &str) -> Result<Libraries> {
    crate::progress::status("Building", "pathcov's engine, once for this toolchain");
    let package = folder.join("package");
    let built = unpack(&package, hash).and_then(|()| compile(invocation, triple, &package));
    // After a failure too, which may be for lack of space.
    let _ = std::fs::remove_dir_all(&package);
    let libraries = built.context("could not build pathcov's engine")?;
    let mut hashes = BTreeMap::new();
    for (name, bytes) in &libraries {
        fs_err::write(folder.join(name), bytes)?;
        hashes.insert(name, blake3::hash(bytes).to_string());
    }
    Entry(folder.join(CONTENTS)).store(&hashes)?;
    Ok(libraries)
}

fn unpack(package: &Path, hash: &str) -> Result<()> {
    files::empty_folder(package)?;
    (SOURCES.extract(package))
        .with_context(|| format!("could not write to {}", package.display()))?;
    for (carried, name) in CARGO_FILES {
        // The version goes into the library's file name, which keeps two engines apart.
        let text = fs_err::read_to_string(package.join(carried))?;
        let versioned = text.replace("\"0.0.0\"", &format!("\"0.0.0-h{hash}\""));
        fs_err::write(package.join(name), versioned)?;
    }
    Ok(())
}

/// With the target named, neither a `build.target` of the user's nor a build script is in the way.
fn compile(invocation: &Invocation, triple: &str, package: &Path) -> Result<Libraries> {
    let output = cargo_for(invocation, package)
        .args([
            "build",
            "--release",
            "--message-format=json-render-diagnostics",
        ])
        .arg(format!("--target={triple}"))
        .args(fetch(invocation, package))
        .output()
        .context("could not run cargo")?;
    if !output.status.success() {
        bail!("cargo says:\n{}", String::from_utf8_lossy(&output.stderr));
    }
    let mut libraries = Libraries::new();
    for message in Message::parse_stream(&*output.stdout) {
        if let Message::CompilerArtifact(artifact) = message? {
            libraries.extend(files_of(&artifact)?);
        }
    }
    Ok(libraries)
}

/// None if `artifact` is no library. Only the name of its metadata is sure to have cargo's hash.
fn files_of(artifact: &Artifact) -> Result<Libraries> {
    let file = |ending| (artifact.filenames.iter()).find(|it| it.extension() == Some(ending));
    if let Some(macros) = file(std::env::consts::DLL_EXTENSION) {
        let name = macros.file_name().unwrap_or_default();
        return Ok([(name.into(), fs_err::read(macros)?)].into());
    }
    let stem = file("rmeta").and_then(|it| it.file_stem());
    let mut files = Libraries::new();
    for ending in ["rlib", "rmeta"] {
        if let Some((stem, file)) = stem.zip(file(ending)) {
            files.insert(format!("{stem}.{ending}"), fs_err::read(file)?);
        }
    }
    Ok(files)
}

/// Gets the engine's dependencies, and gives the flags with which its build finds them.
fn fetch(invocation: &Invocation, package: &Path) -> Vec<String> {
    let succeeds = |cargo: &mut Command| cargo.output().is_ok_and(|it| it.status.success());
    // Installing pathcov fetched these very versions, so the network is seldom needed.
    if succeeds(cargo_for(invocation, package).args(["fetch", "--offline"])) {
        return vec!["--offline".into()];
    }
    // The project's own configuration may name a mirror of the registry. It is heeded only here,
    // since its profiles and its target must not shape an engine that all projects share.
    let copies = package.join("vendor");
    let mut vendor = cargo_for(invocation, &invocation.directory);
    vendor.args(["vendor", "--respect-source-config", "--manifest-path"]);
    if succeeds(vendor.arg(package.join("Cargo.toml")).arg(&copies)) {
        return vec![
            "--config=source.crates-io.replace-with='pathcov'".into(),
            cargo::config_flag("source.pathcov.directory", &copies),
        ];
    }
    Vec::new()
}

/// cargo in `folder`, with the toolchain of `invocation` and none of the user's build settings.
fn cargo_for(invocation: &Invocation, folder: &Path) -> Command {
    let mut cargo = cargo::program();
    for (name, _) in std::env::vars_os() {
        let text = name.to_string_lossy();
        if text.starts_with("CARGO_PROFILE_") || text.starts_with("CARGO_BUILD_") {
            cargo.env_remove(&name);
        }
    }
    if let Some(toolchain) = invocation.variable("RUSTUP_TOOLCHAIN") {
        cargo.env("RUSTUP_TOOLCHAIN", toolchain);
    }
    cargo
        .current_dir(folder)
        .arg("--locked")
        .stdin(Stdio::null());
    cargo.env("RUSTC", &invocation.rustc).envs([
        ("RUSTC_WRAPPER", ""),
        ("RUSTC_WORKSPACE_WRAPPER", ""),
        ("CARGO_ENCODED_RUSTFLAGS", &flags()),
        ("CARGO_PROFILE_RELEASE_LTO", "false"),
        ("CARGO_INCREMENTAL", "0"),
        ("CARGO_TARGET_DIR", "target"),
        ("CARGO_BUILD_BUILD_DIR", "target"),
    ]);
    cargo
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_engine_locks_the_versions_that_installing_fetches() {
        let workspace = include_str!("../../../Cargo.lock");
        let checksums: Vec<_> = include_str!("../../engine/lock.toml")
            .lines()
            .filter(|line| line.starts_with("checksum"))
            .collect();
        assert_eq!(checksums.len(), 3);
        assert!(
            checksums
                .iter()
                .all(|checksum| workspace.contains(checksum))
        );
    }
}
