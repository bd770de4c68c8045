//! The result of lowering one operation.

use std::fmt;

use ptx_defines::record::RecordField;

use super::ptx::{Class, Names, Statement, Value};
use super::{AccessPath, Helper};

/// The instructions of one operation. They print as a PTX block, ending in a newline.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Code {
    pub(super) statements: Vec<Statement>,
    pub(super) names: Names,
    /// One bit for each 4 bytes of the record, set at the start of a field that is read.
    pub(super) fields: u64,
    pub(super) helper: Option<Helper>,
    pub(super) path: Option<AccessPath>,
}

impl Code {
    /// The instructions, in order.
    pub fn statements(&self) -> &[Statement] {
        &self.statements
    }

    /// The caller's identifiers that the instructions refer to.
    pub fn names(&self) -> &Names {
        &self.names
    }

    /// The fields of the image's record that the code can read, in order of offset.
    ///
    /// A helper that is handed the record can read any, and those are not listed.
    pub fn record_fields(&self) -> impl Iterator<Item = RecordField> + use<> {
        let fields = self.fields;
        RecordField::all().filter(move |field| fields >> (field.offset() / 4) & 1 == 1)
    }

    /// The functions that the code calls, for [`Emitter::define`](crate::Emitter::define).
    pub fn helpers(&self) -> impl Iterator<Item = Helper> + use<> {
        self.helper.into_iter()
    }

    /// How the code moves texels, if it does and that is known before it runs.
    pub fn access_path(&self) -> Option<AccessPath> {
        self.path
    }

    /// For each class, one more than the highest index of a temporary.
    fn temporaries(&self) -> [u16; Class::ALL.len()] {
        let mut counts = [0; Class::ALL.len()];
        for statement in &self.statements {
            statement.results(|result| {
                if let Value::Temp(temp) = result {
                    let count = &mut counts[temp.class as usize];
                    *count = (*count).max(temp.index + 1);
                }
            });
        }
        counts
    }
}

impl fmt::Display for Code {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("{")?;
        for (class, count) in Class::ALL.into_iter().zip(self.temporaries()) {
            if count > 0 {
                f.write_str(" ")?;
                self.names.declare(f, class, count)?;
            }
        }
        for statement in &self.statements {
            f.write_str("\n\t")?;
            self.names.print(statement).fmt(f)?;
        }
        f.write_str("\n\t}\n")
    }
}
