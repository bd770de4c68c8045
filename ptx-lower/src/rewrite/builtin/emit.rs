//! Turns one call of a built-in into the emitter's operation.

use ptx_defines::{Access, FenceFlags, MemoryOrder, MemoryScope};

use super::image::{Action, Coordinates, ImageCall, ImageQuery, Level};
use super::layout::Role;
use super::{Builtin, SyncCall};
use crate::{
    Code, Comparison, Coord, DepthCompare, Dimensions, EmitError, Emitter, Fence, Gather, Given,
    Image, ImageProperty, Operand, Query, Read, Reg, SamplerSource, Texel, TexelType, WorkItem,
    Write,
};

/// The operands of one call.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Call<'a> {
    /// Argument 0 of an image built-in.
    pub image: Option<Image<'a>>,
    /// Argument 1 of a sampled read.
    pub sampler: SamplerSource<'a>,
    /// The 32-bit words of each argument. Compilers leave undefined words out, and those are 0.
    pub arguments: &'a [&'a [Operand<'a>]],
    /// The register for each 32-bit word of the result that is wanted.
    pub results: &'a [Option<&'a str>],
    pub launch: LaunchOperands<'a>,
    /// Whether an integer coordinate is known to be inside the image.
    pub inside: bool,
}

/// What the work-item functions read besides the hardware's registers, as in [`WorkItem`].
#[derive(Clone, Copy, Debug)]
pub(crate) struct LaunchOperands<'a> {
    pub offset: [Operand<'a>; 3],
    pub dimensions: Operand<'a>,
    pub global_size: Option<[Operand<'a>; 3]>,
    pub global_id: Option<[Operand<'a>; 3]>,
}

impl<'a> Call<'a> {
    /// A call with no image, in a three-dimensional launch with no offset.
    pub fn new(arguments: &'a [&'a [Operand<'a>]], results: &'a [Option<&'a str>]) -> Self {
        let (offset, dimensions) = ([Operand::Immediate(0); 3], Operand::Immediate(3));
        let launch = LaunchOperands {
            offset,
            dimensions,
            global_size: None,
            global_id: None,
        };
        Self {
            image: None,
            sampler: SamplerSource::None,
            arguments,
            results,
            launch,
            inside: false,
        }
    }

    fn word(&self, (argument, word): (usize, usize)) -> Operand<'a> {
        let word = self
            .arguments
            .get(argument)
            .and_then(|words| words.get(word));
        word.copied().unwrap_or(Operand::Immediate(0))
    }

    fn result(&self, word: usize) -> Option<&'a str> {
        self.results.get(word).copied().flatten()
    }

    /// The first two words of the result, as one integer.
    fn integer_result(&self) -> Reg<'a> {
        Reg::Words {
            low: self.result(0),
            high: self.result(1),
        }
    }

    fn texel_result(&self, of: TexelType) -> Texel<'a> {
        Texel {
            of,
            channels: std::array::from_fn(|word| self.result(word).map(Operand::from)),
        }
    }

    /// A scalar argument that holds one of OpenCL's constants.
    fn given<T>(
        &self,
        argument: usize,
        what: &'static str,
        decode: impl Fn(u32) -> Option<T>,
    ) -> Result<Given<'a, T>, EmitError> {
        match self.word((argument, 0)) {
            Operand::Register(name) => Ok(Given::Register(name)),
            Operand::Immediate(value) => {
                let constant = decode(value as u32).map(Given::Constant);
                constant.ok_or(EmitError::Undefined { what, value })
            }
        }
    }
}

impl Builtin {
    /// The code that replaces `call`.
    ///
    /// # Panics
    ///
    /// For the sampler initializer, which is no operation of the emitter's, and for an image
    /// built-in without `call.image`.
    pub(crate) fn emit(self, emitter: &Emitter, call: Call) -> Result<Code, EmitError> {
        match self {
            Self::Image(builtin) => ImageOperands::new(builtin, call).emit(emitter),
            Self::Sync(builtin) => emitter.lower(fence(builtin, &call)?),
            Self::WorkItem(query) => emitter.lower(WorkItem {
                query,
                dimension: call.word((0, 0)),
                offset: call.launch.offset,
                dimensions: call.launch.dimensions,
                global_size: call.launch.global_size,
                global_id: call.launch.global_id,
                into: call.integer_result(),
            }),
            Self::SamplerInitializer => unreachable!("the rewriter folds sampler initializers"),
        }
    }
}

fn fence<'a>(builtin: SyncCall, call: &Call<'a>) -> Result<Fence<'a>, EmitError> {
    let flags = call.given(0, "set of fence flags", FenceFlags::from_bits)?;
    let scope_at = |argument| call.given(argument, "memory scope", MemoryScope::from_value);
    let scope = |scoped, default: MemoryScope| {
        if scoped {
            scope_at(1)
        } else {
            Ok(default.into())
        }
    };
    Ok(match builtin {
        SyncCall::Barrier { scoped } => Fence::WorkGroupBarrier {
            flags,
            scope: scope(scoped, MemoryScope::WorkGroup)?,
        },
        SyncCall::SubGroupBarrier { scoped } => Fence::SubGroupBarrier {
            flags,
            scope: scope(scoped, MemoryScope::SubGroup)?,
        },
        SyncCall::MemFence => Fence::Memory { flags },
        SyncCall::Fence => {
            let order = call.given(1, "memory order", MemoryOrder::from_value)?;
            Fence::Atomic {
                flags,
                order,
                scope: scope_at(2)?,
            }
        }
    })
}

