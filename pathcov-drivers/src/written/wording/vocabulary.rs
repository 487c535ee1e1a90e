//! Which names in a function's body its callers know.

use std::collections::HashSet;

use pathcov_flow::source::{Crate, Function};
use pathcov_flow::tokens::words;

#[derive(Clone, Default)]
pub struct Vocabulary {
    pub parameters: Vec<String>,
    /// The public fields and methods of its file and of the crate's root.
    pub public: HashSet<String>,
    /// The crate's functions that are not declared `pub`.
    pub helpers: HashSet<String>,
}

impl Vocabulary {
    pub fn new(krate: &Crate, function: &Function) -> Vocabulary {
        let patterns = function.sig.inputs.iter().filter_map(|input| match input {
            syn::FnArg::Typed(it) => Some(crate::tokens::source(&it.pat)),
            syn::FnArg::Receiver(_) => None,
        });
        let patterns = patterns.collect::<Vec<_>>().join(" ");
        let declarations = [function.file.0, 0]
            .into_iter()
            .flat_map(|file| krate.files[file].text.split("pub ").skip(1));
        let public =
            declarations.filter_map(|it| words(it).find(|it| !["const", "fn"].contains(it)));
        let public: HashSet<String> = public.map(String::from).collect();
        let helpers = krate
            .functions
            .iter()
            .filter(|it| !matches!(it.vis, syn::Visibility::Public(_)));
        Vocabulary {
            parameters: words(&patterns).map(String::from).collect(),
            helpers: helpers
                .map(Function::own_name)
                .filter(|it| !public.contains(it))
                .collect(),
            public,
        }
    }

    /// For the test of a caller, whose reader knows none of the parameters.
    pub fn of_caller(&self) -> Vocabulary {
        Vocabulary {
            parameters: Vec::new(),
            ..self.clone()
        }
    }

    pub fn is_parameter(&self, name: &str) -> bool {
        self.parameters.iter().any(|it| it == name)
    }
}
