//! Descriptor sets.

use std::slice::from_ref;

use ash::vk;

use super::{Gpu, Owned};

#[derive(Clone, Copy)]
pub(crate) enum Resource {
    Buffer(vk::DescriptorBufferInfo),
    Image(vk::DescriptorImageInfo),
    Texels(vk::BufferView),
    Scene(vk::AccelerationStructureKHR),
}

/// One binding of a set, and what is written to its first elements. It does not keep its resources alive.
#[derive(Clone)]
#[must_use]
pub struct Binding {
    number: Option<u32>,
    ty: vk::DescriptorType,
    count: u32,
    flags: vk::DescriptorBindingFlags,
    elements: Vec<Resource>,
    samplers: Vec<vk::Sampler>,
    stages: vk::ShaderStageFlags,
}

impl Binding {
    pub(crate) fn new(ty: vk::DescriptorType, resource: Resource) -> Self {
        Self { elements: vec![resource], ..Self::unwritten(ty, 1) }
    }

    /// Descriptors that nothing is written to.
    pub fn unwritten(ty: vk::DescriptorType, count: u32) -> Self {
        Self {
            number: None,
            ty,
            count,
            flags: vk::DescriptorBindingFlags::empty(),
            elements: Vec::new(),
            samplers: Vec::new(),
            stages: vk::ShaderStageFlags::ALL,
        }
    }

    /// A buffer descriptor from its parts, which may be null.
    pub fn buffer(ty: vk::DescriptorType, info: vk::DescriptorBufferInfo) -> Self {
        Self::new(ty, Resource::Buffer(info))
    }

    /// An image or sampler descriptor from its parts, which may be null. The image is in the general layout.
    pub fn image(ty: vk::DescriptorType, image_view: vk::ImageView, sampler: vk::Sampler) -> Self {
        let info = vk::DescriptorImageInfo { sampler, image_view, image_layout: vk::ImageLayout::GENERAL };
        Self::new(ty, Resource::Image(info))
    }

    /// A sampler alone.
    pub fn sampler(sampler: vk::Sampler) -> Self {
        Self::image(vk::DescriptorType::SAMPLER, vk::ImageView::null(), sampler)
    }

    /// A uniform or storage texel buffer.
    pub fn texels(ty: vk::DescriptorType, view: vk::BufferView) -> Self {
        Self::new(ty, Resource::Texels(view))
    }

    /// Joins bindings of one type into an array.
    pub fn array(elements: impl IntoIterator<Item = Self>) -> Self {
        let join =
            |a: Self, b: Self| Self { count: a.count + b.count, elements: [a.elements, b.elements].concat(), ..a };
        elements.into_iter().reduce(join).expect("an element")
    }

    /// The same resources as another type, such as a dynamic buffer.
    pub fn of_type(self, ty: vk::DescriptorType) -> Self {
        Self { ty, ..self }
    }

    /// Gives the layout more descriptors than are written. With a variable count, the set has only the written ones.
    pub fn count(self, count: u32) -> Self {
        Self { count, ..self }
    }

    /// Gives it this number, whatever its position in its set.
    pub fn numbered(self, number: u32) -> Self {
        Self { number: Some(number), ..self }
    }

    /// Sets the binding flags. Those of the layout and the pool follow from them.
    pub fn flags(self, flags: vk::DescriptorBindingFlags) -> Self {
        Self { flags, ..self }
    }

    /// Shows it to these stages only.
    pub fn stages(self, stages: vk::ShaderStageFlags) -> Self {
        Self { stages, ..self }
    }

    /// Gives the layout an immutable sampler for each descriptor.
    pub fn immutable(self, samplers: &[vk::Sampler]) -> Self {
        Self { samplers: samplers.to_vec(), ..self }
    }

    /// Binds only these bytes of each buffer.
    pub fn range(mut self, offset: u64, range: u64) -> Self {
        for element in &mut self.elements {
            let Resource::Buffer(info) = element else { panic!("only a buffer has a range") };
            (info.offset, info.range) = (offset, range);
        }
        self
    }

    /// Lends the write of each element, for `vkUpdateDescriptorSets` or for a push.
    pub fn writes(&self, binding: u32, first: u32, mut visit: impl FnMut(vk::WriteDescriptorSet<'_>)) {
        for (element, resource) in (first..).zip(&self.elements) {
            let write = vk::WriteDescriptorSet::default().dst_binding(binding).dst_array_element(element);
            let write = write.descriptor_type(self.ty).descriptor_count(1);
            match resource {
                Resource::Buffer(info) => visit(write.buffer_info(from_ref(info))),
                Resource::Image(info) => visit(write.image_info(from_ref(info))),
                Resource::Texels(view) => visit(write.texel_buffer_view(from_ref(view))),
                Resource::Scene(scene) => {
                    let scenes = vk::WriteDescriptorSetAccelerationStructureKHR::default();
                    visit(write.push_next(&mut scenes.acceleration_structures(from_ref(scene))));
                }
            }
        }
    }

    fn is_update_after_bind(&self) -> bool {
        self.flags.contains(vk::DescriptorBindingFlags::UPDATE_AFTER_BIND)
    }
}

fn numbered(bindings: &[Binding]) -> impl Iterator<Item = (u32, &Binding)> {
    (0..).zip(bindings).map(|(position, binding)| (binding.number.unwrap_or(position), binding))
}

/// A descriptor set with its own layout and pool.
pub struct Set<'g> {
    /// The set, which may be freed.
    pub handle: vk::DescriptorSet,
    /// Its pool.
    pub pool: Owned<'g, vk::DescriptorPool>,
    /// Its layout.
    pub layout: Owned<'g, vk::DescriptorSetLayout>,
    gpu: &'g Gpu,
}

