//! Barriers and fences. Arguments that are not constants take their strongest form.

use crate::{FenceFlags, MemoryOrder, MemoryScope};

/// Waits for every work-item of the work-group, all of which must get here, and orders the
/// memory in `flags` as seen from `scope`.
#[inline(always)]
pub fn barrier(flags: FenceFlags, scope: MemoryScope) {
    let flags = flags.bits();
    call!(["barrier"] (flags: u32, scope: MemoryScope) -> ())
}

/// A [`barrier`] for the work-items of one warp.
#[inline(always)]
pub fn sub_group_barrier(flags: FenceFlags, scope: MemoryScope) {
    let flags = flags.bits();
    call!(["sub_group_barrier"] (flags: u32, scope: MemoryScope) -> ())
}

/// Orders this work-item's accesses to the memory in `flags`, as seen from `scope`. It waits for
/// no other work-item.
#[inline(always)]
pub fn fence(flags: FenceFlags, order: MemoryOrder, scope: MemoryScope) {
    let flags = flags.bits();
    call!(["fence"] (flags: u32, order: MemoryOrder, scope: MemoryScope) -> ())
}
