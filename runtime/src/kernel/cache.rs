//! A kernel's variants, and the policy that bounds their number.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Mutex, OnceLock, PoisonError};

use ptx_lower::{Assumption, Facts, Launch, LaunchError, Value};

use super::Variant;
use crate::Result;

/// The last of them assumes nothing, and so takes every later launch.
const MAX_VARIANTS: usize = 64;
/// A value that has needed this many variants is no longer assumed.
const VARIANTS_PER_VALUE: u32 = 4;
/// Formats and samplers come from a short list and gain more when known, so they get longer.
const VARIANTS_PER_FORMAT: u32 = 12;

#[derive(Debug)]
pub(crate) struct Cache {
    /// Filled from the front and never changed, so that a lookup takes no lock.
    variants: [OnceLock<Box<Variant>>; MAX_VARIANTS],
    /// Kept apart, or it would take the launches that deserve better.
    pub(super) generic: OnceLock<Box<Variant>>,
    /// How often each argument has changed. Its lock also makes threads compile a variant once.
    changes: Mutex<BTreeMap<usize, u32>>,
}

impl Cache {
    pub(crate) fn new() -> Self {
        Self {
            variants: [const { OnceLock::new() }; MAX_VARIANTS],
            generic: OnceLock::new(),
            changes: Mutex::default(),
        }
    }

    pub(super) fn variants(&self) -> impl Iterator<Item = &Variant> {
        self.variants
            .iter()
            .map_while(|slot| slot.get().map(Box::as_ref))
    }

    /// The oldest variant that fits, which is the one that assumes most.
    #[inline]
    pub(super) fn find(&self, launch: &Launch<'_>) -> Option<&Variant> {
        self.variants()
            .find(|variant| variant.info().accepts(launch))
    }

    /// Adds the variant that `load` makes from what is still assumed of `launch`.
    #[cold]
    pub(super) fn add(
        &self,
        launch: &Launch<'_>,
        load: impl FnOnce(&Facts) -> Result<Variant>,
    ) -> Result<&Variant> {
        let mut changes = self.changes.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(variant) = self.find(launch) {
            return Ok(variant);
        }
        for argument in self.changed_arguments(launch) {
            *changes.entry(argument).or_default() += 1;
        }
        let count = self.variants().count();
        let facts = if count + 1 < MAX_VARIANTS {
            steady_facts(launch, &changes)
        } else {
            Facts::new()
        };
        let variant = load(&facts)?;
        check_assumptions(variant.info(), launch)?;
        Ok(self.variants[count].get_or_init(|| Box::new(variant)))
    }

    /// The arguments that keep the closest variant from fitting.
    fn changed_arguments(&self, launch: &Launch<'_>) -> BTreeSet<usize> {
        let violated = |variant: &Variant| -> BTreeSet<usize> {
            variant
                .info()
                .violated(launch)
                .filter_map(Assumption::argument)
                .collect()
        };
        self.variants()
            .map(violated)
            .min_by_key(BTreeSet::len)
            .unwrap_or_default()
    }
}

fn steady_facts(launch: &Launch<'_>, changes: &BTreeMap<usize, u32>) -> Facts {
    let mut facts = Facts::of(launch);
    for (&argument, &count) in changes {
        let is_value = matches!(launch.arguments.get(argument), Some(Value::Bytes(_)));
        if count
            >= if is_value {
                VARIANTS_PER_VALUE
            } else {
                VARIANTS_PER_FORMAT
            }
        {
            facts.forget(argument);
        }
    }
    facts
}

pub(super) fn check_assumptions(kernel: &ptx_lower::Kernel, launch: &Launch<'_>) -> Result<()> {
    match kernel.violated(launch).next() {
        Some(broken) => Err(LaunchError::Assumption(broken.clone()).into()),
        None => Ok(()),
    }
}
