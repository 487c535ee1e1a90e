//! The frames of a worker and of the crate's own tests.
//!
//! With `N` columns, a worker's probes start from `searched::Frame::<N>::enter(unit, in_domain)`,
//! and a test's from `tested::Frame::<_, WORDS>::enter(body, in_domain)`.

pub(crate) mod guests;
pub mod layout;
mod recent;
pub mod record;
mod recorder;
pub mod rehearsal;
pub mod searched;
pub mod tested;
pub(crate) mod trace;
