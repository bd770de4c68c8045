//! One form of an image operation, and the emitter's operation for it.

use std::fmt;

use ptx_defines::{Format, ImageKind, NumericClass};
use ptx_lower::{
    Channel, Comparison, Coord, DepthCompare, Gather, Image, ImageProperty, Operation, Query, Read,
    Reg, SamplerSource, Texel, TexelType, Write,
};
use ptx_sampler::Sampler;

use crate::input::{HALVES, WORDS, slot};

/// The constant offset of the probes that have one. 9 is beyond what `tex` itself can add.
pub const OFFSET: [i32; 3] = [-2, 9, 1];

/// What a probe does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Verb {
    /// Reads at an integer coordinate.
    Fetch,
    /// Reads at a float coordinate.
    Sample,
    /// Gathers one channel.
    Gather(Channel),
    /// Compares depths.
    Compare(Comparison),
    /// Writes.
    Write,
    /// Asks for a size or the format.
    Query(ImageProperty),
}

/// How a probe chooses the mip level.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Mip {
    /// Level 0.
    Base,
    /// By an integer.
    Level,
    /// By a float level of detail.
    Lod,
    /// By gradients.
    Gradients,
}

/// Everything about an image operation that is fixed when its code is emitted, but the image.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Probe {
    /// What it does.
    pub verb: Verb,
    /// Its sampler, which code may take as a constant or from its input.
    pub sampler: Option<Sampler>,
    /// How it chooses the level.
    pub mip: Mip,
    /// Whether it adds [`OFFSET`].
    pub offset: bool,
    /// Whether its colour is of halves.
    pub half: bool,
    /// Whether its image is `read_write`.
    pub read_write: bool,
    /// Whether it asks for float-precision filtering.
    pub precise: bool,
}

impl Probe {
    /// The plainest probe with this verb.
    pub const fn new(verb: Verb) -> Self {
        Self {
            verb,
            sampler: None,
            mip: Mip::Base,
            offset: false,
            half: false,
            read_write: false,
            precise: false,
        }
    }

    /// Whether its coordinate is of floats.
    pub fn takes_floats(&self) -> bool {
        matches!(self.verb, Verb::Sample | Verb::Gather(_) | Verb::Compare(_))
    }

    /// Whether its image is the one that writes go to. Queries use that one, since an image that
    /// is only written is the harder case for them.
    pub fn uses_target(&self) -> bool {
        matches!(self.verb, Verb::Write | Verb::Query(_))
    }

    /// The number of words in its result, or in the colour that it writes.
    pub fn components(&self, kind: ImageKind) -> usize {
        match self.verb {
            Verb::Compare(_) | Verb::Query(_) => 1,
            Verb::Fetch | Verb::Sample | Verb::Write if kind.is_depth() => 1,
            _ => 4,
        }
    }

    /// The type of its colour.
    pub fn texel_type(&self, format: Format) -> TexelType {
        match format.class() {
            NumericClass::Float if self.half => TexelType::F16,
            NumericClass::Float => TexelType::F32,
            NumericClass::Signed => TexelType::I32,
            NumericClass::Unsigned => TexelType::U32,
        }
    }

    fn coordinate(&self, kind: ImageKind) -> Coord<'static> {
        let at = if self.takes_floats() {
            Coord::f32(kind, WORDS)
        } else {
            Coord::i32(kind, WORDS)
        };
        let at = if self.offset { at.offset(OFFSET) } else { at };
        let [along_x, along_y] = slot::GRADIENTS.map(|start| WORDS.into_iter().skip(start));
        match self.mip {
            Mip::Base => at,
            Mip::Level => at.level(WORDS[slot::LEVEL]),
            Mip::Lod => at.lod(WORDS[slot::LEVEL]),
            Mip::Gradients => at.gradients(along_x, along_y),
        }
    }

    /// The operation on `image`, with its operands and results in [`WORDS`] and [`HALVES`].
    pub fn operation<'a>(
        &self,
        kind: ImageKind,
        format: Format,
        image: Image<'a>,
        constant_sampler: bool,
    ) -> Operation<'a> {
        let image = if self.read_write {
            image.read_write()
        } else {
            image
        };
        let sampler = match self.sampler {
            None => SamplerSource::None,
            Some(sampler) if constant_sampler => sampler.into(),
            Some(_) => SamplerSource::Register(WORDS[slot::SAMPLER]),
        };
        let texel = |start: usize| {
            let registers = if self.half { &HALVES } else { &WORDS[start..] };
            Texel::new(
                self.texel_type(format),
                registers[..self.components(kind)].iter().copied(),
            )
        };
        let (at, into) = (self.coordinate(kind), texel(0));
        match self.verb {
            Verb::Fetch | Verb::Sample => Read {
                image,
                sampler,
                at,
                into,
            }
            .into(),
            Verb::Gather(channel) => Gather {
                image,
                sampler,
                at,
                channel,
                into,
            }
            .into(),
            Verb::Compare(passes_if) => {
                let reference = WORDS[slot::REFERENCE].into();
                DepthCompare {
                    image,
                    sampler,
                    at,
                    reference,
                    passes_if,
                    into: WORDS[0],
                }
                .into()
            }
            Verb::Write => Write {
                image,
                at,
                from: texel(slot::COLOUR),
            }
            .into(),
            Verb::Query(property) => Query {
                image,
                kind,
                property,
                into: Reg::B32(WORDS[0]),
            }
            .into(),
        }
    }
}

/// Prints the form without the sampler, such as `Sample Lod half`.
impl fmt::Display for Probe {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}", self.verb)?;
        if self.mip != Mip::Base {
            write!(f, " {:?}", self.mip)?;
        }
        let options = [
            (self.offset, "offset"),
            (self.half, "half"),
            (self.read_write, "read_write"),
            (self.precise, "precise"),
        ];
        options
            .iter()
            .filter(|(set, _)| *set)
            .try_for_each(|(_, name)| write!(f, " {name}"))
    }
}
