//! From the syntax of a type or bound to a [`Ty`], with names and aliases resolved.

use std::cell::Cell;
use std::rc::Rc;

use pathcov_flow::names::{Def, ItemId, ModuleId, Names, Namespace, name, segments, standard};
use quote::ToTokens;

use super::{Goal, Head, Substitution, Ty, fakes};
use crate::template::HELPERS;

/// Aliases, defaults and constants may refer to each other in code that has not been checked.
const MAX_EXPANSIONS: usize = 32;
/// A type doubles with each alias that names the one before twice.
const MAX_TOTAL_EXPANSIONS: usize = 512;
/// The crates besides std that the tables of impls and constructors name.
const MODELLED_CRATES: &[&str] = &[
    "bytes",
    "futures",
    "futures_util",
    "rand",
    "serde",
    "serde_json",
    "tokio",
    "tokio_stream",
];

/// The place where a type is written.
#[derive(Clone)]
pub struct Scope<'n> {
    pub names: &'n Names<'n>,
    /// `None` in the model of std, where every known name is in scope.
    pub module: Option<ModuleId>,
    /// What generic parameters, `Self` and `Self::Name` stand for.
    pub generics: Substitution,
    /// How many this scope lies within.
    expansions: usize,
    /// How many the outermost of those has led to.
    total: Rc<Cell<usize>>,
}

impl<'n> Scope<'n> {
    pub fn new(names: &'n Names<'n>, module: Option<ModuleId>) -> Self {
        Scope {
            names,
            module,
            generics: Substitution::new(),
            expansions: 0,
            total: Rc::default(),
        }
    }

    /// The scope inside the declaration of `ty`, which is an instance of `item`.
    pub fn inside(names: &'n Names<'n>, item: ItemId, ty: &Ty) -> Self {
        let mut scope = Scope::new(names, Some(names.item(item).module));
        let params = generics_of(names.item(item).syntax)
            .into_iter()
            .flat_map(param_names);
        scope.generics.extend(params.zip(ty.positional().cloned()));
        scope.generics.insert("Self".into(), ty.clone());
        scope
    }

    pub(super) fn expansion(&self, module: ModuleId) -> Option<Self> {
        // They are counted anew for each item that is named outside any other.
        let total = if self.expansions == 0 {
            Rc::default()
        } else {
            self.total.clone()
        };
        total.update(|count| count + 1);
        let is_small = self.expansions + 1 < MAX_EXPANSIONS && total.get() < MAX_TOTAL_EXPANSIONS;
        is_small.then(|| Scope {
            expansions: self.expansions + 1,
            total,
            ..Scope::new(self.names, Some(module))
        })
    }

    /// Brings the parameters of `generics` into scope, and gives their bounds.
    pub fn declare(&mut self, generics: &syn::Generics) -> Vec<Goal> {
        self.generics
            .extend(param_names(generics).map(|name| (name.clone(), Ty::param(name))));
        self.goals(generics)
    }

    pub fn goals(&self, generics: &syn::Generics) -> Vec<Goal> {
        let mut goals = Vec::new();
        for param in generics.type_params() {
            goals.extend(Goal::all(
                &self.generics[&name(&param.ident)],
                self.bounds(&param.bounds),
            ));
        }
        for param in generics
            .type_params()
            .filter(|param| !may_be_unsized(param, generics))
        {
            goals.extend(Goal::all(
                &self.generics[&name(&param.ident)],
                [Ty::standard("Sized", [])],
            ));
        }
        for param in generics.const_params() {
            let bound = Ty::new(Head::Const(String::new()), [self.ty(&param.ty)]);
            goals.extend(Goal::all(&self.generics[&name(&param.ident)], [bound]));
        }
        for predicate in generics
            .where_clause
            .iter()
            .flat_map(|clause| &clause.predicates)
        {
            if let syn::WherePredicate::Type(predicate) = predicate {
                goals.extend(Goal::all(
                    &self.ty(&predicate.bounded_ty),
                    self.bounds(&predicate.bounds),
                ));
            }
        }
        goals
    }

