//! Finds types for generic parameters that meet their bounds, by backtracking over the impls.
//!
//! Where syntax cannot tell, the answer is a guess, and rustc has the last word.

use std::collections::HashSet;

use pathcov_flow::names::Names;

use super::assumptions::{constants, guesses, is_common, needs_of_common_trait};
use super::impls::Impl;
use super::{Goal, Head, Impls, Solution, Substitution, Ty, fakes};

/// Bounds the search, since blanket impls can lead on for ever.
const MAX_STEPS: usize = 2000;
const MAX_DEPTH: usize = 5;
const MAX_SOLUTIONS: usize = 8;
/// The solutions are chosen from up to this many, where several parameters can vary.
const MAX_COMBINATIONS: usize = 32;

/// A goal, and how many impls deep it arose.
type Pending = (Goal, usize);
/// One way to meet a goal, and what it needs in turn.
type Choice = (Solution, Vec<Goal>);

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
        self.most_varied()
    }

    /// The first solution, then each time the one that gives the most parameters a type that they
    /// have not had. So a few instances try every choice, as a failing reader and a failing writer.
    fn most_varied(mut self) -> Vec<Solution> {
        let (mut chosen, mut seen) = (Vec::new(), HashSet::new());
        let types = |solution: &Solution| {
            let types = self.wanted.iter().map(|param| solution.apply(param));
            Vec::from_iter(types.enumerate())
        };
        while chosen.len() < MAX_SOLUTIONS {
            let known = |solution| {
                types(solution)
                    .iter()
                    .filter(|it| seen.contains(*it))
                    .count()
            };
            let Some(best) = (0..self.found.len()).min_by_key(|&at| known(&self.found[at])) else {
                break;
            };
            seen.extend(types(&self.found[best]));
            chosen.push(self.found.remove(best));
        }
        chosen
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
        let enough = (MAX_SOLUTIONS * self.wanted.len()).clamp(MAX_SOLUTIONS, MAX_COMBINATIONS);
        if self.steps > MAX_STEPS || self.found.len() == enough {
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
            // A goal on a known type needs one solution. A parameter gets more only if they
            // may behave differently.
            if !is_first && !solution.is_distinct {
                continue;
            }
            solution.is_distinct &= is_open;
            let needs = needs.into_iter().map(|need| (need, depth + 1));
            self.search(solution, needs.chain(pending.iter().cloned()).collect());
        }
    }

    /// The order of goals: those on known types first, then the bounds that narrow a parameter most.
    fn urgency(&self, solution: &Solution, goal: &Goal) -> u8 {
        match (solution.apply(&goal.ty).head, &goal.bound.head) {
            (Head::Param(_), _) if goal.bound.std_name() == "Sized" => 6,
            (Head::Param(_), Head::Projection(_)) => 5,
            (Head::Param(_), Head::Item(_)) if !self.impls.of(&goal.bound.head).is_empty() => 1,
            (Head::Param(_), _) if is_common(&goal.bound) => 4,
            (Head::Param(_), _) if self.is_guesswork(&goal.bound) => 3,
            (Head::Param(_), _) => 2,
            _ => 0,
        }
    }

    /// Whether this trait may have impls that are not known.
    fn is_guesswork(&self, bound: &Ty) -> bool {
        let impls = self.impls.of(&bound.head);
        match bound.head {
            Head::Item(_) => impls.iter().all(|found| found.gives.ty.is_fake()),
            Head::External(_) => {
                !bound.is_fn_trait() && !impls.first().is_some_and(|found| found.is_of_std)
            }
            _ => false,
        }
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

    /// Each way to meet `goal`.
    fn choices(&mut self, solution: &Solution, goal: &Goal, depth: usize) -> Vec<Choice> {
        let Goal { ty, bound } = goal;
        if let Some(mut types) = built_in(goal) {
            let is_distinct = matches!(bound.head, Head::Const(_));
            // Of two lengths, each is to be the greater in some instance.
            let constants = solution
                .bound
                .values()
                .filter(|it| matches!(it.head, Head::Const(_)));
            if is_distinct && types.len() > 1 && constants.count() % 2 == 1 {
                types.swap(0, 1);
            }
            return as_each(
                &Solution {
                    is_distinct,
                    ..solution.clone()
                },
                ty,
                &types,
                &[],
            );
        }
        let is_open = matches!(ty.head, Head::Param(_));
        let is_vague = is_common(bound) || self.is_guesswork(bound);
        let mut choices = Vec::new();
        // A trait with a fake needs no guess.
        if is_open && is_vague && !self.impls.has_fake(&bound.head) {
            let solution = Solution {
                is_distinct: !is_common(bound) || bound.std_name() == "Any",
                ..solution.clone()
            };
            choices = as_each(&solution, ty, &guesses(bound), std::slice::from_ref(goal));
        }
        if depth < MAX_DEPTH {
            let known = self.through_impls(solution, goal);
            // What is known to have another crate's trait goes before the guesses.
            let position = if bound.std_path().is_some() {
                choices.len()
            } else {
                0
            };
            choices.splice(position..position, known);
        }
        // No impl of a dependency's type is in sight.
        let is_foreign = matches!(ty.head, Head::External(_)) && ty.std_path().is_none();
        if choices.is_empty() && !is_open && (is_vague || is_foreign) {
            choices.extend(self.assumed(solution, goal));
        }
        choices
    }

    fn through_impls(&mut self, solution: &Solution, goal: &Goal) -> Vec<Choice> {
        let is_open = matches!(goal.ty.head, Head::Param(_));
        if is_open && is_common(&goal.bound) && !goal.bound.positional().any(has_item) {
            return Vec::new();
        }
        self.impls
            .candidates(goal, MAX_STEPS)
            .into_iter()
            .filter_map(|found| {
                // The crate's own impls of std's traits are no better than std's, and harder to build.
                let is_distinct = is_open
                    && found.is_distinct
                    && (found.is_of_std || goal.bound.std_path().is_none());
                self.through(
                    Solution {
                        is_distinct,
                        ..solution.clone()
                    },
                    goal,
                    found,
                )
            })
            .collect()
    }

    /// Assumes that a type has a trait of which no impl is known, unless that is unlikely.
    fn assumed(&self, solution: &Solution, Goal { ty, bound }: &Goal) -> Option<Choice> {
        let mut solution = Solution {
            is_distinct: false,
            ..solution.clone()
        };
        if bound.std_path().is_none() {
            return (!ty.is_fake()).then(|| (solution, Vec::new()));
        }
        if ty.is_helper() && !is_common(bound) {
            return None;
        }
        if ty.is_fake() {
            return fakes::TRAITS
                .contains(&bound.std_name())
                .then(|| (solution, Vec::new()));
        }
        // Comparisons and operators stay within one type.
        let operands = bound.positional().chain(bound.bindings().map(|(_, ty)| ty));
        let mut open = operands.filter(|operand| operand.is_generic() && !operand.contains(ty));
        let needs = match is_common(bound) {
            true => needs_of_common_trait(self.names, ty, bound)?,
            false => matches!(ty.head, Head::Primitive(_) | Head::External(_) | Head::Ref)
                .then(Vec::new)?,
        };
        open.all(|operand| solution.unify(operand, ty))
            .then_some((solution, needs))
    }

    fn through(&mut self, mut solution: Solution, goal: &Goal, found: &Impl) -> Option<Choice> {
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
        // An associated type that nobody asks for need not be worked out.
        let mut gives = found.gives.clone();
        gives.bound.args.retain(
            |arg| !matches!(&arg.head, Head::Binding(name) if goal.bound.binding(name).is_none()),
        );
        let gives = prepare(&gives);
        let own: Vec<Goal> = found.needs.iter().map(prepare).collect();
        needs.extend(own);
        (solution.unify(&goal.ty, &gives.ty)
            && solution.unify_bounds(&goal.ty, &goal.bound, &gives.bound))
        .then_some((solution, needs))
    }
}

