//! Flow graphs, the settling of macros, and probes compiled by rustc.

mod graphs;
mod macros;
mod mutants;
mod probes;
mod stretches;
mod support;
