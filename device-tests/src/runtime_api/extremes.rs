//! Launches at the device's limits: the largest coordinates, offsets and work-group.

use anyhow::{Result, bail, ensure};
use libtest_mimic::Trial;
use ptx_runtime::{Buffer, Device, Format, Image, ImageDesc, NdRange, Storage};

use super::fixture::{MODES, clang_trial, compile, kernel, launch, load, ramp, range_of};

const FAR_PITCH: usize = 1 << 20;
/// Puts the last rows past 4 GiB.
const FAR_ROWS: u32 = 4200;

pub fn trials() -> Vec<Trial> {
    let memory = cust::device::Device::get_device(0).and_then(|gpu| gpu.total_memory());
    let roomy = memory.is_ok_and(|bytes| bytes >= 10 << 30);
    let far_apart = clang_trial("runtime::extremes::rows_past_4_gib", rows_past_4_gib);
    let ignored = !roomy || far_apart.has_ignored_flag();
    vec![
        clang_trial("runtime::extremes::longest_sides", longest_sides),
        clang_trial("runtime::extremes::largest_group", largest_group),
        far_apart.with_ignored_flag(ignored),
    ]
}

/// Left alone, ptxas gives this kernel more registers than a group of 1024 can have.
fn largest_group(device: &Device) -> Result<()> {
    let compiled = compile(
        "__attribute__((reqd_work_group_size(1024, 1, 1)))
        kernel void reverse(volatile global uint *words) {
            uint held[128];
            words += get_local_id(0) * 128;
            _Pragma(\"unroll\") for (int i = 0; i < 128; i++) held[i] = words[i];
            _Pragma(\"unroll\") for (int i = 0; i < 128; i++) words[i] = held[127 - i];
        }",
    )?;
    for mode in MODES {
        let mut expected = ramp(0, 1024 * 128);
        let words = Buffer::from_slice(device, &expected)?;
        let reverse = load(device, &compiled, mode)?.kernel("reverse")?;
        launch(&reverse, NdRange::new([1024]), &[(&words).into()])?;
        expected.chunks_mut(128).for_each(<[_]>::reverse);
        ensure!(words.to_vec::<u32>()? == expected, "{mode:?}");
    }
    Ok(())
}

fn longest_sides(device: &Device) -> Result<()> {
    let limits = device.limits();
    let cases = [
        (Storage::Pitched, limits.image_2d_pitched),
        (Storage::Array, limits.image_2d_plain),
    ];
    for (storage, [width, height]) in cases {
        for [width, height] in [[width, 20], [40, height]] {
            let desc = ImageDesc::d2(Format::R8, width, height).with_storage(storage);
            dilates(
                device,
                &Image::new(device, desc)?,
                &Image::new(device, desc)?,
            )?;
        }
    }
    Ok(())
}

/// Reads such an image, writes one, and then does both, side by side in one buffer.
fn rows_past_4_gib(device: &Device) -> Result<()> {
    let bytes = FAR_PITCH * FAR_ROWS as usize;
    let buffer = Buffer::new(device, bytes + FAR_PITCH)?;
    let desc = ImageDesc::d2(Format::R8, 512, FAR_ROWS);
    let far = |offset| Image::over_buffer(&buffer.slice(offset, bytes)?, desc, FAR_PITCH);
    let near = Image::new(device, desc)?;
    dilates(device, &far(0)?, &near)?;
    dilates(device, &near, &far(0)?)?;
    dilates(device, &far(0)?, &far(FAR_PITCH / 2)?)
}

fn dilates(device: &Device, input: &Image, output: &Image) -> Result<()> {
    let (width, height) = (input.desc().width as usize, input.desc().height as usize);
    let mut texels = vec![0u8; width * height];
    fastrand::Rng::with_seed(4).fill(&mut texels);
    input.upload(&texels)?;

    let around = |at: usize, size: usize| at.saturating_sub(1)..size.min(at + 2);
    let brightest = |at: usize| {
        let row = |y: usize| &texels[y * width..][around(at % width, width)];
        around(at / width, height)
            .flat_map(row)
            .fold(0, |most, &texel| texel.max(most))
    };
    let expected: Vec<u8> = (0..texels.len()).map(brightest).collect();
    for mode in MODES {
        output.upload(&texels)?;
        launch(
            &kernel(device, "dilate", mode)?,
            range_of(output),
            &[input.into(), output.into()],
        )?;
        let result = output.download::<u8>()?;
        if let Some(at) = (0..result.len()).find(|&at| result[at] != expected[at]) {
            bail!(
                "wrong from ({}, {}): {mode:?}, {:?}",
                at % width,
                at / width,
                input.desc()
            );
        }
    }
    Ok(())
}
