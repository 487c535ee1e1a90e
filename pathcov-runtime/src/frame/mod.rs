//! The frames of a worker and of the crate's own tests.
//!
//! With `N` columns, a worker's probes start from `searched::Frame::<N>::enter(unit, in_domain)`.

pub(crate) mod guests;
pub mod searched;
pub(crate) mod trace;
