//! Matches pictures and `--arg` settings to a kernel's arguments.

use anyhow::{Context, Result, bail};
use image::{ColorType, DynamicImage};
use ptx_defines::{Access, ImageKind};
use ptx_lower::{Argument, ArgumentKind, Kernel};
use ptx_runtime::{Arg, Buffer, Device, Image, Sampler};

use super::texels;
use crate::lookup::{find_argument, label};
use crate::setting::{Parsed, Setting};

/// What the user supplies.
pub struct Request<'a> {
    /// One for each image that the kernel can read, in order.
    pub inputs: &'a [DynamicImage],
    /// Where two name one argument, the later wins.
    pub settings: &'a [Setting],
    pub output_size: [u32; 2],
    pub output_colour: ColorType,
    pub mipmaps: bool,
}

/// An argument, owning what an [`Arg`] borrows.
pub enum Bound {
    Image(Image, Access),
    Sampler(Sampler),
    Value(Vec<u8>),
    Buffer(Buffer),
    Local(u32),
}

impl Bound {
    pub fn as_arg(&self) -> Arg<'_> {
        match self {
            Self::Image(image, _) => image.into(),
            Self::Sampler(sampler) => (*sampler).into(),
            Self::Value(bytes) => Arg::Bytes(bytes),
            Self::Buffer(buffer) => buffer.into(),
            Self::Local(bytes) => Arg::Local(*bytes),
        }
    }
}

/// The images that can hold results: the write-only ones, then the read-write ones.
pub fn results(bound: &[Bound]) -> impl Iterator<Item = &Image> {
    [Access::WriteOnly, Access::ReadWrite]
        .into_iter()
        .flat_map(move |wanted| {
            bound.iter().filter_map(move |argument| match argument {
                Bound::Image(image, access) if *access == wanted => Some(image),
                _ => None,
            })
        })
}

pub fn bind(device: &Device, kernel: &Kernel, request: &Request<'_>) -> Result<Vec<Bound>> {
    let mut settings = vec![None; kernel.arguments.len()];
    for setting in request.settings {
        let (index, argument) = find_argument(kernel, &setting.name)?;
        if matches!(argument.kind, ArgumentKind::Image { .. }) {
            bail!(
                "argument `{}` is an image, which --arg cannot set",
                setting.name
            );
        }
        settings[index] = Some(setting);
    }
    let reads = |argument: &&Argument| match argument.kind {
        ArgumentKind::Image { access, .. } => access.can_read(),
        _ => false,
    };
    let (needed, given) = (
        kernel.arguments.iter().filter(reads).count(),
        request.inputs.len(),
    );
    if needed != given {
        bail!(
            "`{}` needs {needed} input picture(s), not {given}",
            kernel.name
        );
    }

    let mut inputs = request.inputs.iter();
    let bind_one = |(index, argument): (usize, &Argument)| {
        let bound = match argument.kind {
            ArgumentKind::Image { kind, access } => {
                let input = access.can_read().then(|| inputs.next()).flatten();
                image(device, argument, kind, input, request)
                    .map(|image| Bound::Image(image, access))
            }
            _ => value(device, index, argument, settings[index], request),
        };
        bound.with_context(|| format!("argument `{}` of `{}`", label(index, argument), kernel.name))
    };
    kernel.arguments.iter().enumerate().map(bind_one).collect()
}

fn image(
    device: &Device,
    argument: &Argument,
    kind: ImageKind,
    input: Option<&DynamicImage>,
    request: &Request<'_>,
) -> Result<Image> {
    let classes = argument
        .image_use
        .as_ref()
        .map_or(&[][..], |image| &image.classes);
    let format = texels::format(
        input.map_or(request.output_colour, DynamicImage::color),
        classes,
    )?;
    let read_only = matches!(
        argument.kind,
        ArgumentKind::Image {
            access: Access::ReadOnly,
            ..
        }
    );
    match (kind, input) {
        (ImageKind::D2, Some(input)) => texels::upload_flat(device, input, format, request.mipmaps),
        (ImageKind::D2, None) => texels::blank(device, format, request.output_size),
        (ImageKind::D3, Some(input)) if read_only => texels::upload_cube(device, input, format),
        _ => bail!(
            "pictures can be 2D images and read-only 3D ones, but not {}",
            argument.kind
        ),
    }
}

fn value(
    device: &Device,
    index: usize,
    argument: &Argument,
    given: Option<&Setting>,
    request: &Request<'_>,
) -> Result<Bound> {
    let parsed = match (given, output_side(argument, request.output_size)) {
        (Some(setting), _) => setting.parse(argument)?,
        (None, Some(setting)) => setting.parse(argument)?,
        (None, None) => bail!(
            "it needs a value: add --arg {}=VALUE",
            label(index, argument)
        ),
    };
    Ok(match parsed {
        Parsed::Sampler(sampler) => Bound::Sampler(sampler),
        Parsed::Value(bytes) => Bound::Value(bytes),
        Parsed::Buffer(bytes) => Bound::Buffer(Buffer::from_slice(device, &bytes)?),
        Parsed::Local(bytes) => Bound::Local(bytes),
    })
}

/// Kernels commonly take the output's size as values named `width` and `height`.
fn output_side(argument: &Argument, [width, height]: [u32; 2]) -> Option<Setting> {
    let side = match (argument.kind, argument.name.as_deref()?) {
        (ArgumentKind::Value, "width") => width,
        (ArgumentKind::Value, "height") => height,
        _ => return None,
    };
    format!("side={side}").parse().ok()
}
