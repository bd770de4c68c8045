//! Random kernels give the same bits with the optimiser on and off.
//!
//! Each trial is one program of many kernels. `RANDOM_KERNEL_PROGRAMS=100` runs more programs
//! of each kind than usual.

mod access;
mod arithmetic;
mod body;
mod dice;
mod run;
mod scene;
mod source;

use std::env;

use anyhow::{Context, Result, ensure};
use libtest_mimic::Trial;
use ptx_clang::{Compiler, Options, Source};
use ptx_lower::{Rewriter, Tile};
use ptx_runtime::{Device, Jit, Module};
use rayon::prelude::*;

use dice::Dice;
use run::{Contents, run};
use scene::Scene;

const KERNELS_PER_PROGRAM: u64 = 16;

/// The optimiser tiles only large launches, unless it is told which tile to use.
#[derive(Clone, Copy, Debug)]
enum Kind {
    /// Small, ragged launches, where most threads are near an edge.
    ForcedTiles,
    /// Default settings.
    LargeLaunches,
}

/// A kernel with its launches.
struct Sample {
    seed: u64,
    name: String,
    text: String,
    scenes: Vec<Scene>,
    tile: Option<Tile>,
}

impl Sample {
    fn new(kind: Kind, seed: u64) -> Self {
        let dice = Dice::new(seed);
        let (side, tile) = match kind {
            Kind::ForcedTiles => {
                let (width, height) = dice.pick(&[
                    (1, 2),
                    (1, 4),
                    (2, 1),
                    (2, 2),
                    (4, 1),
                    (4, 2),
                    (2, 4),
                    (1, 3),
                ]);
                (dice.pick(&[20, 60, 150]), Some(Tile { width, height }))
            }
            Kind::LargeLaunches => (dice.pick(&[700, 1400, 1400, 2400]), None),
        };
        let (name, scene) = (
            format!("kernel{seed}"),
            Scene::random(&dice, side, seed % 4 == 3),
        );
        let text = source::kernel(&dice, &name, &scene);
        let resized = dice.chance(50).then(|| scene.resized(&dice));
        Self {
            seed,
            name,
            text,
            scenes: [scene].into_iter().chain(resized).collect(),
            tile,
        }
    }

    /// Returns whether the optimiser tiled the kernel.
    fn check(&self, device: &Device, [plain, optimised]: [&Module; 2]) -> Result<bool> {
        let mut tiled = false;
        for (number, scene) in self.scenes.iter().enumerate() {
            let contents = Contents::random(self.seed, scene);
            let run = |module: &Module| run(device, &module.kernel(&self.name)?, scene, &contents);
            let expected = run(plain).context("with the optimiser off")?;
            let actual = run(optimised).context("with the optimiser on")?;
            actual
                .must_equal(&expected)
                .with_context(|| format!("scene {number}"))?;
            tiled |= actual.tiled;
        }
        Ok(tiled)
    }
}

fn check_program(compiler: &Compiler, kind: Kind, program: u64) -> Result<()> {
    let first = (2 * program + kind as u64) * KERNELS_PER_PROGRAM;
    let samples: Vec<Sample> = (first..first + KERNELS_PER_PROGRAM)
        .map(|seed| Sample::new(kind, seed))
        .collect();
    let text = samples
        .iter()
        .fold(source::prelude(), |text, sample| text + &sample.text);

    let device = Device::new(0)?.with_jit(Jit::Parallel);
    let options = Options {
        arch: device.arch(),
        flags: vec!["-cl-std=CL3.0".into(), "-w".into()],
    };
    let compiled = compiler.compile(Source::Text(&text), &options)?;
    let rewriter = || Rewriter::new().signatures(compiled.signatures.clone());
    let plain = Module::new(&device, compiled.ptx.as_str(), rewriter().optimise(false))?;

    let check = |sample: &Sample| {
        let optimiser = sample
            .tile
            .into_iter()
            .fold(rewriter().optimise(true), Rewriter::tile);
        sample.check(
            &device,
            [
                &plain,
                &Module::new(&device, compiled.ptx.as_str(), optimiser)?,
            ],
        )
    };
    let results: Vec<Result<bool>> = samples.par_iter().map(check).collect();
    let failures = samples.iter().zip(&results).filter_map(|(sample, result)| {
        let Sample {
            name,
            tile,
            scenes,
            text,
            ..
        } = sample;
        Some(format!(
            "{name}: {:#}\n{tile:?}\n{scenes:?}\n{text}",
            result.as_ref().err()?
        ))
    });
    let failures: Vec<String> = failures.collect();
    ensure!(failures.is_empty(), "{}", failures.join("\n"));

    // An optimiser that left every kernel alone would pass the comparison.
    let tiled = results
        .iter()
        .filter(|result| matches!(result, Ok(true)))
        .count();
    ensure!(
        4 * tiled >= samples.len(),
        "only {tiled} of {} kernels were tiled",
        samples.len()
    );
    Ok(())
}

pub fn trials() -> Vec<Trial> {
    let wanted = env::var("RANDOM_KERNEL_PROGRAMS").ok();
    let wanted = wanted.map(|count| count.parse().expect("RANDOM_KERNEL_PROGRAMS is a number"));
    let ignored = Compiler::from_env().is_err();
    let kinds = [
        ("forced_tiles", Kind::ForcedTiles, 12),
        ("large_launches", Kind::LargeLaunches, 4),
    ];
    let trials = kinds.into_iter().flat_map(|(name, kind, usual)| {
        (0..wanted.unwrap_or(usual)).map(move |program| {
            let check = move || {
                check_program(&Compiler::from_env()?, kind, program)
                    .map_err(|error| format!("{error:#}").into())
            };
            Trial::test(
                format!("random_kernels::{name}::program_{program:03}"),
                check,
            )
            .with_ignored_flag(ignored)
        })
    });
    trials.collect()
}