/// The types that meet a goal which needs no impl: a constant's, a closure's, a trait object's or an `impl Trait`'s.
fn built_in(Goal { ty, bound }: &Goal) -> Option<Vec<Ty>> {
    let is_declared = || ty.args.iter().any(|own| own.head == bound.head);
    match (&bound.head, &bound.args[..]) {
        (Head::Const(_), [of]) if matches!(ty.head, Head::Param(_)) => Some(constants(of)),
        (Head::Const(_), _) => Some(vec![ty.clone()]),
        _ if ty.head == Head::Impl && is_declared() => Some(vec![ty.clone()]),
        (_, [inputs, output]) if bound.is_fn_trait() => {
            let head = match ty.head {
                Head::FnPointer => Head::FnPointer,
                _ => Head::Closure,
            };
            Some(vec![Ty::new(
                head,
                [inputs.clone(), output.args[0].clone()],
            )])
        }
        _ if ty.head == Head::Dyn && is_declared() => Some(vec![ty.clone()]),
        _ => None,
    }
}

/// A choice for each of `candidates` that `ty` can be.
fn as_each(solution: &Solution, ty: &Ty, candidates: &[Ty], needs: &[Goal]) -> Vec<Choice> {
    let attempts = candidates.iter().filter_map(|candidate| {
        let mut solution = solution.clone();
        solution
            .unify(ty, candidate)
            .then(|| (solution, needs.to_vec()))
    });
    attempts.collect()
}

fn has_item(ty: &Ty) -> bool {
    ty.parts().any(|part| matches!(part.head, Head::Item(_)))
}
