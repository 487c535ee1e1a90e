//! Every precondition of a proof, each with its argument.
//!
//! The optimiser may pick any one behaviour that Rust allows, and it knows only the program in
//! front of it. A proof has to hold for all behaviours, all callers and all types. So between rustc
//! and the optimiser, [`enforce`] replaces what the build cannot vouch for by calls of unknown
//! functions. An unknown function can do what the real code does, among other things, so whatever
//! is proved with it holds without it. A rule that errs on this side loses a proof and no more.
//!
//! | Precondition | Argument |
//! | --- | --- |
//! | Floats have no more precision, NaN bits or signs of zero than Rust promises | [`floats`] |
//! | No address is known, nor whether two are equal | [`addresses`] |
//! | rustc has chosen no NaN, and no address is read as data | [`representation`] |
//! | Statics, the allocator, C's library and source locations are not the build's own | [`environment`] |
//! | A stand-in behaves as any type may | [`parametricity`], [`mir`], [`sizes`] |
//! | A copy of a function means what the function does | [`copy_safety`] |
//! | The probed body is compiled for every use | [`expose_bodies`] |
//! | Generic MIR is read as it holds for every type | [`erased`](super::erased) |
//! | The toolchain does what these rules expect of it | [`canary`] |
//!
//! The rest are met where the probed text is written, or where a proof is used:
//!
//! | Precondition | Argument | Where |
//! | --- | --- | --- |
//! | The code is the code that is tested | The build replays cargo's command, and under `test` a proof must hold with and without `cfg(test)` | `rustc`, `pipeline::proving` |
//! | All arguments are considered | The function's address is kept in a `#[used]` static; a future is polled and may be dropped at each wait | `pathcov_drivers::proof` |
//! | A stand-in meets no bound through a blanket impl | The bounds that were read and the function's own must imply each other | `pathcov_drivers::instance::generality` |
//! | Two references may overlap as any type's layout lets them | With stand-ins, a write at an unknown distance makes a read any value | `pathcov_solver::Layout` |
//! | Probes move no `column!()` | Nothing that is added may stand before a macro call on its line, but for std's | `pathcov_drivers::proof` |
//! | Every whole path is checked | Sums are checked as the frame drops, and unwinding is always on | `pathcov::proof` |
//! | No claim is assumed | Markers return, and `requires` only gates them | `pathcov::proof` |
//! | A marker is missing for a reason | A control marker beside it must survive | `obligation` |
//! | A sum does not wrap to zero | Coefficients are at most 2^20 | `relations::conjectures` |
//! | What is assumed of std is true of it | Each law has its argument and a property test, and each toolchain's layouts are checked | `contracts` |
//! | No run says otherwise | A run withdraws a proof, and an outcome that a run took is never dead | `relations::dead_code` |

mod addresses;
pub mod canary;
mod copy_safety;
mod environment;
mod floats;
mod mir;
pub mod mir_text;
mod parametricity;
mod representation;
mod sizes;

use std::collections::{BTreeSet, HashMap};

use serde::{Deserialize, Serialize};

use super::ir::{Module, globals_in};
use super::symbol::Symbol;
pub use representation::{SURVEY_FLAGS, Survey};

/// What rustc must be told, for the IR to show all that the rules look for.
pub const RUSTC_FLAGS: &[&str] = &[
    // Unlike an rlib, it has only what the kept addresses reach compiled. Nothing is linked.
    "--crate-type=cdylib",
    "-Ccodegen-units=1",
    // The attributes and instances of an optimised build, but no pass of LLVM yet.
    "-Copt-level=3",
    "-Cno-prepopulate-passes",
    // Each symbol names the instance's type arguments.
    "-Csymbol-mangling-version=v0",
    // A written `panic!` ends a whole path, which is checked as the frame unwinds.
    "-Cpanic=unwind",
];

/// The flag that keeps rustc from inlining MIR, so that each function's code is under its own
/// symbol. No other stable flag does so in an optimised build.
pub fn no_inlining_flag(scratch: &std::path::Path) -> String {
    format!("-Cincremental={}", scratch.join("incremental").display())
}

/// What rustc made of a crate, and what else the rules need to know of it.
pub struct Compiled<'a> {
    pub crate_name: &'a str,
    /// Unoptimised.
    pub ir: &'a str,
    /// Optimised. Empty unless an obligation has stand-ins, or the survey needs it.
    pub mir: &'a str,
    pub survey: &'a Survey,
}

