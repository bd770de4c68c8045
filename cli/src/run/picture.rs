//! Reading and writing PNG and JPEG files.

use std::io::Cursor;
use std::path::Path;

use anyhow::{Context, Result, bail};
use image::codecs::jpeg::JpegEncoder;
use image::{ColorType, DynamicImage, ImageDecoder, ImageFormat, ImageReader, Limits};

/// Past this, a file is refused before it is decoded. It holds 500 million 16-bit RGBA pixels.
const MAX_DECODED_BYTES: u64 = 4 << 30;
const JPEG_QUALITY: u8 = 92;

/// Reads a picture by its contents, whatever its name, and turns it as its EXIF data says.
pub fn load(path: &Path) -> Result<DynamicImage> {
    let decode = || -> Result<DynamicImage> {
        let mut decoder = ImageReader::open(path)?
            .with_guessed_format()?
            .into_decoder()?;
        let mut limits = Limits::no_limits();
        limits.max_alloc = Some(MAX_DECODED_BYTES);
        limits.reserve(decoder.total_bytes())?;
        let orientation = decoder.orientation()?;
        let mut picture = DynamicImage::from_decoder(decoder)?;
        picture.apply_orientation(orientation);
        Ok(picture)
    };
    decode().with_context(|| format!("cannot read {} as a PNG or JPEG picture", path.display()))
}

/// The format that an output's name asks for.
pub fn output_format(path: &Path) -> Result<ImageFormat> {
    match ImageFormat::from_path(path) {
        Ok(format @ (ImageFormat::Png | ImageFormat::Jpeg)) => Ok(format),
        _ => bail!(
            "the output {} must end in .png, .jpg or .jpeg",
            path.display()
        ),
    }
}

/// The bytes of a file that holds `picture` as `colour`, or as near to that as JPEG can.
pub fn encode(picture: &DynamicImage, colour: ColorType, format: ImageFormat) -> Result<Vec<u8>> {
    let mut file = Cursor::new(Vec::new());
    if format == ImageFormat::Jpeg {
        let colour = colour_type(colour.has_color(), false, false);
        let encoder = JpegEncoder::new_with_quality(&mut file, JPEG_QUALITY);
        convert(picture, colour).write_with_encoder(encoder)?;
    } else {
        convert(picture, colour).write_to(&mut file, format)?;
    }
    Ok(file.into_inner())
}

pub fn is_16_bit(colour: ColorType) -> bool {
    colour.bytes_per_pixel() > colour.channel_count()
}

pub fn colour_type(has_colour: bool, has_alpha: bool, is_16_bit: bool) -> ColorType {
    use ColorType::*;
    let by_channels = if is_16_bit {
        [L16, La16, Rgb16, Rgba16]
    } else {
        [L8, La8, Rgb8, Rgba8]
    };
    by_channels[2 * usize::from(has_colour) + usize::from(has_alpha)]
}

pub fn convert(picture: &DynamicImage, colour: ColorType) -> DynamicImage {
    match colour {
        ColorType::L8 => picture.to_luma8().into(),
        ColorType::La8 => picture.to_luma_alpha8().into(),
        ColorType::Rgb8 => picture.to_rgb8().into(),
        ColorType::Rgba8 => picture.to_rgba8().into(),
        ColorType::L16 => picture.to_luma16().into(),
        ColorType::La16 => picture.to_luma_alpha16().into(),
        ColorType::Rgb16 => picture.to_rgb16().into(),
        _ => picture.to_rgba16().into(),
    }
}
