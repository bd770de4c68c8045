//! The ptx-lower command.

fn main() {}
