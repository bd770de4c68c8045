//! The out-of-line functions that generic code shares.

use std::fmt;

use ptx_defines::NumericClass;
use ptx_sampler::Sampler;

use super::builder::Builder;
use super::lower::{self, Form, MipForm};
use super::{Code, EmitError, Emitter, TexelType};

/// A function that generic code calls. It prints as its name, less the emitter's prefix.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Helper(pub(super) Job);

/// What a helper does. Its arguments are listed with each job.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Job {
    /// The record, the coordinate, and the sampler unless it is known.
    Read {
        form: Form,
        class: NumericClass,
        sampler: Option<Sampler>,
        coherent: bool,
    },
    /// The record, the coordinate, and four channels.
    Write { form: Form, class: NumericClass },
}

impl Job {
    pub(super) fn returns_texel(self) -> bool {
        !matches!(self, Self::Write { .. })
    }

    /// The number of 32-bit arguments.
    fn words(self) -> usize {
        match self {
            Self::Read { form, sampler, .. } => form.operands() + usize::from(sampler.is_none()),
            Self::Write { form, .. } => form.operands() + 4,
        }
    }
}

impl fmt::Display for Helper {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (verb, class, form) = match self.0 {
            Job::Read {
                form,
                class,
                coherent: true,
                ..
            } => ("load", class, form),
            Job::Read { form, class, .. } => ("read", class, form),
            Job::Write { form, class } => ("write", class, form),
        };
        let coordinate = if form.is_float { "f32" } else { "i32" };
        let mip = match form.mip {
            MipForm::Base => "",
            MipForm::Level => "_level",
            MipForm::Lod => "_lod",
            MipForm::Gradients => "_grad",
        };
        write!(f, "{verb}_{class}_{}_{coordinate}{mip}", form.kind)?;
        match self.0 {
            Job::Read {
                sampler: Some(sampler),
                ..
            } => write!(f, "_{:x}", sampler.bits()),
            _ => Ok(()),
        }
    }
}

/// The `.func` of a [`Helper`]. Print it, or its prototype, before the first call.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Definition {
    name: String,
    job: Job,
    body: Code,
}

const RECORD: &str = "%image";
const RESULTS: [&str; 4] = ["%c0", "%c1", "%c2", "%c3"];

impl Definition {
    pub(super) fn new(emitter: &Emitter, helper: Helper) -> Result<Self, EmitError> {
        let Helper(job) = helper;
        let name = format!("{}{helper}", emitter.helper_prefix.as_deref().unwrap_or(""));
        let mut builder = Builder::new(emitter);
        builder.name(&name)?;
        let words = (0..job.words())
            .map(|index| builder.float((&format!("%a{index}")).into()))
            .collect::<Result<Vec<_>, _>>()?;
        if let Some(texel) = lower::helper(&mut builder, job, RECORD, &words)? {
            builder.set_texel(&super::Texel::new(TexelType::U32, RESULTS), texel)?;
        }
        Ok(Self {
            name,
            job,
            body: builder.finish(),
        })
    }

    /// The function's declaration, ending in a newline.
    pub fn prototype(&self) -> impl fmt::Display {
        fmt::from_fn(|f| {
            self.signature(f)?;
            f.write_str(";\n")
        })
    }

    /// The instructions of its body. They read the record's address from `%image`
    /// and the other arguments from `%a0` up, and leave a result in `%c0` to `%c3`.
    pub fn body(&self) -> &Code {
        &self.body
    }

    fn signature(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(".func ")?;
        if self.job.returns_texel() {
            f.write_str("(.param .align 16 .b8 texel[16]) ")?;
        }
        write!(f, "{}(.reg .b64 {RECORD}", self.name)?;
        (0..self.job.words()).try_for_each(|index| write!(f, ", .reg .b32 %a{index}"))?;
        f.write_str(")")
    }
}

impl fmt::Display for Definition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.signature(f)?;
        if self.job.returns_texel() {
            write!(f, "\n{{\n\t.reg .b32 %c<4>;\n\t{}", self.body)?;
            writeln!(f, "\tst.param.v4.b32 [texel], {{{}}};", RESULTS.join(", "))?;
        } else {
            write!(f, "\n{{\n\t{}", self.body)?;
        }
        f.write_str("\tret;\n}\n")
    }
}
