//! Times the same OpenCL C through ptx-lower and NVIDIA's OpenCL driver.

fn main() {}
