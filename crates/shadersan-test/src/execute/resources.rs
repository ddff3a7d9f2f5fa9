//! A test's buffers and images on the device.

use std::collections::BTreeMap;

use ash::vk;

use crate::host::{Buffer, Gpu, Image, Owned, Target};
use crate::plan::Plan;
use crate::resource::Form;
use crate::texel::Texel;
use crate::{Data, Error, Test};

pub(super) struct Resources<'g> {
    /// Only of the buffers that are bound as texel buffers.
    pub views: BTreeMap<&'g str, Owned<'g, vk::BufferView>>,
    pub buffers: BTreeMap<&'g str, Buffer<'g>>,
    pub images: BTreeMap<&'g str, Picture<'g>>,
}

pub(super) struct Picture<'g> {
    home: Home<'g>,
    texel_bytes: usize,
}

enum Home<'g> {
    Alone(Box<Image<'g>>),
    Target(Box<Target<'g>>),
}

impl<'g> Picture<'g> {
    pub(super) fn image(&self) -> &Image<'g> {
        match &self.home {
            Home::Alone(image) => image,
            Home::Target(target) => &target.color,
        }
    }

    pub(super) fn target(&self) -> &Target<'g> {
        let Home::Target(target) = &self.home else { unreachable!("the plan notes each image that is drawn to") };
        target
    }
}

impl<'g> Resources<'g> {
    pub(super) fn new(gpu: &'g Gpu, test: &'g Test, plan: &'g Plan) -> Result<Self, Error> {
        let mut all = Self { views: BTreeMap::new(), buffers: BTreeMap::new(), images: BTreeMap::new() };
        for (name, resource) in &test.resources {
            let Form::Buffer(format) = resource.form else { continue };
            let buffer = gpu.addressed_buffer(&resource.data.bytes);
            let mut slots = plan.passes.iter().flat_map(|pass| &pass.slots);
            let has_texels = slots.any(|it| it.variable.used && it.variable.image.is_some() && it.given.contains(name));
            all.views.extend(format.filter(|_| has_texels).map(|it| (&**name, buffer.view(it, 0, vk::WHOLE_SIZE))));
            all.buffers.insert(name, buffer);
        }
        for (name, buffer) in all.buffers.iter().filter(|(name, _)| !test.resources[**name].data.links.is_empty()) {
            buffer.write(&all.linked(&test.resources[*name].data));
        }
        for (name, &shape) in &plan.images {
            let texel_bytes = Texel::of(shape.format).map_err(|cause| Error::Resource(name.clone(), cause))?.bytes();
            let (image, bytes) = (gpu.image(shape.viewable()), all.linked(&test.resources[name].data));
            let image = if bytes.is_empty() { image.filled(0) } else { image };
            let mut rest = &bytes[..];
            for mip in (0..shape.mips).filter(|_| !bytes.is_empty()) {
                let level;
                (level, rest) = rest.split_at(shape.texels(mip) * texel_bytes);
                image.write(mip, level);
            }
            let home = if shape.usage.contains(vk::ImageUsageFlags::COLOR_ATTACHMENT) {
                let target = gpu.target_round(image, vk::AttachmentLoadOp::LOAD);
                target.depth.write(0, &vec![1.0_f32; shape.texels(0)]);
                Home::Target(Box::new(target))
            } else {
                Home::Alone(Box::new(image))
            };
            all.images.insert(name, Picture { home, texel_bytes });
        }
        Ok(all)
    }

    /// The bytes, with the addresses in them.
    pub(super) fn linked(&self, data: &Data) -> Vec<u8> {
        let mut bytes = data.bytes.clone();
        for (byte, name) in &data.links {
            let place = &mut bytes[*byte..][..size_of::<u64>()];
            let offset: u64 = bytemuck::pod_read_unaligned(place);
            place.copy_from_slice(&offset.wrapping_add(self.buffers[&**name].address()).to_ne_bytes());
        }
        bytes
    }

    pub(super) fn read(&self) -> BTreeMap<String, Vec<u8>> {
        let buffers = self.buffers.iter().map(|(&name, buffer)| (name.to_owned(), buffer.read()));
        let images = self.images.iter().map(|(&name, picture)| {
            let levels =
                (0..picture.image().shape.mips).map(|mip| picture.image().read_bytes(mip, picture.texel_bytes));
            (name.to_owned(), levels.collect::<Vec<_>>().concat())
        });
        buffers.chain(images).collect()
    }
}
