//! Strategies that evolve inputs, and the operators that they share.

pub mod operators;
mod shrink;

pub use shrink::shrink;

use crate::job::Closest;
use crate::session::Session;
use operators::Breeder;

/// The names that `--strategy` takes. The first is the default.
pub const STRATEGIES: &[&str] = &["default"];

/// Runs the strategy that the session's search names, until it is settled or spent.
pub fn run(session: &mut Session) -> Vec<Closest> {
    let mut breeder = Breeder::new(session);
    for start in &session.search.starts {
        session.run(start);
    }
    while !session.is_settled() && !session.is_spent() {
        let mut input = breeder.input();
        if let Some(parent) = breeder.dice.favour(session.basis())
            && !breeder.dice.one_in(4)
        {
            input.clone_from(&parent.input);
            if breeder.dice.one_in(4) {
                breeder.cross(&mut input, &parent.input);
            }
            breeder.mutate(&mut input);
        }
        session.run(&input);
    }
    Vec::new()
}
