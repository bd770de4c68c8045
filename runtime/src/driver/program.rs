//! PTX loaded into the driver, and launches of its functions.

use std::ffi::{CStr, CString, c_void};
use std::ptr;
use std::sync::Arc;

use cust::sys::{self, CUdevice_attribute, CUfunction_attribute, CUjit_option};

use super::{Handle, Queue, call, output};
use crate::{Error, Result};

const LOG_BYTES: usize = 16 << 10;

/// How the driver compiles PTX; see [`Device::with_jit`](crate::Device::with_jit).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Jit {
    /// Optimises across functions, but the driver compiles one module at a time in a process.
    #[default]
    WholeModule,
    /// Goes through the driver's linker, which many threads can use at once. Calls that are not
    /// inlined then follow the full calling convention, which costs registers.
    Parallel,
}

#[derive(Debug)]
pub(crate) struct Program {
    queue: Arc<Queue>,
    handle: Handle<sys::CUmod_st>,
}

impl Program {
    pub(crate) fn load(queue: &Arc<Queue>, ptx: &str, jit: Jit) -> Result<Arc<Self>> {
        let text = c_string(ptx.trim_start_matches('\u{feff}').trim_end_matches('\0'))?;
        let mut log = vec![0u8; LOG_BYTES];
        let mut options = [
            CUjit_option::CU_JIT_ERROR_LOG_BUFFER,
            CUjit_option::CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES,
        ];
        let mut values: [*mut c_void; 2] = [
            log.as_mut_ptr().cast(),
            ptr::without_provenance_mut(LOG_BYTES - 1),
        ];
        // SAFETY: the text ends in NUL, and the log and the options outlive the linker.
        let loaded = queue.run(|_| unsafe {
            let (options, values) = (options.as_mut_ptr(), values.as_mut_ptr());
            if jit == Jit::WholeModule {
                let text = text.as_ptr().cast();
                return output(|module| {
                    call!(cuModuleLoadDataEx(module, text, 2, options, values))
                });
            }
            let linker = output(|linker| call!(cuLinkCreate_v2(2, options, values, linker)))?;
            let module = link_and_load(linker, &text);
            sys::cuLinkDestroy(linker);
            module
        });
        let log = CStr::from_bytes_until_nul(&log)
            .unwrap_or_default()
            .to_string_lossy();
        match loaded {
            Ok(module) => Ok(Arc::new(Self {
                queue: queue.clone(),
                handle: Handle(module),
            })),
            Err(Error::Driver { message, .. }) => Err(Error::Load {
                log: format!("{message}\n{log}").trim_end().to_owned(),
            }),
            Err(other) => Err(other),
        }
    }

    pub(crate) fn function(self: &Arc<Self>, symbol: &str) -> Result<Function> {
        use CUfunction_attribute::*;
        let name = c_string(symbol)?;
        let shared_limit = self
            .queue
            .attribute(CUdevice_attribute::CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN)?;
        // SAFETY: the module is loaded, and the function comes from it.
        self.queue.run(|_| unsafe {
            let handle = output(|function| {
                call!(cuModuleGetFunction(function, self.handle.0, name.as_ptr()))
            })?;
            let get = |attribute| {
                output(|value| call!(cuFuncGetAttribute(value, attribute, handle)))
                    .map(|value| value as u32)
            };
            let static_shared_bytes = get(CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES)?;
            // Without this, the driver refuses launches with more than 48 KB. It is only a limit:
            // the split between shared memory and L1 follows what each launch asks for.
            let dynamic_shared_limit = shared_limit.saturating_sub(static_shared_bytes);
            call!(cuFuncSetAttribute(
                handle,
                CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                dynamic_shared_limit as i32
            ))?;
            Ok(Function {
                program: self.clone(),
                handle: Handle(handle),
                max_threads: get(CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK)?,
                registers: get(CU_FUNC_ATTRIBUTE_NUM_REGS)?,
                static_shared_bytes,
                dynamic_shared_limit,
            })
        })
    }
}

impl Drop for Program {
    fn drop(&mut self) {
        // SAFETY: every function holds its program, and the stream is idle.
        self.queue
            .release(|| unsafe { call!(cuModuleUnload(self.handle.0)) });
    }
}

/// # Safety
///
/// `linker` must be a new linker of the current context.
unsafe fn link_and_load(linker: sys::CUlinkState, ptx: &CStr) -> Result<sys::CUmodule> {
    let kind = sys::CUjitInputType::CU_JIT_INPUT_PTX;
    let (text, bytes) = (ptx.as_ptr().cast_mut().cast(), ptx.count_bytes() + 1);
    let (name, none) = (c"lowered.ptx".as_ptr(), ptr::null_mut());
    let mut size = 0;
    // SAFETY: the driver only reads the text, and the binary lives as long as the linker.
    unsafe {
        call!(cuLinkAddData_v2(
            linker,
            kind,
            text,
            bytes,
            name,
            0,
            none,
            none.cast()
        ))?;
        let binary = output(|binary| call!(cuLinkComplete(linker, binary, &mut size)))?;
        output(|module| call!(cuModuleLoadData(module, binary)))
    }
}

fn c_string(text: &str) -> Result<CString> {
    CString::new(text).map_err(|nul| Error::Load {
        log: format!("a NUL at byte {}", nul.nul_position()),
    })
}

#[derive(Debug)]
pub(crate) struct Function {
    program: Arc<Program>,
    handle: Handle<sys::CUfunc_st>,
    pub(crate) max_threads: u32,
    pub(crate) registers: u32,
    pub(crate) static_shared_bytes: u32,
    dynamic_shared_limit: u32,
}

impl Function {
    /// # Safety
    ///
    /// `parameters` must point to the value of each that the kernel declares, and the kernel must
    /// be sound with those values.
    pub(crate) unsafe fn launch(
        &self,
        [grid_x, grid_y, grid_z]: [u32; 3],
        [x, y, z]: [u32; 3],
        shared_bytes: u32,
        parameters: &mut [*mut c_void],
    ) -> Result<()> {
        if shared_bytes > self.dynamic_shared_limit {
            return Err(Error::LocalMemory {
                bytes: shared_bytes,
                limit: self.dynamic_shared_limit,
            });
        }
        // SAFETY: the driver copies the parameters before it returns; the rest is the caller's.
        self.program.queue.run(|stream| unsafe {
            call!(cuLaunchKernel(
                self.handle.0,
                grid_x,
                grid_y,
                grid_z,
                x,
                y,
                z,
                shared_bytes,
                stream,
                parameters.as_mut_ptr(),
                ptr::null_mut()
            ))
        })
    }
}
