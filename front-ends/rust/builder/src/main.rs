//! Prints the PTX that the build script made. A real host would pass it to the runtime.

const KERNELS: &str = include_str!(env!("KERNELS_PTX"));

fn main() {
    print!("{KERNELS}");
}
