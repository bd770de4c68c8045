//! Runs the emitter's typed instructions on the CPU, as one thread of a GPU would.

mod alu;
mod memory;
mod texture;

use std::collections::HashMap;

use ptx_lower::ptx::{Address, Call, Class, Instruction, Label, Names, SurfaceAccess, Value};
use ptx_lower::{Code, Definition, Emitter};

pub use memory::{Memory, RECORD_ADDRESS};

/// What a register holds before it is written.
const GARBAGE: u64 = 0xDEAD_BEEF;

/// The caller's registers, by name.
pub type Registers<'a> = HashMap<&'a str, u64>;

/// An operation's code, with the helper that it may call.
pub struct Program {
    code: Code,
    helper: Option<Definition>,
}

impl Program {
    pub fn new(emitter: &Emitter, code: Code) -> Self {
        let helper = code
            .helpers()
            .next()
            .map(|helper| emitter.define(helper).unwrap());
        Self { code, helper }
    }

    pub fn run<'a>(&'a self, memory: &mut Memory, registers: Registers<'a>) -> Registers<'a> {
        run(&self.code, self.helper.as_ref(), memory, registers)
    }
}

struct Thread<'a, 'm> {
    names: &'a Names,
    helper: Option<&'a Definition>,
    memory: &'m mut Memory,
    registers: Registers<'a>,
    temps: Vec<u64>,
}

fn run<'a>(
    code: &'a Code,
    helper: Option<&'a Definition>,
    memory: &mut Memory,
    registers: Registers<'a>,
) -> Registers<'a> {
    let mut thread = Thread {
        names: code.names(),
        helper,
        memory,
        registers,
        temps: Vec::new(),
    };
    let statements = code.statements();
    let mut next = 0;
    while let Some(statement) = statements.get(next) {
        next += 1;
        let guard = statement.guard;
        if guard.is_some_and(|it| (thread.get(Value::Temp(it.predicate)) == 1) != it.when) {
            continue;
        }
        if let Some(label) = thread.execute(&statement.instruction) {
            let is_target = |it: &ptx_lower::ptx::Statement| matches!(it.instruction, Instruction::Label(here) if here == label);
            next = statements
                .iter()
                .position(is_target)
                .expect("the label is defined");
        }
    }
    thread.registers
}

impl Thread<'_, '_> {
    fn get(&self, value: Value) -> u64 {
        match value {
            Value::Temp(temp) => self
                .temps
                .get(usize::from(temp.index))
                .copied()
                .unwrap_or(GARBAGE),
            Value::Named(name) => self.registers[self.names.get(name)],
            Value::Imm(bits) => bits.into(),
            Value::Special(..) => panic!("image operations need no special register"),
        }
    }

    fn set(&mut self, register: Value, bits: u64) {
        match register {
            Value::Temp(temp) => {
                let index = usize::from(temp.index);
                self.temps.resize(self.temps.len().max(index + 1), GARBAGE);
                self.temps[index] = bits;
            }
            Value::Named(name) => drop(self.registers.insert(self.names.get(name), bits)),
            _ => panic!("{register:?} cannot be written"),
        }
    }

    fn words(&self, values: &[Value]) -> Vec<u32> {
        values.iter().map(|&value| self.get(value) as u32).collect()
    }

    /// The low `bits` of each value, as they lie in memory.
    fn bytes(&self, values: &[Value], bits: u32) -> Vec<u8> {
        let low = |&value| {
            self.get(value)
                .to_le_bytes()
                .into_iter()
                .take(bits as usize / 8)
        };
        values.iter().flat_map(low).collect()
    }

    fn set_from_bytes(&mut self, registers: &[Value], bytes: &[u8]) {
        for (&register, bytes) in registers
            .iter()
            .zip(bytes.chunks(bytes.len() / registers.len()))
        {
            self.set(
                register,
                bytes
                    .iter()
                    .rev()
                    .fold(0, |all, &byte| all << 8 | u64::from(byte)),
            );
        }
    }

    fn global(&mut self, address: Address, length: usize) -> &mut [u8] {
        self.memory
            .global(self.get(address.base) + u64::from(address.offset), length)
    }

    fn surface(&mut self, access: &SurfaceAccess) -> Option<&mut [u8]> {
        let length = access.data.len() * access.bits as usize / 8;
        self.memory.surface(
            self.get(access.handle),
            access.geometry,
            &self.words(&access.at),
            length,
        )
    }

    fn call(&mut self, call: &Call) {
        let is_record = |value: &Value| self.get(*value) == RECORD_ADDRESS;
        let words = call.arguments.iter().skip_while(|value| is_record(value));
        let names: Vec<_> = (0..call.arguments.len())
            .map(|index| format!("%a{index}"))
            .collect();
        let mut registers: Registers<'_> = names
            .iter()
            .zip(words)
            .map(|(name, &word)| (name.as_str(), self.get(word)))
            .collect();
        registers.insert("%image", self.get(call.arguments[0]));
        let body = self.helper.expect("the code lists its helper").body();
        let results = run(body, None, self.memory, registers);
        for (&register, name) in call.into.iter().zip(["%c0", "%c1", "%c2", "%c3"]) {
            self.set(register, results[name]);
        }
    }

    /// Runs one instruction, and returns where it branches to.
    fn execute(&mut self, instruction: &Instruction) -> Option<Label> {
        match instruction {
            Instruction::Alu { op, into, from } => {
                let source = |index| {
                    if index < op.sources() {
                        self.get(from[index])
                    } else {
                        0
                    }
                };
                self.set(*into, alu::evaluate(*op, [source(0), source(1), source(2)]));
            }
            Instruction::Split { into, from } => {
                self.set_from_bytes(into, &self.bytes(&[*from], 32))
            }
            Instruction::Join { into, from } => {
                let bytes = self.bytes(from, if into.class == Class::B64 { 32 } else { 16 });
                self.set_from_bytes(&[Value::Temp(*into)], &bytes);
            }
            Instruction::Load {
                bits,
                into,
                address,
                ..
            } => {
                let bytes = self
                    .global(*address, into.len() * *bits as usize / 8)
                    .to_vec();
                self.set_from_bytes(into, &bytes);
            }
            Instruction::LoadParameter { into, field, .. } => {
                self.set(*into, self.memory.record.get(*field));
            }
            Instruction::Store {
                bits,
                address,
                from,
            } => {
                let bytes = self.bytes(from, *bits);
                self.global(*address, bytes.len()).copy_from_slice(&bytes);
            }
            Instruction::Tex(tex) => {
                let (handle, at) = (self.get(tex.handle), self.words(&tex.at));
                let level = tex.level.map(|level| self.get(level) as u32);
                let results = self
                    .memory
                    .tex(handle, tex.geometry, &at, tex.at_floats, level);
                for (register, word) in tex.into.into_iter().zip(results) {
                    self.set(register, word.into());
                }
            }
            Instruction::SurfaceLoad(access) => {
                let bytes = self
                    .surface(access)
                    .map_or(vec![0; 16], |bytes| bytes.to_vec());
                self.set_from_bytes(&access.data, &bytes);
            }
            Instruction::SurfaceStore(access) => {
                let bytes = self.bytes(&access.data, access.bits);
                self.surface(access)?.copy_from_slice(&bytes);
            }
            Instruction::Call(call) => self.call(call),
            Instruction::Branch(label) => return Some(*label),
            Instruction::Label(_) => {}
            Instruction::Fence { .. } | Instruction::BlockBarrier | Instruction::WarpBarrier => {
                panic!("image operations do not synchronise")
            }
        }
        None
    }
}
