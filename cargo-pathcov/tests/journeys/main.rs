//! Whole journeys through the binary, each on its own copy of a small crate.

mod advice;
mod support;

mod adoption;
mod layouts;
mod main_job;
mod own_tests;
mod random_programs;
mod reuse;
mod recording;
mod workers;
