//! Linear limits on integers that are not linear themselves, such as `width / 2` and `width & ~1`.
//! They are enough to decide a comparison with an id away from the edges.

use super::affine::Affine;
use super::graph::{Graph, Sources};
use super::node::{Id, Node};

/// Limits are kept in units of one part in this many, so that halves and quarters are exact.
const PARTS: i128 = 256;
const MAX_DEPTH: u32 = 5;

impl Graph<'_> {
    /// The least and the most that `a - b - less` can be, in some positive unit, for 32-bit integers.
    pub fn difference_limits(
        &mut self,
        a: Id,
        b: Id,
        signed: bool,
        less: i128,
    ) -> Option<[Affine; 2]> {
        let ([a_least, a_most], [b_least, b_most]) = (self.limits(a, 0)?, self.limits(b, 0)?);
        let agrees = signed || self.bounds.require(&a_least) && self.bounds.require(&b_least);
        agrees.then(|| {
            [a_least.plus(-1, &b_most), a_most.plus(-1, &b_least)]
                .map(|limit| limit.offset(-less * PARTS))
        })
    }

    fn limits(&mut self, id: Id, depth: u32) -> Option<[Affine; 2]> {
        if self[id].bytes != 4 || self[id].sources.contains(Sources::MEMORY) || depth > MAX_DEPTH {
            return None;
        }
        let Node::Op(opcode, inputs) = self[id].node.clone() else {
            let value = self.exact(id, true)?.times(PARTS);
            return Some([value.clone(), value]);
        };
        let constant = inputs
            .get(1)
            .and_then(|&input| self.as_constant(input))
            .map(|bits| i128::from(bits as i32));
        let mut of = |index: usize| self.limits(*inputs.get(index)?, depth + 1);
        let [least, most] = match (&*opcode, constant) {
            ("and.b32", Some(mask @ 0..)) => [0.into(), (mask * PARTS).into()],
            ("and.b32", Some(mask)) => {
                of(0).map(|[least, most]| [least.offset((mask + 1) * PARTS), most])?
            }
            ("or.b32", Some(mask @ 0..)) => {
                of(0).map(|[least, most]| [least, most.offset(mask * PARTS)])?
            }
            ("add.s32" | "add.u32", _) => of(0)
                .zip(of(1))
                .map(|([a, b], [c, d])| [a.plus(1, &c), b.plus(1, &d)])?,
            ("sub.s32" | "sub.u32", _) => of(0)
                .zip(of(1))
                .map(|([a, b], [c, d])| [a.plus(-1, &d), b.plus(-1, &c)])?,
            ("shl.b32", Some(shift @ 0..16)) => of(0)?.map(|limit| limit.times(1 << shift)),
            ("shr.s32" | "shr.u32", Some(shift @ 0..16)) => {
                let ([least, most], divisor) = (of(0)?, 1 << shift);
                let rounded_down = least.offset((1 - divisor) * PARTS).divide(divisor)?.0;
                let limits = [rounded_down, most.offset(divisor - 1).divide(divisor)?.0];
                (opcode.contains(".s") || self.bounds.require(&least)).then_some(limits)?
            }
            ("selp.b32", _) => {
                let ([a, b], [c, d]) = of(0).zip(of(1))?;
                (a.terms == c.terms && b.terms == d.terms).then(|| [a.min(c), b.max(d)])?
            }
            _ => return None,
        };
        // The limits hold only if the instruction does not wrap.
        let [floor, ceiling] =
            [i32::MIN, i32::MAX].map(|end| Affine::from(i128::from(end) * PARTS));
        let fits = self.bounds.require(&least.plus(-1, &floor))
            && self.bounds.require(&ceiling.plus(-1, &most));
        fits.then_some([least, most])
    }
}
