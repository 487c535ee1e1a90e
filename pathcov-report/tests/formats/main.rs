//! The gate and every format, on reports that are written out by hand.

mod ci;
mod escaping;
mod explain;
mod gate;
mod html;
mod json;
mod samples;
mod terminal;
