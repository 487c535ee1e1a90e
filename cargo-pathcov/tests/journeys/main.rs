//! Whole journeys through the binary, each on its own copy of a small crate.

mod advice;
mod support;

mod adoption;
mod layouts;
mod inputs;
mod main_job;
mod own_tests;
mod proofs;
mod random_programs;
mod recording;
mod reuse;
mod waivers;
mod workers;
mod writing;
