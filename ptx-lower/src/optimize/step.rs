//! What one instruction does to a path's state.

use std::rc::Rc;

use super::Obstacle;
use super::node::{Id, Ids, Node, Object, Slice};
use super::opcode::{Form, Int, is_approximate, literal_bytes};
use super::routine::Step;
use super::state::State;
use super::walk::{Activation, Walker};
use crate::rewrite::body::global_opcode;
use crate::rewrite::program::Callee;
use crate::syntax::{Atom, Bracket, Instruction, Space, Symbol, Term, VariableId, type_bytes};

pub(super) const ODD_OPERAND: Obstacle =
    Obstacle::Unsupported("an operand of an unusual form or width");

impl<'a> Walker<'_, 'a, '_> {
    pub fn step(
        &mut self,
        at: &mut Activation<'a>,
        state: &mut State,
        step: &Step<'a>,
    ) -> Result<(), Obstacle> {
        let instruction = &step.instruction;
        match &step.form {
            Form::Load => self.load(at, state, instruction),
            Form::Store => self.store(at, state, instruction),
            Form::Call => self.any_call(at, state, step.statement),
            Form::Move => self.copy(at, state, instruction),
            Form::Jump | Form::Other => Err(Obstacle::Instruction(instruction.opcode.to_owned())),
            form => {
                let ([target], terms) = instruction.terms.split_at(instruction.operand(0).len())
                else {
                    return Err(ODD_OPERAND);
                };
                let mut inputs = Ids::new();
                for (index, term) in terms.iter().enumerate() {
                    let bytes =
                        literal_bytes(instruction, index).filter(|_| term.bracket == Bracket::None);
                    inputs.push(self.value(at, state, term, bytes.ok_or(ODD_OPERAND)?)?);
                }
                if let (Form::Select, &[_, _, condition]) = (form, &inputs[..]) {
                    self.graph.ask_to_fold_mode(condition)?;
                }
                let (variable, bytes) = register(at, target)?;
                let value = self
                    .compute(at, instruction, form, inputs, bytes)
                    .ok_or(ODD_OPERAND)?;
                self.assign(at, state, (variable, bytes), value)
            }
        }
    }

    fn compute(
        &mut self,
        at: &Activation<'_>,
        instruction: &Instruction<'_>,
        form: &Form,
        mut inputs: Ids,
        bytes: u32,
    ) -> Option<Id> {
        let graph = &mut *self.graph;
        let width = |id: Id| graph[id].bytes;
        let opcode = match (form, &inputs[..]) {
            (Form::Select, &[yes, no, condition])
                if (width(yes), width(no), width(condition)) == (bytes, bytes, 0) =>
            {
                return Some(graph.select(condition, yes, no));
            }
            (&Form::Convert(from, to), &[value])
                if from.bytes <= width(value) && to.bytes <= bytes =>
            {
                let first = Slice {
                    offset: 0,
                    bytes: from.bytes.min(to.bytes),
                    signed: from.signed,
                };
                let value = graph.part(value, first, to.bytes.max(2));
                return Some(graph.part(
                    value,
                    Slice {
                        offset: 0,
                        bytes: to.bytes,
                        signed: to.signed,
                    },
                    bytes,
                ));
            }
            (&Form::Integer(op, int @ Int { bytes: 2.., .. }, ref opcode), &[first, ..])
                if inputs.iter().all(|&id| width(id) > 0) && width(first) == int.bytes =>
            {
                if let Some(folded) = graph.fold_integer(op, int, &inputs) {
                    return Some(folded);
                }
                opcode
            }
            (Form::Pure(opcode), _) => {
                let are_predicates = inputs.iter().all(|&id| width(id) == 0);
                let folded = match (&**opcode, &inputs[..]) {
                    ("not.pred", &[a]) if are_predicates => Some(graph.not(a)),
                    ("and.pred", &[a, b]) if are_predicates => Some(graph.and(a, b)),
                    ("or.pred", &[a, b]) if are_predicates => Some(graph.or(a, b)),
                    ("xor.pred", &[a, b])
                        if are_predicates
                            && [a, b].iter().any(|&id| graph.as_constant(id).is_some()) =>
                    {
                        let flipped = graph.not(b);
                        Some(graph.select(a, flipped, b))
                    }
                    ("not.pred", _) | (_, []) => return None,
                    _ => graph.fold_float(opcode, &inputs, bytes),
                };
                if folded.is_some() {
                    return folded;
                }
                opcode
            }
            _ => return None,
        };
        if is_approximate(opcode) {
            // The border sees these in registers, so the interior must not see constants.
            for (input, term) in inputs.iter_mut().zip(&instruction.terms[1..]) {
                let is_computed = term
                    .variable()
                    .is_some_and(|id| !at.routine.is_literal[id.index()]);
                if is_computed && graph[*input].sources.is_empty() {
                    *input = graph.add(Node::Hidden(*input), graph[*input].bytes);
                }
            }
        }
        let opcode =
            match global_opcode(instruction).filter(|_| self.source.setting.const_to_global) {
                Some(_) => return inputs.first().copied(),
                None => Rc::clone(opcode),
            };
        Some(graph.add(Node::Op(opcode, inputs), bytes))
    }

