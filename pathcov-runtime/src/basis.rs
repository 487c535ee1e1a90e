//! Rank modulo a large prime, quick enough to ask of every call.
//!
//! Vectors that are independent modulo a prime are independent over the rationals, so the rank is
//! never overstated. A new vector is missed with a chance of about 2⁻⁶¹.

use crate::system_vec::SystemVec;

const PRIME: u64 = (1 << 61) - 1;

/// The span of some path vectors.
#[derive(Clone)]
pub struct Basis {
    /// Each row is zero in the pivot columns of the rows before it.
    rows: SystemVec<Row>,
    /// A pseudo-random vector that is orthogonal to every row.
    null: SystemVec<u64>,
    /// By column: whether the `rest` of some row has it.
    is_shared: SystemVec<bool>,
}

#[derive(Clone)]
struct Row {
    /// The column in which the row is 1.
    pivot: usize,
    /// Its other entries that are not zero, by column.
    rest: SystemVec<(usize, u64)>,
}

impl Basis {
    pub fn new(columns: usize) -> Self {
        Basis {
            rows: SystemVec::new(),
            null: (0..columns as u64).map(|n| scramble(n) % PRIME).collect(),
            is_shared: (0..columns).map(|_| false).collect(),
        }
    }

    pub fn rank(&self) -> usize {
        self.rows.len()
    }

    /// Whether `vector` lies outside the span.
    #[inline]
    pub fn is_new(&self, vector: &[u64]) -> bool {
        self.lacks(vector.iter().copied())
    }

    /// [`Self::is_new`], for a vector that is not in memory.
    #[inline]
    pub fn lacks(&self, counts: impl Iterator<Item = u64>) -> bool {
        // A call would run for centuries before its counts could overflow this sum.
        let products = counts.zip(self.null.iter());
        let sum = products.fold(0u128, |sum, (count, &weight)| {
            sum.wrapping_add(u128::from(count) * u128::from(weight))
        });
        reduce(sum) != 0
    }

    /// Adds `vector`, and says whether the rank rose.
    pub fn insert(&mut self, vector: &[u64]) -> bool {
        if !self.is_new(vector) {
            return false;
        }
        let mut left: SystemVec<u64> = vector.iter().map(|count| count % PRIME).collect();
        for row in self.rows.iter() {
            let factor = std::mem::take(&mut left[row.pivot]);
            if factor != 0 {
                for &(column, entry) in row.rest.iter() {
                    left[column] = multiply_add(PRIME - factor, entry, left[column]);
                }
            }
        }
        let mut entries = left
            .iter()
            .copied()
            .enumerate()
            .filter(|entry| entry.1 != 0);
        // Few paths share a late column, so pivoting on the last keeps the rows sparse.
        let Some((pivot, lead)) = entries.next_back() else {
            return false;
        };
        let scale = inverse(lead);
        let rest = entries.map(|(column, entry)| (column, multiply_add(entry, scale, 0)));
        let rest: SystemVec<_> = rest.collect();
        (rest.iter()).for_each(|&(column, _)| self.is_shared[column] = true);
        self.rows.push(Row { pivot, rest });
        // No earlier row has the column of a `match`'s new arm, which keeps a long one from cubic time.
        let changed = if self.is_shared[pivot] {
            self.rank()
        } else {
            1
        };
        self.solve_pivots(changed);
        true
    }

    /// Makes `null` orthogonal to the last `count` rows again. Its other columns keep their random values.
    fn solve_pivots(&mut self, count: usize) {
        for row in self.rows.iter().rev().take(count) {
            self.null[row.pivot] = row.rest.iter().fold(0, |sum, &(column, entry)| {
                multiply_add(PRIME - entry, self.null[column], sum)
            });
        }
    }
}

