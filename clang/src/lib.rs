//! Compiles OpenCL C to PTX for ptx-lower, by driving clang.
