//! A kernel's variants: finding the best one for a launch, and adding to them up to a limit.

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, OnceLock, PoisonError};

use ptx_lower::{Assumption, Facts, Launch, LaunchError};

use super::Variant;
use super::history::History;
use crate::Result;

/// The last of them assumes nothing, and so takes every launch that fits no other.
const MAX_VARIANTS: usize = 64;

#[derive(Debug)]
pub(crate) struct Cache {
    /// Filled from the front and never changed, so that a lookup takes no lock.
    variants: [OnceLock<Box<Variant>>; MAX_VARIANTS],
    /// Kept apart, or it would take the launches that deserve better.
    pub(super) generic: OnceLock<Box<Variant>>,
    /// Its lock is held while compiling, so that threads compile a variant once.
    history: Mutex<History>,
    /// Whether the history needs to see launches that do find a variant.
    watching: AtomicBool,
}

impl Cache {
    pub(crate) fn new() -> Self {
        Self {
            variants: [const { OnceLock::new() }; MAX_VARIANTS],
            generic: OnceLock::new(),
            history: Mutex::default(),
            watching: AtomicBool::new(false),
        }
    }

    pub(super) fn variants(&self) -> impl Iterator<Item = &Variant> {
        self.variants
            .iter()
            .map_while(|slot| slot.get().map(Box::as_ref))
    }

    /// The variant to run. `load` makes a new one, if there is none or a better one is due.
    #[inline]
    pub(super) fn select(
        &self,
        launch: &Launch<'_>,
        load: impl FnOnce(&Facts) -> Result<Variant>,
    ) -> Result<&Variant> {
        let Some(found) = self.find(launch) else {
            return self.add(launch, load);
        };
        // A launch that can run does not wait for another thread's compiling.
        if self.watching.load(Ordering::Relaxed)
            && let Ok(mut history) = self.history.try_lock()
            && history.observe(launch, assumptions(found))
            && self.has_room()
        {
            let better = load(&history.facts(launch))?;
            // The pass may have had no use for the value.
            if assumptions(&better) != assumptions(found) {
                return self.push(launch, better);
            }
        }
        Ok(found)
    }

    /// Of the variants that fit, the one that assumes most, and of those the newest.
    #[inline]
    fn find(&self, launch: &Launch<'_>) -> Option<&Variant> {
        self.variants().fold(None, |best, next| {
            let rivals = best.is_none_or(|best| assumptions(next).len() >= assumptions(best).len());
            if rivals && next.info().accepts(launch) {
                Some(next)
            } else {
                best
            }
        })
    }

    #[cold]
    fn add(
        &self,
        launch: &Launch<'_>,
        load: impl FnOnce(&Facts) -> Result<Variant>,
    ) -> Result<&Variant> {
        let mut history = self.history.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(variant) = self.find(launch) {
            return Ok(variant);
        }
        for argument in self.changed_arguments(launch) {
            history.blame(argument);
        }
        history.observe(launch, &[]);
        self.watching
            .store(history.any_varying(), Ordering::Relaxed);
        let facts = if self.has_room() {
            history.facts(launch)
        } else {
            Facts::new()
        };
        self.push(launch, load(&facts)?)
    }

    /// Whether there is a slot before the last.
    fn has_room(&self) -> bool {
        self.variants[MAX_VARIANTS - 2].get().is_none()
    }

    /// The caller holds the history's lock.
    fn push(&self, launch: &Launch<'_>, variant: Variant) -> Result<&Variant> {
        // Stored code may have been specialised for some other launch.
        if let Some(broken) = variant.info().violated(launch).next() {
            return Err(LaunchError::Assumption(broken.clone()).into());
        }
        Ok(self.variants[self.variants().count()].get_or_init(|| Box::new(variant)))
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

fn assumptions(variant: &Variant) -> &[Assumption] {
    &variant.info().assumptions
}
