//! The `matrix` suite.

pub fn trials() -> Vec<libtest_mimic::Trial> {
    Vec::new()
}
