//! Loads and stores: of arguments, private variables, constant tables and buffers.

use super::Obstacle;
use super::graph::Sources;
use super::node::{Access, Id, Ids, Node, Object, Slice};
use super::state::State;
use super::step::{ODD_OPERAND, register};
use super::walk::{Activation, Walker};
use crate::syntax::{Atom, Instruction, Space, Term, type_bytes};

/// The parts of a `ld` or `st`.
struct Transfer<'a> {
    base: Id,
    offset: i64,
    /// The object that `base` is the address of.
    object: Option<Object>,
    /// Or the private array that it points into, and the bytes by which it does.
    indexed: Option<(Object, Id)>,
    space: Option<Space>,
    is_read_only: bool,
    element: &'a str,
    bytes: u32,
    terms: &'a [Term],
}

impl Transfer<'_> {
    fn slice(&self, index: usize) -> Result<Slice, Obstacle> {
        let offset = u32::try_from(self.offset)
            .ok()
            .filter(|&offset| offset < 1 << 30)
            .ok_or(ODD_OPERAND)?;
        Ok(self.element_at(offset + index as u32 * self.bytes))
    }

    fn element_at(&self, offset: u32) -> Slice {
        Slice {
            offset,
            bytes: self.bytes,
            signed: self.element.starts_with('s'),
        }
    }
}

