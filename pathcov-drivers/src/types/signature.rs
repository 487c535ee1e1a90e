//! A function's signature, with all that its `impl` or trait adds to it.

use std::collections::HashSet;

use itertools::Itertools;
use pathcov_flow::names::{Def, ItemId, ModuleId, Names, Namespace, Visibility, name};
use pathcov_flow::source::{Function, Owner};
use pathcov_flow::tokens::mentions;

use super::from_syntax::{Scope, param_names};
use super::{Goal, Head, Solution, Solver, Ty};

#[derive(Clone)]
pub struct Input {
    /// As the function names it, for a `let` in a test.
    pub name: String,
    pub ty: Ty,
    /// Whether the declared type leaves anything for the argument to settle.
    pub is_generic: bool,
    /// Whether the declaration asks for `'static`.
    pub is_static: bool,
    /// Whether it is text that the function seems to use as a path.
    pub names_a_file: bool,
}

/// Code that names one of these probably uses the file system.
pub const FILE_WORDS: &[&str] = &[
    "File",
    "OpenOptions",
    "canonicalize",
    "exists",
    "fs",
    "is_dir",
    "is_file",
    "is_symlink",
    "read_dir",
    "read_link",
    "symlink_metadata",
    "try_exists",
];

const PATH_NAMES: &[&str] = &[
    "dir",
    "directory",
    "file",
    "filename",
    "folder",
    "path",
    "root",
];

#[derive(Clone)]
pub struct Signature {
    pub name: String,
    pub module: ModuleId,
    /// A free function's item.
    pub item: Option<ItemId>,
    pub visibility: Visibility,
    /// It is `#[doc(hidden)]`, and so no part of the API, though it may be `pub` for a macro's sake.
    pub is_hidden: bool,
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

/// What the `impl` block or trait around a function gives it.
#[derive(Clone)]
pub struct OwnerScope<'n> {
    scope: Scope<'n>,
    self_ty: Option<Ty>,
    bound: Option<Ty>,
    goals: Vec<Goal>,
}

impl<'n> OwnerScope<'n> {
    pub fn new(names: &'n Names<'n>, module: ModuleId, owner: &Owner) -> Self {
        let mut scope = Scope::new(names, Some(module));
        let (self_ty, bound, goals) = match owner {
            Owner::Free => (None, None, Vec::new()),
            Owner::Impl(block) => {
                let header = scope.enter_impl(block);
                (Some(header.ty), header.bound, header.goals)
            }
            Owner::Trait(declared) => {
                let ty = Ty::param("Self");
                scope.generics.insert("Self".into(), ty.clone());
                let of_params = scope.declare(&declared.generics);
                let mut bound = scope.path(&declared.ident.clone().into());
                bound.args = param_names(&declared.generics).map(Ty::param).collect();
                let goals = Goal::all(&ty, [bound.clone()]).chain(of_params).collect();
                (Some(ty), Some(bound), goals)
            }
        };
        OwnerScope {
            scope,
            self_ty,
            bound,
            goals,
        }
    }
}

impl Signature {
    pub fn new(outer: OwnerScope, module: ModuleId, function: &Function) -> Signature {
        let OwnerScope {
            mut scope,
            self_ty,
            mut bound,
            mut goals,
        } = outer;
        let (names, syntax) = (scope.names, &function.sig);
        goals.extend(scope.declare(&syntax.generics));
        let inputs = syntax
            .inputs
            .iter()
            .map(|input| read_input(&scope, function, input));
        let mut inputs: Vec<Input> = inputs.collect();
        name_hidden_params(&mut inputs, bound.as_mut(), &mut goals);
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

        let types = scope
            .generics
            .values()
            .chain(inputs.iter().map(|input| &input.ty));
        let params = types
            .flat_map(Ty::parts)
            .filter(|part| matches!(part.head, Head::Param(_)));
        let params = params.cloned().sorted().dedup().collect();

        let name = name(&syntax.ident);
        let is_free = matches!(function.owner, Owner::Free);
        let item = match is_free.then(|| names.in_scope(module, &name, Namespace::Value)) {
            Some(Some(Def::Item(item))) => Some(item),
            _ => None,
        };
        Signature {
            visibility: match bound.as_ref().map(Ty::item) {
                Some(Some(declared)) => names.item(declared).visibility,
                Some(None) => Visibility::Public,
                None => names.visibility(&function.vis, module),
            },
            is_hidden: (function.attrs.iter())
                .any(|it| it.path().is_ident("doc") && mentions(it, &["hidden"])),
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
        let is_held = |closure: &Ty| holders().any(|holder| holder.contains(closure));
        let apply = |ty: &Ty| {
            solution.apply(ty).map(&mut |ty| match ty.head {
                Head::Closure if is_held(&ty) => Ty::new(Head::FnPointer, ty.args),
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

    /// A parameter that can still be more than one type once those in `given` are chosen.
    pub fn open_param<'s>(&'s self, given: impl Iterator<Item = &'s Ty>) -> Option<&'s Ty> {
        let mut settled: HashSet<&Ty> = given.collect();
        // An associated type follows only from a type and trait arguments that are all settled.
        let follows = |goal: &&Goal, settled: &HashSet<&Ty>| {
            let mut parts = goal
                .bound
                .positional()
                .chain([&goal.ty])
                .flat_map(Ty::parts);
            parts.all(|part| !matches!(part.head, Head::Param(_)) || settled.contains(part))
        };
        let associated = |goal: &'s Goal| goal.bound.bindings().map(|(_, ty)| ty);
        loop {
            let goals = self.goals.iter().filter(|goal| follows(goal, &settled));
            match goals.flat_map(associated).find(|ty| !settled.contains(ty)) {
                Some(ty) => settled.insert(ty),
                None => break,
            };
        }
        let open = self.params.iter().filter(|param| !settled.contains(param));
        // The user can name any but an associated type.
        open.min_by_key(|param| {
            let others = self.goals.iter().filter(|goal| !goal.ty.contains(param));
            others.flat_map(associated).contains(param)
        })
    }

    /// Whether another crate can call it.
    pub fn is_public(&self, names: &Names) -> bool {
        let mut parts = self.self_ty.iter().chain(&self.bound).flat_map(Ty::parts);
        self.visibility == Visibility::Public
            && !self.is_hidden
            && self.item.is_none_or(|item| names.is_exported(item))
            && parts.all(|part| !matches!(part.head, Head::Item(item) if !names.is_exported(item)))
    }
}

/// Makes a generic parameter of each `impl Trait` and each associated type.
fn name_hidden_params(inputs: &mut [Input], bound: Option<&mut Ty>, goals: &mut Vec<Goal>) {
    let mut fresh = 0;
    for input in &mut *inputs {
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
    let in_goals = goals
        .iter_mut()
        .flat_map(|goal| [&mut goal.ty, &mut goal.bound]);
    let in_inputs = inputs.iter_mut().map(|input| &mut input.ty);
    for ty in in_inputs.chain(in_goals).chain(bound) {
        *ty = Solver::name_projections(ty, &mut projections, &mut fresh);
    }
    goals.extend(projections);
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
    let names_a_file = (ty == Ty::str_ref() || ty.std_name() == "String")
        && name.split('_').any(|word| PATH_NAMES.contains(&word))
        && mentions(&function.block, FILE_WORDS);
    Input {
        names_a_file,
        name,
        ty,
        is_generic: false,
        is_static,
    }
}
