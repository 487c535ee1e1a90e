//! The ways a run can end, and their exit codes.

/// A failure that is the user's to mend. Any other error is a fault in pathcov.
#[derive(Debug, thiserror::Error)]
pub enum Failure {
    /// Bad usage or settings, or nothing to measure.
    #[error("{0}")]
    Usage(String),
    /// The crate's own build or tests failed. Their messages have been shown.
    #[error("{0}")]
    Crate(String),
}

/// Shorthand for a [`Failure::Usage`] as an `anyhow::Error`.
macro_rules! usage {
    ($($message:tt)*) => {
        anyhow::Error::from($crate::failure::Failure::Usage(format!($($message)*)))
    };
}
pub(crate) use usage;

/// Whether the gate passed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Gate {
    Passed,
    Failed,
}

impl Gate {
    pub fn passed_if(holds: bool) -> Gate {
        if holds { Gate::Passed } else { Gate::Failed }
    }
}

/// The exit code for a fault in pathcov or in its surroundings.
pub const FAULT: u8 = 70;

pub fn exit_code(result: &anyhow::Result<Gate>) -> u8 {
    match result.as_ref().map_err(|error| error.downcast_ref()) {
        Ok(Gate::Passed) => 0,
        Ok(Gate::Failed) => 1,
        Err(Some(Failure::Usage(_))) => 2,
        Err(Some(Failure::Crate(_))) => 3,
        Err(None) => FAULT,
    }
}
