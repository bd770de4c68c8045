//! A C program launches lowered PTX from its manifest, without our runtime.

use std::fs::File;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result};
use libtest_mimic::Trial;
use ptx_runtime::Rewriter;

use super::picture::{Sample, noise};
use super::toolchain::{RUST_KERNELS, folder, needing, output_of};
use crate::runtime_api::fixture::trial;

pub fn trials() -> Vec<Trial> {
    let trial = trial("front_ends::a_c_host_launches_lowered_ptx", |_| {
        launches_the_samples()
    });
    vec![needing(
        "gcc",
        trial.with_ignored_flag(!toolkit().join("include/cuda.h").exists()),
    )]
}

fn toolkit() -> PathBuf {
    std::env::var_os("CUDA_PATH").map_or("/usr/local/cuda".into(), PathBuf::from)
}

fn launches_the_samples() -> Result<()> {
    let (lowered, input) = (Rewriter::new().rewrite(RUST_KERNELS)?, noise());
    let folder = folder(&[
        (
            "host.c",
            include_bytes!("../../../front-ends/c-host/host.c"),
        ),
        (
            "json.h",
            include_bytes!("../../../front-ends/c-host/json.h"),
        ),
        ("lowered.ptx", lowered.ptx().as_bytes()),
        ("manifest.json", lowered.manifest().to_json().as_bytes()),
        ("input.rgba", &input),
    ])?;
    let mut gcc = Command::new("gcc");
    gcc.args(["host.c", "-o", "host", "-lcuda", "-I"])
        .arg(toolkit().join("include"));
    output_of(
        gcc.arg("-L")
            .arg(toolkit().join("lib64/stubs"))
            .current_dir(&folder),
    )?;

    for sample in Sample::ALL {
        let mut host = Command::new(folder.path().join("host"));
        host.current_dir(&folder)
            .stdin(File::open(folder.path().join("input.rgba"))?);
        host.args(["lowered.ptx", "manifest.json", sample.name()]);
        host.args([
            input.width().to_string(),
            input.height().to_string(),
            sample.argument().to_string(),
        ]);
        sample
            .check(&input, &output_of(&mut host)?)
            .context(sample.name())?;
    }
    Ok(())
}
