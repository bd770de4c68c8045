//! An OpenCL platform that runs outside test suites through ptx-lower.
