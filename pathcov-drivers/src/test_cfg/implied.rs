//! Which predicates follow from others, and so need not be written.

use std::collections::{BTreeMap, BTreeSet};

use super::Predicates;

/// What each of a package's features turns on.
pub type Features = BTreeMap<String, Vec<String>>;

const SINGLE_VALUED: [&str; 4] = [
    "target_arch",
    "target_endian",
    "target_os",
    "target_pointer_width",
];

/// The fewest of `needed` that say as much as all of them, where `granted` holds.
pub fn fewest(needed: &Predicates, granted: &Predicates, features: &Features) -> Vec<String> {
    let mut kept: Predicates = needed.difference(granted).cloned().collect();
    for predicate in needed.difference(granted) {
        kept.remove(predicate);
        if !follows(predicate, &facts(kept.union(granted), features)) {
            kept.insert(predicate.clone());
        }
    }
    kept.into_iter().collect()
}

/// `known`, the parts of each `all` among them, and the features that those turn on.
fn facts<'a>(known: impl Iterator<Item = &'a String>, features: &Features) -> BTreeSet<String> {
    let (mut pending, mut facts) = (known.cloned().collect::<Vec<_>>(), BTreeSet::new());
    while let Some(fact) = pending.pop() {
        if facts.insert(fact.clone()) {
            pending.extend(parts(&fact, "all").into_iter().map(String::from));
            let name = fact
                .strip_prefix("feature = ")
                .map(|it| it.trim_matches('"'));
            let enabled = name.and_then(|it| features.get(it)).into_iter().flatten();
            pending.extend(enabled.map(|it| format!("feature = \"{it}\"")));
        }
    }
    facts
}

fn follows(predicate: &str, facts: &BTreeSet<String>) -> bool {
    // An option with one value rules out its others by itself.
    let is_ruled_out = |option: &&str| {
        predicate.starts_with(&format!("not({option} = "))
            && facts
                .iter()
                .any(|it| it.starts_with(&format!("{option} = ")))
    };
    let all = parts(predicate, "all");
    facts.contains(predicate)
        || SINGLE_VALUED.iter().any(is_ruled_out)
        || parts(predicate, "any").iter().any(|it| follows(it, facts))
        || !all.is_empty() && all.iter().all(|it| follows(it, facts))
}

/// The arguments of `predicate`, if it is that `operator`.
fn parts<'a>(predicate: &'a str, operator: &str) -> Vec<&'a str> {
    let inside =
        (predicate.strip_prefix(operator)).and_then(|it| it.strip_prefix('(')?.strip_suffix(')'));
    let mut depth = 0;
    let is_separator = move |it: char| {
        depth += i32::from(it == '(') - i32::from(it == ')');
        it == ',' && depth == 0
    };
    inside.map_or(Vec::new(), |it| {
        it.split(is_separator).map(str::trim).collect()
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_a_feature_turns_on_or_a_target_rules_out_is_not_written() {
        let enables = |feature: &str, other: &str| (feature.to_owned(), vec![other.to_owned()]);
        let features = Features::from([enables("std", "alloc"), enables("alloc", "race")]);
        let set = |all: &[&str]| all.iter().map(|it| it.to_string()).collect();
        let (std, race) = (r#"all(feature = "std", not(unix))"#, r#"feature = "race""#);
        let any = r#"any(all(a, b), feature = "alloc")"#;
        let (linux, not_mac) = (r#"target_os = "linux""#, r#"not(target_os = "macos")"#);
        for (needed, granted, expected) in [
            (&[std, race, any][..], &[][..], &[std][..]),
            (&[race], &[std], &[]),
            (&[std], &[race], &[std]),
            (&[race], &[any], &[race]),
            (&[linux, not_mac], &[], &[linux]),
        ] {
            assert_eq!(fewest(&set(needed), &set(granted), &features), expected);
        }
    }
}
