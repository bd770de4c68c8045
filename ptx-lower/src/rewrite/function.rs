//! Writes one output function: its header, its prologue and its body.

use std::collections::BTreeSet;

use super::access::addressed_parameters;
use super::body::Bodies;
use super::call::SPARE_WORDS;
use super::edits::Edits;
use super::frames::Frames;
use super::inline::Inliner;
use super::plain::{self, PlainCopy};
use super::program::Program;
use super::trace::Trace;
use super::traits::Traits;
use super::writer::{Setting, Writer, put};
use super::{arguments, grid, shape};
use crate::emit::Helper;
use crate::error::{Error, ErrorKind};
use crate::facts::Facts;
use crate::launch::{MAX_GROUP_ITEMS, check_group};
use crate::manifest::{Argument, ArgumentKind, Axis, Hidden, Kernel, Shape, Signature};
use crate::report::KernelReport;
use crate::syntax::Space;

/// What a kernel leaves in shared memory for the functions that it calls, 8 bytes apart.
/// Every thread stores the same values before it reads them, so this needs no barrier.
pub(super) const SHARED_RANGE: [Hidden; 4] = [
    Hidden::GlobalOffset { axis: Axis::X },
    Hidden::GlobalOffset { axis: Axis::Y },
    Hidden::GlobalOffset { axis: Axis::Z },
    Hidden::Dimensions,
];

/// A function that has been analysed.
pub(super) struct Plan<'a> {
    pub frames: Frames,
    trace: Trace,
    signature: Option<&'a Signature>,
    /// Empty unless the function is a kernel.
    pub arguments: Vec<Argument>,
    /// The untyped arguments that may be `__local` memory.
    pub maybe_local: Vec<usize>,
    /// The traits of what the function still calls or refers to.
    pub called: Traits,
}

impl<'a> Plan<'a> {
    pub fn new(
        program: &Program<'_>,
        function: usize,
        inliner: &mut Inliner<'_>,
        signature: Option<&'a Signature>,
    ) -> Result<Self, Error> {
        let header = &program.module.functions[function];
        let frames = Frames::plan(program, function, inliner)?;
        let trace = Trace::of(program, &frames);
        let mut called: Traits = frames
            .references(program)
            .map(|symbol| program.summary(symbol).all)
            .collect();
        // A call that leaves the module, or goes through a pointer, may reach any function in it.
        if program.helpers_read_range && program.function(function).all.contains(Traits::CALLS_OUT)
        {
            called |= Traits::READS_RANGE;
        }
        let mut plan = Self {
            frames,
            trace,
            signature,
            arguments: Vec::new(),
            maybe_local: Vec::new(),
            called,
        };
        if !header.is_kernel {
            return Ok(plan);
        }
        plan.arguments = arguments::describe(program, &plan.frames, &plan.trace, signature)?;
        let mut parameters = header.parameters.iter().zip(&plan.arguments);
        if let Some((short, _)) = parameters
            .find(|(_, argument)| argument.kind == ArgumentKind::Constant && argument.bytes != 8)
        {
            return Err(program.module.unsupported(
                "a __constant argument that is not a 64-bit pointer",
                short.name_span,
            ));
        }
        if program.function(function).all.contains(Traits::USES_SHARED)
            || plan.has(ArgumentKind::Local)
        {
            let addressed = addressed_parameters(program.body(function), header.parameters.len());
            for (index, argument) in plan.arguments.iter().enumerate() {
                let is_addressed = addressed
                    .binary_search_by_key(&index, |id| id.index())
                    .is_ok();
                match argument.kind {
                    ArgumentKind::Local if is_addressed => {
                        let name = header.parameters[index].name_span;
                        return Err(program
                            .module
                            .unsupported("the address of a __local argument", name));
                    }
                    ArgumentKind::Untyped if program.hides_spaces && !is_addressed => {
                        plan.maybe_local.push(index)
                    }
                    _ => {}
                }
            }
        }
        Ok(plan)
    }

    pub fn function(&self) -> usize {
        self.frames.list[0].function
    }

    pub fn has(&self, kind: ArgumentKind) -> bool {
        self.arguments.iter().any(|argument| argument.kind == kind)
    }

