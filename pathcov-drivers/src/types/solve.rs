//! Finds types for generic parameters that meet their bounds, by backtracking over the impls.
//!
//! Where syntax cannot tell, the answer is a guess, and rustc has the last word.

use super::impls::Impl;
use super::{Goal, Head, Impls, Solution, Substitution, Ty};
use crate::names::Names;

/// Bounds the search, since blanket impls can lead on for ever.
const MAX_STEPS: usize = 2000;
const MAX_DEPTH: usize = 5;
const MAX_SOLUTIONS: usize = 8;

/// Traits that say little about a type, so they are checked and never chosen from.
const COMMON_TRAITS: &[&str] = &[
    "Any",
    "Clone",
    "Copy",
    "Debug",
    "Default",
    "Display",
    "Eq",
    "Hash",
    "Ord",
    "PartialEq",
    "PartialOrd",
    "RefUnwindSafe",
    "Send",
    "Sized",
    "Sync",
    "ToString",
    "Unpin",
    "UnwindSafe",
];

/// A goal, and how many impls deep it arose.
type Pending = (Goal, usize);

pub struct Solver<'n> {
    names: &'n Names<'n>,
    impls: &'n Impls,
    steps: usize,
    fresh: usize,
    found: Vec<Solution>,
    /// The types that a solution must leave no parameter in.
    wanted: Vec<Ty>,
}

impl<'n> Solver<'n> {
    pub fn new(names: &'n Names<'n>, impls: &'n Impls) -> Self {
        Solver {
            names,
            impls,
            steps: 0,
            fresh: 0,
            found: Vec::new(),
            wanted: Vec::new(),
        }
    }

    /// Ways to meet `goals` with `equal` types made the same, the likeliest first.
    pub fn solve(mut self, params: &[Ty], equal: &[(Ty, Ty)], goals: &[Goal]) -> Vec<Solution> {
        let mut start = Solution::default();
        self.wanted = params.to_vec();
        if equal.iter().all(|(left, right)| start.unify(left, right)) {
            self.search(start, goals.iter().map(|goal| (goal.clone(), 0)).collect());
        }
        self.found
    }

    pub fn holds(self, ty: &Ty, bound: Ty) -> bool {
        !self
            .solve(
                &[],
                &[],
                &[Goal {
                    ty: ty.clone(),
                    bound,
                }],
            )
            .is_empty()
    }

    /// Replaces each associated type in `ty` by a new parameter, which a new goal settles.
    pub fn name_projections(ty: &Ty, goals: &mut Vec<Goal>, fresh: &mut usize) -> Ty {
        ty.map(&mut |mut ty| {
            let Head::Projection(name) = ty.head.clone() else {
                return ty;
            };
            *fresh += 1;
            let param = Ty::param(format!("{name}#{fresh}"));
            let owner = ty.args.remove(0);
            let mut bound = ty.args.pop().unwrap_or(ty);
            bound
                .args
                .push(Ty::new(Head::Binding(name), [param.clone()]));
            goals.push(Goal { ty: owner, bound });
            param
        })
    }

    fn search(&mut self, solution: Solution, mut pending: Vec<Pending>) {
        self.steps += 1;
        if self.steps > MAX_STEPS || self.found.len() == MAX_SOLUTIONS {
            return;
        }
        let next =
            (0..pending.len()).min_by_key(|&index| self.urgency(&solution, &pending[index].0));
        let Some((goal, depth)) = next.map(|index| pending.remove(index)) else {
            return self.finish(solution);
        };
        let goal = Goal {
            ty: solution.apply(&goal.ty),
            bound: solution.apply(&goal.bound),
        };
        let is_open = matches!(goal.ty.head, Head::Param(_));
        let before = self.found.len();
        for (index, (mut solution, needs)) in self
            .choices(&solution, &goal, depth)
            .into_iter()
            .enumerate()
        {
            let is_first = index == 0 || self.found.len() == before;
            // A check needs one proof. A choice goes on only to what may behave differently.
            if !is_first && !solution.is_distinct {
                continue;
            }
            solution.is_distinct &= is_open;
            let needs = needs.into_iter().map(|need| (need, depth + 1));
            self.search(solution, needs.chain(pending.iter().cloned()).collect());
        }
    }

    /// Checks come first, then the choices that say the most.
    fn urgency(&self, solution: &Solution, goal: &Goal) -> u8 {
        match (solution.apply(&goal.ty).head, &goal.bound.head) {
            (Head::Param(_), Head::Projection(_)) => 5,
            (Head::Param(_), Head::Item(_)) if !self.impls.of(&goal.bound.head).is_empty() => 1,
            (Head::Param(_), _) if is_common(&goal.bound) => 4,
            (Head::Param(_), _) if self.is_guesswork(&goal.bound) => 3,
            (Head::Param(_), _) => 2,
            _ => 0,
        }
    }

