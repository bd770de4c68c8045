//! The arguments of fences and barriers, with the numbers that clang gives them.

use core::{fmt, str::FromStr};

use crate::{UnknownName, Version, constants, name, serde_as_text};

bitflags::bitflags! {
    /// The kinds of memory that a fence orders: `cl_mem_fence_flags`.
    ///
    /// ```
    /// use ptx_defines::FenceFlags;
    ///
    /// let both = FenceFlags::LOCAL | FenceFlags::GLOBAL;
    /// assert_eq!(both.to_string(), "CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE");
    /// assert_eq!(both.to_string().parse(), Ok(both));
    /// ```
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
    pub struct FenceFlags: u32 {
        /// `CLK_LOCAL_MEM_FENCE`.
        const LOCAL = 1;
        /// `CLK_GLOBAL_MEM_FENCE`.
        const GLOBAL = 2;
        /// `CLK_IMAGE_MEM_FENCE`.
        const IMAGE = 4;
    }
}

/// The names of the flags, lowest bit first.
const FLAG_NAMES: &[&str] = &["LOCAL_MEM_FENCE", "GLOBAL_MEM_FENCE", "IMAGE_MEM_FENCE"];

impl FenceFlags {
    /// The first OpenCL version that has all of these flags.
    pub const fn since(self) -> Version {
        if self.contains(Self::IMAGE) {
            Version::V2_0
        } else {
            Version::V1_0
        }
    }

    fn named() -> impl Iterator<Item = (Self, &'static str)> {
        Self::all().iter().zip(FLAG_NAMES.iter().copied())
    }
}

impl fmt::Display for FenceFlags {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut names = Self::named().filter(|&(flag, _)| self.contains(flag));
        let Some((_, first)) = names.next() else {
            return f.write_str("0");
        };
        write!(f, "CLK_{first}")?;
        names.try_for_each(|(_, name)| write!(f, " | CLK_{name}"))
    }
}

impl FromStr for FenceFlags {
    type Err = UnknownName;

    fn from_str(text: &str) -> Result<Self, UnknownName> {
        let unknown = UnknownName {
            what: "fence flag",
            expected: FLAG_NAMES,
        };
        let flag = |part| Self::named().find(|(_, flag)| name::matches(part, &["CLK_"], flag));
        text.split('|')
            .filter(|part| part.trim() != "0")
            .map(|part| Ok(flag(part).ok_or(unknown)?.0))
            .collect()
    }
}

serde_as_text!(FenceFlags);

constants! {
    /// How a fence orders the accesses around it: `memory_order`.
    pub enum MemoryOrder: u32, "memory order", ["memory_order_", "memory_order_"] {
        Relaxed = 0, "relaxed", V2_0;
        Acquire = 2, "acquire", V2_0;
        Release = 3, "release", V2_0;
        AcqRel = 4, "acq_rel", V2_0;
        SeqCst = 5, "seq_cst", V2_0;
    }
}

constants! {
    /// The work-items that see a fence's ordering: `memory_scope`.
    ///
    /// Values compare by number, which puts the sub-group last although it is narrow.
    pub enum MemoryScope: u32, "memory scope", ["memory_scope_", "memory_scope_"] {
        WorkItem = 0, "work_item", V2_0;
        WorkGroup = 1, "work_group", V2_0;
        Device = 2, "device", V2_0;
        /// OpenCL 3.0 also calls it `memory_scope_all_devices`.
        AllSvmDevices = 3, "all_svm_devices" | "all_devices", V2_0;
        SubGroup = 4, "sub_group", V2_1;
    }
}
