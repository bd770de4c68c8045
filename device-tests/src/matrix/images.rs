//! The sizes of the matrix's images, and their copies on the GPU.

use anyhow::{Result, ensure};
use ptx_defines::{Format, ImageKind, Storage};
use ptx_image_model::cases::Fill;
use ptx_image_model::{self as model, Shape};
use ptx_runtime::{Buffer, Image, ImageDesc, Pitches};

use super::device;

const PADDING: u8 = 0xA5;

/// One texel; odd sizes; a full mip chain that does not halve evenly; and long rows.
pub fn shapes(kind: ImageKind, format: Format) -> impl Iterator<Item = (Shape, Fill)> {
    let long = if kind.is_cube() {
        16
    } else {
        1031 >> (2 * (kind.dimensions() - 1))
    };
    [
        ([1, 1, 1], 1, 1, Fill::Hard),
        ([7, 5, 3], 3, 1, Fill::Hard),
        ([13, 6, 9], 2, 4, Fill::Finite),
        ([long, 4, 2], 2, 1, Fill::Finite),
    ]
    .into_iter()
    .map(move |(size, layers, levels, fill)| {
        (
            ptx_image_probes::shape(kind, format, size, layers, levels),
            fill,
        )
    })
}

/// An image on the GPU. A pitched one lies in a buffer of ours, with padding after each row.
pub struct DeviceImage {
    pub image: Image,
    shape: Shape,
    memory: Option<Buffer>,
}

impl DeviceImage {
    pub fn new(contents: &model::Image, storage: Storage) -> Result<Self> {
        let (device, shape) = (device()?, *contents.shape());
        let Shape {
            kind,
            format,
            size: [width, height, depth],
            levels,
            ..
        } = shape;
        let (layers, chosen) = (shape.slices(), Some(storage));
        let desc = ImageDesc {
            kind,
            format,
            width,
            height,
            depth,
            layers,
            levels,
            storage: chosen,
        };
        let this = if storage == Storage::Pitched {
            let pitch = pitch(&shape)?;
            let memory = Buffer::from_slice(device, &vec![PADDING; pitch * height as usize])?;
            Self {
                image: Image::over_buffer(&memory, desc, pitch)?,
                shape,
                memory: Some(memory),
            }
        } else {
            Self {
                image: Image::new(device, desc)?,
                shape,
                memory: None,
            }
        };
        this.upload(contents)?;
        Ok(this)
    }

    pub fn upload(&self, contents: &model::Image) -> Result<()> {
        for (level, bytes) in (0..).zip(contents.levels()) {
            self.image
                .write(self.image.level(level)?, Pitches::TIGHT, bytes)?;
        }
        Ok(())
    }

    pub fn download(&self) -> Result<model::Image> {
        if let Some(memory) = &self.memory {
            let bytes = memory.to_vec::<u8>()?;
            let rows = bytes.chunks(pitch(&self.shape)?);
            let mut padding = rows.flat_map(|row| &row[row_bytes(&self.shape)..]);
            ensure!(
                padding.all(|&byte| byte == PADDING),
                "a write changed the padding of a row"
            );
        }
        let level = |level| {
            let mut bytes = vec![0u8; self.shape.texels(level) * self.shape.texel_bytes()];
            self.image
                .read(self.image.level(level)?, Pitches::TIGHT, &mut bytes)?;
            Ok(bytes)
        };
        Ok(model::Image::new(
            self.shape,
            (0..self.shape.levels).map(level).collect::<Result<_>>()?,
        ))
    }
}

fn row_bytes(shape: &Shape) -> usize {
    shape.size[0] as usize * shape.texel_bytes()
}

/// The least pitch that leaves some padding.
fn pitch(shape: &Shape) -> Result<usize> {
    Ok((row_bytes(shape) + 1).next_multiple_of(device()?.limits().pitch_alignment as usize))
}
