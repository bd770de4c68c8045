//! An image's texture and surface objects and its record on the device, each made on first use.

use std::sync::OnceLock;

use ptx_defines::ImageKind;
use ptx_defines::record::{
    Allocation, ImageRecord, MAX_LEVELS, RECORD_BYTES, RecordField, TextureSlot,
};

use super::{Image, Texels};
use crate::Result;
use crate::driver::{Memory, Object, Resource};
use crate::once::get_or_try_init;

#[derive(Debug, Default)]
pub(super) struct Objects {
    textures: [OnceLock<Option<Object>>; TextureSlot::ALL.len()],
    surfaces: [OnceLock<Option<Object>>; MAX_LEVELS],
    device_record: OnceLock<Memory>,
}

impl Image {
    /// Stores in `record` the handles that are among `fields`. One that this image cannot have
    /// stays zero, and lowered code does not use it.
    pub(crate) fn fill_handles(
        &self,
        record: &mut ImageRecord,
        fields: impl IntoIterator<Item = RecordField>,
    ) -> Result<()> {
        let objects = &self.0.objects;
        for field in fields {
            let object = match field {
                RecordField::Texture(slot) => {
                    get_or_try_init(&objects.textures[slot as usize], || self.texture(slot))?
                }
                RecordField::Surface(level) => {
                    let cell = &objects.surfaces[usize::from(level)];
                    get_or_try_init(cell, || self.surface(level.into()))?
                }
                _ => continue,
            };
            record.set(field, object.as_ref().map_or(0, Object::handle));
        }
        Ok(())
    }

    /// The device address of the image's record, with every handle filled in.
    ///
    /// A launch does this by itself. It is for kernels that find an image some other way, such
    /// as in a struct, and is valid until the image's last handle is dropped.
    pub fn record_address(&self) -> Result<u64> {
        // Queued launches may be reading the record, so it is written once, whole.
        let memory = get_or_try_init(&self.0.objects.device_record, || {
            let mut record = self.0.record;
            self.fill_handles(&mut record, RecordField::all())?;
            let memory = Memory::allocate(self.device().queue(), RECORD_BYTES)?;
            memory.write(0, &record.to_bytes())?;
            Ok(memory)
        })?;
        Ok(memory.address())
    }

    fn texture(&self, slot: TextureSlot) -> Result<Option<Object>> {
        let record = &self.0.record;
        let Some(description) = record.texture(slot) else {
            return Ok(None);
        };
        let allocation = Allocation::of(record.format());
        let resource = match &self.0.texels {
            Texels::Array(array) if description.max_level > 0 => Resource::AllLevels(array),
            Texels::Array(array) => Resource::Level(array, 0),
            Texels::Pitched(memory) if record.kind() == ImageKind::D1Buffer => {
                Resource::Linear { memory, allocation }
            }
            Texels::Pitched(memory) => {
                let size = [record.width, record.height];
                Resource::Pitched {
                    memory,
                    allocation,
                    size,
                    pitch: record.pitch,
                }
            }
        };
        Object::texture(self.device().queue(), resource, description).map(Some)
    }

    fn surface(&self, level: u32) -> Result<Option<Object>> {
        match &self.0.texels {
            Texels::Array(array) if level < self.0.record.levels => {
                Object::surface(self.device().queue(), array, level).map(Some)
            }
            _ => Ok(None),
        }
    }
}
