//! Many threads, many commands and many frames.

use shadersan_tests::{Gpu, Run};

use crate::fixtures::Points;

/// Each thread has a shader of its own, so a finding of its own, and faults in one known draw.
#[test]
fn eight_threads_and_100_000_draws() {
    let draws = |thread: u32| if thread == 0 { 100_000 } else { 1000 + thread };
    let faulty = |thread: u32| draws(thread) - 7 * thread - 1;
    let report = Run::new().unvalidated().check(|| {
        let gpu = Gpu::new();
        let work = |thread| {
            let [vertex, fragment] = Points::shaders();
            let points = Points::of(&gpu, &[&vertex.define(&format!("THREAD={thread}")), &fragment]);
            let instances: Vec<_> =
                (1..=draws(thread)).map(|n| if n == faulty(thread) { 4 + thread } else { 3 }).collect();
            points.target.render(|commands| points.record(&gpu, commands, &instances));
            assert_eq!(points.pixel(), 4);
        };
        std::thread::scope(|scope| (0..8).for_each(|thread| _ = scope.spawn(move || work(thread))));
    });
    let Some(report) = report else { return };
    for thread in 0..8 {
        report.finding(&format!("index={} count=1 command=vkCmdDraw command_number={}", 4 + thread, faulty(thread)));
    }
}

/// The bytes that the C allocator has handed out. A software driver takes its device memory there too.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
fn heap_bytes() -> usize {
    let info = unsafe { libc::mallinfo2() };
    info.uordblks + info.hblkhd
}

#[test]
#[cfg(all(target_os = "linux", target_env = "gnu"))]
fn memory_stays_flat_over_10_000_frames() {
    use shadersan_tests::vk;

    use crate::fixtures::Poke;
    const WARM_UP: u32 = 1000;
    let report = Run::new().unvalidated().check(|| {
        let (gpu, shader) = (Gpu::new(), Poke::shader());
        let lasting = Poke::of(&gpu, &shader);
        let mut warm = 0;
        for frame in 0..10_000 {
            let passing = Poke::of(&gpu, &shader);
            // A software driver compiles a pipeline at its first dispatch, which is too slow for every frame.
            let pipeline = if frame % 100 == 0 { *passing.program.pipeline } else { *lasting.program.pipeline };
            gpu.execute(|commands| {
                passing.program.bind(commands);
                unsafe { gpu.cmd_bind_pipeline(commands, vk::PipelineBindPoint::COMPUTE, pipeline) };
                crate::fixtures::poke(&gpu, commands, *passing.program.layout, &[3, 4]);
            });
            if frame == WARM_UP {
                warm = heap_bytes();
            }
        }
        let growth = heap_bytes().saturating_sub(warm);
        assert!(growth < 16 * 9000, "the heap grew by {growth} bytes in 9,000 frames");
    });
    report.inspect(|report| _ = report.finding("count=10000"));
}
