//! Levels of detail, as the OpenGL specification computes them. OpenCL's mipmap extension leaves
//! the formulas open.

/// How far, in levels, a level of detail computed from gradients may be from the ideal one.
/// OpenGL allows any estimate between the largest gradient component and the sum of them.
const GRADIENT_SLACK: f64 = 0.5;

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

    /// The ends of the range and the whole levels between: a linear mip filter has its extremes
    /// there.
    pub fn corners(self, levels: u32) -> impl Iterator<Item = f64> {
        let (low, high) = self.clamped(levels);
        let whole = (low.ceil() as u32..=high.floor() as u32).map(f64::from);
        [low, high].into_iter().chain(whole)
    }
}

/// What a pair of gradients covers.
pub(crate) struct Footprint {
    pub lods: LodRange,
    /// For an anisotropic read, the gradient that its samples are spread along, in texels of
    /// level 0.
    pub line: Option<[f64; 3]>,
}

impl Footprint {
    /// `gradients` are in texels of level 0; `anisotropy` is the most samples allowed.
    pub fn of(gradients: [[f64; 3]; 2], anisotropy: u32) -> Self {
        let length = |gradient: [f64; 3]| gradient.iter().map(|c| c * c).sum::<f64>().sqrt();
        let [short, long] = match gradients {
            [x, y] if length(x) <= length(y) => [x, y],
            [x, y] => [y, x],
        };
        let mut lods = LodRange::around(length(long).log2(), GRADIENT_SLACK);
        if anisotropy > 1 {
            // Any number of samples up to the ratio is allowed, each on a finer level.
            let finest = length(short).max(length(long) / f64::from(anisotropy));
            lods.low = finest.log2() - 2.0 * GRADIENT_SLACK;
        }
        Self {
            lods,
            line: (anisotropy > 1).then_some(long),
        }
    }
}
