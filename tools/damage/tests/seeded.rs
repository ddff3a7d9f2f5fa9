//! A short run of each target.

use shadersan_damage::{TARGETS, damage_bytes, damage_module};

const CASES: usize = 1500;

#[test]
fn damaged_input_causes_no_panic() {
    if shadersan_test::should_skip() {
        return;
    }
    for target in &TARGETS {
        let (seeds, mut rng) = ((target.seeds)(), fastrand::Rng::with_seed(1));
        let damage = if target.takes_modules { damage_module } else { damage_bytes };
        let mut accepted = 0;
        for seed in seeds.iter().cycle().take(CASES) {
            let input = (0..rng.u8(1..3)).fold(seed.clone(), |input, _| damage(&input, &mut rng));
            accepted += usize::from((target.run)(&input).is_some());
        }
        assert!(accepted > CASES / 10, "only {accepted} cases got through the {}", target.name);
    }
}
