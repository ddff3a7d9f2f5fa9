//! Runs the target that `DAMAGE_TARGET` names under libFuzzer, and seeds the folder `DAMAGE_CORPUS`.

#![no_main]
#![allow(missing_docs, reason = "the macros make public functions")]

use std::path::Path;
use std::sync::LazyLock;

use libfuzzer_sys::{fuzz_mutator, fuzz_target, fuzzer_mutate};
use shadersan_damage::{TARGETS, Target, damage_module};

static TARGET: LazyLock<&Target> = LazyLock::new(|| {
    let name = std::env::var("DAMAGE_TARGET").unwrap_or_default();
    let names = TARGETS.each_ref().map(|target| target.name);
    TARGETS.iter().find(|target| target.name == name).unwrap_or_else(|| panic!("the targets are {names:?}"))
});

fuzz_target!(
    init: {
        let folder = std::env::var_os("DAMAGE_CORPUS").expect("DAMAGE_CORPUS names a folder");
        // Making the seeds compiles every shader, which would otherwise count towards the first input's time.
        for (number, seed) in (TARGET.seeds)().iter().enumerate() {
            std::fs::write(Path::new(&folder).join(format!("seed-{number}")), seed).expect("the folder is writable");
        }
    },
    |input: &[u8]| {
        (TARGET.run)(input);
    }
);

fuzz_mutator!(|data: &mut [u8], size: usize, room: usize, seed: u32| {
    if !TARGET.takes_modules || seed.is_multiple_of(8) {
        return fuzzer_mutate(data, size, room);
    }
    let damaged = damage_module(&data[..size], &mut fastrand::Rng::with_seed(seed.into()));
    let size = damaged.len().min(room);
    data[..size].copy_from_slice(&damaged[..size]);
    size
});
