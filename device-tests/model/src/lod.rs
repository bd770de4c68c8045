//! Levels of detail and anisotropic footprints, by the ideal formulas of OpenGL and Vulkan.
//! OpenCL's mipmap extension leaves them open.

/// The relative error that the length of a gradient may have, after the float arithmetic that
/// leads to it.
const LENGTH_ERROR: f64 = 1e-4;

/// The levels of detail that a read may use.
#[derive(Clone, Copy)]
pub(crate) struct LodRange {
    low: f64,
    high: f64,
}

impl LodRange {
    pub fn around(lod: f64, slack: f64) -> Self {
        Self {
            low: lod - slack,
            high: lod + slack,
        }
    }

    fn clamped(self, levels: u32) -> (f64, f64) {
        let last = f64::from(levels - 1);
        (self.low.clamp(0.0, last), self.high.clamp(0.0, last))
    }

    /// The levels that a nearest mip filter may pick; a tie may go either way.
    pub fn nearest(self, levels: u32) -> std::ops::RangeInclusive<u32> {
        let (low, high) = self.clamped(levels);
        (low - 0.5).ceil() as u32..=(high + 0.5).floor() as u32
    }

    /// The levels that a linear mip filter may blend.
    pub fn touched(self, levels: u32) -> std::ops::RangeInclusive<u32> {
        let (low, high) = self.clamped(levels);
        low.floor() as u32..=high.ceil() as u32
    }

    /// The ends of the range and the whole levels between: a linear mip filter has its extremes
    /// there.
    pub fn corners(self, levels: u32) -> impl Iterator<Item = f64> {
        let (low, high) = self.clamped(levels);
        let whole = (low.ceil() as u32..=high.floor() as u32).map(f64::from);
        [low, high].into_iter().chain(whole)
    }
}

/// The samples that a pair of gradients asks for.
pub(crate) struct Footprint {
    pub lods: LodRange,
    /// How far each sample is from the coordinate, in texels of level 0.
    pub samples: Vec<[f64; 3]>,
}

impl Footprint {
    /// Every footprint that rounding allows. `gradients` are in texels of level 0, and
    /// `anisotropy` is the most samples to take.
    pub fn all(gradients @ [x, y]: [[f64; 3]; 2], anisotropy: u32) -> Vec<Self> {
        let lengths = gradients.map(|it| it.iter().map(|c| c * c).sum::<f64>().sqrt());
        let (long, short) = (lengths[0].max(lengths[1]), lengths[0].min(lengths[1]));
        let count = |error: f64| ((long / short * error).ceil() as u32).clamp(1, anisotropy);
        let along = |line: [f64; 3], count: u32| {
            let part = |sample: u32| f64::from(sample) / f64::from(count + 1) - 0.5;
            Self {
                lods: LodRange::around((long / f64::from(count)).log2(), 2.0 * LENGTH_ERROR),
                samples: (1..=count)
                    .map(|sample| line.map(|c| c * part(sample)))
                    .collect(),
            }
        };
        let counts = count(1.0 - LENGTH_ERROR)..=count(1.0 + LENGTH_ERROR);
        [x, y]
            .into_iter()
            .zip(lengths)
            .filter(|&(_, length)| length >= long * (1.0 - LENGTH_ERROR))
            .flat_map(|(line, _)| counts.clone().map(move |count| along(line, count)))
            .collect()
    }
}
