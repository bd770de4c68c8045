//! One compiled form of a kernel, and the binding of images to it.

use std::collections::BTreeMap;
use std::sync::Arc;

use ptx_defines::record::{ImageRecord, RecordField};
use ptx_lower::{Geometry, Hidden, Launch, Report, Value};
use smallvec::SmallVec;

use super::{Arg, Values};
use crate::Result;
use crate::driver::{Function, Program};

/// One compiled form of a kernel.
#[derive(Debug)]
pub struct Variant {
    pub(super) function: Function,
    info: ptx_lower::Kernel,
    /// The image arguments whose texture or surface handles are parameters.
    handles: Vec<(usize, Vec<RecordField>)>,
    ptx: Arc<str>,
    report: Option<Arc<Report>>,
}

impl Variant {
    pub(crate) fn new(
        program: &Arc<Program>,
        info: &ptx_lower::Kernel,
        ptx: Arc<str>,
        report: Option<Arc<Report>>,
    ) -> Result<Self> {
        let mut handles = BTreeMap::<_, Vec<_>>::new();
        for &hidden in &info.hidden {
            if let Hidden::Record { argument, field } = hidden
                && matches!(field, RecordField::Texture(_) | RecordField::Surface(_))
            {
                handles.entry(argument).or_default().push(field);
            }
        }
        Ok(Self {
            function: program.function(&info.symbol)?,
            info: info.clone(),
            handles: handles.into_iter().collect(),
            ptx,
            report,
        })
    }

    /// The PTX that the driver compiled.
    pub fn ptx(&self) -> &str {
        &self.ptx
    }

    /// What the pass chose and why. Stored PTX has no report.
    pub fn report(&self) -> Option<&Report> {
        self.report.as_deref()
    }

    /// Its manifest entry, with the assumptions that it makes.
    pub fn info(&self) -> &ptx_lower::Kernel {
        &self.info
    }

    /// The largest work-group that its registers allow.
    pub fn max_group_items(&self) -> u32 {
        self.function.max_threads
    }

    /// The registers of each thread.
    pub fn registers(&self) -> u32 {
        self.function.registers
    }

    /// The bytes of local memory that the kernel declares itself.
    pub fn shared_bytes(&self) -> u32 {
        self.function.static_shared_bytes
    }

    /// Gives each image the objects that this code uses, and packs the parameters.
    pub(super) fn plan(
        &self,
        launch: &Launch<'_>,
        arguments: &[Arg<'_>],
        parameters: &mut Vec<u8>,
    ) -> Result<Geometry> {
        let mut with_handles = SmallVec::<[(usize, ImageRecord); 8]>::new();
        for (index, fields) in &self.handles {
            if let Some(Arg::Image(image)) = arguments.get(*index) {
                let mut record = *image.record();
                image.fill_handles(&mut record, fields.iter().copied())?;
                with_handles.push((*index, record));
            }
        }

        let mut values = Values::from_slice(launch.arguments);
        for (index, record) in &with_handles {
            values[*index] = Value::Image { record, address: 0 };
        }
        for ((value, argument), declared) in
            values.iter_mut().zip(arguments).zip(&self.info.arguments)
        {
            if let (Value::Image { address, .. }, Arg::Image(image)) = (value, argument)
                && declared.needs_record()
            {
                *address = image.record_address()?;
            }
        }
        let launch = Launch {
            range: launch.range,
            arguments: &values,
        };
        Ok(self
            .info
            .plan(&launch, self.function.max_threads, parameters)?)
    }
}
