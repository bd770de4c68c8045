//! Coordinates inside an image, on its edges and far outside it.

use std::array;

use fastrand::Rng;

use super::{colour, pick};
use crate::image::{Place, Shape};
use crate::read::{Coord, Lod};
use crate::write::Write;

/// The extremes, and values that wrap round to a small one when cut to 16 bits or multiplied by
/// the size of a texel.
const FAR_INTS: [i32; 12] = [
    i32::MIN,
    i32::MIN + 1,
    i32::MAX,
    i32::MAX - 1,
    1 << 30,
    1 << 29,
    1 << 28,
    -(1 << 28),
    1 << 24,
    1 << 16,
    -(1 << 16),
    1000,
];
const FAR_FLOATS: [f32; 7] = [
    1000.25,
    65536.5,
    16_777_216.0,
    2_147_483_648.0,
    4_294_967_296.0,
    1e20,
    f32::MAX,
];

/// How far from the image a coordinate may be.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reach {
    /// Within the image.
    Inside,
    /// Within two widths of it, and often on an edge.
    Near,
    /// Anywhere that the coordinate's type can name.
    Far,
}

impl Reach {
    /// Every reach.
    pub const ALL: [Self; 3] = [Self::Inside, Self::Near, Self::Far];

    /// Leaves some axes inside, since one axis on the border would hide a fault in another.
    fn for_one_axis(self, rng: &mut Rng) -> Self {
        if rng.u8(..3) == 0 { Self::Inside } else { self }
    }
}

fn index(rng: &mut Rng, size: u32, reach: Reach) -> i32 {
    let size = size as i32;
    match reach.for_one_axis(rng) {
        Reach::Inside => rng.i32(0..size),
        Reach::Near if rng.bool() => pick(rng, &[-1, 0, size - 1, size]),
        Reach::Near => rng.i32(-2 * size - 1..=3 * size),
        Reach::Far => pick(rng, &FAR_INTS),
    }
}

fn position(rng: &mut Rng, size: u32, normalized: bool, reach: Reach) -> f32 {
    if reach.for_one_axis(rng) == Reach::Far {
        return pick(rng, &FAR_FLOATS) * pick(rng, &[1.0, -1.0]);
    }
    let texel = index(rng, size, reach.min(Reach::Near)) as f32;
    let at = match rng.u8(..8) {
        0 => texel,
        1 => texel + 0.5,
        // The float next below zero is a denormal, which hardware may flush.
        2 if texel != -1.0 => (texel + 1.0).next_down(),
        _ => texel + rng.f32(),
    };
    if normalized { at / size as f32 } else { at }
}

fn per_axis<T: Default>(shape: &Shape, mut value: impl FnMut(usize) -> T) -> [T; 3] {
    let used = shape.kind.coordinates();
    array::from_fn(|axis| {
        if axis < used {
            value(axis)
        } else {
            T::default()
        }
    })
}

fn texel(rng: &mut Rng, shape: &Shape, level: u32, reach: Reach) -> ([i32; 3], i32) {
    let extent = shape.extent(level.min(shape.levels - 1));
    let mut index_if = |used, size| if used { index(rng, size, reach) } else { 0 };
    let at = array::from_fn(|axis| index_if(axis < shape.kind.dimensions(), extent[axis]));
    (
        at,
        index_if(
            shape.kind.is_array() || shape.kind.is_cube(),
            shape.slices(),
        ),
    )
}

/// An integer coordinate for a level of the image.
pub fn int_coord(rng: &mut Rng, shape: &Shape, level: u32, reach: Reach) -> Coord {
    let (at, slice) = texel(rng, shape, level, reach);
    Coord::Int(at, slice)
}

/// The index of a mip level, which the image may lack unless `reach` is inside.
pub fn level(rng: &mut Rng, shape: &Shape, reach: Reach) -> i32 {
    index(rng, shape.levels, reach)
}

/// A float coordinate, or a direction for a cube.
pub fn float_coord(rng: &mut Rng, shape: &Shape, normalized: bool, reach: Reach) -> Coord {
    let layer = if shape.kind.is_array() {
        position(rng, shape.layers, false, reach)
    } else {
        0.0
    };
    if !shape.kind.is_cube() {
        let at = per_axis(shape, |axis| {
            position(rng, shape.size[axis], normalized, reach)
        });
        return Coord::Float(at, layer);
    }
    let mut direction: [f32; 3] = array::from_fn(|_| match reach {
        Reach::Near if rng.bool() => pick(rng, &[-1.0, 0.0, 1.0]),
        _ => 2.0 * rng.f32() - 1.0,
    });
    direction[rng.usize(..3)] = pick(rng, &[-1.0, 1.0]);
    let length = if reach == Reach::Far {
        pick(rng, &[1e-6, 1e6])
    } else {
        1.0
    };
    Coord::Float(direction.map(|component| component * length), layer)
}

/// A level of detail: whole or fractional, and beyond either end unless `reach` is inside.
pub fn level_of_detail(rng: &mut Rng, shape: &Shape, reach: Reach) -> Lod {
    Lod::Level(position(rng, shape.levels, false, reach))
}

/// A pair of gradients that spans from a fraction of a texel to more than the whole image.
pub fn gradients(rng: &mut Rng, shape: &Shape, normalized: bool, at: Coord) -> Lod {
    let texels = (rng.f32() * (shape.levels + 2) as f32 - 1.5).exp2();
    let unit = |axis: usize| match at {
        Coord::Float(direction, _) if shape.kind.is_cube() => {
            let length = direction.into_iter().map(f32::abs).fold(0.0, f32::max);
            2.0 * length / shape.size[0] as f32
        }
        _ if normalized => 1.0 / shape.size[axis] as f32,
        _ => 1.0,
    };
    Lod::Gradients(array::from_fn(|_| {
        let length = texels * pick(rng, &[1.0, 1.0, 0.25]);
        per_axis(shape, |axis| length * (2.0 * rng.f32() - 1.0) * unit(axis))
    }))
}

/// A write to a level, which misses the image along any axis or by its layer as `reach` allows.
pub fn write(rng: &mut Rng, shape: &Shape, level: u32, reach: Reach) -> Write {
    let (at, slice) = texel(rng, shape, level, reach);
    let place = Place {
        level,
        slice: slice.into(),
        at: at.map(i64::from),
    };
    Write {
        place,
        colour: colour(rng, shape),
        from_halves: false,
    }
}
