//! What the tests of the runtime and of the samples share.

use std::sync::OnceLock;

use anyhow::{Result, anyhow};
use libtest_mimic::Trial;
use ptx_clang::{Compiled, Compiler, Options, Source};
use ptx_runtime::{
    Arg, ChannelOrder, ChannelType, Device, Format, Image, ImageDesc, Kernel, Mode, Module,
    NdRange, Rewriter,
};

pub const MODES: [Mode; 2] = [Mode::Specialised, Mode::Generic];

/// A trial with a stream of its own on the first GPU.
pub fn trial(name: &str, test: impl FnOnce(&Device) -> Result<()> + Send + 'static) -> Trial {
    // Keeps the primary context alive between trials, since creating it is slow.
    static FIRST: OnceLock<Device> = OnceLock::new();
    Trial::test(name, move || {
        let device = Device::new(0)?;
        FIRST.get_or_init(|| device.clone());
        test(&device).map_err(|error| format!("{error:#}").into())
    })
}

/// As [`trial`], but ignored where OpenCL C cannot be compiled.
pub fn clang_trial(name: &str, test: impl FnOnce(&Device) -> Result<()> + Send + 'static) -> Trial {
    static HAS_CLANG: OnceLock<bool> = OnceLock::new();
    trial(name, test).with_ignored_flag(!HAS_CLANG.get_or_init(|| Compiler::from_env().is_ok()))
}

pub fn compile(source: &str) -> Result<Compiled> {
    let options = Options {
        flags: vec!["-cl-std=CL3.0".into()],
        ..Options::default()
    };
    Ok(Compiler::from_env()?.compile(Source::Text(source), &options)?)
}

pub fn rewriter(compiled: &Compiled) -> Rewriter {
    Rewriter::new().signatures(compiled.signatures.clone())
}

pub fn load(device: &Device, compiled: &Compiled, mode: Mode) -> Result<Module> {
    Ok(Module::with_mode(
        device,
        &compiled.ptx,
        rewriter(compiled),
        mode,
    )?)
}

/// `kernels.cl`, compiled once.
pub fn kernels() -> Result<&'static Compiled> {
    static COMPILED: OnceLock<Result<Compiled>> = OnceLock::new();
    let compiled = COMPILED.get_or_init(|| compile(include_str!("kernels.cl")));
    compiled.as_ref().map_err(|error| anyhow!("{error:#}"))
}

/// A kernel of `kernels.cl`, in a module of its own.
pub fn kernel(device: &Device, name: &str, mode: Mode) -> Result<Kernel> {
    Ok(load(device, kernels()?, mode)?.kernel(name)?)
}

pub fn launch(kernel: &Kernel, range: NdRange, arguments: &[Arg<'_>]) -> ptx_runtime::Result<()> {
    // SAFETY: the tests give their kernels buffers of the sizes that those use.
    unsafe { kernel.launch(range, arguments) }
}

/// One work-item for each texel.
pub fn range_of(image: &Image) -> NdRange {
    NdRange::new([image.desc().width.into(), image.desc().height.into()])
}

/// Launches a kernel that takes an input, an output and a number.
pub fn filter(
    kernel: &Kernel,
    input: &Image,
    output: &Image,
    number: u32,
) -> ptx_runtime::Result<()> {
    launch(
        kernel,
        range_of(output),
        &[input.into(), output.into(), number.into()],
    )
}

/// A 2D image of one `u32` for each texel.
pub fn words(width: u32, height: u32) -> ImageDesc {
    let format = Format::new(ChannelOrder::R, ChannelType::UnsignedInt32).expect("a legal pair");
    ImageDesc::d2(format, width, height)
}

/// `count` numbers that rise from `first`.
pub fn ramp(first: u32, count: u32) -> Vec<u32> {
    (first..first + count).collect()
}
