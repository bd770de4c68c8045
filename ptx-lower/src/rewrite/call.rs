//! Replaces one call of a built-in.

use ptx_defines::Format;
use ptx_sampler::Sampler;
use smallvec::SmallVec;

use super::builtin::{Builtin, Call, ImageCall, LaunchOperands};
use super::frames::{Frames, Slot};
use super::plain::PlainRead;
use super::program::CallOperands;
use super::slots::{self, Element, Guard, SlotWord};
use super::trace::{Known, Trace, translate_sampler};
use super::writer::{Word, Writer, put};
use crate::emit::{AccessPath, Image, Operand, RecordSource, SamplerSource, WorkItemQuery};
use crate::error::ErrorKind;
use crate::manifest::{Axis, Hidden};
use crate::syntax::{Body, StatementKind, Term, type_bytes};

/// Words after the slots', for what a call passes in registers. No built-in takes more.
pub(super) const SPARE_WORDS: u32 = 32;

pub(super) struct Site<'a> {
    pub frames: &'a Frames,
    pub trace: &'a Trace,
    pub frame: usize,
    pub body: &'a Body<'a>,
    pub statement: usize,
    pub call: CallOperands<'a>,
}

impl Site<'_> {
    pub fn lower(&self, out: &mut Writer<'_>, builtin: Builtin) -> Result<(), ErrorKind> {
        let prefix = &out.setting.prefix;
        let malformed =
            || ErrorKind::Malformed("a register or a number for each value of the call");
        let mut spare = self.frames.words;
        let mut slot_of = |term: &Term, bytes: u32| {
            let slot = self.frames.list[self.frame].slot(term);
            let own = Slot {
                first_word: spare,
                bytes,
            };
            spare = if slot.is_some() {
                spare
            } else {
                own.words().end
            };
            (
                slot.unwrap_or(own),
                slot.is_none().then_some(Element {
                    byte: 4 * own.first_word,
                    bytes,
                    signed: false,
                }),
            )
        };

        let mut arguments: SmallVec<[SmallVec<[Word; 4]>; 4]> = SmallVec::new();
        for (term, bytes) in self.call.arguments.iter().zip(builtin.argument_bytes()) {
            let (slot, in_register) = slot_of(term, bytes);
            if let Some(element) = in_register {
                slots::store(out, self.body, Guard::default(), (term, ""), element)
                    .ok_or_else(malformed)?;
            }
            let known = |word| match in_register {
                None => self.trace.word(word),
                Some(_) if word == slot.first_word => {
                    self.trace.value(self.frames, self.frame, term)
                }
                Some(_) => Known::Varying,
            };
            let words = slot.words().map(|word| match known(word) {
                Known::Constant(bits) => Word::Immediate(bits.into()),
                _ => Word::Register(SlotWord(prefix, word).name()),
            });
            arguments.push(words.collect());
        }
        let result = self
            .call
            .results
            .first()
            .map(|term| (term, slot_of(term, builtin.result_bytes())));
        let words = result.iter().flat_map(|(_, (slot, _))| slot.words());
        let results: SmallVec<[String; 4]> =
            words.map(|word| SlotWord(prefix, word).name()).collect();

        self.emit(out, builtin, &arguments, &results)?;
        if let Some((term, (_, Some(element)))) = result {
            slots::load(out, self.body, Guard::default(), (term, ""), element)
                .ok_or_else(malformed)?;
        }
        Ok(())
    }

    fn emit(
        &self,
        out: &mut Writer<'_>,
        builtin: Builtin,
        arguments: &[SmallVec<[Word; 4]>],
        results: &[String],
    ) -> Result<(), ErrorKind> {
        let operands: SmallVec<[SmallVec<[Operand<'_>; 4]>; 4]> = arguments
            .iter()
            .map(|words| words.iter().map(Word::operand).collect())
            .collect();
        let operands: SmallVec<[&[Operand<'_>]; 4]> =
            operands.iter().map(|words| &words[..]).collect();
        let wanted: SmallVec<[_; 4]> = results.iter().map(|name| Some(name.as_str())).collect();
        let call = Call::new(&operands, &wanted);
        match builtin {
            Builtin::SamplerInitializer => {
                let spir = match arguments[0][0] {
                    Word::Immediate(spir) => Some(spir),
                    Word::Register(_) => self.literal_just_stored(),
                };
                let spir = spir.ok_or_else(|| {
                    ErrorKind::Unsupported("a sampler initialiser that is not a constant".into())
                })?;
                let sampler = translate_sampler(spir as u32).map_err(ErrorKind::Sampler)?;
                results
                    .iter()
                    .zip([sampler.bits(), 0])
                    .for_each(|(word, bits)| put!(out, "mov.b32 {word}, {bits};"));
                Ok(())
            }
            Builtin::Image(image_call) => self.image(out, image_call, arguments, call),
            Builtin::WorkItem(query) => {
                let dimension = arguments.first().map(|words| &words[0]);
                let range = RangeWords::new(out, query, dimension);
                out.builtin(
                    builtin,
                    Call {
                        launch: range.operands(),
                        ..call
                    },
                    None,
                )
                .map_err(ErrorKind::Emit)
            }
            Builtin::Sync(_) => out.builtin(builtin, call, None).map_err(ErrorKind::Emit),
        }
    }

    /// The number that the instruction before the call stores as its first argument.
    /// Tracing misses it where several calls share one `.param`.
    fn literal_just_stored(&self) -> Option<u64> {
        let mut before = self.body.statements[..self.statement].iter().rev();
        let previous = before.find(|statement| {
            matches!(
                statement.kind,
                StatementKind::Instruction(_) | StatementKind::Label(_)
            )
        })?;
        let store = self.body.instruction(previous)?;
        let is_whole = store.name() == "st" && type_bytes(store.element()) == Some(4);
        match (store.address(0)?, store.operand(1)) {
            ((base, 0), [value])
                if is_whole
                    && store.guard.is_none()
                    && !store.computed
                    && base.atom == self.call.arguments[0].atom =>
            {
                value.atom.bits(4)
            }
            _ => None,
        }
    }

    fn traced(&self, position: usize) -> Option<usize> {
        match self
            .trace
            .value(self.frames, self.frame, &self.call.arguments[position])
        {
            Known::Argument(argument) => Some(argument as usize),
            _ => None,
        }
    }

    fn image(
        &self,
        out: &mut Writer<'_>,
        builtin: ImageCall,
        arguments: &[SmallVec<[Word; 4]>],
        call: Call<'_>,
    ) -> Result<(), ErrorKind> {
        let sampler = match builtin.is_sampled().then(|| &arguments[1][0]) {
            None => SamplerSource::None,
            Some(&Word::Immediate(word)) => Sampler::from_bits(word as u32)
                .map_err(ErrorKind::Sampler)?
                .into(),
            Some(Word::Register(name)) => {
                let known = self.traced(1).and_then(|argument| out.sampler(argument));
                known.map_or(SamplerSource::Register(name), SamplerSource::Known)
            }
        };
        let argument = self.traced(0);
        let facts = argument.and_then(|argument| out.image_facts(argument));
        let parameters = argument.and_then(|argument| out.record_parameters(argument));
        let pointer = ["%", out.setting.prefix.as_str(), "image"].concat();
        if parameters.is_none() {
            let [low, high] = [&arguments[0][0], &arguments[0][1]];
            put!(out, "mov.b64 {pointer}, {{{low}, {high}}};");
        }
        let record = parameters
            .as_deref()
            .map_or(RecordSource::Pointer(&pointer), RecordSource::Parameters);
        let image = Image {
            record,
            facts,
            access: builtin.access,
            path: facts.and_then(|facts| self.path_for(facts.format)),
            ..Image::generic(&pointer)
        };
        let call = Call {
            image: Some(image),
            sampler,
            ..call
        };
        let (builtin, start) = (Builtin::Image(builtin), out.text.len());
        out.builtin(builtin, call, argument)
            .map_err(ErrorKind::Emit)?;
        if let (Some(copy), Some(image), None) = (&mut out.plain, argument, facts) {
            let sampler = matches!(sampler, SamplerSource::Register(_))
                .then(|| self.traced(1))
                .flatten();
            let read = PlainRead {
                builtin,
                call,
                image,
                sampler,
            };
            copy.add(out.setting, read, start..out.text.len())
                .map_err(ErrorKind::Emit)?;
        }
        Ok(())
    }

    /// Straight-line loads share their address arithmetic, and those in a loop do not. For a
    /// small texel, that and the decoding then cost more than the texture unit does.
    fn path_for(&self, format: Format) -> Option<AccessPath> {
        let is_small =
            format.texel_bytes() < 4 || format.texel_bytes() == 4 && format.channels() > 1;
        (is_small && self.frames.list[self.frame].is_in_loop(self.statement))
            .then_some(AccessPath::Texture)
    }
}

/// The parts of the range that one work-item function needs. The others stay zero, so that they
/// cost no parameter.
struct RangeWords {
    offset: [Word; 3],
    dimensions: Word,
    size_and_id: Option<[[Word; 3]; 2]>,
}

impl RangeWords {
    fn new(out: &mut Writer<'_>, query: WorkItemQuery, dimension: Option<&Word>) -> Self {
        use WorkItemQuery::{GlobalId, GlobalLinearId, GlobalOffset, GlobalSize, WorkDim};
        let along = |needed: bool, word: &mut dyn FnMut(Axis) -> Option<String>| {
            Axis::ALL.map(|axis| {
                let is_other =
                    matches!(dimension, Some(&Word::Immediate(given)) if given != axis as u64);
                (needed && !is_other)
                    .then(|| word(axis))
                    .flatten()
                    .map_or(Word::Immediate(0), Word::Register)
            })
        };
        let offset = along(
            matches!(query, GlobalId | GlobalOffset | GlobalLinearId),
            &mut |axis| out.offset(axis),
        );
        let dimensions = match query {
            WorkDim => match out.dimensions() {
                Some(count) => Word::Immediate(count.into()),
                None => Word::Register(out.register(Hidden::Dimensions)),
            },
            _ => Word::Immediate(3),
        };
        let size_and_id = out.computes_ids.then(|| {
            let needs_size = matches!(query, GlobalSize | GlobalLinearId);
            let size = along(needs_size, &mut |axis| {
                Some(out.register(Hidden::GlobalSize { axis }))
            });
            [
                size,
                along(true, &mut |axis| Some(out.setting.prefix.id(axis))),
            ]
        });
        Self {
            offset,
            dimensions,
            size_and_id,
        }
    }

    fn operands(&self) -> LaunchOperands<'_> {
        fn all(words: &[Word; 3]) -> [Operand<'_>; 3] {
            words.each_ref().map(Word::operand)
        }
        LaunchOperands {
            offset: all(&self.offset),
            dimensions: self.dimensions.operand(),
            global_size: self.size_and_id.as_ref().map(|[size, _]| all(size)),
            global_id: self.size_and_id.as_ref().map(|[_, id]| all(id)),
        }
    }
}