/// Whether `vector` is one entry's worth of flow that leaves each decision as often as it arrives.
///
/// `successors` gives, for each outcome, the decision that runs next.
pub fn conserves_flow(successors: impl IntoIterator<Item = Option<u32>>, vector: &[u64]) -> bool {
    let Some((1, outcomes)) = vector.split_first() else {
        return false;
    };
    let departures = outcomes.chunks(2);
    let mut balance: SystemVec<i128> = departures
        .map(|pair| pair.iter().copied().map(i128::from).sum())
        .collect();
    for (next, &count) in successors.into_iter().zip(vector) {
        if let Some(decision) = next {
            balance[decision as usize] -= i128::from(count);
        }
    }
    balance.iter().all(|&left| left == 0)
}

/// SplitMix64's output for the state `n`: a fixed number that looks random.
#[inline]
pub const fn scramble(n: u64) -> u64 {
    let n = n.wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let n = (n ^ (n >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let n = (n ^ (n >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    n ^ (n >> 31)
}

/// `n % PRIME`, without a division: 2⁶¹ is 1 modulo the prime.
#[inline]
fn reduce(n: u128) -> u64 {
    let digits = (n as u64 & PRIME) + ((n >> 61) as u64 & PRIME) + (n >> 122) as u64;
    let folded = (digits & PRIME) + (digits >> 61);
    folded.checked_sub(PRIME).unwrap_or(folded)
}

fn multiply_add(a: u64, b: u64, c: u64) -> u64 {
    reduce(u128::from(a) * u128::from(b) + u128::from(c))
}

/// By Fermat's little theorem.
fn inverse(n: u64) -> u64 {
    (0..61).rev().fold(1, |power, bit| {
        let square = multiply_add(power, power, 0);
        match ((PRIME - 2) >> bit) & 1 {
            0 => square,
            _ => multiply_add(square, n, 0),
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn two_separate_ifs_have_rank_three() {
        let mut basis = Basis::new(5);
        let paths = [
            [1, 1, 0, 1, 0],
            [1, 0, 1, 0, 1],
            [1, 1, 0, 0, 1],
            [1, 0, 1, 1, 0],
        ];
        let rose = paths.map(|path| basis.insert(&path));
        assert_eq!((rose, basis.rank()), ([true, true, true, false], 3));
    }

    #[test]
    fn counts_too_close_for_floating_point_are_told_apart() {
        let mut basis = Basis::new(2);
        assert!(basis.insert(&[1 << 59, (1 << 59) + 1]));
        assert!(!basis.is_new(&[1 << 60, (1 << 60) + 2]));
        assert!(basis.is_new(&[(1 << 59) + 1, (1 << 59) + 2]));
    }

    #[test]
    fn sums_of_inserted_vectors_are_never_new() {
        let mut numbers = (0..).map(|n| scramble(n) % 9);
        let mut basis = Basis::new(40);
        let mut sum = vec![0; 40];
        for rank in 1..=40 {
            let vector: Vec<u64> = numbers.by_ref().take(40).collect();
            assert!(basis.insert(&vector));
            for (total, count) in sum.iter_mut().zip(vector) {
                *total += rank * count;
            }
            assert!(!basis.is_new(&sum));
        }
    }

    #[test]
    fn a_thousand_decisions_reach_full_rank() {
        let path = |flipped: usize| -> Vec<u64> {
            let outcomes = (0..1000).flat_map(|at| if at == flipped { [1, 0] } else { [0, 1] });
            std::iter::once(1).chain(outcomes).collect()
        };
        let mut basis = Basis::new(2001);
        assert!((0..=1000).all(|flipped| basis.insert(&path(flipped))));
        assert!(!basis.is_new(&path(17)));
    }

    #[test]
    fn a_path_that_stops_short_does_not_conserve_flow() {
        let one_loop = [Some(0), Some(0), None];
        assert!(conserves_flow(one_loop, &[1, 7, 1]));
        assert!(!conserves_flow(one_loop, &[1, 7, 0]));
        assert!(!conserves_flow(one_loop, &[2, 7, 2]));
    }
}
