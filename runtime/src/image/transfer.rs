//! Uploads and downloads of whole images and of regions.

use bytemuck::Pod;
use ptx_defines::ImageKind;

use super::{Image, Texels};
use crate::buffer::host_vec;
use crate::driver::{DeviceBox, HostBox};
use crate::{Error, Result};

/// A box of texels in one mip level. Layers lie on the axis where
/// [`ImageDesc::extent`](crate::ImageDesc::extent) puts them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Region {
    /// The mip level.
    pub level: u32,
    /// The first texel.
    pub origin: [u32; 3],
    /// The texels along each axis; at least 1.
    pub size: [u32; 3],
}

/// How a region lies in host memory, in bytes. A pitch of 0 means no padding.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Pitches {
    /// From one row to the next.
    pub row: usize,
    /// From one slice or layer to the next, in a 1D array too.
    pub slice: usize,
}

impl Pitches {
    /// No padding anywhere.
    pub const TIGHT: Self = Self { row: 0, slice: 0 };
}

impl Image {
    /// The whole of a mip level.
    pub fn level(&self, level: u32) -> Result<Region> {
        let levels = self.desc().levels;
        if level >= levels {
            return Err(Error::NoSuchLevel { level, levels });
        }
        Ok(Region {
            level,
            origin: [0; 3],
            size: self.desc().extent(level),
        })
    }

    /// Replaces level 0 with `data`, which must be exactly its texels, without padding.
    pub fn upload<T: Pod>(&self, data: &[T]) -> Result<()> {
        let (needed, len) = (self.level_0_bytes(), size_of_val(data));
        // Too much data means the wrong element type or size as surely as too little.
        if len != needed {
            return Err(Error::HostLength { needed, len });
        }
        self.write(self.level(0)?, Pitches::TIGHT, data)
    }

    /// The texels of level 0, without padding.
    pub fn download<T: Pod>(&self) -> Result<Vec<T>> {
        let mut data = host_vec(self.level_0_bytes())?;
        self.read(self.level(0)?, Pitches::TIGHT, &mut data)?;
        Ok(data)
    }

    /// Copies `data` into a region, after the work already queued.
    pub fn write<T: Pod>(&self, region: Region, pitches: Pitches, data: &[T]) -> Result<()> {
        let (place, shape) = self.locate(region, pitches, size_of_val(data))?;
        // SAFETY: `locate` has checked the box against this image.
        unsafe {
            self.device()
                .queue()
                .upload(place, shape, bytemuck::cast_slice(data))
        }
    }

    /// Copies a region into `data`, after the work already queued. Padding is left as it was.
    pub fn read<T: Pod>(&self, region: Region, pitches: Pitches, data: &mut [T]) -> Result<()> {
        let (place, shape) = self.locate(region, pitches, size_of_val(data))?;
        // SAFETY: `locate` has checked the box against this image.
        unsafe {
            self.device()
                .queue()
                .download(place, shape, bytemuck::cast_slice_mut(data))
        }
    }

    fn level_0_bytes(&self) -> usize {
        let [_, rows, slices] = self.desc().extent(0);
        self.desc().row_bytes() * rows as usize * slices as usize
    }

    /// Checks a transfer, and finds both of its ends.
    fn locate(&self, region: Region, pitches: Pitches, len: usize) -> Result<(DeviceBox, HostBox)> {
        let extent = self.level(region.level)?.size;
        let fits = |axis: usize| {
            let end = u64::from(region.origin[axis]) + u64::from(region.size[axis]);
            region.size[axis] > 0 && end <= extent[axis].into()
        };
        if !(0..3).all(fits) {
            return Err(Error::OutsideImage {
                origin: region.origin,
                size: region.size,
                extent,
            });
        }

        let texel_bytes = self.format().texel_bytes() as usize;
        let in_driver_terms = |[x, y, z]: [u32; 3]| {
            // CUDA keeps the layers of a 1D array on the last axis.
            let (y, z) = if self.desc().kind == ImageKind::D1Array {
                (z, y)
            } else {
                (y, z)
            };
            [x as usize * texel_bytes, y as usize, z as usize]
        };
        let shape = host_box(in_driver_terms(region.size), pitches)?;
        if len < shape.span() {
            return Err(Error::HostLength {
                needed: shape.span(),
                len,
            });
        }

        let origin = in_driver_terms(region.origin);
        let place = match &self.0.texels {
            Texels::Array(array) => DeviceBox::Array {
                array: array.level(region.level),
                origin,
            },
            Texels::Pitched(memory) => {
                let pitch = self.record().pitch as usize;
                let address = memory.address() + (origin[1] * pitch + origin[0]) as u64;
                DeviceBox::Pitched { address, pitch }
            }
        };
        Ok((place, shape))
    }
}

fn host_box([row_bytes, rows, slices]: [usize; 3], pitches: Pitches) -> Result<HostBox> {
    let resolve = |name, pitch, least| match pitch {
        0 => Ok(least),
        _ if pitch < least => Err(Error::HostPitch { name, pitch, least }),
        _ => Ok(pitch),
    };
    let row_pitch: usize = resolve("row", pitches.row, row_bytes)?;
    let slice_pitch = resolve("slice", pitches.slice, row_pitch.saturating_mul(rows))?;
    // A pitch that is never stepped is replaced by the one that suits the driver best.
    let (row_pitch, slice_pitch) = match (rows, slices) {
        (1, 1) => (row_bytes, row_bytes),
        (1, _) => (slice_pitch, slice_pitch),
        (_, 1) => (row_pitch, row_pitch.saturating_mul(rows)),
        _ => (row_pitch, slice_pitch),
    };
    Ok(HostBox {
        row_bytes,
        rows,
        slices,
        row_pitch,
        slice_pitch,
    })
}
