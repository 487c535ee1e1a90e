//! Has rustc confirm that a function's bounds are just those that its stand-ins were chosen for.
//!
//! Bounds are read from syntax, which can miss one or mistake a name. A stand-in might still meet the
//! true bound through a blanket impl, whose code the proof would then take for that of every type. So
//! each of the two sets of bounds must imply the other.

use itertools::Itertools;
use pathcov_flow::names::escaped;

use super::stand_in;
use crate::Instance;
use crate::index::Index;
use crate::paths::PathShortener;
use crate::types::printer::TypePrinter;
use crate::types::signature::Signature;
use crate::types::{Head, Substitution, Ty};

/// Starts the name of each parameter of the checks, which rustc's errors then have.
pub const GENERAL_PARAMETER: &str = "__Pathcov";

/// Stands for every lifetime. So a `'static` bound fails the check, as it must: through `Any`, such a
/// parameter can be taken for a concrete type, whose size a stand-in does not have.
const LIFETIME: &str = "'pathcov";

/// The bounds as they were read, on parameters of their own.
#[derive(Clone, Debug)]
pub struct Generality {
    /// Each with the user's name for it, or `_`.
    parameters: Vec<(String, String)>,
    predicates: Vec<String>,
    /// The name and the type of each argument that holds an `impl Trait`.
    unnamed: Vec<(String, String)>,
    /// The user's function for those parameters.
    pub instance: Instance,
}

impl Index<'_> {
    pub(super) fn generality(&self, signature: &Signature) -> Option<Generality> {
        let (mut renaming, mut parameters) = (Substitution::new(), Vec::new());
        let named = |text: String| Ty::new(Head::External(text), []);
        let is_projection = |bound: &Ty| matches!(bound.head, Head::Projection(_));
        let (projections, goals): (Vec<_>, Vec<_>) =
            (signature.goals.iter()).partition(|it| is_projection(&it.bound));
        let is_projected = |param: &Ty| projections.iter().any(|it| it.bound.contains(param));
        for param in stand_in::params(signature).filter(|it| !is_projected(it)) {
            let (name, own) = (
                name_of(param)?,
                format!("{GENERAL_PARAMETER}{}", renaming.len()),
            );
            let users = if name.contains('#') {
                "_".into()
            } else {
                escaped(&name)
            };
            renaming.insert(name, named(own.clone()));
            parameters.push((own, users));
        }
        let shortener = PathShortener::for_mirror();
        let printer = TypePrinter::new(&self.names, signature.module).with_lifetime(LIFETIME);
        for goal in projections {
            let (associated, param) = goal.bound.bindings().next()?;
            let owner = printer.ty(&goal.ty.substitute(&renaming))?;
            renaming.insert(name_of(param)?, named(format!("{owner}::{associated}")));
        }
        let known = goals.iter().filter(|it| it.ty.is_generic());
        let spell = |ty: &Ty| Some(shortener.apply(&printer.ty(&ty.substitute(&renaming))?));
        let predicates = known
            .map(|it| Some(format!("{}: {}", spell(&it.ty)?, spell(&it.bound)?)))
            .collect::<Option<_>>()?;
        let is_unnamed = |ty: &Ty| name_of(ty).is_some_and(|it| it.starts_with("impl "));
        let unnamed = (signature
            .inputs
            .iter()
            .filter(|it| it.ty.parts().any(is_unnamed)))
        .map(|it| Some((escaped(&it.name), spell(&it.ty)?)))
        .collect::<Option<_>>()?;
        let mut general = signature.clone();
        let inputs = general.inputs.iter_mut().map(|it| &mut it.ty);
        let types = inputs.chain(&mut general.own_params);
        for ty in types.chain(&mut general.self_ty).chain(&mut general.bound) {
            *ty = ty.substitute(&renaming);
        }
        Some(Generality {
            parameters,
            predicates,
            instance: self.spell_instance(&general)?,
            unnamed,
        })
    }
}

fn name_of(param: &Ty) -> Option<String> {
    match &param.head {
        Head::Param(name) => Some(name.clone()),
        _ => None,
    }
}

impl Generality {
    /// An item that compiles only if these bounds imply those of the function that `path` names.
    pub fn sufficiency(&self, path: &str) -> String {
        let runtime = pathcov_flow::RUNTIME;
        let arguments = self.instance.parameters.iter();
        let mut arguments = arguments.map(|it| format!("{runtime}::proof::any::<{it}>()"));
        let body = format!("let _ = unsafe {{ {path}({}) }};", arguments.join(", "));
        format!("const _: () = {{ {} }};", self.function("", &body))
    }

    /// Statements for the start of the function's body, which compile only if its bounds imply these.
    /// They are unreachable and have no turbofish on the call, so that lifetimes are not checked.
    pub fn necessity(&self) -> String {
        let marker = format!("{}::input::std::marker::PhantomData", pathcov_flow::RUNTIME);
        let named = (self.parameters.iter()).map(|(own, users)| {
            (
                format!("_: {marker}<{own}>"),
                format!("{marker}::<{users}>"),
            )
        });
        let unnamed =
            (self.unnamed.iter()).map(|(name, ty)| (format!("_: &{ty}"), format!("&{name}")));
        let (inputs, arguments): (Vec<_>, Vec<_>) = named.chain(unnamed).unzip();
        let function = self.function(&inputs.join(", "), "");
        format!(
            "loop {{}} {function} __pathcov_general({});",
            arguments.join(", ")
        )
    }

    fn function(&self, inputs: &str, body: &str) -> String {
        let parameters = self.parameters.iter();
        format!(
            "fn __pathcov_general<{LIFETIME}, {}>({inputs}) where {} {{ {body} }}",
            (parameters.map(|it| format!("{}: {LIFETIME} + ?Sized", it.0))).format(", "),
            self.predicates.iter().format(", "),
        )
    }
}
