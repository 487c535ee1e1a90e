//! Which types have which traits: the crates' own impls and derives, and a model of std's.

use std::collections::HashMap;

use itertools::Itertools;
use pathcov_flow::macros::generated_impls;
use pathcov_flow::names::{ItemId, ModuleId, Names, name, segments, standard};

use super::assumptions::USUAL_LENGTH;
use super::fakes::Fake;
use super::from_syntax::{Scope, generics_of, param_names};
use super::{Head, Substitution, Ty};

/// `ty: bound`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Goal {
    pub ty: Ty,
    pub bound: Ty,
}

impl Goal {
    pub fn all(ty: &Ty, bounds: impl IntoIterator<Item = Ty>) -> impl Iterator<Item = Goal> {
        bounds.into_iter().map(|bound| Goal {
            ty: ty.clone(),
            bound,
        })
    }

    pub fn substitute(&self, substitution: &Substitution) -> Goal {
        Goal {
            ty: self.ty.substitute(substitution),
            bound: self.bound.substitute(substitution),
        }
    }
}

pub struct Impl {
    pub params: Vec<String>,
    /// Its bound has a binding for each associated type.
    pub gives: Goal,
    pub needs: Vec<Goal>,
    /// Whether it may behave unlike the impls before it, and so deserves a driver of its own.
    pub is_distinct: bool,
    pub is_of_std: bool,
}

impl Impl {
    /// One that a derive or a fake gives.
    fn implied(params: Vec<String>, gives: Goal, needs: Vec<Goal>) -> Impl {
        Impl {
            params,
            gives,
            needs,
            is_distinct: true,
            is_of_std: false,
        }
    }
}

/// What the first line of an `impl` block says.
pub struct ImplHeader {
    pub ty: Ty,
    /// Its trait.
    pub bound: Option<Ty>,
    pub goals: Vec<Goal>,
}

/// The latest position of a fake among its trait's impls, so that the solver gets to it.
const FAKE_POSITION: usize = 2;

/// Impls by their trait, those of std first.
#[derive(Default)]
pub struct Impls {
    by_trait: HashMap<Head, Vec<Impl>>,
    /// Positions in `by_trait`, by the trait and the head of the type. A blanket impl has none.
    by_type: HashMap<(Head, Option<Head>), Vec<usize>>,
    /// The traits that have an associated type of each name.
    by_binding: HashMap<String, Vec<Head>>,
}

impl Impls {
    pub fn new(names: &Names, fakes: &[Fake]) -> Impls {
        let mut impls = Impls::default();
        let model = syn::parse_file(concat!(
            include_str!("std_impls.txt"),
            include_str!("tokio_impls.txt"),
            include_str!("ecosystem_impls.txt")
        ))
        .expect("the model of std is Rust");
        let own = names
            .modules
            .iter()
            .enumerate()
            .map(|(index, module)| (Some(ModuleId(index)), &module.source.items));
        for (module, items) in [(None, &model.items)].into_iter().chain(own) {
            for item in items {
                if let syn::Item::Impl(block) = item {
                    impls.add_block(Scope::new(names, module), block);
                }
            }
        }
        for root in names.roots() {
            for (module, block) in generated_impls(names.module(root).krate) {
                impls.add_block(Scope::new(names, Some(ModuleId(root.0 + module.0))), &block);
            }
        }
        for (item, _) in names.items() {
            impls.add_derives(names, item);
        }
        for fake in fakes {
            let gives = Goal {
                ty: fake.ty(),
                bound: fake.bound.clone(),
            };
            impls.add(Impl::implied(Vec::new(), gives, Vec::new()));
            let all = impls.by_trait.entry(fake.bound.head.clone()).or_default();
            let position = FAKE_POSITION.min(all.len() - 1);
            all[position..].rotate_right(1);
        }
        impls.index_by_type();
        impls
    }

    /// Adds an impl without parameters for each of `goals`.
    pub fn add_plain(&mut self, goals: Vec<Goal>) {
        for goal in goals {
            self.add(Impl::implied(Vec::new(), goal, Vec::new()));
        }
        self.index_by_type();
    }

    fn index_by_type(&mut self) {
        self.by_type.clear();
        for (bound, impls) in &self.by_trait {
            for (position, found) in impls.iter().enumerate() {
                let head = Some(found.gives.ty.head.clone())
                    .filter(|head| !matches!(head, Head::Param(_)));
                self.by_type
                    .entry((bound.clone(), head))
                    .or_default()
                    .push(position);
            }
        }
    }

    pub fn of(&self, bound: &Head) -> &[Impl] {
        self.by_trait.get(bound).map_or(&[], Vec::as_slice)
    }

    pub fn has_fake(&self, bound: &Head) -> bool {
        let mut first = self.of(bound).iter().take(FAKE_POSITION + 1);
        first.any(|found| found.gives.ty.is_fake())
    }

