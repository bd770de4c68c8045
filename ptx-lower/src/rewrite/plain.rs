//! Gives a generic kernel a second copy of its body, for images of plain formats.
//!
//! A generic read is a call, or at best a branch, and ptxas neither shares nor overlaps anything
//! across those. So a kernel that reads much tests its images' formats once. If all are plain it
//! runs a copy whose reads are straight-line code, and otherwise the copy that serves every format.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use ptx_defines::Access;
use ptx_defines::header::{ADDRESS_MASK, FILTER_MASK};
use ptx_defines::record::RecordField;
use ptx_sampler::AddressMode;

use super::builtin::{Action, Builtin, Call};
use super::frames::Frames;
use super::program::Callee;
use super::trace::{Known, Trace};
use super::writer::{Setting, Writer, put};
use crate::emit::ptx::push_decimal;
use crate::emit::{EmitError, Image, IsPlain, RecordSource, Reg, SamplerSource};

/// A call adds some 40 instructions to a read. Among more statements than this, it is not worth
/// the time that ptxas spends on a second copy.
const STATEMENTS_PER_READ: usize = 100;

/// A read with more statements than this does its filtering in code, and had better stay a call.
const LONGEST_READ: usize = 100;

/// A longer body is not copied, which bounds the memory that a copy takes.
const LONGEST_BODY_BYTES: usize = 8 << 20;

/// Where the two copies of a body differ. The writer's text is the general copy.
#[derive(Default)]
pub(crate) struct PlainCopy {
    /// The arguments that the copy assumes to be plain, and the fields that it reads of each.
    images: BTreeMap<usize, BTreeSet<RecordField>>,
    /// The sampler arguments that it assumes to be nearest, and not to repeat.
    samplers: BTreeSet<usize>,
    /// The code of its reads, one after the other.
    reads: String,
    /// For each read: its place in the writer's text, and its end in `reads`.
    places: Vec<(Range<usize>, usize)>,
}

/// A call, with the kernel arguments that its image and its sampler were traced to.
pub(super) struct PlainRead<'a> {
    pub builtin: Builtin,
    pub call: Call<'a>,
    pub image: usize,
    pub sampler: Option<usize>,
}

/// Whether a call is a read that a plain format makes faster.
fn gains(builtin: Builtin) -> bool {
    matches!(builtin, Builtin::Image(call)
        if call.access == Access::ReadOnly && matches!(call.action, Action::Read { .. }))
}

/// Whether a kernel can be copied, and reads enough, in all or in a loop, for that to pay.
pub(super) fn pays(out: &Writer<'_>, frames: &Frames, trace: &Trace) -> bool {
    let program = out.setting.program;
    let is_dense = |index: usize| {
        let function = frames.list[index].function;
        let is_generic_read = |statement, callee| {
            let image = || {
                trace.value(
                    frames,
                    index,
                    &program.call(function, statement).arguments[0],
                )
            };
            matches!(callee, Callee::Builtin(builtin) if gains(builtin))
                && matches!(image(), Known::Argument(argument)
                    if !out.facts.images.contains_key(&(argument as usize)))
        };
        let calls = program.function(function).calls.iter();
        let reads = calls.filter(|&&(statement, callee)| is_generic_read(statement, callee));
        let reads: Vec<_> = reads.map(|read| read.0).collect();
        let whole = 0..program.body(function).statements.len();
        frames.list[index].loops.iter().chain([&whole]).any(|part| {
            let [before, until] =
                [part.start, part.end].map(|at| reads.partition_point(|&read| read < at));
            until > before && part.len() <= STATEMENTS_PER_READ * (until - before)
        })
    };
    // Debug sections name labels, which must then be unique.
    (out.setting.specialised || !program.module.has_debug_sections)
        && frames
            .list
            .iter()
            .all(|frame| !program.body(frame.function).has_statics())
        && (0..frames.list.len()).any(is_dense)
}

/// What starts the names of the registers that hold an image's record.
fn record_registers(setting: &Setting<'_>, argument: usize) -> String {
    let mut name = ["%", setting.prefix.as_str(), "i"].concat();
    push_decimal(&mut name, argument as u32);
    name + "_"
}

impl PlainCopy {
    /// Whether there is a copy to write, of the writer's text `general`.
    pub(super) fn suits(&self, general: &str) -> bool {
        !self.places.is_empty() && general.len() <= LONGEST_BODY_BYTES
    }

