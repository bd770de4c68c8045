//! Lowers OpenCL image operations and fences to PTX.

#![forbid(unsafe_code)]

mod emit;
mod rewrite;

pub use emit::*;
