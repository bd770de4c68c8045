//! The operations that write: `write_image` and packing.

use ptx_defines::record::RecordField;
use ptx_defines::{ChannelOrder, ChannelType, Format, Storage};

use super::format::{TexelFormat, check_class};
use super::location::{Location, MipForm};
use super::read::helper_arguments;
use super::view::{Place, View};
use super::{Quad, Result, encode, memory};
use crate::emit::builder::{Builder, TRUE, ZERO};
use crate::emit::helper::Job;
use crate::emit::ptx::{Op, Relation, Value};
use crate::emit::{EmitError, Pack, Write};

pub fn write(b: &mut Builder<'_>, op: &Write<'_>) -> Result<()> {
    if op.at.is_float {
        return Err(EmitError::WrongCoordinate {
            what: "a write",
            needs: "an integer coordinate",
        });
    }
    op.image
        .facts
        .map_or(Ok(()), |facts| check_class(facts.format, op.from.of))?;
    let (location, colour) = (Location::new(b, &op.at)?, b.texel(&op.from)?);
    let view = View::new(b, &op.image, op.at.kind, op.from.of.class())?;
    b.path = view.direct_path();
    if let Some(mut arguments) = helper_arguments(b, &view, &location) {
        arguments.extend(colour);
        b.call(
            Job::Write {
                form: location.form,
                class: view.format.class,
            },
            arguments,
        );
    } else {
        texel(b, &view, &location, colour);
    }
    Ok(())
}

/// Stores a colour, unless its place, layer or level is outside the image.
pub fn texel(b: &mut Builder<'_>, view: &View, location: &Location, colour: Quad) {
    let mut exists = TRUE;
    let mut require = |b: &mut Builder<'_>, index: Value, count: RecordField| {
        let count = view.record.field(b, count);
        let within = b.compare(index, Relation::Lt, count);
        exists = b.and(exists, within);
        within
    };
    if let Some(layer) = location.layer().filter(|_| !location.is_inside) {
        require(b, layer, RecordField::Layers);
    }
    let mut level = view.base_level;
    if location.form.mip == MipForm::Level {
        // The level indexes the record even where the store is dropped.
        let within = require(b, location.level(), RecordField::Levels);
        let index = b.select(within, location.level(), ZERO);
        level = view.level(b, index);
    }
    let (at, layer) = (location.axes(), location.layer().unwrap_or(ZERO));
    let axes = std::array::from_fn(|axis| b.op2(Op::Add, at[axis], location.offset[axis]));
    let place = Place {
        axes,
        layer,
        level,
        may_be_outside: !location.is_inside,
    };
    let inside = view.contains(b, &place);
    let inside = b.and(exists, inside);
    let store = |b: &mut Builder<'_>, view: &View| {
        let words = encode::words(b, &view.format, colour);
        memory::store(b, view, &place, inside, words);
        []
    };
    let Some([order, channel_type]) = view.format.registers().filter(|_| view.storage.is_none())
    else {
        store(b, view);
        return;
    };
    // Taking a format apart costs several times as much as the store, so the most common
    // formats of pitched images have code of their own.
    let key = b.op3(Op::Mad, order, 1 << 16, channel_type);
    let is_pitched = memory::is_pitched(b, view);
    let key = b.select(is_pitched, key, ZERO);
    let common = COMMON
        .iter()
        .filter_map(|&(order, channel_type)| Format::new(order, channel_type).ok());
    let mut common = common.filter(|format| format.class() == view.format.class);
    store_first_match(b, view, key, &mut common, &store);
}

/// The formats that generic writes try first, in order.
const COMMON: [(ChannelOrder, ChannelType); 9] = [
    (ChannelOrder::R, ChannelType::UnormInt8),
    (ChannelOrder::Rgba, ChannelType::UnormInt8),
    (ChannelOrder::Bgra, ChannelType::UnormInt8),
    (ChannelOrder::R, ChannelType::Float),
    (ChannelOrder::R, ChannelType::UnormInt16),
    (ChannelOrder::Rgba, ChannelType::Float),
    (ChannelOrder::R, ChannelType::UnsignedInt8),
    (ChannelOrder::R, ChannelType::UnsignedInt16),
    (ChannelOrder::Rgba, ChannelType::UnsignedInt8),
];

fn store_first_match(
    b: &mut Builder<'_>,
    view: &View,
    key: Value,
    formats: &mut dyn Iterator<Item = Format>,
    store: &dyn Fn(&mut Builder<'_>, &View) -> [Value; 0],
) -> [Value; 0] {
    let Some(format) = formats.next() else {
        return store(b, view);
    };
    let known = View {
        format: TexelFormat::known(format),
        storage: Some(Storage::Pitched),
        ..*view
    };
    let matches = b.compare(
        key,
        Relation::Eq,
        format.order().value() << 16 | format.channel_type().value(),
    );
    b.if_else(
        matches,
        |b| store(b, &known),
        |b| store_first_match(b, view, key, formats, store),
    )
}

pub fn pack(b: &mut Builder<'_>, op: &Pack<'_>) -> Result<()> {
    check_class(op.format, op.from.of)?;
    let needed = op.format.texel_bytes().div_ceil(4) as usize;
    let into = op.into.get(..needed).ok_or(EmitError::TooFewComponents {
        what: "texel",
        needed,
    })?;
    let colour = b.texel(&op.from)?;
    let words = encode::words(b, &TexelFormat::known(op.format), colour);
    into.iter()
        .zip(words)
        .try_for_each(|(register, word)| b.set(register, word))
}
