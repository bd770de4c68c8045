//! The error codes of the OpenCL host API.

use crate::constants;

constants! {
    /// A failure, as the OpenCL host API numbers it.
    ///
    /// ```
    /// use ptx_defines::ErrorCode;
    ///
    /// let code = ErrorCode::try_from(-40)?;
    /// assert_eq!(code.to_string(), "CL_INVALID_IMAGE_SIZE");
    /// assert!(code.is_callers_mistake());
    /// # Ok::<(), ptx_defines::UnknownValue>(())
    /// ```
    pub enum ErrorCode: i32, "error code", ["CL_", "CL_"] {
        DeviceNotFound = -1, "DEVICE_NOT_FOUND", V1_0;
        DeviceNotAvailable = -2, "DEVICE_NOT_AVAILABLE", V1_0;
        CompilerNotAvailable = -3, "COMPILER_NOT_AVAILABLE", V1_0;
        MemObjectAllocationFailure = -4, "MEM_OBJECT_ALLOCATION_FAILURE", V1_0;
        OutOfResources = -5, "OUT_OF_RESOURCES", V1_0;
        OutOfHostMemory = -6, "OUT_OF_HOST_MEMORY", V1_0;
        ProfilingInfoNotAvailable = -7, "PROFILING_INFO_NOT_AVAILABLE", V1_0;
        MemCopyOverlap = -8, "MEM_COPY_OVERLAP", V1_0;
        ImageFormatMismatch = -9, "IMAGE_FORMAT_MISMATCH", V1_0;
        ImageFormatNotSupported = -10, "IMAGE_FORMAT_NOT_SUPPORTED", V1_0;
        BuildProgramFailure = -11, "BUILD_PROGRAM_FAILURE", V1_0;
        MapFailure = -12, "MAP_FAILURE", V1_0;
        MisalignedSubBufferOffset = -13, "MISALIGNED_SUB_BUFFER_OFFSET", V1_1;
        ExecStatusErrorForEventsInWaitList = -14, "EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST", V1_1;
        CompileProgramFailure = -15, "COMPILE_PROGRAM_FAILURE", V1_2;
        LinkerNotAvailable = -16, "LINKER_NOT_AVAILABLE", V1_2;
        LinkProgramFailure = -17, "LINK_PROGRAM_FAILURE", V1_2;
        DevicePartitionFailed = -18, "DEVICE_PARTITION_FAILED", V1_2;
        KernelArgInfoNotAvailable = -19, "KERNEL_ARG_INFO_NOT_AVAILABLE", V1_2;
        InvalidValue = -30, "INVALID_VALUE", V1_0;
        InvalidDeviceType = -31, "INVALID_DEVICE_TYPE", V1_0;
        InvalidPlatform = -32, "INVALID_PLATFORM", V1_0;
        InvalidDevice = -33, "INVALID_DEVICE", V1_0;
        InvalidContext = -34, "INVALID_CONTEXT", V1_0;
        InvalidQueueProperties = -35, "INVALID_QUEUE_PROPERTIES", V1_0;
        InvalidCommandQueue = -36, "INVALID_COMMAND_QUEUE", V1_0;
        InvalidHostPtr = -37, "INVALID_HOST_PTR", V1_0;
        InvalidMemObject = -38, "INVALID_MEM_OBJECT", V1_0;
        InvalidImageFormatDescriptor = -39, "INVALID_IMAGE_FORMAT_DESCRIPTOR", V1_0;
        InvalidImageSize = -40, "INVALID_IMAGE_SIZE", V1_0;
        InvalidSampler = -41, "INVALID_SAMPLER", V1_0;
        InvalidBinary = -42, "INVALID_BINARY", V1_0;
        InvalidBuildOptions = -43, "INVALID_BUILD_OPTIONS", V1_0;
        InvalidProgram = -44, "INVALID_PROGRAM", V1_0;
        InvalidProgramExecutable = -45, "INVALID_PROGRAM_EXECUTABLE", V1_0;
        InvalidKernelName = -46, "INVALID_KERNEL_NAME", V1_0;
        InvalidKernelDefinition = -47, "INVALID_KERNEL_DEFINITION", V1_0;
        InvalidKernel = -48, "INVALID_KERNEL", V1_0;
        InvalidArgIndex = -49, "INVALID_ARG_INDEX", V1_0;
        InvalidArgValue = -50, "INVALID_ARG_VALUE", V1_0;
        InvalidArgSize = -51, "INVALID_ARG_SIZE", V1_0;
        InvalidKernelArgs = -52, "INVALID_KERNEL_ARGS", V1_0;
        InvalidWorkDimension = -53, "INVALID_WORK_DIMENSION", V1_0;
        InvalidWorkGroupSize = -54, "INVALID_WORK_GROUP_SIZE", V1_0;
        InvalidWorkItemSize = -55, "INVALID_WORK_ITEM_SIZE", V1_0;
        InvalidGlobalOffset = -56, "INVALID_GLOBAL_OFFSET", V1_0;
        InvalidEventWaitList = -57, "INVALID_EVENT_WAIT_LIST", V1_0;
        InvalidEvent = -58, "INVALID_EVENT", V1_0;
        InvalidOperation = -59, "INVALID_OPERATION", V1_0;
        InvalidGlObject = -60, "INVALID_GL_OBJECT", V1_0;
        InvalidBufferSize = -61, "INVALID_BUFFER_SIZE", V1_0;
        InvalidMipLevel = -62, "INVALID_MIP_LEVEL", V1_0;
        InvalidGlobalWorkSize = -63, "INVALID_GLOBAL_WORK_SIZE", V1_0;
        InvalidProperty = -64, "INVALID_PROPERTY", V1_1;
        InvalidImageDescriptor = -65, "INVALID_IMAGE_DESCRIPTOR", V1_2;
        InvalidCompilerOptions = -66, "INVALID_COMPILER_OPTIONS", V1_2;
        InvalidLinkerOptions = -67, "INVALID_LINKER_OPTIONS", V1_2;
        InvalidDevicePartitionCount = -68, "INVALID_DEVICE_PARTITION_COUNT", V1_2;
        InvalidPipeSize = -69, "INVALID_PIPE_SIZE", V2_0;
        InvalidDeviceQueue = -70, "INVALID_DEVICE_QUEUE", V2_0;
        InvalidSpecId = -71, "INVALID_SPEC_ID", V2_2;
        MaxSizeRestrictionExceeded = -72, "MAX_SIZE_RESTRICTION_EXCEEDED", V2_2;
    }
}

impl ErrorCode {
    /// Whether the call was wrong, rather than right and unable to succeed.
    pub const fn is_callers_mistake(self) -> bool {
        self.value() <= Self::InvalidValue.value()
    }
}
