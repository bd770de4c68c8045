//! The operations of a tile's dataflow graph.

use std::rc::Rc;

use ptx_defines::Format;
use ptx_defines::record::RecordField;
use ptx_sampler::Sampler;
use smallvec::{SmallVec, smallvec};

use super::affine::Affine;
use crate::emit::TexelType;
use crate::rewrite::builtin::ImageCall;

/// A node of the graph. A node's inputs have smaller ids.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) struct Id(pub u32);

impl Id {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

pub(super) type Ids = SmallVec<[Id; 4]>;

/// Memory whose address is not a number until the kernel runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) enum Object {
    /// The kernel parameter with this index.
    Parameter(usize),
    /// The module's variable with this index.
    Variable(usize),
    /// A stack variable or a call's parameter. It exists only in the analysis.
    Private { activation: u32, variable: u32 },
}

/// Some bytes of a value, extended to the width of the node that takes them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Slice {
    pub offset: u32,
    pub bytes: u32,
    pub signed: bool,
}

impl Slice {
    pub fn unsigned(offset: u32, bytes: u32) -> Self {
        Self {
            offset,
            bytes,
            signed: false,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Node {
    Const(u64),
    /// The low bits of this form.
    Linear(Affine),
    /// Part of the kernel argument with this index.
    Argument(usize, Slice),
    /// A field of the record of the image argument with this index.
    Field(usize, RecordField),
    Address(Object),
    /// An address and a constant, kept apart so that the constant can go into a load.
    Offset(Id, i64),
    Part(Id, Slice),
    /// A low half and a high half.
    Join([Id; 2]),
    /// The same value, which the assembler cannot see to be constant.
    Hidden(Id),
    /// A PTX instruction with one result and no other effect.
    Op(Rc<str>, Ids),
    /// One channel, or one pair of halves, of the texel with this index in some words.
    Unpack {
        format: Format,
        of: TexelType,
        texel: u32,
        channel: usize,
        words: Ids,
    },
    /// Its results are a texel's words.
    Pack {
        format: Format,
        of: TexelType,
        channels: Ids,
    },
    Memory(Box<Access>),
    Image(Box<ImageOp>),
    /// One result of a `Pack`, `Memory` or `Image`, whose own width is that of each result.
    Result(Id, u32),
}

/// A load or a store.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Access {
    /// The opcode up to the vector size, such as `ld.global.nc`.
    pub mnemonic: Rc<str>,
    pub element: Rc<str>,
    pub elements: u32,
    pub address: Id,
    pub offset: i64,
    pub guard: Option<Id>,
    /// What a store writes.
    pub values: Ids,
    /// The image argument whose texels these are.
    pub image: Option<usize>,
    /// How the address moves, in bytes and in rows, from a thread to the next along x and y.
    pub steps: [[i64; 2]; 2],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum SamplerOperand {
    None,
    Known(Sampler),
    Word(Id),
}

/// An image built-in that the emitter lowers as it does anywhere else.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct ImageOp {
    pub call: ImageCall,
    pub image: usize,
    pub sampler: SamplerOperand,
    /// The words of each argument, with none for the image and the sampler.
    pub arguments: Vec<Ids>,
    pub inside: bool,
    pub guard: Option<Id>,
}

impl Node {
    pub fn inputs(&self) -> Ids {
        match self {
            Self::Const(_)
            | Self::Linear(_)
            | Self::Argument(..)
            | Self::Field(..)
            | Self::Address(_) => Ids::new(),
            Self::Offset(input, _)
            | Self::Part(input, _)
            | Self::Hidden(input)
            | Self::Result(input, _) => smallvec![*input],
            Self::Join(halves) => Ids::from_slice(halves),
            Self::Op(_, inputs)
            | Self::Unpack { words: inputs, .. }
            | Self::Pack {
                channels: inputs, ..
            } => inputs.clone(),
            Self::Memory(access) => access
                .values
                .iter()
                .copied()
                .chain([access.address])
                .chain(access.guard)
                .collect(),
            Self::Image(op) => {
                let sampler = if let SamplerOperand::Word(word) = op.sampler {
                    Some(word)
                } else {
                    None
                };
                op.arguments
                    .iter()
                    .flatten()
                    .copied()
                    .chain(sampler)
                    .chain(op.guard)
                    .collect()
            }
        }
    }

    /// How many `Result` nodes it can have. `None` if it is a value itself.
    pub fn results(&self) -> Option<u32> {
        match self {
            Self::Pack { format, .. } => Some(format.texel_bytes().div_ceil(4)),
            Self::Memory(access) => Some(if access.values.is_empty() {
                access.elements
            } else {
                0
            }),
            Self::Image(op) => {
                Some(crate::rewrite::builtin::Builtin::Image(op.call).result_bytes() / 4)
            }
            _ => None,
        }
    }
}