    /// Whether a host may pass a pointer that the kernel reads as constant memory.
    pub fn takes_constant_pointer(&self, program: &Program<'_>) -> bool {
        let parameters = &program.module.functions[self.function()].parameters;
        let follows_const = program
            .function(self.function())
            .all
            .contains(Traits::FOLLOWS_CONST);
        self.arguments
            .iter()
            .zip(parameters)
            .any(|(argument, parameter)| {
                let is_marked = parameter
                    .pointee
                    .is_some_and(|pointee| pointee.space == Space::Const);
                let may_be =
                    argument.kind == ArgumentKind::Untyped && (is_marked || program.hides_spaces);
                argument.kind == ArgumentKind::Constant || may_be && follows_const
            })
    }

    /// The manifest's entry for the kernel as it stands in the source.
    pub fn describe(&self, program: &Program<'_>) -> Kernel {
        let header = &program.module.functions[self.function()];
        let required = header
            .attributes
            .iter()
            .find(|(name, _)| *name == ".reqntid")
            .map(|(_, sides)| {
                std::array::from_fn(|axis| {
                    sides
                        .get(axis)
                        .map_or(1, |&side| side.try_into().unwrap_or(u32::MAX))
                })
            });
        Kernel {
            name: self
                .signature
                .map_or(header.name, |signature| &signature.name)
                .to_owned(),
            symbol: header.name.to_owned(),
            arguments: self.arguments.clone(),
            hidden: Vec::new(),
            shape: Shape::Groups,
            required_group_size: self
                .signature
                .and_then(|signature| signature.required_group_size)
                .or(required),
            shares_variables: program
                .function(self.function())
                .all
                .contains(Traits::KEEPS_STATE),
            assumptions: Vec::new(),
        }
    }

    /// Records the edits that lower the function, and describes it if it is a kernel.
    pub fn write(
        &self,
        setting: &Setting<'_>,
        facts: &Facts,
        edits: &mut Edits,
        helpers: &mut BTreeSet<Helper>,
    ) -> Result<Option<(Kernel, KernelReport)>, Error> {
        let (program, prefix) = (setting.program, &setting.prefix);
        let header = &program.module.functions[self.function()];
        let argument_bytes = self
            .arguments
            .iter()
            .map(|argument| argument.bytes as usize + argument.align as usize - 1);
        let out = &mut Writer::new(setting, facts, argument_bytes.sum());
        let mut notes = Vec::new();
        let (shape, interior) = if header.is_kernel {
            shape::choose(out, self, &mut notes)
        } else {
            (Shape::Groups, None)
        };

        match &shape {
            Shape::Groups => {}
            Shape::Items { .. } => grid::items(out),
            Shape::Tiles(tiling) => grid::border(out, tiling),
        }
        if header.is_kernel && self.called.contains(Traits::READS_RANGE) {
            for (index, hidden) in SHARED_RANGE.into_iter().enumerate() {
                let register = out.register(hidden);
                put!(
                    out,
                    "st.shared.b{} [{prefix}range+{}], {register};",
                    8 * hidden.bytes(),
                    8 * index
                );
            }
        }
        out.hidden.extend(
            self.maybe_local
                .iter()
                .map(|&argument| Hidden::IsLocal { argument }),
        );
        let bodies = Bodies {
            frames: &self.frames,
            trace: &self.trace,
            arguments: &self.arguments,
            maybe_local: &self.maybe_local,
        };
        let start = out.text.len();
        let spans = self
            .frames
            .list
            .iter()
            .map(|frame| program.body(frame.function).span);
        out.text.reserve(
            spans
                .map(|span| span.len() * 3 / 2)
                .sum::<usize>()
                .min(1 << 20),
        );
        if header.is_kernel && plain::pays(out, &self.frames, &self.trace) {
            out.plain = Some(PlainCopy::default());
        }
        bodies.write(out, 0)?;
        if let Some(copy) = out.plain.take().filter(|copy| copy.suits(&out.text)) {
            notes.push("a second copy of the body reads plain formats faster".to_owned());
            copy.write(out, self.function(), start).map_err(|error| {
                program
                    .module
                    .error(ErrorKind::Emit(error), header.name_span)
            })?;
        }
        if let Some(interior) = &interior {
            put!(out, "ret;\n{prefix}interior:");
            interior
                .write(out)
                .map_err(|kind| program.module.error(kind, header.name_span))?;
        }
        out.append('}');
        let statements = std::mem::take(&mut out.text);
        self.prologue(out, header.is_kernel);
        let body = program.body(self.function()).span;
        let directives = match (&interior, &shape) {
            (Some(interior), _) => Some(interior.directives()),
            (None, Shape::Groups) => self.group_directive(program),
            (None, _) => None,
        };
        if let Some(directives) = directives {
            edits.replace(body.before(), directives);
        }
        edits.replace(body.before(), std::mem::take(&mut out.text));
        edits.replace(body, statements);
        helpers.append(&mut out.helpers);
        if !header.is_kernel {
            return Ok(None);
        }

        let mut kernel = self.describe(program);
        kernel.symbol = prefix.symbol(header.name);
        kernel.hidden = out.hidden.union(&out.registers).copied().collect();
        kernel
            .hidden
            .sort_by_key(|hidden| std::cmp::Reverse(hidden.bytes()));
        if !kernel.hidden.is_empty()
            && !setting.specialised
            && program.function(self.function()).mentions > 0
        {
            let what =
                "a kernel that is called or launched by device code, and needs hidden parameters";
            return Err(program.module.unsupported(what, header.name_span));
        }
        kernel.shape = shape;
        kernel.assumptions = std::mem::take(&mut out.assumptions);
        for &argument in &out.records {
            kernel.arguments[argument]
                .image_use
                .get_or_insert_default()
                .record = true;
        }
        self.edit_parameters(setting, &kernel.hidden, edits);
        let report = KernelReport::new(&kernel, &out.paths, notes);
        Ok(Some((kernel, report)))
    }

