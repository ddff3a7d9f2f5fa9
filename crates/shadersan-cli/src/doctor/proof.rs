//! Plants faults on one device, in a child under `shadersan run`, so that the layer is proven with the checks.

use std::process::{Command, ExitCode};

use anyhow::{Context, Result, bail};
use shadersan_instrument::{Kind, Severity, Stage};
use shadersan_report::{Finding, Setting};
use shadersan_test::{Data, Device, Draw, Expected, Format, Image, Shader, Test};

/// What `planted.wgsl` holds.
pub(super) const PLANTED: [(Stage, Kind); 5] = [
    (Stage::Compute, Kind::BufferBounds),
    (Stage::Compute, Kind::ArrayBounds),
    (Stage::Compute, Kind::ImageBounds),
    (Stage::Vertex, Kind::BufferBounds),
    (Stage::Fragment, Kind::BufferBounds),
];

const ELEMENTS: u32 = 4;

/// The child's side. It says on stdout what it could not do.
pub(super) fn plant(number: usize) -> Result<ExitCode> {
    let image = Image::new(Format::R32_UINT, [ELEMENTS, 1]);
    let test = Test::new(Shader::text("planted.wgsl", include_str!("planted.wgsl")));
    let test = test.buffer("past", &[ELEMENTS; ELEMENTS as usize]).buffer("sum", &[0_u32]);
    let test = test.image("picture", image, Data::default());
    let run = || {
        let device = Device::under_layer(Some(&number.to_string()))?;
        let tests = [test.clone().dispatch([1, 1, 1]), test.draw(Draw::new("picture", 3))];
        tests.iter().try_for_each(|test| test.run_on(&device).map(drop))
    };
    if let Err(cause) = run() {
        println!("{OBSTACLE}{cause}");
    }
    Ok(ExitCode::SUCCESS)
}

const OBSTACLE: &str = "obstacle: ";

pub(super) struct Proof {
    findings: Vec<Finding>,
    /// Why some or all faults could not be planted.
    obstacle: Option<String>,
}

impl Proof {
    pub(super) fn of(number: usize) -> Result<Self> {
        let (this, folder) = (std::env::current_exe()?, tempfile::tempdir()?);
        let json = folder.path().join("findings.jsonl");
        let mut command = Command::new(&this);
        // The user's settings could hide a fault.
        Setting::ALL.iter().for_each(|setting| _ = command.env_remove(setting.variable()));
        command.args(["run", "--config=none", "--baseline=none", "--checks=default", "--json"]).arg(&json);
        let output = command.arg("--").arg(&this).args(["doctor", "--plant", &number.to_string()]).output()?;
        let [stdout, stderr] = [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
        let obstacle = stdout.lines().find_map(|line| line.strip_prefix(OBSTACLE)).map(str::to_owned);
        if obstacle.is_none() && !matches!(output.status.code(), Some(0 | 1)) {
            bail!("{} ({})", stderr.trim().lines().last().unwrap_or_default(), output.status);
        }
        let lines = std::fs::read_to_string(json).context("the run left no findings")?;
        Ok(Self { findings: lines.lines().map(serde_json::from_str).collect::<Result<_, _>>()?, obstacle })
    }

    /// The finding of a planted fault; or else the reason that was given for its absence, if one was.
    pub(super) fn finding(&self, stage: Stage, kind: Kind) -> Result<&Finding, Option<&str>> {
        let expected = Expected::new(kind).with("stage", stage);
        let has_witness = |it: &Finding| {
            it.fault.index == Some(ELEMENTS.into()) || it.fault.coordinate == Some(vec![ELEMENTS.cast_signed(), 0])
        };
        self.findings.iter().find(|it| expected.matches(it) && has_witness(it)).ok_or_else(|| {
            let mut notices = self.findings.iter().filter(|it| it.severity == Severity::Notice);
            let notice = notices.find(|it| it.place.stage.is_none_or(|it| it == stage));
            self.obstacle.as_deref().or(notice.map(|notice| notice.message.as_str()))
        })
    }
}
