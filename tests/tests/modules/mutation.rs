//! A damaged module is refused or handled, and never causes a panic.

use std::cell::Cell;

use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use shadersan_instrument::instrument_module;
use shadersan_spirv::{Builder, Module};

use crate::{ASSEMBLY, shapes, tools};

const CASES: u32 = 4000;

#[derive(Clone, Debug)]
enum Damage {
    /// Small numbers are mostly other ids.
    Set(u32),
    Flip(u32),
    Swap(Index),
    Cut,
}

fn damage() -> impl Strategy<Value = Damage> {
    prop_oneof![
        12 => (0..48_u32).prop_map(Damage::Set),
        1 => prop_oneof![Just(u32::MAX), Just(1 << 31), any::<u32>()].prop_map(Damage::Set),
        3 => (0..32_u32).prop_map(Damage::Flip),
        3 => any::<Index>().prop_map(Damage::Swap),
        1 => Just(Damage::Cut),
    ]
}

#[test]
fn damaged_modules_cause_no_panic() {
    if tools::are_missing() {
        return;
    }
    let originals = ASSEMBLY.map(|name| Module::from_bytes(&tools::assemble(name)).unwrap());
    let (shapes, instrumented) = (shapes(), Cell::new(0));
    let cases = (0..originals.len(), 0..shapes.len(), prop::collection::vec((any::<Index>(), damage()), 1..3));
    let config = Config { cases: CASES, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() };
    let result = TestRunner::new(config).run(&cases, |(original, shape, damages)| {
        let mut words = originals[original].words().to_vec();
        for (at, damage) in damages {
            let (at, length) = (at.index(words.len()), words.len());
            match damage {
                Damage::Set(word) => words[at] = word,
                Damage::Flip(bit) => words[at] ^= 1 << bit,
                Damage::Swap(other) => words.swap(at, other.index(length)),
                Damage::Cut => words.truncate(at + 1),
            }
        }
        if let Ok(module) = Module::from_words(words) {
            prop_assert_eq!(Builder::new(&module).finish(), module.words());
            instrumented.set(instrumented.get() + u32::from(instrument_module(&module, &shapes[shape].1).is_ok()));
        }
        Ok(())
    });
    result.unwrap();
    assert!(instrumented.get() > CASES / 5, "only {} cases got through the instrumenter", instrumented.get());
}
