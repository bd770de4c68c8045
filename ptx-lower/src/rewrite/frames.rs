//! Plans one output function: which calls are inlined into it, and which `.param` variables
//! become registers because their call goes away.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use super::builtin::Builtin;
use super::plain::is_copyable;
use super::program::{Callee, Program, Traits};
use crate::error::{Error, ErrorKind};
use crate::limits;
use crate::syntax::{Atom, Body, Space, StatementKind, Symbol, Term, VariableId};

/// clang 22 puts a kernel's body in a function with this prefix, which the kernel only calls.
const WRAPPED_PREFIX: &str = "__clang_ocl_kern_imp_";
/// A larger argument is better left in memory.
const MAX_SLOT_BYTES: u32 = 4096;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Inline {
    Nothing,
    /// Only the body that clang wraps.
    Wrapped,
    /// Every function that reaches a built-in, so that facts reach it too.
    Helpers,
}

/// A run of 32-bit registers that stands for a `.param` variable.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Slot {
    pub first_word: u32,
    pub bytes: u32,
}

impl Slot {
    pub fn words(self) -> Range<u32> {
        self.first_word..self.first_word + self.bytes.div_ceil(4)
    }
}

/// One copy of a function's body.
#[derive(Debug, Default)]
pub(crate) struct Frame {
    pub function: usize,
    /// The frames inlined into this one, by the statement of their call.
    pub inlined: FxHashMap<usize, usize>,
    /// By variable, as far as the last that has one.
    slots: Vec<Option<Slot>>,
    /// Slots that a remaining call uses too, so that the variable stays.
    pub still_passed: FxHashSet<VariableId>,
    /// The statements from each label to a branch back to it, if the function uses images.
    pub loops: Vec<Range<usize>>,
    /// The same with overlaps merged, in order; everything, if the frame's call is in a loop.
    looped: Vec<Range<usize>>,
}

impl Frame {
    pub fn slot(&self, term: &Term) -> Option<Slot> {
        self.slot_of(term.variable()?)
    }

    pub fn is_in_loop(&self, statement: usize) -> bool {
        let next = self.looped.partition_point(|part| part.end <= statement);
        self.looped
            .get(next)
            .is_some_and(|part| part.contains(&statement))
    }

    fn find_loops(&mut self, program: &Program<'_>) {
        let (body, mut labels) = (program.body(self.function), FxHashMap::default());
        for (at, statement) in body.statements.iter().enumerate() {
            if let StatementKind::Label(label) = statement.kind {
                labels.insert(label, at);
            }
            let branch = body.instruction(statement).filter(|it| it.name() == "bra");
            let target = branch.and_then(|branch| {
                labels.get(branch.terms.first()?.span.of(program.module.source))
            });
            self.loops.extend(target.map(|&start| start..at));
        }
        for part in &self.loops {
            let mut whole = part.clone();
            while let Some(earlier) = self.looped.pop_if(|earlier| earlier.end >= whole.start) {
                whole = whole.start.min(earlier.start)..whole.end.max(earlier.end);
            }
            self.looped.push(whole);
        }
    }

    pub fn slot_of(&self, variable: VariableId) -> Option<Slot> {
        *self.slots.get(variable.index())?
    }

    fn slot_mut(&mut self, variable: VariableId) -> &mut Option<Slot> {
        if self.slots.len() <= variable.index() {
            self.slots.resize(variable.index() + 1, None);
        }
        &mut self.slots[variable.index()]
    }
}

/// The frames of one output function. The first is the function itself.
#[derive(Debug, Default)]
pub(crate) struct Frames {
    pub list: Vec<Frame>,
    pub words: u32,
    statements: usize,
}

impl Frames {
    pub fn plan(program: &Program<'_>, function: usize, inline: Inline) -> Result<Self, Error> {
        let mut frames = Self::default();
        frames.add(
            program,
            Frame {
                function,
                ..Frame::default()
            },
            inline,
            &mut Vec::new(),
        )?;
        Ok(frames)
    }

    /// The symbols that the output still refers to.
    pub fn references<'a>(&'a self, program: &'a Program<'_>) -> impl Iterator<Item = Symbol> + 'a {
        self.list.iter().flat_map(|frame| {
            let references = program.function(frame.function).references.iter();
            references
                .filter(|(at, _)| !frame.inlined.contains_key(at))
                .map(|&(_, symbol)| symbol)
        })
    }

    fn add(
        &mut self,
        program: &Program<'_>,
        mut frame: Frame,
        inline: Inline,
        callers: &mut Vec<usize>,
    ) -> Result<usize, Error> {
        let (index, function) = (self.list.len(), frame.function);
        let body = program.body(function);
        self.list.push(Frame::default());
        callers.push(function);
        if program.function(function).all.contains(Traits::USES_IMAGES) {
            frame.find_loops(program);
        }
        for &(statement, callee) in &program.function(function).calls {
            let call = program.call(function, statement);
            let inlined = match callee {
                Callee::Builtin(builtin) => {
                    check_signature(program, function, statement, builtin)?;
                    None
                }
                Callee::Defined(callee)
                    if self.wants(program, callee, inline, callers)
                        && fits(program, function, statement, callee) =>
                {
                    Some(callee)
                }
                _ => {
                    frame
                        .still_passed
                        .extend(call.values().filter_map(Term::variable));
                    continue;
                }
            };
            let mut inner = Frame::default();
            if inlined.is_some() && frame.is_in_loop(statement) {
                inner.looped.push(0..usize::MAX);
            }
            for (formal, term) in call.values().enumerate() {
                if let Some(variable) = call_variable(program, function, term) {
                    let slot = *frame.slot_mut(variable).get_or_insert_with(|| {
                        let slot = Slot {
                            first_word: self.words,
                            bytes: body.declaration(variable).bytes,
                        };
                        self.words = slot.words().end;
                        slot
                    });
                    if inlined.is_some() {
                        *inner.slot_mut(VariableId(formal as u32)) = Some(slot);
                    }
                }
            }
            if let Some(function) = inlined {
                self.statements += program.body(function).statements.len() + 1;
                self.statements += inner
                    .slots
                    .iter()
                    .flatten()
                    .map(|slot| slot.words().len())
                    .sum::<usize>();
                let inner = self.add(program, Frame { function, ..inner }, inline, callers)?;
                frame.inlined.insert(statement, inner);
            }
        }
        callers.pop();
        self.list[index] = frame;
        Ok(index)
    }

    fn wants(
        &self,
        program: &Program<'_>,
        callee: usize,
        inline: Inline,
        callers: &[usize],
    ) -> bool {
        let functions = &program.module.functions;
        let is_wrapped = callers.len() == 1
            && functions[callee].name.strip_prefix(WRAPPED_PREFIX)
                == Some(functions[callers[0]].name)
            && self.list.len() == 1;
        let body = program.body(callee);
        let is_helper = || {
            self.statements + body.statements.len() <= limits::INLINED_STATEMENTS
                && callers.len() <= limits::INLINE_DEPTH
                && program.function(callee).all.contains(Traits::CALLS_BUILTIN)
                && is_copyable(body)
        };
        !callers.contains(&callee)
            && match inline {
                Inline::Nothing => false,
                Inline::Wrapped => is_wrapped,
                Inline::Helpers => is_wrapped || is_helper(),
            }
    }
}

