//! The options of reads that OpenCL C lacks and other front ends have.

use crate::constants;

constants! {
    /// One of the four channels of a texel.
    pub enum Channel: u32, "channel", ["", ""] {
        /// The first channel, or a depth.
        Red = 0, "red" | "r";
        Green = 1, "green" | "g";
        Blue = 2, "blue" | "b";
        Alpha = 3, "alpha" | "a";
    }
}

constants! {
    /// A depth test, of the form `reference OP texel`.
    pub enum Comparison: u32, "comparison", ["", ""] {
        Never = 0, "never";
        Less = 1, "less";
        Equal = 2, "equal";
        LessEqual = 3, "less_equal";
        Greater = 4, "greater";
        /// It passes for NaN.
        NotEqual = 5, "not_equal";
        GreaterEqual = 6, "greater_equal";
        Always = 7, "always";
    }
}