    pub fn ty(&self, syntax: &syn::Type) -> Ty {
        match syntax {
            syn::Type::Array(array) => Ty::new(
                Head::Array,
                [self.ty(&array.elem), self.constant(&array.len)],
            ),
            syn::Type::FnPtr(pointer) if pointer.abi.is_none() => {
                let inputs = Ty::new(
                    Head::Tuple,
                    pointer.inputs.iter().map(|input| self.ty(&input.ty)),
                );
                Ty::new(Head::FnPointer, [inputs, self.output(&pointer.output)])
            }
            syn::Type::Group(group) => self.ty(&group.elem),
            syn::Type::Paren(paren) => self.ty(&paren.elem),
            syn::Type::ImplTrait(opaque) => Ty::new(Head::Impl, self.bounds(&opaque.bounds)),
            syn::Type::TraitObject(object) => Ty::new(Head::Dyn, self.bounds(&object.bounds)),
            syn::Type::Never(_) => Ty::leaf(Head::Primitive("!")),
            syn::Type::Reference(reference) => {
                let head = if reference.mutability.is_some() {
                    Head::RefMut
                } else {
                    Head::Ref
                };
                Ty::new(head, [self.ty(&reference.elem)])
            }
            syn::Type::Slice(slice) => Ty::new(Head::Slice, [self.ty(&slice.elem)]),
            syn::Type::Tuple(tuple) => {
                Ty::new(Head::Tuple, tuple.elems.iter().map(|ty| self.ty(ty)))
            }
            syn::Type::Path(syn::TypePath {
                qself: Some(qself),
                path,
                ..
            }) => {
                let mut bound = path.clone();
                bound.segments = path.segments.iter().take(qself.position).cloned().collect();
                let bound = (qself.position > 0).then(|| self.path(&bound));
                let name = segments(path).pop().unwrap_or_default();
                Ty::new(
                    Head::Projection(name),
                    [self.ty(&qself.ty)].into_iter().chain(bound),
                )
            }
            syn::Type::Path(ty) => match self.path(&ty.path) {
                // Before edition 2021, a trait object needs no `dyn`.
                bound if self.is_trait(&bound) => Ty::new(Head::Dyn, [bound]),
                ty => ty,
            },
            _ => unknown(syntax),
        }
    }

    pub fn output(&self, output: &syn::ReturnType) -> Ty {
        match output {
            syn::ReturnType::Default => Ty::unit(),
            syn::ReturnType::Type(_, ty) => self.ty(ty),
        }
    }

