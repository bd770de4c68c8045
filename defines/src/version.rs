//! The OpenCL versions that introduced constants.

use core::fmt;

/// A version of OpenCL. Later versions compare greater.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Version {
    /// OpenCL 1.0.
    V1_0,
    /// OpenCL 1.1.
    V1_1,
    /// OpenCL 1.2.
    V1_2,
    /// OpenCL 2.0.
    V2_0,
    /// OpenCL 2.1.
    V2_1,
    /// OpenCL 2.2.
    V2_2,
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::V1_0 => "1.0",
            Self::V1_1 => "1.1",
            Self::V1_2 => "1.2",
            Self::V2_0 => "2.0",
            Self::V2_1 => "2.1",
            Self::V2_2 => "2.2",
        })
    }
}
