//! Moves the raw bytes of a texel without the texture unit: by address, or through a surface.

use ptx_defines::record::{MAX_LEVELS, RecordField};
use ptx_defines::{ImageKind, Storage};

use super::Quad;
use super::view::{Place, View};
use crate::emit::builder::{Builder, TRUE, ZERO};
use crate::emit::ptx::{Address, Instruction, Op, Relation, Space, SurfaceAccess, Value, Vector};

/// Which way the bytes move.
#[derive(Clone, Copy, PartialEq)]
enum Direction {
    Load,
    Store,
}

/// The words of a texel, or zeros outside the image.
pub fn load(b: &mut Builder<'_>, view: &View, place: &Place) -> Quad {
    let inside = view.contains(b, place);
    let is_whole = inside == TRUE && view.format.registers().is_none();
    let words = if is_whole {
        b.temps()
    } else {
        [ZERO; 4].map(|zero| b.op1(Op::Mov32, zero))
    };
    transfer(b, view, place, inside, Direction::Load, words);
    words
}

/// Stores the words of a texel where `inside` holds.
pub fn store(b: &mut Builder<'_>, view: &View, place: &Place, inside: Value, words: Quad) {
    let words = words.map(|word| b.in_register(word));
    transfer(b, view, place, inside, Direction::Store, words);
}

/// Surfaces are guarded too, although they drop what is outside: x in bytes can wrap around.
fn transfer(
    b: &mut Builder<'_>,
    view: &View,
    place: &Place,
    inside: Value,
    direction: Direction,
    words: Quad,
) {
    let bytes = view.format.texel_bytes(b);
    let each_size = |b: &mut Builder<'_>, access: &dyn Fn(&mut Builder<'_>, u32, Vector) -> _| {
        b.switch(
            bytes,
            |bytes| bytes,
            |b, bytes| {
                let mut data = Vector::from_slice(&words[..bytes.div_ceil(4) as usize]);
                if bytes < 4 && direction == Direction::Store {
                    // Left to cut a word that a float instruction made, ptxas converts the float.
                    data[0] = b.op1(Op::Low16, data[0]);
                }
                let instruction = access(b, bytes, data);
                b.push_if(inside, instruction);
                []
            },
        )
    };
    let by_address = |b: &mut Builder<'_>| {
        let row = row(b, view, place);
        each_size(b, &|b, bytes, data| {
            let address = Address {
                base: b.element(row, place.axes[0], bytes),
                offset: 0,
            };
            let space = if view.coherent {
                Space::Global
            } else {
                Space::ReadOnly
            };
            let bits = element_bits(bytes);
            match direction {
                Direction::Load => Instruction::Load {
                    space,
                    bits,
                    into: data,
                    address,
                },
                Direction::Store => Instruction::Store {
                    bits,
                    address,
                    from: data,
                },
            }
        })
    };
    let by_surface = |b: &mut Builder<'_>| {
        let surfaces: [_; MAX_LEVELS] =
            std::array::from_fn(|level| RecordField::Surface(level as u8));
        let handle = view
            .record
            .handle(b, &surfaces, place.level.index.unwrap_or(ZERO));
        each_size(b, &|b, bytes, data| {
            let [x, y, z] = place.axes;
            let x = b.op3(Op::Mad, x, bytes, ZERO);
            let (geometry, at) = view.coordinates(b, [x, y, z], place.layer);
            let access = SurfaceAccess {
                handle,
                geometry,
                at,
                bits: element_bits(bytes),
                data,
            };
            match direction {
                Direction::Load => Instruction::SurfaceLoad(access),
                Direction::Store => Instruction::SurfaceStore(access),
            }
        })
    };
    let is_pitched = is_pitched(b, view);
    b.if_else(is_pitched, by_address, by_surface);
}

fn element_bits(texel_bytes: u32) -> u32 {
    8 * texel_bytes.min(4)
}

/// A predicate.
pub fn is_pitched(b: &mut Builder<'_>, view: &View) -> Value {
    if let Some(storage) = view.storage {
        return (storage == Storage::Pitched).into();
    }
    let base = view.record.field(b, RecordField::Base);
    b.op2(Op::SetU64(Relation::Ne), base, ZERO)
}

/// The address of the place's row in pitched storage.
fn row(b: &mut Builder<'_>, view: &View, place: &Place) -> Value {
    let base = view.record.field(b, RecordField::Base);
    if view.kind == ImageKind::D1Buffer {
        return base;
    }
    let pitch = view.record.field(b, RecordField::Pitch);
    b.element(base, place.axes[1], pitch)
}
