//! The scalar instructions, as the PTX ISA defines them.

use half::f16;
use ptx_lower::ptx::Op;

/// What float arithmetic returns for any NaN.
const CANONICAL_NAN: u32 = 0x7FFF_FFFF;

fn float(value: f32) -> u32 {
    if value.is_nan() {
        CANONICAL_NAN
    } else {
        value.to_bits()
    }
}

fn half(value: f32) -> u32 {
    if value.is_nan() {
        0x7FFF
    } else {
        f16::from_f32(value).to_bits().into()
    }
}

fn flush(value: f32) -> f32 {
    if value.is_subnormal() {
        0f32.copysign(value)
    } else {
        value
    }
}

fn permute(low: u32, high: u32, selectors: u32) -> u32 {
    let bytes = (u64::from(high) << 32 | u64::from(low)).to_le_bytes();
    u32::from_le_bytes(std::array::from_fn(|index| {
        let selector = selectors >> (4 * index);
        let byte = bytes[selector as usize & 7];
        if selector & 8 == 0 {
            byte
        } else {
            (byte as i8 >> 7) as u8
        }
    }))
}

/// `a * b + c`, rounded up.
fn fma_up(a: f32, b: f32, c: f32) -> f32 {
    let nearest = a.mul_add(b, c);
    // The product is exact in `f64`, and two-sum recovers what the addition rounds off.
    let (product, c) = (f64::from(a) * f64::from(b), f64::from(c));
    let sum = product + c;
    let lost = (product - (sum - (sum - product))) + (c - (sum - product));
    if (sum - f64::from(nearest)) + lost > 0.0 {
        nearest.next_up()
    } else {
        nearest
    }
}

/// The result of `op`. Operands narrower than 64 bits are in the low bits.
pub fn evaluate(op: Op, wide: [u64; 3]) -> u64 {
    let [a, b, c] = wide.map(|value| value as u32);
    let [i, j] = [a as i32, b as i32];
    let [x, y, z] = [a, b, c].map(f32::from_bits);
    let word = match op {
        Op::Mov64 => return wide[0],
        Op::Select64 => return wide[usize::from(c == 0)],
        Op::Add64 => return wide[0].wrapping_add(wide[1]),
        Op::Sub64 => return wide[0].wrapping_sub(wide[1]),
        Op::Mad64 => return wide[0].wrapping_mul(wide[1]).wrapping_add(wide[2]),
        Op::ShrU64 => return wide[0].unbounded_shr(b),
        Op::MulWide => return u64::from(a) * u64::from(b),

        Op::Mov32 | Op::Widen | Op::Low32 => a,
        Op::Mov16 | Op::Low16 => a & 0xFFFF,
        Op::Select32 => [a, b][usize::from(c == 0)],
        Op::And | Op::AndPred => a & b,
        Op::Or | Op::OrPred => a | b,
        Op::Xor => a ^ b,
        Op::ShrU => a.unbounded_shr(b),
        Op::FunnelRight => ((u64::from(b) << 32 | u64::from(a)) >> (c & 31)) as u32,
        Op::Permute => permute(a, b, c),
        Op::PackBytes => c << 16 | (i.clamp(0, 255) << 8 | j.clamp(0, 255)) as u32,

        Op::Add => a.wrapping_add(b),
        Op::AddSat => i.saturating_add(j) as u32,
        Op::Sub => a.wrapping_sub(b),
        Op::Mad => a.wrapping_mul(b).wrapping_add(c),
        Op::DivU => a / b,
        Op::RemS => i.wrapping_rem(j) as u32,
        Op::MinS => i.min(j) as u32,
        Op::MaxS => i.max(j) as u32,
        Op::MinU => a.min(b),
        Op::SetS32(relation) => relation.holds(i, j).into(),
        Op::SetU32(relation) => relation.holds(a, b).into(),
        Op::SetU64(relation) => relation.holds(wide[0], wide[1]).into(),
        Op::SetF32(relation) => relation.holds(x, y).into(),

        Op::AddF => float(x + y),
        Op::SubF => float(x - y),
        Op::MulF => float(x * y),
        Op::DivF => float(x / y),
        Op::Fma => float(x.mul_add(y, z)),
        Op::FmaUp => float(fma_up(x, y, z)),
        Op::MinF => float(x.min(y)),
        Op::MaxF => float(x.max(y)),
        Op::AbsF => float(x.abs()),
        Op::NegF => float(-x),
        Op::CopySign => y.copysign(x).to_bits(),
        Op::Saturate => float(if x > 0.0 { x.min(1.0) } else { 0.0 }),
        Op::Floor => float(x.floor()),
        Op::Round => float(x.round_ties_even()),
        Op::Sqrt => float(x.sqrt()),
        Op::Log2 => float(flush(x).log2()),
        Op::Exp2 => float(flush(flush(x).exp2())),

        // Like PTX's conversions, `as` saturates and turns NaN into 0.
        Op::FloorToInt => x.floor() as i32 as u32,
        Op::RoundToInt => x.round_ties_even() as i32 as u32,
        Op::CeilToInt => x.ceil() as i32 as u32,
        Op::IntToFloat => float(i as f32),
        Op::HalfToFloat => float(f16::from_bits(a as u16).to_f32()),
        Op::FloatToHalf => half(x),
        Op::FloatsToHalves => half(x) << 16 | half(y),
    };
    word.into()
}
