//! Runs one work-item symbolically. Loops unroll as they run, calls are followed, and where a
//! branch is not decided both sides run and meet again in selects.

use std::collections::BTreeMap;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::Obstacle;
use super::affine::Affine;
use super::graph::Graph;
use super::node::{Id, Object};
use super::opcode::Form;
use super::routine::Routine;
use super::state::{Detour, State};
use super::stores::Stores;
use crate::limits;
use crate::rewrite::writer::Setting;
use crate::syntax::{Space, Term, VariableId};

/// The most source instructions that one work-item may run, and the most nodes in a graph.
/// Both are far past what would fit the instruction cache, so they only cut short a lost cause.
const MAX_STEPS: usize = 100_000;
const MAX_NODES: usize = 150_000;

/// What does not change between the graphs that are tried for one kernel.
pub(super) struct Source<'a> {
    pub setting: &'a Setting<'a>,
    pub kernel: usize,
    routines: FxHashMap<usize, Rc<Routine<'a>>>,
    /// The contents of the module's constant tables, as far as they were asked for.
    pub tables: FxHashMap<usize, Option<Vec<u8>>>,
}

impl<'a> Source<'a> {
    pub fn new(setting: &'a Setting<'a>, kernel: usize) -> Self {
        Self {
            setting,
            kernel,
            routines: FxHashMap::default(),
            tables: FxHashMap::default(),
        }
    }

    fn routine(&mut self, function: usize) -> Result<Rc<Routine<'a>>, Obstacle> {
        if !self.routines.contains_key(&function) {
            let program = self.setting.program;
            self.routines.insert(
                function,
                Rc::new(Routine::new(program.body(function), program.module.source)?),
            );
        }
        Ok(Rc::clone(&self.routines[&function]))
    }
}

pub(super) struct Walker<'w, 'a, 'g> {
    pub source: &'w mut Source<'a>,
    pub graph: &'w mut Graph<'g>,
    pub stores: &'w mut Stores,
    /// The work-item's global id, less the range's offset.
    pub id: [Affine; 3],
    steps: usize,
    /// The instructions run on all paths together.
    work: f32,
    detour: Option<Detour>,
}

/// What a work-item's branches mean for its cost.
pub(super) struct Branches {
    /// The share of its instructions that plain code is expected to run.
    pub share_run: f32,
    /// The least share that some data could make it run.
    pub least_share: f32,
    /// Its heaviest detour's condition.
    pub detour: Option<Id>,
}

/// One call of a function.
pub(super) struct Activation<'a> {
    pub function: usize,
    pub routine: Rc<Routine<'a>>,
    /// How many calls it is inside.
    pub depth: u32,
    /// The registers that do not leave their block.
    scratch: Vec<Option<Id>>,
    /// The call parameters that the current block has used, and no other does.
    pub passing: Vec<VariableId>,
}

impl Activation<'_> {
    pub fn get(&self, state: &State, variable: VariableId) -> Option<Id> {
        match self.routine.carried[variable.index()] {
            Some(index) => state.registers[index as usize],
            None => self.scratch[variable.index()],
        }
    }

    pub fn set(&mut self, state: &mut State, variable: VariableId, value: Id) {
        match self.routine.carried[variable.index()] {
            Some(index) => state.registers[index as usize] = Some(value),
            None => self.scratch[variable.index()] = Some(value),
        }
    }

    pub fn private(&self, variable: VariableId) -> Object {
        Object::Private {
            activation: self.depth,
            variable: variable.0,
        }
    }

    /// The object of a `.param` that is passed to a call.
    pub fn parameter(&mut self, term: &Term) -> Result<Object, Obstacle> {
        let variable = term
            .variable()
            .filter(|&id| self.routine.body.declaration(id).space == Space::Param);
        let variable = variable.ok_or(Obstacle::Unsupported("a call that passes registers"))?;
        self.passing
            .extend((!self.routine.is_carried(variable)).then_some(variable));
        Ok(self.private(variable))
    }
}

/// The paths that wait to run, by the rank at which they run and their block.
type Pending = BTreeMap<(u32, bool, std::cmp::Reverse<u32>, usize), State>;

impl<'w, 'a, 'g> Walker<'w, 'a, 'g> {
    pub fn run(
        source: &'w mut Source<'a>,
        graph: &'w mut Graph<'g>,
        stores: &'w mut Stores,
        id: [Affine; 3],
    ) -> Result<Branches, Obstacle> {
        let kernel = source.kernel;
        graph.reads = 0;

        let mut walker = Self {
            source,
            graph,
            stores,
            id,
            steps: 0,
            work: 0.0,
            detour: None,
        };
        let mut state = State::default();
        walker.call(kernel, 0, &mut state)?;
        let share = |work: f32| (work / walker.work.max(1.0)).min(1.0);
        Ok(Branches {
            share_run: share(state.work),
            least_share: share(state.least_work),
            detour: walker.detour.map(|detour| detour.condition),
        })
    }

