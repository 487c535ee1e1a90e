//! What `cargo pathcov explain` prints.

use super::screen::Screen;
use crate::{Function, Run};

pub fn explain(function: &Function, run: &Run) -> String {
    let mut screen = Screen::default();
    screen.function(function, run);
    screen.finish()
}
