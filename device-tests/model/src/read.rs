//! Image reads: from a coordinate and a sampler to the layer, levels and filter that they select.

use std::array;

use ptx_sampler::{Filter, MipFilter, Sampler};

use crate::address::{Axis, Position};
use crate::cube::Face;
use crate::expect::{Colour, Expect, Expected};
use crate::filter::{Point, blend};
use crate::image::{Image, Place};
use crate::lod::{Footprint, LodRange};

/// The resolution of the texture unit's fixed-point positions and levels of detail.
const HARDWARE_STEP: f64 = 1.0 / 256.0;

/// A position, and an array element where the kind has them.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Coord {
    /// A texel and a layer. The sampler's filter and normalized flag do not apply.
    Int([i32; 3], i32),
    /// A position, or a direction for a cube, and a layer.
    Float([f32; 3], f32),
}

/// Which mip levels a read uses.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Lod {
    /// Level 0.
    Base,
    /// A level of detail.
    Level(f32),
    /// How the coordinate changes per pixel in x and in y.
    Gradients([[f32; 3]; 2]),
}

/// How exact a filtered read must be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Precision {
    /// 2⁻⁷ of the largest texel, or one code.
    Hardware,
    /// A few float roundings.
    Float,
}

/// A depth comparison, which turns each texel into 1 or 0 before filtering.
#[derive(Clone, Copy, Debug)]
pub struct Compare {
    /// The left operand; the texel is the right one.
    pub reference: f32,
    /// The comparison.
    pub passes: fn(&f32, &f32) -> bool,
}

impl Compare {
    pub(crate) fn of(self, depth: Expect) -> Expect {
        let depth = match depth {
            Expect::Bits(bits) => f32::from_bits(bits),
            Expect::Nan => f32::NAN,
            Expect::Between(..) | Expect::Any => return Expect::Any,
        };
        Expect::float((self.passes)(&self.reference, &depth).into())
    }
}

/// One call of `read_image`, or of its relatives that OpenCL lacks.
#[derive(Clone, Copy, Debug)]
pub struct Read {
    /// `None` for the reads that take no sampler.
    pub sampler: Option<Sampler>,
    /// Where to read.
    pub at: Coord,
    /// The mip levels.
    pub lod: Lod,
    /// Texels to add to the position before addressing.
    pub offset: [i32; 3],
    /// Return this component of the four texels around the position, unfiltered.
    pub gather: Option<usize>,
    /// Return the result of a comparison instead of the depth.
    pub compare: Option<Compare>,
    /// How exact filtering must be.
    pub precision: Precision,
}

impl Read {
    /// A plain read of level 0.
    pub fn new(sampler: Option<Sampler>, at: Coord) -> Self {
        Self {
            sampler,
            at,
            lod: Lod::Base,
            offset: [0; 3],
            gather: None,
            compare: None,
            precision: Precision::Hardware,
        }
    }
}

/// A float read, once its layer or face is chosen.
struct Sampling<'a> {
    image: &'a Image,
    read: &'a Read,
    sampler: Sampler,
    slice: i64,
}

impl Image {
    /// The results that `read` may return.
    pub fn read(&self, read: &Read) -> Expected {
        let sampler = read.sampler.unwrap_or_default();
        let last_layer = i64::from(self.shape().layers) - 1;
        let (at, layer) = match read.at {
            Coord::Int(at, layer) => {
                let slice = i64::from(layer).clamp(0, last_layer);
                return Expected(vec![self.fetch(read, sampler, at, slice)]);
            }
            Coord::Float(at, layer) => (at.map(f64::from), layer),
        };
        let slice = (layer.round_ties_even() as i64).clamp(0, last_layer);
        let gradients = match read.lod {
            Lod::Gradients(gradients) => gradients.map(|gradient| gradient.map(f64::from)),
            _ => Default::default(),
        };
        if !self.shape().kind.is_cube() {
            return Expected(
                Sampling {
                    image: self,
                    read,
                    sampler,
                    slice,
                }
                .at(at, gradients),
            );
        }
        let sampler = sampler
            .with_normalized(true)
            .with_address(ptx_sampler::AddressMode::ClampToEdge);
        let sample = |face: Face| {
            let slice = 6 * slice + face.index as i64;
            Sampling {
                image: self,
                read,
                sampler,
                slice,
            }
            .at(
                face.coordinates(),
                gradients.map(|gradient| face.project(gradient)),
            )
        };
        Expected(Face::all_hit_by(at).flat_map(sample).collect())
    }

    fn fetch(&self, read: &Read, sampler: Sampler, at: [i32; 3], slice: i64) -> Colour {
        let shape = self.shape();
        let level = match read.lod {
            Lod::Level(lod) => (lod as u32).min(shape.levels - 1),
            _ => 0,
        };
        let place = || {
            let mut resolved = [0; 3];
            for axis in 0..shape.kind.dimensions() {
                let index = i64::from(at[axis]) + i64::from(read.offset[axis]);
                let size = shape.extent(level)[axis];
                resolved[axis] = Axis {
                    size,
                    mode: sampler.address(),
                }
                .resolve(index)?;
            }
            Some(Place {
                level,
                slice,
                at: resolved,
            })
        };
        let colour = self.texel(place());
        read.compare
            .map_or(colour, |compare| [compare.of(colour[0]); 4])
    }
}

