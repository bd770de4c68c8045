//! Tests of the ways in: OpenCL C, Rust and CUDA C++ kernels, a code generator, and a host in C.

mod built_ins;
mod c_host;
#[allow(dead_code, reason = "the example's `main` is not this program's")]
#[path = "../../../runtime/examples/filter_expression.rs"]
mod filter_expression;
mod generator;
mod languages;
mod picture;
mod plain_names;
mod toolchain;

use libtest_mimic::Trial;

pub fn trials() -> Vec<Trial> {
    let suites = [
        built_ins::trials,
        c_host::trials,
        generator::trials,
        languages::trials,
        plain_names::trials,
    ];
    suites.iter().flat_map(|suite| suite()).collect()
}
