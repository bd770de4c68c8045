//! Integer arithmetic on constants and linear forms.

use super::affine::{Affine, Unknown, wrap};
use super::graph::Graph;
use super::node::Id;
use super::opcode::{Int, IntOp, Test};

impl Graph<'_> {
    /// The result of an integer instruction, if it needs no instruction of its own.
    pub fn fold_integer(&mut self, op: IntOp, int: Int, inputs: &[Id]) -> Option<Id> {
        let Int { bytes, signed } = int;
        let value = match (op, inputs) {
            (IntOp::Add, &[a, b]) => return self.sum(a, b),
            (IntOp::Sub, &[a, b]) => self.as_affine(a)?.plus(-1, &self.as_affine(b)?),
            (IntOp::Neg, &[a]) => self.as_affine(a)?.times(-1),
            (IntOp::Not, &[a]) => self.as_affine(a)?.times(-1).offset(-1),
            (IntOp::Abs, &[a]) => {
                let value = self.exact(a, true)?;
                value.times(if self.decide(&value)? { 1 } else { -1 })
            }
            (IntOp::Min | IntOp::Max, &[a, b]) => {
                return Some(
                    if self.is_at_least(a, b, 0, signed)? == (op == IntOp::Max) {
                        a
                    } else {
                        b
                    },
                );
            }
            (IntOp::Compare(test), &[a, b]) => {
                let outcome = self.compare(test, a, b, signed)?;
                return Some(self.truth(outcome));
            }
            (IntOp::Mul | IntOp::MulWide, &[a, b, ref addend @ ..]) => {
                let (a, b, bytes) = match op {
                    IntOp::Mul => (self.as_affine(a)?, self.as_affine(b)?, bytes),
                    _ => (self.exact(a, signed)?, self.exact(b, signed)?, 2 * bytes),
                };
                let product = a
                    .as_constant()
                    .map(|a| b.times(a))
                    .or_else(|| Some(a.times(b.as_constant()?)))?;
                let product = (bytes <= 8).then(|| self.linear(product, bytes))?;
                return addend
                    .first()
                    .map_or(Some(product), |&addend| self.sum(product, addend));
            }
            (IntOp::MulHigh, &[a, b]) if bytes <= 4 => {
                ((self.number(a, signed)? * self.number(b, signed)?) >> (8 * bytes)).into()
            }
            (IntOp::Div | IntOp::Rem, &[a, b]) => {
                let (quotient, remainder) = self.divide(a, b, signed)?;
                if op == IntOp::Div {
                    quotient
                } else {
                    remainder.into()
                }
            }
            (IntOp::And | IntOp::Or | IntOp::Xor, &[a, b]) => {
                self.bitwise(op, a, b).or_else(|| self.bitwise(op, b, a))?
            }
            (IntOp::Shl, &[a, amount]) => self
                .as_affine(a)?
                .times(1 << self.as_constant(amount)?.min(64)),
            (IntOp::Shr, &[a, amount]) => {
                let divisor = 1 << self.as_constant(amount)?.min(64);
                let divides = self.as_affine(a)?.divide(divisor).is_some();
                let value = (divides || divisor >= 1 << 24).then(|| self.exact(a, signed))??;
                match value.divide(divisor) {
                    Some((quotient, _)) => quotient,
                    // This is how compilers take the sign, to round a division towards zero.
                    None => self
                        .bounds
                        .require_within(&value, &0.into(), &(divisor - 1).into())
                        .then(Affine::default)?,
                }
            }
            (IntOp::Extract, &[a, position, length]) if !signed => {
                let (position, length) = (self.as_constant(position)?, self.as_constant(length)?);
                let end = position
                    .checked_add(length)
                    .filter(|&end| end <= (8 * bytes).into())?;
                (self.as_affine(a)?.divide(1 << end)?.1 >> position).into()
            }
            (IntOp::FunnelLeft, &[low, high, amount]) => {
                let both = self.as_constant(high)? << 32 | self.as_constant(low)?;
                i128::from(both << (self.as_constant(amount)? & 31) >> 32).into()
            }
            _ => return None,
        };
        Some(self.linear(value, bytes))
    }

    fn number(&self, id: Id, signed: bool) -> Option<i128> {
        let bits = self.as_constant(id)?.into();
        Some(if signed {
            wrap(bits, self[id].bytes)
        } else {
            bits
        })
    }

    fn sum(&mut self, a: Id, b: Id) -> Option<Id> {
        match (self.as_affine(a), self.as_affine(b)) {
            (Some(first), Some(second)) => Some(self.linear(first.plus(1, &second), self[a].bytes)),
            _ if self[a].bytes == 8 => Some(self.add_addresses(a, b)),
            _ if self.as_constant(a) == Some(0) => Some(b),
            _ => (self.as_constant(b) == Some(0)).then_some(a),
        }
    }

    /// Whether `a >= b + margin`.
    fn is_at_least(&mut self, a: Id, b: Id, margin: i128, signed: bool) -> Option<bool> {
        if self.as_affine(a).and(self.as_affine(b)).is_some() {
            let difference = self.exact(a, signed)?.plus(-1, &self.exact(b, signed)?);
            return self.decide(&difference.offset(-margin));
        }
        let [least, most] = self.difference_limits(a, b, signed, margin)?;
        if self.is_stable(&least) && self.bounds.require(&least) {
            return Some(true);
        }
        (self.is_stable(&most) && self.bounds.require(&most.times(-1).offset(-1))).then_some(false)
    }

    /// Whether `value >= 0`.
    fn decide(&mut self, value: &Affine) -> Option<bool> {
        self.is_stable(value).then(|| self.bounds.decide(value))?
    }

    /// A test of a mode or a radius alone is left open, since a launch with another value would
    /// then have no interior.
    fn is_stable(&self, value: &Affine) -> bool {
        let is_size = |term: &(Unknown, i128)| matches!(term.0, Unknown::Host(quantity) if self.is_size(quantity));
        value.terms.is_empty() || value.varies() || value.terms.iter().any(is_size)
    }

    fn compare(&mut self, test: Test, a: Id, b: Id, signed: bool) -> Option<bool> {
        if test.less != test.greater {
            // `a - b >= 0` tells `less` from the rest, and `a - b - 1 >= 0` tells `greater`.
            return Some(
                self.is_at_least(a, b, (test.equal == test.less).into(), signed)? == test.greater,
            );
        }
        // Pointers into one object are equal if their offsets are.
        let bytes = self[a].bytes;
        let difference = match (self.as_affine(a), self.as_affine(b)) {
            (Some(a), Some(b)) => a.plus(-1, &b),
            _ if bytes == 8 => {
                let ((a, first), (b, second)) = (self.split_address(a), self.split_address(b));
                (a == b).then(|| (i128::from(first) - i128::from(second)).into())?
            }
            _ => return None,
        };
        let difference = self.bounds.exact(&difference, bytes, true)?;
        let differs = match difference.divide(difference.period()) {
            None => difference.constant != 0,
            Some((_, 1..)) => true,
            Some(_) => (self.decide(&difference.offset(-1))? || !self.decide(&difference)?)
                .then_some(true)?,
        };
        Some(if differs { test.less } else { test.equal })
    }

    fn divide(&mut self, a: Id, b: Id, signed: bool) -> Option<(Affine, i128)> {
        let divisor = self.number(b, signed).filter(|&divisor| divisor != 0)?;
        if let Some(dividend) = self.number(a, signed) {
            return Some(((dividend / divisor).into(), dividend % divisor));
        }
        self.as_affine(a)?.divide(divisor)?;
        let dividend = self.exact(a, signed)?;
        // PTX rounds towards zero, which is down only for what is not negative.
        self.bounds
            .require(&dividend)
            .then(|| dividend.divide(divisor))?
    }

    /// A tile starts at a multiple of its size, so the low bits of its ids are constants.
    fn bitwise(&mut self, op: IntOp, value: Id, mask: Id) -> Option<Affine> {
        let (form, mask) = (self.as_affine(value)?, self.number(mask, true)?);
        let apply = |bits: i128| match op {
            IntOp::And => bits & mask,
            IntOp::Or => bits | mask,
            _ => bits ^ mask,
        };
        if let Some(constant) = form.as_constant() {
            return Some(apply(constant).into());
        }
        let known_bits = form.period().trailing_zeros();
        let low = form.constant.rem_euclid(1 << known_bits);
        let (high, low) = (form.offset(-low), apply(low).rem_euclid(1 << known_bits));
        match (op, mask >> known_bits) {
            (IntOp::And, 0) => Some(low.into()),
            (IntOp::And, -1) | (IntOp::Or | IntOp::Xor, 0) => Some(high.offset(low)),
            (IntOp::Xor, -1) => Some(high.times(-1).offset(low - (1 << known_bits))),
            // A mask that only clears high bits, as in a zero extension.
            (IntOp::And, kept) if mask >= 1 << 16 && kept & (kept + 1) == 0 => {
                let value = high.offset(low);
                self.bounds
                    .require_within(&value, &0.into(), &mask.into())
                    .then_some(value)
            }
            _ => None,
        }
    }
}
