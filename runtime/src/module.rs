//! Modules: PTX, and the loading of each kernel's code when it is first needed.

use std::sync::{Arc, Mutex, PoisonError};

use ptx_lower::{Facts, Manifest, Report, Rewriter};

use crate::driver::Program;
use crate::kernel::Cache;
use crate::{Device, Error, Kernel, Result, Variant};

/// Which code a module runs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Mode {
    /// Each kernel is compiled for the formats, samplers and values that it is launched with.
    #[default]
    Specialised,
    /// The module is compiled once, to code that reads all of those at run time.
    Generic,
}

/// The kernels of one PTX text. Clones share the compiled code, across threads too.
///
/// Making a module only runs the pass. The driver compiles nothing until a launch needs it.
#[derive(Clone, Debug)]
pub struct Module(Arc<Inner>);

#[derive(Debug)]
struct Inner {
    device: Device,
    manifest: Manifest,
    /// One for each kernel of the manifest.
    caches: Vec<Cache>,
    /// All the kernels, lowered together.
    whole: Code,
    /// What to specialise from, in that mode.
    open: Option<(String, Rewriter)>,
}

/// Lowered PTX, which the driver compiles when a kernel of it is first needed.
#[derive(Debug)]
struct Code {
    ptx: Arc<str>,
    report: Option<Arc<Report>>,
    program: Mutex<Option<Arc<Program>>>,
}

impl Module {
    /// A module that specialises its kernels, from PTX whose image calls are still open.
    pub fn new(device: &Device, ptx: impl Into<String>, rewriter: Rewriter) -> Result<Self> {
        Self::with_mode(device, ptx, rewriter, Mode::default())
    }

    /// As [`new`](Self::new), in either mode.
    pub fn with_mode(
        device: &Device,
        ptx: impl Into<String>,
        rewriter: Rewriter,
        mode: Mode,
    ) -> Result<Self> {
        let ptx = ptx.into();
        let generic = rewriter.rewrite(&ptx)?;
        let whole = Code::new(generic.ptx(), Some(generic.report().clone()));
        let open = (mode == Mode::Specialised).then_some((ptx, rewriter));
        Ok(Self::assemble(
            device,
            generic.manifest().clone(),
            whole,
            open,
        ))
    }

    /// A module from the stored output of the pass, which is run as it stands.
    ///
    /// If it was specialised, a launch that breaks its assumptions is an error.
    pub fn from_lowered(
        device: &Device,
        ptx: impl Into<String>,
        manifest: Manifest,
    ) -> Result<Self> {
        Ok(Self::assemble(
            device,
            manifest,
            Code::new(ptx.into(), None),
            None,
        ))
    }

    fn assemble(
        device: &Device,
        manifest: Manifest,
        whole: Code,
        open: Option<(String, Rewriter)>,
    ) -> Self {
        let caches = manifest.kernels.iter().map(|_| Cache::new()).collect();
        Self(Arc::new(Inner {
            device: device.clone(),
            manifest,
            caches,
            whole,
            open,
        }))
    }

    /// The kernels' names and arguments.
    pub fn manifest(&self) -> &Manifest {
        &self.0.manifest
    }

    /// The kernel with this name in the source.
    pub fn kernel(&self, name: &str) -> Result<Kernel> {
        let index = self
            .manifest()
            .kernels
            .iter()
            .position(|kernel| kernel.name == name);
        let index = index.ok_or_else(|| Error::NoSuchKernel(name.to_owned()))?;
        Ok(Kernel::new(self.clone(), index))
    }

    pub(crate) fn device(&self) -> &Device {
        &self.0.device
    }

    pub(crate) fn cache(&self, kernel: usize) -> &Cache {
        &self.0.caches[kernel]
    }

    /// Loads code for one kernel, specialised for `facts` if it can be.
    pub(crate) fn load(&self, kernel: usize, facts: &Facts) -> Result<Variant> {
        let info = &self.manifest().kernels[kernel];
        // Each variant would have its own copy of the module's variables.
        let Some((ptx, rewriter)) = self.0.open.as_ref().filter(|_| !info.shares_variables) else {
            return self.0.whole.load(self.device(), info);
        };
        let lowered = rewriter.specialise(ptx, &info.name, facts)?;
        let missing = || Error::NoSuchKernel(info.name.clone());
        let info = lowered.manifest().kernel(&info.name).ok_or_else(missing)?;
        Code::new(lowered.ptx(), Some(lowered.report().clone())).load(self.device(), info)
    }
}

impl Code {
    fn new(ptx: impl Into<Arc<str>>, report: Option<Report>) -> Self {
        Self {
            ptx: ptx.into(),
            report: report.map(Arc::new),
            program: Mutex::default(),
        }
    }

    /// One of its kernels. The first call has the driver compile them all.
    fn load(&self, device: &Device, info: &ptx_lower::Kernel) -> Result<Variant> {
        let mut slot = self.program.lock().unwrap_or_else(PoisonError::into_inner);
        let program = match &mut *slot {
            Some(program) => program,
            None => slot.insert(Program::load(device.queue(), &self.ptx, device.jit)?),
        };
        Variant::new(program, info, self.ptx.clone(), self.report.clone())
    }
}
