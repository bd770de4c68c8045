//! The `samples` suite.

pub fn trials() -> Vec<libtest_mimic::Trial> {
    Vec::new()
}
