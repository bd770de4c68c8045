//! The private constants of LLVM's `cl_common_defines.h`, without their `__CLK_` prefix.
//!
//! The header's private channel types have the numbers of public ones, so they cannot be
//! variants of [`ChannelType`](crate::ChannelType). All are there in every OpenCL version.

/// ARGB with 8-bit channels, for CPUs. It has the number of `CLK_HALF_FLOAT`.
pub const UNORM_INT8888: u32 = 0x10DD;
/// BGRA with 8-bit channels, for CPUs. It has the number of `CLK_FLOAT`.
pub const UNORM_INT8888R: u32 = 0x10DE;
/// One past the header's last type. It has the number of `CLK_UNORM_INT24`.
pub const VALID_IMAGE_TYPE_COUNT: u32 = 0x10DF;
/// The header's mark for no type.
pub const INVALID_IMAGE_TYPE: u32 = VALID_IMAGE_TYPE_COUNT;
/// The number of bits that tell the header's types apart.
pub const VALID_IMAGE_TYPE_MASK_BITS: u32 = 4;
/// The bits that tell the header's types apart.
pub const VALID_IMAGE_TYPE_MASK: u32 = mask(0, VALID_IMAGE_TYPE_MASK_BITS);

/// The lowest bit of a sampler's address mode.
pub const ADDRESS_BASE: u32 = 0;
/// The width of the address mode.
pub const ADDRESS_BITS: u32 = 3;
/// The bits of the address mode.
pub const ADDRESS_MASK: u32 = mask(ADDRESS_BASE, ADDRESS_BITS);

/// The bit that says whether coordinates are normalized.
pub const NORMALIZED_BASE: u32 = ADDRESS_BASE + ADDRESS_BITS;
/// The width of that field.
pub const NORMALIZED_BITS: u32 = 1;
/// That bit as a mask.
pub const NORMALIZED_MASK: u32 = mask(NORMALIZED_BASE, NORMALIZED_BITS);

/// The lowest bit of the filter.
pub const FILTER_BASE: u32 = NORMALIZED_BASE + NORMALIZED_BITS;
/// The width of the filter.
pub const FILTER_BITS: u32 = 2;
/// The bits of the filter.
pub const FILTER_MASK: u32 = mask(FILTER_BASE, FILTER_BITS);

/// The lowest bit of the mip filter.
pub const MIP_BASE: u32 = FILTER_BASE + FILTER_BITS;
/// The width of the mip filter.
pub const MIP_BITS: u32 = 2;
/// The bits of the mip filter.
pub const MIP_MASK: u32 = mask(MIP_BASE, MIP_BITS);

/// The width of the four fields above.
pub const SAMPLER_BITS: u32 = MIP_BASE + MIP_BITS;
/// The bits of the four fields above.
pub const SAMPLER_MASK: u32 = mask(0, SAMPLER_BITS);

/// The width of the anisotropy ratio, which ends at the word's top bit.
pub const ANISOTROPIC_RATIO_BITS: u32 = 5;
/// The bits of the anisotropy ratio.
pub const ANISOTROPIC_RATIO_MASK: u32 =
    mask(u32::BITS - ANISOTROPIC_RATIO_BITS, ANISOTROPIC_RATIO_BITS);

const fn mask(base: u32, bits: u32) -> u32 {
    ((1 << bits) - 1) << base
}
