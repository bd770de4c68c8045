//! Reads through a sampler: fetch, sample, gather and depth compare.

use crate::*;

/// How a sample chooses its mip level. `N` is the number of coordinates without the layer.
///
/// Every level but the base needs normalized coordinates.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Level<const N: usize> {
    /// Level 0.
    Base,
    /// This level of detail.
    Lod(f32),
    /// The level that suits these changes of the coordinate along the screen's x and y.
    Gradients([f32; N], [f32; N]),
}

/// Calls the `sample` function for `$level`, with `$after` following the level's arguments.
macro_rules! at_level {
    (
        $level:ident, $texel:ident, $kind:literal [$($tail:expr),*],
        ($($before:tt)*) [$($dx:ident $dy:ident $_offset:ident),+] ($($after:tt)*)
    ) => {
        match $level {
            Level::Base => {
                call_for!($texel, ["sample_", $kind, "_ro"] [$($tail),*] ($($before)* $($after)*))
            }
            Level::Lod(lod) => call_for!(
                $texel, ["sample_", $kind, "_ro"] ["_lod" $(, $tail)*] ($($before)*, lod: f32 $($after)*)
            ),
            Level::Gradients([$($dx),+], [$($dy),+]) => call_for!(
                $texel, ["sample_", $kind, "_ro"] ["_grad" $(, $tail)*]
                ($($before)* $(, $dx: f32)+ $(, $dy: f32)+ $($after)*)
            ),
        }
    };
}

/// Writes one of a kind's methods. The kind is `name [generic] texel [coordinates] [axes]`, and
/// each axis has a name for its two gradients and its offset.
macro_rules! method {
    (sample $kind:literal [$($generic:ident)?] $texel:ident [$($at:ident)+] [$($dx:ident $dy:ident $o:ident),+]) => {
        /// The filtered texel at `at`, in level 0.
        #[inline(always)]
        pub fn sample<$($generic: Texel)?>(self, sampler: Sampler, at: [f32; count!($($at)+)]) -> $texel {
            self.sample_level(sampler, at, Level::Base)
        }

        /// The filtered texel at `at`, in the chosen mip levels.
        #[inline(always)]
        pub fn sample_level<$($generic: Texel)?>(
            self, sampler: Sampler, at: [f32; count!($($at)+)], level: Level<{ count!($($o)+) }>,
        ) -> $texel {
            let (image, [$($at),+]) = (self.0, at);
            at_level!(level, $texel, $kind [], (image: u64, sampler: Sampler $(, $at: f32)+) [$($dx $dy $o),+] ())
        }
    };
    (fetch $kind:literal [$($generic:ident)?] $texel:ident [$($at:ident)+] $axes:tt) => {
        /// The texel at `at`, after the sampler's address mode. The sampler must be unnormalized
        /// and nearest, and must not repeat.
        #[inline(always)]
        pub fn fetch<$($generic: Texel)?>(self, sampler: Sampler, at: [i32; count!($($at)+)]) -> $texel {
            let (image, [$($at),+]) = (self.0, at);
            call_for!($texel, ["fetch_", $kind, "_ro"] [] (image: u64, sampler: Sampler $(, $at: i32)+))
        }
    };
    (sample_offset $kind:literal [$($generic:ident)?] $texel:ident [$($at:ident)+] [$($dx:ident $dy:ident $o:ident),+]) => {
        /// A sample moved by whole texels. `offset` must be a constant once this is inlined.
        #[inline(always)]
        pub fn sample_offset<$($generic: Texel)?>(
            self, sampler: Sampler, at: [f32; count!($($at)+)], level: Level<{ count!($($o)+) }>,
            offset: [i32; count!($($o)+)],
        ) -> $texel {
            let (image, [$($at),+], [$($o),+]) = (self.0, at, offset);
            at_level!(
                level, $texel, $kind ["_offset"],
                (image: u64, sampler: Sampler $(, $at: f32)+) [$($dx $dy $o),+] ($(, $o: i32)+)
            )
        }
    };
    (compare $kind:literal $generic:tt $texel:ident [$($at:ident)+] [$($dx:ident $dy:ident $o:ident),+]) => {
        /// The filtered share of texels whose first channel passes `test` against `reference`.
        /// `test` must be a constant once this is inlined.
        #[inline(always)]
        pub fn compare(
            self, sampler: Sampler, at: [f32; count!($($at)+)], level: Level<{ count!($($o)+) }>,
            reference: f32, test: Comparison,
        ) -> f32 {
            let (image, [$($at),+]) = (self.0, at);
            at_level!(
                level, f32, $kind ["_compare"],
                (image: u64, sampler: Sampler $(, $at: f32)+) [$($dx $dy $o),+]
                (, reference: f32, test: Comparison)
            )
        }
    };
    (compare_offset $kind:literal $generic:tt $texel:ident [$($at:ident)+] [$($dx:ident $dy:ident $o:ident),+]) => {
        /// [`compare`](Self::compare), moved by a constant number of texels.
        #[inline(always)]
        pub fn compare_offset(
            self, sampler: Sampler, at: [f32; count!($($at)+)], level: Level<{ count!($($o)+) }>,
            offset: [i32; count!($($o)+)], reference: f32, test: Comparison,
        ) -> f32 {
            let (image, [$($at),+], [$($o),+]) = (self.0, at, offset);
            at_level!(
                level, f32, $kind ["_offset_compare"],
                (image: u64, sampler: Sampler $(, $at: f32)+) [$($dx $dy $o),+]
                ($(, $o: i32)+, reference: f32, test: Comparison)
            )
        }
    };
    (gather $kind:literal $generic:tt $texel:ident $at:tt $axes:tt) => {
        gather! {
            /// One channel of the texels (x0, y1), (x1, y1), (x1, y0) and (x0, y0) that a linear
            /// filter would blend.
            gather $kind $texel $at []
        }
    };
    (gather_offset $kind:literal $generic:tt $texel:ident $at:tt $axes:tt) => {
        gather! {
            /// [`gather`](Self::gather), moved by a constant number of texels.
            gather_offset $kind $texel $at [offset "_offset" i j]
        }
    };
}

