//! Runs each workload under each tool in turn, and lets a time count only if the tool was on and did no harm.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Result, anyhow};
use serde::Serialize;
use shadersan_test::host::{Adapter, Instance, ash, vk};

use crate::job::median;
use crate::tool::{Failure, Launcher, Run, Tool, VALIDATION_LAYER};
use crate::workloads::{CANARY, Group, Workload};

#[derive(Serialize)]
pub(crate) struct Comparison {
    pub device: String,
    pub driver: String,
    pub is_software: bool,
    pub cores: usize,
    pub runs: u32,
    pub size: u32,
    /// The version of the validation layer, if it is installed.
    pub gpuav: Option<String>,
    /// Bare comes first.
    pub tools: Vec<Tool>,
    /// The tools that were asked for, but are not installed.
    pub left_out: Vec<Tool>,
    pub workloads: Vec<Row>,
    pub means: Vec<Means>,
}

#[derive(Serialize)]
pub(crate) struct Row {
    pub name: &'static str,
    pub group: Group,
    pub cells: BTreeMap<Tool, Cell>,
}

#[derive(Serialize)]
#[serde(untagged)]
pub(crate) enum Cell {
    Measured(Figures),
    Failed { failure: Failure },
}

/// Medians, and how they stand to the bare ones.
#[derive(Serialize)]
pub(crate) struct Figures {
    pub milliseconds: f64,
    pub added_milliseconds: f64,
    pub ratio: f64,
    pub peak_mib: Option<f64>,
    pub memory_ratio: Option<f64>,
    pub each_run_milliseconds: Vec<f64>,
    pub findings: BTreeSet<String>,
    /// The runs that crashed, and were made again.
    pub crashes: u32,
}

/// The geometric means of a group. A tool with a gap in it has none.
#[derive(Serialize)]
pub(crate) struct Means {
    pub group: Group,
    pub ratio: BTreeMap<Tool, Option<f64>>,
    pub memory_ratio: BTreeMap<Tool, Option<f64>>,
}

impl Cell {
    pub(crate) fn figures(&self) -> Option<&Figures> {
        if let Self::Measured(figures) = self { Some(figures) } else { None }
    }
}

impl Comparison {
    /// Whether every cell has a figure, GPU-AV's aside.
    pub(crate) fn is_sound(&self) -> bool {
        self.workloads.iter().flat_map(|row| &row.cells).all(|(tool, cell)| tool.is_gpuav() || cell.figures().is_some())
    }
}

pub(crate) fn compare(launcher: &Launcher, workloads: &[&Workload], asked: &[Tool], runs: u32) -> Result<Comparison> {
    let (adapter, driver) = device()?;
    let gpuav = validation_layer()?;
    let all: BTreeSet<_> = asked.iter().copied().chain([Tool::Bare]).collect();
    let (left_out, tools): (Vec<_>, Vec<_>) = all.into_iter().partition(|tool| tool.is_gpuav() && gpuav.is_none());

    let proofs = tools.iter().map(|&tool| Ok((tool, prove(launcher, tool)?))).collect::<Result<Vec<_>>>()?;
    let rows = workloads.iter().map(|it| measure(launcher, it, &proofs, runs)).collect::<Result<Vec<_>>>()?;
    let groups = rows.chunk_by(|a, b| a.group == b.group).filter(|rows| rows.len() > 1);
    Ok(Comparison {
        device: adapter.name,
        driver,
        is_software: adapter.properties.device_type == vk::PhysicalDeviceType::CPU,
        cores: std::thread::available_parallelism()?.get(),
        runs,
        size: launcher.size,
        gpuav,
        means: groups.map(|rows| means(rows, &tools)).collect(),
        tools,
        left_out,
        workloads: rows,
    })
}

/// The device that the jobs will choose, and its driver.
fn device() -> Result<(Adapter, String)> {
    let instance = Instance::plain()?;
    let adapter = Adapter::choose(instance.adapters(), None)?;
    let mut driver = vk::PhysicalDeviceDriverProperties::default();
    let mut all = vk::PhysicalDeviceProperties2::default().push_next(&mut driver);
    // SAFETY: the device is this instance's.
    unsafe { instance.get_physical_device_properties2(adapter.physical, &mut all) };
    Ok((adapter, driver.driver_info_as_c_str()?.to_string_lossy().into_owned()))
}

fn validation_layer() -> Result<Option<String>> {
    // SAFETY: this is the system's Vulkan loader, and the call has no arguments.
    let layers = unsafe { ash::Entry::load()?.enumerate_instance_layer_properties() }?;
    let layer = layers.iter().find(|it| it.layer_name_as_c_str().is_ok_and(|it| it.to_str() == Ok(VALIDATION_LAYER)));
    let parts = [vk::api_version_major, vk::api_version_minor, vk::api_version_patch];
    Ok(layer.map(|layer| parts.map(|part| part(layer.spec_version).to_string()).join(".")))
}

