//! From a coordinate to texel indices along one axis: "Addressing and Filter Modes" in the
//! OpenCL C specification, in exact arithmetic.

use ptx_sampler::AddressMode;

/// Further out than this, every clamping mode has long settled.
const FAR: f64 = (1u64 << 40) as f64;

/// One axis of one mip level.
#[derive(Clone, Copy)]
pub(crate) struct Axis {
    pub size: u32,
    pub mode: AddressMode,
}

impl Axis {
    /// The texel that `index` selects, or `None` for the border.
    pub fn resolve(self, index: i64) -> Option<i64> {
        let size = i64::from(self.size);
        match self.mode {
            AddressMode::None | AddressMode::Clamp => (0..size).contains(&index).then_some(index),
            AddressMode::ClampToEdge => Some(index.clamp(0, size - 1)),
            AddressMode::Repeat => Some(index.rem_euclid(size)),
            AddressMode::MirroredRepeat => {
                let within = index.rem_euclid(2 * size);
                Some(within.min(2 * size - 1 - within))
            }
        }
    }

    /// A position in texels that reads the same as `position`, and fits an `i64`.
    pub fn reduce(self, position: f64) -> f64 {
        match self.mode {
            AddressMode::Repeat | AddressMode::MirroredRepeat => {
                position % (2.0 * f64::from(self.size))
            }
            _ => position.clamp(-FAR, FAR),
        }
    }
}

/// A position along an axis, in texels, that an implementation may be `slack` away from.
#[derive(Clone, Copy)]
pub(crate) struct Position {
    pub axis: Axis,
    pub at: f64,
    pub slack: f64,
    /// A constant offset in texels, which is added before addressing.
    pub offset: i64,
}

impl Position {
    /// Each value that `floor(at - shift)` may have, plus the offset.
    pub fn floors(self, shift: f64) -> std::ops::RangeInclusive<i64> {
        let floor = |at: f64| (at - shift).floor() as i64 + self.offset;
        floor(self.at - self.slack)..=floor(self.at + self.slack)
    }

    /// The texels that a linear filter may touch, with their exact weights.
    pub fn weights(self) -> Vec<(Option<i64>, f64)> {
        let floors = self.floors(0.5);
        let centre = self.at + self.offset as f64 - 0.5;
        let weight = |index: i64| (1.0 - (index as f64 - centre).abs()).max(0.0);
        (*floors.start()..=floors.end() + 1)
            .map(|index| (self.axis.resolve(index), weight(index)))
            .collect()
    }
}
