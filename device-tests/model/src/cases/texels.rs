//! Image contents and colours to write: random, with the values that conversions get wrong.

use std::array;

use fastrand::Rng;
use half::f16;
use ptx_defines::{Format, ImageKind};

use super::pick;
use crate::channel::Encoding;
use crate::image::{Image, Shape};
use crate::layout::{Field, Layout};

/// Zeros, infinities, quiet and signalling NaNs with payloads, denormals and the extremes.
const HARD_FLOATS: [u32; 12] = [
    0,
    0x8000_0000,
    0x7F80_0000,
    0xFF80_0000,
    0x7FC0_0000,
    0xFFC1_2345,
    0x7F80_0001,
    1,
    0x807F_FFFF,
    0x0080_0000,
    0x7F7F_FFFF,
    0xFF7F_FFFF,
];
const HARD_HALVES: [u16; 12] = [
    0, 0x8000, 0x7C00, 0xFC00, 0x7E00, 0xFE45, 0x7C01, 1, 0x83FF, 0x0400, 0x7BFF, 0xFBFF,
];

/// What an image holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fill {
    /// Any bits, and often the extreme codes, NaNs, infinities and denormals.
    Hard,
    /// As `Hard`, but floats are finite and of like size, so that filtering them is defined.
    Finite,
}

fn code(rng: &mut Rng, field: Field, fill: Fill) -> u32 {
    let top = u32::MAX >> (32 - field.bits);
    let finite = 8.0 * rng.f32() - 4.0;
    match (field.encoding, fill) {
        (Encoding::Float, Fill::Finite) => finite.to_bits(),
        (Encoding::Half, Fill::Finite) => f16::from_f32(finite).to_bits().into(),
        _ if rng.u8(..3) > 0 => rng.u32(..=top),
        (Encoding::Float, _) => pick(rng, &HARD_FLOATS),
        (Encoding::Half, _) => pick(rng, &HARD_HALVES).into(),
        _ => pick(rng, &[0, 1, top / 2, top / 2 + 1, (top / 2 + 2) & top, top]),
    }
}

/// An image of random texels. Bits that the format does not use are random too.
pub fn image(rng: &mut Rng, shape: Shape, fill: Fill) -> Image {
    let layout = Layout::of(shape.format);
    let mut texel = || {
        layout.fields.iter().fold(rng.u128(..), |texel, &field| {
            texel ^ u128::from(field.extract(texel) ^ code(rng, field, fill)) << field.shift
        })
    };
    let level = |level| {
        let texels = (0..shape.texels(level)).map(|_| texel().to_le_bytes());
        texels
            .flat_map(|bytes| bytes.into_iter().take(layout.bytes))
            .collect()
    };
    Image::new(shape, (0..shape.levels).map(level).collect())
}

/// A float on or next to the midpoint of two neighbouring values of the channel.
fn tie(rng: &mut Rng, field: Field) -> u32 {
    let code = rng.u32(..(1 << field.bits.min(16)) - 1);
    let [low, high] =
        [code, code + 1].map(|code| f32::from_bits(field.encoding.decode(code, field.bits)));
    low.midpoint(high)
        .to_bits()
        .wrapping_add_signed(rng.i32(-1..=1))
}

fn component(rng: &mut Rng, field: Field) -> u32 {
    if matches!(field.encoding, Encoding::Signed | Encoding::Unsigned) {
        let limit = pick(rng, &[0, 1 << 7, 1 << 8, 1 << 15, 1 << 16, i32::MIN]);
        let limit = if rng.bool() {
            limit
        } else {
            limit.wrapping_neg()
        };
        return match rng.u8(..4) {
            0 => rng.u32(..),
            1 => limit.wrapping_add(rng.i32(-2..=1)) as u32,
            _ => field
                .encoding
                .decode(code(rng, field, Fill::Hard), field.bits),
        };
    }
    match rng.u8(..8) {
        0 => pick(rng, &HARD_FLOATS),
        1 => pick(
            rng,
            &[
                1.0,
                -1.0,
                0.5,
                -0.5,
                0.003_130_8,
                65519.996,
                65520.0,
                3e-8f32,
            ],
        )
        .to_bits(),
        2 => rng.u32(..),
        3 | 4 => tie(rng, field),
        5 => (2.5 * rng.f32() - 1.25).to_bits(),
        _ => rng.f32().to_bits(),
    }
}

/// The bits of a colour to write to an image of this shape.
pub fn colour(rng: &mut Rng, shape: &Shape) -> [u32; 4] {
    let layout = Layout::of(shape.format);
    array::from_fn(|index| component(rng, layout.source(index).unwrap_or(layout.fields[0])))
}

/// A depth to compare with: on or next to the first channel of one of the image's texels.
pub fn reference(rng: &mut Rng, image: &Image) -> f32 {
    let field = image.layout.fields[0];
    let code = field.extract(image.raw(0, rng.usize(..image.shape().texels(0))));
    let depth = f32::from_bits(field.encoding.decode(code, field.bits));
    let near = pick(rng, &[depth, depth, depth.next_up(), depth.next_down()]);
    if rng.u8(..16) == 0 { f32::NAN } else { near }
}

/// A 2D image in which each channel has every code, or `None` if the channels have 32 bits.
pub fn every_code(format: Format) -> Option<Image> {
    let layout = Layout::of(format);
    let bits = layout
        .fields
        .iter()
        .map(|field| field.bits)
        .max()
        .filter(|&bits| bits < 32)?;
    let size = [32, 1 << (bits - 5), 1];
    let shape = Shape {
        kind: ImageKind::D2,
        format,
        size,
        layers: 1,
        levels: 1,
    };
    let texel = |code: u128| {
        let place = |field: &Field| (code % (1 << field.bits)) << field.shift;
        layout
            .fields
            .iter()
            .map(place)
            .sum::<u128>()
            .to_le_bytes()
            .into_iter()
            .take(layout.bytes)
    };
    Some(Image::new(
        shape,
        vec![(0..1 << bits).flat_map(texel).collect()],
    ))
}
