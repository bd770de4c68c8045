//! A GPU with the context and stream that its work goes to.

use std::sync::Arc;
use std::time::Duration;

use cust::sys::{CUcontext, CUdevice_attribute, CUstream};

use crate::driver::{self, Queue};
use crate::{Event, Jit, Limits, Result};

/// A GPU and one in-order stream on it.
///
/// Clones share the stream. Every call works from any thread, and leaves that thread's current
/// CUDA context as it found it.
#[derive(Clone, Debug)]
pub struct Device {
    inner: Arc<Inner>,
    pub(crate) jit: Jit,
}

#[derive(Debug)]
struct Inner {
    queue: Arc<Queue>,
    name: String,
    compute_capability: (u32, u32),
    limits: Limits,
}

impl Device {
    /// The number of GPUs. Having none is [`Error::NoGpu`](crate::Error::NoGpu).
    pub fn count() -> Result<u32> {
        driver::device_count()
    }

    /// Opens a new stream in the primary context of GPU number `ordinal`.
    pub fn new(ordinal: u32) -> Result<Self> {
        Self::describe(Queue::open(ordinal)?)
    }

    /// Works in the caller's context and on the caller's stream, and destroys neither.
    ///
    /// # Safety
    ///
    /// `stream` must be a stream of `context`, or null for its legacy default stream; not
    /// `CU_STREAM_PER_THREAD`. Both must outlive this device and everything made from it.
    pub unsafe fn from_raw(context: CUcontext, stream: CUstream) -> Result<Self> {
        // SAFETY: the caller's promise.
        Self::describe(unsafe { Queue::borrow(context, stream)? })
    }

    fn describe(queue: Queue) -> Result<Self> {
        use CUdevice_attribute::*;
        let inner = Arc::new(Inner {
            name: queue.device_name()?,
            compute_capability: (
                queue.attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)?,
                queue.attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)?,
            ),
            limits: Limits::query(&queue)?,
            queue: Arc::new(queue),
        });
        Ok(Self {
            inner,
            jit: Jit::default(),
        })
    }

    /// The same device and stream, whose new modules are compiled in this way.
    #[must_use]
    pub fn with_jit(self, jit: Jit) -> Self {
        Self { jit, ..self }
    }

    pub(crate) fn queue(&self) -> &Arc<Queue> {
        &self.inner.queue
    }

    /// The GPU's product name.
    pub fn name(&self) -> &str {
        &self.inner.name
    }

    /// The major and minor compute capability.
    pub fn compute_capability(&self) -> (u32, u32) {
        self.inner.compute_capability
    }

    /// The architecture to compile for, such as `sm_90`.
    pub fn arch(&self) -> String {
        let (major, minor) = self.compute_capability();
        format!("sm_{major}{minor}")
    }

    /// The sizes that this GPU allows.
    pub fn limits(&self) -> &Limits {
        &self.inner.limits
    }

    /// Any attribute that [`Limits`] does not hold.
    pub fn attribute(&self, attribute: CUdevice_attribute) -> Result<u32> {
        self.queue().attribute(attribute)
    }

    /// The bytes of device memory that no process is using.
    pub fn free_memory(&self) -> Result<usize> {
        Ok(self.queue().memory()?.0)
    }

    /// The context, for the caller's own driver calls.
    pub fn raw_context(&self) -> CUcontext {
        self.queue().context()
    }

    /// The stream, for ordering the caller's own work with ours.
    pub fn raw_stream(&self) -> CUstream {
        self.queue().stream()
    }

    /// Waits for all queued work. A kernel's fault is reported here, or by the next transfer.
    pub fn synchronize(&self) -> Result<()> {
        self.queue().synchronize()
    }

    /// Marks the current end of the stream.
    pub fn record(&self) -> Result<Event> {
        Event::record(self.queue())
    }

    /// The GPU's time from before `work` to the end of what it queues.
    ///
    /// Compiling inside `work` would count, so [prepare](crate::Kernel::prepare) launches first.
    pub fn time(&self, work: impl FnOnce() -> Result<()>) -> Result<Duration> {
        let start = self.record()?;
        work()?;
        self.record()?.since(&start)
    }
}