/// Whether a tool catches the planted fault. If the canary cannot even run bare, nothing can.
fn prove(launcher: &Launcher, tool: Tool) -> Result<Result<(), Failure>> {
    Ok(match launcher.launch(tool, &CANARY)? {
        Err(failure) if tool == Tool::Bare => return Err(anyhow!("no workload can run: {}", failure.cause)),
        Err(failure) => Err(Failure { cause: format!("on the planted fault: {}", failure.cause), ..failure }),
        Ok(run) if tool == Tool::Bare || run.findings.contains(tool.overrun()) => Ok(()),
        Ok(_) => Err(Failure { what: "not on", cause: "it missed the planted fault".to_owned() }),
    })
}

fn measure(launcher: &Launcher, workload: &Workload, proofs: &[(Tool, Result<(), Failure>)], runs: u32) -> Result<Row> {
    eprintln!("timing {}", workload.name);
    let mut series: BTreeMap<_, _> = proofs.iter().map(|(tool, it)| (*tool, it.clone().map(|()| Vec::new()))).collect();
    let mut checksum = None;
    // Round 0 is not counted: it compiles the shaders and fills the caches. Bare goes first, and sets the checksum.
    for round in 0..=runs {
        for (&tool, so_far) in &mut series {
            let Ok(counted) = so_far else { continue };
            if round == 0 && workload.is_cold && tool != Tool::Bare {
                continue;
            }
            match launcher.launch(tool, workload)?.and_then(|run| judge(run, tool, workload, &mut checksum)) {
                Ok(run) => counted.extend((round > 0).then_some(run)),
                Err(failure) if tool == Tool::Bare => return Ok(without_bare(workload, proofs, &failure)),
                Err(failure) => *so_far = Err(failure),
            }
        }
    }
    let bare = series[&Tool::Bare].as_deref().unwrap_or_default();
    let cell = |runs: &Result<Vec<Run>, Failure>| match runs {
        Ok(runs) => Cell::Measured(figures(runs, bare)),
        Err(failure) => Cell::Failed { failure: failure.clone() },
    };
    let cells = series.iter().map(|(&tool, runs)| (tool, cell(runs))).collect();
    Ok(Row { name: workload.name, group: workload.group, cells })
}

fn without_bare(workload: &Workload, proofs: &[(Tool, Result<(), Failure>)], failure: &Failure) -> Row {
    let skipped = Failure { what: "not run", cause: "the workload fails bare".to_owned() };
    let cell = |tool| Cell::Failed { failure: if tool == Tool::Bare { failure } else { &skipped }.clone() };
    Row { name: workload.name, group: workload.group, cells: proofs.iter().map(|it| (it.0, cell(it.0))).collect() }
}

fn judge(run: Run, tool: Tool, workload: &Workload, checksum: &mut Option<u64>) -> Result<Run, Failure> {
    if run.sample.checksum != *checksum.get_or_insert(run.sample.checksum) {
        return Err(Failure { what: "wrong output", cause: "its checksum is not the bare one".to_owned() });
    }
    let expected = Vec::from_iter((workload.group == Group::Flood).then(|| tool.overrun()));
    if matches!(tool, Tool::Shadersan | Tool::Wrap) && !run.findings.iter().eq(&expected) {
        let cause = format!("it reported {:?} in place of {expected:?}", Vec::from_iter(run.findings));
        return Err(Failure { what: "wrong findings", cause });
    }
    Ok(run)
}

fn figures(runs: &[Run], bare: &[Run]) -> Figures {
    let time = |runs: &[Run]| median(runs.iter().map(|run| run.sample.milliseconds)).expect("a run");
    let memory = |runs: &[Run]| median(runs.iter().filter_map(|run| run.sample.peak_mib));
    Figures {
        milliseconds: time(runs),
        added_milliseconds: time(runs) - time(bare),
        ratio: time(runs) / time(bare),
        peak_mib: memory(runs),
        memory_ratio: memory(runs).zip(memory(bare)).map(|(it, bare)| it / bare),
        each_run_milliseconds: runs.iter().map(|run| run.sample.milliseconds).collect(),
        crashes: runs.iter().map(|run| run.crashes).sum(),
        findings: runs.iter().flat_map(|run| run.findings.clone()).collect(),
    }
}

fn means(rows: &[Row], tools: &[Tool]) -> Means {
    let of = |figure: fn(&Figures) -> Option<f64>| {
        let mean = |tool| {
            let logarithms = rows.iter().map(|row| Some(figure(row.cells[tool].figures()?)?.ln()));
            Some((logarithms.sum::<Option<f64>>()? / rows.len() as f64).exp())
        };
        tools.iter().map(|tool| (*tool, mean(tool))).collect()
    };
    Means { group: rows[0].group, ratio: of(|it| Some(it.ratio)), memory_ratio: of(|it| it.memory_ratio) }
}
