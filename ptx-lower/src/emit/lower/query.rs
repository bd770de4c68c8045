//! Image queries. They read the record, since `txq` fails to load for most properties.

use ptx_defines::record::RecordField;
use ptx_defines::{ImageKind, NumericClass};

use super::view::{Record, View};
use super::{Result, fetch};
use crate::emit::builder::Builder;
use crate::emit::ptx::{Op, Value};
use crate::emit::{Dimensions, ImageProperty, IsPlain, Query};

pub fn query(b: &mut Builder<'_>, op: &Query<'_>) -> Result<()> {
    let record = Record::new(b, op.image.record)?;
    let format = op.image.facts.map(|facts| facts.format);
    let (known, field) = match op.property {
        ImageProperty::Width => (None, RecordField::Width),
        ImageProperty::Height => (None, RecordField::Height),
        ImageProperty::Depth => (None, RecordField::Depth),
        ImageProperty::ArraySize => (None, RecordField::Layers),
        ImageProperty::MipLevels => (None, RecordField::Levels),
        ImageProperty::ChannelOrder => (format.map(|f| f.order().value()), RecordField::Order),
        ImageProperty::ChannelType => (
            format.map(|f| f.channel_type().value()),
            RecordField::ChannelType,
        ),
    };
    let mut value = known.map_or_else(|| record.field(b, field), Value::Imm);
    if field == RecordField::Layers && op.kind.is_cube() {
        value = cubes(b, value);
    }
    b.set_integer(op.into, value)
}

pub fn dimensions(b: &mut Builder<'_>, op: &Dimensions<'_>) -> Result<()> {
    let record = Record::new(b, op.image.record)?;
    let sizes = [RecordField::Width, RecordField::Height, RecordField::Depth];
    let [width, height, depth] = sizes.map(|field| record.field(b, field));
    b.set_texel(&op.into, [width, height, depth, Value::Imm(0)])
}

pub fn is_plain(b: &mut Builder<'_>, op: &IsPlain<'_>) -> Result<()> {
    // The float class has every order, and every type that is not plain. Any kind will do.
    let view = View::new(b, &op.image, ImageKind::D2, NumericClass::Float)?;
    let is_rare = fetch::is_rare(b, &view.format);
    let answer = b.select(is_rare, 0, 1);
    b.set_integer(op.into, answer)
}

/// The number of cubes that some layers make.
pub fn cubes(b: &mut Builder<'_>, layers: Value) -> Value {
    b.op2(Op::DivU, layers, 6)
}
