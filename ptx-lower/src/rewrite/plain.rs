//! Gives a generic kernel a second copy of its body, for images of plain formats.
//!
//! A generic read is a call, or at best a branch, and ptxas neither shares nor overlaps anything
//! across those. So a kernel that reads much tests its images' formats once. If all are plain it
//! runs a copy whose reads are straight-line code, and otherwise the copy that serves every format.

use std::collections::BTreeSet;
use std::ops::Range;

use ptx_defines::Access;
use rustc_hash::FxHashMap;

use super::builtin::{Action, Builtin};
use super::frames::Frames;
use super::program::{Callee, Program};
use super::trace::{Known, Trace};
use super::writer::{Writer, put};
use crate::emit::{EmitError, Image, IsPlain, Reg};
use crate::syntax::{Body, Space, StatementKind};

/// A call adds some 40 instructions to a read. Among more statements than this, it is not worth
/// the time that ptxas spends on a second copy.
const STATEMENTS_PER_READ: usize = 100;

/// Where the two copies of a body differ. The writer's text is the general copy.
#[derive(Default)]
pub(crate) struct PlainCopy {
    /// The arguments that the copy assumes to be plain.
    pub images: BTreeSet<usize>,
    /// The code of its reads, one after the other.
    pub reads: String,
    /// For each read: its place in the writer's text, and its end in `reads`.
    pub places: Vec<(Range<usize>, usize)>,
}

/// Whether a call is a read that a plain format makes faster.
pub(super) fn gains(builtin: Builtin) -> bool {
    matches!(builtin, Builtin::Image(call)
        if call.access == Access::ReadOnly && matches!(call.action, Action::Read { .. }))
}

/// Whether a kernel can be copied, and reads enough for that to pay.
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
        has_dense_part(
            program,
            function,
            &reads.map(|read| read.0).collect::<Vec<_>>(),
        )
    };
    // Debug sections name labels, which must then be unique.
    (out.setting.specialised || !program.module.has_debug_sections)
        && frames
            .list
            .iter()
            .all(|frame| is_copyable(program.body(frame.function)))
        && (0..frames.list.len()).any(is_dense)
}

/// A copy of a static variable would be another variable.
pub(super) fn is_copyable(body: &Body<'_>) -> bool {
    let mut spaces = body
        .declarations
        .iter()
        .map(|declaration| declaration.space);
    spaces.all(|space| matches!(space, Space::Register | Space::Param | Space::Local))
}

/// Whether the statements `reads` are frequent in the function, or in one of its loops.
fn has_dense_part(program: &Program<'_>, function: usize, reads: &[usize]) -> bool {
    let body = program.body(function);
    let is_dense = |part: Range<usize>| {
        let [before, until] =
            [part.start, part.end].map(|at| reads.partition_point(|&read| read < at));
        part.len() <= STATEMENTS_PER_READ * (until - before)
    };
    let mut labels = FxHashMap::default();
    let mut loops = body
        .statements
        .iter()
        .enumerate()
        .filter_map(|(at, statement)| {
            if let StatementKind::Label(label) = statement.kind {
                labels.insert(label, at);
            }
            let branch = body
                .instruction(statement)
                .filter(|it| it.name() == "bra")?;
            Some(*labels.get(branch.terms.first()?.span.of(program.module.source))?..at)
        });
    !reads.is_empty() && (is_dense(0..body.statements.len()) || loops.any(is_dense))
}

impl PlainCopy {
    /// Replaces the writer's text from `start`, which is the general copy, by the test and both copies.
    pub(super) fn write(
        self,
        out: &mut Writer<'_>,
        kernel: usize,
        start: usize,
    ) -> Result<(), EmitError> {
        let (setting, p) = (out.setting, &out.setting.prefix);
        let general = out.text.split_off(start);
        out.text.reserve(2 * general.len() + self.reads.len());
        let (pointer, flag) = (format!("%{p}image"), format!("%{p}plain"));
        let test = setting.emitter.lower(IsPlain {
            image: Image::generic(&pointer),
            into: Reg::B32(&flag),
        })?;
        put!(out, "{{ .reg .b32 {flag}; .reg .pred %{p}rare;");
        for argument in self.images {
            let parameter = setting.program.module.functions[kernel].parameters[argument].name;
            put!(out, "ld.param.b64 {pointer}, [{parameter}];");
            out.code(&test);
            put!(
                out,
                "setp.eq.u32 %{p}rare, {flag}, 0; @%{p}rare bra.uni {p}general;"
            );
        }
        put!(out, "}} {{");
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
