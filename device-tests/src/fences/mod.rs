//! Message passing through every fence and barrier, for each flag, order and scope.

mod form;
mod rally;

use std::collections::{HashMap, HashSet};

use anyhow::{Result, ensure};
use libtest_mimic::Trial;
use ptx_defines::{FenceFlags, MemoryOrder, MemoryScope, Storage};
use ptx_lower::Rewriter;
use ptx_runtime::{Kernel, Mode, Module};

use crate::matrix::device;
use form::{Distance, Form, Function};
use rally::{Faults, Medium, Rally};

const MEDIA: [(Medium, &str); 4] = [
    (Medium::Local, "local"),
    (Medium::Global, "global"),
    (Medium::Image(Storage::Array), "array_image"),
    (Medium::Image(Storage::Pitched), "pitched_image"),
];
const DISTANCES: [(Distance, &str); 3] = [
    (Distance::SameWarp, "within_a_sub_group"),
    (Distance::SameGroup, "within_a_group"),
    (Distance::OtherGroup, "across_groups"),
];

/// Runs rallies. Many calls lower to the same text, which is compiled and run once.
#[derive(Default)]
struct Runner {
    kernels: HashMap<String, Vec<Kernel>>,
    finished: HashSet<(String, Option<[u32; 3]>, bool)>,
}

impl Runner {
    fn run(&mut self, rally: &Rally, judged_on_counts: bool) -> Result<Vec<Faults>> {
        let device = device()?;
        let ptx = rally.module(device.arch().parse()?)?;
        let lowered = Rewriter::new().rewrite(&ptx)?.ptx().to_owned();
        let operands = (!rally.form.constant).then(|| rally.form.operands());
        if !self
            .finished
            .insert((lowered.clone(), operands, judged_on_counts))
        {
            return Ok(Vec::new());
        }
        if !self.kernels.contains_key(&lowered) {
            let load =
                |mode| Module::with_mode(device, &ptx, Rewriter::new(), mode)?.kernel("rally");
            self.kernels.insert(
                lowered.clone(),
                vec![load(Mode::Generic)?, load(Mode::Specialised)?],
            );
        }
        self.kernels[&lowered]
            .iter()
            .map(|kernel| rally.run(kernel))
            .collect()
    }
}

/// Runs each rally, and fails if one gets stuck or reads a stale count that its fence forbids.
fn check(rallies: &[Rally]) -> Result<()> {
    let mut runner = Runner::default();
    for rally in rallies {
        let orders = rally.form.orders(rally.medium.flag(), rally.distance);
        for faults in runner.run(rally, orders)? {
            ensure!(
                faults.stuck == 0 && (faults.stale == 0 || !orders),
                "{faults:?} in {rally:?}"
            );
        }
    }
    Ok(())
}

/// The control: if this saw no stale count, passing the other trials would prove nothing.
fn a_group_fence_does_not_reach_across_groups() -> Result<()> {
    let form = Form {
        function: Function::AtomicFence,
        flags: FenceFlags::GLOBAL,
        order: MemoryOrder::AcqRel,
        scope: MemoryScope::WorkGroup,
        constant: true,
        emitted: true,
    };
    let rally = Rally {
        form,
        medium: Medium::Global,
        distance: Distance::OtherGroup,
    };
    for faults in Runner::default().run(&rally, true)? {
        ensure!(faults.stale > 0 && faults.stuck == 0, "{faults:?}");
    }
    Ok(())
}

fn trial(name: &str, test: impl FnOnce() -> Result<()> + Send + 'static) -> Trial {
    Trial::test(format!("fences::{name}"), || {
        test().map_err(|error| format!("{error:#}").into())
    })
}

pub fn trials() -> Vec<Trial> {
    let mut trials = vec![trial(
        "control_sees_stale_data",
        a_group_fence_does_not_reach_across_groups,
    )];
    for (function, function_name) in Function::NAMED {
        let rallies = |medium, distance| {
            Form::all(function).into_iter().map(move |form| Rally {
                form,
                medium,
                distance,
            })
        };
        for (medium, medium_name) in MEDIA {
            for (distance, distance_name) in DISTANCES {
                let mut rallies: Vec<_> = rallies(medium, distance).collect();
                rallies.retain(|rally| rally.form.orders(medium.flag(), distance));
                let name = format!("{function_name}::{medium_name}::{distance_name}");
                if !rallies.is_empty() {
                    trials.push(trial(&name, move || check(&rallies)));
                }
            }
        }
        // Neighbouring lanes take turns, so half of a warp waits while the other half fences.
        // This includes the calls that order nothing.
        let rallies: Vec<_> = rallies(Medium::Global, Distance::SameWarp).collect();
        let name = match rallies[0].form.joins(Distance::SameWarp) {
            true => "ends_after_a_divergent_branch",
            false => "ends_in_a_divergent_branch",
        };
        trials.push(trial(&format!("{function_name}::{name}"), move || {
            check(&rallies)
        }));
    }
    trials
}
