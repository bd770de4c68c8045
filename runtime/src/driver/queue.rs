//! A CUDA context with one stream: the place where all of a device's work is ordered.

use std::ffi::CStr;
use std::marker::PhantomData;
use std::ptr;

use cust::sys::{self, CUcontext, CUdevice, CUdevice_attribute, CUstream};

use super::{Handle, call, output};
use crate::{Error, Result};

/// The number of GPUs, which is at least one.
pub(crate) fn device_count() -> Result<u32> {
    // SAFETY: neither call has a precondition.
    let count = unsafe {
        call!(cuInit(0))?;
        output(|count| call!(cuDeviceGetCount(count)))?
    };
    if count > 0 {
        Ok(count as u32)
    } else {
        Err(Error::NoGpu)
    }
}

#[derive(Debug)]
pub(crate) struct Queue {
    device: CUdevice,
    context: Handle<sys::CUctx_st>,
    stream: Handle<sys::CUstream_st>,
    /// Whether the stream and a reference to the primary context are ours to release.
    owned: bool,
}

impl Queue {
    /// A new stream in a GPU's primary context.
    pub(crate) fn open(ordinal: u32) -> Result<Self> {
        let count = device_count()?;
        if ordinal >= count {
            return Err(Error::NoSuchDevice { ordinal, count });
        }
        let flags = sys::CUstream_flags::CU_STREAM_NON_BLOCKING as u32;
        // SAFETY: the driver is initialised, and each handle comes from the call before.
        unsafe {
            let device = output(|device| call!(cuDeviceGet(device, ordinal as i32)))?;
            let context = output(|context| call!(cuDevicePrimaryCtxRetain(context, device)))?;
            let mut queue = Self {
                device,
                context: Handle(context),
                stream: Handle(ptr::null_mut()),
                owned: true,
            };
            let stream = queue.run(|_| output(|stream| call!(cuStreamCreate(stream, flags))))?;
            queue.stream = Handle(stream);
            Ok(queue)
        }
    }

    /// # Safety
    ///
    /// `stream` must belong to `context`, and both must outlive the queue.
    pub(crate) unsafe fn borrow(context: CUcontext, stream: CUstream) -> Result<Self> {
        let mut queue = Self {
            device: 0,
            context: Handle(context),
            stream: Handle(stream),
            owned: false,
        };
        // SAFETY: the context is current.
        queue.device = queue.run(|_| unsafe { output(|device| call!(cuCtxGetDevice(device))) })?;
        Ok(queue)
    }

    pub(crate) fn context(&self) -> CUcontext {
        self.context.0
    }

    pub(crate) fn stream(&self) -> CUstream {
        self.stream.0
    }

    /// Refuses a resource of another queue, whose release would not wait for this one.
    #[inline]
    pub(crate) fn owns(&self, resource_queue: &Self) -> Result<()> {
        if ptr::eq(self, resource_queue) {
            Ok(())
        } else {
            Err(Error::ForeignDevice)
        }
    }

    /// Runs `work` with the context current, and leaves the thread's own context as it was.
    #[inline]
    pub(super) fn run<T>(&self, work: impl FnOnce(CUstream) -> Result<T>) -> Result<T> {
        // SAFETY: the context lives as long as the queue.
        let _pushed = unsafe {
            if output(|current| call!(cuCtxGetCurrent(current)))? == self.context.0 {
                None
            } else {
                call!(cuCtxPushCurrent_v2(self.context.0))?;
                Some(Pushed(PhantomData))
            }
        };
        work(self.stream.0)
    }

    /// Queues `work` and waits for it, as any copy to or from borrowed host memory must.
    pub(super) fn finish(&self, work: impl FnOnce(CUstream) -> Result<()>) -> Result<()> {
        self.run(|stream| {
            work(stream)?;
            // SAFETY: the stream lives as long as the queue.
            unsafe { call!(cuStreamSynchronize(stream)) }
        })
    }

    pub(crate) fn synchronize(&self) -> Result<()> {
        self.finish(|_| Ok(()))
    }

    /// Frees a resource once no queued work can be using it.
    ///
    /// `Drop` has nobody to report to. A failed wait means that a kernel faulted, after which
    /// nothing runs in the context, and every later call returns that error anyway.
    pub(super) fn release(&self, free: impl FnOnce() -> Result<()>) {
        let _ = self.run(|_| {
            let _ = self.synchronize();
            free()
        });
    }

    pub(crate) fn attribute(&self, attribute: CUdevice_attribute) -> Result<u32> {
        // SAFETY: the device handle is valid.
        let value =
            unsafe { output(|value| call!(cuDeviceGetAttribute(value, attribute, self.device)))? };
        Ok(value as u32)
    }

    pub(crate) fn device_name(&self) -> Result<String> {
        let mut name = [0u8; 256];
        // SAFETY: the length given leaves the last NUL alone.
        unsafe { call!(cuDeviceGetName(name.as_mut_ptr().cast(), 255, self.device))? };
        Ok(CStr::from_bytes_until_nul(&name)
            .unwrap_or_default()
            .to_string_lossy()
            .into_owned())
    }

    /// The free and total bytes of device memory.
    pub(crate) fn memory(&self) -> Result<(usize, usize)> {
        let (mut free, mut total) = (0, 0);
        // SAFETY: the context is current.
        self.run(|_| unsafe { call!(cuMemGetInfo_v2(&mut free, &mut total)) })?;
        Ok((free, total))
    }
}

impl Drop for Queue {
    fn drop(&mut self) {
        if !self.owned {
            return;
        }
        // SAFETY: every resource holds the queue, so none is left to use these handles.
        unsafe {
            if !self.stream.0.is_null() {
                self.release(|| call!(cuStreamDestroy_v2(self.stream.0)));
            }
            sys::cuDevicePrimaryCtxRelease_v2(self.device);
        }
    }
}

/// Pops the context that this thread pushed.
struct Pushed(PhantomData<*const ()>);

impl Drop for Pushed {
    fn drop(&mut self) {
        let mut popped = ptr::null_mut();
        // SAFETY: pairs with the push that made `self`.
        unsafe { sys::cuCtxPopCurrent_v2(&mut popped) };
    }
}
