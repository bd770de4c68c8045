//! Runs a batch through the evaluator in every way that its code can be emitted.

use std::fmt::Debug;

use ptx_defines::Storage;
use ptx_image_model::Shape;
use ptx_image_probes::{Batch, Case, Fault, HALVES, Probe, Verb, WORDS, slot};
use ptx_lower::{AccessPath, Emitter, Filtering, Image, IsPlain, RecordSource, Reg, Target};

use crate::evaluator::{Memory, Program, RECORD_ADDRESS, Registers};

const POINTER: &str = "%record";

/// One way to emit an operation.
#[derive(Debug)]
struct Variant {
    storage: Storage,
    emitter: Emitter,
    image: Image<'static>,
    constant_sampler: bool,
}

fn is_plain(image: &ptx_image_model::Image, storage: Storage) -> bool {
    let emitter = Emitter::new(Target::SM_90);
    let ask = IsPlain {
        image: Image::generic(POINTER),
        into: Reg::B32(WORDS[0]),
    };
    let program = Program::new(&emitter, emitter.lower(ask).unwrap());
    let registers = [(POINTER, RECORD_ADDRESS)].into();
    program.run(&mut Memory::new(image, storage), registers)[WORDS[0]] == 1
}

fn variants(image: &ptx_image_model::Image, storage: Storage) -> Vec<Variant> {
    let (oldest, newer) = (Emitter::new(Target::SM_75), Emitter::new(Target::SM_90));
    let generic = Image::generic(POINTER);
    let known = Image::known(image.shape().format, storage, POINTER);
    let in_parameters = Image {
        record: RecordSource::Parameters("image_"),
        ..known
    };
    let plain = is_plain(image, storage).then(|| (newer.clone(), generic.assume_plain(), true));
    [
        (oldest.clone(), generic, false),
        (newer.clone().sharing_helpers("helper_"), generic, true),
        (newer.clone(), in_parameters, false),
        (oldest, known.through(AccessPath::Texture), true),
        (newer, in_parameters.through(AccessPath::Load), true),
    ]
    .into_iter()
    .chain(plain)
    .map(|(emitter, image, constant_sampler)| Variant {
        storage,
        emitter,
        image,
        constant_sampler,
    })
    .collect()
}

impl Variant {
    fn program(&self, shape: &Shape, probe: &Probe) -> Program {
        let filtering = if probe.precise {
            Filtering::Precise
        } else {
            Filtering::Hardware
        };
        let emitter = self.emitter.clone().filtering(filtering);
        let operation =
            probe.operation(shape.kind, shape.format, self.image, self.constant_sampler);
        Program::new(&emitter, emitter.lower(operation).unwrap())
    }
}

fn run(program: &Program, memory: &mut Memory, case: &Case) -> [u32; 4] {
    let words = case.input.0.map(u64::from);
    let halves = words[slot::COLOUR..].iter().map(|word| word & 0xFFFF);
    let mut registers: Registers<'_> = WORDS.into_iter().zip(words).collect();
    registers.extend(
        HALVES
            .into_iter()
            .zip(halves)
            .chain([(POINTER, RECORD_ADDRESS)]),
    );
    let registers = program.run(memory, registers);
    let results = if case.probe.half {
        &HALVES
    } else {
        &WORDS[..4]
    };
    std::array::from_fn(|index| registers[results[index]] as u32)
}

fn fail(shape: &Shape, variant: &impl Debug, Fault { case, detail }: Fault<'_>) -> ! {
    panic!(
        "{detail}\n{:?}\n{shape:?}\n{variant:?}",
        case.map(|case| case.probe)
    )
}

/// Panics unless every variant satisfies the model, and all give the same bits.
pub fn check(batch: &Batch) {
    let shape = batch.image.shape();
    let mut agreement = batch.agreement();
    for variant in ptx_image_probes::storages_of(shape).flat_map(|it| variants(&batch.image, it)) {
        let [mut source, mut target] = [(); 2].map(|()| Memory::new(&batch.image, variant.storage));
        let mut emitted: Option<(Probe, Program)> = None;
        for (index, case) in batch.cases.iter().enumerate() {
            emitted.take_if(|(probe, _)| *probe != case.probe);
            let (_, program) =
                emitted.get_or_insert_with(|| (case.probe, variant.program(shape, &case.probe)));
            let memory = if case.probe.verb == Verb::Write {
                &mut target
            } else {
                &mut source
            };
            if let Some(fault) = agreement.read(index, run(program, memory, case)) {
                fail(shape, &variant, fault);
            }
        }
        if let Some(fault) = agreement.writes(|_| true, target.download()) {
            fail(shape, &variant, fault);
        }
    }
}
