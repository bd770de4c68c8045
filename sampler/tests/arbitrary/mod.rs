//! Seeded random samplers.

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use ptx_sampler::Sampler;

pub fn config() -> ProptestConfig {
    ProptestConfig {
        cases: 2000,
        rng_seed: RngSeed::Fixed(0x5A4D),
        failure_persistence: None,
        ..ProptestConfig::default()
    }
}

/// Any sampler. Half have no ratio, since most layouts refuse one.
pub fn sampler() -> impl Strategy<Value = Sampler> {
    let ratio = prop_oneof![Just(0), 0..=Sampler::MAX_RATIO];
    (select(Vec::from_iter(Sampler::all())), ratio)
        .prop_map(|(sampler, ratio)| sampler.with_ratio(ratio))
}
