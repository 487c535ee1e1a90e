//! Brings a long text that is refused close to one that is accepted, so that it has one defect.

use super::Teller;
use super::tidying::Tidy;
use crate::job::{Constant, Witness};
use crate::kill::plainness::is_failure;
use crate::kill::search::FUEL;
use crate::kill::trial::Expected;
use crate::search::operators::space::{Path, Space};
use crate::value::Value;

/// In a shorter text, little can be wrong besides its defect. A longer one is not read closely.
const LENGTHS: std::ops::RangeInclusive<usize> = 12..=48;
/// So many texts are tried as a model.
const MOST_TRIED: usize = 48;
/// The widest piece of a refused text that is tried in an accepted one.
const WIDEST_GRAFT: usize = 4;

/// The place and the bytes of the first text of `input` that is long enough.
fn long_text(space: &Space, input: &Value) -> Option<(Path, Vec<u8>)> {
    let texts = space.find(space.root, input, |id| space.is_buffer(id));
    texts.into_iter().find_map(|(place, id)| {
        let bytes = space.bytes(id, input.at(&place)?)?;
        LENGTHS.contains(&bytes.len()).then_some((place, bytes))
    })
}

fn with_text(space: &Space, input: &Value, place: &Path, text: Vec<u8>) -> Option<Value> {
    let mut changed = input.clone();
    *changed.at_mut(place)? = space.with_bytes(space.shape_at(input, place)?, text)?;
    Some(changed)
}

/// The lesser is the more like `text`.
fn distance(model: &[u8], text: &[u8]) -> (usize, usize) {
    let others = model.iter().zip(text).filter(|(one, other)| one != other);
    (model.len().abs_diff(text.len()), others.count())
}

/// `model` with a piece of `text` in the same place, the narrowest first.
fn grafts<'t>(model: &'t [u8], text: &'t [u8]) -> impl Iterator<Item = Vec<u8>> + 't {
    let length = model.len().min(text.len());
    let pieces =
        (1..=WIDEST_GRAFT).flat_map(move |width| (width..=length).map(move |end| end - width..end));
    let differing = pieces
        .filter(|it| model[it.start] != text[it.start] && model[it.end - 1] != text[it.end - 1]);
    differing.map(|it| [&model[..it.start], &text[it.clone()], &model[it.end..]].concat())
}

impl Teller<'_, '_> {
    /// The texts in the crate's code and tests, the most relevant first.
    fn known_texts(&self) -> Vec<Vec<u8>> {
        let texts = self.job.search.constants.iter().filter_map(|it| match it {
            Constant::Text(text) => Some(text.as_bytes().to_vec()),
            Constant::Sample(bytes) => Some(bytes.clone()),
            _ => None,
        });
        texts.collect()
    }

    /// `input` with one likely text for all of its own. The smallest text is seldom accepted.
    pub(super) fn with_likely_texts(&self, input: &Value) -> Vec<Value> {
        let space = &self.mutator.space;
        let places = space.find(space.root, input, |id| space.is_buffer(id));
        let texts = [b"abcd".to_vec()].into_iter().chain(self.known_texts());
        let with_all = |text: Vec<u8>| {
            (places.iter()).try_fold(input.clone(), |it, (place, _)| {
                with_text(space, &it, place, text.clone())
            })
        };
        let texts = texts.filter(|it| !places.is_empty() && it.len() <= *LENGTHS.end());
        texts.take(MOST_TRIED).filter_map(with_all).collect()
    }

    /// The place of the long text of `input`, that text, and the likest one with which the call succeeds.
    fn model(&mut self, input: &Value) -> Option<(Path, Vec<u8>, Vec<u8>)> {
        let space = &self.mutator.space;
        let (place, text) = long_text(space, input)?;
        let known = self
            .job
            .paths
            .iter()
            .map(|Witness { input, .. }| input)
            .chain(self.killers);
        let constants = self
            .known_texts()
            .into_iter()
            .filter(|it| LENGTHS.contains(&it.len()));
        let mut models: Vec<_> = constants
            .chain(known.filter_map(|it| Some(long_text(space, it)?.1)))
            .collect();
        // Those that are most like it mostly fail too, so only the length decides which are tried.
        models.sort_by_key(|it| distance(it, &text).0);
        models.truncate(MOST_TRIED);
        models.retain(|it| {
            let input = with_text(&self.mutator.space, input, &place, it.clone());
            let run = input.and_then(|it| Expected::of(&mut self.session.runner, &it, FUEL));
            run.is_some_and(|it| !is_failure(&it.observed) && it.observed.panic.is_none())
        });
        let model = models.into_iter().min_by_key(|it| distance(it, &text))?;
        Some((place, text, model))
    }

    /// Inputs that may take the branch that `input` is there for, and then not fail.
    pub(super) fn accepted_with_pieces_of(&mut self, input: &Value) -> Vec<Value> {
        let Some((place, text, model)) = self.model(input) else {
            return Vec::new();
        };
        let inputs = grafts(&model, &text)
            .filter_map(|it| with_text(&self.mutator.space, input, &place, it));
        inputs.collect()
    }

    pub(super) fn repair(&mut self, tidy: &mut Tidy) {
        let Some((place, mut text, model)) = self.model(&self.input()) else {
            return;
        };
        // From the end, which a call that fails has not read.
        for at in (0..model.len().min(text.len())).rev() {
            let mut nearer = text.clone();
            nearer[at] = model[at];
            let input = with_text(&self.mutator.space, &self.input(), &place, nearer.clone());
            if input.is_some_and(|it| self.keep(tidy, &it)) {
                text = nearer;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_graft_is_the_model_but_for_one_piece() {
        let all: Vec<_> = grafts(b"1 Jan", b"1 May").collect();
        assert_eq!(all, [b"1 Man", b"1 Jay", b"1 May"]);
    }
}