impl Sampling<'_> {
    /// The texels of level 0 that one unit of a coordinate spans.
    fn scale(&self, axis: usize) -> f64 {
        if self.sampler.normalized() {
            self.image.shape().size[axis].into()
        } else {
            1.0
        }
    }

    /// Whether texels are blended at all: OpenCL has no filtering of integers.
    fn blends(&self) -> bool {
        !self.image.layout.is_integer() && self.read.gather.is_none()
    }

    fn at(&self, at: [f64; 3], gradients: [[f64; 3]; 2]) -> Vec<Colour> {
        let dimensions = self.image.shape().kind.dimensions();
        let in_texels = |vector: [f64; 3]| -> [f64; 3] {
            array::from_fn(|i| {
                if i < dimensions {
                    vector[i] * self.scale(i)
                } else {
                    0.0
                }
            })
        };
        let at = in_texels(at);
        match self.read.lod {
            Lod::Base => self.level(0, at),
            Lod::Level(lod) => self.levels(LodRange::around(lod.into(), self.lod_slack(lod)), at),
            Lod::Gradients(_) => {
                let anisotropy = self.sampler.anisotropy();
                let Footprint { lods, line } = Footprint::of(gradients.map(in_texels), anisotropy);
                match line {
                    Some(line) if self.blends() => vec![self.along(line, lods, at)],
                    _ => self.levels(lods, at),
                }
            }
        }
    }

    fn lod_slack(&self, lod: f32) -> f64 {
        let exact = lod.fract() == 0.0 || self.read.precision == Precision::Float;
        if exact { 0.0 } else { HARDWARE_STEP }
    }

    /// The range of every sample on the line through `at`; their mean lies within it.
    fn along(&self, line: [f64; 3], lods: LodRange, at: [f64; 3]) -> Colour {
        const STEPS: i32 = 16;
        let sample = |step: i32| {
            let part = 0.5 * f64::from(step) / f64::from(STEPS);
            self.levels(lods, array::from_fn(|axis| at[axis] + part * line[axis]))
        };
        hull((-STEPS..=STEPS).flat_map(sample))
    }

    fn levels(&self, lods: LodRange, at: [f64; 3]) -> Vec<Colour> {
        let count = self.image.shape().levels;
        if self.sampler.mip() == MipFilter::Nearest || !self.blends() {
            return lods
                .nearest(count)
                .flat_map(|level| self.level(level, at))
                .collect();
        }
        let mix = |lod: f64| {
            let level = |level: f64| hull(self.level(level as u32, at));
            let terms = [
                (level(lod.floor()), 1.0 - lod.fract()),
                (level(lod.ceil()), lod.fract()),
            ];
            blend(&terms, |component, largest| {
                self.image
                    .filter_tolerance(self.read.precision, component, largest)
            })
        };
        vec![hull(lods.corners(count).map(mix))]
    }

    /// Reads one level, at a position given in texels of level 0.
    fn level(&self, level: u32, at: [f64; 3]) -> Vec<Colour> {
        let Self {
            image,
            read,
            sampler,
            slice,
        } = *self;
        let shape = image.shape();
        let linear = sampler.filter() != Filter::Nearest && self.blends();
        let position = |index: usize| {
            let axis = Axis {
                size: shape.extent(level)[index],
                mode: sampler.address(),
            };
            let exact = at[index] * f64::from(axis.size) / f64::from(shape.size[index]);
            let (at, offset) = (axis.reduce(exact), read.offset[index].into());
            Position {
                axis,
                at,
                slack: self.slack(axis, linear),
                offset,
            }
        };
        let axes = (0..shape.kind.dimensions()).map(position).collect();
        let point = Point {
            image,
            level,
            slice,
            axes,
            compare: read.compare,
        };
        match read.gather {
            Some(component) => point.gather(component),
            None if linear => vec![point.linear(read.precision)],
            None => point.nearest(),
        }
    }

    /// How far, in texels, an implementation's position may be from the exact one.
    fn slack(&self, axis: Axis, linear: bool) -> f64 {
        let rounding = 4.0 * f64::from(f32::EPSILON) * f64::from(axis.size);
        let scaled = self.sampler.normalized() || self.read.lod != Lod::Base;
        match (linear, self.read.gather) {
            (true, _) => rounding,
            (false, None) if !scaled => 0.0,
            (false, _) => rounding + HARDWARE_STEP,
        }
    }
}

fn hull(colours: impl IntoIterator<Item = Colour>) -> Colour {
    let both = |a: Colour, b: Colour| array::from_fn(|component| a[component].hull(b[component]));
    colours
        .into_iter()
        .reduce(both)
        .expect("every read has a result")
}
