//! Lowers whole modules.

mod builtin;