    /// Whether nothing is known of the types that have this trait.
    fn is_guesswork(&self, bound: &Ty) -> bool {
        let is_special = bound.is_fn_trait() || matches!(bound.head, Head::Const(_));
        !is_special && self.impls.of(&bound.head).is_empty()
    }

    /// Gives a plain type to each parameter that no bound has settled.
    fn finish(&mut self, mut solution: Solution) {
        for ty in &self.wanted {
            for open in solution
                .apply(ty)
                .parts()
                .filter(|part| matches!(part.head, Head::Param(_)))
            {
                solution.unify(open, &Ty::leaf(Head::Primitive("i32")));
            }
        }
        let types = |solution: &Solution| {
            self.wanted
                .iter()
                .map(|ty| solution.apply(ty))
                .collect::<Vec<_>>()
        };
        if self
            .found
            .iter()
            .all(|found| types(found) != types(&solution))
        {
            self.found.push(solution);
        }
    }

    /// Each way to meet `goal`, and what it needs in turn.
    fn choices(
        &mut self,
        solution: &Solution,
        goal: &Goal,
        depth: usize,
    ) -> Vec<(Solution, Vec<Goal>)> {
        let Goal { ty, bound } = goal;
        let is_open = matches!(ty.head, Head::Param(_));
        let attempt = |pairs: &[(&Ty, &Ty)], needs: Vec<Goal>, is_distinct| {
            let mut solution = Solution {
                is_distinct,
                ..solution.clone()
            };
            pairs
                .iter()
                .all(|(left, right)| solution.unify(left, right))
                .then_some((solution, needs))
        };
        if let Head::Const(_) = bound.head {
            let values: &[&str] = match bound.args[0].head {
                _ if !is_open => return Vec::from_iter(attempt(&[], Vec::new(), false)),
                Head::Primitive("bool") => &["false", "true"],
                Head::Primitive("char") => &["'a'"],
                _ => &["4", "1", "0"],
            };
            let values = values
                .iter()
                .map(|value| Ty::leaf(Head::Const((*value).to_owned())));
            return values
                .filter_map(|value| attempt(&[(ty, &value)], Vec::new(), true))
                .collect();
        }
        if let (true, [inputs, output]) = (bound.is_fn_trait(), &bound.args[..]) {
            let head = if ty.head == Head::FnPointer {
                Head::FnPointer
            } else {
                Head::Closure
            };
            let function = Ty::new(head, [inputs.clone(), output.args[0].clone()]);
            return Vec::from_iter(attempt(&[(ty, &function)], Vec::new(), false));
        }
        if is_open && (is_common(bound) || self.is_guesswork(bound)) {
            let plain = ["i32", "f64"].map(|name| Ty::leaf(Head::Primitive(name)));
            // What is left of std's traits are its operators.
            let is_operator = !is_common(bound) && bound.std_path().is_some();
            let guesses = plain
                .into_iter()
                .chain((!is_operator).then(|| Ty::standard("String", [])));
            let is_guess = !is_common(bound);
            return guesses
                .filter_map(|guess| attempt(&[(ty, &guess)], vec![goal.clone()], is_guess))
                .collect();
        }
        let mut choices = Vec::new();
        let impls = self.impls;
        let candidates: Vec<&Impl> = match &bound.head {
            Head::Projection(name) => impls.with_binding(name).collect(),
            head => impls.of(head).iter().collect(),
        };
        let is_candidate = |found: &&Impl| {
            is_open
                || found.gives.ty.head == ty.head
                || matches!(found.gives.ty.head, Head::Param(_))
        };
        for found in candidates
            .into_iter()
            .filter(is_candidate)
            .filter(|_| depth < MAX_DEPTH)
        {
            // The crate's own impls of std's traits are no better than std's, and harder to build.
            let is_own_trait = matches!(bound.head, Head::Item(_));
            let is_own_type = found
                .gives
                .ty
                .parts()
                .any(|part| matches!(part.head, Head::Item(_)));
            let is_distinct = is_open && found.is_distinct && (is_own_trait || !is_own_type);
            choices.extend(self.through(
                Solution {
                    is_distinct,
                    ..solution.clone()
                },
                goal,
                found,
            ));
        }
        if ty.head == Head::Dyn && ty.args.iter().any(|own| own.head == bound.head) {
            choices.extend(attempt(&[], Vec::new(), false));
        } else if choices.is_empty() && !is_open && (is_common(bound) || self.is_guesswork(bound)) {
            // Operators and comparisons, unless an impl says otherwise, stay within one type.
            let same: Vec<(&Ty, &Ty)> = bound
                .args
                .iter()
                .map(|arg| {
                    if let Head::Binding(_) = arg.head {
                        &arg.args[0]
                    } else {
                        arg
                    }
                })
                .filter(|arg| bound.std_path().is_some() && arg.is_generic() && !arg.contains(ty))
                .map(|arg| (arg, ty))
                .collect();
            let needs = if is_common(bound) {
                self.has_common_trait(ty, bound)
            } else {
                Some(Vec::new())
            };
            choices.extend(needs.and_then(|needs| attempt(&same, needs, false)));
        }
        choices
    }

