//! Strategies that evolve inputs, and what they share.
//!
//! [`operators`] make and change inputs. The [`archive`] keeps the best input for each goal, and
//! [`solve`] steers one comparison. A [`lab`] joins those to a session.

pub mod archive;
pub mod lab;
pub mod operators;
mod shrink;
pub mod solve;
mod strategies;
mod table;
#[cfg(test)]
mod tests;

pub use shrink::shrink;
pub(crate) use strategies::paths::Map;

use crate::job::Closest;
use crate::session::Session;

/// The names that `--strategy` takes. The first is the default.
pub const STRATEGIES: &[&str] = &[
    "default",
    "random",
    "rank-ga",
    "single-pop",
    "multi-pop",
    "key-edge",
    GOAL_STRATEGY,
];

/// The strategy that heeds [`crate::job::Search::goal`].
pub const GOAL_STRATEGY: &str = "chain";

/// Runs the strategy that the session's search names, until it is settled or spent.
pub fn run(session: &mut Session) -> Vec<Closest> {
    match session.search.strategy.as_str() {
        "default" => strategies::default::run(session),
        "random" => strategies::random::run(session),
        "rank-ga" => strategies::rank_ga::run(session),
        "single-pop" => strategies::single_pop::run(session),
        "multi-pop" => strategies::multi_pop::run(session),
        "key-edge" => strategies::key_edge::run(session),
        GOAL_STRATEGY => strategies::chain::run(session),
        other => unreachable!("`{other}` is not among STRATEGIES"),
    }
}
