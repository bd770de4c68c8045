//! Why numbers are not a sampler, or a sampler does not fit a layout.

use crate::{Field, Layout};

/// A failed conversion between a [`Sampler`](crate::Sampler) and one of its layouts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum SamplerError {
    /// A field has a value that its layout does not define.
    #[error("{value:#X} is not a defined {field} in {layout}")]
    Undefined {
        /// The layout that was read.
        layout: Layout,
        /// The field with the value.
        field: Field,
        /// The field's value.
        value: u64,
    },
    /// Bits outside every field are set.
    #[error("bits {bits:#X} have no meaning in {layout}")]
    ReservedBits {
        /// The layout that has no place for them.
        layout: Layout,
        /// The offending bits.
        bits: u32,
    },
    /// The layout has no way to say a field's value.
    #[error("{layout} cannot hold this {field}")]
    Lossy {
        /// The layout that was to be written.
        layout: Layout,
        /// The field that would be lost.
        field: Field,
    },
    /// A property list has a key that is not a sampler's.
    #[error("{0:#X} is not a sampler property")]
    UnknownProperty(u64),
    /// A property list has a key twice.
    #[error("sampler property {0:#X} is given twice")]
    RepeatedProperty(u64),
    /// A property list ends after a key.
    #[error("sampler property {0:#X} has no value")]
    MissingValue(u64),
}
