//! Writes a function's statements, with its inlined calls, copying whatever does not change.

use super::access::{Access, addressed_parameters};
use super::call::Site;
use super::frames::{Frame, Frames};
use super::names::is_rejected;
use super::program::Callee;
use super::slots::{self, Guard};
use super::trace::Trace;
use super::writer::{Writer, put};
use crate::error::{Error, ErrorKind};
use crate::limits;
use crate::manifest::{Argument, ArgumentKind, Hidden};
use crate::syntax::{
    Atom, Body, Instruction, Space, Span, StatementKind, Symbol, Term, VariableId,
};

/// The opcode with its rounding stated. The assembler may fuse the others into `fma`, and could
/// choose differently in two copies of the same code.
pub(crate) fn pinned_rounding(instruction: &Instruction<'_>) -> Option<String> {
    let name = instruction.name();
    let is_open = matches!(name, "add" | "sub" | "mul")
        && instruction.element().starts_with(['f', 'b'])
        && !instruction
            .modifiers()
            .any(|modifier| modifier.starts_with('r'));
    is_open.then(|| format!("{name}.rn{}", &instruction.opcode[name.len()..]))
}

/// The opcode for global memory, if this one is for constant memory.
pub(crate) fn global_opcode(instruction: &Instruction<'_>) -> Option<String> {
    let space = if instruction.name() == "ld" {
        ".global.nc"
    } else {
        ".global"
    };
    (instruction.space() == Some(Space::Const))
        .then(|| instruction.opcode.replacen(".const", space, 1))
}

pub(super) struct Bodies<'a> {
    pub frames: &'a Frames,
    pub trace: &'a Trace,
    /// The arguments, if the function is a kernel.
    pub arguments: &'a [Argument],
    /// The untyped arguments that may be `__local` memory.
    pub maybe_local: &'a [usize],
}

/// One frame as it is being written.
struct Cursor<'a> {
    index: usize,
    frame: &'a Frame,
    body: &'a Body<'a>,
    source: &'a str,
    /// The source is written up to here.
    done: u32,
}

impl Cursor<'_> {
    /// Writes the source up to `span`, and skips that.
    fn cut(&mut self, out: &mut Writer<'_>, span: Span) {
        out.text.push_str(
            Span {
                start: self.done,
                end: span.start,
            }
            .of(self.source),
        );
        self.done = span.end;
    }

    /// The same, for a statement that is replaced by whole lines.
    fn cut_line(&mut self, out: &mut Writer<'_>, span: Span) {
        self.cut(out, span);
        let rest = &self.source[span.end as usize..];
        self.done += if rest.starts_with('\n') {
            1
        } else {
            2 * u32::from(rest.starts_with("\r\n"))
        };
        out.text.truncate(out.text.trim_end_matches('\t').len());
    }
}

