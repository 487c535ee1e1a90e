//! Looks at a struct through its getters and its fields.

use itertools::Itertools;
use pathcov_flow::names::{ItemId, ModuleId, Visibility, escaped};
use pathcov_flow::source::{Function, FunctionId};
use pathcov_flow::tokens::{mentions, words};

use super::debug_text::CAPACITY;
use super::{Check, View};
use crate::generators::Generators;
use crate::index::Callable;
use crate::tokens;
use crate::types::signature::Signature;
use crate::types::{Head, Ty, is_unsized};

const MAX_GETTERS: usize = 4;
const MAX_VIEWS: usize = 8;
/// How many callees, the nearest first, are read for the fields that a call has to do with.
const NEAREST_CALLEES: usize = 32;

/// The methods that a getter may call on a field. None of them can panic.
#[rustfmt::skip]
const ACCESSORS: &[&str] = &[
    "as_deref", "as_ref", "as_slice", "as_str", "clone", "get", "is_empty", "is_none", "is_some", "len",
];

/// By convention these change nothing, however they are written.
const USUAL_GETTERS: &[&str] = &["as_slice", "as_str", "get", "len"];

/// By convention these hand out what was put in. The first kind also writes what is still buffered.
const FINISHERS: [&[&str]; 2] = [
    &["finalize", "finish"],
    &["into_bytes", "into_inner", "into_string", "into_vec"],
];

