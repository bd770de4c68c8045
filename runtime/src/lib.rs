//! Images, samplers and kernel launches for ptx-lower, on CUDA.
