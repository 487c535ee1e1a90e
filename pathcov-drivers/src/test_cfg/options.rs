//! The nearest build in which a predicate does not hold.

use std::collections::BTreeSet;

use itertools::Itertools;
use pathcov_flow::source::Cfg;

use super::Features;

/// A predicate with more options is not tried in all their combinations.
const MOST_OPTIONS: usize = 8;

/// The `cfg` options of one build, as `rustc --print cfg` spells them.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Options(pub BTreeSet<String>);

impl Options {
    pub fn parse(lines: &str) -> Options {
        Options(lines.lines().map(String::from).collect())
    }

    /// These with the fewest changes that make `predicate` false. `None`: that takes another
    /// platform, or no build will do.
    pub fn against(&self, predicate: &str, features: &Features) -> Option<Options> {
        let named = predicate
            .split(['(', ')', ','])
            .map(|it| it.replace(' ', ""));
        let named = named.filter(|it| !["", "all", "any", "not", "test"].contains(&it.as_str()));
        let named = named.unique().collect_vec();
        let is_free = |it: &String| {
            it.starts_with("feature=")
                || !it.contains('=') && !["unix", "windows"].contains(&it.as_str())
        };
        if named.len() > MOST_OPTIONS || !named.iter().all(is_free) {
            return None;
        }
        let mut builds = named.iter().powerset().map(|flipped| {
            let mut options = self.clone();
            for option in flipped {
                options.set(option, !self.0.contains(option), features);
            }
            options
        });
        builds.find(|it| {
            let cfg = Cfg::parse(&format!("test\n{}", it.0.iter().join("\n")));
            predicate.parse().ok().and_then(|it| cfg.holds(it)) == Some(false)
        })
    }

    /// A feature comes with those that it turns on, and goes with those that turn it on.
    fn set(&mut self, option: &str, is_on: bool, features: &Features) {
        let has_changed = match is_on {
            true => self.0.insert(option.into()),
            false => self.0.remove(option),
        };
        let spelt = |name: &String| format!("feature=\"{name}\"");
        for (feature, enabled) in features.iter().filter(|_| has_changed) {
            for other in enabled.iter().filter(|it| features.contains_key(*it)) {
                let [own, linked] = if is_on {
                    [feature, other]
                } else {
                    [other, feature]
                };
                if spelt(own) == option {
                    self.set(&spelt(linked), is_on, features);
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_build_against_a_predicate_is_one_that_cargo_could_make() {
        let features = [
            ("std", "alloc"),
            ("alloc", "dep:x"),
            ("fast", "simd"),
            ("simd", "x/y"),
        ];
        let features = features
            .map(|(name, other)| (name.into(), vec![other.into()]))
            .into();
        let own = Options::parse("debug_assertions\nfeature=\"alloc\"\nfeature=\"std\"");
        for (predicate, expected) in [
            ("debug_assertions", Some("alloc std")),
            (r#"feature = "alloc""#, Some("debug_assertions")),
            (
                r#"any(feature = "std", feature = "alloc")"#,
                Some("debug_assertions"),
            ),
            (
                r#"not(feature = "fast")"#,
                Some("debug_assertions alloc fast simd std"),
            ),
            (r#"all(unix, feature = "std")"#, None),
        ] {
            let found = own.against(predicate, &features);
            let found = found.map(|it| {
                it.0.iter()
                    .join(" ")
                    .replace("feature=", "")
                    .replace('"', "")
            });
            assert_eq!(found.as_deref(), expected, "{predicate}");
        }
    }
}
