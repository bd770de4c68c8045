//! What a function does that its launch must know.

use bitflags::bitflags;

use super::builtin::{Builtin, SyncCall};
use crate::emit::WorkItemQuery;
use crate::syntax::{Declaration, Instruction, Space};

bitflags! {
    /// What a function does, itself or through the symbols that it refers to.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub(crate) struct Traits: u16 {
        const CALLS_BUILTIN = 1;
        const USES_IMAGES = 1 << 1;
        /// It needs the range's offset, size or dimensions.
        const READS_RANGE = 1 << 2;
        /// It could tell how threads are grouped into blocks.
        const SEES_GROUP = 1 << 3;
        /// It refers to a variable that outlives a launch, or handles a function's address.
        const KEEPS_STATE = 1 << 4;
        const USES_SHARED = 1 << 5;
        /// It reads constant memory through a pointer.
        const FOLLOWS_CONST = 1 << 6;
        /// It allocates stack that only its return frees.
        const GROWS_STACK = 1 << 7;
        /// It calls through a pointer, or a function that the linker supplies.
        const CALLS_OUT = 1 << 8;
    }
}

/// What a use of shared memory implies.
const SHARED: Traits = Traits::SEES_GROUP.union(Traits::USES_SHARED);
/// Opcodes that involve other threads, but have no `.sync` or `.shared` to show it.
const COLLECTIVES: [&str; 7] = [
    "bar",
    "barrier",
    "activemask",
    "shfl",
    "vote",
    "mbarrier",
    "mapa",
];

impl Traits {
    pub fn of_instruction(instruction: &Instruction<'_>) -> Self {
        let opcode = instruction.opcode;
        match instruction.name() {
            "add" | "sub" | "mul" | "fma" | "mov" | "cvt" | "setp" | "selp" | "bra" | "call" => {
                Self::empty()
            }
            "ld" | "st" if opcode[2..].starts_with(".param") => Self::empty(),
            "alloca" => Self::GROWS_STACK,
            _ if opcode.contains(".shared") => SHARED,
            name if COLLECTIVES.contains(&name) || opcode.contains(".sync") => Self::SEES_GROUP,
            _ if instruction.space() == Some(Space::Const)
                && instruction
                    .operand(1)
                    .iter()
                    .any(|term| term.variable().is_some()) =>
            {
                Self::FOLLOWS_CONST
            }
            _ => Self::empty(),
        }
    }

    pub fn of_builtin(builtin: Builtin) -> Self {
        use WorkItemQuery::{GlobalId, GlobalLinearId, GlobalOffset, GlobalSize, WorkDim};
        Self::CALLS_BUILTIN
            | match builtin {
                Builtin::Image(_) => Self::USES_IMAGES,
                Builtin::WorkItem(
                    GlobalId | GlobalLinearId | GlobalOffset | GlobalSize | WorkDim,
                ) => Self::READS_RANGE,
                Builtin::Sync(SyncCall::MemFence | SyncCall::Fence)
                | Builtin::SamplerInitializer => Self::empty(),
                Builtin::WorkItem(_) | Builtin::Sync(_) => Self::SEES_GROUP,
            }
    }

    pub fn of_variable(variable: &Declaration<'_>, is_opencl: bool) -> Self {
        match (variable.space, variable.initializer) {
            (Space::Shared, _) => SHARED,
            (Space::Global, Some(_)) if is_constant_data(variable.name) => Self::empty(),
            (Space::Global | Space::Texture, _) => Self::KEEPS_STATE,
            // A CUDA host fills these. In OpenCL C they are zero for ever.
            (Space::Const, None) if !is_opencl => Self::KEEPS_STATE,
            _ => Self::empty(),
        }
    }
}

/// Whether a global variable has a name that compilers give to read-only data.
fn is_constant_data(name: &str) -> bool {
    let reserved = ["__cudart_", "__const", "$str", "_$_str", "switch_$_table"];
    // rustc adds a hash, which tells these from a user's `alloc_count`.
    let hashed = |start| {
        let rest = name
            .strip_prefix(start)
            .map(|rest| rest.trim_start_matches("$_"));
        rest.is_some_and(|rest| rest.bytes().take_while(u8::is_ascii_hexdigit).count() >= 16)
    };
    reserved.iter().any(|start| name.starts_with(start)) || hashed("alloc_") || hashed("anon_")
}
