//! Tests of `ptx-runtime` itself: transfers, errors, launches, sharing and memory.

mod errors;
mod extremes;
pub mod fixture;
mod launches;
mod memory;
mod sharing;
mod transfers;
mod variants;

use libtest_mimic::Trial;

pub fn trials() -> Vec<Trial> {
    let suites = [
        errors::trials,
        extremes::trials,
        launches::trials,
        memory::trials,
        sharing::trials,
        transfers::trials,
        variants::trials,
    ];
    suites.iter().flat_map(|suite| suite()).collect()
}
