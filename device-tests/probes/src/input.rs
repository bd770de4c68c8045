//! The words that a probe takes, and the registers that hold them.

use std::array;

use half::f16;
use ptx_defines::ImageKind;
use ptx_image_model::{Coord, Lod, Read, Write};

/// The length of an [`Input`].
pub const INPUT_WORDS: usize = 16;

/// The register of each input word. The first four also get the result, so that code which
/// writes a result before it has read every operand fails.
pub const WORDS: [&str; INPUT_WORDS] = [
    "%w0", "%w1", "%w2", "%w3", "%w4", "%w5", "%w6", "%w7", "%w8", "%w9", "%w10", "%w11", "%w12",
    "%w13", "%w14", "%w15",
];
/// The 16-bit registers of a half colour. They start with the low bits of the colour's words.
pub const HALVES: [&str; 4] = ["%h0", "%h1", "%h2", "%h3"];

/// Where each operand starts among the words. The coordinate is at 0.
pub mod slot {
    /// The colour of a write.
    pub const COLOUR: usize = 4;
    /// The gradients along x and y.
    pub const GRADIENTS: [usize; 2] = [4, 8];
    /// The level or the level of detail.
    pub const LEVEL: usize = 11;
    /// The depth to compare with.
    pub const REFERENCE: usize = 12;
    /// The sampler word.
    pub const SAMPLER: usize = 13;
    /// The index of the probe in its batch.
    pub const PROBE: usize = 14;
}

/// The operands of one run of a probe.
#[derive(Clone, Copy, Debug, Default)]
pub struct Input(pub [u32; INPUT_WORDS]);

impl Input {
    fn put(&mut self, start: usize, words: &[u32]) {
        self.0[start..][..words.len()].copy_from_slice(words);
    }

    fn at(components: usize, at: [u32; 3], layer: u32) -> Self {
        let mut input = Self::default();
        input.put(0, &at);
        input.0[components] = layer;
        input
    }

    pub(crate) fn of_read(kind: ImageKind, read: &Read, integer_level: bool) -> Self {
        let mut input = match read.at {
            Coord::Int(at, layer) => {
                Self::at(kind.dimensions(), at.map(|i| i as u32), layer as u32)
            }
            Coord::Float(at, layer) => {
                Self::at(kind.coordinates(), at.map(f32::to_bits), layer.to_bits())
            }
        };
        match read.lod {
            Lod::Base => {}
            Lod::Level(level) if integer_level => input.0[slot::LEVEL] = level as i32 as u32,
            Lod::Level(lod) => input.0[slot::LEVEL] = lod.to_bits(),
            Lod::Gradients(gradients) => {
                for (start, gradient) in slot::GRADIENTS.into_iter().zip(gradients) {
                    input.put(start, &gradient.map(f32::to_bits));
                }
            }
        }
        input.0[slot::REFERENCE] = read
            .compare
            .map_or(0, |compare| compare.reference.to_bits());
        input.0[slot::SAMPLER] = read.sampler.map_or(0, |sampler| sampler.bits());
        input
    }

    /// For a `half` write, this also rounds `write`'s colour to what the halves hold.
    pub(crate) fn of_write(kind: ImageKind, write: &mut Write, half: bool) -> Self {
        let place = write.place;
        let mut input = Self::at(
            kind.dimensions(),
            place.at.map(|i| i as u32),
            place.slice as u32,
        );
        input.0[slot::LEVEL] = place.level;
        input.put(slot::COLOUR, &write.colour);
        write.from_halves = half;
        if half {
            let halves = write.colour.map(|word| f16::from_f32(f32::from_bits(word)));
            input.put(slot::COLOUR, &halves.map(|half| half.to_bits().into()));
            write.colour = halves.map(|half| half.to_f32().to_bits());
        }
        input
    }
}

/// The floats that the low bits of four words hold as halves.
pub(crate) fn widen_halves(words: [u32; 4]) -> [u32; 4] {
    array::from_fn(|index| f16::from_bits(words[index] as u16).to_f32().to_bits())
}
