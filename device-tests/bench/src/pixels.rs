//! Makes input pixels and compares output pixels, on every core.

use anyhow::{Result, bail};
use half::f16;
use ptx_defines::ChannelType;
use rayon::prelude::*;

use crate::call::Picture;

/// Slow ramps under noise, from 0 to 1: a misplaced read shows, and branches on brightness
/// are about as coherent as in a photograph.
fn brightness(column: u32, row: u32, seed: u32) -> f32 {
    let mut hash =
        column.wrapping_mul(0x9E37_79B1) ^ row.wrapping_add(seed << 24).wrapping_mul(0x85EB_CA6B);
    hash = (hash ^ hash >> 15).wrapping_mul(0x2C1B_3C6D);
    let noise = ((hash ^ hash >> 13) & 0xFFFF) as f32 / 65535.0;
    let ramp = ((column + 3 * row + 200 * seed) % 1024).abs_diff(512) as f32 / 512.0;
    0.75 * ramp + 0.25 * noise
}

/// The tightly packed pixels of an input image.
pub fn generate(picture: Picture) -> Vec<u8> {
    fn fill<const N: usize>(picture: Picture, encode: impl Fn(f32) -> [u8; N] + Sync) -> Vec<u8> {
        let mut bytes = vec![0; picture.bytes()];
        bytes
            .par_chunks_mut(picture.row_bytes())
            .enumerate()
            .for_each(|(y, row)| {
                for (x, channel) in row.as_chunks_mut().0.iter_mut().enumerate() {
                    *channel = encode(brightness(x as u32, y as u32, picture.number));
                }
            });
        bytes
    }
    match picture.format.channel_type() {
        ChannelType::Float => fill(picture, f32::to_le_bytes),
        ChannelType::HalfFloat => fill(picture, |value| f16::from_f32(value).to_le_bytes()),
        ChannelType::UnormInt16 | ChannelType::UnsignedInt16 => {
            fill(picture, |value| ((value * 65535.0) as u16).to_le_bytes())
        }
        _ => fill(picture, |value| [(value * 255.0) as u8]),
    }
}

/// Fails with the first channel that differs. With no `tolerance` the bits must be equal. With
/// one, normalized and half channels may also round to the neighbouring code.
pub fn compare(
    picture: Picture,
    expected: &[u8],
    actual: &[u8],
    tolerance: Option<f32>,
) -> Result<()> {
    let rows = Rows {
        picture,
        expected,
        actual,
        tolerance,
    };
    let byte = |[code]: [u8; 1]| f32::from(code);
    let short = |bytes| f32::from(u16::from_le_bytes(bytes));
    match picture.format.channel_type() {
        ChannelType::Float => rows.compare(f32::from_le_bytes, |value, tolerance| {
            tolerance * value.max(1.0)
        }),
        ChannelType::HalfFloat => rows.compare(
            |bytes| f16::from_le_bytes(bytes).to_f32(),
            |value, tolerance| tolerance * value.max(1.0) + f16::EPSILON.to_f32() * value,
        ),
        ChannelType::UnormInt8 => rows.compare(byte, |_, tolerance| 1.0 + tolerance * 255.0),
        ChannelType::UnormInt16 => rows.compare(short, |_, tolerance| 1.0 + tolerance * 65535.0),
        ChannelType::UnsignedInt16 => rows.compare(short, |_, _| 0.0),
        _ => rows.compare(byte, |_, _| 0.0),
    }
}

struct Rows<'a> {
    picture: Picture,
    expected: &'a [u8],
    actual: &'a [u8],
    tolerance: Option<f32>,
}

impl Rows<'_> {
    /// `allowance` takes the expected magnitude and the tolerance.
    fn compare<const N: usize>(
        &self,
        decode: impl Fn([u8; N]) -> f32 + Sync,
        allowance: impl Fn(f32, f32) -> f32 + Sync,
    ) -> Result<()> {
        let close = |expected: f32, actual: f32| {
            self.tolerance.is_some_and(|tolerance| {
                (expected - actual).abs() <= allowance(expected.abs(), tolerance)
            })
        };
        let row_bytes = self.picture.row_bytes();
        let rows = self
            .expected
            .par_chunks(row_bytes)
            .zip(self.actual.par_chunks(row_bytes));
        let unequal_rows = rows
            .enumerate()
            .filter(|(_, (expected, actual))| expected != actual);
        let first = unequal_rows.find_map_first(|(y, (expected, actual))| {
            let pairs = expected
                .as_chunks()
                .0
                .iter()
                .zip(actual.as_chunks().0)
                .enumerate();
            pairs
                .filter(|(_, (expected, actual))| expected != actual)
                .map(|(index, (&expected, &actual))| (index, y, decode(expected), decode(actual)))
                .find(|&(_, _, expected, actual)| !close(expected, actual))
        });
        if let Some((index, y, expected, actual)) = first {
            let channels = self.picture.format.channels() as usize;
            bail!(
                "pixel ({}, {y}) channel {} is {actual}, not {expected}",
                index / channels,
                index % channels
            );
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use ptx_defines::{ChannelOrder, Format};

    use super::*;

    fn pair_of(channel_type: ChannelType) -> Picture {
        Picture::new(Format::new(ChannelOrder::R, channel_type).unwrap(), [2, 1])
    }

    #[test]
    fn normalized_codes_may_be_neighbours_and_integers_may_not() {
        let agree = |kind, actual: [u8; 2], tolerance| {
            compare(pair_of(kind), &[9, 9], &actual, tolerance).is_ok()
        };
        assert!(agree(ChannelType::UnormInt8, [9, 10], Some(1e-5)));
        assert!(!agree(ChannelType::UnormInt8, [9, 11], Some(1e-5)));
        assert!(!agree(ChannelType::UnormInt8, [9, 10], None));
        assert!(!agree(ChannelType::UnsignedInt8, [9, 10], Some(1e-5)));
    }

    #[test]
    fn a_float_past_the_tolerance_is_named() {
        let check = |value: f32| {
            let (expected, actual) = ([0.5f32, 0.5], [0.5, value]);
            let picture = pair_of(ChannelType::Float);
            compare(
                picture,
                bytemuck::bytes_of(&expected),
                bytemuck::bytes_of(&actual),
                Some(1e-5),
            )
        };
        assert!(check(0.500_001).is_ok());
        assert!(check(f32::NAN).is_err());
        assert_eq!(
            check(0.51).unwrap_err().to_string(),
            "pixel (1, 0) channel 0 is 0.51, not 0.5"
        );
    }
}
