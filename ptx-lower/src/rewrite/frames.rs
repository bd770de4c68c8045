//! Plans one output function: which calls are inlined into it, and which `.param` variables
//! become registers because their call goes away.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use super::builtin::Builtin;
use super::inline::Inliner;
use super::program::{Callee, Program};
use super::traits::Traits;
use crate::error::{Error, ErrorKind};
use crate::syntax::{Atom, Space, StatementKind, Symbol, Term, VariableId};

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
}

impl Frames {
    pub(super) fn plan(
        program: &Program<'_>,
        function: usize,
        inliner: &mut Inliner<'_>,
    ) -> Result<Self, Error> {
        let mut frames = Self::default();
        frames.add(
            program,
            Frame {
                function,
                ..Frame::default()
            },
            inliner,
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
        inliner: &mut Inliner<'_>,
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
                    if inliner.takes(callers, statement, callee, self.list.len() == 1) =>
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
                if let Some(variable) = program.call_variable(function, term) {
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
                let inner = self.add(program, Frame { function, ..inner }, inliner, callers)?;
                frame.inlined.insert(statement, inner);
            }
        }
        callers.pop();
        self.list[index] = frame;
        Ok(index)
    }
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
    if call.computed {
        let what = "an argument of a built-in that is an expression of this form";
        return Err(module.unsupported(what, call.callee.span));
    }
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
            (_, Some(variable)) if program.call_variable(function, term).is_some() => {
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