macro_rules! gather {
    ($(#[$doc:meta])* $name:ident $kind:literal f32 [$($at:ident)+] [$($offset:ident $tail:literal $i:ident $j:ident)?]) => {
        $(#[$doc])*
        #[inline(always)]
        pub fn $name(self, sampler: Sampler, at: [f32; count!($($at)+)] $(, $offset: [i32; 2])?) -> [f32; 4] {
            let (image, [$($at),+] $(, [$i, $j])?) = (self.0, at $(, $offset)?);
            call_for!(
                Depths, ["gather_r_", $kind, "_ro"] [$($tail)?]
                (image: u64, sampler: Sampler $(, $at: f32)+ $(, $i: i32, $j: i32)?)
            )
        }
    };
    ($(#[$doc:meta])* $name:ident $kind:literal $texel:ident [$($at:ident)+] [$($offset:ident $tail:literal $i:ident $j:ident)?]) => {
        $(#[$doc])*
        #[inline(always)]
        pub fn $name<$texel: Texel>(
            self, sampler: Sampler, at: [f32; count!($($at)+)], channel: Channel $(, $offset: [i32; 2])?
        ) -> $texel {
            let (image, [$($at),+] $(, [$i, $j])?) = (self.0, at $(, $offset)?);
            gather!(
                @channel channel, $texel, $kind [$($tail)?]
                (image: u64, sampler: Sampler $(, $at: f32)+ $(, $i: i32, $j: i32)?)
            )
        }
    };
    (@channel $channel:ident, $texel:ident, $kind:literal $tail:tt $arguments:tt) => {
        match $channel {
            Channel::Red => call_for!($texel, ["gather_r_", $kind, "_ro"] $tail $arguments),
            Channel::Green => call_for!($texel, ["gather_g_", $kind, "_ro"] $tail $arguments),
            Channel::Blue => call_for!($texel, ["gather_b_", $kind, "_ro"] $tail $arguments),
            Channel::Alpha => call_for!($texel, ["gather_a_", $kind, "_ro"] $tail $arguments),
        }
    };
}

macro_rules! sampled {
    ($($image:ident, $kind:literal, $generic:tt $texel:ident, $at:tt $axes:tt: $($method:ident)+;)*) => {$(
        impl $image<ReadOnly> {
            $(method!($method $kind $generic $texel $at $axes);)+
        }
    )*};
}

sampled! {
    Image1d, "1d", [T] T, [x] [xx xy i]:
        fetch sample sample_offset;
    Image1dArray, "1d_array", [T] T, [x layer] [xx xy i]:
        fetch sample sample_offset;
    Image2d, "2d", [T] T, [x y] [xx xy i, yx yy j]:
        fetch sample sample_offset gather gather_offset compare compare_offset;
    Image2dArray, "2d_array", [T] T, [x y layer] [xx xy i, yx yy j]:
        fetch sample sample_offset gather gather_offset compare compare_offset;
    Image3d, "3d", [T] T, [x y z] [xx xy i, yx yy j, zx zy k]:
        fetch sample sample_offset;
    Image2dDepth, "2d_depth", [] f32, [x y] [xx xy i, yx yy j]:
        fetch sample sample_offset gather gather_offset compare compare_offset;
    Image2dArrayDepth, "2d_array_depth", [] f32, [x y layer] [xx xy i, yx yy j]:
        fetch sample sample_offset gather gather_offset compare compare_offset;
    ImageCube, "cube", [T] T, [x y z] [xx xy i, yx yy j, zx zy k]:
        sample gather compare;
    ImageCubeArray, "cube_array", [T] T, [x y z cube] [xx xy i, yx yy j, zx zy k]:
        sample gather compare;
}
