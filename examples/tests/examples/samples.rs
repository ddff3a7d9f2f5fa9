//! The manual's samples in Rust. Each must stand here, or in another source file, word for word.

use std::sync::mpsc;

use shadersan_test::host::{Needs, vk};
use shadersan_test::{Expected, Kind, Scope, Shader, Test};

/// The `cargo test` of `manual` runs these, in a folder that has the page's files.
#[rustfmt::skip]
mod first {
    use shadersan_test::Test;

    #[test]
    #[ignore = "it needs the files of its page"]
    fn doubles_each_element() {
        let outcome = Test::new("shaders/double.wgsl").buffer("data", &[1_u32, 2, 3]).dispatch([1, 1, 1]).run();
        outcome.assert_clean();
        assert_eq!(outcome.read::<u32>("data"), [2, 4, 6]);
    }
}

const COUNT: &str = "@group(0) @binding(0) var<storage, read_write> data: array<u32>;
    @compute @workgroup_size(4) fn main(@builtin(local_invocation_index) i: u32) { data[i] = i; }";

fn count(entry: ash::Entry, elements: usize) {
    let gpu = Needs::vulkan(2).entry(entry).gpu();
    let shader = Shader::text("engine.wgsl", COUNT).code(vk::ShaderStageFlags::COMPUTE).unwrap();
    gpu.compute(&shader, &[gpu.buffer(&vec![0_u32; elements]).storage()], [1, 1, 1]);
}

fn render_a_frame(entry: ash::Entry) {
    count(entry, 4);
}

#[test]
#[ignore = "it needs a device, and `manual` runs it"]
fn the_last_invocation_overruns() {
    let text = "@group(0) @binding(0) var<storage, read_write> data: array<u32>;
        @compute @workgroup_size(4) fn main(@builtin(local_invocation_index) i: u32) { data[i] = i; }";
    let outcome = Test::new(Shader::text("count.wgsl", text)).buffer("data", &[0_u32; 3]).dispatch([1, 1, 1]).run();
    outcome.expect_finding(Expected::new(Kind::BufferBounds).line(2).index(3).bound(3)).assert_clean();
}

#[test]
#[ignore = "it needs a device, and `manual` runs it"]
fn a_frame_is_clean() {
    let entry = shadersan_test::entry().unwrap();
    Scope::run(|| render_a_frame(entry)).assert_clean();
}

#[test]
#[ignore = "it needs a device, and `manual` runs it"]
fn an_engine_hears_of_a_site_once() {
    static LOGGED: std::sync::Mutex<Vec<String>> = std::sync::Mutex::new(Vec::new());
    struct Logger;
    impl log::Log for Logger {
        fn enabled(&self, _: &log::Metadata<'_>) -> bool {
            true
        }
        fn log(&self, record: &log::Record<'_>) {
            LOGGED.lock().unwrap().push(format!("{} {} {}", record.level(), record.target(), record.args()));
        }
        fn flush(&self) {}
    }
    log::set_logger(&Logger).unwrap();
    log::set_max_level(log::LevelFilter::Info);
    let (sender, heard) = mpsc::channel();
    shadersan::log_findings();
    shadersan::on_finding(move |finding| _ = sender.send(finding.clone()));
    shadersan::log_findings();

    (0..2).for_each(|_| count(shadersan_examples::entry().unwrap(), 3));
    let heard: Vec<_> = heard.try_iter().filter(|it| it.place.file.as_deref() == Some("engine.wgsl")).collect();
    assert!(matches!(&heard[..], [only] if only.fault.index == Some(3)), "{heard:?}");
    let mut logged = LOGGED.lock().unwrap().clone();
    logged.retain(|text| text.contains("engine.wgsl:2"));
    let start = "ERROR shadersan error[buffer-bounds]: store to `data[3]`";
    assert!(matches!(&logged[..], [only] if only.starts_with(start)), "{logged:?}");
}

#[test]
fn words_in_and_words_out() -> anyhow::Result<()> {
    let original = Shader::text("count.wgsl", COUNT).code(vk::ShaderStageFlags::COMPUTE)?.words;
    let shadersan::Instrumented { words, table } = shadersan::instrument(&original, &shadersan::Options::default())?;
    assert!(words.len() > original.len() && table.sites.len() == 1);
    Ok(())
}
