//! Whole journeys through the binary, each on its own copy of a small crate.

mod support;

mod main_job;
mod random_programs;
