//! Kernels: checking a launch, choosing its variant and queueing it.

mod argument;
mod cache;
mod history;
mod variant;

use std::cell::Cell;

use ptx_lower::{Facts, Geometry, Launch, NdRange, Value};
use smallvec::SmallVec;

pub use argument::{Arg, Scalar};
pub(crate) use cache::Cache;
pub use variant::Variant;

use crate::once::get_or_try_init;
use crate::{Module, Result};

/// Most launches fit without allocating.
type Values<'a> = SmallVec<[Value<'a>; 24]>;

thread_local! {
    /// Keeps its capacity from one launch to the next.
    static PARAMETERS: Cell<Vec<u8>> = const { Cell::new(Vec::new()) };
}

/// One kernel of a [`Module`]. All handles to it share its variants.
#[derive(Clone, Debug)]
pub struct Kernel {
    module: Module,
    index: usize,
}

/// A launch with everything done but the driver's call, from [`Kernel::prepare`].
///
/// It borrows its images and buffers, so they cannot be freed before it runs:
///
/// ```compile_fail,E0505
/// # use ptx_runtime::{Image, Kernel, NdRange, Result};
/// # fn run(kernel: Kernel, image: Image) -> Result<()> {
/// let prepared = kernel.prepare(NdRange::new([8, 8]), &[(&image).into()])?;
/// drop(image);
/// unsafe { prepared.launch() }
/// # }
/// ```
#[derive(Debug)]
pub struct Prepared<'a> {
    variant: &'a Variant,
    geometry: Geometry,
    parameters: Vec<u8>,
}

impl Kernel {
    pub(crate) fn new(module: Module, index: usize) -> Self {
        Self { module, index }
    }

    /// Its name and arguments.
    pub fn info(&self) -> &ptx_lower::Kernel {
        &self.module.manifest().kernels[self.index]
    }

    /// How many forms of it have been compiled.
    pub fn variant_count(&self) -> usize {
        self.module.cache(self.index).variants().count()
    }

    /// Checks the arguments, compiles a variant if none fits, and queues the kernel.
    ///
    /// The arguments may be dropped at once: freeing one waits for the kernel.
    ///
    /// # Safety
    ///
    /// Image accesses are safe at any coordinate, but the rest of a kernel is unchecked code.
    /// It must stay inside its buffers, and a stored manifest must be the one made with its PTX.
    pub unsafe fn launch(&self, range: NdRange, arguments: &[Arg<'_>]) -> Result<()> {
        // A launch from another thread-local's destructor finds this one gone, and allocates.
        let parameters = PARAMETERS.try_with(Cell::take).unwrap_or_default();
        let prepared = self.prepare_in(parameters, range, arguments)?;
        // SAFETY: the caller's promise.
        let queued = unsafe { prepared.launch() };
        let _ = PARAMETERS.try_with(|cell| cell.set(prepared.parameters));
        queued
    }

    /// Does all that [`launch`](Self::launch) does except queue the kernel, so that it can be
    /// timed alone or repeated.
    pub fn prepare<'a>(&'a self, range: NdRange, arguments: &[Arg<'a>]) -> Result<Prepared<'a>> {
        self.prepare_in(Vec::new(), range, arguments)
    }

    /// The code that this launch would run, compiled if need be.
    pub fn variant(&self, range: NdRange, arguments: &[Arg<'_>]) -> Result<&Variant> {
        let mut values = Values::new();
        self.describe(arguments, &mut values)?;
        self.select(&Launch {
            range,
            arguments: &values,
        })
    }

    /// The kernel compiled with no facts, for what can be known of it before any launch.
    pub fn generic(&self) -> Result<&Variant> {
        let load = || self.module.load(self.index, &Facts::new()).map(Box::new);
        Ok(get_or_try_init(
            &self.module.cache(self.index).generic,
            load,
        )?)
    }

    fn prepare_in<'a>(
        &'a self,
        mut parameters: Vec<u8>,
        range: NdRange,
        arguments: &[Arg<'a>],
    ) -> Result<Prepared<'a>> {
        let mut values = Values::new();
        self.describe(arguments, &mut values)?;
        let launch = Launch {
            range,
            arguments: &values,
        };
        let variant = self.select(&launch)?;
        let geometry = variant.plan(&launch, arguments, &mut parameters)?;
        Ok(Prepared {
            variant,
            geometry,
            parameters,
        })
    }

    fn describe<'a>(&self, arguments: &'a [Arg<'_>], values: &mut Values<'a>) -> Result<()> {
        for argument in arguments {
            values.push(argument.describe(self.module.device())?);
        }
        Ok(())
    }

    fn select(&self, launch: &Launch<'_>) -> Result<&Variant> {
        self.info().check(launch)?;
        let load = |facts: &Facts| self.module.load(self.index, facts);
        self.module.cache(self.index).select(launch, load)
    }
}

impl<'a> Prepared<'a> {
    /// The code that it runs.
    pub fn variant(&self) -> &'a Variant {
        self.variant
    }

    /// Its grid, block and dynamic shared memory.
    pub fn geometry(&self) -> Geometry {
        self.geometry
    }

    /// Queues the kernel.
    ///
    /// # Safety
    ///
    /// As for [`Kernel::launch`].
    pub unsafe fn launch(&self) -> Result<()> {
        let Geometry {
            grid,
            block,
            shared_bytes,
        } = self.geometry;
        let start = self.parameters.as_ptr().cast_mut();
        let mut parameters: SmallVec<[_; 64]> = (self.variant.info().parameter_offsets())
            .map(|offset| start.wrapping_add(offset).cast())
            .collect();
        // SAFETY: the manifest laid the parameters out; the kernel is the caller's promise.
        unsafe {
            self.variant
                .function
                .launch(grid, block, shared_bytes, &mut parameters)
        }
    }
}
