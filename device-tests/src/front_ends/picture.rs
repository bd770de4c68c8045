//! A random picture, and what the sample kernels should make of it.

use anyhow::{Result, ensure};
use image::{Rgba, RgbaImage};

/// The sample kernels.
#[derive(Clone, Copy, Debug)]
pub enum Sample {
    Blur,
    Tile,
}

impl Sample {
    pub const ALL: [Self; 2] = [Self::Blur, Self::Tile];

    pub fn name(self) -> &'static str {
        ["blur", "tile"][self as usize]
    }

    /// The gain or the step.
    pub fn argument(self) -> f32 {
        [0.01, 0.037][self as usize]
    }

    /// Checks the kernel's output against the CPU.
    pub fn check(self, input: &RgbaImage, output: &[u8]) -> Result<()> {
        match self {
            Self::Blur => check_close(input, output, 1, |x, y, channel| {
                let taps = (-2..=2i32).flat_map(|dy| (-2..=2i32).map(move |dx| (dx, dy)));
                let weighted = taps.map(|(dx, dy)| {
                    (16 >> (dx.abs() + dy.abs())) as f32 * clamped(input, x + dx, y + dy, channel)
                });
                weighted.sum::<f32>() * self.argument()
            }),
            // The texture unit's weights have 8 bits along each axis.
            Self::Tile => check_close(input, output, 2, |x, y, channel| {
                let [(x, a), (y, b)] =
                    [(x, input.width()), (y, input.height())].map(|(at, size)| {
                        let s = at as f32 * self.argument();
                        let u = (s - 2.0 * (s / 2.0).round()).abs() * size as f32 - 0.5;
                        (u.floor() as i32, u - u.floor())
                    });
                let row = |y| {
                    (1.0 - a) * clamped(input, x, y, channel)
                        + a * clamped(input, x + 1, y, channel)
                };
                (1.0 - b) * row(y) + b * row(y + 1)
            }),
        }
    }
}

/// Noise, in a size that no block or tile divides.
pub fn noise() -> RgbaImage {
    let mut random = fastrand::Rng::with_seed(6);
    RgbaImage::from_fn(67, 45, |_, _| Rgba(random.u32(..).to_le_bytes()))
}

/// One channel of a pixel, from 0 to 1, with coordinates clamped to the edge.
pub fn clamped(picture: &RgbaImage, x: i32, y: i32, channel: usize) -> f32 {
    let clamp = |at: i32, size: u32| (at.max(0) as u32).min(size - 1);
    f32::from(picture[(clamp(x, picture.width()), clamp(y, picture.height()))][channel]) / 255.0
}

/// Checks that each byte of `output` is within `codes` of what `expected` gives for its place.
pub fn check_close(
    input: &RgbaImage,
    output: &[u8],
    codes: u8,
    expected: impl Fn(i32, i32, usize) -> f32,
) -> Result<()> {
    ensure!(
        output.len() == input.len(),
        "{} bytes for {}",
        output.len(),
        input.len()
    );
    for ((x, y, _), pixel) in input.enumerate_pixels().zip(output.chunks(4)) {
        for (channel, &got) in pixel.iter().enumerate() {
            let wanted = (expected(x as i32, y as i32, channel) * 255.0).round() as u8;
            ensure!(
                got.abs_diff(wanted) <= codes,
                "({x}, {y}) channel {channel} is {got}, not {wanted}"
            );
        }
    }
    Ok(())
}