/// The body that one obligation probes.
pub struct ProbedBody {
    /// The symbol that it calls on entry.
    pub marker: String,
    /// The name of the user's function that it is, or is in.
    pub function: String,
    pub has_stand_ins: bool,
    /// Code that is not in the build may run it in ways that the build does not.
    pub escapes: bool,
    /// If it is in a copy: the statics that keep the original, and a copy without probes.
    pub copy_check: Option<[String; 2]>,
}

/// Why an obligation can have no result in this build.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Violation {
    /// A copy of the function compiles to other code than the function.
    CopyDiffers,
    /// The body may tell one type from another, in this way.
    NotParametric(String),
    /// It may look at bits that Rust leaves unspecified, in this way.
    Unspecified(String),
}

/// IR that is safe to optimise, and for each of `bodies` the precondition that it fails, if any.
pub fn enforce(compiled: &Compiled, bodies: &[ProbedBody]) -> (String, Vec<Option<Violation>>) {
    let mut module = Module::parse(compiled.ir);
    let are_copies_safe = copy_safety::check(&mut module, bodies);
    let holders = expose_bodies(&mut module, bodies);
    let unspecified = representation::doubts(compiled);
    let mut hidden = parametricity::enforce(&mut module, compiled);
    hidden.extend(representation::enforce(
        &mut module,
        compiled.crate_name,
        &unspecified,
    ));
    export_closures_given_to(&mut module, &holders, &hidden);
    environment::enforce(&mut module);
    addresses::enforce(&mut module);
    parametricity::forget_extents(&mut module);
    floats::enforce(&mut module);

    let violation = |((body, holders), is_copy_safe): ((&ProbedBody, Vec<&str>), bool)| {
        if let Some(how) = unspecified.get(&*body.function) {
            return Some(Violation::Unspecified(how.to_string()));
        }
        if !is_copy_safe {
            return Some(Violation::CopyDiffers);
        }
        let mut doubts = holders.iter().filter_map(|holder| {
            let is_unseen = body.has_stand_ins && !parametricity::has_stand_in(Symbol::new(holder));
            let unseen = is_unseen.then(|| "its symbol does not show its types".to_owned());
            hidden.get(holder).cloned().or(unseen)
        });
        doubts.next().map(|how| match body.has_stand_ins {
            true => Violation::NotParametric(how),
            false => Violation::Unspecified(how),
        })
    };
    let violations = bodies.iter().zip(holders).zip(are_copies_safe);
    (module.to_string(), violations.map(violation).collect())
}

/// Gives the functions that hold each of `bodies`, and exports those of a body that escapes.
///
/// A closure is otherwise proved for the calls that its parent makes. But one that is part of the
/// result can be called, cloned, dropped or polled in any order, and a method of an unknown type
/// can do the same with one that it is given. Exported, it is proved for any arguments and any
/// captured state, which covers all those uses without listing them.
fn expose_bodies<'a>(module: &mut Module<'a>, bodies: &[ProbedBody]) -> Vec<Vec<&'a str>> {
    let markers = bodies.iter().map(|body| format!("@{}", body.marker));
    let numbers: HashMap<String, usize> = markers.zip(0..).collect();
    let mut holders = vec![Vec::new(); bodies.len()];
    for function in &mut module.functions {
        let (name, mut escapes) = (function.name, false);
        function.body.retain(|line| {
            let call = line.strip_prefix("  call void ").unwrap_or_default();
            let number = globals_in(call).next().and_then(|it| numbers.get(it));
            if let Some(&number) = number {
                holders[number].push(name);
                escapes |= bodies[number].escapes;
            }
            number.is_none()
        });
        if escapes {
            function.export();
        }
    }
    holders
}

/// An instance that has lost its body has lost its calls of any closure among its type arguments.
fn export_closures_given_to(
    module: &mut Module,
    holders: &[Vec<&str>],
    hidden: &HashMap<&str, String>,
) {
    let holders: BTreeSet<&str> = holders.iter().flatten().copied().collect();
    for function in module
        .functions
        .iter_mut()
        .filter(|it| holders.contains(it.name))
    {
        let symbol = Symbol::new(function.name);
        // A symbol has other names than ASCII in Punycode.
        let parent = symbol
            .function_name()
            .filter(|name| name.is_ascii())
            .unwrap_or_default();
        if symbol.is_closure() && hidden.keys().any(|instance| instance.contains(&parent)) {
            function.export();
        }
    }
}
