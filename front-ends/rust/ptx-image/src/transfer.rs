//! Reads and writes at integer coordinates.

use crate::*;

/// `$generics` is `[T]` with `$texel` = `T`, or `[]` with `$texel` = `f32` for depths.
macro_rules! reads {
    ($type:ty, $name:expr, [$($generic:ident)?] $texel:ident, [$($at:ident)+] $(, $level:ident)?) => {
        impl $type {
            /// The texel at `at`.
            #[inline(always)]
            pub fn read<$($generic: Texel)?>(self, at: [i32; count!($($at)+)]) -> $texel {
                let (image, [$($at),+]) = (self.0, at);
                call_for!($texel, ["read_", $name] [] (image: u64, $($at: i32),+))
            }
        }
        reads!(@level $type, $name, [$($generic)?] $texel, [$($at)+] $($level)?);
    };
    (@level $type:ty, $name:expr, $generic:tt $texel:ident, $at:tt) => {};
    (@level $type:ty, $name:expr, [$($generic:ident)?] $texel:ident, [$($at:ident)+] $level:ident) => {
        impl $type {
            /// The texel at `at` in a mip level.
            #[inline(always)]
            pub fn read_level<$($generic: Texel)?>(self, at: [i32; count!($($at)+)], $level: i32) -> $texel {
                let (image, [$($at),+]) = (self.0, at);
                call_for!($texel, ["read_", $name] ["_lod"] (image: u64, $($at: i32,)+ $level: i32))
            }
        }
    };
}

macro_rules! writes {
    ($type:ty, $name:expr, [$($generic:ident)?] $texel:ident, [$($at:ident)+] $(, $level:ident)?) => {
        impl $type {
            /// Converts `texel` to the image's format and stores it at `at`.
            #[inline(always)]
            pub fn write<$($generic: Texel)?>(self, at: [i32; count!($($at)+)], texel: $texel) {
                let (image, [$($at),+]) = (self.0, at);
                call_with!($texel, texel, ["write_", $name] [] (image: u64, $($at: i32),+))
            }
        }
        writes!(@level $type, $name, [$($generic)?] $texel, [$($at)+] $($level)?);
    };
    (@level $type:ty, $name:expr, $generic:tt $texel:ident, $at:tt) => {};
    (@level $type:ty, $name:expr, [$($generic:ident)?] $texel:ident, [$($at:ident)+] $level:ident) => {
        impl $type {
            /// Writes to a mip level.
            #[inline(always)]
            pub fn write_level<$($generic: Texel)?>(self, at: [i32; count!($($at)+)], $level: i32, texel: $texel) {
                let (image, [$($at),+]) = (self.0, at);
                call_with!($texel, texel, ["write_", $name] ["_lod"] (image: u64, $($at: i32,)+ $level: i32))
            }
        }
    };
}

macro_rules! transfers {
    ($image:ident, $kind:literal, $($shape:tt)*) => {
        reads!($image<ReadOnly>, concat!($kind, "_ro"), $($shape)*);
        reads!($image<ReadWrite>, concat!($kind, "_rw"), $($shape)*);
        writes!($image<WriteOnly>, concat!($kind, "_wo"), $($shape)*);
        writes!($image<ReadWrite>, concat!($kind, "_rw"), $($shape)*);
    };
}

transfers!(Image1d, "1d", [T] T, [x], level);
transfers!(Image1dBuffer, "1d_buffer", [T] T, [x]);
transfers!(Image1dArray, "1d_array", [T] T, [x layer], level);
transfers!(Image2d, "2d", [T] T, [x y], level);
transfers!(Image2dArray, "2d_array", [T] T, [x y layer], level);
transfers!(Image3d, "3d", [T] T, [x y z], level);
transfers!(Image2dDepth, "2d_depth", [] f32, [x y], level);
transfers!(Image2dArrayDepth, "2d_array_depth", [] f32, [x y layer], level);
transfers!(ImageCube, "cube", [T] T, [x y face], level);
transfers!(ImageCubeArray, "cube_array", [T] T, [x y face], level);