impl Gpu {
    /// A layout whose bindings are numbered from 0.
    pub fn set_layout(
        &self,
        bindings: &[Binding],
        mut flags: vk::DescriptorSetLayoutCreateFlags,
    ) -> Owned<'_, vk::DescriptorSetLayout> {
        let describe = |(number, binding): (u32, &Binding)| {
            let described = vk::DescriptorSetLayoutBinding::default().binding(number).stage_flags(binding.stages);
            let p_immutable_samplers = binding.samplers.first().map_or(std::ptr::null(), |_| binding.samplers.as_ptr());
            vk::DescriptorSetLayoutBinding { p_immutable_samplers, ..described }
                .descriptor_type(binding.ty)
                .descriptor_count(binding.count)
        };
        let described: Vec<_> = numbered(bindings).map(describe).collect();
        if bindings.iter().any(Binding::is_update_after_bind) {
            flags |= vk::DescriptorSetLayoutCreateFlags::UPDATE_AFTER_BIND_POOL;
        }
        let mut info = vk::DescriptorSetLayoutCreateInfo::default().bindings(&described).flags(flags);
        let binding_flags: Vec<_> = bindings.iter().map(|binding| binding.flags).collect();
        let mut chained = vk::DescriptorSetLayoutBindingFlagsCreateInfo::default().binding_flags(&binding_flags);
        if binding_flags.iter().any(|flags| !flags.is_empty()) {
            info = info.push_next(&mut chained);
        }
        let layout = unsafe { self.create_descriptor_set_layout(&info, None) }.expect("vkCreateDescriptorSetLayout");
        self.own(layout, ash::Device::destroy_descriptor_set_layout)
    }

    /// A set of such a layout, written.
    pub fn set(&self, bindings: &[Binding]) -> Set<'_> {
        self.set_of(self.set_layout(bindings, Default::default()), bindings)
    }

    /// A set of any layout that has these bindings, written.
    pub fn set_of<'g>(&'g self, layout: Owned<'g, vk::DescriptorSetLayout>, bindings: &[Binding]) -> Set<'g> {
        let size =
            |binding: &Binding| vk::DescriptorPoolSize { ty: binding.ty, descriptor_count: binding.count.max(1) };
        let sizes: Vec<_> = bindings.iter().map(size).collect();
        let mut flags = vk::DescriptorPoolCreateFlags::FREE_DESCRIPTOR_SET;
        if bindings.iter().any(Binding::is_update_after_bind) {
            flags |= vk::DescriptorPoolCreateFlags::UPDATE_AFTER_BIND;
        }
        let mut info = vk::DescriptorPoolCreateInfo::default().max_sets(1).pool_sizes(&sizes).flags(flags);
        let blocks = bindings.iter().filter(|it| it.ty == vk::DescriptorType::INLINE_UNIFORM_BLOCK).count() as u32;
        let mut inline =
            vk::DescriptorPoolInlineUniformBlockCreateInfo::default().max_inline_uniform_block_bindings(blocks);
        if blocks > 0 {
            info = info.push_next(&mut inline);
        }
        let pool = unsafe { self.create_descriptor_pool(&info, None) }.expect("vkCreateDescriptorPool");
        let pool = self.own(pool, ash::Device::destroy_descriptor_pool);

        let mut info = vk::DescriptorSetAllocateInfo::default().descriptor_pool(*pool).set_layouts(from_ref(&layout));
        let variable =
            bindings.last().filter(|it| it.flags.contains(vk::DescriptorBindingFlags::VARIABLE_DESCRIPTOR_COUNT));
        let counts = Vec::from_iter(variable.map(|binding| binding.elements.len() as u32));
        let mut chained = vk::DescriptorSetVariableDescriptorCountAllocateInfo::default().descriptor_counts(&counts);
        if variable.is_some() {
            info = info.push_next(&mut chained);
        }
        let handle = unsafe { self.allocate_descriptor_sets(&info) }.expect("vkAllocateDescriptorSets")[0];
        let set = Set { handle, pool, layout, gpu: self };
        numbered(bindings).for_each(|(number, binding)| set.write(number, 0, binding));
        set
    }
}

impl Set<'_> {
    /// Writes descriptors, from element `first` of a binding.
    pub fn write(&self, binding: u32, first: u32, contents: &Binding) {
        contents.writes(binding, first, |write| unsafe {
            self.gpu.update_descriptor_sets(&[write.dst_set(self.handle)], &[]);
        });
    }
}
