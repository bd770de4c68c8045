//! The arguments and result of each built-in, and where each operand lies among them.

use smallvec::{SmallVec, smallvec};

use super::image::{Action, Convention, Coordinates, ImageCall, ImageQuery, Level};
use super::{Builtin, SyncCall, takes_dimension};
use crate::{TexelType, WorkItemQuery};

/// An argument's index, and the index of a 32-bit word within it.
pub(crate) type WordPosition = (usize, usize);

/// What an image built-in takes after the image and the sampler, in the order of passing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    /// The spatial coordinates, then the layer if there is one.
    Coordinates,
    Lod,
    GradientX,
    GradientY,
    Offset,
    Reference,
    Test,
    Texel,
}

/// One vector or scalar that an image built-in takes.
#[derive(Clone, Copy, Debug)]
pub(super) struct Parameter {
    pub role: Role,
    pub element: TexelType,
    /// The number of elements, without padding.
    pub length: usize,
}

impl Parameter {
    /// The number of elements of the OpenCL C type.
    pub(super) fn padded_length(self) -> usize {
        self.length.next_power_of_two()
    }

    fn words(self) -> usize {
        self.element.words(self.length)
    }
}

impl TexelType {
    fn words(self, elements: usize) -> usize {
        if self == Self::F16x2 {
            elements / 2
        } else {
            elements
        }
    }
}

impl ImageCall {
    /// Whether argument 1 is a sampler.
    pub(crate) fn is_sampled(self) -> bool {
        matches!(self.action, Action::Read { sampled: true, .. })
    }

    /// What follows the image and the sampler.
    pub(super) fn parameters(self) -> impl Iterator<Item = Parameter> {
        use TexelType::{F32, I32};
        let (coordinate, level, extras, written) = match self.action {
            Action::Read {
                coordinates,
                level,
                extras,
                ..
            } => {
                let element = if coordinates == Coordinates::Float {
                    F32
                } else {
                    I32
                };
                (Some(element), level, extras, None)
            }
            Action::Write { texel, level } => (Some(I32), level, Default::default(), Some(texel)),
            Action::Query(_) => (None, Level::None, Default::default(), None),
        };
        let axes = self.kind.coordinates();
        // An integer coordinate in a cube array folds the cube's index into the face.
        let has_layer = self.kind.is_array() && !(self.kind.is_cube() && coordinate == Some(I32));
        let gradient = (level == Level::Gradients).then_some(F32);
        [
            (Role::Coordinates, coordinate, axes + usize::from(has_layer)),
            (Role::Lod, coordinate.filter(|_| level == Level::Lod), 1),
            (Role::GradientX, gradient, axes),
            (Role::GradientY, gradient, axes),
            (Role::Offset, extras.offset.then_some(I32), axes),
            (Role::Reference, extras.compare.then_some(F32), 1),
            (Role::Test, extras.compare.then_some(I32), 1),
            (Role::Texel, written, self.components()),
        ]
        .into_iter()
        .filter_map(|(role, element, length)| {
            Some(Parameter {
                role,
                element: element?,
                length,
            })
        })
    }

    /// The number of values that a read gives or a write takes.
    pub(super) fn components(self) -> usize {
        match self.action {
            Action::Read { extras, .. } if extras.gather.is_some() => 4,
            Action::Read { extras, .. } if extras.compare => 1,
            _ if self.kind.is_depth() => 1,
            _ => 4,
        }
    }

    /// Where the words of one parameter are. Empty if the built-in lacks it.
    pub(super) fn positions(self, role: Role) -> SmallVec<[WordPosition; 4]> {
        let mut argument = 1 + usize::from(self.is_sampled());
        for parameter in self.parameters() {
            let words = 0..parameter.words();
            match (parameter.role == role, self.convention) {
                (true, Convention::OpenCl) => return words.map(|word| (argument, word)).collect(),
                (true, Convention::Plain) => {
                    return words.map(|word| (argument + word, 0)).collect();
                }
                (false, Convention::OpenCl) => argument += 1,
                (false, Convention::Plain) => argument += words.len(),
            }
        }
        SmallVec::new()
    }

    fn argument_bytes(self) -> SmallVec<[u32; 8]> {
        let mut bytes = smallvec![8];
        match self.convention {
            Convention::OpenCl => {
                bytes.extend(self.is_sampled().then_some(8));
                let words = self
                    .parameters()
                    .map(|each| each.element.words(each.padded_length()));
                bytes.extend(words.map(|words| 4 * words as u32));
            }
            Convention::Plain => {
                let words: usize = self.parameters().map(Parameter::words).sum();
                bytes.resize(1 + usize::from(self.is_sampled()) + words, 4);
            }
        }
        bytes
    }

    fn result_words(self) -> usize {
        match (self.action, self.convention) {
            (Action::Read { texel, .. }, _) => texel.words(self.components()),
            (Action::Write { .. }, _) => 0,
            (Action::Query(ImageQuery::Dimensions), _) => {
                self.kind.dimensions().next_power_of_two()
            }
            (Action::Query(ImageQuery::Layers), Convention::OpenCl) => 2,
            (Action::Query(_), _) => 1,
        }
    }
}

impl Builtin {
    /// The size of each argument's `.param`.
    pub(crate) fn argument_bytes(self) -> SmallVec<[u32; 8]> {
        let words = match self {
            Self::Image(call) => return call.argument_bytes(),
            Self::WorkItem(query) => usize::from(takes_dimension(query)),
            Self::Sync(SyncCall::Barrier { scoped } | SyncCall::SubGroupBarrier { scoped }) => {
                1 + usize::from(scoped)
            }
            Self::Sync(SyncCall::Fence) => 3,
            Self::Sync(SyncCall::MemFence) | Self::SamplerInitializer => 1,
        };
        smallvec![4; words]
    }

    /// The size of the result's `.param`, or 0 if there is no result.
    pub(crate) fn result_bytes(self) -> u32 {
        match self {
            Self::Image(call) => 4 * call.result_words() as u32,
            Self::WorkItem(WorkItemQuery::WorkDim) => 4,
            Self::WorkItem(_) | Self::SamplerInitializer => 8,
            Self::Sync(_) => 0,
        }
    }

    /// Where the spatial coordinates of a read or write are, x first and without the layer.
    pub(crate) fn coordinate_words(self) -> SmallVec<[WordPosition; 4]> {
        let Self::Image(call) = self else {
            return SmallVec::new();
        };
        let mut words = call.positions(Role::Coordinates);
        words.truncate(call.kind.coordinates());
        words
    }

    /// Where the texel of a write is.
    pub(crate) fn texel_words(self) -> SmallVec<[WordPosition; 4]> {
        match self {
            Self::Image(call) => call.positions(Role::Texel),
            _ => SmallVec::new(),
        }
    }
}
