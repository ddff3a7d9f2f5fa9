//! What several groups of tests share.

use std::ffi::CStr;

use shadersan_tests::{
    Binding, Buffer, Gpu, Graphics, Owned, Program, Report, Run, Shader, Shape, Target, ash, pick, vk,
};

pub(crate) const COMPUTE: vk::PipelineBindPoint = vk::PipelineBindPoint::COMPUTE;
pub(crate) const GRAPHICS: vk::PipelineBindPoint = vk::PipelineBindPoint::GRAPHICS;

/// How far past the last legal index a shader goes.
pub(crate) fn past() -> u32 {
    pick(1, 0)
}

/// Runs one workgroup with `past` pushed, and gives the words that it wrote to binding 0.
pub(crate) fn seen<const N: usize>(gpu: &Gpu, shader: &Shader, others: &[Binding]) -> [u32; N] {
    let seen = gpu.buffer(&[u32::MAX; N]);
    gpu.compute_program(shader, &[&[seen.storage()], others].concat()).dispatch(&[past()], [1, 1, 1]);
    seen.read().try_into().unwrap()
}

/// Asserts that a program has the findings that its shaders expect, and one with these facts.
#[track_caller]
pub(crate) fn finds(facts: &str, program: impl FnOnce()) -> Option<Report> {
    let report = Run::new().check(program)?;
    report.finding(facts);
    Some(report)
}

/// `poke.comp` on a buffer of eight words, of which the first four are bound.
pub(crate) struct Poke<'g> {
    pub(crate) program: Program<'g>,
    pub(crate) data: Buffer<'g>,
    gpu: &'g Gpu,
}

impl<'g> Poke<'g> {
    pub(crate) fn shader() -> Shader {
        Shader::file("host/poke.comp")
    }

    pub(crate) fn new(gpu: &'g Gpu) -> Self {
        Self::of(gpu, &Self::shader())
    }

    pub(crate) fn of(gpu: &'g Gpu, shader: &Shader) -> Self {
        Self::made_by(gpu, |layout| gpu.compute_pipeline(layout, shader))
    }

    pub(crate) fn made_by(gpu: &'g Gpu, make: impl FnOnce(vk::PipelineLayout) -> Owned<'g, vk::Pipeline>) -> Self {
        let data = gpu.buffer(&[0_u32; 8]);
        Self { program: gpu.program(COMPUTE, &[data.storage().range(0, 16)], make), data, gpu }
    }

    /// Binds, and dispatches once for each index.
    pub(crate) fn record(&self, commands: vk::CommandBuffer, indices: &[u32]) {
        self.program.bind(commands);
        poke(self.gpu, commands, *self.program.layout, indices);
    }

    pub(crate) fn run(&self, indices: &[u32]) {
        self.gpu.execute(|commands| self.record(commands, indices));
    }

    /// Stores to the last element and to the one past it. Only the first store may land.
    pub(crate) fn overrun(&self) {
        self.run(&[3, 4]);
        assert_eq!(self.data.read::<u32>(), OVERRUN);
    }
}

/// What [`Poke::overrun`] leaves in the buffer.
pub(crate) const OVERRUN: [u32; 8] = [0, 0, 0, 4, 0, 0, 0, 0];

/// What [`Poke::overrun`] is reported with.
pub(crate) const OVERRUN_FACTS: &str = "index=4 bound=4 count=1 command_number=2";

/// Pushes each index in turn, and dispatches whatever is bound.
pub(crate) fn poke(gpu: &Gpu, commands: vk::CommandBuffer, layout: vk::PipelineLayout, indices: &[u32]) {
    for index in indices {
        unsafe { gpu.cmd_push_constants(commands, layout, vk::ShaderStageFlags::ALL, 0, &index.to_ne_bytes()) };
        unsafe { gpu.cmd_dispatch(commands, 1, 1, 1) };
        gpu.barrier(commands);
    }
}

/// `poke.vert` on the words 1 to 4. A point of instance `i` sets the one pixel to word `i`.
pub(crate) struct Points<'g> {
    pub(crate) program: Program<'g>,
    pub(crate) target: Target<'g>,
    _data: Buffer<'g>,
}

impl<'g> Points<'g> {
    pub(crate) fn shaders() -> [Shader; 2] {
        ["host/poke.vert", "stages/value.frag"].map(Shader::file)
    }

    pub(crate) fn new(gpu: &'g Gpu) -> Self {
        Self::of(gpu, &Self::shaders().each_ref())
    }

