//! The image, sampler and access constants of the OpenCL host API.

use crate::{Access, constants};

constants! {
    /// `cl_mem_object_type`.
    pub enum MemObjectType: u32, "memory object type", ["CL_MEM_OBJECT_", "CL_MEM_OBJECT_"] {
        Buffer = 0x10F0, "BUFFER", V1_0;
        Image2d = 0x10F1, "IMAGE2D", V1_0;
        Image3d = 0x10F2, "IMAGE3D", V1_0;
        Image2dArray = 0x10F3, "IMAGE2D_ARRAY", V1_2;
        Image1d = 0x10F4, "IMAGE1D", V1_2;
        Image1dArray = 0x10F5, "IMAGE1D_ARRAY", V1_2;
        Image1dBuffer = 0x10F6, "IMAGE1D_BUFFER", V1_2;
        Pipe = 0x10F7, "PIPE", V2_0;
    }
}

constants! {
    /// `cl_image_info`.
    pub enum ImageInfo: u32, "image query", ["CL_IMAGE_", "CL_IMAGE_"] {
        Format = 0x1110, "FORMAT", V1_0;
        ElementSize = 0x1111, "ELEMENT_SIZE", V1_0;
        RowPitch = 0x1112, "ROW_PITCH", V1_0;
        SlicePitch = 0x1113, "SLICE_PITCH", V1_0;
        Width = 0x1114, "WIDTH", V1_0;
        Height = 0x1115, "HEIGHT", V1_0;
        Depth = 0x1116, "DEPTH", V1_0;
        ArraySize = 0x1117, "ARRAY_SIZE", V1_2;
        Buffer = 0x1118, "BUFFER", V1_2;
        NumMipLevels = 0x1119, "NUM_MIP_LEVELS", V1_2;
        NumSamples = 0x111A, "NUM_SAMPLES", V1_2;
    }
}

constants! {
    /// `cl_addressing_mode`.
    pub enum AddressingMode: u32, "host addressing mode", ["CL_ADDRESS_", "CL_ADDRESS_"] {
        None = 0x1130, "NONE", V1_0;
        ClampToEdge = 0x1131, "CLAMP_TO_EDGE", V1_0;
        Clamp = 0x1132, "CLAMP", V1_0;
        Repeat = 0x1133, "REPEAT", V1_0;
        MirroredRepeat = 0x1134, "MIRRORED_REPEAT", V1_1;
    }
}

constants! {
    /// `cl_filter_mode`.
    pub enum FilterMode: u32, "host filter mode", ["CL_FILTER_", "CL_FILTER_"] {
        Nearest = 0x1140, "NEAREST", V1_0;
        Linear = 0x1141, "LINEAR", V1_0;
    }
}

constants! {
    /// `cl_sampler_info`, whose values are also the keys of a sampler's property list.
    pub enum SamplerInfo: u32, "sampler property", ["CL_SAMPLER_", "CL_SAMPLER_"] {
        ReferenceCount = 0x1150, "REFERENCE_COUNT", V1_0;
        Context = 0x1151, "CONTEXT", V1_0;
        NormalizedCoords = 0x1152, "NORMALIZED_COORDS", V1_0;
        AddressingMode = 0x1153, "ADDRESSING_MODE", V1_0;
        FilterMode = 0x1154, "FILTER_MODE", V1_0;
        MipFilterMode = 0x1155, "MIP_FILTER_MODE" | "MIP_FILTER_MODE_KHR", V2_0;
        LodMin = 0x1156, "LOD_MIN" | "LOD_MIN_KHR", V2_0;
        LodMax = 0x1157, "LOD_MAX" | "LOD_MAX_KHR", V2_0;
    }
}

constants! {
    /// `cl_kernel_arg_access_qualifier`.
    pub enum KernelArgAccess: u32, "argument access", ["CL_KERNEL_ARG_ACCESS_", "CL_KERNEL_ARG_ACCESS_"] {
        ReadOnly = 0x11A0, "READ_ONLY", V1_2;
        WriteOnly = 0x11A1, "WRITE_ONLY", V1_2;
        ReadWrite = 0x11A2, "READ_WRITE", V1_2;
        None = 0x11A3, "NONE", V1_2;
    }
}

bitflags::bitflags! {
    /// `cl_mem_flags`.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
    pub struct MemFlags: u64 {
        /// `CL_MEM_READ_WRITE`.
        const READ_WRITE = 1 << 0;
        /// `CL_MEM_WRITE_ONLY`.
        const WRITE_ONLY = 1 << 1;
        /// `CL_MEM_READ_ONLY`.
        const READ_ONLY = 1 << 2;
        /// `CL_MEM_USE_HOST_PTR`.
        const USE_HOST_PTR = 1 << 3;
        /// `CL_MEM_ALLOC_HOST_PTR`.
        const ALLOC_HOST_PTR = 1 << 4;
        /// `CL_MEM_COPY_HOST_PTR`.
        const COPY_HOST_PTR = 1 << 5;
        /// `CL_MEM_HOST_WRITE_ONLY`, from OpenCL 1.2.
        const HOST_WRITE_ONLY = 1 << 7;
        /// `CL_MEM_HOST_READ_ONLY`, from OpenCL 1.2.
        const HOST_READ_ONLY = 1 << 8;
        /// `CL_MEM_HOST_NO_ACCESS`, from OpenCL 1.2.
        const HOST_NO_ACCESS = 1 << 9;
        /// `CL_MEM_KERNEL_READ_AND_WRITE`, from OpenCL 2.0.
        const KERNEL_READ_AND_WRITE = 1 << 12;
    }
}

impl MemFlags {
    /// What the flags let kernels do, or `None` if they contradict each other.
    pub fn access(self) -> Option<Access> {
        match self & (Self::READ_WRITE | Self::WRITE_ONLY | Self::READ_ONLY) {
            Self::READ_ONLY => Some(Access::ReadOnly),
            Self::WRITE_ONLY => Some(Access::WriteOnly),
            rest if Self::READ_WRITE.contains(rest) => Some(Access::ReadWrite),
            _ => None,
        }
    }
}

impl From<Access> for KernelArgAccess {
    fn from(access: Access) -> Self {
        match access {
            Access::ReadOnly => Self::ReadOnly,
            Access::WriteOnly => Self::WriteOnly,
            Access::ReadWrite => Self::ReadWrite,
        }
    }
}
