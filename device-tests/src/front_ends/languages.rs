//! The same kernels in OpenCL C, Rust and CUDA C++ give the same pixels.

use anyhow::{Context, Result, ensure};
use image::RgbaImage;
use libtest_mimic::Trial;
use ptx_runtime::{Device, Format, Image, ImageDesc, Module, Rewriter};

use super::picture::{Sample, noise};
use super::toolchain::{RUST_KERNELS, needing, nvcc};
use crate::runtime_api::fixture::{MODES, clang_trial, compile, launch, range_of, trial};

pub fn trials() -> Vec<Trial> {
    let cuda = trial("front_ends::cuda_gives_rusts_pixels", |device| {
        matches_rust(
            device,
            &nvcc(include_str!("../../../front-ends/cuda/filters.cu"))?,
        )
    });
    vec![
        trial("front_ends::rust_matches_the_cpu", rust_matches_the_cpu),
        clang_trial("front_ends::opencl_gives_rusts_pixels", |device| {
            matches_rust(
                device,
                &compile(include_str!("../../../front-ends/opencl/filters.cl"))?.ptx,
            )
        }),
        needing("nvcc", cuda),
    ]
}

fn run(device: &Device, module: &Module, sample: Sample, picture: &RgbaImage) -> Result<Vec<u8>> {
    let desc = ImageDesc::d2(Format::RGBA8, picture.width(), picture.height());
    let (source, target) = (
        Image::with_data(device, desc, picture)?,
        Image::new(device, desc)?,
    );
    let arguments = [(&source).into(), (&target).into(), sample.argument().into()];
    launch(
        &module.kernel(sample.name())?,
        range_of(&target),
        &arguments,
    )?;
    Ok(target.download()?)
}

/// The output of each sample in each mode.
fn outputs(device: &Device, ptx: &str) -> Result<Vec<(Sample, Vec<u8>)>> {
    let mut outputs = Vec::new();
    for mode in MODES {
        let module = Module::with_mode(device, ptx, Rewriter::new(), mode)?;
        for sample in Sample::ALL {
            let output = run(device, &module, sample, &noise());
            outputs.push((
                sample,
                output.with_context(|| format!("{sample:?}, {mode:?}"))?,
            ));
        }
    }
    Ok(outputs)
}

fn rust_matches_the_cpu(device: &Device) -> Result<()> {
    let outputs = outputs(device, RUST_KERNELS)?;
    outputs
        .iter()
        .try_for_each(|(sample, output)| sample.check(&noise(), output).context(sample.name()))
}

fn matches_rust(device: &Device, ptx: &str) -> Result<()> {
    for ((sample, ours), (_, rusts)) in outputs(device, ptx)?
        .iter()
        .zip(outputs(device, RUST_KERNELS)?)
    {
        ensure!(*ours == rusts, "{sample:?} differs");
    }
    Ok(())
}
