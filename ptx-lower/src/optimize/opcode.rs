//! What the analysis makes of an opcode. Whatever it does not list is an obstacle to tiling.

use std::rc::Rc;

use crate::rewrite::body::pinned_rounding;
use crate::syntax::{Instruction, type_bytes};

/// Instructions whose one result depends only on their operands, and which never fault.
const PURE: [&str; 46] = [
    "abs", "add", "and", "bfe", "bfi", "bfind", "brev", "clz", "cnot", "copysign", "cos", "cvt",
    "cvta", "div", "dp2a", "dp4a", "ex2", "fma", "lg2", "lop3", "mad", "mad24", "max", "min",
    "mul", "mul24", "neg", "not", "or", "popc", "prmt", "rcp", "rem", "rsqrt", "sad", "set",
    "setp", "shf", "shl", "shr", "sin", "sqrt", "sub", "tanh", "testp", "xor",
];

/// An integer type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Int {
    pub bytes: u32,
    pub signed: bool,
}

impl Int {
    pub fn named(name: &str) -> Option<Self> {
        let bytes = type_bytes(name).filter(|bytes| matches!(bytes, 1..=8))?;
        (name.starts_with(['b', 's', 'u']) && !name.starts_with("bf")).then_some(Self {
            bytes,
            signed: name.starts_with('s'),
        })
    }
}

/// The outcomes of a comparison for which it is true.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Test {
    pub less: bool,
    pub equal: bool,
    pub greater: bool,
}

impl Test {
    /// The forms for unordered floats differ only for NaN, which is never folded.
    pub fn named(name: &str) -> Option<Self> {
        let (less, equal, greater) = match name.get(..2)? {
            "eq" => (false, true, false),
            "ne" => (true, false, true),
            "lt" | "lo" => (true, false, false),
            "le" | "ls" => (true, true, false),
            "gt" | "hi" => (false, false, true),
            "ge" | "hs" => (false, true, true),
            "nu" => (true, true, true),
            "na" => (false, false, false),
            _ => return None,
        };
        Some(Self {
            less,
            equal,
            greater,
        })
    }
}

/// Integer instructions that the analysis can see through.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum IntOp {
    Add,
    Sub,
    Neg,
    Not,
    Abs,
    Min,
    Max,
    /// `mul.lo`, or `mad.lo` with a third operand.
    Mul,
    MulWide,
    MulHigh,
    Div,
    Rem,
    And,
    Or,
    Xor,
    Shl,
    Shr,
    /// `bfe`
    Extract,
    /// `shf.l.wrap`
    FunnelLeft,
    Compare(Test),
}

#[derive(Clone, Debug)]
pub(super) enum Form {
    Move,
    Select,
    /// From the first type to the second, with no saturation.
    Convert(Int, Int),
    Integer(IntOp, Int, Rc<str>),
    Pure(Rc<str>),
    Load,
    Store,
    Call,
    /// It ends a block.
    Jump,
    Other,
}

impl Form {
    pub fn of(instruction: &Instruction<'_>) -> Self {
        let name = instruction.name();
        let modifiers: Vec<_> = instruction.modifiers().collect();
        match (name, &modifiers[..]) {
            ("bra" | "brx" | "ret" | "exit", _) => Self::Jump,
            _ if instruction.computed || modifiers.contains(&"cc") => Self::Other,
            // Global addresses are the same in the generic space, and private ones are symbolic.
            ("mov", _) | ("cvta", [.., "global" | "local" | "param", "u64"]) => Self::Move,
            ("selp", _) => Self::Select,
            ("ld", _) => Self::Load,
            ("st", _) => Self::Store,
            ("call", _) => Self::Call,
            ("cvt", &[to, from])
                if let (Some(to), Some(from)) = (Int::named(to), Int::named(from)) =>
            {
                Self::Convert(from, to)
            }
            (_, [options @ .., element])
                if let (Some(op), Some(int)) = (int_op(name, options), Int::named(element)) =>
            {
                Self::Integer(op, int, instruction.opcode.into())
            }
            _ if PURE.contains(&name) => Self::Pure(
                pinned_rounding(instruction)
                    .as_deref()
                    .unwrap_or(instruction.opcode)
                    .into(),
            ),
            _ => Self::Other,
        }
    }
}

fn int_op(name: &str, options: &[&str]) -> Option<IntOp> {
    Some(match (name, options) {
        ("add", []) => IntOp::Add,
        ("sub", []) => IntOp::Sub,
        ("neg", []) => IntOp::Neg,
        ("not", []) => IntOp::Not,
        ("abs", []) => IntOp::Abs,
        ("min", []) => IntOp::Min,
        ("max", []) => IntOp::Max,
        ("mul" | "mad", ["lo"]) => IntOp::Mul,
        ("mul" | "mad", ["wide"]) => IntOp::MulWide,
        ("mul", ["hi"]) => IntOp::MulHigh,
        ("div", []) => IntOp::Div,
        ("rem", []) => IntOp::Rem,
        ("and", []) => IntOp::And,
        ("or", []) => IntOp::Or,
        ("xor", []) => IntOp::Xor,
        ("shl", []) => IntOp::Shl,
        ("shr", []) => IntOp::Shr,
        ("bfe", []) => IntOp::Extract,
        ("shf", ["l", "wrap"]) => IntOp::FunnelLeft,
        ("setp", [test]) => IntOp::Compare(Test::named(test)?),
        _ => return None,
    })
}

/// The width at which a literal is read as the input with this index.
pub(super) fn literal_bytes(instruction: &Instruction<'_>, input: usize) -> Option<u32> {
    let bytes = instruction.modifiers().rev().find_map(type_bytes)?;
    Some(match (instruction.name(), input) {
        ("shl" | "shr" | "bfe", 1..) | ("bfi", 2..) => 4,
        ("selp" | "setp" | "set", 2) => 0,
        ("mad", 2) if instruction.opcode.contains(".wide") => 2 * bytes,
        // There are no one-byte values.
        _ if bytes == 1 => 2,
        _ => bytes,
    })
}

/// Whether the assembler, given constants, may compute other bits than the hardware would.
pub(super) fn is_approximate(opcode: &str) -> bool {
    opcode.contains(".approx") || opcode.contains(".full")
}

/// Whether it compares floats for equality, or tests for NaN.
pub(super) fn tests_one_float(opcode: &str) -> bool {
    let tests = ["setp.eq", "setp.ne", "setp.nan", "setp.num"];
    opcode.contains(".f") && tests.iter().any(|test| opcode.starts_with(test))
}
