//! OpenCL image constants, formats and the image record, for PTX compilers.
