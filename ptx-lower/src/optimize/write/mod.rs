//! Writes the interior's PTX.

use std::collections::BTreeMap;
use std::ops::Range;

use ptx_defines::record::RecordField;
use rustc_hash::FxHashSet;

use super::Interior;
use super::affine::{Affine, Unknown};
use super::node::{Id, Node, Object, Slice};
use crate::emit::{EmitError, Operand, Pack, Texel, Unpack};
use crate::manifest::{Axis, Hidden, Quantity};
use crate::rewrite::writer::{Word, Writer, put};

/// Like `put!`, for lines whose arguments borrow the printer.
macro_rules! emit {
    ($printer:ident, $($format:tt)*) => {{
        let line = format!($($format)*);
        put!($printer.out, "{line}");
    }};
}

mod access;

/// The type and the name's letter for registers of 0, 2, 4 and 8 bytes.
const CLASSES: [(&str, char); 4] = [("pred", 'p'), ("b16", 'h'), ("b32", 'r'), ("b64", 'd')];

fn class(bytes: u32) -> usize {
    bytes.checked_ilog2().unwrap_or(0) as usize
}

pub(super) struct Printer<'p, 'a> {
    pub interior: &'p Interior,
    pub out: &'p mut Writer<'a>,
    /// The number of each node's register, or of its first result's.
    numbers: Vec<u32>,
    counts: [u32; 4],
    /// The 64-bit register of each unknown that has been used.
    unknowns: BTreeMap<Unknown, String>,
}

impl<'p, 'a> Printer<'p, 'a> {
    pub fn write(interior: &'p Interior, out: &'p mut Writer<'a>) -> Result<(), EmitError> {
        let before = std::mem::take(&mut out.text);
        let numbers = vec![0; interior.entries.len()];
        let mut printer = Self {
            interior,
            out,
            numbers,
            counts: [0; 4],
            unknowns: BTreeMap::new(),
        };
        let prefix = &printer.out.setting.prefix;
        // These come first, since the stretch that a thread may skip must not hold them.
        for &id in &interior.schedule.order {
            if let Node::Linear(value) = &interior.entries[id.index()].node {
                value
                    .terms
                    .iter()
                    .for_each(|&(unknown, _)| printer.load_unknown(unknown));
            }
        }
        for (position, &id) in interior.schedule.order.iter().enumerate() {
            match &interior.schedule.detour {
                Some((wanted, stretch)) if stretch.start == position => emit!(
                    printer,
                    "@!{} bra {prefix}skipped;",
                    printer.register(*wanted)
                ),
                Some((_, stretch)) if stretch.end == position => printer.rejoin(stretch.clone()),
                _ => {}
            }
            printer.node(id)?;
        }

        let Self { out, counts, .. } = printer;
        let statements = std::mem::replace(&mut out.text, before);
        for ((name, letter), count) in CLASSES
            .into_iter()
            .zip(counts)
            .filter(|&(_, count)| count > 0)
        {
            put!(out, ".reg .{name} %{prefix}{letter}<{count}>;");
        }
        out.append(statements);
        put!(out, "ret;");
        Ok(())
    }

    /// Ends the stretch that a thread may skip, and gives a value to what is read after it.
    fn rejoin(&mut self, stretch: Range<usize>) {
        let (order, prefix) = (&self.interior.schedule.order, &self.out.setting.prefix);
        let inputs = |id: &Id| self.interior.entries[id.index()].node.inputs();
        let read_later: FxHashSet<_> = order[stretch.end..].iter().flat_map(inputs).collect();
        emit!(self, "bra {prefix}rejoin;\n{prefix}skipped:");
        for &id in order[stretch].iter().filter(|id| read_later.contains(id)) {
            self.clear(&self.register(id), self.bytes(id));
        }
        emit!(self, "{prefix}rejoin:");
    }

    /// ptxas miscompiles code that reads an unset register, even where the value cannot matter.
    fn clear(&mut self, register: &str, bytes: u32) {
        emit!(self, "mov.{} {register}, 0;", CLASSES[class(bytes)].0);
    }

