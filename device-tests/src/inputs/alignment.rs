//! Passes arguments that are aligned to more than 16 bytes, whose offsets differ between GPUs.

use anyhow::{Result, ensure};
use libtest_mimic::Trial;
use ptx_runtime::{Arg, Buffer, Device, Module, NdRange, Rewriter};

use crate::runtime_api::fixture::{launch, trial};

pub fn trials() -> impl Iterator<Item = Trial> {
    [16, 32, 64, 128].into_iter().map(|bytes| {
        let name = format!("inputs::alignment::{bytes}");
        trial(&name, move |device| check(device, bytes))
    })
}

/// The kernel stores both ends of a vector, the argument after it, and a hidden parameter.
fn check(device: &Device, bytes: usize) -> Result<()> {
    let last = bytes - 4;
    let ptx = format!(
        ".version 8.0 .target sm_75 .address_size 64
        .extern .func (.param .b32 count) ptxl_work_dim();
        .visible .entry k(.param .u64 out, .param .align {bytes} .b8 wide[{bytes}], .param .u32 after) {{
            .reg .b64 %out; .reg .b32 %r<4>;
            ld.param.u64 %out, [out];
            ld.param.b32 %r0, [wide]; ld.param.b32 %r1, [wide+{last}]; ld.param.b32 %r2, [after];
            call (%r3), ptxl_work_dim, ();
            st.v4.b32 [%out], {{%r0, %r1, %r2, %r3}};
            ret;
        }}"
    );
    let module = Module::new(device, ptx, Rewriter::new())?;
    let out = Buffer::new(device, 16)?;
    let wide: Vec<u8> = (0..bytes as u32 / 4)
        .flat_map(|n| (100 + n).to_le_bytes())
        .collect();
    let arguments = [Arg::from(&out), Arg::Bytes(&wide), 7_u32.into()];
    launch(&module.kernel("k")?, NdRange::new([1, 1]), &arguments)?;
    let (found, expected) = (out.to_vec::<u32>()?, [100, 100 + last as u32 / 4, 7, 2]);
    ensure!(found == expected, "found {found:?}, not {expected:?}");
    Ok(())
}
