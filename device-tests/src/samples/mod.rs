//! The sample kernels against the CPU, and `ptx-lower run` on picture files.

mod command;
mod kernels;
mod plane;

use libtest_mimic::Trial;

pub fn trials() -> Vec<Trial> {
    kernels::trials()
        .into_iter()
        .chain(command::trials())
        .collect()
}
