//! Gathers a trial's faults by operation, so that one cause prints as one entry.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::{self, Display};

use libtest_mimic::Failed;
use ptx_image_model::Shape;
use ptx_image_probes::Fault;

use super::variant::Variant;

const EXAMPLES: usize = 3;

/// The faults of one operation.
#[derive(Default)]
struct Group {
    count: usize,
    /// For each property of a case, the values with which it failed.
    seen: BTreeMap<&'static str, BTreeSet<String>>,
    /// The first fault of each sampler.
    examples: BTreeMap<String, String>,
}

#[derive(Default)]
pub struct Report {
    groups: BTreeMap<String, Group>,
    errors: Vec<String>,
}

impl Report {
    pub fn add(&mut self, shape: &Shape, variant: Variant, fault: Fault<'_>) {
        let operation = fault
            .case
            .map_or("Write".into(), |case| case.probe.to_string());
        let sampler = fault.case.and_then(|case| case.probe.sampler);
        let word = sampler.map_or("none".into(), |sampler| format!("{:#x}", sampler.bits()));
        let order = shape.format.order().name();
        let size = format!("{:?}x{}x{}", shape.size, shape.layers, shape.levels);
        let group = self.groups.entry(operation).or_default();
        group.count += 1;
        group.examples.entry(word.clone()).or_insert_with(|| {
            format!("{order} {size} {variant} sampler {word}: {}", fault.detail)
        });
        let reach = fault
            .case
            .map_or("none".into(), |case| format!("{:?}", case.reach));
        for (property, value) in [
            ("orders", order.into()),
            ("size x layers x levels", size),
            ("variants", variant.to_string()),
            ("samplers", word),
            ("reach", reach),
        ] {
            group.seen.entry(property).or_default().insert(value);
        }
    }

    pub fn add_error(&mut self, error: &anyhow::Error) {
        self.errors.push(format!("{error:#}"));
    }

    pub fn into_result(self) -> Result<(), Failed> {
        if self.groups.is_empty() && self.errors.is_empty() {
            Ok(())
        } else {
            Err(self.into())
        }
    }
}

impl Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for error in &self.errors {
            writeln!(f, "error: {error}")?;
        }
        for (operation, group) in &self.groups {
            writeln!(f, "{operation}: {} wrong", group.count)?;
            for (property, values) in &group.seen {
                let values: Vec<_> = values.iter().map(String::as_str).collect();
                writeln!(f, "  {property}: {}", values.join(" "))?;
            }
            for example in group
                .examples
                .values()
                .step_by(group.examples.len().div_ceil(EXAMPLES))
            {
                writeln!(f, "  e.g. {example}")?;
            }
        }
        Ok(())
    }
}