/// A call of an image built-in, whose operands are found by their role.
struct ImageOperands<'a> {
    builtin: ImageCall,
    call: Call<'a>,
    image: Image<'a>,
}

impl<'a> ImageOperands<'a> {
    fn new(builtin: ImageCall, call: Call<'a>) -> Self {
        let mut image = call.image.expect("an image built-in is given its image");
        if image.access != Access::ReadWrite {
            image.access = builtin.access;
        }
        Self {
            builtin,
            call,
            image,
        }
    }

    fn emit(&self, emitter: &Emitter) -> Result<Code, EmitError> {
        let image = self.image;
        match self.builtin.action {
            Action::Query(query) => self.query(emitter, query),
            Action::Write { texel: of, level } => {
                let at = self.coordinate(Coordinates::Int, level)?;
                emitter.lower(Write {
                    image,
                    at,
                    from: Texel::new(of, self.words(Role::Texel)),
                })
            }
            Action::Read {
                sampled,
                coordinates,
                texel: of,
                level,
                extras,
            } => {
                let sampler = if sampled {
                    self.call.sampler
                } else {
                    SamplerSource::None
                };
                let at = self.coordinate(coordinates, level)?;
                let into = self.call.texel_result(of);
                if let Some(channel) = extras.gather {
                    emitter.lower(Gather {
                        image,
                        sampler,
                        at,
                        channel,
                        into,
                    })
                } else if let Some(into) = self.call.result(0).filter(|_| extras.compare) {
                    let (reference, passes_if) = (self.scalar(Role::Reference), self.test()?);
                    emitter.lower(DepthCompare {
                        image,
                        sampler,
                        at,
                        reference,
                        passes_if,
                        into,
                    })
                } else {
                    emitter.lower(Read {
                        image,
                        sampler,
                        at,
                        into,
                    })
                }
            }
        }
    }

    fn words(&self, role: Role) -> impl Iterator<Item = Operand<'a>> {
        let positions = self.builtin.positions(role);
        positions
            .into_iter()
            .map(|position| self.call.word(position))
    }

    fn scalar(&self, role: Role) -> Operand<'a> {
        self.words(role)
            .next()
            .expect("the built-in has this parameter")
    }

    fn coordinate(&self, coordinates: Coordinates, level: Level) -> Result<Coord<'a>, EmitError> {
        let (kind, components) = (self.builtin.kind, self.words(Role::Coordinates));
        let at = match coordinates {
            Coordinates::Int if self.call.inside => Coord::i32(kind, components).assume_inside(),
            Coordinates::Int => Coord::i32(kind, components),
            Coordinates::Float => Coord::f32(kind, components),
        };
        let at = match (level, coordinates) {
            (Level::None, _) => at,
            (Level::Lod, Coordinates::Int) => at.level(self.scalar(Role::Lod)),
            (Level::Lod, Coordinates::Float) => at.lod(self.scalar(Role::Lod)),
            (Level::Gradients, _) => {
                at.gradients(self.words(Role::GradientX), self.words(Role::GradientY))
            }
        };
        let mut offset = [0; 3];
        for (texels, word) in offset.iter_mut().zip(self.words(Role::Offset)) {
            *texels = constant(word, "texel offset")?.cast_signed();
        }
        Ok(at.offset(offset))
    }

    fn test(&self) -> Result<Comparison, EmitError> {
        let what = "comparison";
        let number = constant(self.scalar(Role::Test), what)?;
        Comparison::from_value(number).ok_or(EmitError::Undefined {
            what,
            value: number.into(),
        })
    }

    fn query(&self, emitter: &Emitter, query: ImageQuery) -> Result<Code, EmitError> {
        let (image, kind) = (self.image, self.builtin.kind);
        let property = match query {
            ImageQuery::Width => ImageProperty::Width,
            ImageQuery::Height => ImageProperty::Height,
            ImageQuery::Depth => ImageProperty::Depth,
            ImageQuery::Layers => ImageProperty::ArraySize,
            ImageQuery::Levels => ImageProperty::MipLevels,
            ImageQuery::ChannelOrder => ImageProperty::ChannelOrder,
            ImageQuery::ChannelType => ImageProperty::ChannelType,
            ImageQuery::Dimensions => {
                let into = self.call.texel_result(TexelType::I32);
                return emitter.lower(Dimensions { image, into });
            }
        };
        emitter.lower(Query {
            image,
            kind,
            property,
            into: self.call.integer_result(),
        })
    }
}

fn constant(word: Operand, what: &'static str) -> Result<u32, EmitError> {
    match word {
        Operand::Immediate(value) => Ok(value as u32),
        Operand::Register(_) => Err(EmitError::NotConstant { what }),
    }
}
