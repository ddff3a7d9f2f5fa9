//! A regression suite for a smoothing filter, as a program that can be copied to any machine with a GPU.
//!
//! The shader's planted fault leaves every value right, so comparing outputs would never find it. `--fixed` runs the
//! corrected shader.

use std::process::ExitCode;

use anyhow::Result;
use shadersan_examples::{is_fixed, source};
use shadersan_test::{Device, Shader, Test};

const WORKGROUP: u32 = 64;
const TOLERANCE: f32 = 1e-5;

fn main() -> Result<ExitCode> {
    let (name, text) = source!("smooth.wgsl");
    let shader = Shader::text(name, text).constant("FIXED", is_fixed()?);
    let device = Device::shared()?;
    let cases: [(_, Vec<f32>); 4] = [
        ("one sample", vec![3.0]),
        ("a step", [[0.0; 5], [1.0; 5]].concat()),
        ("one whole workgroup", (0..64_u8).map(f32::from).collect()),
        ("a wave over several workgroups", (0..200_u8).map(|at| (f32::from(at) / 9.0).sin()).collect()),
    ];
    let mut passed = 0;
    for (name, signal) in &cases {
        let groups = (signal.len() as u32).div_ceil(WORKGROUP);
        let test = Test::new(shader.clone()).buffer("signal", signal).buffer("smoothed", &vec![0_f32; signal.len()]);
        let outcome = test.dispatch([groups, 1, 1]).run_on(device)?;

        let mut pairs = outcome.read::<f32>("smoothed").into_iter().zip(reference(signal));
        let is_right = pairs.all(|(found, wanted)| (found - wanted).abs() <= TOLERANCE);
        let is_clean = outcome.complaint().is_none();
        let first = outcome.findings().first().map_or("no finding", |finding| &finding.message);
        println!("{name}: {} values; {first}", if is_right { "right" } else { "WRONG" });
        passed += usize::from(is_right && is_clean);
    }
    println!("{passed} of {} passed on {}", cases.len(), device.name());
    Ok(if passed == cases.len() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn reference(signal: &[f32]) -> Vec<f32> {
    [&[0.0], signal, &[0.0]].concat().windows(3).map(|three| three.iter().sum::<f32>() / 3.0).collect()
}
