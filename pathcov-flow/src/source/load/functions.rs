//! Functions, and the `impl`s, traits and bodies that hold them.

use std::rc::Rc;

use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::visit::Visit;
use syn::{Attribute, Item};

use super::{ItemContext, Loaded, Loader};
use crate::options::Placement;
use crate::source::{Function, ModuleId, Owner, function_names};

/// What free functions and methods have alike.
pub(super) struct Parts<'a> {
    item: proc_macro2::Span,
    attrs: &'a [Attribute],
    vis: &'a syn::Visibility,
    sig: &'a syn::Signature,
    block: &'a syn::Block,
}

impl<'a> Parts<'a> {
    pub(super) fn of_free(function: &'a syn::ItemFn) -> Self {
        Parts {
            item: function.span(),
            attrs: &function.attrs,
            vis: &function.vis,
            sig: &function.sig,
            block: &function.block,
        }
    }

    fn of_method(method: &'a syn::ImplItemFn) -> Self {
        Parts {
            item: method.span(),
            attrs: &method.attrs,
            vis: &method.vis,
            sig: &method.sig,
            block: &method.block,
        }
    }

    /// `None` if the trait gives it no body.
    fn of_provided(method: &'a syn::TraitItemFn) -> Option<Self> {
        Some(Parts {
            item: method.span(),
            attrs: &method.attrs,
            vis: &syn::Visibility::Inherited,
            sig: &method.sig,
            block: method.default.as_ref()?,
        })
    }
}

