//! Collects instructions, folding what is constant and dropping what is unused.
//!
//! A known fact is an immediate and an unknown one a register, so that one
//! lowering yields both specialised and generic code.

mod arithmetic;
mod control;
mod operands;

pub use control::Fact;

use ptx_defines::record::RecordField;
use smallvec::{SmallVec, smallvec};

use super::helper::Job;
use super::ptx::{Call, Class, Guard, Instruction, Names, Statement, Temp, Value, Vector};
use super::{AccessPath, Code, Emitter, Helper};

/// The predicate that always holds.
pub const TRUE: Value = Value::Imm(1);
/// The predicate that never holds.
pub const FALSE: Value = Value::Imm(0);
/// Zero, as an integer or a float.
pub const ZERO: Value = Value::Imm(0);

/// The code of one operation, while it is written.
pub struct Builder<'e> {
    pub emitter: &'e Emitter,
    /// What [`Code::access_path`] will say.
    pub path: Option<AccessPath>,
    statements: Vec<Statement>,
    names: Names,
    temps: u16,
    labels: u16,
    has_loop: bool,
    /// The temporaries that hold record fields.
    fields: SmallVec<[(Value, RecordField); 12]>,
    helper: Option<Helper>,
}

impl<'e> Builder<'e> {
    pub fn new(emitter: &'e Emitter) -> Self {
        Self {
            emitter,
            path: None,
            statements: Vec::with_capacity(32),
            names: Names::new(emitter.helper_prefix.as_deref().unwrap_or("")),
            temps: 0,
            labels: 0,
            has_loop: false,
            fields: SmallVec::new(),
            helper: None,
        }
    }

    fn fresh(&mut self, class: Class) -> Temp {
        self.temps += 1;
        Temp {
            class,
            index: self.temps - 1,
        }
    }

    /// A new temporary.
    pub fn temp(&mut self, class: Class) -> Value {
        Value::Temp(self.fresh(class))
    }

    /// New 32-bit temporaries.
    pub fn temps<const N: usize>(&mut self) -> [Value; N] {
        std::array::from_fn(|_| self.temp(Class::B32))
    }

    #[inline]
    pub fn push(&mut self, instruction: Instruction) {
        self.statements.push(Statement {
            guard: None,
            instruction,
        });
    }

    /// Runs an instruction only where `condition` holds.
    pub fn push_if(&mut self, condition: Value, instruction: Instruction) {
        self.push_guarded(condition, true, instruction);
    }

    fn push_guarded(&mut self, condition: Value, when: bool, instruction: Instruction) {
        match condition {
            Value::Temp(predicate) => {
                let guard = Some(Guard { predicate, when });
                self.statements.push(Statement { guard, instruction });
            }
            known if known == when.into() => self.push(instruction),
            _ => {}
        }
    }

    /// Notes that the code needs `field` if it needs `holder`.
    pub fn note_field(&mut self, holder: Value, field: RecordField) {
        self.fields.push((holder, field));
    }

    pub fn shares_helpers(&self) -> bool {
        self.emitter.helper_prefix.is_some()
    }

    /// Calls a helper. One that returns nothing gives zeros.
    pub(super) fn call(&mut self, job: Job, arguments: Vec<Value>) -> [Value; 4] {
        let helper = Helper(job);
        self.helper = Some(helper);
        let prefix = self.emitter.helper_prefix.as_deref().unwrap_or("");
        let function = self.names.add(&format!("{prefix}{helper}"));
        let function = function.expect("the prefix was checked");
        let results = job.returns_texel().then(|| self.temps());
        let into = results.map_or_else(Vector::new, Vector::from);
        self.push(Instruction::Call(Call {
            function,
            arguments,
            into,
        }));
        results.unwrap_or([ZERO; 4])
    }

    /// Drops the statements whose results nothing needs.
    pub fn finish(mut self) -> Code {
        let mut needed: SmallVec<[bool; 256]> = smallvec![false; self.temps.into()];
        let mut kept: SmallVec<[bool; 256]> = smallvec![false; self.statements.len()];
        let is_needed = |needed: &[bool], value| match value {
            Value::Temp(temp) => needed[usize::from(temp.index)],
            _ => true,
        };
        // One backward pass finds everything, unless a loop carries a value forward.
        loop {
            let mut changed = false;
            for (statement, kept) in self.statements.iter().zip(&mut kept).rev() {
                let mut used = None;
                statement
                    .results(|result| *used.get_or_insert(false) |= is_needed(&needed, result));
                // A statement with no result is there for its effect.
                if used != Some(false) && !*kept {
                    (*kept, changed) = (true, true);
                    statement.sources(|source| {
                        if let Value::Temp(temp) = source {
                            needed[usize::from(temp.index)] = true;
                        }
                    });
                }
            }
            if !(changed && self.has_loop) {
                break;
            }
        }
        let mut kept = kept.iter();
        self.statements.retain(|_| kept.next() == Some(&true));
        let read = self
            .fields
            .iter()
            .filter(|(holder, _)| is_needed(&needed, *holder));
        let fields = read.fold(0, |fields, (_, field)| fields | 1 << (field.offset() / 4));
        let Self {
            statements,
            names,
            helper,
            path,
            ..
        } = self;
        Code {
            statements,
            names,
            fields,
            helper,
            path,
        }
    }
}
