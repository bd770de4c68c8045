//! Typed PTX instructions, for generators that print or interpret code themselves.
//!
//! [`Code::statements`](crate::Code::statements) gives them in order. They know
//! nothing of OpenCL, and every register is untyped bits.

mod alu;
mod instruction;
mod print;
mod text;
mod value;

pub use alu::{Op, Relation};
pub use instruction::{
    Address, Call, Geometry, Guard, Instruction, Label, Scope, Space, Statement, SurfaceAccess,
    Tex, Vector,
};
pub(crate) use text::push_decimal;
pub(super) use value::starts_identifier;
pub use value::{Class, Name, Names, Special, Temp, Value};
