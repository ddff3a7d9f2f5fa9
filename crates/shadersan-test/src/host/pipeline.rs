//! Pipeline layouts, shader stages and compute pipelines.

use std::ffi::CString;

use ash::vk;
use bytemuck::Pod;

use super::{Binding, Gpu, Owned, Set};

/// One stage of a pipeline.
#[derive(Clone, Debug)]
pub struct Code {
    /// The SPIR-V.
    pub words: Vec<u32>,
    /// The stage.
    pub stage: vk::ShaderStageFlags,
    /// The entry point.
    pub entry_point: CString,
    /// The id and the bytes of each specialization constant that is set.
    pub constants: Vec<(u32, Vec<u8>)>,
}

impl Code {
    fn specialization(&self) -> (Vec<vk::SpecializationMapEntry>, Vec<u8>) {
        let (mut entries, mut data) = (Vec::new(), Vec::new());
        for (id, bytes) in &self.constants {
            entries.push(vk::SpecializationMapEntry { constant_id: *id, offset: data.len() as u32, size: bytes.len() });
            data.extend(bytes);
        }
        (entries, data)
    }
}

impl AsRef<Code> for Code {
    fn as_ref(&self) -> &Code {
        self
    }
}

/// The modules of some shaders, with their specialization.
pub struct Stages<'a> {
    shaders: Vec<&'a Code>,
    modules: Vec<Owned<'a, vk::ShaderModule>>,
}

impl Stages<'_> {
    /// Lends their create infos.
    pub fn with_infos<R>(&self, visit: impl FnOnce(&[vk::PipelineShaderStageCreateInfo<'_>]) -> R) -> R {
        let constants: Vec<_> = self.shaders.iter().map(|shader| shader.specialization()).collect();
        let specializations: Vec<_> = constants
            .iter()
            .map(|(entries, data)| vk::SpecializationInfo::default().map_entries(entries).data(data))
            .collect();
        let infos =
            self.shaders.iter().zip(&self.modules).zip(&specializations).map(|((shader, module), constants)| {
                let info = vk::PipelineShaderStageCreateInfo::default().stage(shader.stage).module(**module);
                let info = info.name(&shader.entry_point);
                if shader.constants.is_empty() { info } else { info.specialization_info(constants) }
            });
        visit(&infos.collect::<Vec<_>>())
    }
}

/// A pipeline with one descriptor set, and [`PUSH_BYTES`](Self::PUSH_BYTES) of push constants for all stages.
pub struct Program<'g> {
    /// The pipeline.
    pub pipeline: Owned<'g, vk::Pipeline>,
    /// Its layout.
    pub layout: Owned<'g, vk::PipelineLayout>,
    /// Set 0.
    pub set: Set<'g>,
    point: vk::PipelineBindPoint,
    gpu: &'g Gpu,
}

impl Gpu {
    /// Makes a module of each shader.
    pub fn stages<'a>(&'a self, shaders: &[&'a impl AsRef<Code>]) -> Stages<'a> {
        let shaders: Vec<&Code> = shaders.iter().map(|&shader| shader.as_ref()).collect();
        let module = |shader: &&Code| {
            let module =
                unsafe { self.create_shader_module(&vk::ShaderModuleCreateInfo::default().code(&shader.words), None) };
            self.own(module.expect("vkCreateShaderModule"), ash::Device::destroy_shader_module)
        };
        Stages { modules: shaders.iter().map(module).collect(), shaders }
    }

    /// A layout with `push_bytes` of push constants for all stages.
    pub fn layout(&self, sets: &[vk::DescriptorSetLayout], push_bytes: u32) -> Owned<'_, vk::PipelineLayout> {
        let range = vk::PushConstantRange { stage_flags: vk::ShaderStageFlags::ALL, offset: 0, size: push_bytes };
        let ranges = Vec::from_iter((push_bytes > 0).then_some(range));
        self.layout_from(&vk::PipelineLayoutCreateInfo::default().set_layouts(sets).push_constant_ranges(&ranges))
    }

    /// Any layout.
    pub fn layout_from(&self, info: &vk::PipelineLayoutCreateInfo<'_>) -> Owned<'_, vk::PipelineLayout> {
        self.own(
            unsafe { self.create_pipeline_layout(info, None) }.expect("vkCreatePipelineLayout"),
            ash::Device::destroy_pipeline_layout,
        )
    }

    /// A compute pipeline. Its module is destroyed at once.
    pub fn compute_pipeline(&self, layout: vk::PipelineLayout, shader: &impl AsRef<Code>) -> Owned<'_, vk::Pipeline> {
        self.stages(&[shader]).with_infos(|stages| {
            self.compute_pipeline_from(vk::ComputePipelineCreateInfo::default().layout(layout).stage(stages[0]))
        })
    }

    /// Any compute pipeline.
    pub fn compute_pipeline_from(&self, info: vk::ComputePipelineCreateInfo<'_>) -> Owned<'_, vk::Pipeline> {
        let pipelines = unsafe { self.create_compute_pipelines(vk::PipelineCache::null(), &[info], None) };
        self.own(pipelines.expect("the driver makes the pipeline")[0], ash::Device::destroy_pipeline)
    }

    /// A program round the pipeline that `make` builds for the layout that it is given.
    pub fn program<'g>(
        &'g self,
        point: vk::PipelineBindPoint,
        bindings: &[Binding],
        make: impl FnOnce(vk::PipelineLayout) -> Owned<'g, vk::Pipeline>,
    ) -> Program<'g> {
        let set = self.set(bindings);
        let layout = self.layout(&[*set.layout], Program::PUSH_BYTES);
        Program { pipeline: make(*layout), layout, set, point, gpu: self }
    }

    /// A compute program.
    pub fn compute_program(&self, shader: &impl AsRef<Code>, bindings: &[Binding]) -> Program<'_> {
        self.program(vk::PipelineBindPoint::COMPUTE, bindings, |layout| self.compute_pipeline(layout, shader))
    }

    /// Dispatches a shader once, and waits.
    pub fn compute(&self, shader: &impl AsRef<Code>, bindings: &[Binding], groups: [u32; 3]) {
        self.compute_program(shader, bindings).dispatch::<u32>(&[], groups);
    }
}

impl Program<'_> {
    /// The size of the push-constant range.
    pub const PUSH_BYTES: u32 = 64;

    /// Binds the pipeline and the set.
    pub fn bind(&self, commands: vk::CommandBuffer) {
        unsafe { self.gpu.cmd_bind_pipeline(commands, self.point, *self.pipeline) };
        unsafe { self.gpu.cmd_bind_descriptor_sets(commands, self.point, *self.layout, 0, &[self.set.handle], &[]) };
    }

    /// Pushes constants from byte 0, if there are any.
    pub fn push<T: Pod>(&self, commands: vk::CommandBuffer, constants: &[T]) {
        if !constants.is_empty() {
            let bytes = bytemuck::cast_slice(constants);
            unsafe { self.gpu.cmd_push_constants(commands, *self.layout, vk::ShaderStageFlags::ALL, 0, bytes) };
        }
    }

    /// Binds, pushes, dispatches and waits.
    pub fn dispatch<T: Pod>(&self, constants: &[T], [x, y, z]: [u32; 3]) {
        self.gpu.execute(|commands| {
            self.bind(commands);
            self.push(commands, constants);
            unsafe { self.gpu.cmd_dispatch(commands, x, y, z) };
        });
    }
}
