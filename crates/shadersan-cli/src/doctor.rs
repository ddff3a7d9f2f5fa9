//! `shadersan doctor`.

mod proof;

use std::io::Write;
use std::process::ExitCode;

use anyhow::{Result, anyhow, ensure};
use shadersan_instrument::Checks;
use shadersan_report::{Settings, printable};
use shadersan_test::host::{Adapter, Instance, vk};

use self::proof::{PLANTED, Proof};

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// Look at one device only: its number, or part of its name
    #[arg(long, value_name = "DEVICE")]
    device: Option<String>,
    /// Run the planted faults on this device, for another `shadersan doctor`
    #[arg(long, hide = true)]
    plant: Option<usize>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Health {
    /// Some faults were caught, and there is a reason for each that was not.
    Proven,
    Unfit,
    /// A fault was missed, or the run failed.
    Broken,
}

pub(crate) fn run(arguments: &Arguments) -> Result<ExitCode> {
    if let Some(number) = arguments.plant {
        return proof::plant(number);
    }
    say(concat!("shadersan ", env!("CARGO_PKG_VERSION")));
    let settings = Settings::from_environment();
    match &settings {
        Ok(Settings { config: Some(file), .. }) => row("settings", &file.display().to_string()),
        Ok(_) => row("settings", "no shadersan.toml"),
        Err(mistake) => row("settings", &mistake.to_string()),
    }
    let checks = settings.as_ref().map_or_else(|_| Checks::default(), |settings| settings.checks);
    row("checks", &checks.to_string().replace(',', ", "));
    row("WGSL", "built in");
    let glsl = shadersan_compile::Options::default().text("a.comp".as_ref(), "#version 450\nvoid main() {}\n");
    row("GLSL", &glsl.map_or_else(|error| error.to_string(), |_| "compiled by glslang".to_owned()));

    let advice = |cause| anyhow!("{cause}; install your GPU's Vulkan driver, or Mesa's lavapipe");
    let instance = Instance::plain().map_err(advice)?;
    let mut adapters = instance.adapters();
    if adapters.is_empty() || arguments.device.is_some() {
        let is_empty = adapters.is_empty();
        let chosen = Adapter::choose(adapters, arguments.device.as_deref());
        adapters = vec![chosen.map_err(|cause| if is_empty { advice(cause) } else { cause.into() })?];
    }
    let healths: Vec<_> = adapters.iter().map(|adapter| examine(&instance, adapter)).collect();
    if healths.contains(&Health::Broken) {
        return Ok(ExitCode::FAILURE);
    }
    ensure!(healths.contains(&Health::Proven), "no device can be checked");
    settings?;
    Ok(ExitCode::SUCCESS)
}

fn examine(instance: &Instance, adapter: &Adapter) -> Health {
    let vk::PhysicalDeviceProperties { api_version, device_type, limits, .. } = adapter.properties;
    let kind = match device_type {
        vk::PhysicalDeviceType::DISCRETE_GPU => "discrete GPU",
        vk::PhysicalDeviceType::INTEGRATED_GPU => "integrated GPU",
        vk::PhysicalDeviceType::VIRTUAL_GPU => "virtual GPU",
        vk::PhysicalDeviceType::CPU => "software",
        _ => "other",
    };
    let (major, minor) = (vk::api_version_major(api_version), vk::api_version_minor(api_version));
    say("");
    say(&format!("device {}: {}", adapter.number, adapter.name));
    row("type", &format!("{kind}, Vulkan {major}.{minor}.{}", vk::api_version_patch(api_version)));
    row("push constants", &format!("{} bytes", limits.max_push_constants_size));
    let robustness: vk::PhysicalDeviceRobustness2FeaturesEXT<'_> = instance.features(adapter);
    let is_robust = robustness.robust_buffer_access2 == vk::TRUE;
    row(
        "bad accesses",
        if is_robust { "made harmless by robustBufferAccess2" } else { "branched round, which is slower" },
    );

    let proof = match Proof::of(adapter.number) {
        Ok(proof) => proof,
        Err(error) => {
            row("FAILED", &format!("{error:#}"));
            return Health::Broken;
        }
    };
    let results = PLANTED.map(|(stage, kind)| {
        let result = proof.finding(stage, kind);
        let text = match result {
            Ok(finding) => format!("caught {kind}: {}", finding.message),
            Err(Some(reason)) => format!("{kind} is not proven: {reason}"),
            Err(None) => format!("MISSED {kind}"),
        };
        row(&stage.to_string(), &text);
        result
    });
    if results.contains(&Err(None)) {
        Health::Broken
    } else if results.iter().any(Result::is_ok) {
        Health::Proven
    } else {
        Health::Unfit
    }
}

fn row(label: &str, text: &str) {
    say(&format!("  {label:16}{text}"));
}

fn say(line: &str) {
    _ = writeln!(std::io::stdout(), "{}", printable(line));
}
