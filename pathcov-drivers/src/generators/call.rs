//! Writes a call to a function, whose generics have been filled in, as a constructor.

use itertools::Itertools;
use pathcov_flow::names::{Def, ModuleId, Namespace, escaped};

use super::{Constructor, Generators, Hole, Position, Typing};
use crate::template::HELPERS;
use crate::types::signature::Signature;
use crate::types::{Head, Ty};

/// The prelude's methods that take `self` by value, and so win over a type's own `&self` methods.
const PRELUDE_METHODS: &[&str] = &["clamp", "into", "into_iter", "max", "min", "try_into"];

/// The methods of `Iterator` that `Ord`, `PartialOrd` or `PartialEq` has too.
const COMPARING_METHODS: &[&str] = &[
    "cmp",
    "eq",
    "ge",
    "gt",
    "le",
    "lt",
    "max",
    "min",
    "ne",
    "partial_cmp",
];

/// Where a call's first argument comes from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Receiver {
    /// It is generated like the others.
    Hole,
    /// It is `$@`, the value that a step changes.
    Current,
}

impl Generators<'_> {
    /// `None` if `from` cannot name the function.
    pub fn awaited_call(
        &mut self,
        signature: &Signature,
        from: ModuleId,
        receiver: Receiver,
    ) -> Option<Constructor> {
        let mut holes = self.argument_holes(signature, from, receiver);
        let subject = (receiver == Receiver::Current).then(|| match signature.inputs[0].ty.head {
            Head::Ref => "&$@".to_owned(),
            Head::RefMut => "&mut $@".to_owned(),
            _ => "$@".to_owned(),
        });
        let arguments = subject
            .into_iter()
            .chain((0..holes.len()).map(|index| format!("${index}")))
            .collect_vec();
        let mut text = match &signature.self_ty {
            Some(own) if self.reads_as_method(signature, own) => {
                let receiver = match receiver {
                    Receiver::Current => "$@",
                    Receiver::Hole => {
                        holes[0].place = Position::Receiver;
                        "$0"
                    }
                };
                let (name, turbofish) = (
                    escaped(&signature.name),
                    self.own_turbofish(signature, from),
                );
                format!(
                    "{receiver}.{name}{turbofish}({})",
                    arguments[1..].join(", ")
                )
            }
            Some(own)
                if signature.std_trait() == "FromIterator"
                    && signature.inputs[0].ty.std_name() == "Vec" =>
            {
                holes[0].place = Position::Receiver;
                format!(
                    "$0.into_iter().collect::<{}>()",
                    self.printer(from).ty(own)?
                )
            }
            _ => self.call_by_path(signature, from, &arguments.join(", "))?,
        };
        if signature.is_async {
            text = format!("{HELPERS}::block_on({text})$?");
        }
        Some(Constructor {
            io_method: self.io_method(signature),
            is_private: !signature.is_public(&self.index.names),
            ..Constructor::speculative(text, holes)
        })
    }

    fn argument_holes(
        &mut self,
        signature: &Signature,
        from: ModuleId,
        receiver: Receiver,
    ) -> Vec<Hole> {
        let has_trait_arguments =
            (signature.bound.as_ref()).is_some_and(|bound| !bound.args.is_empty());
        let inputs = signature.inputs.iter().enumerate();
        let holes = inputs
            .skip((receiver == Receiver::Current).into())
            .map(|(position, input)| {
                let is_receiver = position == 0 && signature.has_receiver;
                let is_exact = input.is_generic || is_receiver || has_trait_arguments;
                let typing = if is_exact {
                    Typing::Exact
                } else {
                    Typing::Coerced
                };
                let mut hole = self.hole(&input.ty, from, Some(typing));
                if input.names_a_file {
                    hole.generator = self.part(&input.ty, from, super::Part::PathText);
                }
                Hole {
                    is_static: input.is_static,
                    name: input.name.clone(),
                    ..hole
                }
            });
        holes.collect()
    }

    fn io_method(&self, signature: &Signature) -> Option<String> {
        let (own, bound) = (signature.self_ty.as_ref()?, signature.bound.as_ref()?);
        let path = bound.std_path().filter(|it| it.starts_with("io::"))?;
        (own.item().is_some()
            && signature.has_receiver
            && !self.index.has_inherent(own, &signature.name))
        .then(|| format!("std::{path}::{}", signature.name))
    }

    fn own_turbofish(&self, signature: &Signature, from: ModuleId) -> String {
        if signature.needs_turbofish {
            self.printer(from).turbofish(&signature.own_params)
        } else {
            String::new()
        }
    }

    /// The call with the shortest path that rustc can resolve.
    fn call_by_path(
        &self,
        signature: &Signature,
        from: ModuleId,
        arguments: &str,
    ) -> Option<String> {
        let (printer, name) = (self.printer(from), escaped(&signature.name));
        let turbofish = self.own_turbofish(signature, from);
        let owner = match (&signature.self_ty, &signature.bound) {
            (None, _) => {
                let path = self.index.names.path(signature.item?, from)?;
                return Some(format!("{path}{turbofish}({arguments})"));
            }
            (Some(own), None) if signature.needs_self_type => printer.in_expression(own)?,
            (Some(own), None) => printer.name(own).or_else(|| printer.in_expression(own))?,
            (Some(own), Some(bound)) => match bound.std_name() {
                "FromStr" => return Some(format!("{arguments}.parse::<{}>()", printer.ty(own)?)),
                "Default" | "From" if !self.index.has_inherent(own, &signature.name) => {
                    printer.in_expression(own)?
                }
                _ if signature.has_receiver && self.arguments_settle(signature, bound) => {
                    printer.name(bound)?
                }
                _ => format!("<{} as {}>", printer.ty(own)?, printer.ty(bound)?),
            },
        };
        Some(format!("{owner}::{name}{turbofish}({arguments})"))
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
                    && !self.index.has_inherent(own, &signature.name)
                    && !self.index.has_trait(own, "Iterator")
            }
            "Iterator" | "DoubleEndedIterator" | "ExactSizeIterator" => {
                !self.index.has_inherent(own, &signature.name)
                    && !COMPARING_METHODS.contains(&signature.name.as_str())
            }
            "Clone" | "Extend" | "IntoIterator" => {
                matches!(own.head, Head::Item(_)) && !self.index.has_inherent(own, &signature.name)
            }
            _ => false,
        }
    }

    /// Writes `call` of a trait's method as `receiver.name()`, if its own module has the trait in scope.
    pub fn shorten_trait_call(&self, signature: &Signature, call: &mut Constructor) {
        let (Some(own), Some(bound)) = (&signature.self_ty, &signature.bound) else {
            return;
        };
        let (names, name) = (&self.index.names, signature.name.as_str());
        let in_scope = |name: &str| names.in_scope(signature.module, name, Namespace::Type);
        let is_in_scope = match &bound.head {
            &Head::Item(item) => in_scope(&names.item(item).name) == Some(Def::Item(item)),
            _ if bound.std_name() == "PartialEq" => !self.index.has_trait(own, "Iterator"),
            Head::External(path) => in_scope(bound.std_name()) == Some(Def::External(path.clone())),
            _ => false,
        };
        let is_unmistakable = signature.has_receiver
            && signature.inputs[0].ty.referent() == own
            && own.item().is_some()
            && self.arguments_settle(signature, bound)
            && !(signature.needs_turbofish
                || signature.is_async
                || signature.inputs.iter().any(|it| it.ty == Ty::format()))
            && !(self.index.has_inherent(own, name)
                || PRELUDE_METHODS.contains(&name)
                || is_consuming_method(name));
        if is_in_scope && is_unmistakable {
            let arguments = (1..call.holes.len()).map(|it| format!("${it}"));
            call.text = format!("$0.{}({})", escaped(name), arguments.format(", "));
            call.holes[0].place = Position::Receiver;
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
}

/// Whether `Iterator` has a method of this name that takes `self`.
fn is_consuming_method(name: &str) -> bool {
    let methods = "chain cloned collect copied count cycle enumerate filter flatten fold fuse inspect last map peekable product rev scan skip sum take zip";
    methods.split(' ').contains(&name)
}