    /// Keeps the assembler from using more registers than the required work-group can have.
    fn group_directive(&self, program: &Program<'_>) -> Option<String> {
        let [x, y, z] = self.signature?.required_group_size?;
        let attributes = &program.module.functions[self.function()].attributes;
        let is_open = !attributes.iter().any(|(name, _)| name.ends_with("ntid"));
        // A group that no GPU can run is refused at launch, and must not spoil the module.
        let can_run = check_group([x, y, z], MAX_GROUP_ITEMS).is_ok();
        (is_open && can_run).then(|| format!(".maxntid {x}, {y}, {z}\n"))
    }

    fn prologue(&self, out: &mut Writer<'_>, is_kernel: bool) {
        let (program, prefix) = (out.setting.program, &out.setting.prefix);
        out.append("{");
        let lowers_calls = self.frames.list.len() > 1
            || program
                .function(self.function())
                .own
                .contains(Traits::CALLS_BUILTIN);
        if lowers_calls {
            out.append("\n");
            put!(
                out,
                ".reg .b32 %{prefix}w<{}>; .reg .b64 %{prefix}image;",
                self.frames.words + SPARE_WORDS
            );
        }
        for hidden in out.registers.clone() {
            let (name, bits) = (prefix.hidden(hidden), 8 * hidden.bytes());
            match SHARED_RANGE
                .iter()
                .position(|&shared| shared == hidden)
                .filter(|_| !is_kernel)
            {
                Some(index) => put!(
                    out,
                    ".reg .b{bits} %{name}; ld.shared.b{bits} %{name}, [{prefix}range+{}];",
                    8 * index
                ),
                None => put!(
                    out,
                    ".reg .b{bits} %{name}; ld.param.b{bits} %{name}, [{name}];"
                ),
            }
        }
    }

    fn edit_parameters(&self, setting: &Setting<'_>, hidden: &[Hidden], edits: &mut Edits) {
        let header = &setting.program.module.functions[self.function()];
        // Without these attributes, the parameters hold what the host really passes.
        for pointee in header
            .parameters
            .iter()
            .filter_map(|parameter| parameter.pointee)
        {
            if matches!(pointee.space, Space::Shared | Space::Const) {
                edits.replace(pointee.space_span, String::new());
            }
        }
        let declare = |&hidden: &Hidden| {
            format!(
                "\n\t.param .u{} {}",
                8 * hidden.bytes(),
                setting.prefix.hidden(hidden)
            )
        };
        let list = hidden.iter().map(declare).collect::<Vec<_>>().join(",");
        match header.parameters_end {
            _ if hidden.is_empty() => {}
            Some(end) if header.parameters.is_empty() => edits.replace(end, list),
            Some(end) => edits.replace(end, format!(",{list}")),
            None => edits.replace(header.name_span.after(), format!("({list})")),
        }
    }
}
