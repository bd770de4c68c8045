//! One image as a host would set it up: its record, and its texels in rows or in a CUDA array.

use ptx_defines::Storage;
use ptx_defines::record::{ImageRecord, PITCH_ALIGNMENT, RecordField};
use ptx_image_model::{Image, Place, Shape};

/// Both are above 4 GiB, so that an address cut to 32 bits faults.
pub const RECORD_ADDRESS: u64 = 0x7_0000_0000;
const BASE_ADDRESS: u64 = 0x8_FFFF_FE00;
const PADDING: u8 = 0xA5;

/// Device memory. Any access outside the record and the rows panics.
pub struct Memory {
    pub shape: Shape,
    pub record: ImageRecord,
    record_bytes: Vec<u8>,
    texel_bytes: usize,
    /// Rows are a pitch apart if the storage is pitched.
    levels: Vec<Vec<u8>>,
}

impl Memory {
    pub fn new(image: &Image, storage: Storage) -> Self {
        let shape = *image.shape();
        let texel_bytes = shape.texel_bytes();
        let mut record = ImageRecord::new(shape.kind, shape.format, shape.size);
        (record.layers, record.levels) = (shape.slices(), shape.levels);
        let mut levels = image.levels().to_vec();
        if storage == Storage::Pitched {
            let row = shape.size[0] * texel_bytes as u32;
            (record.base, record.pitch) = (BASE_ADDRESS, row.next_multiple_of(PITCH_ALIGNMENT));
            let padding = vec![PADDING; (record.pitch - row) as usize];
            let rows = levels[0].chunks(row as usize);
            levels[0] = rows.flat_map(|row| [row, &padding].concat()).collect();
        }
        for field in RecordField::all() {
            let exists = match field {
                RecordField::Texture(slot) => record.texture(slot).is_some(),
                RecordField::Surface(level) => {
                    storage == Storage::Array && u32::from(level) < shape.levels
                }
                _ => false,
            };
            if exists {
                // A handle is the offset of its own field.
                record.set(field, field.offset() as u64);
            }
        }
        Self {
            shape,
            record,
            record_bytes: record.to_bytes().into(),
            texel_bytes,
            levels,
        }
    }

    /// The field of the record that holds `handle`.
    pub fn object(&self, handle: u64) -> RecordField {
        RecordField::all()
            .find(|&field| field.offset() as u64 == handle && self.record.get(field) == handle)
            .unwrap_or_else(|| panic!("{handle:#x} is no object of this image"))
    }

    /// The bytes at a global address.
    pub fn global(&mut self, address: u64, length: usize) -> &mut [u8] {
        assert!(
            address.is_multiple_of(length as u64),
            "{address:#x} is misaligned"
        );
        let (start, bytes) = if address >= BASE_ADDRESS && self.record.base != 0 {
            (BASE_ADDRESS, &mut self.levels[0])
        } else {
            (RECORD_ADDRESS, &mut self.record_bytes)
        };
        let from = bytes.get_mut(address.wrapping_sub(start) as usize..);
        from.and_then(|from| from.get_mut(..length))
            .unwrap_or_else(|| panic!("{length} bytes at {address:#x} are out of bounds"))
    }

    /// The bytes of a texel, if it is inside the image.
    pub fn texel(&mut self, place: Place) -> Option<&mut [u8]> {
        let index = self.shape.index(place)?;
        let start = match self.record.storage() {
            Storage::Array => index * self.texel_bytes,
            Storage::Pitched => {
                let [x, y, _] = place.at.map(|at| at as usize);
                y * self.record.pitch as usize + x * self.texel_bytes
            }
        };
        Some(&mut self.levels[place.level as usize][start..][..self.texel_bytes])
    }

    /// The image as it is now.
    pub fn download(mut self) -> Image {
        if self.record.storage() == Storage::Pitched {
            let row = self.shape.size[0] as usize * self.texel_bytes;
            let unpadded = self.levels[0]
                .chunks(self.record.pitch as usize)
                .flat_map(|padded| {
                    assert!(
                        padded[row..].iter().all(|&byte| byte == PADDING),
                        "padding was written"
                    );
                    &padded[..row]
                });
            self.levels[0] = unpadded.copied().collect();
        }
        Image::new(self.shape, self.levels)
    }
}
