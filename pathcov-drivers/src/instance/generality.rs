//! Has rustc confirm that a function's bounds are only those that its stand-ins were chosen for.
//!
//! Bounds are read from syntax, which can miss one or mistake its trait. A stand-in might still meet
//! it through a blanket impl, whose code the proof would then take for that of every type.

use itertools::Itertools;

use super::stand_in;
use crate::Instance;
use crate::index::Index;
use crate::paths::PathShortener;
use crate::types::printer::TypePrinter;
use crate::types::signature::Signature;
use crate::types::{Head, Substitution, Ty};

/// A function that is generic under the known bounds alone, and so can call only one that has no more.
#[derive(Clone, Debug)]
pub struct Generality {
    /// Its parameters, and the predicates of its `where` clause.
    pub parameters: Vec<String>,
    pub predicates: Vec<String>,
    /// The user's function for those parameters.
    pub instance: Instance,
    /// The paths of the traits in the predicates.
    pub traits: Vec<String>,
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
            let own = parameters.push_mut(format!("__Pathcov{}", renaming.len()));
            renaming.insert(name_of(param)?, named(own.clone()));
        }
        let shortener = PathShortener::for_mirror();
        let printer = TypePrinter::new(&self.names, signature.module).with_lifetime("'static");
        for goal in projections {
            let (associated, param) = goal.bound.bindings().next()?;
            let owner = printer.ty(&goal.ty.substitute(&renaming))?;
            renaming.insert(name_of(param)?, named(format!("{owner}::{associated}")));
        }
        let known = goals.iter().filter(|it| it.ty.is_generic());
        let spell = |ty: &Ty| Some(shortener.apply(&printer.ty(&ty.substitute(&renaming))?));
        let predicates = (known.clone())
            .map(|it| Some(format!("{}: {}", spell(&it.ty)?, spell(&it.bound)?)))
            .collect::<Option<_>>()?;
        let traits = known.filter_map(|it| Some(shortener.apply(&printer.name(&it.bound)?)));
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
            traits: traits.unique().collect(),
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
    /// Items that compile only if the bounds were read rightly. `path` names the user's function.
    pub fn items(&self, path: &str) -> String {
        let runtime = pathcov_flow::RUNTIME;
        let parameters = self.parameters.iter().map(|it| format!("{it}: 'static"));
        let arguments = self.instance.parameters.iter();
        let arguments = arguments.map(|it| format!("{runtime}::proof::any::<{it}>()"));
        // Two globs make a name ambiguous unless both mean one item, whatever macro declared it.
        let names = self.traits.iter().enumerate().map(|(number, path)| {
            let name = path.rsplit("::").next().unwrap_or_default();
            format!(
                "mod __pathcov_{number} {{ mod own {{ pub use {path}; }} \
                 use super::*; use self::own::*; use self::{name} as _; }}"
            )
        });
        format!(
            "const _: () = {{ fn __pathcov_general<{}>() where {} {{ let _ = unsafe {{ {path}({}) }}; }} {} }};",
            parameters.format(", "),
            self.predicates.iter().format(", "),
            arguments.format(", "),
            names.format(" "),
        )
    }
}
