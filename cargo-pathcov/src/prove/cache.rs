//! Rulings on disk, failures too, so that an unchanged crate needs no proof build.
//!
//! The folder belongs to one fingerprint of the subject, which covers the version of pathcov.

use std::io::Write;
use std::path::PathBuf;

use anyhow::Result;

use super::trial::{Ruling, Trial};
use crate::build::Subject;

const FORMAT: u32 = 1;

/// Where the ruling on one trial is kept.
pub struct Slot {
    path: PathBuf,
    key: String,
}

impl Slot {
    pub fn new(subject: &Subject, trial: &Trial) -> Self {
        let content = (FORMAT, &subject.fingerprint, trial.site.identity());
        let key = blake3::hash(format!("{content:?}{:?}", trial.relations).as_bytes()).to_string();
        let path = subject.cache.join("proofs").join(&key[..32]);
        Slot { path, key }
    }

    /// `None` if there is none, or if it is damaged.
    pub fn read(&self) -> Option<Ruling> {
        let stored = fs_err::read_to_string(&self.path).ok()?;
        let (seal, ruling) = stored.split_once('\n')?;
        (seal == self.seal(ruling)).then(|| serde_json::from_str(ruling).ok())?
    }

    pub fn write(&self, ruling: &Ruling) -> Result<()> {
        let folder = self.path.parent().expect("a slot is in a folder");
        fs_err::create_dir_all(folder)?;
        let ruling = serde_json::to_string(ruling)?;
        let mut file = tempfile::NamedTempFile::new_in(folder)?;
        file.write_all(format!("{}\n{ruling}", self.seal(&ruling)).as_bytes())?;
        file.persist(&self.path)?;
        Ok(())
    }

    /// Ties a ruling to its trial, so that no damage can pass for a proof.
    fn seal(&self, ruling: &str) -> String {
        blake3::hash(format!("{}{ruling}", self.key).as_bytes()).to_string()
    }
}
