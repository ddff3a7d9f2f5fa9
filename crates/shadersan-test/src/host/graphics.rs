//! Render targets and graphics pipelines.

use ash::vk;

use super::{Binding, Code, Gpu, Image, Owned, Program, Shape};

/// A colour image and a depth image, with a render pass. If that clears them, it is to 0 and to 1.
pub struct Target<'g> {
    /// The framebuffer.
    pub framebuffer: Owned<'g, vk::Framebuffer>,
    /// The render pass, of one subpass.
    pub pass: Owned<'g, vk::RenderPass>,
    /// Attachment 0.
    pub color: Image<'g>,
    /// Attachment 1.
    pub depth: Image<'g>,
    /// The whole of both.
    pub area: vk::Rect2D,
    gpu: &'g Gpu,
}

/// The state of a graphics pipeline: `Graphics { depth_test: true, ..Graphics::new(&[&vertex, &fragment]) }`.
pub struct Graphics<'a, S = Code> {
    /// Any stages.
    pub shaders: &'a [&'a S],
    /// A list of triangles by default, or of three-point patches if there is tessellation.
    pub topology: vk::PrimitiveTopology,
    /// The vertex buffers and attributes; none by default.
    pub vertex_input: vk::PipelineVertexInputStateCreateInfo<'a>,
    /// Whether a fragment must be nearer than the depth image, and then writes it.
    pub depth_test: bool,
    /// Whether a fragment's alpha decides its coverage.
    pub alpha_to_coverage: bool,
}

impl<S> Clone for Graphics<'_, S> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<S> Copy for Graphics<'_, S> {}

impl<'a, S: AsRef<Code>> Graphics<'a, S> {
    /// The defaults.
    pub fn new(shaders: &'a [&'a S]) -> Self {
        let has_patches =
            shaders.iter().any(|shader| shader.as_ref().stage == vk::ShaderStageFlags::TESSELLATION_CONTROL);
        let topology =
            if has_patches { vk::PrimitiveTopology::PATCH_LIST } else { vk::PrimitiveTopology::TRIANGLE_LIST };
        Self { shaders, topology, vertex_input: Default::default(), depth_test: false, alpha_to_coverage: false }
    }

    /// Lends the whole create info, to be changed and passed to [`Gpu::graphics_pipeline_from`].
    pub fn with_info<R>(
        &self,
        target: &Target<'_>,
        layout: vk::PipelineLayout,
        visit: impl FnOnce(vk::GraphicsPipelineCreateInfo<'_>) -> R,
    ) -> R {
        let assembly = vk::PipelineInputAssemblyStateCreateInfo::default().topology(self.topology);
        let tessellation = vk::PipelineTessellationStateCreateInfo::default().patch_control_points(3);
        let (viewports, scissors) = ([target.viewport()], [target.area]);
        let viewport = vk::PipelineViewportStateCreateInfo::default().viewports(&viewports).scissors(&scissors);
        let rasterization = vk::PipelineRasterizationStateCreateInfo::default().line_width(1.0);
        let multisample = vk::PipelineMultisampleStateCreateInfo::default()
            .rasterization_samples(vk::SampleCountFlags::from_raw(target.color.shape.samples))
            .alpha_to_coverage_enable(self.alpha_to_coverage);
        let depth = vk::PipelineDepthStencilStateCreateInfo::default()
            .depth_test_enable(self.depth_test)
            .depth_write_enable(self.depth_test)
            .depth_compare_op(vk::CompareOp::LESS);
        let writes = [vk::PipelineColorBlendAttachmentState::default().color_write_mask(vk::ColorComponentFlags::RGBA)];
        let blend = vk::PipelineColorBlendStateCreateInfo::default().attachments(&writes);
        let info = vk::GraphicsPipelineCreateInfo::default()
            .vertex_input_state(&self.vertex_input)
            .input_assembly_state(&assembly)
            .tessellation_state(&tessellation)
            .viewport_state(&viewport)
            .rasterization_state(&rasterization)
            .multisample_state(&multisample)
            .depth_stencil_state(&depth)
            .color_blend_state(&blend)
            .layout(layout)
            .render_pass(*target.pass);
        target.gpu.stages(self.shaders).with_infos(|stages| visit(info.stages(stages)))
    }
}