    /// `mov`, which can also join a vector's registers or split a value into them.
    fn copy(
        &mut self,
        at: &mut Activation<'a>,
        state: &mut State,
        instruction: &Instruction<'_>,
    ) -> Result<(), Obstacle> {
        let bytes = type_bytes(instruction.element())
            .filter(|_| !instruction.opcode.contains(".v"))
            .ok_or(ODD_OPERAND)?;
        let (targets, sources) = (instruction.operand(0), instruction.operand(1));
        let share = |terms: &[Term]| match (terms.len() as u32, bytes) {
            (1, 0..=8) | (2, 4 | 8) | (4, 8) => Ok(bytes / terms.len() as u32),
            _ => Err(ODD_OPERAND),
        };
        let (target_bytes, source_bytes) = (share(targets)?, share(sources)?);
        let mut parts = Ids::new();
        for source in sources {
            let part = self.value(at, state, source, source_bytes)?;
            parts.push(
                (self.graph[part].bytes == source_bytes)
                    .then_some(part)
                    .ok_or(ODD_OPERAND)?,
            );
        }
        while parts.len() > 1 {
            parts = parts
                .chunks(2)
                .map(|pair| self.graph.join(pair[0], pair[1]))
                .collect();
        }
        for (index, target) in targets
            .iter()
            .enumerate()
            .filter(|(_, target)| target.atom != Atom::Sink)
        {
            let slice = Slice::unsigned(index as u32 * target_bytes, target_bytes);
            let value = self.graph.part(parts[0], slice, target_bytes);
            self.assign(at, state, register(at, target)?, value)?;
        }
        Ok(())
    }

    pub fn assign(
        &mut self,
        at: &mut Activation<'_>,
        state: &mut State,
        (variable, bytes): (VariableId, u32),
        value: Id,
    ) -> Result<(), Obstacle> {
        (self.graph[value].bytes == bytes)
            .then(|| at.set(state, variable, value))
            .ok_or(ODD_OPERAND)
    }

    /// What a term holds. A literal is read at a width of `bytes`, and a variable's name is its
    /// address. A register that was never set may hold anything, so it holds zero.
    pub fn value(
        &mut self,
        at: &Activation<'_>,
        state: &State,
        term: &Term,
        bytes: u32,
    ) -> Result<Id, Obstacle> {
        let module = &self.source.setting.program.module;
        let value = match term.atom {
            Atom::Variable(variable) => {
                let parameters = module.functions[at.function].parameters.len();
                match at.routine.body.declaration(variable).space {
                    Space::Register => {
                        let (_, bytes) = register(at, term)?;
                        at.get(state, variable)
                            .unwrap_or_else(|| self.graph.constant(0, bytes))
                    }
                    Space::Param if at.depth == 0 && variable.index() < parameters => self
                        .graph
                        .add(Node::Address(Object::Parameter(variable.index())), 8),
                    Space::Param | Space::Local => {
                        self.graph.add(Node::Address(at.private(variable)), 8)
                    }
                    _ => return Err(Obstacle::Unsupported("a static variable inside a function")),
                }
            }
            Atom::Name => match module.symbols.get(term.span.of(module.source)) {
                Some(&Symbol::Variable(index))
                    if matches!(
                        module.variables[index].declaration.space,
                        Space::Const | Space::Global
                    ) =>
                {
                    self.graph.add(Node::Address(Object::Variable(index)), 8)
                }
                _ => return Err(ODD_OPERAND),
            },
            literal => self
                .graph
                .constant(literal.bits(bytes).ok_or(ODD_OPERAND)?, bytes),
        };
        match (term.negated, self.graph[value].bytes) {
            (true, 0) => Ok(self.graph.not(value)),
            (false, width) if (width == 0) == (bytes == 0) => Ok(value),
            _ => Err(ODD_OPERAND),
        }
    }

    fn any_call(
        &mut self,
        at: &mut Activation<'a>,
        state: &mut State,
        statement: usize,
    ) -> Result<(), Obstacle> {
        let program = self.source.setting.program;
        let call = program.call(at.function, statement);
        let objects = call
            .values()
            .map(|term| at.parameter(term))
            .collect::<Result<Vec<_>, _>>()?;
        let (arguments, results) = objects.split_at(call.arguments.len());
        match program.callee(at.function, statement) {
            Some(Callee::Builtin(builtin)) => {
                self.builtin(state, builtin, arguments, results.first().copied())
            }
            Some(Callee::Defined(function)) => {
                let header = &program.module.functions[function];
                let by_parameter = header
                    .parameters
                    .iter()
                    .chain(&header.results)
                    .all(|formal| formal.space == Space::Param);
                if !by_parameter
                    || header.parameters.len() != arguments.len()
                    || header.results.len() < results.len()
                {
                    return Err(ODD_OPERAND);
                }
                let activation = at.depth + 1;
                let formal = |index: usize| Object::Private {
                    activation,
                    variable: index as u32,
                };
                arguments
                    .iter()
                    .enumerate()
                    .for_each(|(index, &argument)| state.private.copy(argument, formal(index)));
                self.call(function, activation, state)?;
                results.iter().enumerate().for_each(|(index, &result)| {
                    state.private.copy(formal(arguments.len() + index), result)
                });
                state.private.free_from(activation);
                Ok(())
            }
            _ => Err(Obstacle::Unsupported("an open call")),
        }
    }
}

/// A scalar register, and its width.
pub(super) fn register(at: &Activation<'_>, term: &Term) -> Result<(VariableId, u32), Obstacle> {
    let variable = term.variable().ok_or(ODD_OPERAND)?;
    let declaration = at.routine.body.declaration(variable);
    let is_scalar = declaration.space == Space::Register
        && type_bytes(declaration.element) == Some(declaration.bytes);
    (is_scalar && matches!(declaration.bytes, 0 | 2 | 4 | 8))
        .then_some((variable, declaration.bytes))
        .ok_or(ODD_OPERAND)
}
