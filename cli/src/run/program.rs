//! Turns a sample's name or a file into the kernel to run.

use std::path::Path;

use anyhow::{Context, Result, bail};
use ptx_clang::{Options, Source};
use ptx_lower::{Filtering, Rewriter};
use ptx_runtime::{Device, Error, Kernel, Mode, Module};

use super::Arguments;
use super::samples::{SAMPLES, Sample};
use crate::lookup::find_kernel;
use crate::{compile, input, pass};

pub enum Program<'a> {
    Sample(&'static Sample),
    OpenCl(&'a Path),
    Ptx(&'a Path),
}

impl<'a> Program<'a> {
    pub fn find(name: &'a Path) -> Result<Self> {
        if let Some(sample) = SAMPLES.iter().find(|sample| name == Path::new(sample.name)) {
            return Ok(Self::Sample(sample));
        }
        match name
            .extension()
            .map(|extension| extension.to_ascii_lowercase())
        {
            Some(extension) if extension == "cl" => Ok(Self::OpenCl(name)),
            Some(extension) if extension == "ptx" => Ok(Self::Ptx(name)),
            _ => {
                let samples = SAMPLES.each_ref().map(|sample| sample.name).join(", ");
                bail!(
                    "`{}` is neither a .cl or .ptx file nor a sample: {samples}",
                    name.display()
                )
            }
        }
    }

    pub fn sample(&self) -> Option<&'static Sample> {
        match self {
            Self::Sample(sample) => Some(sample),
            _ => None,
        }
    }

    pub fn kernel(&self, device: &Device, arguments: &Arguments) -> Result<Kernel> {
        let compile = |source, own_flags: &[&str]| -> Result<_> {
            let own_flags = own_flags.iter().map(|&flag| flag.to_owned());
            let flags = own_flags
                .chain(arguments.clang_flags.iter().cloned())
                .collect();
            let options = Options {
                arch: device.arch(),
                flags,
            };
            let compiled = compile::with_clang(source, &options)?;
            Ok((compiled.ptx, compiled.signatures))
        };
        let (ptx, signatures) = match *self {
            Self::Sample(sample) => compile(Source::Text(sample.source), &["-cl-std=CL3.0"])?,
            Self::OpenCl(path) => compile(Source::File(path), &[])?,
            Self::Ptx(path) => (input::read(path)?, Vec::new()),
        };

        let filtering = if arguments.precise_filtering {
            Filtering::Precise
        } else {
            Filtering::default()
        };
        let rewriter = Rewriter::new().signatures(signatures).filtering(filtering);
        let mode = if arguments.generic {
            Mode::Generic
        } else {
            Mode::Specialised
        };
        let module = Module::with_mode(device, ptx, rewriter, mode);
        let name = arguments.program.display().to_string();
        let module = module.map_err(|error| match (error, self) {
            (Error::Lower(error), Self::Ptx(_)) => pass::diagnostic(&name, error),
            (Error::Lower(error), _) => pass::diagnostic(&format!("{name}, as PTX"), error),
            (other, _) => other.into(),
        })?;
        let chosen = find_kernel(module.manifest(), arguments.kernel.as_deref()).context(name)?;
        Ok(module.kernel(&chosen.name)?)
    }
}
