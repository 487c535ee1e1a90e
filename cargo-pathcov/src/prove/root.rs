//! The root of a trial: an item that has the probed function compiled for all of its arguments.
//!
//! Without one the optimiser sees only the crate's own calls, and proves what holds just for those.

use itertools::Itertools;
use pathcov_drivers::Instance;
use pathcov_flow::RUNTIME;
use pathcov_flow::lower::Unit;
use pathcov_flow::source::{Function, Owner};
use syn::visit::Visit;
use syn::{PathArguments, ReturnType, Type, TypeParamBound};

/// Bounds that give a caller no further way to run a returned closure.
const PASSIVE_BOUNDS: &[&str] = &[
    "Clone",
    "Copy",
    "Debug",
    "ExactSizeIterator",
    "FusedIterator",
    "Send",
    "Sized",
    "Sync",
    "Unpin",
];

/// What is done with the result of a call, so that all the code of the unit is compiled.
#[derive(Clone, Debug, PartialEq)]
pub enum Root {
    /// Nothing more: the unit has run by the time the function returns, or hides behind `dyn`.
    Plain,
    /// The result is a future, and this is done with its output.
    Awaited(Box<Root>),
    Iterated,
    IteratedFromBothEnds,
    /// The result is a closure with this many parameters.
    Called(usize),
}

impl Root {
    /// Or why `unit`, which is `function` or a closure in it, cannot be compiled for every use.
    pub fn new(function: &Function, unit: &Unit) -> Result<Root, String> {
        let root = match &function.sig.output {
            ReturnType::Type(_, result) if unit.is_closure => Root::for_closure_in(result).ok_or(
                "it may be part of the `impl` type that its parent returns, which callers can \
                 use in ways that a proof build cannot list",
            )?,
            _ => Root::Plain,
        };
        Ok(match function.sig.asyncness {
            Some(_) => Root::Awaited(root.into()),
            None => root,
        })
    }

    /// A closure outlives its parent's call, other than behind `dyn`, only in an `impl` type.
    fn for_closure_in(result: &Type) -> Option<Root> {
        let Type::ImplTrait(opaque) = result else {
            return (!hides_a_type(|finder| finder.visit_type(result))).then_some(Root::Plain);
        };
        // A closure that is an item or an output is handed to the caller, and no root calls it.
        if hides_a_type(|finder| finder.visit_type_impl_trait(opaque)) {
            return None;
        }
        let traits = opaque.bounds.iter().filter_map(|bound| match bound {
            TypeParamBound::Trait(bound) => bound.path.segments.last(),
            _ => None,
        });
        let (passive, active): (Vec<_>, Vec<_>) =
            traits.partition(|bound| PASSIVE_BOUNDS.iter().any(|name| bound.ident == name));
        let [bound] = active[..] else {
            let mut names = passive.iter().map(|bound| bound.ident.to_string());
            let is_iterator = active.is_empty() && names.any(|name| name.ends_with("Iterator"));
            return is_iterator.then_some(Root::Iterated);
        };
        match (bound.ident.to_string().as_str(), &bound.arguments) {
            ("Future", _) => Some(Root::Awaited(Root::Plain.into())),
            ("Iterator", _) => Some(Root::Iterated),
            ("DoubleEndedIterator", _) => Some(Root::IteratedFromBothEnds),
            ("Fn" | "FnMut" | "FnOnce", PathArguments::Parenthesized(arguments)) => {
                Some(Root::Called(arguments.inputs.len()))
            }
            _ => None,
        }
    }

    /// An item that keeps `path`, which names `instance` of `function` or of a copy of it.
    pub fn item(&self, function: &Function, instance: &Instance, path: &str) -> String {
        // The bare address keeps the parameters, which the solver's suggestions are about.
        let kept = if *self == Root::Plain && !needs_inference(function) {
            path.to_owned()
        } else {
            let arguments = (instance.parameters.iter())
                .map(|parameter| format!("{RUNTIME}::proof::any::<{parameter}>()"))
                .join(", ");
            let body = self.consume(format!("{path}({arguments})"));
            format!("{{ fn __pathcov_root() {{ unsafe {{ {body} }} }} __pathcov_root }}")
        };
        format!(
            "const _: () = {{ #[used] static __PATHCOV_KEPT: {RUNTIME}::proof::Address = \
             {RUNTIME}::proof::Address({kept} as *const ()); }};"
        )
    }

    fn consume(&self, value: String) -> String {
        match self {
            Root::Plain => format!("{RUNTIME}::proof::escape({value})"),
            Root::Awaited(then) => then.consume(format!("{RUNTIME}::proof::finish({value})")),
            Root::Iterated => format!("{RUNTIME}::proof::escape_iterator({value})"),
            Root::IteratedFromBothEnds => format!("{RUNTIME}::proof::escape_both_ends({value})"),
            // `black_box` hides what it has captured, which earlier calls may have changed.
            Root::Called(parameters) => Root::Plain.consume(format!(
                "{RUNTIME}::proof::black_box({value})({})",
                vec![format!("{RUNTIME}::proof::any()"); *parameters].join(", ")
            )),
        }
    }
}

/// Whether only the arguments' types can say which instance a path names.
fn needs_inference(function: &Function) -> bool {
    let generic_impl = matches!(&function.owner, Owner::Impl(block)
        if block.trait_.is_some() && block.generics.type_params().next().is_some());
    let mut inputs = function.sig.inputs.iter();
    generic_impl || inputs.any(|input| hides_a_type(|finder| finder.visit_fn_arg(input)))
}

/// Whether what `walk` visits may stand for a type that is not named: by `impl Trait`, by a bound
/// such as `Item: Fn()`, or by a macro.
fn hides_a_type(walk: impl FnOnce(&mut HiddenTypeFinder)) -> bool {
    let mut finder = HiddenTypeFinder { has_found: false };
    walk(&mut finder);
    finder.has_found
}

struct HiddenTypeFinder {
    has_found: bool,
}

impl Visit<'_> for HiddenTypeFinder {
    fn visit_type(&mut self, ty: &Type) {
        self.has_found |= matches!(ty, Type::ImplTrait(_) | Type::Macro(_) | Type::Verbatim(_));
        syn::visit::visit_type(self, ty);
    }

    fn visit_constraint(&mut self, _: &syn::Constraint) {
        self.has_found = true;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn root_for(result: &str) -> Option<Root> {
        Root::for_closure_in(&syn::parse_str(result).unwrap())
    }

    #[test]
    fn a_returned_closure_is_compiled_for_all_that_its_bounds_allow() {
        for (result, root) in [
            ("Pin<Box<dyn Future<Output = u8>>>", Root::Plain),
            ("impl Future + Send", Root::Awaited(Root::Plain.into())),
            ("impl ExactSizeIterator<Item = u8> + '_", Root::Iterated),
            ("impl DoubleEndedIterator", Root::IteratedFromBothEnds),
            ("impl FnMut(u8, u8) -> u8 + Clone", Root::Called(2)),
        ] {
            assert_eq!(root_for(result), Some(root), "{result}");
        }
    }

    #[test]
    fn a_closure_that_callers_can_use_in_other_ways_has_no_root() {
        for result in [
            "Option<impl Fn()>",
            "Option<callback!()>",
            "impl Debug",
            "impl Iterator + Display",
            "impl ExactSizeIterator<Item = impl Fn()>",
            "impl Iterator<Item: Fn()>",
            "impl Future<Output = callback!()>",
        ] {
            assert_eq!(root_for(result), None, "{result}");
        }
    }
}