impl Generators<'_> {
    /// What the type's users can ask it: its items, or else what its getters give.
    pub(super) fn getter_views(&mut self, item: ItemId, ty: &Ty, from: ModuleId) -> Vec<View> {
        let index = self.index;
        let methods = index.related(item).filter_map(|it| {
            let instance = self.plain_method(it, item, ty, from)?;
            Some((it.function, instance))
        });
        let methods = methods.collect_vec();
        let named = |name: &str| methods.iter().find(|(_, method)| method.name == name);
        // What has a length has an end.
        let items = named("len").and(named("iter"));
        if let Some(item) = items.and_then(|(_, method)| self.item_of(&method.output)) {
            let list = Ty::standard("Vec", [item]);
            return vec![self.shown("$@.iter().collect::<std::vec::Vec<_>>()", &list, from)];
        }
        let shows_all = |(_, method): &&(_, Signature)| {
            ["as_slice", "as_str"].contains(&method.name.as_str())
                && self.is_comparable(&method.output, from)
        };
        let has_content = methods.iter().any(|it| shows_all(&it));
        let getters = methods.iter().filter(|(function, method)| {
            (is_getter(function) || USUAL_GETTERS.contains(&method.name.as_str()))
                && !(method.name == "is_empty" && named("len").is_some())
                && !(has_content && ["is_empty", "len"].contains(&method.name.as_str()))
                && !method.output.is_nothing()
                && self.is_comparable(&method.output, from)
        });
        let getters = getters.take(MAX_GETTERS).collect_vec();
        let view = |(function, method): &(&Function, Signature)| {
            let call = format!("$@.{}()", escaped(&method.name));
            View {
                stands_for: field_given_by(function),
                ..self.shown(&call, &method.output, from)
            }
        };
        getters.into_iter().map(view).collect()
    }

    /// What a value such as a writer gives when it is finished.
    pub(super) fn final_view(
        &mut self,
        item: ItemId,
        ty: &Ty,
        from: ModuleId,
        depth: usize,
    ) -> Option<View> {
        let index = self.index;
        let candidates = FINISHERS.iter().flat_map(|names| {
            (index.related(item)).filter(|it| names.contains(&it.signature.name.as_str()))
        });
        candidates.into_iter().find_map(|callable| {
            let method = self.method_without_arguments(callable, item, ty, from)?;
            let output = method.output.clone();
            let (opening, content) = match (output.std_name(), &output.args[..]) {
                ("Result", [value, error]) if index.has_trait(error, "Debug") => {
                    (".unwrap()", value)
                }
                _ => ("", &output),
            };
            let call = format!("$@.{}(){opening}", method.name);
            let mut views = self.part_views(&call, content, from, depth).into_iter();
            let view = views.find(|it| it.shows_content() && !matches!(it.check, Check::Text))?;
            view.only_if.is_none().then_some(View {
                is_final: true,
                needs_mut: method.inputs[0].ty.head == Head::RefMut,
                ..view
            })
        })
    }

    /// The instance for `ty` of an inherent method that takes only `&self`.
    pub(super) fn plain_method(
        &self,
        callable: &Callable,
        item: ItemId,
        ty: &Ty,
        from: ModuleId,
    ) -> Option<Signature> {
        callable
            .signature
            .inputs
            .first()
            .filter(|it| it.ty.head == Head::Ref)?;
        self.method_without_arguments(callable, item, ty, from)
    }

    fn method_without_arguments(
        &self,
        callable: &Callable,
        item: ItemId,
        ty: &Ty,
        from: ModuleId,
    ) -> Option<Signature> {
        let (signature, names) = (&callable.signature, &self.index.names);
        let is_plain = signature.has_receiver
            && signature.inputs.len() == 1
            && signature.bound.is_none()
            && signature.own_params.is_empty()
            && signature.is_owned_by(item)
            && !signature.is_async
            && !signature.is_unsafe
            && names.covers(signature.visibility, names.item(item).visibility)
            && names.is_visible(signature.visibility, from)
            && !(callable.function.attrs.iter()).any(|it| it.path().is_ident("deprecated"));
        let own = signature.self_ty.clone().filter(|_| is_plain)?;
        let instances = self.index.instances(signature, &[(own, ty.clone())]);
        let mut instance = instances.into_iter().next()?;
        instance.output = self.index.normalised(&instance.output);
        Some(instance)
    }

    /// The type of the items of `iterator`, if a test may assert them.
    pub fn item_of(&self, iterator: &Ty) -> Option<Ty> {
        let parts = [iterator.clone(), Ty::standard("Iterator", [])];
        let item = (self.index).normalised(&Ty::new(Head::Projection("Item".into()), parts));
        let is_known = !matches!(item.head, Head::Projection(_));
        (is_known && self.is_shown(&item)).then_some(item)
    }

    /// The views of each field that `from` can borrow.
    pub(super) fn field_views(&mut self, ty: &Ty, from: ModuleId, depth: usize) -> Vec<View> {
        let names = &self.index.names;
        let fields = match ty.head {
            Head::Tuple => (ty.args.iter().enumerate())
                .map(|(position, ty)| (position.to_string(), ty.clone(), false))
                .collect(),
            Head::Item(item) if !mentions(names.item(item).syntax, &["packed"]) => {
                let fields = self.fields(item, ty).into_iter();
                fields
                    .filter(|it| names.is_visible(it.visibility, from))
                    .filter(|it| !is_unsized(names, &it.ty) && it.ty.std_name() != "PhantomData")
                    .map(|it| (it.member, it.ty, it.visibility != Visibility::Public))
                    .collect()
            }
            _ => Vec::new(),
        };
        let mut views = Vec::new();
        for (member, ty, is_private) in fields {
            let of_part = self.part_views(&format!("$@.{member}"), &ty, from, depth);
            views.extend(of_part.into_iter().map(|view| View {
                private_field: view.private_field.or(is_private.then(|| member.clone())),
                ..view
            }));
        }
        views
    }

    /// `views`, but for the private fields that a call of `entry` has nothing to do with.
    pub fn relevant(&self, mut views: Vec<View>, entry: FunctionId) -> Vec<View> {
        let krate = self.index.krate;
        let is_named = |field: &String| {
            let callees = self.graph.iter().flat_map(|graph| graph.callees(entry));
            let mut ran = [entry].into_iter().chain(callees.take(NEAREST_CALLEES));
            ran.any(|id| {
                let function = &krate.functions[id.0];
                let text = krate.files[function.file.0]
                    .text
                    .get(function.range.clone());
                words(text.unwrap_or_default()).any(|word| word == field)
            })
        };
        let again = format!("$@.{}()", krate.functions[entry.0].own_name());
        views.retain(|it| !(it.is_final && it.template.contains(&again)));
        // A derive or a tuple's constructor names no field, and sets them all.
        if views.iter().flat_map(|it| &it.private_field).any(is_named) {
            views.retain(|view| view.private_field.as_ref().is_none_or(is_named));
        }
        let mut counts = std::collections::HashMap::new();
        views.retain(|view| {
            let variants = view.within.iter().map(|it| it.path).collect_vec();
            *counts
                .entry(variants)
                .and_modify(|it| *it += 1)
                .or_insert(1)
                <= MAX_VIEWS
        });
        views
    }
}

/// The view of the field that a getter hands out whole.
fn field_given_by(getter: &Function) -> Option<String> {
    let body = tokens::source(getter.block.stmts.first().filter(|_| is_getter(getter))?);
    let mut parts = words(&body).skip(1);
    let field = parts.next()?;
    (parts.all(|it| it.starts_with("as_") || it == "clone" || it == "get"))
        .then(|| format!("$@.{field}"))
}

/// Whether it only hands out a field, as `&self.name` or `self.items.len()` do.
fn is_getter(function: &Function) -> bool {
    let [syn::Stmt::Expr(body, None)] = &function.block.stmts[..] else {
        return false;
    };
    let mut part = body;
    loop {
        part = match part {
            syn::Expr::Reference(it) => &it.expr,
            syn::Expr::Field(it) => &it.base,
            syn::Expr::MethodCall(it)
                if it.args.is_empty() && ACCESSORS.iter().any(|name| it.method == name) =>
            {
                &it.receiver
            }
            _ => return tokens::source(part) == "self" && !mentions(&function.sig, CAPACITY),
        }
    }
}
