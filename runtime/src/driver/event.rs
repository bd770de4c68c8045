//! Points in a device's stream, to wait for and to time.

use std::sync::Arc;
use std::time::Duration;

use cust::sys::{self, CUresult};

use super::{Handle, Queue, call, check, output};
use crate::Result;

/// A point in a device's stream, made by [`Device::record`](crate::Device::record).
#[derive(Debug)]
pub struct Event {
    queue: Arc<Queue>,
    handle: Handle<sys::CUevent_st>,
}

impl Event {
    pub(crate) fn record(queue: &Arc<Queue>) -> Result<Self> {
        // SAFETY: the context is current, and the event is recorded on one of its streams.
        queue.run(|stream| unsafe {
            let handle = Handle(output(|event| call!(cuEventCreate(event, 0)))?);
            let event = Self {
                queue: queue.clone(),
                handle,
            };
            call!(cuEventRecord(handle.0, stream))?;
            Ok(event)
        })
    }

    /// Waits until the work queued before this point has finished.
    pub fn wait(&self) -> Result<()> {
        // SAFETY: the event is alive.
        self.queue
            .run(|_| unsafe { call!(cuEventSynchronize(self.handle.0)) })
    }

    /// Whether the work queued before this point has finished.
    pub fn is_complete(&self) -> Result<bool> {
        self.queue.run(|_| {
            // SAFETY: the event is alive.
            let status = unsafe { sys::cuEventQuery(self.handle.0) };
            if status as u32 == CUresult::CUDA_ERROR_NOT_READY as u32 {
                return Ok(false);
            }
            check("cuEventQuery", status).map(|()| true)
        })
    }

    /// Waits for both events and returns the GPU's time between them, or zero if `earlier` is
    /// the later one.
    pub fn since(&self, earlier: &Self) -> Result<Duration> {
        self.queue.owns(&earlier.queue)?;
        earlier.wait()?;
        self.wait()?;
        // SAFETY: both events are alive.
        let milliseconds = self.queue.run(|_| unsafe {
            output(|time| call!(cuEventElapsedTime(time, earlier.handle.0, self.handle.0)))
        })?;
        Ok(Duration::from_secs_f64(
            f64::from(milliseconds.max(0.0)) / 1e3,
        ))
    }
}

impl Drop for Event {
    fn drop(&mut self) {
        // SAFETY: the driver itself defers freeing an event that is still queued.
        let _ = self
            .queue
            .run(|_| unsafe { call!(cuEventDestroy_v2(self.handle.0)) });
    }
}
