//! Tests of the `Emitter` through its public interface.

mod assemble;
mod catalogue;
mod interface;
mod sequences;
