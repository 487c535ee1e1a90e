//! Decides which cases share a test: those that would get the same name.

use std::collections::HashSet;
use std::hash::Hash;

use itertools::Itertools;

use super::Label;

/// A case with more bytes of code is no row of a table, and is better named than commented.
const LONGEST_ROW: usize = 200;
/// A test with more is split, if its cases differ in a variant or the like.
const LONGEST_TEST: usize = 1500;

/// One case of a module.
pub struct Member<'a, K> {
    pub label: &'a Label,
    /// Only those with equal keys can stand in one test.
    pub key: K,
    /// Its statements.
    pub body: &'a [String],
}

impl<K> Member<'_, K> {
    fn length(&self) -> usize {
        self.body.iter().map(String::len).sum()
    }

    fn inner(&self) -> Option<String> {
        self.label.name(self.label.wordings.inner.as_ref()?)
    }

    fn general(&self) -> String {
        let name = self.label.name(&self.label.wordings.general);
        name.unwrap_or_else(|| self.label.subject.clone())
    }

    /// Its name if it is to be tested apart from the other cases of its function. `has_siblings`:
    /// some of those have the same general name.
    fn own(&self, has_siblings: bool) -> Option<String> {
        let Label {
            inherited,
            wordings,
            ..
        } = self.label;
        let is_row = self.body.len() <= 2 && self.length() <= LONGEST_ROW;
        (inherited.clone())
            .or_else(|| self.label.name(wordings.own.as_ref()?))
            .or_else(|| self.inner().filter(|_| !is_row && has_siblings))
    }

    fn settings(&self) -> impl Iterator<Item = String> {
        let settings = self.label.wordings.settings.iter();
        settings.filter_map(|it| self.label.name(it))
    }
}

/// The tests of `members`: each with a name that `is_free`, and the positions of its cases.
pub fn tests<K: Eq + Hash>(
    members: &[Member<K>],
    is_free: impl Fn(&str) -> bool,
) -> Vec<(String, Vec<usize>)> {
    let namesakes = members.iter().counts_by(Member::general);
    let has_siblings = |at: usize| namesakes[&members[at].general()] > 1;
    let own = |at: usize| members[at].own(has_siblings(at));
    let everyone = (0..members.len()).collect_vec();
    let alike = grouped(&everyone, |&at| {
        (
            own(at).ok_or_else(|| members[at].general()),
            &members[at].key,
        )
    });
    let tests = alike
        .into_iter()
        .flat_map(|((name, _), cases)| match (name, &cases[..]) {
            (Ok(own), _) => vec![(own, cases)],
            (Err(general), &[only]) => {
                let inner = members[only].inner().filter(|_| has_siblings(only));
                vec![(inner.unwrap_or(general), cases)]
            }
            (Err(general), _) => split(members, general, cases),
        });
    let mut taken = HashSet::new();
    let named = tests.map(|(name, cases)| {
        let first = &members[cases[0]];
        let is_shared = |name: &String| {
            cases
                .iter()
                .all(|&at| members[at].settings().contains(name))
        };
        let is_bare = name == first.label.subject;
        // A function's own name is taken.
        let stem = if is_bare {
            format!("{name}_works")
        } else {
            name.clone()
        };
        let others = first
            .settings()
            .filter(is_shared)
            .filter(|_| own(cases[0]).is_none());
        let mut names = ([name, stem.clone()].into_iter().chain(others))
            .chain((2..).map(|number| format!("{stem}_{number}")));
        let name = names.find(|it| {
            is_free(it) && !pathcov_flow::names::is_keyword(it) && taken.insert(it.clone())
        });
        (name.expect("numbers do not run out"), cases)
    });
    let named = named.collect_vec();
    // The tests of one function stand together.
    let by_subject = grouped(&named, |it| &members[it.1[0]].label.subject);
    by_subject.into_iter().flat_map(|it| it.1).collect()
}

/// The `cases` as one test, or as one for each setting if that would be too long.
fn split<K>(members: &[Member<K>], name: String, cases: Vec<usize>) -> Vec<(String, Vec<usize>)> {
    let length: usize = cases.iter().map(|&at| members[at].length()).sum();
    let by_setting = grouped(&cases, |&at| {
        members[at].settings().next().unwrap_or(name.clone())
    });
    match length > LONGEST_TEST && by_setting.len() > 1 {
        true => by_setting,
        false => vec![(name, cases)],
    }
}

/// In the order in which each key first comes.
fn grouped<'a, T: Clone, K: Eq + Hash>(
    items: &'a [T],
    key: impl Fn(&'a T) -> K,
) -> Vec<(K, Vec<T>)> {
    let groups = items.iter().enumerate().into_group_map_by(|it| key(it.1));
    let groups = groups.into_iter().sorted_by_key(|(_, items)| items[0].0);
    (groups.map(|(key, items)| (key, items.into_iter().map(|it| it.1.clone()).collect()))).collect()
}

#[cfg(test)]
mod tests {
    use super::super::Wordings;
    use super::super::tests::label;
    use super::*;

    /// Each case is `own/inner/setting`, a key, and the length of its one statement.
    fn named(cases: &[(&str, u8, usize)]) -> String {
        let parts = cases.iter().map(|&(words, _, length)| {
            let mut words = words
                .split('/')
                .map(|it| Some(it.to_owned()).filter(|it| !it.is_empty()));
            let wordings = Wordings {
                own: words.next().flatten(),
                inner: words.next().flatten(),
                settings: words.flatten().collect(),
                ..Wordings::default()
            };
            (label(wordings), ["x".repeat(length)])
        });
        let parts = parts.collect_vec();
        let members = (parts.iter().zip(cases)).map(|((label, body), case)| Member {
            label,
            key: case.1,
            body,
        });
        let tests = tests(&members.collect_vec(), |name| name != "parse");
        tests
            .iter()
            .map(|(name, cases)| format!("{name} {cases:?}"))
            .join(", ")
    }

    #[test]
    fn cases_that_no_caller_could_tell_apart_share_a_test() {
        assert_eq!(
            named(&[("/a", 0, 9), ("empty/b", 0, 9), ("", 0, 9), ("/c", 0, 999)]),
            "parse_works [0, 2], parse_empty [1], parse_c [3]"
        );
    }

    #[test]
    fn a_case_from_the_body_is_named_only_to_tell_it_from_another() {
        assert_eq!(named(&[("/a", 0, 999)]), "parse_works [0]");
        assert_eq!(
            named(&[("/a", 0, 9), ("b", 0, 9)]),
            "parse_a [0], parse_b [1]"
        );
    }

    #[test]
    fn a_setting_is_named_only_where_one_test_would_not_do() {
        let both = |key, length| named(&[("//a", 0, length), ("//b", key, length)]);
        assert_eq!(both(0, 9), "parse_works [0, 1]");
        assert_eq!(both(0, 999), "parse_a [0], parse_b [1]");
        assert_eq!(both(1, 9), "parse_works [0], parse_b [1]");
    }
}
