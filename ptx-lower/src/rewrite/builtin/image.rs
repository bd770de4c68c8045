//! The image built-ins, and which combinations of their options exist.

use ptx_defines::{Access, Channel, ImageKind};

use crate::TexelType;

/// One image built-in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct ImageCall {
    pub kind: ImageKind,
    pub access: Access,
    pub action: Action,
    pub convention: Convention,
}

/// How vectors are passed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Convention {
    /// As one argument, with three elements padded to four.
    OpenCl,
    /// As one argument for each 32-bit word.
    Plain,
}

/// What is done with the image.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Action {
    Read {
        /// Whether argument 1 is a sampler.
        sampled: bool,
        coordinates: Coordinates,
        texel: TexelType,
        level: Level,
        extras: Extras,
    },
    Write {
        texel: TexelType,
        /// `None`, or `Lod` with an integer level.
        level: Level,
    },
    Query(ImageQuery),
}

/// The type of the coordinates, the layer and the level.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Coordinates {
    Int,
    Float,
}

/// How the mip level is chosen.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Level {
    None,
    Lod,
    Gradients,
}

/// The options of a read that OpenCL C lacks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Extras {
    /// Return this channel of the four texels that a linear filter would weigh.
    pub gather: Option<Channel>,
    /// Constant texel offsets are passed.
    pub offset: bool,
    /// A reference and a constant test are passed, and the share of texels that pass returned.
    pub compare: bool,
}

/// What a kernel can ask about an image.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum ImageQuery {
    Width,
    Height,
    Depth,
    /// Width and height, or those with the depth and a zero.
    Dimensions,
    Layers,
    Levels,
    ChannelOrder,
    ChannelType,
}

impl Action {
    /// Every combination of options, whether it exists or not.
    fn combinations() -> Vec<Self> {
        use ImageQuery::*;
        let queries = [
            Width,
            Height,
            Depth,
            Dimensions,
            Layers,
            Levels,
            ChannelOrder,
            ChannelType,
        ];
        let mut actions = Vec::from(queries.map(Self::Query));
        let addressing = [
            (false, Coordinates::Int),
            (true, Coordinates::Int),
            (true, Coordinates::Float),
        ];
        for texel in [
            TexelType::F32,
            TexelType::I32,
            TexelType::U32,
            TexelType::F16x2,
        ] {
            for level in [Level::None, Level::Lod, Level::Gradients] {
                actions.push(Self::Write { texel, level });
                for extras in Extras::combinations() {
                    actions.extend(addressing.map(|(sampled, coordinates)| Self::Read {
                        sampled,
                        coordinates,
                        texel,
                        level,
                        extras,
                    }));
                }
            }
        }
        actions
    }
}

impl Extras {
    /// Whether the read is one that OpenCL C has too.
    pub(crate) fn are_none(self) -> bool {
        self == Self::default()
    }

    fn suit(self, kind: ImageKind, texel: TexelType, level: Level) -> bool {
        let planar = kind.dimensions() == 2;
        let gathers = |channel| {
            planar && level == Level::None && (channel == Channel::Red || !kind.is_depth())
        };
        let compares = planar && texel == TexelType::F32 && self.gather.is_none();
        self.gather.is_none_or(gathers)
            && (compares || !self.compare)
            && !(self.offset && kind.is_cube())
    }

    fn combinations() -> impl Iterator<Item = Self> {
        let flags = [(false, false), (true, false), (false, true), (true, true)];
        [None]
            .into_iter()
            .chain(Channel::ALL.map(Some))
            .flat_map(move |gather| {
                flags.map(|(offset, compare)| Self {
                    gather,
                    offset,
                    compare,
                })
            })
    }
}

impl ImageCall {
    /// Every built-in on images of one kind and access.
    pub(super) fn all(
        kind: ImageKind,
        access: Access,
        convention: Convention,
    ) -> impl Iterator<Item = Self> {
        Action::combinations()
            .into_iter()
            .map(move |action| Self {
                kind,
                access,
                action,
                convention,
            })
            .filter(|call| call.exists())
    }

    fn exists(self) -> bool {
        let Self { kind, access, .. } = self;
        let buffer = kind == ImageKind::D1Buffer;
        let holds = |texel| texel == TexelType::F32 || !kind.is_depth();
        let has_level = |level| level == Level::None || level == Level::Lod && !buffer;
        let plain = self.convention == Convention::Plain;
        match self.action {
            Action::Query(ImageQuery::Height) => kind.dimensions() >= 2,
            Action::Query(ImageQuery::Dimensions) => kind.dimensions() >= 2 && !plain,
            Action::Query(ImageQuery::Depth) => kind.dimensions() == 3,
            Action::Query(ImageQuery::Layers) => kind.is_array(),
            Action::Query(ImageQuery::Levels) => !buffer,
            Action::Query(_) => true,
            Action::Write { texel, level } => {
                access.can_write() && holds(texel) && has_level(level)
            }
            Action::Read {
                sampled: false,
                texel,
                level,
                extras,
                ..
            } => {
                // OpenCL C reads a level only through a sampler.
                let named = plain || level == Level::None;
                access.can_read() && holds(texel) && has_level(level) && named && extras.are_none()
            }
            Action::Read {
                coordinates,
                texel,
                level,
                extras,
                ..
            } => {
                let options_exist = match coordinates {
                    Coordinates::Int => {
                        !kind.is_cube() && level == Level::None && extras.are_none()
                    }
                    Coordinates::Float => {
                        extras.are_none() || plain && extras.suit(kind, texel, level)
                    }
                };
                // clang declares the mipmap extension's reads for read_write images too.
                let extension = access == Access::ReadWrite && !plain && level != Level::None;
                (access == Access::ReadOnly || extension)
                    && !buffer
                    && holds(texel)
                    && options_exist
            }
        }
    }
}
