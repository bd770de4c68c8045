//! Fences and barriers.

use ptx_defines::{FenceFlags, MemoryOrder, MemoryScope};

use super::Result;
use crate::emit::builder::Builder;
use crate::emit::ptx::{Instruction, Scope};
use crate::emit::{Fence, Given};

pub fn fence(b: &mut Builder<'_>, op: &Fence<'_>) -> Result<()> {
    match *op {
        Fence::Memory { flags } => {
            // OpenCL 1.2 promises only the work-group, but kernels rely on it between groups.
            let scope = reach(b, flags, MemoryScope::Device.into())?;
            b.push(Instruction::Fence {
                sequential: false,
                scope,
            });
        }
        Fence::Atomic {
            flags,
            order,
            scope,
        } => {
            let (scope, order) = (
                reach(b, flags, scope)?,
                or_strongest(b, order, MemoryOrder::SeqCst)?,
            );
            if order != MemoryOrder::Relaxed {
                b.push(Instruction::Fence {
                    sequential: order == MemoryOrder::SeqCst,
                    scope,
                });
            }
        }
        Fence::WorkGroupBarrier { flags, scope } => {
            let scope = reach(b, flags, scope)?;
            barrier(b, Instruction::BlockBarrier, scope > Scope::Block, scope);
        }
        Fence::SubGroupBarrier { flags, scope } => {
            use MemoryScope::{SubGroup, WorkItem};
            let is_wider = !matches!(scope, Given::Constant(SubGroup | WorkItem));
            let scope = reach(b, flags, scope)?;
            barrier(b, Instruction::WarpBarrier, is_wider, scope);
        }
    }
    Ok(())
}

/// A barrier orders memory among its own threads. For others it needs a release and an acquire.
fn barrier(b: &mut Builder<'_>, barrier: Instruction, is_wider: bool, scope: Scope) {
    let fence = Instruction::Fence {
        sequential: false,
        scope,
    };
    b.push_if(is_wider.into(), fence.clone());
    b.push(barrier);
    b.push_if(is_wider.into(), fence);
}

/// Only global memory is ordered beyond the work-group: local memory and images are not.
fn reach(
    b: &mut Builder<'_>,
    flags: Given<'_, FenceFlags>,
    scope: Given<'_, MemoryScope>,
) -> Result<Scope> {
    let is_global = or_strongest(b, flags, FenceFlags::all())?.contains(FenceFlags::GLOBAL);
    Ok(match or_strongest(b, scope, MemoryScope::AllSvmDevices)? {
        MemoryScope::Device if is_global => Scope::Device,
        MemoryScope::AllSvmDevices if is_global => Scope::System,
        _ => Scope::Block,
    })
}

fn or_strongest<T>(b: &mut Builder<'_>, given: Given<'_, T>, strongest: T) -> Result<T> {
    match given {
        Given::Constant(value) => Ok(value),
        Given::Register(register) => b.name(register).map(|_| strongest),
    }
}