    fn bytes(&self, id: Id) -> u32 {
        self.interior.entries[id.index()].bytes
    }

    fn name(&self, bytes: u32, number: u32) -> String {
        format!(
            "%{}{}{number}",
            self.out.setting.prefix,
            CLASSES[class(bytes)].1
        )
    }

    fn fresh(&mut self, bytes: u32) -> String {
        self.counts[class(bytes)] += 1;
        self.name(bytes, self.counts[class(bytes)] - 1)
    }

    fn register(&self, id: Id) -> String {
        self.name(self.bytes(id), self.numbers[id.index()])
    }

    fn word(&self, id: Id) -> Word {
        match self.interior.entries[id.index()].node {
            Node::Const(bits) => Word::Immediate(bits),
            _ => Word::Register(self.register(id)),
        }
    }

    /// The register of each of a node's results that is live.
    fn results(&self, id: Id, count: u32) -> Vec<Option<String>> {
        let is_live =
            |index: u32| self.interior.schedule.live_results[id.index()] >> index & 1 == 1;
        (0..count)
            .map(|index| {
                is_live(index).then(|| self.name(self.bytes(id), self.numbers[id.index()] + index))
            })
            .collect()
    }

    fn node(&mut self, id: Id) -> Result<(), EmitError> {
        let (node, bytes) = (&self.interior.entries[id.index()].node, self.bytes(id));
        if let &Node::Result(of, index) = node {
            self.numbers[id.index()] = self.numbers[of.index()] + index;
            return Ok(());
        }
        self.numbers[id.index()] = self.counts[class(bytes)];
        self.counts[class(bytes)] += node.results().unwrap_or(1);
        let (setting, to, of) = (self.out.setting, self.register(id), CLASSES[class(bytes)].0);
        match node {
            Node::Const(bits) => emit!(self, "mov.{of} {to}, {bits:#x};"),
            Node::Linear(value) => self.linear(&to, value, bytes),
            &Node::Argument(index, slice) => self.argument(&to, index, slice),
            &Node::Field(argument, field) => {
                let hidden = self.out.register(Hidden::Record { argument, field });
                emit!(self, "mov.{of} {to}, {hidden};");
            }
            &Node::Address(Object::Variable(index)) => {
                emit!(
                    self,
                    "mov.u64 {to}, {};",
                    setting
                        .prefix
                        .symbol(setting.program.module.variables[index].declaration.name)
                );
            }
            Node::Address(_) | Node::Result(..) => {
                unreachable!("the schedule has no private addresses")
            }
            &Node::Offset(base, offset) => emit!(
                self,
                "add.s64 {to}, {}, {:#x};",
                self.register(base),
                offset.cast_unsigned()
            ),
            &Node::Part(value, slice) => self.part(&to, value, slice, bytes),
            &Node::Join([low, high]) => emit!(
                self,
                "mov.{of} {to}, {{{}, {}}};",
                self.register(low),
                self.register(high)
            ),
            &Node::Hidden(value) => {
                let (zero, wide) = (self.out.register(Hidden::Zero), self.fresh(bytes));
                emit!(
                    self,
                    "cvt.u{}.u32 {wide}, {zero}; xor.{of} {to}, {wide}, {};",
                    8 * bytes,
                    self.register(value)
                );
            }
            Node::Op(opcode, inputs) => {
                // The table of `lop3` cannot be a register. The assembler folds other constants itself.
                let operand = |&input: &Id| {
                    if opcode.starts_with("lop3") {
                        self.word(input).to_string()
                    } else {
                        self.register(input)
                    }
                };
                let operands: Vec<_> = inputs.iter().map(operand).collect();
                emit!(self, "{opcode} {to}, {};", operands.join(", "));
            }
            &Node::Unpack {
                format,
                of,
                texel,
                channel,
                ref words,
            } => {
                let words: Vec<_> = words.iter().map(|&word| self.word(word)).collect();
                let words: Vec<_> = words.iter().map(Word::operand).collect();
                let channels = std::array::from_fn(|index| {
                    (index == channel).then_some(Operand::Register(&to))
                });
                self.out.code(&setting.emitter.lower(Unpack {
                    format,
                    words: &words,
                    index: texel,
                    into: Texel { of, channels },
                })?);
            }
            &Node::Pack {
                format,
                of,
                ref channels,
            } => {
                let channels: Vec<_> = channels.iter().map(|&channel| self.word(channel)).collect();
                let words: Vec<_> = self
                    .results(id, node.results().unwrap_or(0))
                    .into_iter()
                    .flatten()
                    .collect();
                let into: Vec<_> = words.iter().map(String::as_str).collect();
                let from = Texel::new(of, channels.iter().map(Word::operand));
                self.out.code(&setting.emitter.lower(Pack {
                    format,
                    from,
                    into: &into,
                })?);
            }
            Node::Memory(access) => self.memory(id, access),
            Node::Image(op) => self.image(id, op, node.results().unwrap_or(0))?,
        }
        Ok(())
    }

