//! The harness as a test's author meets it.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Barrier;

use shadersan_test::host::{Needs, vk};
use shadersan_test::{Data, Device, Draw, Error, Expected, Format, Image, Kind, Scope, Severity, Shader, Test};

macro_rules! device {
    () => {
        if shadersan_test::should_skip() { return } else { Device::shared().unwrap() }
    };
}

/// Stores 7 at the index that is pushed, on line 3.
const POKE: &str = "@group(0) @binding(0) var<storage, read_write> data: array<u32>;
    var<immediate> index: u32;
    @compute @workgroup_size(1) fn main() { data[index] = 7u; }";

fn poke(index: u32) -> Test {
    Test::new(Shader::text("poke.wgsl", POKE)).buffer("data", &[0_u32; 4]).push(&[index]).dispatch([1, 1, 1])
}

#[track_caller]
fn assert_panics<T>(work: impl FnOnce() -> T, part: &str) {
    let payload = catch_unwind(AssertUnwindSafe(work)).err().expect("a panic");
    let message = payload.downcast_ref::<String>().unwrap();
    assert!(message.contains(part), "no `{part}` in: {message}");
}

#[test]
fn a_fault_fails_with_its_line_and_index_unless_it_is_expected() {
    device!();
    let outcome = poke(9).run();
    assert_eq!(outcome.read::<u32>("data"), [0; 4]);
    ["poke.wgsl:3", "`data[9]`"].iter().for_each(|part| assert_panics(|| outcome.assert_clean(), part));
    assert_panics(|| outcome.allow_warnings().allow_notices().assert_clean(), "1 unexpected finding");

    let expected = Expected::new(Kind::BufferBounds).file("poke.wgsl").line(3).source("data[index]").count(1);
    outcome.expect_finding(expected.clone().index(9).bound(4).severity(Severity::Error)).assert_clean();
    let wrong = [expected.clone().index(8), expected.clone().file("oke.wgsl"), Kind::ArrayBounds.into()];
    wrong.into_iter().for_each(|wrong| assert_panics(|| outcome.expect_finding(wrong), "no finding has"));
    assert_panics(|| poke(3).run().expect_finding(expected), "the work was clean");
}

#[test]
fn parallel_tests_of_one_site_keep_their_own_findings() {
    device!();
    let start = Barrier::new(8);
    let test = |index: u32| {
        start.wait();
        for _ in 0..5 {
            let outcome = poke(index).run();
            let expected = Expected::new(Kind::BufferBounds).index(index.into()).count(1);
            if index < 4 { outcome.assert_clean() } else { outcome.expect_finding(expected).assert_clean() }
        }
    };
    std::thread::scope(|scope| (0..8).for_each(|index| _ = scope.spawn(move || test(index))));
}

/// Pokes through the lower layer, as a program's own code would.
fn poke_on(needs: Needs, index: u32) {
    let gpu = needs.gpu();
    let (shader, data) = (Shader::text("own.wgsl", POKE), gpu.buffer(&[0_u32; 4]));
    let program = gpu.compute_program(&shader.code(vk::ShaderStageFlags::COMPUTE).unwrap(), &[data.storage()]);
    program.dispatch(&[index], [1, 1, 1]);
}

#[test]
fn a_warning_fails_unless_it_is_allowed() {
    device!();
    let robust = Needs::vulkan(2).core(|it| it.robust_buffer_access(true)).entry(shadersan_test::entry().unwrap());
    let report = Scope::run(|| poke_on(robust, 4));
    assert_panics(|| report.assert_clean(), "warning[buffer-bounds]");
    report.allow_warnings().assert_clean();
}

#[test]
fn nothing_checked_is_not_clean() {
    device!();
    assert_panics(|| Scope::run(|| ()).assert_clean(), "nothing was checked");
    assert_panics(|| Scope::run(|| poke_on(Needs::vulkan(2), 0)).assert_clean(), "nothing was checked");
    assert_panics(|| Test::new("unread.wgsl").run().assert_clean(), "nothing was checked");
}

#[test]
fn an_outer_scope_sees_all_and_an_inner_one_only_its_own() {
    device!();
    let outer = Scope::run(|| {
        poke(5).run().expect_finding(Kind::BufferBounds);
        poke(0).run().assert_clean();
    });
    assert_eq!((outer.findings().len(), outer.checked_commands()), (1, 2));
}

#[test]
fn steps_follow_each_other_and_spirv_is_bound_by_number() {
    device!();
    let words = Shader::text("poke.wgsl", POKE).code(vk::ShaderStageFlags::COMPUTE).unwrap().words;
    let test = poke(0).buffer("other", &vec![1_u32; 2]).push(&[2_u32]).dispatch([1, 1, 1]);
    let outcome = test.shader(Shader::spirv(&words)).bind("0.0", ["other"]).push(&[1_u32]).dispatch([1, 1, 1]).run();
    outcome.assert_clean();
    assert_eq!([outcome.read::<u32>("data"), outcome.read("other")], [vec![7, 0, 7, 0], vec![1, 7]]);
    assert_panics(|| outcome.read::<u32>("date"), "did you mean `data`?");
    assert_panics(|| outcome.read::<[u32; 3]>("data"), "16 bytes");
}

#[test]
fn what_vulkan_would_not_allow_is_refused() {
    let device = device!();
    let shader = || Test::new(Shader::text("poke.wgsl", POKE));
    let image = Image::new(Format::R32_UINT, [2, 2]);
    let cases = [
        (shader().buffer("date", &[0_u32]).dispatch([1; 3]), "nothing is given for the shader's `data`"),
        (shader().buffer("data", &[0_u32]).dispatch([1; 3]), "4 bytes of push constants, but is given 0"),
        (poke(0).buffer("data", Data::default()), "cannot be empty"),
        (poke(0).image("data", image, Data::default()), "type storage-buffer"),
        (poke(0).image("spare", image, &[0_u32; 3]), "has 16 bytes, but is given 12"),
        (poke(0).image("spare", image.mips(3), Data::default()), "from 1 to 2 mip levels"),
        (poke(0).buffer("data", Data::from(&[0_u32]).address(0, "data")), "does not fit"),
        (poke(0).bind("data", ["data", "data"]).dispatch([1; 3]), "step 2: `data` has room for 1"),
        (poke(0).draw(Draw::new("data", 3)), "no vertex entry point"),
        (Test::new("missing.wgsl").dispatch([1; 3]), "missing.wgsl: "),
    ];
    for (test, part) in cases {
        let message = test.run_on(device).unwrap_err().to_string();
        assert!(message.contains(part), "no `{part}` in: {message}");
    }
    assert!(matches!(poke(0).dispatch([1, u32::MAX, 1]).run_on(device), Err(Error::Unsupported(_))));
    assert!(Device::new(Some("no such device")).is_err_and(|error| error.to_string().contains(device.name())));
}

#[test]
fn the_test_runner_holds_back_a_passing_test_s_findings() {
    device!();
    let prints_finding = |flags: &[&str]| {
        let mut command = std::process::Command::new(std::env::current_exe().unwrap());
        let output = command.env_remove("RUST_TEST_NOCAPTURE").arg("an_outer_scope").args(flags).output().unwrap();
        assert!(output.status.success());
        String::from_utf8_lossy(&output.stderr).contains("`data[5]`")
    };
    assert_eq!([prints_finding(&[]), prints_finding(&["--nocapture"])], [false, true]);
}