/// The variable, if the term is a `.param` that the function declared for its calls.
fn call_variable(program: &Program<'_>, function: usize, term: &Term) -> Option<VariableId> {
    let header = &program.module.functions[function];
    term.variable().filter(|&variable| {
        variable.index() >= header.parameters.len() + header.results.len()
            && program.body(function).declaration(variable).space == Space::Param
    })
}

/// Whether the callee's text means the same when it stands in a block at the call.
fn fits(program: &Program<'_>, caller: usize, statement: usize, callee: usize) -> bool {
    let (call, header) = (
        program.call(caller, statement),
        &program.module.functions[callee],
    );
    let formals = header.parameters.iter().chain(&header.results);
    let passes_by_parameter = call.values().zip(formals).all(|(term, formal)| {
        let actual =
            call_variable(program, caller, term).map(|id| program.body(caller).declaration(id));
        formal.space == Space::Param
            && formal.bytes <= MAX_SLOT_BYTES
            && actual.is_some_and(|actual| actual.bytes == formal.bytes)
    });
    let result_addressed = |body: &Body<'_>| {
        let results = header.parameters.len()..header.parameters.len() + header.results.len();
        addressed_parameters(body, results.end)
            .iter()
            .any(|id| results.contains(&id.index()))
    };
    !header.is_kernel
        && !program.function(caller).shadows_symbol
        && !program.function(callee).own.contains(Traits::GROWS_STACK)
        && (call.arguments.len(), call.results.len())
            == (header.parameters.len(), header.results.len())
        && passes_by_parameter
        && !result_addressed(program.body(callee))
}

/// Those of the first `count` variables that are used other than by `ld.param` and `st.param`.
pub(crate) fn addressed_parameters(body: &Body<'_>, count: usize) -> Vec<VariableId> {
    let mut addressed = Vec::new();
    for (_, instruction) in body.instructions() {
        let formals = instruction
            .terms
            .iter()
            .filter_map(Term::variable)
            .filter(|id| id.index() < count);
        addressed.extend(
            formals.filter(|_| {
                instruction.space() != Some(Space::Param) || instruction.name() == "cvta"
            }),
        );
    }
    addressed.sort();
    addressed.dedup();
    addressed
}

fn check_signature(
    program: &Program<'_>,
    function: usize,
    statement: usize,
    builtin: Builtin,
) -> Result<(), Error> {
    let (module, body, call) = (
        &program.module,
        program.body(function),
        program.call(function, statement),
    );
    let wrong = |reason: String, term: &Term| {
        let name = call.callee.span.of(module.source).to_owned();
        Err(module.error(ErrorKind::WrongSignature { name, reason }, term.span))
    };
    let (arguments, result) = (builtin.argument_bytes(), builtin.result_bytes());
    if call.arguments.len() != arguments.len() {
        let reason = format!(
            "it takes {} arguments, not {}",
            arguments.len(),
            call.arguments.len()
        );
        return wrong(reason, call.callee);
    }
    if call.results.len() > usize::from(result > 0) {
        return wrong(
            format!(
                "it returns {}",
                if result > 0 { "one value" } else { "nothing" }
            ),
            call.callee,
        );
    }
    for (term, expected) in call.values().zip(arguments.into_iter().chain([result])) {
        let text = term.span.of(module.source);
        let bytes = match (term.atom, term.variable().map(|id| body.declaration(id))) {
            (_, Some(register))
                if register.space == Space::Register && !text.contains('.') && expected <= 8 =>
            {
                register.bytes
            }
            (_, Some(variable)) if call_variable(program, function, term).is_some() => {
                variable.bytes
            }
            (Atom::Sink, _) if term.span.start < call.callee.span.start => expected,
            (atom, None)
                if atom.bits(expected).is_some() && term.span.start > call.callee.span.start =>
            {
                expected
            }
            _ => {
                return wrong(
                    format!("`{text}` is not a register, a number or a `.param` of the call"),
                    term,
                );
            }
        };
        if bytes != expected {
            return wrong(
                format!("`{text}` has {bytes} bytes, where {expected} are needed"),
                term,
            );
        }
    }
    Ok(())
}
