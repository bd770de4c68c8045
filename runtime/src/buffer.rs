//! Buffers: untyped device memory for `__global` and `__constant` arguments.

use bytemuck::Pod;

use crate::driver::Memory;
use crate::{Device, Error, Result};

/// Linear device memory. Clones and slices share it, and the last one to go frees it.
///
/// ```no_run
/// # use ptx_runtime::{Buffer, Device};
/// let weights = Buffer::from_slice(&Device::new(0)?, &[0.25f32, 0.5, 0.25])?;
/// assert_eq!(weights.slice(4, 4)?.to_vec::<f32>()?, [0.5]);
/// # Ok::<(), ptx_runtime::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Buffer {
    pub(crate) memory: Memory,
    pub(crate) device: Device,
}

impl Buffer {
    /// Allocates `bytes` zeroed bytes.
    pub fn new(device: &Device, bytes: usize) -> Result<Self> {
        let buffer = Self::allocate(device, bytes)?;
        buffer.memory.clear()?;
        Ok(buffer)
    }

    /// Allocates a copy of `data`.
    pub fn from_slice<T: Pod>(device: &Device, data: &[T]) -> Result<Self> {
        let buffer = Self::allocate(device, size_of_val(data))?;
        buffer.write(0, data)?;
        Ok(buffer)
    }

    /// Wraps the caller's device memory, which is never freed here.
    ///
    /// # Safety
    ///
    /// The range must be accessible in `device`'s context, and stay allocated until this buffer,
    /// its clones and slices, and the images over it have all been dropped.
    pub unsafe fn from_raw(device: &Device, address: u64, bytes: usize) -> Self {
        // SAFETY: the caller's promise.
        let memory = unsafe { Memory::borrow(device.queue(), address, bytes) };
        Self {
            memory,
            device: device.clone(),
        }
    }

    fn allocate(device: &Device, bytes: usize) -> Result<Self> {
        if bytes == 0 {
            return Err(Error::EmptyBuffer);
        }
        Ok(Self {
            memory: Memory::allocate(device.queue(), bytes)?,
            device: device.clone(),
        })
    }

    /// The size in bytes.
    pub fn len(&self) -> usize {
        self.memory.len()
    }

    /// Whether the size is zero, as only a slice's or a wrapped range's can be.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The device address of the first byte.
    pub fn address(&self) -> u64 {
        self.memory.address()
    }

    /// A view of `bytes` bytes from `offset`, which keeps the whole allocation alive.
    pub fn slice(&self, offset: usize, bytes: usize) -> Result<Self> {
        Ok(Self {
            memory: self.memory.slice(offset, bytes)?,
            device: self.device.clone(),
        })
    }

    /// Copies `data` to byte `offset`, after the work already queued.
    pub fn write<T: Pod>(&self, offset: usize, data: &[T]) -> Result<()> {
        self.memory.write(offset, bytemuck::cast_slice(data))
    }

    /// Fills `data` from byte `offset`, after the work already queued.
    pub fn read<T: Pod>(&self, offset: usize, data: &mut [T]) -> Result<()> {
        self.memory.read(offset, bytemuck::cast_slice_mut(data))
    }

    /// Downloads the whole buffer.
    pub fn to_vec<T: Pod>(&self) -> Result<Vec<T>> {
        let mut data = host_vec(self.len())?;
        self.read(0, &mut data)?;
        Ok(data)
    }

    /// Queues a copy of all of `source` to the start of this buffer. They must not overlap.
    pub fn copy_from(&self, source: &Self) -> Result<()> {
        self.memory.copy_from(&source.memory)
    }
}

/// Zeroed elements that fill exactly `bytes` bytes.
pub(crate) fn host_vec<T: Pod>(bytes: usize) -> Result<Vec<T>> {
    let element = size_of::<T>();
    if element == 0 || !bytes.is_multiple_of(element) {
        return Err(Error::ElementSize { bytes, element });
    }
    Ok(bytemuck::zeroed_vec(bytes / element))
}
