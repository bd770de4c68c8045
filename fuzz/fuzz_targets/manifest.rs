//! Whatever parses as a manifest survives printing, and the launch rules do not panic on it.

#![no_main]

use ptx_defines::record::ImageRecord;
use ptx_defines::{Format, ImageKind};
use ptx_lower::{ArgumentKind, Launch, Manifest, NdRange, Value};
use ptx_sampler::Sampler;

libfuzzer_sys::fuzz_target!(|json: &str| {
    let Ok(manifest) = Manifest::from_json(json) else {
        return;
    };
    assert_eq!(Manifest::from_json(&manifest.to_json()).unwrap(), manifest);

    let record = ImageRecord::new(ImageKind::D2, Format::R32F, [4096, 4096, 1]);
    for kernel in &manifest.kernels {
        let arguments = kernel.arguments.iter().map(|argument| match argument.kind {
            ArgumentKind::Image { .. } => Value::Image {
                record: &record,
                address: 512,
            },
            ArgumentKind::Sampler => Value::Sampler(Sampler::new()),
            ArgumentKind::Local => Value::Local(64),
            ArgumentKind::Value => Value::Bytes(&[0x7f; 4]),
            _ => Value::Pointer(1024),
        });
        let arguments: Vec<_> = arguments.collect();
        for range in [
            NdRange::new([4096, 4096]),
            NdRange::new([u64::MAX, 3, 1 << 40]),
        ] {
            let launch = Launch {
                range,
                arguments: &arguments,
            };
            // Planning is tried on launches that break an assumption too, to reach more of it.
            let _ = kernel.accepts(&launch);
            if kernel.check(&launch).is_ok() {
                let _ = kernel.plan(&launch, 1024, &mut Vec::new());
            }
        }
    }
});
