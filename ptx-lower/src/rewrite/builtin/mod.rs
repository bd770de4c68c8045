//! The built-in functions: which symbols are ours, what they take, and what they mean.
//!
//! An operation has up to two names. `opencl` reads the mangled ones that clang emits, and
//! `plain` the unmangled ones for every other front end.

mod emit;
mod image;
mod layout;
mod opencl;
mod plain;
#[cfg(test)]
mod tests;

pub(crate) use emit::{Call, LaunchOperands};
pub(crate) use image::{Action, Coordinates, ImageCall, ImageQuery, Level};

use crate::WorkItemQuery;

/// A function whose calls the pass replaces.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Builtin {
    /// A read, write or query. The image is argument 0, and a sampler is argument 1.
    Image(ImageCall),
    /// An id or size of the launch.
    WorkItem(WorkItemQuery),
    /// A barrier or fence.
    Sync(SyncCall),
    /// Turns a 32-bit SPIR word into a sampler value.
    SamplerInitializer,
}

/// What a callee's symbol is to the pass.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Recognition {
    /// A built-in that is lowered.
    Ours(Builtin),
    /// A built-in that no linker can supply and that is not lowered, with the reason.
    Unsupported(&'static str),
    /// Any other function.
    Foreign,
}

/// Each work-item function with its name, which follows `get_` in OpenCL C.
const WORK_ITEM_QUERIES: [(WorkItemQuery, &str); 11] = {
    use WorkItemQuery::*;
    [
        (WorkDim, "work_dim"),
        (GlobalId, "global_id"),
        (GlobalSize, "global_size"),
        (GlobalOffset, "global_offset"),
        (LocalId, "local_id"),
        (LocalSize, "local_size"),
        (EnqueuedLocalSize, "enqueued_local_size"),
        (GroupId, "group_id"),
        (NumGroups, "num_groups"),
        (GlobalLinearId, "global_linear_id"),
        (LocalLinearId, "local_linear_id"),
    ]
};

/// Whether argument 0 of a work-item function chooses the dimension. The others take nothing.
fn takes_dimension(query: WorkItemQuery) -> bool {
    use WorkItemQuery::{GlobalLinearId, LocalLinearId, WorkDim};
    !matches!(query, WorkDim | GlobalLinearId | LocalLinearId)
}

/// The barriers and fences. Argument 0 is always the flags.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum SyncCall {
    /// `barrier` and `work_group_barrier`; argument 1 is the scope, if `scoped`.
    Barrier { scoped: bool },
    /// `sub_group_barrier`; argument 1 is the scope, if `scoped`.
    SubGroupBarrier { scoped: bool },
    /// `mem_fence`, `read_mem_fence` and `write_mem_fence`, which PTX does not tell apart.
    MemFence,
    /// `atomic_work_item_fence`; arguments 1 and 2 are the order and the scope.
    Fence,
}

impl Builtin {
    /// What the function called `symbol` is.
    pub(crate) fn recognise(symbol: &str) -> Recognition {
        if symbol == "__translate_sampler_initializer" {
            Recognition::Ours(Self::SamplerInitializer)
        } else if let Some(name) = symbol.strip_prefix(plain::PREFIX) {
            plain::recognise(name)
        } else {
            opencl::recognise(symbol)
        }
    }
}
