//! Scalar operations, folded where their operands allow.

use super::{Builder, FALSE, TRUE, ZERO};
use crate::emit::ptx::Value::{self, Imm};
use crate::emit::ptx::{Class, Instruction, Op, Relation};

/// The result of an operation, if it takes no instruction. Floats are left to ptxas.
#[inline]
fn fold(op: Op, from: [Value; 3]) -> Option<Value> {
    Some(match (op, from) {
        (Op::Select32 | Op::Select64, [yes, no, Imm(condition)]) => {
            if condition == 0 {
                no
            } else {
                yes
            }
        }
        (Op::Select32 | Op::Select64, [yes, no, _]) if yes == no => yes,
        (Op::AndPred, [FALSE, ..] | [_, FALSE, _]) => FALSE,
        (Op::OrPred, [TRUE, ..] | [_, TRUE, _]) => TRUE,
        (Op::AndPred, [TRUE, other, _] | [other, TRUE, _]) => other,
        (Op::OrPred, [FALSE, other, _] | [other, FALSE, _]) => other,
        (Op::SetU32(relation), [Imm(a), Imm(b), _]) => relation.holds(a, b).into(),
        (Op::And, [Imm(a), Imm(b), _]) => Imm(a & b),
        (Op::ShrU, [Imm(a), Imm(b), _]) => Imm(a.checked_shr(b).unwrap_or(0)),
        (Op::Add, [Imm(a), Imm(b), _]) => Imm(a.wrapping_add(b)),
        (Op::Sub, [Imm(a), Imm(b), _]) => Imm(a.wrapping_sub(b)),
        (Op::MinU, [Imm(a), Imm(b), _]) => Imm(a.min(b)),
        (Op::MinU, [ZERO, ..]) => ZERO,
        (Op::Mad, [Imm(a), Imm(b), Imm(c)]) => Imm(a.wrapping_mul(b).wrapping_add(c)),
        (Op::Mad, [same, Imm(1), ZERO]) => same,
        (Op::Add | Op::AddSat | Op::Add64 | Op::Sub64 | Op::ShrU, [same, ZERO, _]) => same,
        (Op::Low32 | Op::Widen, [same @ Imm(_), ..]) => same,
        _ => return None,
    })
}

impl Builder<'_> {
    /// The result of an operation with three sources.
    pub fn op3(
        &mut self,
        op: Op,
        a: impl Into<Value>,
        b: impl Into<Value>,
        c: impl Into<Value>,
    ) -> Value {
        self.compute(op, a.into(), b.into(), c.into())
    }

    /// The result of an operation with two sources.
    pub fn op2(&mut self, op: Op, a: impl Into<Value>, b: impl Into<Value>) -> Value {
        self.op3(op, a, b, ZERO)
    }

    /// The result of an operation with one source.
    pub fn op1(&mut self, op: Op, a: impl Into<Value>) -> Value {
        self.op3(op, a, ZERO, ZERO)
    }

    fn compute(&mut self, op: Op, a: Value, b: Value, c: Value) -> Value {
        let from = [a, b, c];
        fold(op, from).unwrap_or_else(|| {
            let into = self.temp(op.result());
            self.push(Instruction::Alu { op, into, from });
            into
        })
    }

    /// The address `base + index * stride`. ptxas makes one instruction of these two, and up to
    /// four of a `mad.wide`.
    pub fn element(&mut self, base: Value, index: Value, stride: impl Into<Value>) -> Value {
        let offset = self.op2(Op::MulWide, index, stride);
        self.op2(Op::Add64, base, offset)
    }

    /// Copies `from` into an existing register with the `mov` or `cvt` that `op` names.
    pub fn assign(&mut self, op: Op, into: Value, from: Value) {
        self.push(Instruction::Alu {
            op,
            into,
            from: [from, ZERO, ZERO],
        });
    }

    /// A 32-bit value in a register, for the places that take no immediate.
    pub fn in_register(&mut self, value: Value) -> Value {
        if let Imm(_) = value {
            self.op1(Op::Mov32, value)
        } else {
            value
        }
    }

    /// `condition ? yes : no`, in 32 bits.
    pub fn select(
        &mut self,
        condition: Value,
        yes: impl Into<Value>,
        no: impl Into<Value>,
    ) -> Value {
        self.op3(Op::Select32, yes, no, condition)
    }

    pub fn and(&mut self, a: Value, b: Value) -> Value {
        self.op2(Op::AndPred, a, b)
    }

    pub fn or(&mut self, a: Value, b: Value) -> Value {
        self.op2(Op::OrPred, a, b)
    }

    /// Compares unsigned integers.
    pub fn compare(&mut self, a: Value, relation: Relation, b: impl Into<Value>) -> Value {
        self.op2(Op::SetU32(relation), a, b)
    }

    /// Compares floats.
    pub fn compare_floats(&mut self, a: Value, relation: Relation, b: impl Into<Value>) -> Value {
        self.op2(Op::SetF32(relation), a, b)
    }

    /// Whether `word` has any bit of `mask`.
    pub fn has_bits(&mut self, word: Value, mask: u32) -> Value {
        let bits = self.op2(Op::And, word, mask);
        self.compare(bits, Relation::Ne, ZERO)
    }

    /// The bits of `word` under `mask`, moved down to bit 0.
    pub fn extract(&mut self, word: Value, mask: u32) -> Value {
        let shifted = self.op2(Op::ShrU, word, mask.trailing_zeros());
        self.op2(Op::And, shifted, mask >> mask.trailing_zeros())
    }

    /// A signed integer, brought into `0..count`.
    pub fn clamp_index(&mut self, index: Value, count: Value) -> Value {
        let last = self.op2(Op::Sub, count, 1);
        let below = self.op2(Op::MinS, index, last);
        self.op2(Op::MaxS, below, ZERO)
    }

    /// `(1 − weight) × a + weight × b`, as OpenCL defines a linear filter.
    pub fn blend(&mut self, a: [Value; 4], b: [Value; 4], weight: Value) -> [Value; 4] {
        let rest = self.op2(Op::SubF, 1.0, weight);
        std::array::from_fn(|channel| {
            let part = self.op2(Op::MulF, a[channel], rest);
            self.op3(Op::Fma, b[channel], weight, part)
        })
    }

    /// The low and the high half of a word.
    pub fn split(&mut self, word: Value) -> [Value; 2] {
        let from = self.in_register(word);
        let into = [self.temp(Class::B16), self.temp(Class::B16)];
        self.push(Instruction::Split { into, from });
        into
    }

    /// Two floats, rounded to the halves of one word.
    pub fn halves(&mut self, low: Value, high: Value) -> Value {
        if self.emitter.target().converts_half_pairs() {
            return self.op2(Op::FloatsToHalves, high, low);
        }
        let halves = [low, high].map(|value| self.op1(Op::FloatToHalf, value));
        self.join(Class::B32, halves)
    }

    /// A value of `class`, from its low and its high half.
    pub fn join(&mut self, class: Class, from: [Value; 2]) -> Value {
        let into = self.fresh(class);
        self.push(Instruction::Join { into, from });
        Value::Temp(into)
    }
}