impl Gpu {
    /// A target whose colour image has this size, format and number of samples.
    pub fn target(&self, shape: Shape) -> Target<'_> {
        let color = self.image(Shape { usage: vk::ImageUsageFlags::COLOR_ATTACHMENT, ..shape });
        self.target_round(color, vk::AttachmentLoadOp::CLEAR)
    }

    /// A target round a colour image, whose pass starts both images with `load`.
    pub fn target_round<'g>(&'g self, color: Image<'g>, load: vk::AttachmentLoadOp) -> Target<'g> {
        let (shape, usage) = (color.shape, vk::ImageUsageFlags::DEPTH_STENCIL_ATTACHMENT);
        let depth = self.image(Shape { usage, format: vk::Format::D32_SFLOAT, ..shape });
        let layout = vk::ImageLayout::GENERAL;
        let attachments = [&color, &depth].map(|image| {
            let attachment = vk::AttachmentDescription::default().initial_layout(layout).final_layout(layout);
            let attachment = attachment.format(image.shape.format).load_op(load);
            attachment.samples(vk::SampleCountFlags::from_raw(shape.samples))
        });
        let references = [0, 1].map(|attachment| vk::AttachmentReference { attachment, layout });
        let subpasses = [vk::SubpassDescription::default()
            .color_attachments(&references[..1])
            .depth_stencil_attachment(&references[1])];
        let info = vk::RenderPassCreateInfo::default().attachments(&attachments).subpasses(&subpasses);
        let pass = self.own(
            unsafe { self.create_render_pass(&info, None) }.expect("vkCreateRenderPass"),
            ash::Device::destroy_render_pass,
        );

        let ([width, height, _], views) = (shape.size, [*color.view, *depth.view]);
        let info = vk::FramebufferCreateInfo::default().render_pass(*pass).attachments(&views);
        let framebuffer =
            unsafe { self.create_framebuffer(&info.width(width).height(height).layers(shape.layers), None) };
        let framebuffer = self.own(framebuffer.expect("vkCreateFramebuffer"), ash::Device::destroy_framebuffer);
        Target { framebuffer, pass, color, depth, area: vk::Extent2D { width, height }.into(), gpu: self }
    }

    /// Any graphics pipeline.
    pub fn graphics_pipeline_from(&self, info: vk::GraphicsPipelineCreateInfo<'_>) -> Owned<'_, vk::Pipeline> {
        let pipelines = unsafe { self.create_graphics_pipelines(vk::PipelineCache::null(), &[info], None) };
        self.own(pipelines.expect("the driver makes the pipeline")[0], ash::Device::destroy_pipeline)
    }

    /// Draws once into 2 by 2 pixels of `R32_UINT`, and gives them.
    pub fn draw(&self, shaders: &[&impl AsRef<Code>], bindings: &[Binding], vertices: u32) -> Vec<u32> {
        let target = self.target(Shape::flat(2, 2));
        let program = target.program(&Graphics::new(shaders), bindings);
        target.render(|commands| {
            program.bind(commands);
            unsafe { self.cmd_draw(commands, vertices, 1, 0, 0) };
        });
        target.color.read(0)
    }
}

impl<'g> Target<'g> {
    /// A viewport of the whole area.
    pub fn viewport(&self) -> vk::Viewport {
        let vk::Extent2D { width, height } = self.area.extent;
        vk::Viewport::default().width(width as f32).height(height as f32).max_depth(1.0)
    }

    /// A pipeline that draws here.
    pub fn pipeline(
        &self,
        graphics: &Graphics<'_, impl AsRef<Code>>,
        layout: vk::PipelineLayout,
    ) -> Owned<'g, vk::Pipeline> {
        graphics.with_info(self, layout, |info| self.gpu.graphics_pipeline_from(info))
    }

    /// A program that draws here.
    pub fn program(&self, graphics: &Graphics<'_, impl AsRef<Code>>, bindings: &[Binding]) -> Program<'g> {
        self.gpu.program(vk::PipelineBindPoint::GRAPHICS, bindings, |layout| self.pipeline(graphics, layout))
    }

    /// Records the render pass round `record`.
    pub fn record_pass(&self, commands: vk::CommandBuffer, contents: vk::SubpassContents, record: impl FnOnce()) {
        let far = vk::ClearValue { depth_stencil: vk::ClearDepthStencilValue { depth: 1.0, stencil: 0 } };
        let clear = [vk::ClearValue::default(), far];
        let info = vk::RenderPassBeginInfo::default().render_pass(*self.pass).framebuffer(*self.framebuffer);
        unsafe {
            self.gpu.cmd_begin_render_pass(commands, &info.render_area(self.area).clear_values(&clear), contents)
        };
        record();
        unsafe { self.gpu.cmd_end_render_pass(commands) };
    }

    /// Runs one render pass, and waits.
    pub fn render(&self, record: impl FnOnce(vk::CommandBuffer)) {
        self.gpu.execute(|commands| self.record_pass(commands, vk::SubpassContents::INLINE, || record(commands)));
    }
}
