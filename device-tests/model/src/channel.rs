//! One channel's conversions, from "Conversion Rules" in the OpenCL C specification.

use std::ops::RangeInclusive;

use half::f16;

/// How far an sRGB conversion may be from the real-valued formula, in codes.
const SRGB_READ_CODES: f64 = 0.5;
const SRGB_WRITE_CODES: f64 = 0.6;

/// What a channel's bits mean.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Encoding {
    Unorm,
    Snorm,
    Srgb,
    Signed,
    Unsigned,
    Half,
    Float,
}

fn unsigned_max(bits: u32) -> u32 {
    u32::MAX >> (32 - bits)
}

fn signed_max(bits: u32) -> i32 {
    i32::MAX >> (32 - bits)
}

fn sign_extend(code: u32, bits: u32) -> i32 {
    ((code << (32 - bits)) as i32) >> (32 - bits)
}

fn srgb_to_linear(code: f64) -> f64 {
    let c = (code / 255.0).clamp(0.0, 1.0);
    if c <= 0.04045 {
        c / 12.92
    } else {
        ((c + 0.055) / 1.055).powf(2.4)
    }
}

fn linear_to_srgb(value: f32) -> f64 {
    let c = if value.is_nan() {
        0.0
    } else {
        f64::from(value).clamp(0.0, 1.0)
    };
    255.0
        * if c < 0.0031308 {
            12.92 * c
        } else {
            1.055 * c.powf(1.0 / 2.4) - 0.055
        }
}

/// The linear values that the sRGB `code` may read as. Black and white are exact.
pub(crate) fn srgb_read_range(code: u32) -> (f64, f64) {
    let slack = if code == 0 || code == 255 {
        0.0
    } else {
        SRGB_READ_CODES
    };
    let code = f64::from(code);
    (srgb_to_linear(code - slack), srgb_to_linear(code + slack))
}

impl Encoding {
    /// The 32 bits that a read returns for `code`.
    pub fn decode(self, code: u32, bits: u32) -> u32 {
        match self {
            Self::Unorm => (code as f32 / unsigned_max(bits) as f32).to_bits(),
            Self::Snorm => {
                let value = sign_extend(code, bits) as f32 / signed_max(bits) as f32;
                value.max(-1.0).to_bits()
            }
            Self::Srgb => (srgb_to_linear(code.into()) as f32).to_bits(),
            Self::Signed => sign_extend(code, bits) as u32,
            Self::Half => f16::from_bits(code as u16).to_f32().to_bits(),
            Self::Unsigned | Self::Float => code,
        }
    }

    /// The codes that a write of the 32 bits `word` may store: one, except for sRGB.
    pub fn encode(self, word: u32, bits: u32) -> RangeInclusive<u32> {
        let value = f32::from_bits(word);
        let (top, signed_top) = (unsigned_max(bits), signed_max(bits));
        // Rust's `as` saturates and turns NaN into 0, as `convert_*_sat` does.
        let code = match self {
            Self::Unorm => ((value * top as f32).round_ties_even() as u32).min(top),
            Self::Snorm => {
                let rounded = (value * signed_top as f32).round_ties_even() as i32;
                rounded.clamp(-signed_top, signed_top) as u32 & top
            }
            Self::Signed => (word as i32).clamp(-signed_top - 1, signed_top) as u32 & top,
            Self::Unsigned => word.min(top),
            Self::Half => f16::from_f32(value).to_bits().into(),
            Self::Float => word,
            Self::Srgb => {
                let exact = linear_to_srgb(value);
                let lowest = (exact - SRGB_WRITE_CODES).ceil() as u32;
                return lowest..=((exact + SRGB_WRITE_CODES).floor() as u32).min(top);
            }
        };
        code..=code
    }

    /// The distance between neighbouring codes, or for floats the least normal value. A hardware
    /// filter may be this far off, since it need not keep more precision than the format has.
    pub fn step(self, bits: u32) -> f64 {
        match self {
            Self::Unorm => 1.0 / f64::from(unsigned_max(bits)),
            Self::Snorm => 1.0 / f64::from(signed_max(bits)),
            Self::Srgb => 1.0 / (255.0 * 12.92),
            Self::Half => f16::MIN_POSITIVE.to_f64(),
            Self::Float => f32::MIN_POSITIVE.into(),
            Self::Signed | Self::Unsigned => 0.0,
        }
    }
}
