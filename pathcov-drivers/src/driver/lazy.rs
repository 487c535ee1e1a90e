//! Uses a result that is an iterator, a future, a closure or a `Display`, so that the code in it runs.

use pathcov_flow::names::ModuleId;
use pathcov_fuzzer::value::MOST_DRAWN;

use crate::generators::{Constructor, Generators, Typing};
use crate::template::HELPERS;
use crate::types::{Head, Ty};

const COLLECT: &str = ".collect::<std::vec::Vec<_>>()";

/// `call` without its last hole, if that is the number of items that it draws.
pub fn drained(call: &Constructor) -> Option<Constructor> {
    let (_, holes) = call.holes.split_last()?;
    let iterator = call
        .text
        .strip_suffix(&format!(".take(${}){COLLECT}", holes.len()))?;
    Some(Constructor {
        text: format!("{iterator}{COLLECT}"),
        holes: holes.to_vec(),
        ..call.clone()
    })
}

impl Generators<'_> {
    /// Runs the lazy parts of `value`, which has the type `ty`. Gives the new expression and its
    /// type, and adds its holes to `call`.
    pub(super) fn consume(
        &mut self,
        value: String,
        ty: &Ty,
        call: &mut Constructor,
        module: ModuleId,
    ) -> (String, Ty) {
        if matches!(ty.std_name(), "Option" | "Result") && !ty.args.is_empty() {
            let (inner, inner_ty) = self.consume("lazy".to_owned(), &ty.args[0], call, module);
            if inner == "lazy" {
                return (value, ty.clone());
            }
            let mut ty = ty.clone();
            ty.args[0] = inner_ty;
            return (
                format!("{value}.map(|lazy| {})", inner.replace("$?", ".unwrap()")),
                ty,
            );
        }
        let mut traits = known_traits(ty);
        // An iterator of the crate's own runs the function's code if it holds its closure. Any
        // other is drained too, unless a test can see some part of it.
        let holds_closure = ty.item().is_some() && ty.parts().any(|part| part.head == Head::Impl);
        if (ty.item().is_some() || ty.std_path().is_some()) && self.index.has_trait(ty, "Iterator")
        {
            let item = (self.item_of(ty)).map(|it| Ty::new(Head::Binding("Item".into()), [it]));
            let is_opaque = item.is_some()
                && !self
                    .views(ty, module)
                    .iter()
                    .any(|it| it.shows_content() && !it.is_whole());
            traits.extend((holds_closure || is_opaque).then(|| Ty::standard("Iterator", item)));
        }
        (traits.iter())
            .find_map(|bound| self.consume_as(&value, bound, call, module))
            .unwrap_or_else(|| (value, ty.clone()))
    }

    /// `None` if the trait is not a lazy one.
    fn consume_as(
        &mut self,
        value: &str,
        bound: &Ty,
        call: &mut Constructor,
        module: ModuleId,
    ) -> Option<(String, Ty)> {
        let associated = |name| bound.binding(name).cloned().unwrap_or_else(Ty::inferred);
        let items = || Ty::standard("Vec", [associated("Item")]);
        Some(match bound.std_name() {
            "Iterator" | "DoubleEndedIterator" | "ExactSizeIterator" | "FusedIterator" => {
                (format!("{value}{}", self.draining(call, module)), items())
            }
            "IntoIterator" => (
                format!("{value}.into_iter(){}", self.draining(call, module)),
                items(),
            ),
            "Future" => {
                let awaited = format!("{HELPERS}::block_on({value})$?");
                self.consume(awaited, &associated("Output"), call, module)
            }
            "Display" => (
                format!("std::format!(\"{{}}\", {value})"),
                Ty::standard("String", []),
            ),
            _ if bound.is_fn_trait() && bound.args.len() == 2 => {
                let mut arguments = Vec::new();
                for input in &bound.args[0].args {
                    let hole = self.hole(input, module, Some(Typing::Coerced));
                    arguments.push(call.add_hole(hole));
                }
                let called = format!("{value}({})", arguments.join(", "));
                self.consume(called, &associated("Output"), call, module)
            }
            _ => return None,
        })
    }

    /// The calls that draw an evolved number of items from an iterator.
    pub(super) fn draining(&mut self, call: &mut Constructor, module: ModuleId) -> String {
        let count = Ty::ranged("usize", 1, MOST_DRAWN);
        let count = call.add_hole(self.hole(&count, module, Some(Typing::Coerced)));
        format!(".take({count}){COLLECT}")
    }
}

/// The traits of an `impl Trait`, a trait object or a function pointer, behind any smart pointers.
fn known_traits(mut ty: &Ty) -> Vec<Ty> {
    while let ("Box" | "Pin" | "Rc" | "Arc", Some(inner)) = (ty.std_name(), ty.args.first()) {
        ty = inner;
    }
    match ty.head {
        Head::Impl | Head::Dyn => ty.args.clone(),
        Head::FnPointer => {
            let output = Ty::new(Head::Binding("Output".into()), [ty.args[1].clone()]);
            vec![Ty::standard("Fn", [ty.args[0].clone(), output])]
        }
        Head::External(ref path) if path == "tokio::task::JoinHandle" => {
            let error = Ty::leaf(Head::External("tokio::task::JoinError".into()));
            let joined = Ty::standard("Result", ty.args.iter().cloned().chain([error]));
            let output = Ty::new(Head::Binding("Output".into()), [joined]);
            vec![Ty::standard("Future", [output])]
        }
        _ => Vec::new(),
    }
}
