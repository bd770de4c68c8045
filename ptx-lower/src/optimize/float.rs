//! Float arithmetic that the host can do with exactly the device's result.

use super::affine::Affine;
use super::graph::Graph;
use super::node::{Id, Node};
use super::opcode::Test;

/// A float coordinate is followed in eighths of a texel.
const EIGHTHS: i128 = 8;
/// With three bits of fraction, numbers up to this are exact in an `f32`.
const EXACT_TEXELS: i128 = 1 << 20;

impl Graph<'_> {
    /// The result of an IEEE instruction on constants. NaNs are left to the device, whose
    /// payloads differ from the host's.
    pub fn fold_float(&mut self, opcode: &str, inputs: &[Id], bytes: u32) -> Option<Id> {
        let mut bits = [0u32; 3];
        for (slot, &input) in bits.iter_mut().zip(inputs) {
            *slot = self.as_constant(input).filter(|_| self[input].bytes == 4)? as u32;
        }
        let [a, b, c] = bits.map(f32::from_bits);
        let result = match opcode {
            _ if inputs.len() > 3 || bytes > 4 => return None,
            "cvt.rn.f32.s32" => bits[0].cast_signed() as f32,
            "cvt.rn.f32.u32" => bits[0] as f32,
            _ if [a, b, c].iter().any(|input| input.is_nan()) => return None,
            "add.rn.f32" => a + b,
            "sub.rn.f32" => a - b,
            "mul.rn.f32" => a * b,
            "div.rn.f32" => a / b,
            "fma.rn.f32" => a.mul_add(b, c),
            "sqrt.rn.f32" => a.sqrt(),
            "neg.f32" => -a,
            "abs.f32" => a.abs(),
            // The order of two zeros is the device's to choose.
            "min.f32" if inputs.len() == 2 && (a != b || bits[0] == bits[1]) => a.min(b),
            "max.f32" if inputs.len() == 2 && (a != b || bits[0] == bits[1]) => a.max(b),
            _ => match *opcode.split('.').collect::<Vec<_>>() {
                ["cvt", rounding, "f32", "f32"] => to_whole(a, rounding)?,
                ["cvt", rounding, "s32", "f32"] => {
                    return Some(self.constant(to_whole(a, rounding)? as i32, 4));
                }
                ["cvt", rounding, "u32", "f32"] => {
                    return Some(self.constant(to_whole(a, rounding)? as u32, 4));
                }
                ["setp", test, "f32"] => {
                    let Test {
                        less,
                        equal,
                        greater,
                    } = Test::named(test)?;
                    return Some(self.truth(less && a < b || equal && a == b || greater && a > b));
                }
                _ => return None,
            },
        };
        (!result.is_nan()).then(|| self.constant(result.to_bits(), 4))
    }

    /// The texel that an unnormalized float coordinate falls in, if no step of it rounds.
    pub fn texel_of_float(&mut self, coordinate: Id) -> Option<Affine> {
        Some(self.in_eighths(coordinate, 0)?.divide(EIGHTHS)?.0)
    }

    /// The integer that a float coordinate was made from, by way of exact steps only.
    pub fn integer_behind(&self, mut coordinate: Id) -> Option<Id> {
        loop {
            let Node::Op(opcode, inputs) = &self[coordinate].node else {
                return None;
            };
            match &**opcode {
                "cvt.rn.f32.s32" | "cvt.rn.f32.u32" => return Some(inputs[0]),
                "add.rn.f32" if self.as_constant(*inputs.get(1)?).is_some() => {
                    coordinate = inputs[0]
                }
                _ => return None,
            }
        }
    }

    fn in_eighths(&mut self, id: Id, depth: u32) -> Option<Affine> {
        let value = match self[id].node.clone() {
            Node::Const(bits) => {
                let eighths = f32::from_bits(bits as u32) * EIGHTHS as f32;
                (eighths.fract() == 0.0).then(|| (eighths as i64 as i128).into())?
            }
            Node::Op(opcode, inputs) if depth < 8 => {
                if let (Some(source), &[input]) = (opcode.strip_prefix("cvt.rn.f32."), &inputs[..])
                {
                    let fits = matches!(
                        (source, self[input].bytes),
                        ("s32" | "u32", 4) | ("s64" | "u64", 8)
                    );
                    fits.then(|| self.exact(input, source.starts_with('s')))??
                        .times(EIGHTHS)
                } else {
                    let is_linear = matches!(
                        &*opcode,
                        "add.rn.f32" | "sub.rn.f32" | "mul.rn.f32" | "fma.rn.f32"
                    );
                    let inputs = inputs
                        .iter()
                        .map(|&input| is_linear.then(|| self.in_eighths(input, depth + 1))?);
                    match (&opcode[..3], &inputs.collect::<Option<Vec<_>>>()?[..]) {
                        ("add", [a, b]) => a.plus(1, b),
                        ("sub", [a, b]) => a.plus(-1, b),
                        ("mul", [a, b]) => product(a, b)?,
                        ("fma", [a, b, c]) => product(a, b)?.plus(1, c),
                        _ => return None,
                    }
                }
            }
            _ => return None,
        };
        let limit = EXACT_TEXELS * EIGHTHS;
        self.bounds
            .require_within(&value, &(-limit).into(), &limit.into())
            .then_some(value)
    }
}

fn product(a: &Affine, b: &Affine) -> Option<Affine> {
    let product = a
        .as_constant()
        .map(|a| b.times(a))
        .or_else(|| Some(a.times(b.as_constant()?)))?;
    product
        .divide(EIGHTHS)
        .filter(|&(_, remainder)| remainder == 0)
        .map(|(eighths, _)| eighths)
}

fn to_whole(value: f32, rounding: &str) -> Option<f32> {
    Some(match rounding {
        "rzi" => value.trunc(),
        "rni" => value.round_ties_even(),
        "rmi" => value.floor(),
        "rpi" => value.ceil(),
        _ => return None,
    })
}
