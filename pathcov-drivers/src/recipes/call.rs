//! The form of a call to a function whose generics have been filled in.

use itertools::Itertools;

use super::{Form, Hole, Place, Recipes, Typing};
use crate::names::{ModuleId, spelled};
use crate::template::HELPERS;
use crate::types::signature::Signature;
use crate::types::{Head, Ty};

/// The prelude's methods that take `self` by value, and so win over a type's own `&self` methods.
const PRELUDE_METHODS: &[&str] = &["clamp", "into", "into_iter", "max", "min", "try_into"];

impl Recipes<'_> {
    /// `None` if `from` cannot name the function. In a step, `$@` stands for the receiver.
    pub fn awaited_call(
        &mut self,
        signature: &Signature,
        from: ModuleId,
        is_step: bool,
    ) -> Option<Form> {
        let mut form = self.call(signature, from, is_step)?;
        if signature.is_async {
            form.text = format!("{HELPERS}::block_on({})$?", form.text);
        }
        Some(form)
    }

    fn call(&mut self, signature: &Signature, from: ModuleId, is_step: bool) -> Option<Form> {
        let names = &self.index.names;
        let speller = self.speller(from);
        let name = spelled(&signature.name);
        let turbofish = if signature.needs_turbofish {
            speller.turbofish(&signature.own_params)
        } else {
            String::new()
        };

        let has_trait_arguments = signature
            .bound
            .as_ref()
            .is_some_and(|bound| !bound.args.is_empty());
        let inputs = signature.inputs.iter().enumerate().skip(is_step.into());
        let mut holes: Vec<Hole> = inputs
            .map(|(position, input)| {
                let is_receiver = position == 0 && signature.has_receiver;
                let is_exact = input.is_generic || is_receiver || has_trait_arguments;
                let typing = if is_exact {
                    Typing::Exact
                } else {
                    Typing::Coerced
                };
                Hole {
                    is_static: input.is_static,
                    name: input.name.clone(),
                    ..self.hole(&input.ty, from, Some(typing))
                }
            })
            .collect();
        let subject = signature
            .inputs
            .first()
            .filter(|_| is_step)
            .map(|receiver| match receiver.ty.head {
                Head::Ref => "&$@",
                Head::RefMut => "&mut $@",
                _ => "$@",
            });
        let arguments = subject
            .map(str::to_owned)
            .into_iter()
            .chain((0..holes.len()).map(|index| format!("${index}")))
            .collect_vec();
        let all = arguments.join(", ");

        let text = match (&signature.self_ty, &signature.bound) {
            (None, _) => format!("{}{turbofish}({all})", names.path(signature.item?, from)?),
            (Some(own), _) if self.reads_as_method(signature, own) => {
                let receiver = if is_step { "$@" } else { "$0" };
                if !is_step {
                    holes[0].place = Place::Receiver;
                }
                format!(
                    "{receiver}.{name}{turbofish}({})",
                    arguments[1..].join(", ")
                )
            }
            (Some(own), None) if signature.needs_self_type => {
                format!("{}::{name}{turbofish}({all})", speller.in_expression(own)?)
            }
            (Some(own), None) => format!(
                "{}::{name}{turbofish}({all})",
                speller.name(own).or_else(|| speller.in_expression(own))?
            ),
            (Some(own), Some(bound)) => match bound.std_name() {
                "FromStr" => format!("{all}.parse::<{}>()", speller.ty(own)?),
                "Default" | "From" if !self.has_own(own, &signature.name) => {
                    format!("{}::{name}({all})", speller.in_expression(own)?)
                }
                _ if signature.has_receiver && self.arguments_settle(signature, bound) => {
                    format!("{}::{name}{turbofish}({all})", speller.name(bound)?)
                }
                _ => format!(
                    "<{} as {}>::{name}{turbofish}({all})",
                    speller.ty(own)?,
                    speller.ty(bound)?
                ),
            },
        };
        let is_private = !signature.is_public(names);
        Some(Form {
            is_doubtful: true,
            is_private,
            ..Form::new(text, holes)
        })
    }

    /// Whether `receiver.name()` is sure to find this function.
    fn reads_as_method(&self, signature: &Signature, own: &Ty) -> bool {
        if !signature.has_receiver || signature.inputs[0].ty.referent() != own {
            return false;
        }
        let takes_value = signature.inputs[0].ty == *own;
        match signature.std_trait() {
            _ if signature.bound.is_none() => {
                let is_iterator_method = || {
                    is_consuming_method(&signature.name) && self.index.has_trait(own, "Iterator")
                };
                takes_value
                    || !(PRELUDE_METHODS.contains(&signature.name.as_str()) || is_iterator_method())
            }
            "Ord" | "PartialOrd" if signature.name.ends_with("cmp") => {
                matches!(own.head, Head::Item(_))
                    && !self.has_own(own, &signature.name)
                    && !self.index.has_trait(own, "Iterator")
            }
            "Iterator" | "DoubleEndedIterator" | "ExactSizeIterator" => {
                !self.has_own(own, &signature.name)
            }
            _ => false,
        }
    }

    /// Whether the types of the arguments choose the impl.
    fn arguments_settle(&self, signature: &Signature, bound: &Ty) -> bool {
        bound.args.iter().all(|argument| {
            signature
                .inputs
                .iter()
                .any(|input| input.ty.contains(argument))
        })
    }

    /// Whether `ty` has a function of this name outside any trait.
    pub fn has_own(&self, ty: &Ty, name: &str) -> bool {
        let Head::Item(item) = ty.head else {
            return false;
        };
        self.index.related(item).any(|(_, other)| {
            other.name == name
                && other.bound.is_none()
                && other
                    .self_ty
                    .as_ref()
                    .is_some_and(|own| own.head == ty.head)
        })
    }
}

/// Whether `Iterator` has a method of this name that takes `self`.
fn is_consuming_method(name: &str) -> bool {
    let methods = "chain cloned collect copied count cycle enumerate filter flatten fold fuse inspect last map peekable product rev scan skip sum take zip";
    methods.split(' ').contains(&name)
}
