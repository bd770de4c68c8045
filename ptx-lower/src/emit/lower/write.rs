//! The operations that write: `write_image` and packing.

use ptx_defines::record::RecordField;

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
    let words = encode::words(b, &view.format, colour);
    let inside = view.contains(b, &place);
    let inside = b.and(exists, inside);
    memory::store(b, view, &place, inside, words);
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
