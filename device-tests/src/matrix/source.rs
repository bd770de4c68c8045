//! The PTX of one variant: each thread loads one case, branches to the code of its probe, and
//! stores the result over the case's first four words.

use std::collections::HashMap;

use anyhow::{Context, Result};
use ptx_defines::{Format, ImageKind};
use ptx_image_probes::{HALVES, INPUT_WORDS, Probe, Verb, WORDS, slot};
use ptx_lower::{Emitter, Filtering, Image, Target};

use super::open_calls::Declarations;
use super::plain_names;
use super::variant::{Route, Variant};

/// The kernel's first arguments: the image to read and the image to write, each with its own
/// access and again as `read_write`.
const IMAGES: [[&str; 2]; 2] = [["%source", "%source_rw"], ["%target", "%target_rw"]];

pub fn filtering(precise: bool) -> Filtering {
    if precise {
        Filtering::Precise
    } else {
        Filtering::default()
    }
}

struct Source {
    variant: Variant,
    kind: ImageKind,
    format: Format,
    target: Target,
    declarations: Declarations,
}

impl Source {
    fn code(&mut self, probe: &Probe) -> Result<String> {
        let Self {
            variant,
            kind,
            format,
            target,
            ..
        } = *self;
        let pointer = IMAGES[usize::from(probe.uses_target())][usize::from(probe.read_write)];
        let constant = variant.constant_samplers;
        let mut text = if variant.route == Route::Emitter {
            let image = match variant.specialised {
                true => Image {
                    path: variant.path,
                    ..Image::known(format, variant.storage, pointer)
                },
                false => Image::generic(pointer),
            };
            let emitter = Emitter::new(target).filtering(filtering(probe.precise));
            emitter
                .lower(probe.operation(kind, format, image, constant))?
                .to_string()
        } else {
            plain_names::call(
                &mut self.declarations,
                (kind, format),
                probe,
                pointer,
                constant,
            )
        };
        if probe.half && probe.verb != Verb::Write {
            text.extend(
                WORDS
                    .iter()
                    .zip(HALVES)
                    .map(|(w, h)| format!("\ncvt.u32.u16 {w}, {h};")),
            );
        }
        Ok(text)
    }

    fn module(mut self, probes: &[(usize, &Probe)]) -> Result<String> {
        // Many probes have the same code, such as those that differ only in a loaded sampler.
        let mut labels = HashMap::new();
        let (mut branches, mut bodies) = (String::new(), String::new());
        for &(index, probe) in probes {
            let code = self.code(probe).context(*probe)?;
            let label = *labels.entry(code).or_insert_with_key(|code| {
                bodies += &format!("probe{index}:\n{code}\nbra done;\n");
                index
            });
            let chosen = WORDS[slot::PROBE];
            branches += &format!("setp.eq.u32 %is, {chosen}, {index};\n@%is bra probe{label};\n");
        }
        let (mut parameters, mut loads) = (String::new(), String::new());
        for (index, image) in IMAGES.as_flattened().iter().enumerate() {
            parameters += &format!(".param .u64 image{index}, ");
            loads += &format!(".reg .b64 {image};\nld.param.u64 {image}, [image{index}];\n");
        }
        for (index, words) in WORDS.chunks(4).enumerate() {
            loads += &format!(
                "ld.global.v4.u32 {{{}}}, [%case+{}];\n",
                words.join(", "),
                16 * index
            );
        }
        for (half, word) in HALVES.iter().zip(&WORDS[slot::COLOUR..]) {
            loads += &format!("cvt.u16.u32 {half}, {word};\n");
        }
        let case_bytes = 4 * INPUT_WORDS;
        let kernel = format!(
            ".visible .entry matrix({parameters}.param .u64 cases)
            {{
            .reg .b32 %w<{INPUT_WORDS}>, %block, %size, %thread;
            .reg .b16 %h<4>;
            .reg .b64 %case;
            .reg .pred %is;
            mov.u32 %block, %ctaid.x;
            mov.u32 %size, %ntid.x;
            mov.u32 %thread, %tid.x;
            mad.lo.u32 %thread, %block, %size, %thread;
            ld.param.u64 %case, [cases];
            mad.wide.u32 %case, %thread, {case_bytes}, %case;
            {loads}{branches}ret;
            {bodies}done:
            st.global.v4.u32 [%case], {{%w0, %w1, %w2, %w3}};
            ret;
            }}\n"
        );
        Ok(self.declarations.module(self.target, &kernel))
    }
}

/// The module that runs `probes`, each given with its index in the batch.
pub fn module(
    variant: Variant,
    kind: ImageKind,
    format: Format,
    target: Target,
    probes: &[(usize, &Probe)],
) -> Result<String> {
    Source {
        variant,
        kind,
        format,
        target,
        declarations: Declarations::default(),
    }
    .module(probes)
}
