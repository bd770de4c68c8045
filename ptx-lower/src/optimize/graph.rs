//! The dataflow graph of one tile. Equal nodes are one node, which is how work-items come to
//! share their reads and their arithmetic.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Index;

use bitflags::bitflags;
use rustc_hash::FxHashMap;

use super::affine::{Affine, Unknown, wrap};
use super::bounds::Bounds;
use super::node::{Id, Ids, Node, Slice};
use super::opcode::tests_one_float;
use super::{Layout, Obstacle};
use crate::facts::Facts;
use crate::manifest::Quantity;

/// Integers in this range are taken for sizes. They change too often to be worth assuming, and
/// are too large to bound a loop that could be unrolled.
const SIZES: std::ops::Range<i64> = 64..1 << 17;

bitflags! {
    /// What a value depends on. With none, it is a constant, folded or not.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub(super) struct Sources: u8 {
        const LAUNCH = 1;
        const POSITION = 2;
        const MEMORY = 4;
        /// Float arithmetic on the position, which no assumption can make linear.
        const ROUNDING = 8;
        /// Only for predicates: a test for one float value or for NaN, as math functions have.
        const SPECIAL_CASE = 16;
    }
}

/// Bytes of a value argument: its index, and their offset and number.
pub(super) type Pin = (usize, u32, u32);

#[derive(Debug)]
pub(super) struct Entry {
    pub node: Node,
    /// The width of its register. A predicate has none.
    pub bytes: u32,
    pub sources: Sources,
    /// A bit for each of the graph's `candidates` that it depends on.
    candidates: u64,
}

pub(super) struct Graph<'a> {
    pub facts: &'a Facts,
    pub layout: Layout,
    pub bounds: Bounds<'a>,
    pub entries: Vec<Entry>,
    /// Each use of a value from memory, with how many reads its work-item had made by then.
    pub history: Vec<(u32, Id)>,
    pub reads: u32,
    /// The constant parts of the rows that are read.
    pub rows_read: BTreeSet<i128>,
    /// The bytes of each image that one work-item has to itself, as far as that is known.
    pub footprints: BTreeMap<usize, f32>,
    ids: FxHashMap<(Node, u32), Id>,
    pins: &'a BTreeSet<Pin>,
    /// The argument bytes that could be assumed, but are not yet.
    candidates: Vec<Pin>,
}

impl Index<Id> for Graph<'_> {
    type Output = Entry;

    fn index(&self, id: Id) -> &Entry {
        &self.entries[id.index()]
    }
}

impl<'a> Graph<'a> {
    pub fn new(facts: &'a Facts, layout: Layout, pins: &'a BTreeSet<Pin>) -> Self {
        Self {
            facts,
            layout,
            bounds: Bounds::new(facts, layout),
            entries: Vec::new(),
            history: Vec::new(),
            reads: 0,
            rows_read: BTreeSet::new(),
            footprints: BTreeMap::new(),
            ids: FxHashMap::default(),
            pins,
            candidates: Vec::new(),
        }
    }

    pub fn find(&self, node: Node, bytes: u32) -> Option<Id> {
        self.ids.get(&(node, bytes)).copied()
    }

    pub fn add(&mut self, node: Node, bytes: u32) -> Id {
        let key = (node, bytes);
        let id = self.ids.get(&key).copied().unwrap_or_else(|| {
            let id = self.add_distinct(key.0.clone(), bytes);
            self.ids.insert(key, id);
            id
        });
        if self[id].sources.contains(Sources::MEMORY) {
            self.history.push((self.reads, id));
        }
        id
    }

    /// Adds a node that must not merge with an equal one, such as a store.
    pub fn add_distinct(&mut self, node: Node, bytes: u32) -> Id {
        let (mut sources, mut candidates) = (Sources::empty(), 0);
        for input in node.inputs() {
            sources |= self[input].sources;
            candidates |= self[input].candidates;
        }
        match &node {
            Node::Linear(value) => {
                sources = if value.varies() {
                    Sources::POSITION
                } else {
                    Sources::LAUNCH
                };
                for &(unknown, _) in &value.terms {
                    if let Unknown::Host(Quantity::Int { argument, offset }) = unknown {
                        candidates |= self.candidate((argument, offset as u32, 4));
                    }
                }
            }
            &Node::Argument(index, Slice { offset, bytes, .. }) => {
                sources = Sources::LAUNCH;
                candidates = self.candidate((index, offset, bytes));
            }
            Node::Field(..) | Node::Address(_) | Node::Hidden(_) => sources |= Sources::LAUNCH,
            Node::Memory(_) | Node::Image(_) => sources |= Sources::MEMORY,
            Node::Op(opcode, _) if sources.contains(Sources::POSITION) && opcode.contains(".f") => {
                sources |= Sources::ROUNDING;
            }
            _ => {}
        }
        if bytes != 0 {
            sources.remove(Sources::SPECIAL_CASE);
        } else if !sources.is_empty()
            && matches!(&node, Node::Op(opcode, _) if tests_one_float(opcode))
        {
            sources |= Sources::SPECIAL_CASE;
        }
        self.entries.push(Entry {
            node,
            bytes,
            sources,
            candidates,
        });
        Id(self.entries.len() as u32 - 1)
    }

