//! One build of a library or binary, with the units to report from it.

use anyhow::Result;
use pathcov_flow::source::FunctionId;

use super::survey::Survey;
use crate::build::Subject;
use crate::build::wrapper::Record;
use crate::workspace::settings::Settings;
use crate::workspace::{Target, Workspace};

/// One library or binary under one `cfg`. Under `test`, most have two: with and without `test`.
pub struct Member<'a> {
    pub subject: Subject,
    pub survey: Survey,
    pub settings: &'a Settings,
    /// The units to report from this build, as indices into the survey's.
    pub units: Vec<usize>,
    /// Under `--mutants`, more units: those that have only their mutants to report.
    pub branchless: Vec<usize>,
    /// The functions to report that have no graph.
    pub refused: Vec<FunctionId>,
}

impl<'a> Member<'a> {
    /// The build that `record` describes, with nothing chosen from it yet.
    pub(super) fn read(workspace: &Workspace, target: &'a Target, record: &Record) -> Result<Self> {
        let subject = Subject::new(record.clone(), &target.for_wrapper(), &workspace.folder)?;
        let all_functions = target.settings.choice.all_functions;
        Ok(Member {
            survey: Survey::new(
                &subject.krate,
                &record.macros(&subject.krate),
                all_functions,
            ),
            subject,
            settings: &target.settings,
            units: Vec::new(),
            branchless: Vec::new(),
            refused: Vec::new(),
        })
    }

    /// Whether `cargo test` runs the `#[test]`s of this build.
    pub fn has_harness(&self) -> bool {
        let flags = &self.subject.record.invocation.flags;
        flags.iter().any(|(flag, _)| flag == "--test")
    }

    /// A hash of what is measured that is the same on every machine, so that shards can be compared.
    pub(super) fn portable_hash(&self) -> String {
        let Member {
            subject, survey, ..
        } = self;
        let texts = subject
            .krate
            .files
            .iter()
            .map(|file| file.text.replace('\r', ""));
        let names = survey.measured.iter().map(|&unit| &survey.units[unit].name);
        crate::files::hash_of(&(
            texts.collect::<Vec<_>>(),
            names.collect::<Vec<_>>(),
            &subject.record.cfg,
            &self.settings.choice,
        ))
    }
}
