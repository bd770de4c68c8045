//! The work-item functions.

use super::Result;
use crate::emit::builder::{Builder, ZERO};
use crate::emit::ptx::{Op, Relation, Special, Value};
use crate::emit::{WorkItem, WorkItemQuery};

pub fn work_item(b: &mut Builder<'_>, op: &WorkItem<'_>) -> Result<()> {
    use WorkItemQuery::*;
    let value = match op.query {
        WorkDim => b.integer(op.dimensions)?,
        GlobalLinearId => linear_id(b, op, GlobalSize, |b, axis| {
            let (id, offset) = (
                along(b, op, GlobalId, axis)?,
                along(b, op, GlobalOffset, axis)?,
            );
            Ok(b.op2(Op::Sub64, id, offset))
        })?,
        LocalLinearId => linear_id(b, op, LocalSize, |b, axis| along(b, op, LocalId, axis))?,
        query => {
            let is_size = matches!(
                query,
                GlobalSize | LocalSize | EnqueuedLocalSize | NumGroups
            );
            let dimension = b.integer(op.dimension)?;
            let mut value = is_size.into();
            for axis in 0..3 {
                if !matches!(dimension, Value::Imm(known) if known != u32::from(axis)) {
                    let (answer, asked) = (
                        along(b, op, query, axis)?,
                        b.compare(dimension, Relation::Eq, u32::from(axis)),
                    );
                    value = b.op3(Op::Select64, answer, value, asked);
                }
            }
            value
        }
    };
    b.set_integer(op.into, value)
}

/// The 64-bit answer for one axis. A launch has size 1 and no offset along the axes that it lacks.
fn along(b: &mut Builder<'_>, op: &WorkItem<'_>, query: WorkItemQuery, axis: u8) -> Result<Value> {
    use Special::{BlockId, BlockSize, GridSize, ThreadId};
    let index = usize::from(axis);
    let special = |b: &mut Builder<'_>, register| b.op1(Op::Mov32, Value::Special(register, axis));
    let wide = |b: &mut Builder<'_>, register| {
        let value = special(b, register);
        b.op1(Op::Widen, value)
    };
    let threads = |b: &mut Builder<'_>, blocks| {
        let (blocks, size) = (special(b, blocks), special(b, BlockSize));
        b.op2(Op::MulWide, blocks, size)
    };
    Ok(match (query, op.global_size, op.global_id) {
        (WorkItemQuery::GlobalSize, Some(size), _) => b.long(size[index])?,
        (WorkItemQuery::GlobalSize, None, _) => threads(b, GridSize),
        (WorkItemQuery::GlobalId, _, Some(id)) => b.long(id[index])?,
        (WorkItemQuery::GlobalId, _, None) => {
            let (before, within) = (threads(b, BlockId), wide(b, ThreadId));
            let (id, offset) = (b.op2(Op::Add64, before, within), b.long(op.offset[index])?);
            b.op2(Op::Add64, id, offset)
        }
        (WorkItemQuery::GlobalOffset, ..) => b.long(op.offset[index])?,
        (WorkItemQuery::LocalId, ..) => wide(b, ThreadId),
        (WorkItemQuery::NumGroups, ..) => wide(b, GridSize),
        (WorkItemQuery::GroupId, ..) => wide(b, BlockId),
        _ => wide(b, BlockSize),
    })
}

/// `(z × height + y) × width + x`
fn linear_id(
    b: &mut Builder<'_>,
    op: &WorkItem<'_>,
    size: WorkItemQuery,
    id: impl Fn(&mut Builder<'_>, u8) -> Result<Value>,
) -> Result<Value> {
    (0..3).rev().try_fold(ZERO, |outer, axis| {
        let (id, size) = (id(b, axis)?, along(b, op, size, axis)?);
        Ok(if outer == ZERO {
            id
        } else {
            b.op3(Op::Mad64, outer, size, id)
        })
    })
}
