//! Follows kernel arguments and small constants through copies, to the calls that use them.
//!
//! The analysis ignores control flow: a register is known only if all its definitions agree.
//! What it loses, such as a handle that passes through memory, is simply lowered generically.

use std::collections::BTreeSet;

use ptx_sampler::{Sampler, SamplerError, SpirSampler};

use super::access::Access;
use super::builtin::Builtin;
use super::frames::{Frame, Frames, Slot};
use super::program::{Callee, Program};
use crate::syntax::{Atom, Bracket, Instruction, Space, Term, type_bytes};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Known {
    /// No definition has been seen.
    Unset,
    /// The kernel argument with this index.
    Argument(u32),
    Constant(u32),
    Varying,
}

/// A register, or a 32- or 64-bit view of a slot's word.
type Node = u32;

#[derive(Clone, Copy)]
struct Edge {
    from: Node,
    to: Node,
    /// Whether the value is a SPIR sampler that is converted on the way.
    translates: bool,
}

#[derive(Debug)]
pub(crate) struct Trace {
    values: Vec<Known>,
    /// The node of each frame's first variable.
    first_nodes: Vec<Node>,
    /// The arguments that go somewhere that the analysis does not follow.
    pub escaped: BTreeSet<usize>,
}

/// The packed word for a sampler constant of clang's.
pub(crate) fn translate_sampler(spir: u32) -> Result<Sampler, SamplerError> {
    SpirSampler::from_bits(spir).map(Sampler::from)
}

fn word_node(word: u32, bytes: u32) -> Node {
    2 * word + u32::from(bytes == 8)
}

impl Trace {
    pub fn of(program: &Program<'_>, frames: &Frames) -> Self {
        let mut count = word_node(frames.words + 1, 4);
        let mut first_nodes = Vec::new();
        for frame in &frames.list {
            first_nodes.push(count);
            count += program.body(frame.function).variables.len() as u32;
        }
        let trace = Self {
            values: vec![Known::Unset; count as usize],
            first_nodes,
            escaped: BTreeSet::new(),
        };
        let mut graph = Graph {
            program,
            frames,
            trace,
            edges: Vec::new(),
            is_lost: vec![false; count as usize],
            is_clobbered: vec![false; count as usize],
        };
        for frame in 0..frames.list.len() {
            graph.add_frame(frame);
        }
        graph.solve()
    }

    /// What is known of a call's argument, taken as one value of 4 or 8 bytes.
    pub fn value(&self, frames: &Frames, frame: usize, term: &Term) -> Known {
        match (frames.list[frame].slot(term), term.atom) {
            (Some(slot), _) => self.values[word_node(slot.first_word, slot.bytes) as usize],
            (None, Atom::Variable(id)) => self.values[(self.first_nodes[frame] + id.0) as usize],
            (None, atom) => constant(atom, 8),
        }
    }

    pub fn word(&self, word: u32) -> Known {
        self.values[word_node(word, 4) as usize]
    }
}

fn constant(atom: Atom, bytes: u32) -> Known {
    atom.bits(bytes)
        .and_then(|bits| bits.try_into().ok())
        .map_or(Known::Varying, Known::Constant)
}

struct Graph<'a> {
    program: &'a Program<'a>,
    frames: &'a Frames,
    trace: Trace,
    edges: Vec<Edge>,
    /// For each node, whether it goes somewhere that is not followed.
    is_lost: Vec<bool>,
    /// For each variable's node, whether it has been set to anything.
    is_clobbered: Vec<bool>,
}

