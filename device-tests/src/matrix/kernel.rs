//! Loads the kernel of a variant. Formats whose generic code is the same share one.

use std::collections::HashMap;
use std::sync::{Arc, LazyLock, Mutex, OnceLock};

use anyhow::{Result, anyhow};
use ptx_defines::{Format, ImageKind};
use ptx_image_probes::Probe;
use ptx_lower::Rewriter;
use ptx_runtime::{Kernel, Mode, Module};

use super::device;
use super::source::{self, filtering};
use super::variant::{Route, Variant};

fn load(variant: Variant, ptx: &str) -> Result<Kernel> {
    let rewriter = Rewriter::new().filtering(filtering(variant.route == Route::PreciseRewriter));
    let specialises = variant.specialised && variant.route != Route::Emitter;
    let mode = if specialises {
        Mode::Specialised
    } else {
        Mode::Generic
    };
    Ok(Module::with_mode(device()?, ptx, rewriter, mode)?.kernel("matrix")?)
}

/// The kernel that runs `probes`, each given with its index in the batch.
pub fn build(
    variant: Variant,
    kind: ImageKind,
    format: Format,
    probes: &[(usize, &Probe)],
) -> Result<Kernel> {
    type Shared = Arc<OnceLock<Result<Kernel>>>;
    static GENERIC: LazyLock<Mutex<HashMap<(Route, String), Shared>>> =
        LazyLock::new(Mutex::default);

    let ptx = source::module(variant, kind, format, device()?.arch().parse()?, probes)?;
    if variant.specialised {
        return load(variant, &ptx);
    }
    let key = (variant.route, ptx.clone());
    let shared = GENERIC
        .lock()
        .expect("no holder panics")
        .entry(key)
        .or_default()
        .clone();
    let kernel = shared.get_or_init(|| load(variant, &ptx));
    kernel
        .as_ref()
        .cloned()
        .map_err(|error| anyhow!("{error:#}"))
}