    pub fn bounds<'b>(&self, bounds: impl IntoIterator<Item = &'b syn::TypeParamBound>) -> Vec<Ty> {
        let traits = bounds.into_iter().filter_map(|bound| match bound {
            syn::TypeParamBound::Trait(bound) if bound.maybe.is_none() => {
                Some(self.path(&bound.path))
            }
            _ => None,
        });
        traits.collect()
    }

    pub fn argument(&self, argument: &syn::GenericArgument) -> Option<Ty> {
        match argument {
            syn::GenericArgument::Type(ty) => Some(self.ty(ty)),
            syn::GenericArgument::Const(value) => Some(self.constant(value)),
            syn::GenericArgument::AssocType(binding) => Some(Ty::new(
                Head::Binding(name(&binding.ident)),
                [self.ty(&binding.ty)],
            )),
            _ => None,
        }
    }

    /// A type or trait.
    pub fn path(&self, path: &syn::Path) -> Ty {
        let names = segments(path);
        let project = |ty, rest: &[String]| {
            rest.iter()
                .fold(ty, |ty, name| Ty::new(Head::Projection(name.clone()), [ty]))
        };
        for length in (1..=names.len().min(2)).rev() {
            if let Some(ty) = self.generics.get(&names[..length].join("::")) {
                return project(ty.clone(), &names[length..]);
            }
        }
        let def = self.resolve(path, Namespace::Type);
        // `use std::str;` does not hide the type.
        if let ([only], false) = (&names[..], matches!(def, Some((Def::Item(_), _))))
            && let Some(primitive) = Ty::primitive(only)
        {
            return primitive;
        }
        let arguments = |used: usize| self.arguments(&path.segments[used - 1].arguments);
        match def {
            Some((Def::Item(item), used)) => {
                let ty = self
                    .item(item, arguments(used))
                    .unwrap_or_else(|| unknown(path));
                project(ty, &names[used..])
            }
            Some((Def::External(external), used)) => external_type(external, arguments(used)),
            _ => match self.path_value(path) {
                Some(value) => Ty::leaf(Head::Const(value.to_string())),
                None => self.generated(path, arguments(names.len())),
            },
        }
    }

    pub fn resolve(&self, path: &syn::Path, namespace: Namespace) -> Option<(Def, usize)> {
        let names = segments(path);
        let Some(module) = self.module else {
            let external = match &names[..] {
                [only] => standard::known(only)?.to_owned(),
                [first, helper] if first == "helpers" => format!("{HELPERS}::{helper}"),
                [first, item] if first == "support_items" => format!("{}{item}", fakes::PREFIX),
                [first, ..] if MODELLED_CRATES.contains(&first.as_str()) => names.join("::"),
                _ => format!("std::{}", names.join("::")),
            };
            return Some((Def::External(external), names.len()));
        };
        self.names
            .resolve(module, path.leading_colon.is_some(), &names, namespace)
    }

    /// A name that nothing in sight declares comes from a macro.
    fn generated(&self, path: &syn::Path, arguments: Vec<Ty>) -> Ty {
        let declared = self
            .module
            .zip(path.segments.first())
            .filter(|_| path.segments.len() == 1);
        let own = declared
            .and_then(|(module, only)| self.names.path_in(module, &name(&only.ident), module));
        own.map_or_else(
            || unknown(path),
            |own| Ty::new(Head::External(own), arguments),
        )
    }

    fn arguments(&self, arguments: &syn::PathArguments) -> Vec<Ty> {
        match arguments {
            syn::PathArguments::None => Vec::new(),
            syn::PathArguments::AngleBracketed(list) => list
                .args
                .iter()
                .filter_map(|arg| self.argument(arg))
                .collect(),
            syn::PathArguments::Parenthesized(call) => vec![
                Ty::new(
                    Head::Tuple,
                    call.inputs.iter().map(|input| self.ty(&input.ty)),
                ),
                Ty::new(Head::Binding("Output".into()), [self.output(&call.output)]),
            ],
        }
    }

    /// Fills in default arguments, and expands an alias.
    pub fn item(&self, item: ItemId, mut args: Vec<Ty>) -> Option<Ty> {
        let declared = self.names.item(item);
        let generics = generics_of(declared.syntax)?;
        if matches!(declared.syntax, syn::Item::Trait(_)) {
            return Some(Ty::new(Head::Item(item), args));
        }
        let mut inner = self.expansion(declared.module)?;
        let params = generics
            .params
            .iter()
            .filter(|param| !matches!(param, syn::GenericParam::Lifetime(_)));
        for (index, (param, name)) in params.zip(param_names(generics)).enumerate() {
            if index == args.len() {
                args.push(match param {
                    syn::GenericParam::Type(syn::TypeParam {
                        default: Some((_, ty)),
                        ..
                    }) => inner.ty(ty),
                    syn::GenericParam::Const(syn::ConstParam {
                        default: Some((_, value)),
                        ..
                    }) => inner.constant(value),
                    _ => Ty::inferred(),
                });
            }
            inner.generics.insert(name, args[index].clone());
        }
        Some(match declared.syntax {
            syn::Item::Type(alias) => inner.ty(&alias.ty),
            _ => Ty::new(Head::Item(item), args),
        })
    }

    fn is_trait(&self, ty: &Ty) -> bool {
        match ty.head {
            Head::Item(item) => matches!(self.names.item(item).syntax, syn::Item::Trait(_)),
            _ => {
                let is_common = matches!(
                    ty.std_name(),
                    "Read" | "BufRead" | "Write" | "Iterator" | "Display" | "Debug" | "Any"
                );
                is_common || ty.is_fn_trait() || ty.std_path() == Some("error::Error")
            }
        }
    }
}

