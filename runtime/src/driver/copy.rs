//! Copies of a box of texels between host memory and an array or pitched memory.

use std::ptr;

use cust::sys::{self, CUmemorytype};

use super::{Handle, Queue, call};
use crate::Result;

/// Where a box starts on the device. `x` counts bytes.
#[derive(Clone, Copy, Debug)]
pub(crate) enum DeviceBox {
    Array {
        array: Handle<sys::CUarray_st>,
        origin: [usize; 3],
    },
    Pitched {
        address: u64,
        pitch: usize,
    },
}

/// The shape of a box in host memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct HostBox {
    pub(crate) row_bytes: usize,
    pub(crate) rows: usize,
    pub(crate) slices: usize,
    pub(crate) row_pitch: usize,
    pub(crate) slice_pitch: usize,
}

impl HostBox {
    /// The bytes from the first texel to the end of the last, saturating.
    pub(crate) fn span(&self) -> usize {
        let last_slice = self.slice_pitch.saturating_mul(self.slices - 1);
        let last_row = self.row_pitch.saturating_mul(self.rows - 1);
        last_slice
            .saturating_add(last_row)
            .saturating_add(self.row_bytes)
    }
}

impl Queue {
    /// # Safety
    ///
    /// The box must lie inside a live resource of this queue.
    pub(crate) unsafe fn upload(&self, to: DeviceBox, shape: HostBox, data: &[u8]) -> Result<()> {
        assert!(shape.span() <= data.len());
        // SAFETY: the caller vouches for the device side and the assertion for the host's.
        unsafe { self.copy(End::host(data.as_ptr().cast_mut(), shape), to.into(), shape) }
    }

    /// # Safety
    ///
    /// The box must lie inside a live resource of this queue.
    pub(crate) unsafe fn download(
        &self,
        from: DeviceBox,
        shape: HostBox,
        data: &mut [u8],
    ) -> Result<()> {
        assert!(shape.span() <= data.len());
        // SAFETY: the caller vouches for the device side and the assertion for the host's.
        unsafe { self.copy(from.into(), End::host(data.as_mut_ptr(), shape), shape) }
    }

    unsafe fn copy(&self, from: End, to: End, shape: HostBox) -> Result<()> {
        // The driver counts a slice pitch in rows, so any other pitch takes a copy per slice.
        let whole_rows = shape.slice_pitch.is_multiple_of(shape.row_pitch);
        let (copies, depth) = if whole_rows {
            (1, shape.slices)
        } else {
            (shape.slices, 1)
        };
        let queued = self.run(|stream| {
            (0..copies).try_for_each(|slice| {
                let (from, to) = (from.at(slice, shape), to.at(slice, shape));
                let copy = sys::CUDA_MEMCPY3D {
                    srcXInBytes: from.origin[0],
                    srcY: from.origin[1],
                    srcZ: from.origin[2],
                    srcLOD: 0,
                    srcMemoryType: from.memory,
                    srcHost: from.host.cast(),
                    srcDevice: from.address,
                    srcArray: from.array,
                    reserved0: ptr::null_mut(),
                    srcPitch: from.pitch,
                    srcHeight: shape.rows.max(from.slice_rows),
                    dstXInBytes: to.origin[0],
                    dstY: to.origin[1],
                    dstZ: to.origin[2],
                    dstLOD: 0,
                    dstMemoryType: to.memory,
                    dstHost: to.host.cast(),
                    dstDevice: to.address,
                    dstArray: to.array,
                    reserved1: ptr::null_mut(),
                    dstPitch: to.pitch,
                    dstHeight: shape.rows.max(to.slice_rows),
                    WidthInBytes: shape.row_bytes,
                    Height: shape.rows,
                    Depth: depth,
                };
                // SAFETY: both ends are in bounds, and the wait below outlasts the copy.
                unsafe { call!(cuMemcpy3DAsync_v2(&copy, stream)) }
            })
        });
        // Even after a failure: earlier slices may still be using the host's memory.
        queued.and(self.synchronize())
    }
}

/// One side of a copy, so that both directions share the code.
#[derive(Clone, Copy)]
struct End {
    memory: CUmemorytype,
    host: *mut u8,
    address: u64,
    array: sys::CUarray,
    origin: [usize; 3],
    pitch: usize,
    slice_rows: usize,
}

impl End {
    const HOST: Self = Self {
        memory: CUmemorytype::CU_MEMORYTYPE_HOST,
        host: ptr::null_mut(),
        address: 0,
        array: ptr::null_mut(),
        origin: [0; 3],
        pitch: 0,
        slice_rows: 0,
    };

    fn host(host: *mut u8, shape: HostBox) -> Self {
        let slice_rows = shape.slice_pitch / shape.row_pitch;
        Self {
            host,
            pitch: shape.row_pitch,
            slice_rows,
            ..Self::HOST
        }
    }

    fn at(mut self, slice: usize, shape: HostBox) -> Self {
        if self.memory == CUmemorytype::CU_MEMORYTYPE_HOST {
            self.host = self.host.wrapping_add(slice * shape.slice_pitch);
        } else {
            self.origin[2] += slice;
        }
        self
    }
}

impl From<DeviceBox> for End {
    fn from(place: DeviceBox) -> Self {
        match place {
            DeviceBox::Array { array, origin } => Self {
                memory: CUmemorytype::CU_MEMORYTYPE_ARRAY,
                array: array.0,
                origin,
                ..Self::HOST
            },
            DeviceBox::Pitched { address, pitch } => Self {
                memory: CUmemorytype::CU_MEMORYTYPE_DEVICE,
                address,
                pitch,
                ..Self::HOST
            },
        }
    }
}