impl Graph<'_> {
    fn add_frame(&mut self, frame: usize) {
        let (program, plan) = (self.program, &self.frames.list[frame]);
        let (header, body) = (
            &program.module.functions[plan.function],
            program.body(plan.function),
        );
        for variable in 0..body.variables.len() {
            let declaration = &body.declarations[body.variables[variable] as usize];
            let node = self.trace.first_nodes[frame] + variable as u32;
            let is_formal = variable < header.parameters.len();
            let is_scalar = declaration.space == Space::Register
                && type_bytes(declaration.element) == Some(declaration.bytes);
            if is_formal && header.is_kernel {
                self.join(node, Known::Argument(variable as u32));
            } else if is_formal || !is_scalar {
                self.join(node, Known::Varying);
            }
        }
        for (statement, instruction) in body.instructions() {
            let followed = match instruction.name() {
                _ if instruction.computed => None,
                "call" => self.call(frame, statement, &instruction),
                "ld" => self.load(frame, &instruction),
                "st" => self.store(frame, &instruction),
                _ => self.copy(frame, &instruction),
            };
            if followed.is_none() {
                self.opaque(frame, &instruction);
            }
        }
    }

    fn node(&self, frame: usize, term: &Term) -> Option<Node> {
        Some(self.trace.first_nodes[frame] + term.variable()?.0)
    }

    fn join(&mut self, node: Node, value: Known) -> bool {
        let old = self.trace.values[node as usize];
        let new = match (old, value) {
            (Known::Unset, other) | (other, Known::Unset) => other,
            _ if old == value => old,
            _ => Known::Varying,
        };
        if new == Known::Varying {
            for lost in [old, value] {
                if let Known::Argument(argument) = lost {
                    self.trace.escaped.insert(argument as usize);
                }
            }
        }
        self.trace.values[node as usize] = new;
        new != old
    }

    fn flow(&mut self, frame: usize, source: &Term, to: Node, bytes: u32) {
        let body = self.program.body(self.frames.list[frame].function);
        match (
            self.node(frame, source),
            source.variable().map(|id| body.declaration(id).space),
        ) {
            (Some(from), Some(Space::Register)) => self.edges.push(Edge {
                from,
                to,
                translates: false,
            }),
            _ => {
                self.use_opaquely(frame, source);
                self.join(to, constant(source.atom, bytes));
            }
        }
    }

    /// A term's node and those of its slot. A slot can be large, so a variable that is `seen`
    /// again has none.
    fn nodes(
        frame: &Frame,
        term: &Term,
        node: Option<Node>,
        seen: &mut [bool],
    ) -> impl Iterator<Item = Node> + use<> {
        let node = node.filter(|&node| !std::mem::replace(&mut seen[node as usize], true));
        let words = node.and(frame.slot(term)).map_or(0..0, Slot::words);
        (word_node(words.start, 4)..word_node(words.end, 4)).chain(node)
    }

    fn use_opaquely(&mut self, frame: usize, term: &Term) {
        let (plan, node) = (&self.frames.list[frame], self.node(frame, term));
        for node in Self::nodes(plan, term, node, &mut self.is_lost) {
            self.is_lost[node as usize] = true;
        }
    }

    fn clobber(&mut self, frame: usize, term: &Term) {
        let (plan, node) = (&self.frames.list[frame], self.node(frame, term));
        for node in Self::nodes(plan, term, node, &mut self.is_clobbered) {
            self.join(node, Known::Varying);
        }
    }

    fn opaque(&mut self, frame: usize, instruction: &Instruction<'_>) {
        for term in instruction.terms {
            if term.operand == 0
                && (term.bracket != Bracket::Address || instruction.space() == Some(Space::Param))
            {
                self.clobber(frame, term);
            } else {
                self.use_opaquely(frame, term);
            }
        }
    }

    fn copy(&mut self, frame: usize, instruction: &Instruction<'_>) -> Option<()> {
        let sources = match (
            instruction.name(),
            instruction.opcode,
            instruction.terms.len(),
        ) {
            ("mov", _, 2)
            | (_, "cvt.u32.u64" | "cvt.u64.u32" | "cvta.to.global.u64" | "cvta.global.u64", 2) => {
                1..2
            }
            ("selp", _, 4) => 1..3,
            _ => return None,
        };
        let bytes = type_bytes(instruction.element()).filter(|bytes| matches!(bytes, 4 | 8))?;
        let to = self.node(frame, &instruction.terms[0])?;
        instruction.terms[sources]
            .iter()
            .for_each(|source| self.flow(frame, source, to, bytes));
        Some(())
    }

    /// The slot that a `ld.param` or `st.param` touches, if each of its values is one aligned element.
    fn access<'i>(
        &self,
        frame: usize,
        instruction: &Instruction<'i>,
    ) -> Option<(Slot, Access<'i>)> {
        let plan = &self.frames.list[frame];
        let slot = plan.slot(Access::base(instruction)?)?;
        let access = Access::of(self.program.body(plan.function), instruction, slot.bytes)?;
        (access.lanes == 1 && access.offset % access.bytes == 0).then_some((slot, access))
    }

    fn load(&mut self, frame: usize, instruction: &Instruction<'_>) -> Option<()> {
        let zero_extends =
            !instruction.element().starts_with('s') || instruction.element() == "s64";
        if let Some((slot, access @ Access { bytes: 4 | 8, .. })) =
            self.access(frame, instruction).filter(|_| zero_extends)
        {
            for (index, target) in access.values.iter().enumerate() {
                let from = word_node(slot.first_word + access.word(index), access.bytes);
                self.edges.extend(self.node(frame, target).map(|to| Edge {
                    from,
                    to,
                    translates: false,
                }));
            }
            return Some(());
        }
        let (base, 0) = instruction.address(1)? else {
            return None;
        };
        let header = &self.program.module.functions[self.frames.list[frame].function];
        let formal = header
            .parameters
            .get(base.variable()?.index())
            .filter(|_| header.is_kernel)?;
        let [target] = instruction.operand(0) else {
            return None;
        };
        let is_whole = formal.bytes >= 4 && type_bytes(instruction.element()) == Some(formal.bytes);
        let edge = Edge {
            from: self.node(frame, base)?,
            to: self.node(frame, target)?,
            translates: false,
        };
        (is_whole && zero_extends).then(|| self.edges.push(edge))
    }

    fn store(&mut self, frame: usize, instruction: &Instruction<'_>) -> Option<()> {
        let (slot, access) = self.access(frame, instruction)?;
        for (index, source) in access.values.iter().enumerate() {
            let (word, bytes) = (slot.first_word + access.word(index), access.bytes);
            if bytes == 8 {
                self.flow(frame, source, word_node(word, 8), 8);
                self.flow(frame, source, word_node(word, 4), 8);
                self.join(word_node(word + 1, 4), Known::Varying);
                continue;
            }
            if bytes == 4 {
                self.flow(frame, source, word_node(word, 4), 4);
            } else {
                self.use_opaquely(frame, source);
                self.join(word_node(word, 4), Known::Varying);
            }
            // The 64-bit views that overlap this word. One that starts a word earlier is aligned
            // only if this is an odd word of its slot.
            self.join(word_node(word - access.word(index) % 2, 8), Known::Varying);
        }
        Some(())
    }

    fn call(
        &mut self,
        frame: usize,
        statement: usize,
        instruction: &Instruction<'_>,
    ) -> Option<()> {
        let plan = &self.frames.list[frame];
        if plan.inlined.contains_key(&statement) {
            return Some(());
        }
        let Callee::Builtin(builtin) = self.program.callee(plan.function, statement)? else {
            return None;
        };
        let call = self.program.call(plan.function, statement);
        let slots = call
            .results
            .first()
            .and_then(|result| plan.slot(result))
            .zip(call.arguments.first());
        if let (Builtin::SamplerInitializer, Some((result, spir))) = (builtin, slots)
            && let Some(spir) = plan.slot(spir)
        {
            let from = word_node(spir.first_word, 4);
            let views = [4, 8].map(|bytes| word_node(result.first_word, bytes));
            self.edges.extend(views.map(|to| Edge {
                from,
                to,
                translates: true,
            }));
            self.join(word_node(result.first_word + 1, 4), Known::Varying);
        } else {
            instruction.terms[..call.results.len()]
                .iter()
                .for_each(|result| self.clobber(frame, result));
        }
        Some(())
    }

    /// A node changes at most twice, so this is linear in the edges, after sorting them.
    fn solve(mut self) -> Trace {
        let mut edges = std::mem::take(&mut self.edges);
        edges.sort_unstable_by_key(|edge| edge.from);
        let mut pending: Vec<Node> = edges.iter().map(|edge| edge.from).collect();
        pending.dedup();
        while let Some(node) = pending.pop() {
            let start = edges.partition_point(|edge| edge.from < node);
            for edge in edges[start..].iter().take_while(|edge| edge.from == node) {
                let value = match self.trace.values[node as usize] {
                    Known::Constant(spir) if edge.translates => translate_sampler(spir)
                        .map_or(Known::Varying, |sampler| Known::Constant(sampler.bits())),
                    Known::Argument(_) if edge.translates => Known::Varying,
                    value => value,
                };
                if self.join(edge.to, value) {
                    pending.push(edge.to);
                }
            }
        }
        for (value, is_lost) in self.trace.values.iter().zip(self.is_lost) {
            if let (&Known::Argument(argument), true) = (value, is_lost) {
                self.trace.escaped.insert(argument as usize);
            }
        }
        self.trace
    }
}
