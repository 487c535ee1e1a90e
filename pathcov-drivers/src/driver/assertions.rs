//! Chooses what a test looks at after a call: of its result, and of what it changed through `&mut`.

use pathcov_flow::names::ModuleId;
use pathcov_flow::source::FunctionId;

use crate::generators::observations::{Check, View};
use crate::generators::{Constructor, Generator, Generators};
use crate::types::{Head, Ty};

impl Generators<'_> {
    /// The views of the result, and of each hole that is changed.
    pub(super) fn asserted(
        &mut self,
        entry: FunctionId,
        call: &Constructor,
        output: &Ty,
        module: ModuleId,
    ) -> (Vec<View>, Vec<(usize, Vec<View>)>) {
        let name = self.index.krate.functions[entry.0].own_name();
        let views_of = |generators: &mut Self, ty: &Ty| {
            let views = generators.views(ty, module);
            let mut views = generators.relevant(views, entry);
            if let Some(capacity) = generators.capacity_view(&name, call, ty, module) {
                views.retain(|it| !it.is_final && !it.is_own_debug && it.private_field.is_none());
                views.push(capacity);
            }
            hide_private_fields(&mut views, call.is_private);
            views
        };
        self.expand_pending();
        let returned = views_of(self, output);
        let may_fail = output.std_name() == "Result";
        let is_status = may_fail && output.args.first().is_some_and(Ty::is_nothing);
        let has_result = !is_status && returned.iter().any(View::shows_content);
        let mut changed = Vec::new();
        let lent = self.lent(call, output);
        // What a call makes is then there, and not in its receiver.
        let has_buffer = lent.iter().any(|it| is_buffer(&it.1));
        for (position, lent) in lent {
            let mut views = views_of(self, &lent);
            views.retain(|it| match it.private_field {
                _ if it.is_final => !has_buffer,
                _ if it.is_own_debug => !has_result && !may_fail,
                Some(_) => !has_result || call.is_private,
                None => true,
            });
            for view in &mut views {
                view.needs_success =
                    may_fail && (is_buffer(&lent) || view.is_final || view.private_field.is_some());
            }
            changed.push((position, views));
        }
        (returned, changed)
    }

    /// The holes that lend `&mut`, each with the type of what it lends.
    fn lent(&mut self, call: &Constructor, output: &Ty) -> Vec<(usize, Ty)> {
        self.expand_pending();
        let holes = call.holes.iter().enumerate();
        holes
            .filter_map(|(position, hole)| {
                let generator = &self.entries[hole.generator.0].generator;
                let is_lent = matches!(
                    generator,
                    Generator::Borrow {
                        is_mutable: true,
                        ..
                    }
                ) && !hole.is_static;
                let lent = self.requests[hole.generator.0].ty.referent().clone();
                // What a failing writer took is worth asserting only if nothing else is.
                let is_telling = !lent.is_helper() || output.is_nothing();
                (is_lent && is_telling).then_some((position, lent))
            })
            .collect()
    }
}

fn is_buffer(ty: &Ty) -> bool {
    matches!(ty.head, Head::Slice | Head::Array) || matches!(ty.std_name(), "String" | "Vec")
}

/// A test of a public call looks at private fields only where the crate's users could see too little.
/// No test looks at their `Debug` text where there is anything else.
fn hide_private_fields(views: &mut Vec<View>, is_private_call: bool) {
    let place = |view: &View| view.within.iter().map(|it| it.path).collect::<Vec<_>>();
    let shown: Vec<_> = views
        .iter()
        .filter(|it| it.shows_content())
        .map(place)
        .collect();
    let has_other = views
        .iter()
        .any(|it| !is_private_text(it) && !it.is_match());
    views.retain(|it| !(has_other && is_private_text(it)));
    views.retain(|it| it.private_field.is_none() || is_private_call || !shown.contains(&place(it)));
}

fn is_private_text(view: &View) -> bool {
    view.private_field.is_some() && matches!(view.check, Check::Text)
}
