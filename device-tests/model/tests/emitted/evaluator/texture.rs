//! The texture and surface units, as far as emitted code may rely on them.

use std::array;

use half::f16;
use ptx_defines::ImageKind;
use ptx_defines::record::{Allocation, Element, RecordField, TextureDescription};
use ptx_image_model::Place;
use ptx_lower::ptx::Geometry;

use super::memory::Memory;

const READ_AS_INTEGER: u32 = 1;
const NORMALIZED_COORDINATES: u32 = 2;

/// Applies a `CUaddress_mode`. The border is whatever lies outside the image.
fn address(mode: u32, index: i64, size: i64) -> i64 {
    match mode {
        0 => index.rem_euclid(size),
        1 => index.clamp(0, size - 1),
        2 if index.div_euclid(size) % 2 == 0 => index.rem_euclid(size),
        2 => size - 1 - index.rem_euclid(size),
        _ => index,
    }
}

/// One channel as `tex` returns it.
fn convert(element: Element, bytes: &[u8], as_integer: bool) -> u32 {
    let code = bytes
        .iter()
        .rev()
        .fold(0, |code, &byte| code << 8 | u32::from(byte));
    let (integer, top) = match element {
        Element::U8 => (code as i32, u8::MAX.into()),
        Element::U16 => (code as i32, u16::MAX.into()),
        Element::I8 => ((code as i8).into(), i8::MAX.into()),
        Element::I16 => ((code as i16).into(), f32::from(i16::MAX)),
        Element::F16 => return f16::from_bits(code as u16).to_f32().to_bits(),
        Element::U32 | Element::I32 | Element::F32 => return code,
    };
    if as_integer {
        integer as u32
    } else {
        (integer as f32 / top).max(-1.0).to_bits()
    }
}

impl Memory {
    /// Splits an instruction's coordinates into the layer and x, y and z.
    fn split(&self, geometry: Geometry, at: &[u32]) -> (i64, [u32; 3]) {
        let needed = match self.shape.kind {
            ImageKind::D1 | ImageKind::D1Buffer => Geometry::D1,
            ImageKind::D1Array => Geometry::D1Array,
            ImageKind::D2 | ImageKind::D2Depth => Geometry::D2,
            ImageKind::D3 => Geometry::D3,
            _ => Geometry::D2Array,
        };
        assert_eq!(geometry, needed);
        match (geometry, at) {
            (Geometry::D1, &[x]) => (0, [x, 0, 0]),
            (Geometry::D2, &[x, y]) => (0, [x, y, 0]),
            (Geometry::D3, &[x, y, z, _]) => (0, [x, y, z]),
            (Geometry::D1Array, &[layer, x]) => (layer.into(), [x, 0, 0]),
            (Geometry::D2Array, &[layer, x, y, _]) => (layer.into(), [x, y, 0]),
            _ => panic!("{geometry:?} does not take {} coordinates", at.len()),
        }
    }

    /// The stored channels of a texel. Missing ones, alpha too, and those outside are 0.
    fn channels(&mut self, place: Place, texture: TextureDescription) -> [u32; 4] {
        let element = Allocation::of(self.shape.format).element;
        let as_integer = texture.flags & READ_AS_INTEGER != 0;
        let mut stored = self
            .texel(place)
            .unwrap_or_default()
            .chunks(element.bytes() as usize);
        array::from_fn(|_| {
            stored
                .next()
                .map_or(0, |bytes| convert(element, bytes, as_integer))
        })
    }

    /// `tex`, whose coordinates and level are floats or integers.
    pub fn tex(
        &mut self,
        handle: u64,
        geometry: Geometry,
        at: &[u32],
        floats: bool,
        level: Option<u32>,
    ) -> [u32; 4] {
        let RecordField::Texture(slot) = self.object(handle) else {
            panic!("tex of a surface");
        };
        let texture = self.record.texture(slot).expect("it has a handle");
        // The texture unit sees a 1D array as one row of a 2D texture.
        let (slice, at) = if self.shape.kind == ImageKind::D1 {
            assert_eq!((geometry, &at[1..]), (Geometry::D2, &[0][..]));
            self.split(Geometry::D1, &at[..1])
        } else {
            self.split(geometry, at)
        };
        let slice = slice.min(i64::from(self.shape.slices()) - 1);
        // An object over one level of a layered mip chain has the wrong distance between layers.
        assert!(
            slice == 0 || texture.max_level == self.shape.levels - 1,
            "this layer is garbage"
        );
        let (has_level, level) = (level.is_some(), level.unwrap_or(0));
        if !floats {
            assert!(
                level <= texture.max_level,
                "tex of the missing level {level}"
            );
            // `tex.level` clamps integer coordinates, where plain `tex` gives zeros.
            let at = array::from_fn(|axis| {
                let (index, size) = (i64::from(at[axis] as i32), self.shape.extent(level)[axis]);
                if has_level {
                    index.clamp(0, i64::from(size) - 1)
                } else {
                    index
                }
            });
            return self.channels(Place { level, slice, at }, texture);
        }
        assert_eq!(
            texture.filter_mode, 1,
            "float coordinates are for linear objects"
        );
        let level = (f32::from_bits(level).round() as u32).min(texture.max_level);
        self.filter(texture, level, slice, at.map(f32::from_bits))
    }

    fn filter(
        &mut self,
        texture: TextureDescription,
        level: u32,
        slice: i64,
        at: [f32; 3],
    ) -> [u32; 4] {
        let dimensions = self.shape.kind.dimensions();
        let extent = self.shape.extent(level);
        let mut sum = [0f64; 4];
        for corner in 0..1 << dimensions {
            let (mut place, mut weight) = (
                Place {
                    level,
                    slice,
                    at: [0; 3],
                },
                1.0,
            );
            for axis in 0..dimensions {
                let (size, mode) = (f64::from(extent[axis]), texture.address_modes[axis]);
                let scale = if texture.flags & NORMALIZED_COORDINATES == 0 {
                    1.0
                } else {
                    size
                };
                let texels = f64::from(at[axis]) * scale;
                let near = if mode % 2 == 0 {
                    texels % (2.0 * size)
                } else {
                    texels.clamp(-1e9, 1e9)
                };
                // Positions have eight fractional bits.
                let fixed = ((near - 0.5) * 256.0).round() / 256.0;
                let index = fixed.floor() + f64::from(corner >> axis & 1);
                weight *= 1.0 - (index - fixed).abs();
                place.at[axis] = address(mode, index as i64, extent[axis].into());
            }
            if weight == 0.0 {
                continue;
            }
            for (sum, channel) in sum.iter_mut().zip(self.channels(place, texture)) {
                *sum += weight * f64::from(f32::from_bits(channel));
            }
        }
        sum.map(|sum| (sum as f32).to_bits())
    }

    /// The bytes that a surface instruction moves, unless they are outside the image.
    pub fn surface(
        &mut self,
        handle: u64,
        geometry: Geometry,
        at: &[u32],
        length: usize,
    ) -> Option<&mut [u8]> {
        let RecordField::Surface(level) = self.object(handle) else {
            panic!("a surface access to a texture");
        };
        assert_eq!(
            length,
            self.shape.texel_bytes(),
            "a surface access moves one texel"
        );
        let (slice, at) = self.split(geometry, at);
        let [x, y, z] = at.map(|index| i64::from(index as i32));
        assert_eq!(x % length as i64, 0, "x counts bytes, and is misaligned");
        self.texel(Place {
            level: level.into(),
            slice,
            at: [x / length as i64, y, z],
        })
    }
}
