//! A function's control flow, in the order in which the analysis walks it.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::Obstacle;
use super::opcode::Form;
use crate::syntax::{Atom, Body, Bracket, Instruction, StatementKind, VariableId};

pub(super) struct Block {
    /// A range of the routine's steps. Only the last can be a jump.
    pub steps: Range<usize>,
    /// Where its jump can go.
    pub targets: Vec<usize>,
    /// Blocks are walked in this order, which has every loop's blocks together.
    pub rank: u32,
    /// When to start the next round of the loop that this block heads: after the loop's last block.
    pub last_rank: u32,
}

pub(super) struct Step<'a> {
    pub statement: usize,
    pub instruction: Instruction<'a>,
    pub form: Form,
}

pub(super) struct Routine<'a> {
    pub body: &'a Body<'a>,
    pub steps: Vec<Step<'a>>,
    /// The last block is empty, and is where `ret` goes.
    pub blocks: Vec<Block>,
    /// For each variable that carries a value between blocks, its index among those.
    pub carried: Vec<Option<u32>>,
    pub carried_count: usize,
    /// The registers that only ever hold one literal, as the assembler will see too.
    pub is_literal: Vec<bool>,
}

impl<'a> Routine<'a> {
    pub fn new(body: &'a Body<'a>, source: &'a str) -> Result<Self, Obstacle> {
        let (mut steps, mut starts, mut labels) = (Vec::new(), vec![0], FxHashMap::default());
        for (index, statement) in body.statements.iter().enumerate() {
            if let StatementKind::Label(name) = statement.kind {
                starts.extend((starts.last() != Some(&steps.len())).then_some(steps.len()));
                labels.insert((statement.block, name), (starts.len() - 1, index));
            } else if let Some(instruction) = body.instruction(statement) {
                let form = Form::of(&instruction);
                starts.extend(matches!(form, Form::Jump).then_some(steps.len() + 1));
                steps.push(Step {
                    statement: index,
                    instruction,
                    form,
                });
            }
        }
        starts.extend([steps.len(); 2]);
        let exit = starts.len() - 2;
        let find = |mut scope: u32, name: &str| loop {
            match labels.get(&(scope, name)) {
                Some(&found) => return Ok(found),
                None if scope == 0 => {
                    return Err(Obstacle::Unsupported("a jump to an unknown label"));
                }
                None => scope = body.outer_blocks[scope as usize],
            }
        };
        let targets = |step: &Step<'_>| {
            let scope = body.statements[step.statement].block;
            let label = || {
                find(
                    scope,
                    step.instruction
                        .terms
                        .last()
                        .map_or("", |term| term.span.of(source)),
                )
            };
            match step.instruction.name() {
                "bra" => Ok(vec![label()?.0]),
                "brx" => {
                    let list = body
                        .statements
                        .get(label()?.1 + 1)
                        .map_or("", |list| list.span.of(source));
                    let names = list
                        .trim_start_matches(".branchtargets")
                        .trim_end_matches(';')
                        .split(',');
                    names.map(|name| Ok(find(scope, name.trim())?.0)).collect()
                }
                _ => Ok(vec![exit]),
            }
        };
        let mut blocks = Vec::new();
        for pair in starts.windows(2) {
            let jump = steps[pair[0]..pair[1]]
                .last()
                .filter(|step| matches!(step.form, Form::Jump));
            let targets = jump.map(targets).transpose()?.unwrap_or_default();
            blocks.push(Block {
                steps: pair[0]..pair[1],
                targets,
                rank: 0,
                last_rank: 0,
            });
        }
        let mut routine = Self {
            body,
            steps,
            blocks,
            carried: Vec::new(),
            carried_count: 0,
            is_literal: Vec::new(),
        };
        routine.rank_blocks()?;
        routine.classify_variables();
        Ok(routine)
    }

    pub fn exit(&self) -> usize {
        self.blocks.len() - 1
    }

    /// The jump that ends a block.
    pub fn jump(&self, block: usize) -> Option<&Step<'a>> {
        self.steps[self.blocks[block].steps.clone()]
            .last()
            .filter(|step| matches!(step.form, Form::Jump))
    }

    pub fn is_carried(&self, variable: VariableId) -> bool {
        self.carried[variable.index()].is_some()
    }

    fn successors(&self, block: usize) -> Vec<usize> {
        let falls = block != self.exit()
            && self
                .jump(block)
                .is_none_or(|jump| jump.instruction.guard.is_some());
        self.blocks[block]
            .targets
            .iter()
            .copied()
            .chain(falls.then_some(block + 1))
            .collect()
    }

    fn reverse_postorder(&self) -> Vec<usize> {
        let (mut order, mut seen) = (Vec::new(), vec![false; self.blocks.len()]);
        let mut stack = vec![(0, self.successors(0))];
        seen[0] = true;
        while let Some((block, rest)) = stack.last_mut() {
            match rest.pop() {
                Some(next) if !std::mem::replace(&mut seen[next], true) => {
                    stack.push((next, self.successors(next)))
                }
                Some(_) => {}
                None => {
                    order.push(*block);
                    stack.pop();
                }
            }
        }
        order.reverse();
        order
    }

    /// Any order gives a correct graph. This one lets paths meet as early as they can.
    fn rank_blocks(&mut self) -> Result<(), Obstacle> {
        const DEEPEST_LOOP: usize = 16;
        let mut order = self.reverse_postorder();
        let (mut number, mut predecessors) = (
            vec![0; self.blocks.len()],
            vec![Vec::new(); self.blocks.len()],
        );
        for (position, &block) in order.iter().enumerate() {
            number[block] = position;
            self.successors(block)
                .into_iter()
                .for_each(|next| predecessors[next].push(block));
        }
        // The numbers of the headers of the loops around each block, from the outside in.
        let mut nests = vec![Vec::new(); self.blocks.len()];
        for &header in &order {
            let is_inside = |block: &&usize| number[**block] >= number[header];
            let mut pending: Vec<_> = predecessors[header].iter().filter(is_inside).collect();
            while let Some(&block) = pending.pop() {
                if nests[block].len() > DEEPEST_LOOP {
                    return Err(Obstacle::TooLarge);
                } else if nests[block].last() != Some(&number[header]) {
                    nests[block].push(number[header]);
                    pending.extend(predecessors[block].iter().filter(is_inside));
                }
            }
        }
        let by_number = order.clone();
        let exit = self.exit();
        order.sort_by_cached_key(|&block| {
            (
                block == exit,
                [&nests[block][..], &[number[block]]].concat(),
            )
        });
        for (rank, &block) in order.iter().enumerate() {
            self.blocks[block].rank = rank as u32;
            nests[block]
                .iter()
                .for_each(|&header| self.blocks[by_number[header]].last_rank = rank as u32);
        }
        Ok(())
    }

    fn classify_variables(&mut self) {
        let count = self.body.variables.len();
        let (mut home, mut writes) = (vec![None; count], vec![0u32; count]);
        (self.carried, self.is_literal) = (vec![None; count], vec![false; count]);
        for (index, block) in self.blocks.iter().enumerate() {
            for Step {
                instruction, form, ..
            } in &self.steps[block.steps.clone()]
            {
                let is_written = |term: &&crate::syntax::Term| {
                    term.operand == 0
                        && !matches!(form, Form::Jump)
                        && (term.bracket != Bracket::Address
                            || instruction.opcode.contains(".param"))
                };
                let read = instruction
                    .terms
                    .iter()
                    .filter(|term| !is_written(term))
                    .chain(instruction.guard);
                let written = instruction.terms.iter().filter(is_written);
                for (term, is_write) in read
                    .map(|term| (term, false))
                    .chain(written.map(|term| (term, true)))
                {
                    let Some(variable) = term.variable().map(VariableId::index) else {
                        continue;
                    };
                    let starts_here = is_write && instruction.guard.is_none();
                    if home[variable].is_none() && starts_here {
                        home[variable] = Some(index);
                    }
                    let is_local = home[variable] == Some(index) && (starts_here || !is_write);
                    if !is_local && self.carried[variable].is_none() {
                        self.carried[variable] = Some(self.carried_count as u32);
                        self.carried_count += 1;
                    }
                    if is_write {
                        writes[variable] += 1;
                        let moves_literal = matches!((form, instruction.terms), (Form::Move, [_, source]) if !matches!(source.atom, Atom::Variable(_) | Atom::Name));
                        self.is_literal[variable] = moves_literal && writes[variable] == 1;
                    }
                }
            }
        }
    }
}
