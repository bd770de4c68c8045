//! The reads that only the plain names have, from CUDA C++: each argument reaches its place.

use anyhow::{Result, ensure};
use libtest_mimic::Trial;
use ptx_runtime::{
    Device, Format, Image, ImageDesc, ImageKind, Module, NdRange, Pitches, Rewriter,
};

use super::toolchain::{needing, nvcc};
use crate::runtime_api::fixture::{MODES, launch, trial};

pub fn trials() -> Vec<Trial> {
    vec![needing(
        "nvcc",
        trial(
            "front_ends::plain_names_pass_their_options",
            pass_their_options,
        ),
    )]
}

/// `count` texels whose components count up from `first`.
fn counting(first: u16, count: u16) -> Vec<f32> {
    (first..first + 4 * count).map(f32::from).collect()
}

fn pass_their_options(device: &Device) -> Result<()> {
    // Channel c of texel (x, y) is 16y + 4x + c in level 0, and 100 + 8y + 4x + c in level 1.
    let flat = ImageDesc::d2(Format::RGBA32F, 4, 4).with_levels(2);
    let flat = Image::with_data(device, flat, &counting(0, 16))?;
    flat.write(flat.level(1)?, Pitches::TIGHT, &counting(100, 4))?;
    let cube = ImageDesc::new(ImageKind::Cube, Format::RGBA32F, [1, 1, 6]);
    let cube = Image::with_data(device, cube, &counting(200, 6))?;
    let expected = [
        ("offset", [8.0, 9.0, 10.0, 11.0]),
        ("gather", [21.0, 25.0, 9.0, 5.0]),
        ("gather with an offset", [23.0, 27.0, 11.0, 7.0]),
        ("integer level", [104.0, 105.0, 106.0, 107.0]),
        ("level of detail", [108.0, 109.0, 110.0, 111.0]),
        ("halves", [28.0, 29.0, 30.0, 31.0]),
        ("cube direction", [212.0, 213.0, 214.0, 215.0]),
        ("cube face", [216.0, 217.0, 218.0, 219.0]),
        ("comparisons", [1.0, 0.0, 1.0, 0.75]),
        ("queries", [4.0, 2.0, 1.0, 1.0]),
    ];

    let ptx = nvcc(include_str!("plain_names.cu"))?;
    for mode in MODES {
        let results = Image::new(
            device,
            ImageDesc::d2(Format::RGBA32F, expected.len() as u32, 1),
        )?;
        let kernel = Module::with_mode(device, &ptx, Rewriter::new(), mode)?.kernel("probe")?;
        launch(
            &kernel,
            NdRange::new([1]),
            &[(&flat).into(), (&cube).into(), (&results).into()],
        )?;
        for (got, (what, wanted)) in results.download::<[f32; 4]>()?.into_iter().zip(expected) {
            ensure!(got == wanted, "{what}, {mode:?}: {got:?}, not {wanted:?}");
        }
    }
    Ok(())
}
