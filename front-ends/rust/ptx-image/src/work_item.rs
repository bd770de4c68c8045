//! A work-item's place in the launch.
//!
//! Use these rather than the thread and block registers: the pass can then run several
//! work-items in one thread, and launches can have an offset.

macro_rules! work_item_functions {
    ($($(#[$doc:meta])* $name:ident($($dimension:ident)?) -> $result:ty;)*) => {$(
        $(#[$doc])*
        #[inline(always)]
        pub fn $name($($dimension: u32)?) -> $result {
            call!([stringify!($name)] ($($dimension: u32)?) -> $result)
        }
    )*};
}

work_item_functions! {
    /// The number of dimensions of the launch.
    work_dim() -> u32;
    /// The work-item's index in the launch, plus the launch's offset.
    global_id(dimension) -> usize;
    /// The number of work-items in the launch.
    global_size(dimension) -> usize;
    /// The launch's offset.
    global_offset(dimension) -> usize;
    /// The work-item's index in its work-group.
    local_id(dimension) -> usize;
    /// The number of work-items in a work-group.
    local_size(dimension) -> usize;
    /// The work-group's index.
    group_id(dimension) -> usize;
    /// The number of work-groups.
    num_groups(dimension) -> usize;
    /// The work-item's index in the launch, over all dimensions and without the offset.
    global_linear_id() -> usize;
    /// The work-item's index in its work-group, over all dimensions.
    local_linear_id() -> usize;
}
