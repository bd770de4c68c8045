//! Works out what each kernel argument is, from its signature, its attributes and its uses.

use ptx_defines::Access;
use ptx_sampler::Sampler;

use super::builtin::{Action, Builtin, ImageCall};
use super::frames::Frames;
use super::program::{Callee, Program};
use super::trace::{Known, Trace};
use crate::error::{Error, ErrorKind};
use crate::manifest::{Argument, ArgumentKind, ImageUse, SamplerUse, Signature};
use crate::syntax::{Declaration, Space};

/// An image with more samplers than this is said to take any.
const MAX_SAMPLERS: usize = 64;

pub(super) fn describe(
    program: &Program<'_>,
    frames: &Frames,
    trace: &Trace,
    signature: Option<&Signature>,
) -> Result<Vec<Argument>, Error> {
    let header = &program.module.functions[frames.list[0].function];
    let mut arguments: Vec<_> = header.parameters.iter().map(from_parameter).collect();
    for (index, frame) in frames.list.iter().enumerate() {
        for &(statement, callee) in &program.function(frame.function).calls {
            if let Callee::Builtin(Builtin::Image(image_call)) = callee {
                let values = program.call(frame.function, statement).arguments.iter();
                let mut values = values.map(|term| trace.value(frames, index, term));
                let (image, sampler) = (values.next(), values.next());
                note_call(
                    &mut arguments,
                    image_call,
                    image,
                    sampler.filter(|_| image_call.is_sampled()),
                );
            }
        }
    }

    if let Some(signature) = signature {
        if signature.arguments.len() != arguments.len() {
            let (name, declared, found) =
                (&signature.name, signature.arguments.len(), arguments.len());
            let cause = format!(
                "the signature of `{name}` has {declared} arguments, but its PTX has {found}"
            );
            return Err(program
                .module
                .error(ErrorKind::Mismatch(cause), header.name_span));
        }
        for (argument, declared) in arguments.iter_mut().zip(&signature.arguments) {
            argument.kind = declared.kind;
            argument.name.clone_from(&declared.name);
            argument.type_name.clone_from(&declared.type_name);
        }
    }
    for (index, argument) in arguments.iter_mut().enumerate() {
        if matches!(
            argument.kind,
            ArgumentKind::Image { .. } | ArgumentKind::Untyped
        ) {
            let image = argument.image_use.get_or_insert_default();
            if trace.escaped.contains(&index) {
                image.record = true;
                image.samplers = vec![SamplerUse::Any];
            }
        }
    }
    Ok(arguments)
}

fn from_parameter(parameter: &Declaration<'_>) -> Argument {
    let kind = match parameter
        .pointee
        .map(|pointee| (pointee.space, pointee.align))
    {
        Some((Space::Shared, _)) => ArgumentKind::Local,
        // clang marks images as global pointers and samplers as constant ones, aligned to 1.
        Some((Space::Global, 2..)) => ArgumentKind::Global,
        Some((Space::Const, 2..)) => ArgumentKind::Constant,
        _ if parameter.bytes == 8 && parameter.element != "f64" => ArgumentKind::Untyped,
        _ => ArgumentKind::Value,
    };
    Argument {
        name: None,
        type_name: None,
        kind,
        bytes: parameter.bytes,
        align: parameter.align,
        image_use: None,
    }
}

fn note_call(
    arguments: &mut [Argument],
    call: ImageCall,
    image: Option<Known>,
    sampler: Option<Known>,
) {
    if let Some(Known::Argument(sampler)) = sampler {
        arguments[sampler as usize].kind = ArgumentKind::Sampler;
    }
    let Some(Known::Argument(image)) = image else {
        return;
    };
    let argument = &mut arguments[image as usize];
    // A query says nothing of access, and plain names give every query the same one.
    let class = match call.action {
        Action::Read { texel, .. } | Action::Write { texel, .. } => Some(texel.class()),
        Action::Query(_) => None,
    };
    let is_query = class.is_none();
    let image_use: &mut ImageUse = argument.image_use.get_or_insert_default();
    argument.kind = match argument.kind {
        ArgumentKind::Image { kind, access } if is_query || access == call.access => {
            ArgumentKind::Image { kind, access }
        }
        ArgumentKind::Image { kind, .. } if !image_use.classes.is_empty() => ArgumentKind::Image {
            kind,
            access: Access::ReadWrite,
        },
        _ => ArgumentKind::Image {
            kind: call.kind,
            access: call.access,
        },
    };
    let sampler = sampler.map(|known| match known {
        Known::Argument(index) => SamplerUse::Argument(index as usize),
        Known::Constant(word) => {
            Sampler::from_bits(word).map_or(SamplerUse::Any, SamplerUse::Constant)
        }
        _ => SamplerUse::Any,
    });
    let is_full = image_use.samplers.len() >= MAX_SAMPLERS;
    add_new(
        &mut image_use.samplers,
        sampler.map(|sampler| if is_full { SamplerUse::Any } else { sampler }),
    );
    add_new(&mut image_use.classes, class);
}

fn add_new<T: PartialEq>(list: &mut Vec<T>, item: Option<T>) {
    let new = item.filter(|item| !list.contains(item));
    list.extend(new);
}