    /// Runs a function whose parameters are in place, and leaves its effects in `caller`.
    pub fn call(
        &mut self,
        function: usize,
        depth: u32,
        caller: &mut State,
    ) -> Result<(), Obstacle> {
        if depth as usize > limits::INLINE_DEPTH {
            return Err(Obstacle::Unsupported("recursion, or calls nested too deep"));
        }
        let routine = self.source.routine(function)?;
        let scratch = vec![None; routine.body.variables.len()];
        self.spend(scratch.len() / 64)?;
        let at = &mut Activation {
            function,
            routine: Rc::clone(&routine),
            depth,
            scratch,
            passing: Vec::new(),
        };
        let entry = State {
            path: caller.path.clone(),
            registers: vec![None; routine.carried_count],
            private: std::mem::take(&mut caller.private),
            stored: std::mem::take(&mut caller.stored),
            work: caller.work,
            least_work: caller.least_work,
        };
        let mut pending = Pending::new();
        self.send(&mut pending, &routine, None, 0, entry)?;
        while let Some(((.., block), mut state)) = pending.pop_first() {
            if pending.is_empty() {
                // Every path that entered is here, however their conditions were written.
                state.path.clone_from(&caller.path);
            }
            if block == routine.exit() {
                (caller.private, caller.stored) = (state.private, state.stored);
                (caller.work, caller.least_work) = (state.work, state.least_work);
                break;
            }
            self.block(at, block, &mut state)?;
            self.leave(at, block, state, &mut pending)?;
        }
        Ok(())
    }

    fn block(
        &mut self,
        at: &mut Activation<'a>,
        block: usize,
        state: &mut State,
    ) -> Result<(), Obstacle> {
        let routine = Rc::clone(&at.routine);
        let steps = &routine.steps[routine.blocks[block].steps.clone()];
        self.spend(steps.len() + 1)?;
        for step in &steps[..steps.len() - usize::from(routine.jump(block).is_some())] {
            if !matches!(step.form, Form::Move) && !step.instruction.opcode.contains(".param") {
                state.work += 1.0;
                state.least_work += 1.0;
                self.work += 1.0;
            }
            let condition = step
                .instruction
                .guard
                .map(|guard| self.value(at, state, guard, 0))
                .transpose()?;
            match condition.map(|condition| (condition, self.graph.as_constant(condition))) {
                None | Some((_, Some(1..))) => self.step(at, state, step)?,
                Some((_, Some(0))) => {}
                Some((condition, None)) => {
                    self.spend(state.size())?;
                    let mut taken = state.fork(self.graph, condition);
                    self.step(at, &mut taken, step)?;
                    self.merge(state, taken)?;
                }
            }
        }
        for variable in std::mem::take(&mut at.passing) {
            state.private.free(at.private(variable));
        }
        Ok(())
    }

    fn leave(
        &mut self,
        at: &Activation<'a>,
        block: usize,
        mut state: State,
        pending: &mut Pending,
    ) -> Result<(), Obstacle> {
        let (routine, from) = (&*at.routine, Some(block));
        let Some(jump) = routine.jump(block).map(|step| &step.instruction) else {
            return self.send(pending, routine, from, block + 1, state);
        };
        let condition = jump
            .guard
            .map(|guard| self.value(at, &state, guard, 0))
            .transpose()?;
        if let Some(condition) = condition {
            match self.graph.as_constant(condition) {
                Some(0) => return self.send(pending, routine, from, block + 1, state),
                Some(_) => {}
                None => {
                    self.graph.ask_to_fold(condition)?;
                    self.spend(state.size())?;
                    let taken = state.fork(self.graph, condition);
                    self.send(
                        pending,
                        routine,
                        from,
                        block + 1,
                        std::mem::replace(&mut state, taken),
                    )?;
                }
            }
        }
        let targets = &routine.blocks[block].targets;
        let (&last, others) = targets
            .split_last()
            .ok_or(Obstacle::Unsupported("an empty jump table"))?;
        match (jump.name(), jump.terms) {
            ("exit", _) if at.depth > 0 => {
                return Err(Obstacle::Unsupported("`exit` inside a function"));
            }
            ("brx", [index, _]) => {
                let index = self.value(at, &state, index, 4)?;
                if let Some(index) = self.graph.as_constant(index) {
                    return self.send(
                        pending,
                        routine,
                        from,
                        *others.get(index as usize).unwrap_or(&last),
                        state,
                    );
                }
                self.graph.ask_to_fold(index)?;
                for (case, &target) in others.iter().enumerate() {
                    let case = self.graph.constant(case as u32, 4);
                    let condition = self.graph.op("setp.eq.u32", &[index, case], 0);
                    self.spend(state.size() + 1)?;
                    let taken = state.fork(self.graph, condition);
                    self.send(pending, routine, from, target, taken)?;
                }
            }
            _ => {}
        }
        self.send(pending, routine, from, last, state)
    }

    fn send(
        &mut self,
        pending: &mut Pending,
        routine: &Routine<'_>,
        from: Option<usize>,
        to: usize,
        state: State,
    ) -> Result<(), Obstacle> {
        let target = &routine.blocks[to];
        let goes_back = from.is_some_and(|from| routine.blocks[from].rank >= target.rank);
        // Of two loops that end together, the inner one goes round first.
        let key = (
            if goes_back {
                target.last_rank
            } else {
                target.rank
            },
            goes_back,
            std::cmp::Reverse(target.rank),
            to,
        );
        match pending.get_mut(&key) {
            Some(waiting) => self.merge(waiting, state),
            None => {
                pending.insert(key, state);
                Ok(())
            }
        }
    }

    fn merge(&mut self, state: &mut State, other: State) -> Result<(), Obstacle> {
        let detours = state
            .merge(self.graph, other)?
            .into_iter()
            .chain(self.detour);
        self.detour = detours.max_by(|a, b| a.work.total_cmp(&b.work));
        Ok(())
    }

    pub fn spend(&mut self, steps: usize) -> Result<(), Obstacle> {
        self.steps += steps;
        if self.steps > MAX_STEPS || self.graph.entries.len() > MAX_NODES {
            Err(Obstacle::TooLarge)
        } else {
            Ok(())
        }
    }
}
