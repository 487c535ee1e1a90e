//! A function's signature, with all that its `impl` or trait adds to it.

use pathcov_flow::source::{Function, Owner};

use super::lower::{Scope, param_names};

use super::{Goal, Head, Solution, Solver, Ty};
use crate::names::{Def, ItemId, ModuleId, Names, Namespace, Reach, name};
use crate::tokens::mentions;

#[derive(Clone)]
pub struct Input {
    /// As the function names it, for a `let` in a test.
    pub name: String,
    pub ty: Ty,
    /// Whether the declared type leaves anything for the argument to settle.
    pub is_generic: bool,
    /// Whether the declaration asks for `'static`.
    pub is_static: bool,
}

#[derive(Clone)]
pub struct Signature {
    pub name: String,
    pub module: ModuleId,
    /// A free function's item.
    pub item: Option<ItemId>,
    pub reach: Reach,
    pub self_ty: Option<Ty>,
    /// The trait of a trait's method.
    pub bound: Option<Ty>,
    /// Every generic parameter, those that stand for `impl Trait` and associated types too.
    pub params: Vec<Ty>,
    /// The parameters that a turbofish on the function gives.
    pub own_params: Vec<Ty>,
    /// Whether the arguments alone do not settle the function's own parameters.
    pub needs_turbofish: bool,
    /// Whether the arguments alone do not settle `Self`.
    pub needs_self_type: bool,
    pub goals: Vec<Goal>,
    pub has_receiver: bool,
    pub inputs: Vec<Input>,
    pub output: Ty,
    pub is_async: bool,
    pub is_unsafe: bool,
}

impl<'n> Scope<'n> {
    /// The scope of a function's signature and body. Also gives `Self`, its trait and the bounds.
    pub fn of_function(
        names: &'n Names<'n>,
        module: ModuleId,
        function: &Function,
    ) -> (Self, Option<Ty>, Option<Ty>, Vec<Goal>) {
        let mut scope = Scope::new(names, Some(module));
        let (self_ty, bound, mut goals) = match &function.owner {
            Owner::Free => (None, None, Vec::new()),
            Owner::Impl(block) => {
                let (ty, bound, goals) = scope.enter_impl(block);
                (Some(ty), bound, goals)
            }
            Owner::Trait(declared) => {
                let ty = Ty::param("Self");
                scope.generics.insert("Self".into(), ty.clone());
                let mut goals = scope.declare(&declared.generics);
                let mut bound = scope.path(&declared.ident.clone().into());
                bound.args = param_names(&declared.generics).map(Ty::param).collect();
                goals.insert(
                    0,
                    Goal {
                        ty: ty.clone(),
                        bound: bound.clone(),
                    },
                );
                (Some(ty), Some(bound), goals)
            }
        };
        goals.extend(scope.declare(&function.sig.generics));
        (scope, self_ty, bound, goals)
    }
}

impl Signature {
    pub fn new(names: &Names, module: ModuleId, function: &Function) -> Signature {
        let syntax = &function.sig;
        let (scope, self_ty, bound, mut goals) = Scope::of_function(names, module, function);
        let mut inputs: Vec<Input> = syntax
            .inputs
            .iter()
            .map(|input| read_input(&scope, function, input))
            .collect();
        let mut fresh = 0;
        for input in &mut inputs {
            input.ty = input.ty.map(&mut |ty| {
                if ty.head != Head::Impl {
                    return ty;
                }
                fresh += 1;
                let param = Ty::param(format!("impl Trait#{fresh}"));
                goals.extend(Goal::all(
                    &param,
                    ty.args.into_iter().chain([Ty::standard("Sized", [])]),
                ));
                param
            });
            input.is_generic = input.ty.is_generic();
        }
        let mut projections = Vec::new();
        let mut named = |ty: &Ty| Solver::name_projections(ty, &mut projections, &mut fresh);
        for input in &mut inputs {
            input.ty = named(&input.ty);
        }
        for goal in &mut goals {
            *goal = Goal {
                ty: named(&goal.ty),
                bound: named(&goal.bound),
            };
        }
        goals.extend(projections);
        let own_params: Vec<Ty> = param_names(&syntax.generics).map(Ty::param).collect();
        let is_inferred = |param: &Ty| {
            let is_bound = |goal: &Goal| {
                !goal.ty.contains(param) && goal.bound.bindings().any(|(_, ty)| ty.contains(param))
            };
            inputs.iter().any(|input| input.ty.contains(param)) || goals.iter().any(is_bound)
        };
        let needs_turbofish = !own_params.iter().all(is_inferred);
        let needs_self_type = self_ty
            .iter()
            .flat_map(|ty| &ty.args)
            .any(|arg| !matches!(arg.head, Head::Param(_)) || !is_inferred(arg));

        let mut params: Vec<Ty> = scope
            .generics
            .values()
            .chain(inputs.iter().map(|input| &input.ty))
            .flat_map(Ty::parts)
            .filter(|part| matches!(part.head, Head::Param(_)))
            .cloned()
            .collect();
        params.sort();
        params.dedup();

        let name = name(&syntax.ident);
        let item = match (
            &function.owner,
            names.in_scope(module, &name, Namespace::Value),
        ) {
            (Owner::Free, Some(Def::Item(item))) => Some(item),
            _ => None,
        };
        Signature {
            reach: match &bound {
                Some(Ty {
                    head: Head::Item(declared),
                    ..
                }) => names.item(*declared).reach,
                Some(_) => Reach::Everywhere,
                None => names.reach(&function.vis, module),
            },
            output: scope.output(&syntax.output),
            has_receiver: syntax.receiver().is_some(),
            is_async: syntax.asyncness.is_some(),
            is_unsafe: matches!(syntax.safety, syn::Safety::Unsafe(_)),
            name,
            module,
            item,
            self_ty,
            bound,
            params,
            own_params,
            needs_turbofish,
            needs_self_type,
            goals,
            inputs,
        }
    }

