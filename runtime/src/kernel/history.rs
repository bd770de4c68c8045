//! Which of a kernel's arguments are steady enough to specialise on.
//!
//! An argument's first few values each get a variant. After that it is *varying*: a new value is
//! not assumed until it has come several times in a row, and that wait doubles each time it ends.
//! So a sweep that dwells on each value stays fast, and a value that never settles compiles nothing.

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};

use ptx_lower::{Assumption, Facts, Launch, Value};

/// The values of one argument that are assumed at first sight.
const FREE_VALUES: u32 = 8;
/// The launches in a row that earn the next value a variant.
const FIRST_WAIT: u32 = 4;

#[derive(Debug, Default)]
pub(super) struct History {
    arguments: BTreeMap<usize, Track>,
}

#[derive(Debug, Default)]
struct Track {
    /// How often a new value has needed a new variant.
    changes: u32,
    /// The fingerprint of the latest value, and how many launches in a row have had it.
    latest: u64,
    streak: u32,
    /// Whether the latest value may be assumed.
    steady: bool,
    waits_ended: u32,
}

impl Track {
    fn is_varying(&self) -> bool {
        self.changes >= FREE_VALUES
    }
}

impl History {
    /// Notes that a new value of `argument` needs a new variant.
    pub(super) fn blame(&mut self, argument: usize) {
        self.arguments.entry(argument).or_default().changes += 1;
    }

    pub(super) fn any_varying(&self) -> bool {
        self.arguments.values().any(Track::is_varying)
    }

    /// Follows a launch whose best variant has the assumptions `met`. Returns whether an
    /// argument that is not among them has just become steady.
    pub(super) fn observe(&mut self, launch: &Launch<'_>, met: &[Assumption]) -> bool {
        let mut settled = false;
        for (&argument, track) in self
            .arguments
            .iter_mut()
            .filter(|(_, track)| track.is_varying())
        {
            let value = launch.arguments.get(argument).map_or(0, fingerprint);
            if value != track.latest {
                (track.latest, track.streak, track.steady) = (value, 0, false);
            }
            track.streak = track.streak.saturating_add(1);
            track.steady |= met
                .iter()
                .any(|assumption| assumption.argument() == Some(argument));
            let wait = FIRST_WAIT.saturating_mul(2u32.saturating_pow(track.waits_ended));
            if !track.steady && track.streak >= wait {
                track.steady = true;
                track.waits_ended += 1;
                settled = true;
            }
        }
        settled
    }

    /// What may be assumed of the launch that was observed last.
    pub(super) fn facts(&self, launch: &Launch<'_>) -> Facts {
        let mut facts = Facts::of(launch);
        for (&argument, track) in &self.arguments {
            if track.is_varying() && !track.steady {
                facts.forget(argument);
            }
        }
        facts
    }
}

/// A collision only makes a value look steadier than it is.
fn fingerprint(value: &Value<'_>) -> u64 {
    let mut hasher = DefaultHasher::new();
    match value {
        Value::Image { record, .. } => (record.format(), record.storage()).hash(&mut hasher),
        Value::Sampler(sampler) => sampler.hash(&mut hasher),
        Value::Bytes(bytes) => bytes.hash(&mut hasher),
        Value::Pointer(_) | Value::Local(_) => {}
    }
    hasher.finish()
}

#[cfg(test)]
mod tests {
    use ptx_lower::NdRange;

    use super::*;

    /// The launches, counted from 0, at which a varying argument with these values settles.
    fn settling(values: impl IntoIterator<Item = u32>) -> Vec<usize> {
        let mut history = History::default();
        (0..FREE_VALUES).for_each(|_| history.blame(0));
        let settles = |(index, value): (usize, u32)| {
            let bytes = value.to_le_bytes();
            let launch = Launch {
                range: NdRange::new([1]),
                arguments: &[Value::Bytes(&bytes)],
            };
            let settled = history.observe(&launch, &[]);
            assert!(!settled || history.facts(&launch) == Facts::of(&launch));
            settled.then_some(index)
        };
        values.into_iter().enumerate().filter_map(settles).collect()
    }

    #[test]
    fn a_value_that_keeps_changing_never_settles() {
        assert_eq!(settling(0..1000), [0; 0]);
        assert_eq!(settling((0..1000).map(|launch| launch / 3)), [0; 0]);
    }

    #[test]
    fn each_wait_is_twice_the_last() {
        assert_eq!(settling((0..1000).map(|launch| launch / 20)), [3, 27, 55]);
    }

    #[test]
    fn a_value_settles_once_however_long_it_stays() {
        assert_eq!(settling([7; 1000]), [3]);
    }
}
