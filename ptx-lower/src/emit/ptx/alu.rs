//! The scalar operations: one table of their mnemonics and types.

use super::Class;

/// The test of a `setp`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Relation {
    /// `eq`
    Eq,
    /// `ne`. Like the others, it fails for NaN.
    Ne,
    /// `lt`
    Lt,
    /// `le`
    Le,
    /// `gt`
    Gt,
    /// `ge`
    Ge,
}

impl Relation {
    /// Whether the test passes.
    pub fn holds<T: PartialOrd>(self, left: T, right: T) -> bool {
        left.partial_cmp(&right).is_some_and(|order| match self {
            Self::Eq => order.is_eq(),
            Self::Ne => order.is_ne(),
            Self::Lt => order.is_lt(),
            Self::Le => order.is_le(),
            Self::Gt => order.is_gt(),
            Self::Ge => order.is_ge(),
        })
    }
}

macro_rules! ops {
    ($($name:ident $mnemonic:literal $result:ident $sources:literal $floats:literal;)*) => {
        /// A scalar operation with one result and up to three sources.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Op {
            $(#[doc = concat!("`", $mnemonic, "`")] $name,)*
            /// `setp.….s32`
            SetS32(Relation),
            /// `setp.….u32`
            SetU32(Relation),
            /// `setp.….u64`
            SetU64(Relation),
            /// `setp.….f32`
            SetF32(Relation),
        }

        impl Op {
            /// The instruction's name, with its modifiers and type.
            pub const fn mnemonic(self) -> &'static str {
                match self {
                    $(Self::$name => $mnemonic,)*
                    Self::SetS32(relation) => setp!(relation, "s32"),
                    Self::SetU32(relation) => setp!(relation, "u32"),
                    Self::SetU64(relation) => setp!(relation, "u64"),
                    Self::SetF32(relation) => setp!(relation, "f32"),
                }
            }

            /// The class of its result.
            pub const fn result(self) -> Class {
                match self {
                    $(Self::$name => Class::$result,)*
                    _ => Class::Pred,
                }
            }

            /// How many sources it has.
            pub const fn sources(self) -> usize {
                match self {
                    $(Self::$name => $sources,)*
                    _ => 2,
                }
            }

            /// Whether its sources are floats.
            pub const fn takes_floats(self) -> bool {
                match self {
                    $(Self::$name => $floats,)*
                    other => matches!(other, Self::SetF32(_)),
                }
            }
        }
    };
}

macro_rules! setp {
    ($relation:ident, $type:literal) => {
        match $relation {
            Relation::Eq => concat!("setp.eq.", $type),
            Relation::Ne => concat!("setp.ne.", $type),
            Relation::Lt => concat!("setp.lt.", $type),
            Relation::Le => concat!("setp.le.", $type),
            Relation::Gt => concat!("setp.gt.", $type),
            Relation::Ge => concat!("setp.ge.", $type),
        }
    };
}

// Name, mnemonic, class of the result, number of sources, and whether those are floats.
// Float arithmetic names its rounding, which stops ptxas from contracting it.
ops! {
    Mov16 "mov.b16" B16 1 false;
    Mov32 "mov.b32" B32 1 false;
    Mov64 "mov.b64" B64 1 false;
    Select32 "selp.b32" B32 3 false;
    Select64 "selp.b64" B64 3 false;
    AndPred "and.pred" Pred 2 false;
    OrPred "or.pred" Pred 2 false;

    And "and.b32" B32 2 false;
    Or "or.b32" B32 2 false;
    Xor "xor.b32" B32 2 false;
    ShrU "shr.u32" B32 2 false;
    FunnelRight "shf.r.wrap.b32" B32 3 false;
    Permute "prmt.b32" B32 3 false;
    PackBytes "cvt.pack.sat.u8.s32.b32" B32 3 false;

    Add "add.s32" B32 2 false;
    AddSat "add.sat.s32" B32 2 false;
    Sub "sub.s32" B32 2 false;
    Mad "mad.lo.s32" B32 3 false;
    DivU "div.u32" B32 2 false;
    RemS "rem.s32" B32 2 false;
    MinS "min.s32" B32 2 false;
    MaxS "max.s32" B32 2 false;
    MinU "min.u32" B32 2 false;

    Add64 "add.s64" B64 2 false;
    Sub64 "sub.s64" B64 2 false;
    ShrU64 "shr.u64" B64 2 false;
    Mad64 "mad.lo.s64" B64 3 false;
    MulWide "mul.wide.u32" B64 2 false;
    Widen "cvt.u64.u32" B64 1 false;
    Low32 "cvt.u32.u32" B32 1 false;
    Low16 "cvt.u16.u32" B16 1 false;

    AddF "add.rn.f32" B32 2 true;
    SubF "sub.rn.f32" B32 2 true;
    MulF "mul.rn.f32" B32 2 true;
    DivF "div.rn.f32" B32 2 true;
    Fma "fma.rn.f32" B32 3 true;
    FmaUp "fma.rp.f32" B32 3 true;
    MinF "min.f32" B32 2 true;
    MaxF "max.f32" B32 2 true;
    AbsF "abs.f32" B32 1 true;
    NegF "neg.f32" B32 1 true;
    CopySign "copysign.f32" B32 2 true;
    Saturate "cvt.sat.f32.f32" B32 1 true;
    Floor "cvt.rmi.f32.f32" B32 1 true;
    Round "cvt.rni.f32.f32" B32 1 true;
    Sqrt "sqrt.rn.f32" B32 1 true;
    Log2 "lg2.approx.ftz.f32" B32 1 true;
    Exp2 "ex2.approx.ftz.f32" B32 1 true;

    FloorToInt "cvt.rmi.s32.f32" B32 1 true;
    RoundToInt "cvt.rni.s32.f32" B32 1 true;
    CeilToInt "cvt.rpi.s32.f32" B32 1 true;
    IntToFloat "cvt.rn.f32.s32" B32 1 false;
    HalfToFloat "cvt.f32.f16" B32 1 false;
    FloatToHalf "cvt.rn.f16.f32" B16 1 true;
    FloatsToHalves "cvt.rn.f16x2.f32" B32 2 true;
}
