//! Writes the interior's loads, stores and image operations.

use super::Printer;
use crate::emit::{EmitError, Image, RecordSource, SamplerSource};
use crate::optimize::node::{Access, Id, ImageOp, SamplerOperand, Slice};
use crate::rewrite::builtin::{Builtin, Call};
use crate::rewrite::writer::{Word, put};
use crate::syntax::type_bytes;

impl Printer<'_, '_> {
    /// A register of exactly this width. Left to cut a float's bits itself, a store converts it.
    fn low_bytes(&mut self, value: Id, bytes: u32) -> String {
        if self.bytes(value) == bytes {
            return self.register(value);
        }
        let cut = self.fresh(bytes);
        self.part(&cut, value, Slice::unsigned(0, bytes), bytes);
        cut
    }

    pub(super) fn memory(&mut self, id: Id, access: &Access) {
        let Access {
            mnemonic, element, ..
        } = access;
        let (mut offset, mut mnemonic) = (access.offset, &**mnemonic);
        let registers: Vec<_> = if access.values.is_empty() {
            // Load only the aligned part that is used.
            let live = self.interior.schedule.live_results[id.index()];
            let (first, last) = (live.trailing_zeros(), live.ilog2());
            let count = (first ^ last).checked_ilog2().map_or(1, |bit| 2 << bit);
            let first = first / count * count;
            offset += i64::from(first * type_bytes(element).unwrap_or(0));
            (first..first + count)
                .map(|index| self.name(self.bytes(id), self.numbers[id.index()] + index))
                .collect()
        } else {
            let bytes = type_bytes(element).unwrap_or(0).max(2);
            (access.values.iter())
                .map(|&value| self.low_bytes(value, bytes))
                .collect()
        };
        if access.values.is_empty() && access.guard.is_some() {
            for register in &registers {
                self.clear(register, self.bytes(id));
            }
        }
        if mnemonic == "ld.global" && access.image.is_none() && !self.interior.writes_buffers {
            mnemonic = "ld.global.nc";
        }
        if let Some(image) = access.image {
            self.out
                .paths
                .entry(image)
                .or_default()
                .insert("vector loads and stores in the interior");
        }
        let (vector, list) = match &registers[..] {
            [one] => (String::new(), one.clone()),
            many => (
                format!(".v{}", many.len()),
                format!("{{{}}}", many.join(", ")),
            ),
        };
        let guard = access
            .guard
            .map(|guard| format!("@{} ", self.register(guard)))
            .unwrap_or_default();
        let address = format!("[{}+{offset}]", self.register(access.address));
        let (first, second) = if access.values.is_empty() {
            (list, address)
        } else {
            (address, list)
        };
        emit!(
            self,
            "{guard}{mnemonic}{vector}.{element} {first}, {second};"
        );
    }

    pub(super) fn image(&mut self, id: Id, op: &ImageOp, results: u32) -> Result<(), EmitError> {
        let words: Vec<Vec<_>> = op
            .arguments
            .iter()
            .map(|words| words.iter().map(|&word| self.word(word)).collect())
            .collect();
        let words: Vec<Vec<_>> = words
            .iter()
            .map(|words| words.iter().map(Word::operand).collect())
            .collect();
        let arguments: Vec<_> = words.iter().map(Vec::as_slice).collect();
        let results = self.results(id, results);
        let results: Vec<_> = results.iter().map(Option::as_deref).collect();
        let word = if let SamplerOperand::Word(word) = op.sampler {
            self.register(word)
        } else {
            String::new()
        };
        let sampler = match op.sampler {
            SamplerOperand::None => SamplerSource::None,
            SamplerOperand::Known(sampler) => SamplerSource::Known(sampler),
            SamplerOperand::Word(_) => SamplerSource::Register(&word),
        };
        let prefix = &self.out.setting.prefix;
        let parameters = prefix.image(op.image);
        let image = Image {
            record: RecordSource::Parameters(&parameters),
            facts: self.out.image_facts(op.image),
            access: op.call.access,
            ..Image::generic("")
        };
        let call = Call {
            image: Some(image),
            sampler,
            inside: op.inside,
            ..Call::new(&arguments, &results)
        };
        if let Some(guard) = op.guard {
            emit!(
                self,
                "@!{} bra {prefix}unwritten{};",
                self.register(guard),
                id.0
            );
        }
        self.out
            .builtin(Builtin::Image(op.call), call, Some(op.image))?;
        if op.guard.is_some() {
            emit!(self, "{prefix}unwritten{}:", id.0);
        }
        Ok(())
    }
}
