//! The formats that CI systems and other tools read.

pub mod dot;
pub mod github;
pub mod junit;
pub mod lcov;
pub mod markdown;
