//! Fills in a function's generics: for a call, with any types that fit; for a proof, only with
//! types that stand for all of them, or that the user has named.

mod edge_cases;
mod generality;
mod stand_in;

use itertools::Itertools;
use pathcov_flow::lower::Refusal;
use pathcov_flow::names::name;
use pathcov_flow::source::FunctionId;

use crate::Instance;
use crate::index::{Callable, Index};
use crate::paths::PathShortener;
use crate::tokens;
use crate::types::from_syntax::Scope;
use crate::types::printer::TypePrinter;
use crate::types::signature::Signature;
use crate::types::{Head, Ty};
pub use edge_cases::Special;
pub use generality::{GENERAL_PARAMETER, Generality};

const VIA: &str = "write a function that takes plain arguments and calls it, and add `#[pathcov(via = that_function)]`";

/// What to do about a function that cannot be called.
pub fn remedy(is_generic: bool) -> String {
    if is_generic {
        format!("name its types with `#[pathcov(types(T = …))]`, or {VIA}")
    } else {
        VIA.to_owned()
    }
}

impl Index<'_> {
    fn check_is_function(&self, id: FunctionId) -> Result<(), Refusal> {
        match self.callable(id).function.is_initialiser {
            true => Err(Refusal {
                reason: "it is in an initialiser, which cannot be called".into(),
                remedy: "move its body into a function, and call that here".into(),
            }),
            false => Ok(()),
        }
    }

    /// At least one instance that safe code can call.
    pub fn callable_instances(&self, function: FunctionId) -> Result<Vec<Signature>, Refusal> {
        self.check_is_function(function)?;
        let signature = self.signature(function);
        if signature.is_unsafe {
            let reason =
                "it is `unsafe`, and no safe function that calls it can be called".to_owned();
            return Err(Refusal {
                reason,
                remedy: remedy(false),
            });
        }
        let named = self.named_types(function)?;
        let mut instances = self.instances(signature, &named);
        if instances.is_empty() && (!named.is_empty() || signature.params.is_empty()) {
            // The user and rustc know of more impls than syntax shows.
            let open = signature.goals.iter().filter(|goal| {
                goal.ty.is_generic() && named.iter().all(|(param, _)| !goal.ty.contains(param))
            });
            instances = self.instances_within(signature, &named, &open.cloned().collect_vec());
        }
        if instances.is_empty() {
            let describe = |ty| TypePrinter::describe(&self.names, ty);
            let bounds = signature.goals.iter().filter(|goal| {
                !matches!(goal.bound.head, Head::Const(_) | Head::Projection(_))
                    && goal.bound.std_name() != "Sized"
            });
            let bounds = bounds
                .map(|goal| format!("{}: {}", describe(&goal.ty), describe(&goal.bound)))
                .join(", ");
            return Err(Refusal {
                reason: format!("no types were found that meet `{bounds}`"),
                remedy: remedy(true),
            });
        }
        Ok(instances)
    }

    pub fn proof_instance(&self, id: FunctionId) -> Result<Instance, Refusal> {
        let Callable {
            function,
            signature,
            ..
        } = self.callable(id);
        self.check_is_function(id)?;
        let named = self.named_types(id)?;
        let instances = match signature.open_param(named.iter().map(|(param, _)| param)) {
            Some(open) if !named.is_empty() => return Err(self.generic_refusal(open)),
            Some(open) => {
                // The user can name no associated type.
                let nameable = |param| signature.params.iter().find(|&it| it == param);
                let stand_ins = stand_in::stand_ins(signature)
                    .map_err(|param| self.generic_refusal(nameable(param).unwrap_or(open)))?;
                self.instances_within(signature, &stand_ins, &[])
            }
            None if signature.params.is_empty() => vec![signature.clone()],
            None => self
                .instances(signature, &named)
                .into_iter()
                .chain(self.instances_within(signature, &named, &[]))
                .collect(),
        };
        let given = function
            .options
            .types
            .iter()
            .map(|(name, ty)| format!("{name} = {}", tokens::source(ty)))
            .join(", ");
        let has_stand_ins = named.is_empty() && !signature.params.is_empty();
        let only_for = (!named.is_empty()).then_some(given);
        instances
            .first()
            .and_then(|instance| self.spell_instance(instance))
            .and_then(|instance| {
                let generality = match has_stand_ins {
                    true => Some(Box::new(self.generality(signature)?)),
                    false => None,
                };
                Some(Instance {
                    only_for,
                    has_stand_ins,
                    generality,
                    ..instance
                })
            })
            .ok_or_else(|| Refusal {
                reason: "a type in its signature cannot be named".to_owned(),
                remedy: "give the type an alias, and use that in the signature".to_owned(),
            })
    }

    fn generic_refusal(&self, open: &Ty) -> Refusal {
        let open = TypePrinter::describe(&self.names, open);
        Refusal {
            reason: format!("it is generic over `{open}`, and a proof for one type says nothing of another"),
            remedy: match open.as_str() {
                "impl Trait" => "give the `impl Trait` a name, as in `T: Trait`, and add `#[pathcov(types(T = …))]`".to_owned(),
                _ => format!("name the type to measure with `#[pathcov(types({open} = …))]`"),
            },
        }
    }

    fn spell_instance(&self, instance: &Signature) -> Option<Instance> {
        let shortener = PathShortener::for_mirror();
        let printer = TypePrinter::new(&self.names, instance.module);
        let spell = |ty: &Ty| Some(shortener.apply(&printer.ty(ty)?));
        let spell_optional =
            |ty: &Option<Ty>| ty.as_ref().map_or(Some(None), |ty| spell(ty).map(Some));
        Some(Instance {
            self_type: spell_optional(&instance.self_ty)?,
            trait_path: spell_optional(&instance.bound)?,
            type_arguments: instance
                .own_params
                .iter()
                .map(spell)
                .collect::<Option<_>>()?,
            parameters: instance
                .inputs
                .iter()
                .map(|input| spell(&input.ty).unwrap_or_else(|| "_".to_owned()))
                .collect(),
            only_for: None,
            has_stand_ins: false,
            generality: None,
        })
    }

    /// The function's parameters that `types(…)` names, and their types. An `impl` or module may
    /// give names that only some of its functions have.
    fn named_types(&self, function: FunctionId) -> Result<Vec<(Ty, Ty)>, Refusal> {
        let Callable {
            function,
            signature,
            ..
        } = self.callable(function);
        let scope = Scope::new(&self.names, Some(signature.module));
        let named = function
            .options
            .types
            .iter()
            .map(|(param, argument)| (Ty::param(name(param)), argument));
        named
            .filter(|(param, _)| signature.params.contains(param))
            .map(|(param, argument)| {
                let ty = scope.argument(argument).ok_or_else(|| Refusal {
                    reason: format!(
                        "`{}` in `types(…)` is neither a type nor a constant",
                        tokens::source(argument)
                    ),
                    remedy: "write `types(T = u8)`".to_owned(),
                })?;
                Ok((param, ty))
            })
            .collect()
    }
}
