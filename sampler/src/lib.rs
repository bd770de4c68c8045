//! The packed OpenCL sampler word and its conversions.
