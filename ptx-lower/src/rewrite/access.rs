//! Reads how instructions use `.param` variables.

use crate::syntax::{Body, Instruction, Space, Term, VariableId, type_bytes};

/// A `ld.param` or `st.param` of whole elements, at a constant place inside its variable.
pub(super) struct Access<'a> {
    pub is_load: bool,
    pub offset: u32,
    /// The size of an element.
    pub bytes: u32,
    pub signed: bool,
    /// The registers or numbers.
    pub values: &'a [Term],
    /// How many elements each value holds. A vector register holds several.
    pub lanes: usize,
}

impl<'a> Access<'a> {
    /// The variable or register that a `ld.param` or `st.param` goes through.
    pub fn base(instruction: &Instruction<'a>) -> Option<&'a Term> {
        let address = match (instruction.space()?, instruction.name()) {
            (Space::Param, "ld") => 1,
            (Space::Param, "st") => 0,
            _ => return None,
        };
        instruction.operand(address).first()
    }

    /// The access of an instruction whose [`base`](Self::base) has `size` bytes.
    pub fn of(body: &Body<'_>, instruction: &Instruction<'a>, size: u32) -> Option<Self> {
        let is_load = instruction.name() == "ld";
        let (_, offset) = instruction
            .address(is_load.into())
            .filter(|_| !instruction.computed)?;
        let element = instruction.element();
        let bytes = type_bytes(element).filter(|bytes| matches!(bytes, 1..=8))?;
        let offset = u32::try_from(offset)
            .ok()
            .filter(|offset| offset % bytes.min(4) == 0)?;
        let values = instruction.operand((!is_load).into());
        let lanes = match values {
            [value] if instruction.opcode.contains(".v") => {
                value.variable().map_or(1, |id| body.declaration(id).lanes)
            }
            _ => 1,
        };
        let lanes = usize::from(lanes);
        let end = offset as usize + bytes as usize * lanes * values.len();
        let signed = element.starts_with('s');
        (lanes <= 4 && end <= size as usize).then_some(Self {
            is_load,
            offset,
            bytes,
            signed,
            values,
            lanes,
        })
    }

    /// The 32-bit word of the variable in which the element with this index starts.
    pub fn word(&self, index: usize) -> u32 {
        (self.offset + index as u32 * self.bytes) / 4
    }
}

/// Those of the first `count` variables that are used other than by `ld.param` and `st.param`.
pub(super) fn addressed_parameters(body: &Body<'_>, count: usize) -> Vec<VariableId> {
    let others = body
        .instructions()
        .filter(|(_, instruction)| Access::base(instruction).is_none());
    let used = others
        .flat_map(|(_, instruction)| instruction.terms)
        .filter_map(Term::variable);
    let mut addressed: Vec<_> = used.filter(|id| id.index() < count).collect();
    addressed.sort();
    addressed.dedup();
    addressed
}
