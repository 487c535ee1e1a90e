//! Ways to make and change inputs, which every strategy may use. None of them runs anything.

pub mod bits;
pub mod dice;
pub mod dictionary;
mod enumerate;
mod generate;
mod lists;
mod mutate;
pub mod numbers;
pub mod space;
pub mod text;

use crate::session::Session;
use dice::Dice;
use dictionary::Dictionary;
use space::Space;

/// The longest list or text that an operator makes, unless its shape demands more.
pub const LONGEST: usize = 5_000;

/// Generates and mutates the inputs of one function.
pub struct Breeder<'a> {
    pub space: Space<'a>,
    pub dictionary: Dictionary,
    pub dice: Dice,
}

impl<'a> Breeder<'a> {
    pub fn new(session: &Session<'a>) -> Self {
        Breeder {
            space: Space::new(&session.target.shapes, session.target.root),
            dictionary: Dictionary::new(&session.search.constants),
            dice: Dice::new(session.search.seed),
        }
    }
}