    /// This signature with its parameters filled in.
    pub fn instantiate(&self, solution: &Solution) -> Signature {
        // A closure's type has no name, so a struct that holds one is given a function pointer.
        let types = || {
            self.self_ty
                .iter()
                .chain([&self.output])
                .chain(self.inputs.iter().map(|input| &input.ty))
        };
        let solved: Vec<Ty> = types().map(|ty| solution.apply(ty)).collect();
        let holders = || {
            solved
                .iter()
                .flat_map(Ty::parts)
                .filter(|part| matches!(part.head, Head::Item(_)))
        };
        let is_method_of_holder = |closure: &Ty| holders().any(|holder| holder.contains(closure));
        let apply = |ty: &Ty| {
            solution.apply(ty).map(&mut |ty| match ty.head {
                Head::Closure if is_method_of_holder(&ty) => Ty::new(Head::FnPointer, ty.args),
                _ => ty,
            })
        };
        Signature {
            self_ty: self.self_ty.as_ref().map(apply),
            bound: self.bound.as_ref().map(apply),
            params: self.params.iter().map(apply).collect(),
            own_params: self.own_params.iter().map(apply).collect(),
            goals: Vec::new(),
            inputs: self
                .inputs
                .iter()
                .map(|input| Input {
                    ty: apply(&input.ty),
                    ..input.clone()
                })
                .collect(),
            output: apply(&self.output),
            ..self.clone()
        }
    }

    /// The name of its trait if that is of std, or else the empty string.
    pub fn std_trait(&self) -> &str {
        self.bound.as_ref().map_or("", Ty::std_name)
    }

    /// Whether an example may have this many arguments. A formatter is not among them.
    pub fn takes(&self, arguments: usize) -> bool {
        arguments + usize::from(self.formatter().is_some()) == self.inputs.len()
    }

    /// The position of the input that is a `Formatter`.
    pub fn formatter(&self) -> Option<usize> {
        self.inputs
            .iter()
            .position(|input| input.ty.referent().std_name() == "Formatter")
    }

    pub fn is_owned_by(&self, item: ItemId) -> bool {
        self.self_ty
            .as_ref()
            .is_some_and(|own| own.head == Head::Item(item))
    }

    /// Whether `param` is an associated type, which other parameters settle.
    pub fn is_determined(&self, param: &Ty) -> bool {
        self.goals.iter().any(|goal| {
            !goal.ty.contains(param) && goal.bound.bindings().any(|(_, ty)| ty == param)
        })
    }

    /// Whether another crate can call it.
    pub fn is_public(&self, names: &Names) -> bool {
        let mut parts = self.self_ty.iter().chain(&self.bound).flat_map(Ty::parts);
        self.reach == Reach::Everywhere
            && self.item.is_none_or(|item| names.is_exported(item))
            && parts.all(|part| !matches!(part.head, Head::Item(item) if !names.is_exported(item)))
    }
}

fn read_input(scope: &Scope, function: &Function, input: &syn::FnArg) -> Input {
    let own = || scope.generics.get("Self").cloned().unwrap_or_else(Ty::unit);
    let (name, ty) = match input {
        syn::FnArg::Receiver(receiver) => (
            String::new(),
            match &receiver.kind {
                syn::ReceiverKind::Reference(_, _, None) => Ty::new(Head::Ref, [own()]),
                syn::ReceiverKind::Reference(_, _, Some(_)) => Ty::new(Head::RefMut, [own()]),
                syn::ReceiverKind::Typed(_, ty) => scope.ty(ty),
                _ => own(),
            },
        ),
        syn::FnArg::Typed(typed) => match &*typed.pat {
            syn::Pat::Ident(pattern) => (name(&pattern.ident), scope.ty(&typed.ty)),
            _ => (String::new(), scope.ty(&typed.ty)),
        },
    };
    let generics = &function.sig.generics;
    let lasting = ["static", "Any"];
    let is_bounded = mentions(generics, &lasting) || mentions(&generics.where_clause, &lasting);
    let is_static =
        mentions(input, &lasting) || (ty.is_generic() && is_bounded && !ty.is_reference());
    Input {
        name,
        ty,
        is_generic: false,
        is_static,
    }
}