impl<'a> Walker<'_, 'a, '_> {
    fn transfer<'i>(
        &mut self,
        at: &Activation<'_>,
        state: &State,
        instruction: &Instruction<'i>,
        address: u32,
    ) -> Result<Transfer<'i>, Obstacle> {
        let element = instruction.element();
        let is_plain = |modifier: &str| {
            modifier == element
                || matches!(modifier, "nc" | "v2" | "v4")
                || Space::named(modifier).is_some()
        };
        if !instruction.modifiers().all(is_plain) {
            return Err(Obstacle::Instruction(instruction.opcode.to_owned()));
        }
        let (base, constant) = instruction.address(address).ok_or(ODD_OPERAND)?;
        let pointer = self.value(at, state, base, 8)?;
        let bytes = type_bytes(element)
            .filter(|bytes| matches!(bytes, 1..=8) && self.graph[pointer].bytes == 8);
        let terms =
            Some(instruction.operand(1 - address)).filter(|terms| matches!(terms.len(), 1 | 2 | 4));
        let (base, offset) = self.graph.split_address(pointer);
        let object = if let Node::Address(object) = self.graph[base].node {
            Some(object)
        } else {
            None
        };
        let space = instruction.space();
        let indexed = match &self.graph[base].node {
            Node::Op(opcode, inputs) if &**opcode == "add.s64" => {
                match self.graph[inputs[0]].node {
                    Node::Address(array @ Object::Private { .. }) => Some((array, inputs[1])),
                    _ => None,
                }
            }
            _ => None,
        };
        if indexed.is_some()
            || object.is_none() && matches!(space, Some(Space::Local | Space::Param))
        {
            self.graph.ask_to_fold(base)?;
            indexed
                .filter(|_| instruction.name() == "ld")
                .ok_or(Obstacle::PrivateArray)?;
        }
        Ok(Transfer {
            base,
            offset: offset.wrapping_add(constant),
            object,
            indexed,
            space,
            is_read_only: space == Some(Space::Const) || instruction.opcode.contains(".nc"),
            element,
            bytes: bytes.ok_or(ODD_OPERAND)?,
            terms: terms.ok_or(ODD_OPERAND)?,
        })
    }

    pub fn load(
        &mut self,
        at: &mut Activation<'a>,
        state: &mut State,
        instruction: &Instruction<'_>,
    ) -> Result<(), Obstacle> {
        let transfer = self.transfer(at, state, instruction, 1)?;
        let mut from_buffer = None;
        for (index, term) in transfer
            .terms
            .iter()
            .enumerate()
            .filter(|(_, term)| term.atom != Atom::Sink)
        {
            let target @ (_, width) = register(at, term)?;
            if width < transfer.bytes {
                return Err(ODD_OPERAND);
            }
            let value = match transfer.object {
                Some(Object::Parameter(argument)) => {
                    self.graph.argument(argument, transfer.slice(index)?, width)
                }
                Some(object @ Object::Private { .. }) => {
                    state
                        .private
                        .load(self.graph, object, transfer.slice(index)?, width)
                }
                Some(Object::Variable(table))
                    if let Some(value) = self.table_entry(table, transfer.slice(index)?, width) =>
                {
                    value
                }
                None if let Some(array) = transfer.indexed => {
                    let offset = transfer
                        .offset
                        .wrapping_add(index as i64 * i64::from(transfer.bytes));
                    let element = (offset, transfer.element_at(0));
                    state
                        .private
                        .load_indexed(self.graph, array, element, width)
                        .ok_or(Obstacle::PrivateArray)?
                }
                _ => {
                    let load = from_buffer
                        .map_or_else(|| self.load_buffer(state, &transfer, width), Ok)?;
                    from_buffer = Some(load);
                    self.graph.result(load, index as u32)
                }
            };
            self.assign(at, state, target, value)?;
        }
        Ok(())
    }

    pub fn store(
        &mut self,
        at: &mut Activation<'a>,
        state: &mut State,
        instruction: &Instruction<'_>,
    ) -> Result<(), Obstacle> {
        let transfer = self.transfer(at, state, instruction, 0)?;
        let mut values = Ids::new();
        for term in transfer.terms {
            let value = self.value(at, state, term, transfer.bytes.max(2))?;
            values.push(
                Some(value)
                    .filter(|&value| self.graph[value].bytes >= transfer.bytes)
                    .ok_or(ODD_OPERAND)?,
            );
        }
        match transfer.object {
            Some(Object::Parameter(_)) => return Err(ODD_OPERAND),
            Some(object @ Object::Private { .. }) => {
                for (index, value) in values.into_iter().enumerate() {
                    state.private.store(
                        self.graph,
                        (object, transfer.slice(index)?.offset),
                        transfer.bytes,
                        value,
                    );
                }
            }
            _ => {
                let mnemonic = if transfer.space.is_some() {
                    "st.global"
                } else {
                    "st"
                };
                let guard = state.guard(self.graph);
                let access = Access {
                    values,
                    guard,
                    ..self.access(&transfer, mnemonic)?
                };
                state.stored.insert(None);
                self.stores.push_buffer(self.graph, access);
            }
        }
        Ok(())
    }

    /// Only OpenCL's tables are folded, since a host can overwrite those of CUDA C++.
    fn table_entry(&mut self, table: usize, slice: Slice, width: u32) -> Option<Id> {
        let program = self.source.setting.program;
        let module = &program.module;
        let declaration = &module.variables[table].declaration;
        let contents = self.source.tables.entry(table).or_insert_with(|| {
            (program.is_opencl && declaration.space == Space::Const)
                .then(|| declaration.contents(module.source))
                .flatten()
        });
        let bytes = contents
            .as_ref()?
            .get(slice.offset as usize..)?
            .get(..slice.bytes as usize)?;
        let bits = self.graph.constant(
            bytes
                .iter()
                .rev()
                .fold(0, |bits, &byte| bits << 8 | u64::from(byte)),
            8,
        );
        Some(self.graph.part(bits, Slice { offset: 0, ..slice }, width))
    }

    fn load_buffer(
        &mut self,
        state: &State,
        transfer: &Transfer<'_>,
        width: u32,
    ) -> Result<Id, Obstacle> {
        // A tile makes all its loads before any store, and a buffer can be any image's memory.
        if !transfer.is_read_only && !state.stored.is_empty() {
            return Err(Obstacle::ReadAfterWrite);
        }
        let mnemonic = match transfer.space {
            Some(Space::Const) if !self.source.setting.const_to_global => "ld.const",
            _ if transfer.is_read_only => "ld.global.nc",
            Some(_) => "ld.global",
            None => "ld",
        };
        let access = self.access(transfer, mnemonic)?;
        self.graph.reads += 1;
        // An address may be invalid on other paths, unless one of them has loaded it already.
        let is_safe = self
            .graph
            .find(Node::Memory(Box::new(access.clone())), width)
            .is_some();
        let guard = if is_safe {
            None
        } else {
            state.guard(self.graph)
        };
        Ok(self
            .graph
            .add(Node::Memory(Box::new(Access { guard, ..access })), width))
    }

    fn access(&self, transfer: &Transfer<'_>, mnemonic: &str) -> Result<Access, Obstacle> {
        let elements = transfer.terms.len() as u32;
        // A buffer's layout is not known, so take it to be dense and in rows.
        let column_bytes = i64::from(transfer.bytes * elements * self.graph.layout.tile.width);
        let varies = self.graph[transfer.base]
            .sources
            .contains(Sources::POSITION);
        Ok(Access {
            mnemonic: mnemonic.into(),
            element: transfer.element.into(),
            elements,
            address: transfer.base,
            offset: i32::try_from(transfer.offset)
                .map_err(|_| ODD_OPERAND)?
                .into(),
            guard: None,
            values: Ids::new(),
            image: None,
            steps: if varies {
                [[column_bytes, 0], [0, 1]]
            } else {
                [[0; 2]; 2]
            },
        })
    }
}
