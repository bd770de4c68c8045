//! Fills the driver's compilation cache from several processes.
//!
//! The driver assembles one module at a time in each process, which would take most of a run.
//! So copies of this program each load a share of the modules first, and exit.

use std::process::{Child, Command, Stdio};
use std::sync::Mutex;
use std::{env, thread};

use anyhow::Result;
use ptx_runtime::Mode;

use crate::cases::Case;
use crate::side::ours::{Ours, Shared};
use crate::variant::Variant;

/// Each case and variant that needs a module of its own.
fn modules<'a>(cases: &'a [Case], variants: &'a [Variant]) -> Vec<(&'a Case, &'a Variant)> {
    let mut modules = Vec::new();
    for variant in variants {
        for (index, case) in cases.iter().enumerate() {
            let same_source = |earlier: &Case| earlier.call.source == case.call.source;
            if variant.mode == Mode::Specialised || !cases[..index].iter().any(same_source) {
                modules.push((case, variant));
            }
        }
    }
    modules
}

/// A process pays for its context only from about three modules on, and one alone gains nothing.
fn process_count(modules: usize) -> Result<usize> {
    let count = (thread::available_parallelism()?.get() * 3 / 4).min(modules / 3);
    Ok(if count > 1 { count } else { 0 })
}

/// The copies that are still at work.
#[derive(Default)]
pub struct Warmers(Mutex<Vec<Child>>);

impl Warmers {
    pub fn start(cases: &[Case], variants: &[Variant]) -> Result<Self> {
        let start = |share: usize| {
            let mut command = Command::new(env::current_exe()?);
            command
                .arg(format!("--warm={share}"))
                .args(env::args_os().skip(1));
            command.stderr(Stdio::null()).spawn()
        };
        let shares = 0..process_count(modules(cases, variants).len())?;
        Ok(Self(Mutex::new(
            shares.map(start).collect::<Result<_, _>>()?,
        )))
    }

    /// How a copy ended does not matter: what it left undone is compiled, or reported, later.
    pub fn wait(&self) {
        for mut child in self
            .0
            .lock()
            .expect("nothing panics under this lock")
            .drain(..)
        {
            let _ = child.wait();
        }
    }
}

/// The work of one copy.
pub fn load_share(share: usize, cases: &[Case], variants: &[Variant]) -> Result<()> {
    let shared = &Shared::new(Warmers::default())?;
    let modules = modules(cases, variants);
    let step = process_count(modules.len())?.max(1);
    let mine: Vec<_> = modules.into_iter().skip(share).step_by(step).collect();
    thread::scope(|scope| {
        for (case, _) in &mine {
            scope.spawn(|| shared.programs.get(&case.call.source));
        }
        for (case, variant) in &mine {
            let _ = Ours::new(shared, (*variant).clone()).bind(&case.call, None);
        }
    });
    Ok(())
}
