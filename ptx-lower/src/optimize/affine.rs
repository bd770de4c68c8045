//! Integers that are linear in a tile's position and in what the host knows at launch.

use smallvec::SmallVec;

use crate::manifest::Quantity;

/// A number that is fixed for one thread of one launch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) enum Unknown {
    /// The tile's index along x.
    Column,
    /// The index along y of the band of rows that holds the tile.
    Band,
    /// Which of the band's interleaved tiles this is.
    Phase,
    /// The work-item's index along z.
    Plane,
    Host(Quantity),
}

/// `constant + sum(factor * unknown)`, with the unknowns in order and no factor zero.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) struct Affine {
    pub terms: SmallVec<[(Unknown, i128); 1]>,
    pub constant: i128,
}

/// The signed integer of `bytes` that has the low bits of `value`.
pub(super) fn wrap(value: i128, bytes: u32) -> i128 {
    let unused = 128 - 8 * bytes;
    value << unused >> unused
}

pub(super) fn gcd(a: i128, b: i128) -> i128 {
    if b == 0 { a.abs() } else { gcd(b, a % b) }
}

impl From<i128> for Affine {
    fn from(constant: i128) -> Self {
        Self {
            terms: SmallVec::new(),
            constant,
        }
    }
}

impl From<Unknown> for Affine {
    fn from(unknown: Unknown) -> Self {
        Self {
            terms: [(unknown, 1)].into(),
            constant: 0,
        }
    }
}

impl Affine {
    pub fn as_constant(&self) -> Option<i128> {
        self.terms.is_empty().then_some(self.constant)
    }

    pub fn factor(&self, unknown: Unknown) -> i128 {
        self.terms
            .iter()
            .find(|term| term.0 == unknown)
            .map_or(0, |term| term.1)
    }

    /// `self + factor * other`. Callers keep both to 64 bits, or only need the low bits.
    pub fn plus(&self, factor: i128, other: &Self) -> Self {
        let mut sum = self.offset(other.constant.wrapping_mul(factor));
        for &(unknown, scale) in &other.terms {
            let scale = scale.wrapping_mul(factor);
            match sum.terms.binary_search_by_key(&unknown, |term| term.0) {
                Ok(index) => sum.terms[index].1 = sum.terms[index].1.wrapping_add(scale),
                Err(index) => sum.terms.insert(index, (unknown, scale)),
            }
        }
        sum.terms.retain(|term| term.1 != 0);
        sum
    }

    pub fn times(&self, factor: i128) -> Self {
        Self::default().plus(factor, self)
    }

    pub fn offset(&self, constant: i128) -> Self {
        Self {
            terms: self.terms.clone(),
            constant: self.constant.wrapping_add(constant),
        }
    }

    pub fn without_constant(&self) -> Self {
        Self {
            terms: self.terms.clone(),
            constant: 0,
        }
    }

    /// The simplest form with the same low `bytes`.
    pub fn wrapped(mut self, bytes: u32) -> Self {
        self.terms
            .iter_mut()
            .for_each(|term| term.1 = wrap(term.1, bytes));
        self.terms.retain(|term| term.1 != 0);
        self.constant = wrap(self.constant, bytes);
        self
    }

    /// The greatest number that divides every factor, or zero if there are none.
    pub fn period(&self) -> i128 {
        self.terms
            .iter()
            .fold(0, |period, term| gcd(period, term.1))
    }

    /// The quotient, rounded down, and the remainder, if the remainder is always the same.
    pub fn divide(&self, divisor: i128) -> Option<(Self, i128)> {
        (divisor > 0 && self.period() % divisor == 0).then(|| {
            let terms = self
                .terms
                .iter()
                .map(|&(unknown, factor)| (unknown, factor / divisor))
                .collect();
            (
                Self {
                    terms,
                    constant: self.constant.div_euclid(divisor),
                },
                self.constant.rem_euclid(divisor),
            )
        })
    }

    /// Whether it differs between the threads of a launch.
    pub fn varies(&self) -> bool {
        self.terms
            .iter()
            .any(|term| !matches!(term.0, Unknown::Host(_)))
    }

    /// The value, given that of each unknown and its factor.
    pub fn evaluate(&self, value: impl Fn(Unknown, i128) -> Option<i128>) -> Option<i128> {
        self.terms
            .iter()
            .try_fold(self.constant, |sum, &(unknown, factor)| {
                sum.checked_add(factor.checked_mul(value(unknown, factor)?)?)
            })
    }
}
