//! The `front_ends` suite.

pub fn trials() -> Vec<libtest_mimic::Trial> {
    Vec::new()
}
