//! Resources are freed, and never while a queued launch still needs them.

use anyhow::{Context, Result, ensure};
use libtest_mimic::Trial;
use ptx_runtime::{Buffer, Device, Image, ImageDesc, Kernel, NdRange, Storage};

use super::fixture::{MODES, clang_trial, filter, kernel, launch, words};

const CYCLES: u32 = 100_000;
const STRETCHES: u32 = 5;
/// A leak of 42 bytes a cycle would exceed this.
const HOST_SLACK_BYTES: usize = 4 << 20;

pub fn trials() -> Vec<Trial> {
    vec![
        clang_trial(
            "runtime::memory::dropped_while_queued",
            dropped_while_queued,
        ),
        // It measures the whole process and the whole GPU.
        clang_trial("runtime::memory::stays_flat", stays_flat).with_kind("alone"),
    ]
}

fn dropped_while_queued(device: &Device) -> Result<()> {
    for mode in MODES {
        for storage in Storage::ALL {
            let desc = words(2, 1).with_storage(storage);
            let out = Buffer::new(device, 4)?;
            let launched = {
                let image = Image::with_data(device, desc, &[40u32; 2])?;
                let seed = Buffer::from_slice(device, &[2u32])?;
                let arguments = [
                    (&image).into(),
                    (&seed).into(),
                    (&out).into(),
                    2_000_000.into(),
                ];
                let read_late = kernel(device, "read_late", mode)?;
                launch(&read_late, NdRange::new([1]), &arguments)?;
                device.record()?
            };
            ensure!(
                launched.is_complete()?,
                "dropping did not wait for the kernel"
            );
            ensure!(out.to_vec::<u32>()? == [42], "{mode:?}, {storage}");
        }
    }
    Ok(())
}

fn resident_bytes() -> Result<usize> {
    let status = std::fs::read_to_string("/proc/self/status")?;
    let line = status
        .lines()
        .find_map(|line| line.strip_prefix("VmRSS:"))
        .context("no VmRSS")?;
    Ok(line.trim_end_matches("kB").trim().parse::<usize>()? << 10)
}

/// Creates an image, fills it by a launch, and drops it.
fn cycle(device: &Device, add: &Kernel, input: &Image, desc: ImageDesc, index: u32) -> Result<()> {
    let output = Image::new(device, desc)?;
    filter(add, input, &output, index)?;
    if index.is_multiple_of(1009) {
        ensure!(
            output.download::<u32>()? == [index + 1; 64],
            "cycle {index}"
        );
    }
    Ok(())
}

fn stays_flat(device: &Device) -> Result<()> {
    let [specialised, generic] = MODES.map(|mode| kernel(device, "add", mode));
    let (specialised, generic) = (specialised?, generic?);
    let pitched = words(8, 8);
    let array = pitched.with_storage(Storage::Array);
    let descs = [pitched, array, array.with_levels(4)];
    // One of each stays alive, or the driver would unmap and map its pools in every cycle.
    let inputs = descs.map(|desc| Image::with_data(device, desc, &[1u32; 64]));
    let inputs = inputs.into_iter().collect::<Result<Vec<_>, _>>()?;
    let run = |cycles: u32| {
        (0..cycles).try_for_each(|index| {
            // Generic code makes every object and the record, so it takes several times as long.
            let add = if index % 4 == 0 {
                &generic
            } else {
                &specialised
            };
            let which = index as usize % descs.len();
            cycle(device, add, &inputs[which], descs[which], index)
        })
    };

    run(2000)?;
    let host = resident_bytes()?;
    let mut device_growths = Vec::new();
    for _ in 0..STRETCHES {
        let free = device.free_memory()?;
        run(CYCLES / STRETCHES)?;
        device_growths.push(free.saturating_sub(device.free_memory()?));
    }
    let host_growth = resident_bytes()?.saturating_sub(host);
    println!("bytes gained in {CYCLES} cycles: host {host_growth}, device {device_growths:?}");
    ensure!(host_growth <= HOST_SLACK_BYTES);
    // Other processes move the device's figure too, but only a leak moves it in every stretch.
    device_growths.sort();
    ensure!(device_growths[device_growths.len() / 2] == 0);
    Ok(())
}
