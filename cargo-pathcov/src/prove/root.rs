//! Has a probed function compiled for all of its arguments, and not only for those of its callers.

use itertools::Itertools;
use pathcov_drivers::Instance;
use pathcov_flow::RUNTIME;
use pathcov_flow::source::{Function, Owner};
use quote::ToTokens;
use syn::{PathArguments, ReturnType, Type, TypeParamBound};

use super::fidelity::words;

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
    Iterated {
        from_both_ends: bool,
    },
    /// The result is a closure with this many parameters.
    Called(usize),
}

impl Root {
    pub fn new(function: &Function, for_closure: bool) -> Result<Root, String> {
        let root = match &function.sig.output {
            ReturnType::Type(_, result) if for_closure => Root::for_closure_in(result).ok_or(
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
        let hides_type = |tokens: &dyn ToTokens| words(&tokens.to_token_stream()).contains("impl");
        let Type::ImplTrait(opaque) = result else {
            return (!hides_type(result) && !matches!(result, Type::Macro(_)))
                .then_some(Root::Plain);
        };
        let traits = opaque.bounds.iter().filter_map(|bound| match bound {
            TypeParamBound::Trait(bound) => bound.path.segments.last(),
            _ => None,
        });
        let is_passive = |name: &syn::Ident| PASSIVE_BOUNDS.iter().any(|passive| name == passive);
        let mut active = traits
            .clone()
            .filter(|bound| !is_passive(&bound.ident))
            .peekable();
        if active.peek().is_none() {
            let is_iterator =
                |bound: &syn::PathSegment| bound.ident.to_string().ends_with("Iterator");
            return traits.clone().any(is_iterator).then_some(Root::Iterated {
                from_both_ends: false,
            });
        }
        let bound = active
            .exactly_one()
            .ok()
            .filter(|_| !hides_type(&opaque.bounds))?;
        match (bound.ident.to_string().as_str(), &bound.arguments) {
            ("Future", _) => Some(Root::Awaited(Root::Plain.into())),
            (name @ ("Iterator" | "DoubleEndedIterator"), _) => Some(Root::Iterated {
                from_both_ends: name != "Iterator",
            }),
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
            Root::Iterated { from_both_ends } => match from_both_ends {
                true => format!("{RUNTIME}::proof::escape_both_ends({value})"),
                false => format!("{RUNTIME}::proof::escape_iterator({value})"),
            },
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
    generic_impl || words(&function.sig.inputs.to_token_stream()).contains("impl")
}