fn may_be_unsized(param: &syn::TypeParam, generics: &syn::Generics) -> bool {
    let predicates = generics
        .where_clause
        .iter()
        .flat_map(|clause| &clause.predicates);
    let later = predicates.filter_map(|predicate| match predicate {
        syn::WherePredicate::Type(syn::PredicateType {
            bounded_ty: syn::Type::Path(ty),
            bounds,
            ..
        }) => ty.path.is_ident(&param.ident).then_some(bounds),
        _ => None,
    });
    let mut bounds = param.bounds.iter().chain(later.flatten());
    bounds.any(|bound| matches!(bound, syn::TypeParamBound::Trait(bound) if bound.maybe.is_some()))
}

/// Expands std's own aliases.
fn external_type(path: String, mut args: Vec<Ty>) -> Ty {
    let external = |path: &str| Ty::leaf(Head::External(path.to_owned()));
    let ty = external(&path);
    let name = ty.std_name();
    if let Some(integer) = name
        .strip_prefix("NonZero")
        .and_then(|rest| Ty::primitive(&rest.to_lowercase()))
    {
        return Ty::standard("NonZero", [integer]);
    }
    let primitive = match name {
        "c_int" => "i32",
        "c_uint" => "u32",
        "c_short" => "i16",
        "c_ushort" => "u16",
        "c_uchar" => "u8",
        "c_longlong" => "i64",
        "c_ulonglong" => "u64",
        "c_float" => "f32",
        "c_double" => "f64",
        name => name,
    };
    match (ty.std_path(), Ty::primitive(primitive)) {
        (_, Some(primitive)) => primitive,
        (Some("fmt::Result"), _) => {
            Ty::standard("Result", [Ty::unit(), external("std::fmt::Error")])
        }
        (Some("io::Result"), _) => {
            args.push(external("std::io::Error"));
            Ty::standard("Result", args)
        }
        // By convention, `a::Result<T>` is `Result<T, a::Error>`.
        (None, _) if args.len() == 1 && path.ends_with("::Result") => {
            args.push(external(&format!(
                "{}Error",
                path.trim_end_matches("Result")
            )));
            Ty::standard("Result", args)
        }
        (Some("ops::ControlFlow"), _) if args.len() == 1 => {
            Ty::new(ty.head, [args.remove(0), Ty::unit()])
        }
        _ => Ty::new(ty.head, args),
    }
}

pub(super) fn unknown(syntax: &impl ToTokens) -> Ty {
    Ty::leaf(Head::Unknown(crate::tokens::source(syntax)))
}

pub fn generics_of(item: &syn::Item) -> Option<&syn::Generics> {
    match item {
        syn::Item::Struct(item) => Some(&item.generics),
        syn::Item::Enum(item) => Some(&item.generics),
        syn::Item::Union(item) => Some(&item.generics),
        syn::Item::Trait(item) => Some(&item.generics),
        syn::Item::Type(item) => Some(&item.generics),
        _ => None,
    }
}

/// The type and const parameters, in order.
pub fn param_names(generics: &syn::Generics) -> impl Iterator<Item = String> {
    generics.params.iter().filter_map(|param| match param {
        syn::GenericParam::Type(param) => Some(name(&param.ident)),
        syn::GenericParam::Const(param) => Some(name(&param.ident)),
        syn::GenericParam::Lifetime(_) => None,
    })
}
