//! The witnesses and findings of one search: first as candidates, then, once replayed, as results.

use pathcov::basis::Basis;
use pathcov::vector::PathVector;

use crate::execution::event::{Event, PackedWitness};
use crate::job::{Finding, FindingKind, Rise, Searched, Witness};
use crate::value::Value;

/// The most findings that are reported for one function, of public calls and of private ones.
const FINDING_LIMIT: usize = 16;

pub struct Results {
    /// Its findings have been replayed, and so has the `basis` that it is given at the end.
    pub searched: Searched,
    basis: Vec<PackedWitness>,
    span: Basis,
    /// These have not been replayed yet.
    witnesses: Vec<PackedWitness>,
    findings: Vec<Finding>,
    /// The span of the reported witnesses and the candidates together.
    candidate_span: Basis,
}

/// The outcomes that `counts` took.
pub fn taken_in(counts: &[u64]) -> impl Iterator<Item = usize> {
    (0..counts.len()).filter(|&outcome| counts[outcome] != 0)
}

impl Results {
    pub fn new(vector_length: usize, known: &[Finding]) -> Self {
        Results {
            searched: Searched {
                taken: vec![false; vector_length],
                findings: known.to_vec(),
                ..Searched::default()
            },
            basis: Vec::new(),
            span: Basis::new(vector_length),
            witnesses: Vec::new(),
            findings: Vec::new(),
            candidate_span: Basis::new(vector_length),
        }
    }

    /// Takes in an entry of the search's latest process, before that is added to the totals.
    pub fn note(&mut self, event: Event) {
        match event {
            Event::RankRose(witness, rise) => {
                _ = witness.unpack().map(|it| self.add_candidate(it, rise))
            }
            Event::Closest(closest) => self.searched.closest = closest,
            Event::Found(finding) => {
                let is_known = |known: &Finding| match finding.kind {
                    FindingKind::Hang => taken_in(&known.partial).eq(taken_in(&finding.partial)),
                    _ => true,
                } && known.covers(&finding);
                if !self.has_found(&finding) && !self.findings.iter().any(is_known) {
                    self.findings.push(finding);
                }
            }
            _ => {}
        }
    }

    pub fn note_taken(&mut self, counts: &[u64]) {
        taken_in(counts).for_each(|outcome| self.searched.taken[outcome] = true);
    }

    /// Notes the paths of a run outside the search proper, and says whether any was new.
    pub fn add_candidates(&mut self, input: &Value, vectors: &[PathVector]) -> bool {
        let now = Rise {
            executions: 0,
            seconds: 0.0,
        };
        vectors.iter().cloned().fold(false, |rose, vector| {
            let input = input.clone();
            self.add_candidate(Witness { input, vector }, now) | rose
        })
    }

    /// `rise` is measured from the end of the processes that are in the totals.
    fn add_candidate(&mut self, witness: Witness, rise: Rise) -> bool {
        let is_new = self.candidate_span.insert(&witness.vector);
        if is_new {
            self.witnesses
                .push(PackedWitness::new(&witness.input, &witness.vector));
            self.searched.rises.push(Rise {
                executions: self.searched.executions + rise.executions,
                seconds: self.searched.seconds + rise.seconds,
            });
        }
        is_new
    }

    pub fn has_paths(&self) -> bool {
        self.candidate_span.rank() > 0
    }

    pub fn take_candidates(&mut self) -> (Vec<PackedWitness>, Vec<Finding>) {
        let witnesses = std::mem::take(&mut self.witnesses);
        (witnesses, std::mem::take(&mut self.findings))
    }

    /// Forgets the candidate paths that were not accepted, so that others can stand in for them.
    pub fn forget_refuted(&mut self) {
        self.candidate_span.clone_from(&self.span);
        let last = Rise {
            executions: self.searched.executions,
            seconds: self.searched.seconds,
        };
        self.searched.rises.resize(self.span.rank(), last);
    }

    pub fn rank(&self) -> usize {
        self.basis.len()
    }

    pub fn lacks(&self, vector: &[u64]) -> bool {
        self.span.is_new(vector)
    }

    /// `input` has been replayed, and always takes `vectors`.
    pub fn accept(&mut self, input: &Value, vectors: Vec<PathVector>) {
        for vector in vectors {
            if self.span.insert(&vector) {
                self.note_taken(&vector);
                self.basis.push(PackedWitness::new(input, &vector));
            }
        }
    }

    pub fn has_found(&self, finding: &Finding) -> bool {
        (self.searched.findings.iter()).any(|known| known.covers(finding))
    }

    /// `finding` has been replayed.
    pub fn found(&mut self, finding: Finding) {
        self.note_taken(&finding.partial);
        let reached_target = finding.partial[0] != 0;
        let known = self.searched.findings.iter();
        let has_room = known.filter(|it| it.is_public == finding.is_public).count() < FINDING_LIMIT;
        if reached_target && has_room && !self.has_found(&finding) {
            self.searched.findings.push(finding);
        }
    }

    pub fn finish(mut self) -> Searched {
        let Searched { closest, taken, .. } = &mut self.searched;
        closest.retain(|closest| !taken[closest.outcome]);
        self.searched.basis = self
            .basis
            .iter()
            .filter_map(PackedWitness::unpack)
            .collect();
        self.searched
    }
}