    /// Adds the plain form, if there is one, of a call whose general form is at `place`.
    pub(super) fn add(
        &mut self,
        setting: &Setting<'_>,
        read: PlainRead<'_>,
        place: Range<usize>,
    ) -> Result<(), EmitError> {
        let is_wanted = gains(read.builtin) && place.end <= LONGEST_BODY_BYTES;
        let Some(general) = read.call.image.filter(|_| is_wanted) else {
            return Ok(());
        };
        let sampler = match (read.call.sampler, read.sampler) {
            (SamplerSource::Register(word), Some(_)) => SamplerSource::Plain(word),
            (sampler, _) => sampler,
        };
        let registers = record_registers(setting, read.image);
        let image = Some(Image {
            record: RecordSource::Registers(&registers),
            ..general.assume_plain()
        });
        let code = read.builtin.emit(
            &setting.emitter,
            Call {
                image,
                sampler,
                ..read.call
            },
        )?;
        if code.statements().len() <= LONGEST_READ {
            self.reads.push('\t');
            code.write_to(&mut self.reads);
            self.places.push((place, self.reads.len()));
            self.images
                .entry(read.image)
                .or_default()
                .extend(code.record_fields());
            self.samplers.extend(read.sampler);
        }
        Ok(())
    }

    /// Opens a block, loads the records, and leaves for the general copy if an assumption fails.
    fn write_tests(&self, out: &mut Writer<'_>, kernel: usize) -> Result<(), EmitError> {
        let (setting, p) = (out.setting, &out.setting.prefix);
        let parameters = &setting.program.module.functions[kernel].parameters;
        let flag = format!("%{p}flag");
        put!(out, "{{ .reg .b32 {flag}; .reg .pred %{p}rare;");
        for (&argument, fields) in &self.images {
            let registers = record_registers(setting, argument);
            put!(
                out,
                "ld.param.b64 %{p}image, [{}];",
                parameters[argument].name
            );
            put!(
                out,
                ".reg .b32 {registers}width, {registers}height, {registers}order, {registers}channel_type;"
            );
            put!(
                out,
                "ld.global.nc.v4.b32 {{{registers}width, {registers}height, {registers}order, {registers}channel_type}}, [%{p}image];"
            );
            for field in fields
                .iter()
                .filter(|&&field| field > RecordField::ChannelType)
            {
                let (bits, offset) = (8 * field.bytes(), field.offset());
                put!(
                    out,
                    ".reg .b{bits} {registers}{field}; ld.global.nc.b{bits} {registers}{field}, [%{p}image+{offset}];"
                );
            }
        }
        for &argument in self.images.keys() {
            let registers = record_registers(setting, argument);
            let image = Image {
                record: RecordSource::Registers(&registers),
                ..Image::generic("")
            };
            out.code(&setting.emitter.lower(IsPlain {
                image,
                into: Reg::B32(&flag),
            })?);
            put!(
                out,
                "setp.eq.u32 %{p}rare, {flag}, 0; @%{p}rare bra.uni {p}general;"
            );
        }
        for &argument in &self.samplers {
            let (word, repeat) = (parameters[argument].name, AddressMode::Repeat.value());
            put!(
                out,
                "ld.param.b32 {flag}, [{word}]; and.b32 {flag}, {flag}, {};",
                ADDRESS_MASK | FILTER_MASK
            );
            put!(
                out,
                "setp.ge.u32 %{p}rare, {flag}, {repeat}; @%{p}rare bra.uni {p}general;"
            );
        }
        Ok(())
    }

    /// Replaces the writer's text from `start`, which is the general copy, by the tests and both copies.
    pub(super) fn write(
        self,
        out: &mut Writer<'_>,
        kernel: usize,
        start: usize,
    ) -> Result<(), EmitError> {
        let p = &out.setting.prefix;
        let general = out.text.split_off(start);
        self.write_tests(out, kernel)?;
        out.text.reserve(2 * general.len() + self.reads.len());
        let (mut copied, mut used) = (0, 0);
        for (place, end) in self.places {
            out.text.push_str(&general[copied..place.start - start]);
            out.text.push_str(&self.reads[used..end]);
            (copied, used) = (place.end - start, end);
        }
        out.text.push_str(&general[copied..]);
        put!(out, "ret; }}\n{p}general: {{");
        out.text.push_str(&general);
        put!(out, "}}");
        Ok(())
    }
}