impl Loader<'_> {
    pub(super) fn impl_block(&mut self, scope: &ItemContext, block: Rc<syn::ItemImpl>) -> Loaded {
        let mut inner = self.inside(scope, &block.attrs, Placement::Group)?;
        inner.path = format!("{}::{}", scope.path, function_names::of_impl(&block));
        for item in &block.items {
            match item {
                syn::ImplItem::Fn(method) => {
                    self.function(&inner, Owner::Impl(block.clone()), Parts::of_method(method))?;
                }
                syn::ImplItem::Const(item) => {
                    self.constant(&inner, &item.attrs, &item.ident, &item.expr)?;
                }
                syn::ImplItem::Macro(call) => {
                    self.member_macro(&inner, &call.attrs, &call.mac, call.span())?
                }
                _ => {}
            }
        }
        Ok(())
    }

    pub(super) fn trait_block(&mut self, scope: &ItemContext, block: Rc<syn::ItemTrait>) -> Loaded {
        let mut inner = self.inside(scope, &block.attrs, Placement::Group)?;
        inner.path = format!("{}::{}", scope.path, block.ident.unraw());
        for item in &block.items {
            match item {
                syn::TraitItem::Fn(method) => {
                    if let Some(parts) = Parts::of_provided(method) {
                        self.function(&inner, Owner::Trait(block.clone()), parts)?;
                    }
                }
                syn::TraitItem::Const(item) => {
                    if let Some((_, expr)) = &item.default {
                        self.constant(&inner, &item.attrs, &item.ident, expr)?;
                    }
                }
                syn::TraitItem::Macro(call) => {
                    self.member_macro(&inner, &call.attrs, &call.mac, call.span())?
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn member_macro(
        &mut self,
        scope: &ItemContext,
        attrs: &[Attribute],
        call: &syn::Macro,
        whole: proc_macro2::Span,
    ) -> Loaded {
        let inner = self.inside(scope, attrs, Placement::Group)?;
        self.item_call(&inner, attrs, call, whole);
        Ok(())
    }

    pub(super) fn function(&mut self, scope: &ItemContext, owner: Owner, parts: Parts) -> Loaded {
        let mut inner = self.inside(scope, parts.attrs, Placement::Function)?;
        if inner.is_test {
            return Ok(());
        }
        inner.path = self
            .names
            .claim(format!("{}::{}", scope.path, parts.sig.ident.unraw()));
        let start = match parts.vis {
            syn::Visibility::Inherited => parts.sig.span(),
            written => written.span(),
        };
        let options = inner.options.clone();
        inner.options = options.for_nested_functions();
        self.krate.functions.push(Function {
            name: inner.path.clone(),
            module: scope.module,
            file: scope.file,
            owner,
            range: parts.item.byte_range(),
            region: start
                .join(parts.block.brace_token.span.close())
                .unwrap_or(start)
                .into(),
            attrs: parts.attrs.to_vec(),
            vis: parts.vis.clone(),
            sig: parts.sig.clone(),
            block: parts.block.clone(),
            options,
            is_initialiser: false,
            is_spliced: scope.is_spliced,
        });
        self.nested_items(&inner, |finder| finder.visit_block(parts.block))
    }

    /// Makes a module of each block with items that `visit` comes by.
    pub(super) fn nested_items<'ast>(
        &mut self,
        scope: &ItemContext,
        visit: impl FnOnce(&mut ItemBlocks<'ast>),
    ) -> Loaded {
        let mut finder = ItemBlocks::default();
        visit(&mut finder);
        for call in finder.calls {
            if !self.lazy_statics(scope, call)? && self.has_attribute(call) {
                self.opaque_macro(scope, call);
            }
        }
        let mut modules: Vec<ModuleId> = Vec::new();
        for (outer, items) in finder.found {
            let parent = outer.map_or(scope.module, |outer| modules[outer]);
            modules.push(ModuleId(self.krate.modules.len()));
            // The end of a block may be its value, so new items go before its first item.
            let insert_at = items[0].span().byte_range().start;
            self.module(
                None,
                Some(parent),
                insert_at,
                scope.clone(),
                items.into_iter().cloned().collect(),
            )?;
        }
        Ok(())
    }
}

/// Finds the blocks of one body that declare items. In an item it finds those outside its bodies,
/// such as an array's length.
#[derive(Default)]
pub(super) struct ItemBlocks<'ast> {
    /// Each block's items, with the index of the nearest such block around it.
    found: Vec<(Option<usize>, Vec<&'ast Item>)>,
    current: Option<usize>,
    /// The macro calls that are statements, and so may expand to items.
    calls: Vec<&'ast syn::Macro>,
}

impl<'ast> Visit<'ast> for ItemBlocks<'ast> {
    fn visit_item(&mut self, _: &'ast Item) {}

    fn visit_item_mod(&mut self, _: &'ast syn::ItemMod) {}

    fn visit_item_fn(&mut self, function: &'ast syn::ItemFn) {
        self.visit_signature(&function.sig);
    }

    fn visit_impl_item_fn(&mut self, method: &'ast syn::ImplItemFn) {
        self.visit_signature(&method.sig);
    }

    fn visit_trait_item_fn(&mut self, method: &'ast syn::TraitItemFn) {
        self.visit_signature(&method.sig);
    }

    fn visit_item_const(&mut self, constant: &'ast syn::ItemConst) {
        self.visit_type(&constant.ty);
    }

    fn visit_impl_item_const(&mut self, constant: &'ast syn::ImplItemConst) {
        self.visit_type(&constant.ty);
    }

    fn visit_trait_item_const(&mut self, constant: &'ast syn::TraitItemConst) {
        self.visit_type(&constant.ty);
    }

    fn visit_item_static(&mut self, variable: &'ast syn::ItemStatic) {
        self.visit_type(&variable.ty);
    }

    fn visit_stmt_macro(&mut self, statement: &'ast syn::StmtMacro) {
        self.calls.push(&statement.mac);
    }

    fn visit_block(&mut self, block: &'ast syn::Block) {
        let outer = self.current;
        let items: Vec<_> = block
            .stmts
            .iter()
            .filter_map(|stmt| match stmt {
                syn::Stmt::Item(item) => Some(item),
                _ => None,
            })
            .collect();
        if !items.is_empty() {
            self.current = Some(self.found.len());
            self.found.push((outer, items));
        }
        syn::visit::visit_block(self, block);
        self.current = outer;
    }
}
