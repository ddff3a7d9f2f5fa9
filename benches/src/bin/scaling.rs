//! `scaling`: how much longer a module ten times as large takes to read, analyse and instrument.

use std::time::Duration;

use anyhow::{Result, ensure};
use shadersan_benches::{FAMILIES, options, time};
use shadersan_instrument::instrument;

const SIZES: [usize; 2] = [200, 2000];
const RUNS: usize = 9;

/// The most that ten times the size may cost.
const TARGET: f64 = 15.0;

fn main() -> Result<()> {
    let (options, mut worst) = (options(), 0.0_f64);
    for family in FAMILIES {
        let modules = SIZES.map(|size| family.module(size));
        let mut best = [Duration::MAX; 2];
        for _ in 0..RUNS {
            for (words, best) in modules.iter().zip(&mut best) {
                let (result, time) = time(|| instrument(words, &options));
                result?;
                *best = time.processor.min(*best);
            }
        }
        let [small, large] = modules.map(|words| words.len() * 4 / 1000);
        let ratio = best[1].div_duration_f64(best[0]);
        println!(
            "{:26} {small:4} kB in {:7.2?}, {large:5} kB in {:8.2?}: {ratio:4.1} times",
            family.name, best[0], best[1]
        );
        worst = worst.max(ratio);
    }
    ensure!(worst <= TARGET, "{worst:.1} is above {TARGET}");
    Ok(())
}
