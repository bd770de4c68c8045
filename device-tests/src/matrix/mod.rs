//! Every kind, format, sampler and operation on the GPU, against the CPU model.
//!
//! There is one trial for each kind and channel type, such as `matrix::2d_array::unorm_int8`.

mod images;
mod kernel;
pub(crate) mod open_calls;
mod plain_names;
mod report;
mod run;
mod source;
mod variant;

use std::sync::LazyLock;

use anyhow::{Context, Result, anyhow};
use libtest_mimic::{Failed, Trial};
use ptx_defines::{ChannelType, Format, ImageKind};
use ptx_runtime::Device;

use report::Report;

/// All trials share one device, so that they can share the generic kernels.
pub(crate) fn device() -> Result<&'static Device> {
    static DEVICE: LazyLock<ptx_runtime::Result<Device>> = LazyLock::new(|| Device::new(0));
    DEVICE.as_ref().map_err(|error| anyhow!("{error}"))
}

fn check(kind: ImageKind, formats: &[Format]) -> Result<(), Failed> {
    let mut report = Report::default();
    for &format in formats {
        if let Err(error) = run::format(kind, format, &mut report).context(format) {
            report.add_error(&error);
        }
    }
    report.into_result()
}

pub fn trials() -> Vec<Trial> {
    let trial = |kind: ImageKind, channel_type: ChannelType| {
        let formats: Vec<_> = ptx_image_probes::formats(kind)
            .filter(|format| format.channel_type() == channel_type)
            .collect();
        let type_name = channel_type.name().to_lowercase();
        let name = format!("matrix::{}::{type_name}", plain_names::kind(kind));
        (!formats.is_empty()).then(|| Trial::test(name, move || check(kind, &formats)))
    };
    let pairs = ChannelType::ALL
        .into_iter()
        .flat_map(|ty| ImageKind::ALL.map(|kind| (kind, ty)));
    pairs
        .filter_map(|(kind, channel_type)| trial(kind, channel_type))
        .collect()
}