    pub fn constant(&mut self, value: impl Into<i128>, bytes: u32) -> Id {
        let mask = if bytes == 0 {
            1
        } else {
            u64::MAX >> (64 - 8 * bytes)
        };
        self.add(Node::Const(value.into() as u64 & mask), bytes)
    }

    pub fn as_constant(&self, id: Id) -> Option<u64> {
        match self[id].node {
            Node::Const(bits) => Some(bits),
            _ => None,
        }
    }

    pub fn linear(&mut self, value: Affine, bytes: u32) -> Id {
        let value = value.wrapped(bytes);
        match value.as_constant() {
            Some(constant) => self.constant(constant, bytes),
            None => self.add(Node::Linear(value), bytes),
        }
    }

    /// A form whose low bits are the node's.
    pub fn as_affine(&self, id: Id) -> Option<Affine> {
        match self[id].node {
            Node::Const(bits) if self[id].bytes > 0 => {
                Some(wrap(bits.into(), self[id].bytes).into())
            }
            Node::Linear(ref value) => Some(value.clone()),
            Node::Argument(
                argument,
                Slice {
                    offset,
                    bytes: 4,
                    signed,
                },
            ) if signed || self[id].bytes == 4 => Some(
                Unknown::Host(Quantity::Int {
                    argument,
                    offset: offset as usize,
                })
                .into(),
            ),
            _ => None,
        }
    }

    /// The number that the node holds, as a form that does not wrap in the interior.
    pub fn exact(&mut self, id: Id, signed: bool) -> Option<Affine> {
        let (value, bytes) = (self.as_affine(id)?, self[id].bytes);
        self.bounds.exact(&value, bytes, signed)
    }

    pub fn op(&mut self, opcode: &str, inputs: &[Id], bytes: u32) -> Id {
        self.add(Node::Op(opcode.into(), Ids::from_slice(inputs)), bytes)
    }

    pub fn result(&mut self, of: Id, index: u32) -> Id {
        self.add(Node::Result(of, index), self[of].bytes)
    }

    /// Some bytes of a kernel argument, which are a constant if they are assumed.
    pub fn argument(&mut self, index: usize, slice: Slice, bytes: u32) -> Id {
        let Slice {
            offset,
            bytes: length,
            signed,
        } = slice;
        let mut pins = self.pins.range((index, 0, 0)..=(index, offset, u32::MAX));
        match self.given((index, offset, length)) {
            Some(given) if pins.any(|&(_, start, count)| start + count >= offset + length) => {
                let bits = given
                    .iter()
                    .rev()
                    .fold(0, |bits, &byte| bits << 8 | i128::from(byte));
                self.constant(if signed { wrap(bits, length) } else { bits }, bytes)
            }
            _ => self.add(
                Node::Argument(
                    index,
                    Slice {
                        signed: signed && length < bytes,
                        ..slice
                    },
                ),
                bytes,
            ),
        }
    }

    /// Asks to start again with the arguments behind this value assumed, if that could fold it.
    pub fn ask_to_fold(&self, id: Id) -> Result<(), Obstacle> {
        let Entry {
            sources,
            candidates,
            ..
        } = self[id];
        if candidates == 0 || sources.intersects(Sources::MEMORY | Sources::ROUNDING) {
            return Ok(());
        }
        let pins = self
            .candidates
            .iter()
            .enumerate()
            .filter(|(bit, _)| candidates >> bit & 1 == 1);
        Err(Obstacle::Assume(pins.map(|(_, &pin)| pin).collect()))
    }

    /// The same, if the value depends only on small integers, as a choice between modes does.
    pub fn ask_to_fold_mode(&self, id: Id) -> Result<(), Obstacle> {
        let is_small = |&pin: &Pin| {
            self.given(pin)
                .is_some_and(|bytes| bytes[1..].iter().all(|&byte| byte == 0))
        };
        match self.ask_to_fold(id) {
            Err(Obstacle::Assume(pins)) if pins.iter().all(is_small) => Err(Obstacle::Assume(pins)),
            _ => Ok(()),
        }
    }

    /// Whether the quantity is a size, so that what is true of it now is likely to stay true.
    pub fn is_size(&self, quantity: Quantity) -> bool {
        !matches!(quantity, Quantity::Int { .. })
            || self
                .facts
                .typical(quantity)
                .is_some_and(|value| SIZES.contains(&value))
    }

    fn given(&self, (index, offset, bytes): Pin) -> Option<&'a [u8]> {
        self.facts
            .values
            .get(&index)?
            .get(offset as usize..)?
            .get(..bytes as usize)
    }

    fn candidate(&mut self, pin @ (argument, offset, bytes): Pin) -> u64 {
        let is_size = bytes >= 4
            && self.is_size(Quantity::Int {
                argument,
                offset: offset as usize,
            });
        if self.given(pin).is_none() || self.facts.varying.contains(&argument) || is_size {
            return 0;
        }
        let bit = self
            .candidates
            .iter()
            .position(|&known| known == pin)
            .unwrap_or(self.candidates.len());
        if bit == self.candidates.len() && bit < 64 {
            self.candidates.push(pin);
        }
        1u64.checked_shl(bit as u32).unwrap_or(0)
    }
}
