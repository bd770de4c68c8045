//! A caller's coordinate, checked and moved into temporaries.

use ptx_defines::ImageKind;
use smallvec::SmallVec;

use super::Result;
use crate::emit::builder::{Builder, ZERO};
use crate::emit::operand::Mip;
use crate::emit::ptx::Value;
use crate::emit::{Coord, EmitError, Operand};

/// How a coordinate chooses its level.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum MipForm {
    Base,
    Level,
    Lod,
    Gradients,
}

/// The shape of a coordinate, which decides the operands that it has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Form {
    pub kind: ImageKind,
    pub is_float: bool,
    pub mip: MipForm,
}

impl Form {
    /// The components before the layer.
    fn axes(self) -> usize {
        if self.is_float {
            self.kind.coordinates()
        } else {
            self.kind.dimensions()
        }
    }

    /// An integer coordinate in a cube names its face as a layer.
    fn components(self) -> usize {
        self.axes() + usize::from(self.kind.is_array() || (self.kind.is_cube() && !self.is_float))
    }

    /// The components, and then the level or the two gradients.
    pub fn operands(self) -> usize {
        self.components()
            + match self.mip {
                MipForm::Base => 0,
                MipForm::Level | MipForm::Lod => 1,
                MipForm::Gradients => 2 * self.axes(),
            }
    }
}

/// A coordinate whose operands are in temporaries.
pub struct Location {
    pub form: Form,
    pub operands: SmallVec<[Value; 10]>,
    pub offset: [i32; 3],
    pub is_inside: bool,
}

impl Location {
    pub fn new(b: &mut Builder<'_>, at: &Coord<'_>) -> Result<Self> {
        let mip = match at.mip {
            Mip::Base => MipForm::Base,
            Mip::Level(_) => MipForm::Level,
            Mip::Lod(_) => MipForm::Lod,
            Mip::Gradients(_) => MipForm::Gradients,
        };
        if mip != MipForm::Base && at.kind == ImageKind::D1Buffer {
            return Err(EmitError::WrongKind {
                what: "a mip level",
                kind: at.kind,
            });
        }
        if mip > MipForm::Level && !at.is_float {
            let (what, needs) = ("a level of detail", "a float coordinate");
            return Err(EmitError::WrongCoordinate { what, needs });
        }
        let form = Form {
            kind: at.kind,
            is_float: at.is_float,
            mip,
        };
        let mut operands = SmallVec::new();
        let mut take = |given: &[Option<Operand<'_>>], is_float, what| -> Result<()> {
            for operand in given {
                let operand = operand.ok_or_else(|| EmitError::TooFewComponents {
                    what,
                    needed: given.len(),
                })?;
                operands.push(if is_float {
                    b.float(operand)
                } else {
                    b.integer(operand)
                }?);
            }
            Ok(())
        };
        take(
            &at.components[..form.components()],
            at.is_float,
            "coordinate",
        )?;
        match &at.mip {
            Mip::Base => {}
            Mip::Level(level) => take(&[Some(*level)], false, "level")?,
            Mip::Lod(lod) => take(&[Some(*lod)], true, "level")?,
            Mip::Gradients(gradients) => {
                for gradient in gradients {
                    take(&gradient[..form.axes()], true, "gradient")?;
                }
            }
        }
        Ok(Self {
            form,
            operands,
            offset: at.offset,
            is_inside: at.is_inside && !at.is_float,
        })
    }

    /// The coordinate at the start of a helper's arguments.
    pub fn of_arguments(form: Form, words: &[Value]) -> Self {
        let operands = SmallVec::from_slice(&words[..form.operands()]);
        Self {
            form,
            operands,
            offset: [0; 3],
            is_inside: false,
        }
    }

    fn vector(&self, start: usize) -> [Value; 3] {
        let vector = &self.operands[start..][..self.form.axes()];
        std::array::from_fn(|axis| vector.get(axis).copied().unwrap_or(ZERO))
    }

    pub fn axes(&self) -> [Value; 3] {
        self.vector(0)
    }

    pub fn layer(&self) -> Option<Value> {
        self.operands[..self.form.components()]
            .get(self.form.axes())
            .copied()
    }

    /// The integer level or the float level of detail, in a form that has one.
    pub fn level(&self) -> Value {
        self.operands[self.form.components()]
    }

    /// The derivatives along x and y, in a form that has them.
    pub fn gradients(&self) -> [[Value; 3]; 2] {
        [0, 1].map(|which| self.vector(self.form.components() + which * self.form.axes()))
    }
}