    pub(crate) fn made_by(
        gpu: &'g Gpu,
        make: impl FnOnce(&Graphics<'_>, &Target<'g>, vk::PipelineLayout) -> Owned<'g, vk::Pipeline>,
    ) -> Self {
        Self::with_shaders(gpu, &Self::shaders().each_ref(), make)
    }

    pub(crate) fn of(gpu: &'g Gpu, shaders: &[&Shader]) -> Self {
        Self::with_shaders(gpu, shaders, |graphics, target, layout| target.pipeline(graphics, layout))
    }

    fn with_shaders(
        gpu: &'g Gpu,
        shaders: &[&Shader],
        make: impl FnOnce(&Graphics<'_>, &Target<'g>, vk::PipelineLayout) -> Owned<'g, vk::Pipeline>,
    ) -> Self {
        let (data, target) = (gpu.buffer(&[1_u32, 2, 3, 4]), gpu.target(Shape::flat(1, 1)));
        let graphics = Self::graphics(shaders);
        let program = gpu.program(GRAPHICS, &[data.storage()], |layout| make(&graphics, &target, layout));
        Self { program, target, _data: data }
    }

    pub(crate) fn graphics<'a>(shaders: &'a [&'a Shader]) -> Graphics<'a> {
        Graphics { topology: vk::PrimitiveTopology::POINT_LIST, ..Graphics::new(shaders) }
    }

    /// Binds, and draws once for each instance.
    pub(crate) fn record(&self, gpu: &Gpu, commands: vk::CommandBuffer, instances: &[u32]) {
        self.program.bind(commands);
        instances.iter().for_each(|&instance| unsafe { gpu.cmd_draw(commands, 1, 1, 0, instance) });
    }

    /// Loads from past the end, and then from the last element.
    pub(crate) fn overrun(&self, gpu: &Gpu) {
        self.target.render(|commands| self.record(gpu, commands, &[4, 3]));
        assert_eq!(self.pixel(), 4);
    }

    pub(crate) fn pixel(&self) -> u32 {
        self.target.color.read(0)[0]
    }
}

pub(crate) fn timeline(gpu: &Gpu) -> Owned<'_, vk::Semaphore> {
    let mut ty = vk::SemaphoreTypeCreateInfo::default().semaphore_type(vk::SemaphoreType::TIMELINE);
    let semaphore = unsafe { gpu.create_semaphore(&vk::SemaphoreCreateInfo::default().push_next(&mut ty), None) };
    gpu.own(semaphore.unwrap(), ash::Device::destroy_semaphore)
}

/// Submits work that cannot run until a timeline has reached 1.
pub(crate) fn submit_behind(gpu: &Gpu, gate: vk::Semaphore, commands: vk::CommandBuffer, fence: vk::Fence) {
    let mut values = vk::TimelineSemaphoreSubmitInfo::default().wait_semaphore_values(&[1]);
    let (gates, buffers, stages) = ([gate], [commands], [vk::PipelineStageFlags::ALL_COMMANDS]);
    let info = vk::SubmitInfo::default().wait_semaphores(&gates).wait_dst_stage_mask(&stages).command_buffers(&buffers);
    unsafe { gpu.queue_submit(*gpu.queue(), &[info.push_next(&mut values)], fence) }.unwrap();
}

/// A command by its core name, and by its name as a `KHR` extension.
pub(crate) fn aliases<F: Copy>(gpu: &Gpu, name: &str) -> [F; 2] {
    ["\0", "KHR\0"]
        .map(|end| unsafe { gpu.function(CStr::from_bytes_with_nul([name, end].concat().as_bytes()).unwrap()) })
}

/// Sends a signal that is to end this process, and waits for that.
#[cfg(unix)]
pub(crate) fn signal(process: libc::pid_t, signal: libc::c_int) -> ! {
    unsafe { libc::kill(process, signal) };
    loop {
        std::thread::park();
    }
}

/// Prints bytes for a later run of the same test.
pub(crate) fn hand_over(bytes: &[u8]) {
    println!("\nhanded over: {}", serde_json::to_string(bytes).unwrap());
}

/// What a run gave to [`hand_over`].
pub(crate) fn handed_over(report: &Report) -> Vec<u8> {
    report.assert_finished();
    serde_json::from_str(report.stdout.lines().find_map(|line| line.strip_prefix("handed over: ")).unwrap()).unwrap()
}
