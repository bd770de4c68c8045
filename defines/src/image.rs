//! What an image is apart from its format: its kind, access and storage.

use crate::constants;
use crate::host::MemObjectType;

constants! {
    /// The shape of an image. Cubes are not part of OpenCL, and are for other front ends.
    pub enum ImageKind: u32, "image kind", ["", ""] {
        D1 = 0, "image1d" | "image1d_t" | "1d";
        D1Buffer = 1, "image1d_buffer" | "image1d_buffer_t" | "1d_buffer";
        D1Array = 2, "image1d_array" | "image1d_array_t" | "1d_array";
        D2 = 3, "image2d" | "image2d_t" | "2d";
        D2Array = 4, "image2d_array" | "image2d_array_t" | "2d_array";
        D3 = 5, "image3d" | "image3d_t" | "3d";
        D2Depth = 6, "image2d_depth" | "image2d_depth_t" | "2d_depth";
        D2ArrayDepth = 7, "image2d_array_depth" | "image2d_array_depth_t" | "2d_array_depth";
        Cube = 8, "imagecube" | "cube";
        CubeArray = 9, "imagecube_array" | "cube_array";
    }
}

constants! {
    /// What a kernel may do with an image.
    pub enum Access: u32, "access qualifier", ["", "__"] {
        ReadOnly = 0, "read_only" | "ro";
        WriteOnly = 1, "write_only" | "wo";
        ReadWrite = 2, "read_write" | "rw";
    }
}

constants! {
    /// Where an image's texels are.
    pub enum Storage: u32, "storage", ["", ""] {
        /// A CUDA array, whose layout only texture and surface instructions know.
        Array = 0, "array";
        /// Rows in global memory, a fixed number of bytes apart.
        Pitched = 1, "pitched";
    }
}

impl ImageKind {
    /// The number of axes along which texels lie: 1 to 3, and 2 for a cube's faces.
    pub const fn dimensions(self) -> usize {
        match self {
            Self::D1 | Self::D1Buffer | Self::D1Array => 1,
            Self::D3 => 3,
            _ => 2,
        }
    }

    /// The number of coordinates that a read takes, not counting the layer.
    /// A cube takes a direction, which has three.
    pub const fn coordinates(self) -> usize {
        if self.is_cube() { 3 } else { self.dimensions() }
    }

    /// Whether the image has layers.
    pub const fn is_array(self) -> bool {
        matches!(
            self,
            Self::D1Array | Self::D2Array | Self::D2ArrayDepth | Self::CubeArray
        )
    }

    /// Whether a texel is one depth value.
    pub const fn is_depth(self) -> bool {
        matches!(self, Self::D2Depth | Self::D2ArrayDepth)
    }

    /// Whether the image has six faces.
    pub const fn is_cube(self) -> bool {
        matches!(self, Self::Cube | Self::CubeArray)
    }

    /// The host API's type for the kind. It tells depth images by their format, and has no cubes.
    pub const fn object_type(self) -> Option<MemObjectType> {
        Some(match self {
            Self::D1 => MemObjectType::Image1d,
            Self::D1Buffer => MemObjectType::Image1dBuffer,
            Self::D1Array => MemObjectType::Image1dArray,
            Self::D2 | Self::D2Depth => MemObjectType::Image2d,
            Self::D2Array | Self::D2ArrayDepth => MemObjectType::Image2dArray,
            Self::D3 => MemObjectType::Image3d,
            Self::Cube | Self::CubeArray => return None,
        })
    }

    /// The kind of a host image with this type and format, if there is one.
    pub fn of_object(object: MemObjectType, format: crate::Format) -> Option<Self> {
        Self::ALL
            .into_iter()
            .find(|kind| kind.object_type() == Some(object) && kind.is_depth() == format.is_depth())
    }
}

impl Access {
    /// Whether the kernel may read texels.
    pub const fn can_read(self) -> bool {
        !matches!(self, Self::WriteOnly)
    }

    /// Whether the kernel may write texels.
    pub const fn can_write(self) -> bool {
        !matches!(self, Self::ReadOnly)
    }
}
