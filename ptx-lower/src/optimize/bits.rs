//! Predicates, selects, and the splitting and joining of registers.

use super::affine::wrap;
use super::graph::Graph;
use super::node::{Id, Node, Slice};

impl Graph<'_> {
    pub fn truth(&mut self, value: bool) -> Id {
        self.constant(value, 0)
    }

    pub fn not(&mut self, value: Id) -> Id {
        match &self[value].node {
            &Node::Const(bits) => self.truth(bits == 0),
            Node::Op(opcode, inputs) if &**opcode == "not.pred" => inputs[0],
            _ => self.op("not.pred", &[value], 0),
        }
    }

    pub fn and(&mut self, a: Id, b: Id) -> Id {
        self.connect("and.pred", false, a, b)
    }

    pub fn or(&mut self, a: Id, b: Id) -> Id {
        self.connect("or.pred", true, a, b)
    }

    /// `decisive` is the input that settles the result alone.
    fn connect(&mut self, opcode: &str, decisive: bool, a: Id, b: Id) -> Id {
        for (first, second) in [(a, b), (b, a)] {
            if let Some(bits) = self.as_constant(first) {
                return if (bits != 0) == decisive {
                    first
                } else {
                    second
                };
            }
        }
        if a == b {
            a
        } else if self.not(a) == b {
            self.truth(decisive)
        } else {
            self.op(opcode, &[a, b], 0)
        }
    }

    pub fn select(&mut self, condition: Id, yes: Id, no: Id) -> Id {
        match &self[condition].node {
            _ if yes == no => yes,
            &Node::Const(bits) => {
                if bits != 0 {
                    yes
                } else {
                    no
                }
            }
            Node::Op(opcode, inputs) if &**opcode == "not.pred" => self.select(inputs[0], no, yes),
            _ if self[yes].bytes == 0 => {
                let otherwise = self.not(condition);
                let (yes, no) = (self.and(condition, yes), self.and(otherwise, no));
                self.or(yes, no)
            }
            _ => self.select_value(condition, yes, no),
        }
    }

    /// `if a { if b { x = y } }` becomes one choice, whose predicate all channels share.
    fn select_value(&mut self, condition: Id, yes: Id, no: Id) -> Id {
        let otherwise = self.not(condition);
        for (outer, choice, other) in [(condition, yes, no), (otherwise, no, yes)] {
            if let Some((inner, value)) = self.choice_against(choice, other) {
                let both = self.and(outer, inner);
                return self.select(both, value, other);
            }
        }
        let bytes = self[yes].bytes;
        let opcode = ["selp.b16", "selp.b32", "selp.b64"][bytes as usize / 4];
        self.op(opcode, &[yes, no, condition], bytes)
    }

    /// If `choice` selects between `other` and some value: when it takes that value, and the value.
    fn choice_against(&mut self, choice: Id, other: Id) -> Option<(Id, Id)> {
        let Node::Op(opcode, inputs) = &self[choice].node else {
            return None;
        };
        match inputs[..] {
            _ if !opcode.starts_with("selp") => None,
            [yes, no, condition] if no == other => Some((condition, yes)),
            [yes, no, condition] if yes == other => Some((self.not(condition), no)),
            _ => None,
        }
    }

    /// Some bytes of `value`, in a register of `width`, which is at least as many.
    pub fn part(&mut self, value: Id, slice: Slice, width: u32) -> Id {
        let slice = Slice {
            signed: slice.signed && slice.bytes < width,
            ..slice
        };
        let (
            Slice {
                offset,
                bytes,
                signed,
            },
            held,
        ) = (slice, self[value].bytes);
        if bytes == held && width == held {
            return value;
        }
        let within = |outer: Slice| Slice {
            offset: outer.offset + offset,
            ..slice
        };
        match self[value].node {
            Node::Const(bits) => {
                let bits = wrap((bits >> (8 * offset)).into(), bytes);
                return self.constant(
                    if signed {
                        bits
                    } else {
                        bits.rem_euclid(1 << (8 * bytes))
                    },
                    width,
                );
            }
            // A whole 32-bit argument is better left to become a linear form.
            Node::Argument(index, outer) if offset + bytes <= outer.bytes && bytes < held => {
                return self.argument(index, within(outer), width);
            }
            Node::Part(inner, outer) if offset + bytes <= outer.bytes => {
                return self.part(inner, within(outer), width);
            }
            Node::Join(halves) if offset % (held / 2) + bytes <= held / 2 => {
                let half = halves[(offset / (held / 2)) as usize];
                return self.part(
                    half,
                    Slice {
                        offset: offset % (held / 2),
                        ..slice
                    },
                    width,
                );
            }
            _ => {}
        }
        let linear = self.as_affine(value).and_then(|affine| {
            let (shifted, _) = affine.divide(1 << (8 * offset))?;
            if bytes == width {
                Some(shifted)
            } else {
                self.bounds.exact(&shifted, bytes, signed)
            }
        });
        match linear {
            Some(linear) => self.linear(linear, width),
            None => self.add(Node::Part(value, slice), width),
        }
    }

    /// Two registers of one width, as a register of twice that.
    pub fn join(&mut self, low: Id, high: Id) -> Id {
        let half = self[low].bytes;
        let adjoin = |a: Slice, b: Slice| {
            let whole = Slice::unsigned(a.offset, 2 * half);
            (a.bytes == half
                && b.bytes == half
                && b.offset == a.offset + half
                && a.offset.is_multiple_of(2 * half))
            .then_some(whole)
        };
        match (&self[low].node, &self[high].node) {
            (&Node::Const(low), &Node::Const(high)) => {
                self.constant(high << (8 * half) | low, 2 * half)
            }
            (_, Node::Const(0)) => self.part(low, Slice::unsigned(0, half), 2 * half),
            (&Node::Part(a, first), &Node::Part(b, second))
                if a == b
                    && let Some(whole) = adjoin(first, second) =>
            {
                self.part(a, whole, 2 * half)
            }
            _ => self.add(Node::Join([low, high]), 2 * half),
        }
    }

    /// An address as a base and a constant.
    pub fn split_address(&mut self, address: Id) -> (Id, i64) {
        match &self[address].node {
            &Node::Offset(base, offset) => (base, offset),
            Node::Linear(value) => {
                let offset = value.constant as i64;
                (self.linear(value.without_constant(), 8), offset)
            }
            &Node::Const(bits) => (self.constant(0, 8), bits.cast_signed()),
            _ => (address, 0),
        }
    }

    /// A 64-bit sum, with its constant parts drawn out.
    pub fn add_addresses(&mut self, a: Id, b: Id) -> Id {
        let ((a, first), (b, second)) = (self.split_address(a), self.split_address(b));
        let base = match (self.as_constant(a), self.as_constant(b)) {
            (Some(_), _) => b,
            (_, Some(_)) => a,
            _ => self.op("add.s64", &[a, b], 8),
        };
        match first.wrapping_add(second) {
            0 => base,
            offset => self.add(Node::Offset(base, offset), 8),
        }
    }
}
