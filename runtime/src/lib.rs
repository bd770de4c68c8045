//! Images, buffers and kernel launches for `ptx-lower`, on the CUDA driver.
//!
//! A [`Module`] takes PTX whose image calls are still open. Each kernel is specialised for the
//! formats, samplers and values of its first launch, and later launches reuse that code.
//!
//! ```no_run
//! use ptx_runtime::{Device, Format, Image, ImageDesc, Module, NdRange, Rewriter};
//!
//! let device = Device::new(0)?;
//! let module = Module::new(&device, std::fs::read_to_string("blur.ptx")?, Rewriter::new())?;
//!
//! let desc = ImageDesc::d2(Format::RGBA8, 640, 480);
//! let input = Image::with_data(&device, desc, &vec![[255u8, 128, 0, 255]; 640 * 480])?;
//! let output = Image::new(&device, desc)?;
//!
//! let arguments = [(&input).into(), (&output).into(), 3i32.into(), 1.5f32.into()];
//! // SAFETY: the kernel touches nothing but its images.
//! unsafe { module.kernel("blur")?.launch(NdRange::new([640, 480]), &arguments)? };
//! let pixels: Vec<[u8; 4]> = output.download()?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Devices, buffers, images, modules and kernels are shared handles: cheap to clone, and usable
//! from any thread. Dropping the last handle waits for the device's queued work, and then frees.

#![warn(clippy::undocumented_unsafe_blocks)]

mod buffer;
mod device;
mod driver;
mod error;
mod image;
mod kernel;
mod limits;
mod module;
mod once;

pub use ptx_defines::record::ImageRecord;
pub use ptx_defines::{ChannelOrder, ChannelType, ErrorCode, Format, ImageKind, Storage};
pub use ptx_lower::{Lowered, Manifest, NdRange, Rewriter};
pub use ptx_sampler::Sampler;

pub use buffer::Buffer;
pub use device::Device;
pub use driver::{Event, Jit};
pub use error::{Error, Result};
pub use image::{Image, ImageDesc, Pitches, Region};
pub use kernel::{Arg, Kernel, Prepared, Scalar, Variant};
pub use limits::Limits;
pub use module::{Mode, Module};
