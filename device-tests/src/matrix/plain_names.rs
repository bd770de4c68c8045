//! The call of the `ptxl_` built-in that does what a probe does.

use ptx_defines::{Format, ImageKind};
use ptx_image_probes::{Mip, OFFSET, Probe, Verb, WORDS, slot};
use ptx_lower::{ImageProperty, TexelType};

use super::open_calls::{Argument, Declarations};

/// The kind as built-in names spell it.
pub fn kind(kind: ImageKind) -> &'static str {
    kind.name().trim_start_matches("image")
}

/// Whether a built-in does what the probe does. The others are for the `Emitter` alone.
pub fn exists(kind: ImageKind, probe: &Probe) -> bool {
    match probe.verb {
        _ if probe.sampler.is_none() => true,
        _ if probe.read_write => false,
        Verb::Fetch => probe.mip == Mip::Base && !probe.offset,
        Verb::Compare(_) => kind.dimensions() == 2,
        _ => true,
    }
}

fn name(kind: ImageKind, format: Format, probe: &Probe) -> String {
    let kind = self::kind(kind);
    let verb = match probe.verb {
        Verb::Fetch if probe.sampler.is_none() => "read",
        Verb::Fetch => "fetch",
        Verb::Sample | Verb::Compare(_) => "sample",
        Verb::Gather(channel) => ["gather_r", "gather_g", "gather_b", "gather_a"][channel as usize],
        Verb::Write => "write",
        Verb::Query(property) => {
            let query = match property {
                ImageProperty::Width => "width",
                ImageProperty::Height => "height",
                ImageProperty::Depth => "depth",
                ImageProperty::ArraySize => "layers",
                ImageProperty::MipLevels => "levels",
                ImageProperty::ChannelOrder => "channel_order",
                ImageProperty::ChannelType => "channel_type",
            };
            return format!("ptxl_{query}_{kind}_wo");
        }
    };
    let access = match (probe.read_write, probe.verb) {
        (true, _) => "rw",
        (false, Verb::Write) => "wo",
        (false, _) => "ro",
    };
    let texel = match probe.texel_type(format) {
        TexelType::F32 => "f32",
        TexelType::F16 | TexelType::F16x2 => "f16",
        TexelType::I32 => "i32",
        TexelType::U32 => "u32",
    };
    let mip = match probe.mip {
        Mip::Base => "",
        Mip::Level | Mip::Lod => "_lod",
        Mip::Gradients => "_grad",
    };
    let offset = if probe.offset { "_offset" } else { "" };
    let compare = if matches!(probe.verb, Verb::Compare(_)) {
        "_compare"
    } else {
        ""
    };
    format!("ptxl_{verb}_{kind}_{access}_{texel}{mip}{offset}{compare}")
}

fn words(start: usize, length: usize) -> impl Iterator<Item = Argument> {
    WORDS[start..][..length].iter().map(Argument::word)
}

/// The call, with its operands and results where the probe's emitted operation has them.
pub fn call(
    declarations: &mut Declarations,
    (kind, format): (ImageKind, Format),
    probe: &Probe,
    image: &str,
    constant_sampler: bool,
) -> String {
    let axes = kind.coordinates();
    let mut arguments = vec![Argument::B64(image.into())];
    arguments.extend(probe.sampler.map(|sampler| match constant_sampler {
        true => Argument::word(sampler.bits()),
        false => Argument::word(WORDS[slot::SAMPLER]),
    }));
    if !matches!(probe.verb, Verb::Query(_)) {
        let is_face = kind.is_cube() && !probe.takes_floats();
        arguments.extend(words(0, axes + usize::from(kind.is_array() && !is_face)));
    }
    match probe.mip {
        Mip::Base => {}
        Mip::Level | Mip::Lod => arguments.extend(words(slot::LEVEL, 1)),
        Mip::Gradients => arguments.extend(slot::GRADIENTS.iter().flat_map(|&at| words(at, axes))),
    }
    arguments.extend(
        OFFSET[..axes]
            .iter()
            .filter(|_| probe.offset)
            .map(Argument::word),
    );
    if let Verb::Compare(comparison) = probe.verb {
        arguments.extend(words(slot::REFERENCE, 1).chain([Argument::word(comparison as u32)]));
    }

    // The built-ins pass halves two to a word.
    let name = name(kind, format, probe);
    let length = if probe.half {
        2
    } else {
        probe.components(kind)
    };
    let only_for_halves = |text| if probe.half { text } else { "" };
    if probe.verb == Verb::Write {
        arguments.extend(words(slot::COLOUR, length));
        let pack = only_for_halves("mov.b32 %w4, {%h0, %h1};\nmov.b32 %w5, {%h2, %h3};\n");
        format!("{pack}{}", declarations.call(&name, &arguments, &[]))
    } else {
        let unpack = only_for_halves("mov.b32 {%h0, %h1}, %w0;\nmov.b32 {%h2, %h3}, %w1;\n");
        declarations.call(&name, &arguments, &WORDS[..length]) + unpack
    }
}