    /// The first `most` that may meet `goal`, judged by the heads of its type and its trait.
    pub fn candidates(&self, goal: &Goal, most: usize) -> Vec<&Impl> {
        let traits = match &goal.bound.head {
            Head::Projection(name) => self.by_binding.get(name).map_or(&[][..], Vec::as_slice),
            bound => std::slice::from_ref(bound),
        };
        if matches!(goal.ty.head, Head::Param(_)) {
            // `impl<S: Sink> Sink for &mut S` would be met by itself, as deep as the search goes.
            let forwards = |it: &&Impl| {
                goal.bound.item().is_some()
                    && it
                        .needs
                        .iter()
                        .any(|need| need.bound.head == goal.bound.head)
            };
            let all = traits.iter().flat_map(|bound| self.of(bound));
            // Of impls for each length, the first has no room for anything.
            let is_odd_array = |it: &Impl| match (&it.gives.ty.head, it.gives.ty.args.last()) {
                (
                    Head::Array,
                    Some(Ty {
                        head: Head::Const(length),
                        ..
                    }),
                ) => length != USUAL_LENGTH,
                _ => false,
            };
            return all
                .take(most)
                .sorted_by_key(|it| (forwards(it), is_odd_array(it)))
                .collect();
        }
        let fitting = traits.iter().flat_map(|bound| {
            let [own, blanket] = [Some(goal.ty.head.clone()), None].map(|head| {
                self.by_type
                    .get(&(bound.clone(), head))
                    .into_iter()
                    .flatten()
            });
            own.merge(blanket)
                .map(|&position| &self.of(bound)[position])
        });
        fitting.take(most).collect()
    }

    fn add_block(&mut self, mut scope: Scope, block: &syn::ItemImpl) {
        let is_of_std = scope.module.is_none();
        let is_distinct = !is_of_std || !block.attrs.is_empty();
        let ImplHeader {
            ty,
            bound,
            goals: needs,
        } = scope.enter_impl(block);
        let is_readable = !ty.parts().any(|part| matches!(part.head, Head::Unknown(_)));
        let Some(mut bound) = bound.filter(|_| is_readable && block.modifiers.polarity.is_none())
        else {
            return;
        };
        for (name, ty) in scope.generics {
            if let Some(name) = name.strip_prefix("Self::") {
                bound
                    .args
                    .push(Ty::new(Head::Binding(name.to_owned()), [ty]));
            }
        }
        let params = param_names(&block.generics).collect();
        self.add(Impl {
            params,
            gives: Goal { ty, bound },
            needs,
            is_distinct,
            is_of_std,
        });
    }

    fn add_derives(&mut self, names: &Names, item: ItemId) {
        let syntax = names.item(item).syntax;
        let params: Vec<String> = generics_of(syntax)
            .into_iter()
            .flat_map(param_names)
            .collect();
        let ty = Ty::new(Head::Item(item), params.iter().map(Ty::param));
        for derived in derives(syntax).filter(|name| standard::known(name).is_some()) {
            let bound = Ty::standard(&derived, []);
            let bounded = generics_of(syntax)
                .into_iter()
                .flat_map(syn::Generics::type_params);
            let needs = bounded
                .map(|param| Goal {
                    ty: Ty::param(name(&param.ident)),
                    bound: bound.clone(),
                })
                .collect();
            let gives = Goal {
                ty: ty.clone(),
                bound,
            };
            self.add(Impl::implied(params.clone(), gives, needs));
        }
    }

    fn add(&mut self, found: Impl) {
        let bound = &found.gives.bound;
        for (name, _) in bound.bindings() {
            let traits = self.by_binding.entry(name.to_owned()).or_default();
            if !traits.contains(&bound.head) {
                traits.push(bound.head.clone());
            }
        }
        self.by_trait
            .entry(bound.head.clone())
            .or_default()
            .push(found);
    }
}

impl Scope<'_> {
    /// Brings the generics, `Self` and associated types of `block` into scope.
    pub fn enter_impl(&mut self, block: &syn::ItemImpl) -> ImplHeader {
        self.declare(&block.generics);
        let ty = self.ty(&block.self_ty);
        self.generics.insert("Self".into(), ty.clone());
        for item in &block.items {
            if let syn::ImplItem::Type(associated) = item {
                let ty = self.ty(&associated.ty);
                self.generics
                    .insert(format!("Self::{}", name(&associated.ident)), ty);
            }
        }
        let bound = block.trait_.as_ref().map(|(path, _)| self.path(path));
        ImplHeader {
            ty,
            bound,
            goals: self.goals(&block.generics),
        }
    }
}

/// The last segment of each path in an item's `#[derive(…)]`s.
pub fn derives(item: &syn::Item) -> impl Iterator<Item = String> {
    let attributes = match item {
        syn::Item::Struct(item) => &item.attrs[..],
        syn::Item::Enum(item) => &item.attrs,
        _ => &[],
    };
    let parser = syn::punctuated::Punctuated::<syn::Path, syn::Token![,]>::parse_terminated;
    let lists = attributes
        .iter()
        .filter(|attribute| attribute.path().is_ident("derive"));
    lists
        .flat_map(move |list| list.parse_args_with(parser).unwrap_or_default())
        .filter_map(|path| segments(&path).pop())
}
