//! A CPU model of OpenCL's image semantics.
