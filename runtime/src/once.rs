//! Initialising a `OnceLock` with something that can fail.

use std::sync::OnceLock;

use crate::Result;

/// Stands in for the unstable `OnceLock::get_or_try_init`. Threads that race may each run
/// `make`; one result is kept and the others are dropped unused.
#[inline]
pub(crate) fn get_or_try_init<T>(
    cell: &OnceLock<T>,
    make: impl FnOnce() -> Result<T>,
) -> Result<&T> {
    if let Some(value) = cell.get() {
        return Ok(value);
    }
    let value = make()?;
    Ok(cell.get_or_init(|| value))
}