    fn argument(
        &mut self,
        to: &str,
        index: usize,
        Slice {
            offset,
            bytes,
            signed,
        }: Slice,
    ) {
        let name =
            self.out.setting.program.module.functions[self.interior.kernel].parameters[index].name;
        emit!(
            self,
            "ld.param.{}{} {to}, [{name}+{offset}];",
            if signed { 's' } else { 'u' },
            8 * bytes
        );
    }

    fn part(
        &mut self,
        to: &str,
        value: Id,
        Slice {
            offset,
            bytes,
            signed,
        }: Slice,
        width: u32,
    ) {
        let (mut from, held) = (self.register(value), self.bytes(value));
        if offset > 0 {
            let shifted = self.fresh(held);
            emit!(self, "shr.u{} {shifted}, {from}, {};", 8 * held, 8 * offset);
            from = shifted;
        }
        let sign = if signed { 's' } else { 'u' };
        emit!(
            self,
            "cvt.{sign}{}.{sign}{} {to}, {from};",
            8 * width,
            8 * bytes
        );
    }

    fn linear(&mut self, to: &str, value: &Affine, bytes: u32) {
        let (bits, mask) = (8 * bytes, u64::MAX >> (64 - 8 * bytes));
        emit!(
            self,
            "mov.b{bits} {to}, {:#x};",
            value.constant as u64 & mask
        );
        for &(unknown, factor) in &value.terms {
            let (cut, whole) = (self.fresh(bytes), &self.unknowns[&unknown]);
            emit!(
                self,
                "cvt.u{bits}.u64 {cut}, {whole}; mad.lo.u{bits} {to}, {cut}, {:#x}, {to};",
                factor as u64 & mask
            );
        }
    }

    fn load_unknown(&mut self, unknown: Unknown) {
        if self.unknowns.contains_key(&unknown) {
            return;
        }
        let (to, prefix) = (self.fresh(8), &self.out.setting.prefix);
        let (bits, from) = match unknown {
            Unknown::Column => (32, format!("%{prefix}column")),
            Unknown::Band => (32, format!("%{prefix}band")),
            Unknown::Phase => (32, format!("%{prefix}phase")),
            Unknown::Plane => (32, format!("%{prefix}plane")),
            Unknown::Host(Quantity::Int { argument, offset }) => {
                self.argument(
                    &to,
                    argument,
                    Slice {
                        offset: offset as u32,
                        bytes: 4,
                        signed: true,
                    },
                );
                (64, to.clone())
            }
            Unknown::Host(Quantity::ImageSize { argument, axis }) => {
                let field = if axis == Axis::X {
                    RecordField::Width
                } else {
                    RecordField::Height
                };
                (32, self.out.register(Hidden::Record { argument, field }))
            }
            Unknown::Host(Quantity::GlobalSize { axis }) => {
                (64, self.out.register(Hidden::GlobalSize { axis }))
            }
            Unknown::Host(Quantity::GlobalOffset { axis }) => {
                (64, self.out.register(Hidden::GlobalOffset { axis }))
            }
        };
        emit!(self, "cvt.u64.u{bits} {to}, {from};");
        self.unknowns.insert(unknown, to);
    }
}
