//! Lays out the parameter buffer.

use super::interior::Interior;
use super::{Launch, LaunchError, Value};
use crate::manifest::{Axis, Hidden, Kernel};

/// The alignment of OpenCL's widest types, `long16` and `double16`.
pub(crate) const LOCAL_ALIGN: u32 = 128;
/// CUDA's limit on a kernel's parameters.
const MAX_BYTES: usize = 32764;

fn append(buffer: &mut Vec<u8>, align: u32, bytes: Option<&[u8]>) -> Result<(), LaunchError> {
    let start = buffer.len().checked_next_multiple_of(align as usize);
    let start = start
        .filter(|&start| start <= MAX_BYTES)
        .ok_or(LaunchError::Manifest)?;
    buffer.resize(start, 0);
    buffer.extend_from_slice(bytes.ok_or(LaunchError::Manifest)?);
    Ok(())
}

impl Kernel {
    /// Fills `buffer` and returns the bytes of dynamic shared memory.
    pub(super) fn pack(
        &self,
        launch: &Launch<'_>,
        interior: &Interior,
        buffer: &mut Vec<u8>,
    ) -> Result<u32, LaunchError> {
        buffer.clear();
        let mut shared_bytes = 0u32;
        for (argument, value) in self.arguments.iter().zip(launch.arguments) {
            let word = match *value {
                Value::Bytes(bytes) => {
                    append(buffer, argument.align, Some(bytes))?;
                    continue;
                }
                Value::Image { address, .. } | Value::Pointer(address) => address,
                Value::Sampler(sampler) => sampler.bits().into(),
                Value::Local(bytes) => {
                    let start = shared_bytes.checked_next_multiple_of(LOCAL_ALIGN);
                    let end = start.and_then(|start| start.checked_add(bytes));
                    shared_bytes = end.ok_or(LaunchError::LocalMemory)?;
                    (shared_bytes - bytes).into()
                }
            };
            append(
                buffer,
                argument.align,
                word.to_le_bytes().get(..argument.bytes as usize),
            )?;
        }
        for &hidden in &self.hidden {
            let word = match hidden {
                Hidden::GlobalOffset { axis } => launch.range.offset()[axis as usize],
                Hidden::GlobalSize { axis } => launch.range.size()[axis as usize],
                Hidden::Dimensions => launch.range.dimensions().into(),
                Hidden::Record { argument, field } => launch
                    .record(argument)
                    .ok_or(LaunchError::Manifest)?
                    .get(field),
                Hidden::IsLocal { argument } => {
                    matches!(launch.arguments.get(argument), Some(Value::Local(_))).into()
                }
                Hidden::InteriorStart { axis } => interior.start[usize::from(axis != Axis::X)],
                Hidden::InteriorEnd { axis } => interior.end[usize::from(axis != Axis::X)],
                Hidden::BorderRows => interior.border_rows,
                Hidden::Zero => 0,
            };
            append(
                buffer,
                hidden.bytes(),
                word.to_le_bytes().get(..hidden.bytes() as usize),
            )?;
        }
        Ok(shared_bytes)
    }
}
