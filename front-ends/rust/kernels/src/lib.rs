//! Sample kernels. `front-ends/opencl` and `front-ends/cuda` hold the same ones.

#![no_std]
#![feature(abi_ptx, core_float_math, stdarch_nvptx)]

#[cfg(feature = "every-operation")]
mod every_operation;

use core::array;
use core::f32::math::mul_add;

use ptx_image::{AddressMode, Filter, Image2d, ReadOnly, Sampler, WriteOnly, global_id};

const EDGE: Sampler = Sampler::new().with_address(AddressMode::ClampToEdge);
const TILED: Sampler = Sampler::new()
    .with_address(AddressMode::MirroredRepeat)
    .with_normalized(true)
    .with_filter(Filter::Linear);

/// Blurs with a 5 × 5 tent, and scales the result by `gain`.
#[unsafe(no_mangle)]
pub extern "ptx-kernel" fn blur(source: Image2d<ReadOnly>, target: Image2d<WriteOnly>, gain: f32) {
    let (x, y) = (global_id(0) as i32, global_id(1) as i32);
    let mut sum = [0.0f32; 4];
    for dy in -2..3i32 {
        for dx in -2..3i32 {
            let weight = ((4 >> dx.abs()) * (4 >> dy.abs())) as f32;
            let texel: [f32; 4] = source.fetch(EDGE, [x + dx, y + dy]);
            // clang and nvcc fuse a multiply and an add unasked, and rustc never does.
            sum = array::from_fn(|channel| mul_add(weight, texel[channel], sum[channel]));
        }
    }
    target.write([x, y], sum.map(|sum| sum * gain));
}

/// Shows the source, mirrored at its edges, with pixels `step` of its width and height apart.
#[unsafe(no_mangle)]
pub extern "ptx-kernel" fn tile(source: Image2d<ReadOnly>, target: Image2d<WriteOnly>, step: f32) {
    let at = [global_id(0) as i32, global_id(1) as i32];
    let texel: [f32; 4] = source.sample(TILED, at.map(|at| at as f32 * step));
    target.write(at, texel);
}

#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    // SAFETY: trapping ends the launch with an error, and has no precondition.
    unsafe { core::arch::nvptx::trap() }
}