impl Bodies<'_> {
    /// Writes what is between the braces of a frame's function.
    pub fn write(&self, out: &mut Writer<'_>, index: usize) -> Result<(), Error> {
        let (setting, frame) = (out.setting, &self.frames.list[index]);
        let (module, body) = (
            &setting.program.module,
            setting.program.body(frame.function),
        );
        let at = &mut Cursor {
            index,
            frame,
            body,
            source: module.source,
            done: body.span.start + 1,
        };
        let header = &module.functions[frame.function];
        let (mut variables, formals) = (0, header.parameters.len() + header.results.len());
        for (number, statement) in body.statements.iter().enumerate() {
            match statement.kind {
                StatementKind::Location if setting.specialised => at.cut_line(out, statement.span),
                StatementKind::Declarations(first, end) => {
                    let declarations = &body.declarations[first as usize..end as usize];
                    // A declaration's variable is never before that of an earlier declaration.
                    if let [declaration] = declarations
                        && declaration.space == Space::Param
                        && declaration.count.is_none()
                    {
                        variables += body.variables[variables..]
                            .iter()
                            .position(|&d| d == first)
                            .unwrap_or(0);
                        let variable = VariableId(variables as u32);
                        if variables >= formals
                            && frame.slot_of(variable).is_some()
                            && !frame.still_passed.contains(&variable)
                        {
                            at.cut_line(out, statement.span);
                        }
                    } else if setting.const_to_global && declarations[0].space == Space::Const {
                        at.cut(out, declarations[0].space_span);
                        out.append(".global");
                    }
                }
                _ => {
                    if let Some(instruction) = body.instruction(statement) {
                        let placed = |kind| module.error(kind, statement.span);
                        match setting
                            .program
                            .callee_of(frame.function, number, &instruction)
                        {
                            Some(callee) => self.call(out, at, number, &instruction, callee)?,
                            None => self
                                .instruction(out, at, statement.span, &instruction)
                                .map_err(placed)?,
                        }
                        if out.text.len() > limits::OUTPUT_BYTES {
                            return Err(placed(ErrorKind::Limit {
                                what: "bytes of output",
                                limit: limits::OUTPUT_BYTES,
                            }));
                        }
                    }
                }
            }
        }
        at.cut(
            out,
            Span {
                start: body.span.end - 1,
                end: body.span.end,
            },
        );
        Ok(())
    }

    fn instruction(
        &self,
        out: &mut Writer<'_>,
        at: &mut Cursor<'_>,
        span: Span,
        instruction: &Instruction<'_>,
    ) -> Result<(), ErrorKind> {
        let (setting, name) = (out.setting, instruction.name());
        let guard = Guard::of(instruction, at.source);
        let mut opcode = None;
        if name == "ret" && at.index > 0 {
            at.cut_line(out, span);
            put!(out, "{guard}bra {}return{};", setting.prefix, at.index);
            return Ok(());
        } else if let Some(base) = Access::base(instruction) {
            if let Some(slot) = at.frame.slot(base) {
                at.cut_line(out, span);
                let malformed =
                    ErrorKind::Malformed("registers or numbers that fit inside the parameter");
                return slots::access(out, at.body, instruction, slot).ok_or(malformed);
            }
            match base.variable() {
                // The address of a function's parameter is a local one.
                Some(base)
                    if at.index > 0
                        && at.body.declaration(base).space == Space::Register
                        && !instruction.opcode.contains("::entry") =>
                {
                    opcode = Some(
                        instruction
                            .opcode
                            .replace("::func", "")
                            .replacen(".param", ".local", 1),
                    );
                }
                Some(base) if at.index == 0 && self.is_local(base.index()) => {
                    at.cut(out, span.after());
                    return self.add_local_base(out, at, instruction, base.index());
                }
                _ => {}
            }
        } else {
            opcode = setting
                .specialised
                .then(|| pinned_rounding(instruction))
                .flatten();
            opcode = opcode.or_else(|| {
                setting
                    .const_to_global
                    .then(|| global_opcode(instruction))
                    .flatten()
            });
        }
        if let Some(opcode) = opcode {
            at.cut(
                out,
                Span {
                    start: span.start,
                    end: instruction.opcode_end,
                },
            );
            out.append(format_args!("{guard}{opcode}"));
        }
        rename(out, at, instruction);
        Ok(())
    }

    fn is_local(&self, argument: usize) -> bool {
        self.arguments
            .get(argument)
            .is_some_and(|argument| argument.kind == ArgumentKind::Local)
            || self.maybe_local.binary_search(&argument).is_ok()
    }

    /// The host passes an offset, since only the device knows where dynamic shared memory starts.
    fn add_local_base(
        &self,
        out: &mut Writer<'_>,
        at: &Cursor<'_>,
        load: &Instruction<'_>,
        argument: usize,
    ) -> Result<(), ErrorKind> {
        let (prefix, guard) = (&out.setting.prefix, Guard::of(load, at.source));
        let target = match (load.operand(0), load.address(1)) {
            ([target], Some((_, 0))) => target
                .variable()
                .map(|id| (target.span.of(at.source), at.body.declaration(id))),
            _ => None,
        };
        let Some((name, register)) = target.filter(|(_, register)| matches!(register.bytes, 4 | 8))
        else {
            return match self.arguments[argument].kind {
                ArgumentKind::Local => Err(ErrorKind::Unsupported(
                    "a __local pointer that is loaded in parts".into(),
                )),
                _ => Ok(()),
            };
        };
        let bits = 8 * register.bytes;
        out.append("\n");
        put!(
            out,
            "{{ .reg .b{bits} %{prefix}base; mov.u{bits} %{prefix}base, {prefix}local;"
        );
        if self.arguments[argument].kind != ArgumentKind::Local {
            let flag = out.register(Hidden::IsLocal { argument });
            put!(
                out,
                ".reg .pred %{prefix}other; setp.eq.u32 %{prefix}other, {flag}, 0;"
            );
            put!(out, "@%{prefix}other mov.u{bits} %{prefix}base, 0;");
        }
        put!(out, "{guard}add.u{bits} {name}, {name}, %{prefix}base; }}");
        Ok(())
    }

    fn call(
        &self,
        out: &mut Writer<'_>,
        at: &mut Cursor<'_>,
        statement: usize,
        instruction: &Instruction<'_>,
        callee: Callee,
    ) -> Result<(), Error> {
        let (program, prefix) = (out.setting.program, &out.setting.prefix);
        let (span, call) = (
            at.body.statements[statement].span,
            program.call(at.frame.function, statement),
        );
        let inlined = at.frame.inlined.get(&statement).copied();
        if inlined.is_none() && !matches!(callee, Callee::Builtin(_)) {
            at.cut(out, span.before());
            spill_all(out, at, call.arguments, "st.param");
            rename(out, at, instruction);
            at.cut(out, span.after());
            spill_all(out, at, call.results, "ld.param");
            return Ok(());
        }

        at.cut_line(out, span);
        let skip = Guard::of(instruction, at.source).inverse();
        if let Some(guard) = skip {
            put!(out, "{guard}bra {prefix}skip{}_{statement};", at.index);
        }
        if let Some(inner) = inlined {
            self.inline(out, inner)?;
        } else if let Callee::Builtin(builtin) = callee {
            let name = call.callee.span;
            let site = Site {
                frames: self.frames,
                trace: self.trace,
                frame: at.index,
                body: at.body,
                statement,
                call,
            };
            site.lower(out, builtin)
                .map_err(|kind| program.module.error(kind, name))?;
        }
        if skip.is_some() {
            put!(out, "{prefix}skip{}_{statement}:", at.index);
        }
        Ok(())
    }

    /// A block gives the callee's registers and labels their own scope, so nothing is renamed.
    fn inline(&self, out: &mut Writer<'_>, index: usize) -> Result<(), Error> {
        let (program, frame) = (out.setting.program, &self.frames.list[index]);
        let parameters = &program.module.functions[frame.function].parameters;
        put!(out, "{{");
        for variable in addressed_parameters(program.body(frame.function), parameters.len()) {
            let formal = &parameters[variable.index()];
            put!(
                out,
                ".local .align {} .b8 {}[{}];",
                formal.align,
                formal.name,
                formal.bytes
            );
            slots::spill(
                out,
                frame
                    .slot_of(variable)
                    .expect("an inlined parameter has a slot"),
                "st.local",
                formal.name,
                formal.align,
            );
        }
        put!(out, "{{");
        self.write(out, index)?;
        put!(out, "}} }}\n{}return{index}:", out.setting.prefix);
        Ok(())
    }
}

fn spill_all(out: &mut Writer<'_>, at: &Cursor<'_>, values: &[Term], opcode: &str) {
    for term in values {
        if let Some((variable, slot)) = term.variable().zip(at.frame.slot(term)) {
            let align = at.body.declaration(variable).align;
            slots::spill(out, slot, opcode, term.span.of(at.source), align);
        }
    }
}

fn rename(out: &mut Writer<'_>, at: &mut Cursor<'_>, instruction: &Instruction<'_>) {
    let (setting, source) = (out.setting, at.source);
    for term in instruction
        .terms
        .iter()
        .filter(|term| term.atom == Atom::Name)
    {
        let name = term.span.of(source);
        // Outside a call, `WARP_SZ` is PTX's own constant unless a variable has taken the name.
        let is_symbol = || match setting.program.module.symbols.get(name) {
            Some(Symbol::Function(_)) => name != "WARP_SZ" || instruction.name() == "call",
            symbol => symbol.is_some(),
        };
        if is_rejected(name) && is_symbol() {
            at.cut(out, term.span);
            out.append(setting.prefix.symbol(name));
        }
    }
}
