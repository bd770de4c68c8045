//! Moves the caller's operands into temporaries, and results back.
//!
//! Inputs are copied first and results last, with untyped moves. A result may
//! therefore share a register with an input, and any register type of the right
//! size will do. ptxas removes the copies.

use ptx_defines::record::RecordField;

use super::{Builder, ZERO};
use crate::emit::ptx::{Class, Name, Op, Value};
use crate::emit::{EmitError, Operand, Reg, Texel, TexelType};

type Result<T> = std::result::Result<T, EmitError>;

impl Builder<'_> {
    pub fn name(&mut self, identifier: &str) -> Result<Name> {
        self.names
            .add(identifier)
            .ok_or_else(|| EmitError::InvalidName(identifier.to_owned()))
    }

    /// A register of the caller's, as it is.
    pub fn register(&mut self, identifier: &str) -> Result<Value> {
        self.name(identifier).map(Value::Named)
    }

    /// The caller's register that holds a field of a record.
    pub fn field_register(&mut self, prefix: Name, field: RecordField) -> Value {
        Value::Named(self.names.add_suffixed(prefix, field))
    }

    fn input(&mut self, copy: Op, operand: Operand<'_>) -> Result<Value> {
        match operand {
            Operand::Immediate(bits) => Ok(Value::Imm(bits as u32)),
            Operand::Register(identifier) => {
                let register = self.register(identifier)?;
                Ok(self.op1(copy, register))
            }
        }
    }

    /// A 32-bit input of any type.
    pub fn float(&mut self, operand: Operand<'_>) -> Result<Value> {
        self.input(Op::Mov32, operand)
    }

    /// The low 32 bits of an integer input.
    pub fn integer(&mut self, operand: Operand<'_>) -> Result<Value> {
        self.input(Op::Low32, operand)
    }

    /// A 64-bit input. It is not copied, as such an operation has only one result.
    pub fn long(&mut self, operand: Operand<'_>) -> Result<Value> {
        match operand {
            Operand::Immediate(bits) if bits > u32::MAX.into() => {
                let halves = [bits, bits >> 32].map(|half| self.op1(Op::Mov32, half as u32));
                Ok(self.join(Class::B64, halves))
            }
            Operand::Immediate(bits) => Ok(Value::Imm(bits as u32)),
            Operand::Register(identifier) => self.register(identifier),
        }
    }

    /// The four channels of a texel, with halves widened.
    pub fn texel(&mut self, texel: &Texel<'_>) -> Result<[Value; 4]> {
        let mut values = [ZERO; 4];
        for (index, value) in values.iter_mut().enumerate() {
            let per_operand = if texel.of == TexelType::F16x2 { 2 } else { 1 };
            let Some(operand) = texel.channels[index / per_operand] else {
                continue;
            };
            *value = match (texel.of, operand) {
                (TexelType::F32, _) => self.float(operand)?,
                (TexelType::I32 | TexelType::U32, _) => self.integer(operand)?,
                (TexelType::F16, Operand::Register(_)) => {
                    let half = self.input(Op::Mov16, operand)?;
                    self.op1(Op::HalfToFloat, half)
                }
                (TexelType::F16 | TexelType::F16x2, _) => {
                    let word = self.float(operand)?;
                    let half = self.split(word)[index % per_operand];
                    self.op1(Op::HalfToFloat, half)
                }
            };
        }
        Ok(values)
    }

    /// Sets a 32-bit register of the caller's.
    pub fn set(&mut self, identifier: &str, value: Value) -> Result<()> {
        let into = self.register(identifier)?;
        self.assign(Op::Mov32, into, value);
        Ok(())
    }

    /// Sets an integer register of the caller's from an unsigned value of either width.
    pub fn set_integer(&mut self, into: Reg<'_>, value: Value) -> Result<()> {
        let is_word = matches!(value, Value::Temp(temp) if temp.class == Class::B32);
        let (identifier, op) = match into {
            Reg::B32(identifier) if is_word || matches!(value, Value::Imm(_)) => {
                (identifier, Op::Mov32)
            }
            Reg::B32(identifier) => (identifier, Op::Low32),
            Reg::Words { low, high } => {
                let upper = if is_word {
                    ZERO
                } else {
                    self.op2(Op::ShrU64, value, 32)
                };
                let mut wanted = [(low, value), (high, upper)].into_iter();
                return wanted.try_for_each(|(register, word)| {
                    register.map_or(Ok(()), |register| {
                        self.set_integer(Reg::B32(register), word)
                    })
                });
            }
            Reg::B64(identifier) if is_word => (identifier, Op::Widen),
            Reg::B64(identifier) => (identifier, Op::Mov64),
        };
        let into = self.register(identifier)?;
        self.assign(op, into, value);
        Ok(())
    }

    /// Sets those channels of a texel that the caller wants, with halves rounded.
    pub fn set_texel(&mut self, texel: &Texel<'_>, mut values: [Value; 4]) -> Result<()> {
        if let (TexelType::F16x2, [red, green, blue, alpha]) = (texel.of, values) {
            values = [
                self.halves(red, green),
                self.halves(blue, alpha),
                ZERO,
                ZERO,
            ];
        }
        for (channel, value) in texel.channels.into_iter().zip(values) {
            match channel {
                None => {}
                Some(Operand::Immediate(_)) => return Err(EmitError::ImmediateResult),
                Some(Operand::Register(identifier)) if texel.of == TexelType::F16 => {
                    let (into, half) =
                        (self.register(identifier)?, self.op1(Op::FloatToHalf, value));
                    self.assign(Op::Mov16, into, half);
                }
                Some(Operand::Register(identifier)) => self.set(identifier, value)?,
            }
        }
        Ok(())
    }
}
