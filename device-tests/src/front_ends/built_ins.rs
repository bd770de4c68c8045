//! Results that programs rely on, where clang, libclc or ptxas alone would not give them.

use anyhow::{Result, ensure};
use libtest_mimic::Trial;
use ptx_runtime::{Buffer, Device, Mode, NdRange};

use crate::runtime_api::fixture::{clang_trial, compile, launch, load};

/// Conditions that hold. `V` hides a value from the compiler, so that the GPU does the work.
const CASES: &[&str] = &[
    "mad_sat(V(LONG_MIN), V(0L), V(5L)) == 5",
    "mad_sat(V(-3L), V(2L), V(7L)) == 1",
    "mad_sat(V(LONG_MAX), V(2L), V(LONG_MIN)) == LONG_MAX - 1",
    "mad_sat(V(LONG_MIN), V(LONG_MIN), V(LONG_MIN)) == LONG_MAX",
    "mad_sat(V(LONG_MIN), V(3L), V(1L)) == LONG_MIN",
    "convert_long_sat(V(NAN)) == 0",
    "convert_ulong_sat_rte(V(NAN)) == 0",
    "convert_int_sat(V((double)NAN)) == 0",
    "convert_uchar_sat(V((double)NAN)) == 0",
    "convert_long_sat(V(1e30f)) == LONG_MAX",
    "convert_ulong_sat(V(-1.0)) == 0",
    "convert_long_sat_rtn(V(-2.5)) == -3",
    "convert_short_sat_rtp(V(1e9)) == SHRT_MAX",
    "(vstore_half_rtp(V(1e-20f), 0, (half *)bits), bits[0] == 1)",
    "(vstore_half3_rtn(V((double3)(1, 2, -1e-20)), 1, (half *)bits), bits[5] == 0x8001)",
    "(vstorea_half3_rtz(V((float3)(1, 2, 1e9f)), 1, (half *)bits), bits[6] == 0x7bff)",
    // 1.5 times this is halfway between two halves, and the addend is lost in a float.
    "as_ushort(fma(V(1.5h), V(0x1.004p0h), V(-0x1p-24h))) == 0x3e01",
    "as_uint(tanpi(V(1.0f))) == 0x80000000",
    "as_ulong(tanpi(V(-3.0))) == 0",
    "tanpi(V(2.5f)) == INFINITY && tanpi(V(1.5)) == -INFINITY",
    "signbit(asinpi(V(-0.0))) && signbit(atanpi(V(-0.0)))",
    "atanpi(V((double)INFINITY)) == 0.5",
    "lgamma_r(V(0.0f), &sign) == INFINITY && sign == 0",
    "lgamma_r(V(-4.0), &sign) == INFINITY && sign == 0",
    "lgamma_r(V(-INFINITY), &sign) == INFINITY",
    "(lgamma_r(V(-0.5f), &sign), sign == -1)",
    "(lgamma_r(V(-1.5), &sign), sign == 1)",
    "distance(normalize(V((float3)(5, -INFINITY, 0))), (float3)(0, -1, 0)) < 1e-6f",
    "distance(normalize(V((float2)(3e30f, 4e30f))), (float2)(0.6f, 0.8f)) < 1e-6f",
    "distance(normalize(V((double2)(3e-300, 4e-300))), (double2)(0.6, 0.8)) < 1e-15",
    "all(isnan(normalize(V((float2)(INFINITY, NAN))))) && isnan(normalize(V(NAN)))",
    "all(normalize(V((float4)0)) == 0)",
    "({ float4 v; v.xyz = V(1.0f); dot(v, (float4)(1, 2, 3, 0)) == 6; })",
    // ptxas gets these wrong as clang spells them.
    "({ int r = V(5); uint n = 0; for (int i = r; i >= -r; i--) n += V(1); n == 11; })",
    "(*(volatile global uchar *)holds = as_uint(V(0x1.00002ap0f) * V(2.0f)), *(volatile global uchar *)holds == 0x15)",
];

pub fn trials() -> Vec<Trial> {
    vec![clang_trial("front_ends::prescribed_results", prescribed)]
}

fn prescribed(device: &Device) -> Result<()> {
    let checks: String = (CASES.iter())
        .map(|case| format!("*holds++ = {case};\n"))
        .collect();
    let source = format!(
        "#pragma OPENCL EXTENSION cl_khr_fp16 : enable
        #define V(x) ({{ volatile __typeof__(x) hidden = x; hidden; }})
        kernel void check(global int *holds) {{
            ushort bits[8] __attribute__((aligned(8)));
            int sign;
            {checks}
        }}"
    );
    let check = load(device, &compile(&source)?, Mode::Generic)?.kernel("check")?;
    let holds = Buffer::new(device, 4 * CASES.len())?;
    launch(&check, NdRange::new([1]), &[(&holds).into()])?;
    let broken: Vec<_> = (CASES.iter().zip(holds.to_vec::<i32>()?))
        .filter_map(|(case, holds)| (holds == 0).then_some(case))
        .collect();
    ensure!(broken.is_empty(), "{broken:#?}");
    Ok(())
}
