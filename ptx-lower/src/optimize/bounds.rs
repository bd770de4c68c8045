//! Decides comparisons ahead of time, by shrinking the interior to where the decision holds.
//!
//! This is what removes clamps, early returns and border cases, whether the kernel or its
//! sampler asks for them. The host evaluates the recorded bounds at each launch, so a decision
//! that was taken for a typical launch is never wrong for another: more work-items just run as
//! border.

use std::collections::BTreeMap;

use super::Layout;
use super::affine::{Affine, Unknown, wrap};
use crate::facts::Facts;
use crate::manifest::{Axis, Bound, Quantity};

/// A comparison is decided if it comes out the same at these fractions of the range.
const MOST_OF_THE_RANGE: [(i128, i128); 2] = [(1, 8), (7, 8)];
const THE_MIDDLE: [(i128, i128); 2] = [(1, 2); 2];

pub(super) struct Bounds<'a> {
    facts: &'a Facts,
    layout: Layout,
    /// For each sum of terms, the least constant that must keep it from going negative.
    required: BTreeMap<Affine, i128>,
}

impl<'a> Bounds<'a> {
    pub fn new(facts: &'a Facts, layout: Layout) -> Self {
        Self {
            facts,
            layout,
            required: BTreeMap::new(),
        }
    }

    /// Makes `value >= 0` true in the interior, unless that would leave too little of it.
    pub fn require(&mut self, value: &Affine) -> bool {
        let least =
            value.evaluate(|unknown, factor| Some(self.extremes(unknown)[usize::from(factor < 0)]));
        if least.is_some_and(|least| least >= 0) {
            return true;
        }
        let Some(value) = self.along_one_axis(value) else {
            return false;
        };
        let holds_at = |(part, whole): (i128, i128)| {
            let index = |axis, cell: u32| {
                let size = self.facts.typical(Quantity::GlobalSize { axis })?;
                Some((i128::from(size) / i128::from(cell) - 1).max(0) * part / whole)
            };
            let typical = value.evaluate(|unknown, _| match unknown {
                Unknown::Host(quantity) => self.facts.typical(quantity).map(i128::from),
                Unknown::Column => index(Axis::X, self.layout.tile.width),
                _ => index(Axis::Y, self.layout.band_rows()),
            });
            typical.is_some_and(|typical| typical >= 0)
        };
        let probes = if self.layout.forced {
            THE_MIDDLE
        } else {
            MOST_OF_THE_RANGE
        };
        if !probes.into_iter().all(holds_at) {
            return false;
        }
        let constant = self
            .required
            .entry(value.without_constant())
            .or_insert(value.constant);
        *constant = value.constant.min(*constant);
        true
    }

    /// Whether `value >= 0` in the interior.
    pub fn decide(&mut self, value: &Affine) -> Option<bool> {
        if self.require(value) {
            Some(true)
        } else {
            self.require(&value.times(-1).offset(-1)).then_some(false)
        }
    }

    pub fn require_within(&mut self, value: &Affine, least: &Affine, most: &Affine) -> bool {
        self.require(&value.plus(-1, least)) && self.require(&most.plus(-1, value))
    }

    /// The number that the low `bytes` of `value` stand for, as a form that does not wrap.
    pub fn exact(&mut self, value: &Affine, bytes: u32, signed: bool) -> Option<Affine> {
        let size = 1i128 << (8 * bytes);
        if let Some(constant) = value.as_constant() {
            return Some(
                if signed {
                    wrap(constant, bytes)
                } else {
                    constant.rem_euclid(size)
                }
                .into(),
            );
        }
        let least = if signed { -size / 2 } else { 0 };
        let value = value.clone().wrapped(bytes);
        let mut candidates = [0, size, -size]
            .into_iter()
            .map(|shift| value.offset(shift));
        candidates.find(|value| {
            // Test both ends before recording either, or a rejected form would shrink the interior.
            let mut trial = Self::new(self.facts, self.layout);
            let fits = trial.require_within(value, &least.into(), &(least + size - 1).into());
            fits && self.require_within(value, &least.into(), &(least + size - 1).into())
        })
    }

    pub fn to_manifest(&self) -> Vec<Bound> {
        let bounds = self.required.iter().map(|(terms, &constant)| {
            let host = terms
                .terms
                .iter()
                .filter_map(|&(unknown, factor)| match unknown {
                    Unknown::Host(quantity) => Some((factor as i32, quantity)),
                    _ => None,
                });
            let (axis, step) = match terms.factor(Unknown::Band) {
                0 => (Axis::X, terms.factor(Unknown::Column)),
                step => (Axis::Y, step),
            };
            Bound {
                axis,
                step: step as i32,
                constant: constant as i64,
                terms: host.collect(),
            }
        });
        bounds.collect()
    }

    /// The least and greatest values in any launch that can be tiled.
    fn extremes(&self, unknown: Unknown) -> [i128; 2] {
        match unknown {
            Unknown::Column => [0, (1 << 30) / i128::from(self.layout.tile.width)],
            Unknown::Band => [0, (1 << 16) / i128::from(self.layout.band_rows())],
            Unknown::Phase => [0, i128::from(self.layout.row_stride) - 1],
            Unknown::Plane => [0, 1 << 16],
            Unknown::Host(Quantity::Int { .. }) => [i32::MIN.into(), i32::MAX.into()],
            Unknown::Host(Quantity::ImageSize { .. }) => [0, u32::MAX.into()],
            Unknown::Host(Quantity::GlobalSize { .. }) => [1, 1 << 30],
            Unknown::Host(Quantity::GlobalOffset { .. }) => [0, u64::MAX.into()],
        }
    }

    /// A condition that implies `value >= 0` and has the form of a [`Bound`].
    fn along_one_axis(&self, value: &Affine) -> Option<Affine> {
        let last_plane =
            Affine::from(Unknown::Host(Quantity::GlobalSize { axis: Axis::Z })).offset(-1);
        let last_phase = Affine::from(self.extremes(Unknown::Phase)[1]);
        let mut value = value.clone();
        for (unknown, last) in [(Unknown::Plane, last_plane), (Unknown::Phase, last_phase)] {
            let factor = value.factor(unknown);
            value = value
                .plus(-factor, &unknown.into())
                .plus(factor.min(0), &last);
        }
        let (value, _) = value.divide(value.period())?;
        let is_small = value.terms.iter().all(|term| i32::try_from(term.1).is_ok());
        let has_one_axis = value.factor(Unknown::Column) == 0 || value.factor(Unknown::Band) == 0;
        // A smaller constant only makes the condition stricter.
        let constant = value.constant.min(i64::MAX.into());
        (is_small && has_one_axis && constant >= i64::MIN.into())
            .then_some(Affine { constant, ..value })
    }
}
