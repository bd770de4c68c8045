//! Levels of detail: choosing levels, blending two, and sampling along an anisotropic footprint.

use ptx_defines::record::RecordField;

use super::Quad;
use super::address::fraction;
use super::filter::Reader;
use super::view::{Level, View};
use crate::emit::builder::{Builder, ZERO};
use crate::emit::ptx::{Op, Relation, Value};

/// The level nearest to an integer index.
pub fn clamped_level(b: &mut Builder<'_>, view: &View, index: Value) -> Level {
    let levels = view.record.field(b, RecordField::Levels);
    let index = b.clamp_index(index, levels);
    view.level(b, index)
}

/// Samples at a float level of detail.
pub fn at_lod(b: &mut Builder<'_>, reader: &Reader<'_>, at: [Value; 3], lod: Value) -> Quad {
    let levels = reader.view.record.field(b, RecordField::Levels);
    let last = b.op2(Op::Sub, levels, 1);
    let last = b.op1(Op::IntToFloat, last);
    // `max` turns NaN into 0.
    let lod = b.op2(Op::MaxF, lod, 0.0);
    let lod = b.op2(Op::MinF, lod, last);

    let blends = reader.sampling.blends_levels(b);
    let blends = b.and(blends, reader.can_blend().into());
    let (below, nearest) = (b.op1(Op::FloorToInt, lod), b.op1(Op::RoundToInt, lod));
    let first = b.select(blends, below, nearest);
    let weight = fraction(b, lod);
    let is_between = b.compare_floats(weight, Relation::Gt, 0.0);
    let needs_two = b.and(blends, is_between);
    let count = b.select(needs_two, 2, 1);
    blend_each(b, count, |b, step| {
        let index = b.op2(Op::Add, first, step);
        let level = reader.view.level(b, index);
        (reader.sample(b, level, at), weight)
    })
}

/// Samples the footprint that two derivatives of the coordinate span.
///
/// With lengths `long` and `short` in texels, it takes `n = min(⌈long / short⌉, anisotropy)`
/// samples along the longer derivative, at the level of detail `log2(long / n)`.
pub fn with_gradients(
    b: &mut Builder<'_>,
    reader: &Reader<'_>,
    at: [Value; 3],
    [along_x, along_y]: [[Value; 3]; 2],
) -> Quad {
    let [x, y] = [along_x, along_y].map(|gradient| length(b, reader, gradient));
    let (long, short) = (b.op2(Op::MaxF, x, y), b.op2(Op::MinF, x, y));
    let most = if reader.can_blend() {
        reader.sampling.anisotropy(b)
    } else {
        1.into()
    };
    if most == 1.into() {
        let lod = b.op1(Op::Log2, long);
        return at_lod(b, reader, at, lod);
    }
    let ratio = b.op2(Op::DivF, long, short);
    let count = b.op1(Op::CeilToInt, ratio);
    let count = b.op2(Op::MinS, count, most);
    let count = b.op2(Op::MaxS, count, 1);
    let samples = b.op1(Op::IntToFloat, count);
    let each = b.op2(Op::DivF, long, samples);
    let lod = b.op1(Op::Log2, each);

    // One sample stays at the coordinate, even if a derivative is infinite.
    let (x_is_long, spreads) = (
        b.compare_floats(x, Relation::Gt, y),
        b.compare(count, Relation::Gt, 1),
    );
    let direction: [_; 3] = std::array::from_fn(|axis| {
        let longer = b.select(x_is_long, along_x[axis], along_y[axis]);
        b.select(spreads, longer, 0.0)
    });
    let gaps = b.op2(Op::AddF, samples, 1.0);
    blend_each(b, count, |b, step| {
        let number = b.op2(Op::Add, step, 1);
        let number = b.op1(Op::IntToFloat, number);
        let along = b.op2(Op::DivF, number, gaps);
        let along = b.op2(Op::SubF, along, 0.5);
        let at = std::array::from_fn(|axis| b.op3(Op::Fma, direction[axis], along, at[axis]));
        // Blending the nth sample in by 1/n keeps a running mean.
        (at_lod(b, reader, at, lod), b.op2(Op::DivF, 1.0, number))
    })
}

/// The length of a derivative, in texels of level 0.
fn length(b: &mut Builder<'_>, reader: &Reader<'_>, gradient: [Value; 3]) -> Value {
    let squares = (0..reader.view.kind.dimensions()).fold(ZERO, |sum, axis| {
        let size = b.op1(Op::IntToFloat, reader.view.base_level.size[axis]);
        let scaled = b.op2(Op::MulF, gradient[axis], size);
        let texels = b.select(reader.sampling.normalized, scaled, gradient[axis]);
        b.op3(Op::Fma, texels, texels, sum)
    });
    b.op1(Op::Sqrt, squares)
}

/// Takes the first sample as it is, and blends each later one in by its weight.
fn blend_each(
    b: &mut Builder<'_>,
    count: Value,
    mut sample: impl FnMut(&mut Builder<'_>, Value) -> (Quad, Value),
) -> Quad {
    b.repeat(count, [ZERO; 4], |b, step, so_far| {
        let (texel, weight) = sample(b, step);
        let blended = b.blend(so_far, texel, weight);
        let is_first = b.compare(step, Relation::Eq, 0);
        std::array::from_fn(|channel| b.select(is_first, texel[channel], blended[channel]))
    })
}
