//! Reads one texel at an integer place.

use ptx_defines::record::{RecordField, TextureSlot};
use ptx_defines::{ChannelOrder, Format, NumericClass};

use super::format::{TexelFormat, has_coverage};
use super::view::{Place, View};
use super::{Quad, Result, decode, memory};
use crate::emit::AccessPath;
use crate::emit::builder::{Builder, FALSE, ZERO};
use crate::emit::helper::Job;
use crate::emit::ptx::{Instruction, Tex, Value};

/// The stored channels at a place, decoded. Outside the image they are zero.
pub fn stored(b: &mut Builder<'_>, view: &View, place: &Place) -> Quad {
    let stored = if view.fetches {
        let lanes = lanes(b, view, place);
        decode::fetched(b, &view.format, lanes)
    } else {
        b.path = view.direct_path();
        let words = memory::load(b, view, place);
        decode::words(b, &view.format, words, 0)
    };
    with_coverage(b, &view.format, stored, |b| view.contains(b, place))
}

/// Red, green, blue and alpha at a place.
pub fn colour(b: &mut Builder<'_>, view: &View, place: &Place) -> Result<Quad> {
    let format = &view.format;
    let Some([order, channel_type]) = format.registers().filter(|_| view.fetches) else {
        let stored = stored(b, view, place);
        return Ok(format.swizzle(b, stored));
    };
    // Most images need no more than `tex` gives, which fills missing channels with zeros.
    let lanes @ [red, green, blue, alpha] = lanes(b, view, place);
    let has_alpha = b.test(format.order, |format| format.order() == ChannelOrder::Rgba);
    let alpha = b.select(has_alpha, alpha, format.one());
    let rare_order = b.test(format.order, |format| !is_plain(format));
    let rare_type = b.test(format.channel_type, |format| {
        !decode::arrives_decoded(format)
    });
    let is_rare = b.or(rare_order, rare_type);
    let mut outcome = Ok(());
    let colour = b.change_if(is_rare, [red, green, blue, alpha], |b| {
        let inside = view.contains(b, place);
        if !b.shares_helpers() {
            return convert(b, format, lanes, inside);
        }
        let mut arguments = vec![order, channel_type, b.select(inside, 1, ZERO)];
        arguments.extend(lanes);
        b.call(Job::Convert(format.class), arguments)
            .unwrap_or_else(|error| {
                outcome = Err(error);
                lanes
            })
    });
    outcome.map(|()| colour)
}

/// Red, green, blue and alpha, from what the fetch object returned.
pub fn convert(b: &mut Builder<'_>, format: &TexelFormat, lanes: Quad, inside: Value) -> Quad {
    let stored = decode::fetched(b, format, lanes);
    let stored = with_coverage(b, format, stored, |_| inside);
    format.swizzle(b, stored)
}

/// Puts the coverage into the fourth channel of a format that has one.
pub fn with_coverage(
    b: &mut Builder<'_>,
    format: &TexelFormat,
    mut stored: Quad,
    inside: impl FnOnce(&mut Builder<'_>) -> Value,
) -> Quad {
    let wanted = b.test(format.order, has_coverage);
    if wanted != FALSE {
        let inside = inside(b);
        let coverage = b.select(inside, format.one(), ZERO);
        stored[3] = b.select(wanted, coverage, stored[3]);
    }
    stored
}

fn is_plain(format: Format) -> bool {
    use ChannelOrder::{Depth, R, Rg, Rgba};
    matches!(format.order(), R | Rg | Rgba | Depth)
}

/// With integer coordinates, `tex` runs at its full rate and gives zeros outside the image.
fn lanes(b: &mut Builder<'_>, view: &View, place: &Place) -> Quad {
    b.path = Some(AccessPath::Texture);
    let handle = view
        .record
        .field(b, RecordField::Texture(TextureSlot::Fetch));
    let (geometry, at) = view.coordinates(b, place.axes, place.layer);
    let level = place.level.index.map(|index| b.in_register(index));
    let returns_floats = view.format.class == NumericClass::Float;
    let into = b.temps();
    b.push(Instruction::Tex(Tex {
        into,
        returns_floats,
        handle,
        geometry,
        at,
        at_floats: false,
        level,
    }));
    decode::match_half_nans(b, &view.format, into);
    into
}