    fn through(
        &mut self,
        mut solution: Solution,
        goal: &Goal,
        found: &Impl,
    ) -> Option<(Solution, Vec<Goal>)> {
        self.fresh += 1;
        let renamed = |name: &String| {
            (
                name.clone(),
                Ty::param(format!("{name}#impl{}", self.fresh)),
            )
        };
        let renaming: Substitution = found.params.iter().map(renamed).collect();
        let mut needs = Vec::new();
        let mut projections = self.fresh * 1000;
        let mut prepare = |goal: &Goal| {
            let Goal { ty, bound } = goal.substitute(&renaming);
            let [ty, bound] =
                [ty, bound].map(|ty| Solver::name_projections(&ty, &mut needs, &mut projections));
            Goal { ty, bound }
        };
        let gives = prepare(&found.gives);
        let own: Vec<Goal> = found.needs.iter().map(prepare).collect();
        needs.extend(own);
        (solution.unify(&goal.ty, &gives.ty)
            && solution.unify_bounds(&goal.ty, &goal.bound, &gives.bound))
        .then_some((solution, needs))
    }

    /// What it takes for `ty` to have one of the common traits without an impl in sight.
    fn has_common_trait(&self, ty: &Ty, bound: &Ty) -> Option<Vec<Goal>> {
        let name = bound.std_name();
        let of_parts = |name: &str| {
            let parts = ty
                .args
                .iter()
                .filter(|arg| !matches!(arg.head, Head::Const(_)));
            Some(
                parts
                    .map(|part| Goal {
                        ty: part.clone(),
                        bound: Ty::standard(name, []),
                    })
                    .collect(),
            )
        };
        let is_text = matches!(name, "Display" | "ToString");
        let holds = match &ty.head {
            _ if name == "Sized" => !ty.is_unsized(),
            _ if matches!(
                name,
                "Any" | "Send" | "Sync" | "Unpin" | "UnwindSafe" | "RefUnwindSafe"
            ) =>
            {
                true
            }
            Head::Item(_) if name == "ToString" => {
                return Some(vec![Goal {
                    ty: ty.clone(),
                    bound: Ty::standard("Display", []),
                }]);
            }
            // Derive macros of other crates often give these.
            Head::Item(item) => {
                name == "Display"
                    && crate::tokens::mentions(self.names.item(*item).syntax, &["Error"])
            }
            Head::Primitive("f32" | "f64") => !matches!(name, "Eq" | "Ord" | "Hash"),
            Head::Primitive("str") => !matches!(name, "Clone" | "Copy" | "Default"),
            Head::Closure => matches!(name, "Clone" | "Copy"),
            Head::Dyn | Head::Impl => false,
            Head::Ref if matches!(name, "Clone" | "Copy" | "Default") => true,
            Head::RefMut if matches!(name, "Clone" | "Copy" | "Default") => false,
            Head::Ref | Head::RefMut => return of_parts(name),
            Head::Tuple | Head::Array | Head::Slice => return of_parts(name).filter(|_| !is_text),
            Head::External(_) => match ty.std_name() {
                "String" | "Vec" | "Box" | "IntoIter" | "Chars" | "Cursor" | "Iter"
                    if name == "Copy" =>
                {
                    false
                }
                "Vec" | "Option" | "Result" | "IntoIter" | "Cursor" if is_text => false,
                "Vec" | "Option" if name == "Default" => true,
                "Vec" | "Option" | "Result" | "Box" | "IntoIter" | "BufReader" | "Chain" => {
                    return of_parts(name);
                }
                _ => {
                    !matches!(&ty.head, Head::External(path) if path.starts_with(crate::template::HELPERS))
                }
            },
            _ => true,
        };
        holds.then(Vec::new)
    }
}

fn is_common(bound: &Ty) -> bool {
    COMMON_TRAITS.contains(&bound.std_name())
}
