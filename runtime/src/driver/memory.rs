//! A range of linear device memory, with bounds-checked copies.

use std::sync::Arc;

use super::{Queue, call, output};
use crate::{Error, Result};

/// Clones and slices share one allocation, which is freed with the last of them.
#[derive(Clone, Debug)]
pub(crate) struct Memory {
    allocation: Arc<Allocation>,
    address: u64,
    len: usize,
}

#[derive(Debug)]
struct Allocation {
    queue: Arc<Queue>,
    /// The address to free, unless the memory is the caller's.
    owned: Option<u64>,
}

impl Memory {
    pub(crate) fn allocate(queue: &Arc<Queue>, len: usize) -> Result<Self> {
        // SAFETY: the context is current.
        let address =
            queue.run(|_| unsafe { output(|address| call!(cuMemAlloc_v2(address, len))) })?;
        let allocation = Arc::new(Allocation {
            queue: queue.clone(),
            owned: Some(address),
        });
        Ok(Self {
            allocation,
            address,
            len,
        })
    }

    /// # Safety
    ///
    /// The range must be memory of the queue's context that outlives the result.
    pub(crate) unsafe fn borrow(queue: &Arc<Queue>, address: u64, len: usize) -> Self {
        let allocation = Arc::new(Allocation {
            queue: queue.clone(),
            owned: None,
        });
        Self {
            allocation,
            address,
            len,
        }
    }

    pub(crate) fn queue(&self) -> &Arc<Queue> {
        &self.allocation.queue
    }

    pub(crate) fn address(&self) -> u64 {
        self.address
    }

    pub(crate) fn len(&self) -> usize {
        self.len
    }

    pub(crate) fn slice(&self, offset: usize, len: usize) -> Result<Self> {
        Ok(Self {
            allocation: self.allocation.clone(),
            address: self.locate(offset, len)?,
            len,
        })
    }

    /// The address of a range that lies inside this one.
    fn locate(&self, offset: usize, bytes: usize) -> Result<u64> {
        match offset.checked_add(bytes) {
            Some(end) if end <= self.len => Ok(self.address + offset as u64),
            _ => Err(Error::OutsideBuffer {
                offset,
                bytes,
                len: self.len,
            }),
        }
    }

    pub(crate) fn clear(&self) -> Result<()> {
        // SAFETY: the range is this one.
        self.queue()
            .run(|stream| unsafe { call!(cuMemsetD8Async(self.address, 0, self.len, stream)) })
    }

    pub(crate) fn write(&self, offset: usize, bytes: &[u8]) -> Result<()> {
        let to = self.locate(offset, bytes.len())?;
        // SAFETY: both ranges are in bounds, and `finish` outlasts the copy.
        self.queue().finish(|stream| unsafe {
            call!(cuMemcpyHtoDAsync_v2(
                to,
                bytes.as_ptr().cast(),
                bytes.len(),
                stream
            ))
        })
    }

    pub(crate) fn read(&self, offset: usize, bytes: &mut [u8]) -> Result<()> {
        let from = self.locate(offset, bytes.len())?;
        // SAFETY: both ranges are in bounds, and `finish` outlasts the copy.
        self.queue().finish(|stream| unsafe {
            call!(cuMemcpyDtoHAsync_v2(
                bytes.as_mut_ptr().cast(),
                from,
                bytes.len(),
                stream
            ))
        })
    }

    /// Queues a copy of all of `source` to the start of this range.
    pub(crate) fn copy_from(&self, source: &Self) -> Result<()> {
        self.queue().owns(source.queue())?;
        let to = self.locate(0, source.len)?;
        if to.abs_diff(source.address) < source.len as u64 {
            return Err(Error::CopyOverlap);
        }
        // SAFETY: both ranges are in bounds, and freeing either waits for this stream.
        self.queue().run(|stream| unsafe {
            call!(cuMemcpyDtoDAsync_v2(to, source.address, source.len, stream))
        })
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        // The caller's memory waits too, so that the caller may free it straight afterwards.
        self.queue.release(|| match self.owned {
            // SAFETY: this is the last owner, and the stream is idle.
            Some(address) => unsafe { call!(cuMemFree_v2(address)) },
            None => Ok(()),
        });
    }
}
