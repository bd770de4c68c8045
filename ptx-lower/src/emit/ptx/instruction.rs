//! The instructions that emitted code consists of.

use ptx_defines::record::RecordField;
use smallvec::SmallVec;

use super::{Name, Op, Temp, Value};

/// One, two or four operands in braces.
pub type Vector = SmallVec<[Value; 4]>;

/// A place to branch to, within one piece of code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Label(pub u16);

/// The `@p` or `@!p` before an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Guard {
    /// The predicate.
    pub predicate: Temp,
    /// The instruction runs when the predicate has this value.
    pub when: bool,
}

/// A global address.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Address {
    /// A 64-bit register.
    pub base: Value,
    /// Bytes to add.
    pub offset: u32,
}

/// The state space and cache policy of a load.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Space {
    /// `ld.global`
    Global,
    /// `ld.global.nc`, for memory that the kernel does not write.
    ReadOnly,
}

/// The shape of a texture or surface.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Geometry {
    /// `.1d`: x.
    D1,
    /// `.2d`: x, y.
    D2,
    /// `.3d`: x, y, z and padding.
    D3,
    /// `.a1d`: layer, x.
    D1Array,
    /// `.a2d`: layer, x, y and padding.
    D2Array,
}

/// The threads that a fence orders memory for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Scope {
    /// `.cta`
    Block,
    /// `.gpu`
    Device,
    /// `.sys`
    System,
}

/// `tex`
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Tex {
    /// The four results.
    pub into: [Value; 4],
    /// Whether they are typed `.f32` or `.u32`. The bits depend on the texture object alone.
    pub returns_floats: bool,
    /// The texture object.
    pub handle: Value,
    /// Its shape.
    pub geometry: Geometry,
    /// The coordinates, in the geometry's order.
    pub at: Vector,
    /// Whether the coordinates, but for the layer, and the level are `.f32` or `.s32`.
    pub at_floats: bool,
    /// The level of `tex.level`.
    pub level: Option<Value>,
}

/// The operands of `suld.b` and `sust.b`, with `.zero` for places outside.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SurfaceAccess {
    /// The surface object.
    pub handle: Value,
    /// Its shape.
    pub geometry: Geometry,
    /// The coordinates, in the geometry's order. x counts bytes.
    pub at: Vector,
    /// The size of each element of `data`: 8, 16 or 32.
    pub bits: u32,
    /// The registers that are loaded, zero-extended to 32 bits, or whose low bits are stored.
    pub data: Vector,
}

/// A call of a function that returns nothing or four words.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Call {
    /// The function.
    pub function: Name,
    /// Its arguments.
    pub arguments: Vec<Value>,
    /// The registers that get its result.
    pub into: Vector,
}

/// One instruction, or a label.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Instruction {
    /// A scalar operation.
    Alu {
        /// The operation.
        op: Op,
        /// Its result.
        into: Value,
        /// Its sources, of which [`Op::sources`] count.
        from: [Value; 3],
    },
    /// `mov.b32 {low, high}, from`
    Split {
        /// The low and the high half.
        into: [Value; 2],
        /// The word.
        from: Value,
    },
    /// `mov.b32 into, {low, high}`, or `mov.b64` if `into` is that wide.
    Join {
        /// The whole.
        into: Temp,
        /// The low and the high half.
        from: [Value; 2],
    },
    /// `ld.global`. Elements of 8 or 16 bits are zero-extended to 32.
    Load {
        /// The cache policy.
        space: Space,
        /// The size of each element.
        bits: u32,
        /// The registers to fill.
        into: Vector,
        /// Where from.
        address: Address,
    },
    /// `ld.param` of the kernel parameter that holds a field of an image record.
    LoadParameter {
        /// The register to fill.
        into: Value,
        /// The start of the parameter's name.
        prefix: Name,
        /// The field, whose name is the rest.
        field: RecordField,
    },
    /// `st.global`
    Store {
        /// The size of each element.
        bits: u32,
        /// Where to.
        address: Address,
        /// The registers whose low bits are stored.
        from: Vector,
    },
    /// `tex`
    Tex(Tex),
    /// `suld.b`
    SurfaceLoad(SurfaceAccess),
    /// `sust.b`
    SurfaceStore(SurfaceAccess),
    /// `fence.sc` or `fence.acq_rel`
    Fence {
        /// Whether it is `.sc`.
        sequential: bool,
        /// Its scope.
        scope: Scope,
    },
    /// `barrier.sync 0`
    BlockBarrier,
    /// `bar.warp.sync` of the whole warp.
    WarpBarrier,
    /// `call`, with its parameter.
    Call(Call),
    /// `bra`
    Branch(Label),
    /// The place of a label.
    Label(Label),
}

/// An instruction with its guard.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Statement {
    /// The condition under which it runs.
    pub guard: Option<Guard>,
    /// The instruction.
    pub instruction: Instruction,
}

impl Statement {
    /// Visits the registers that the statement writes.
    #[inline]
    pub fn results(&self, mut visit: impl FnMut(Value)) {
        let results: &[Value] = match &self.instruction {
            Instruction::Alu { into, .. } | Instruction::LoadParameter { into, .. } => {
                std::slice::from_ref(into)
            }
            Instruction::Split { into, .. } => into,
            Instruction::Join { into, .. } => &[Value::Temp(*into)],
            Instruction::Load { into, .. } | Instruction::Call(Call { into, .. }) => into,
            Instruction::Tex(tex) => &tex.into,
            Instruction::SurfaceLoad(access) => &access.data,
            _ => &[],
        };
        results.iter().for_each(|&result| visit(result));
    }

    /// Visits the operands that the statement reads, its guard included.
    #[inline]
    pub fn sources(&self, mut visit: impl FnMut(Value)) {
        let mut each = |values: &[Value]| values.iter().for_each(|&value| visit(value));
        each(
            self.guard
                .map(|guard| Value::Temp(guard.predicate))
                .as_slice(),
        );
        match &self.instruction {
            Instruction::Alu { op, from, .. } => each(&from[..op.sources()]),
            Instruction::Split { from, .. } => each(&[*from]),
            Instruction::Join { from, .. } => each(from),
            Instruction::Load { address, .. } => each(&[address.base]),
            Instruction::Store { address, from, .. } => {
                each(&[address.base]);
                each(from);
            }
            Instruction::Tex(tex) => {
                each(&[tex.handle]);
                each(&tex.at);
                each(tex.level.as_slice());
            }
            Instruction::SurfaceLoad(access) | Instruction::SurfaceStore(access) => {
                each(&[access.handle]);
                each(&access.at);
                if matches!(self.instruction, Instruction::SurfaceStore(_)) {
                    each(&access.data);
                }
            }
            Instruction::Call(call) => each(&call.arguments),
            _ => {}
        }
    }
}
