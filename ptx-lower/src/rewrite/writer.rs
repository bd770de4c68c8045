//! The text of one output function, and what that text needs from its launch and its module.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::{self, Write as _};

use ptx_defines::record::RECORD_BYTES;
use ptx_sampler::Sampler;

use super::Rewriter;
use super::builtin::{Builtin, Call};
use super::names::Prefix;
use super::plain::PlainCopy;
use super::program::Program;
use crate::emit::{
    AccessPath, Code, EmitError, Emitter, Helper, ImageFacts, Operand, RecordSource,
};
use crate::facts::Facts;
use crate::manifest::{Assumption, Axis, Hidden};

/// PTX before 8.1 allows 4 KB of parameters. The rest is left for the other hidden ones.
const PARAMETER_BYTES: usize = 3900;

/// Appends one line of PTX to a [`Writer`].
macro_rules! put {
    ($writer:expr, $($format:tt)*) => {{
        $writer.line(format_args!($($format)*));
    }};
}
pub(crate) use put;

/// What all functions of one output share.
pub(crate) struct Setting<'a> {
    pub rewriter: &'a Rewriter,
    pub program: &'a Program<'a>,
    pub prefix: Prefix,
    pub emitter: Emitter,
    /// Whether constant memory becomes global memory, as it must if a host can pass pointers to it.
    pub const_to_global: bool,
    pub specialised: bool,
}

pub(crate) struct Writer<'a> {
    pub setting: &'a Setting<'a>,
    pub facts: &'a Facts,
    pub text: String,
    pub hidden: BTreeSet<Hidden>,
    /// The hidden values that the function's prologue loads.
    pub registers: BTreeSet<Hidden>,
    pub assumptions: Vec<Assumption>,
    pub helpers: BTreeSet<Helper>,
    /// The image arguments that are read through their pointer.
    pub records: BTreeSet<usize>,
    /// How each image argument is accessed, for the report.
    pub paths: BTreeMap<usize, BTreeSet<&'static str>>,
    /// Whether the prologue computes the global id, since the grid is not the range.
    pub computes_ids: bool,
    /// Collects the reads of a second copy of the body, if one is wanted.
    pub(super) plain: Option<PlainCopy>,
    /// The images whose record is in parameters, and how many can be.
    unpacked: BTreeSet<usize>,
    room_for_images: usize,
}

impl<'a> Writer<'a> {
    pub fn new(setting: &'a Setting<'a>, facts: &'a Facts, argument_bytes: usize) -> Self {
        Self {
            setting,
            facts,
            text: String::new(),
            hidden: BTreeSet::new(),
            registers: BTreeSet::new(),
            assumptions: Vec::new(),
            helpers: BTreeSet::new(),
            records: BTreeSet::new(),
            paths: BTreeMap::new(),
            computes_ids: false,
            plain: None,
            unpacked: BTreeSet::new(),
            room_for_images: PARAMETER_BYTES.saturating_sub(argument_bytes) / RECORD_BYTES,
        }
    }

    pub fn indent(&mut self) {
        if !self.text.ends_with('\t') {
            self.text.push('\t');
        }
    }

    pub fn line(&mut self, line: fmt::Arguments<'_>) {
        self.indent();
        self.text.write_fmt(line).expect("a string takes any text");
        self.text.push('\n');
    }

    pub fn append(&mut self, text: impl fmt::Display) {
        write!(self.text, "{text}").expect("a string takes any text");
    }

    pub fn assume(&mut self, assumption: Assumption) {
        if !self.assumptions.contains(&assumption) {
            self.assumptions.push(assumption);
        }
    }

    /// The register that holds a hidden value.
    pub fn register(&mut self, hidden: Hidden) -> String {
        self.registers.insert(hidden);
        format!("%{}", self.setting.prefix.hidden(hidden))
    }

    /// The range's offset along an axis, unless it is known to be zero.
    pub fn offset(&mut self, axis: Axis) -> Option<String> {
        if self
            .facts
            .range
            .is_some_and(|range| range.offset() == [0; 3])
        {
            self.assume(Assumption::NoOffset);
            return None;
        }
        Some(self.register(Hidden::GlobalOffset { axis }))
    }

    pub fn dimensions(&mut self) -> Option<u32> {
        let count = self.facts.range?.dimensions();
        self.assume(Assumption::Dimensions { count });
        Some(count)
    }

    pub fn image_facts(&mut self, argument: usize) -> Option<ImageFacts> {
        let facts @ ImageFacts { format, storage } = *self.facts.images.get(&argument)?;
        self.assume(Assumption::Image {
            argument,
            format,
            storage,
        });
        Some(facts)
    }

    pub fn sampler(&mut self, argument: usize) -> Option<Sampler> {
        let sampler = *self.facts.samplers.get(&argument)?;
        self.assume(Assumption::Sampler { argument, sampler });
        Some(sampler)
    }

    /// The prefix of the parameters that hold a known image's record, if there is room for them.
    pub fn record_parameters(&mut self, argument: usize) -> Option<String> {
        if self.facts.images.contains_key(&argument) && self.unpacked.len() < self.room_for_images {
            self.unpacked.insert(argument);
        }
        self.unpacked
            .contains(&argument)
            .then(|| self.setting.prefix.image(argument))
    }

    /// Appends a built-in's code. `argument` is the kernel argument that its image was traced to.
    pub fn builtin(
        &mut self,
        builtin: Builtin,
        call: Call<'_>,
        argument: Option<usize>,
    ) -> Result<(), EmitError> {
        let code = match builtin.emit(&self.setting.emitter, call) {
            // A placeholder may be bound to an argument that is only used on a path not taken.
            Err(EmitError::WrongClass { .. }) => {
                call.results
                    .iter()
                    .flatten()
                    .for_each(|word| put!(self, "mov.b32 {word}, 0;"));
                return Ok(());
            }
            code => code?,
        };
        if let (Some(argument), Some(image)) = (argument, call.image) {
            match image.record {
                RecordSource::Pointer(_) | RecordSource::Registers(_) => {
                    self.records.insert(argument);
                }
                RecordSource::Parameters(_) => {
                    self.hidden.extend(
                        code.record_fields()
                            .map(|field| Hidden::Record { argument, field }),
                    );
                }
            }
            self.paths
                .entry(argument)
                .or_default()
                .extend(code.access_path().map(|path| match path {
                    AccessPath::Texture => "the texture unit",
                    AccessPath::Load => "direct access",
                    AccessPath::Surface => "a surface",
                }));
        }
        self.code(&code);
        Ok(())
    }

    pub fn code(&mut self, code: &Code) {
        self.helpers.extend(code.helpers());
        self.indent();
        code.write_to(&mut self.text);
    }
}

/// An operand that owns its register's name.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Word {
    Register(String),
    Immediate(u64),
}

impl Word {
    pub fn operand(&self) -> Operand<'_> {
        match self {
            Self::Register(name) => Operand::Register(name),
            Self::Immediate(bits) => Operand::Immediate(*bits),
        }
    }
}

impl fmt::Display for Word {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Register(name) => f.write_str(name),
            Self::Immediate(bits) => write!(f, "{bits:#x}"),
        }
    }
}
