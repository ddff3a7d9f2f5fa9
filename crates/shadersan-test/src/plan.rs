//! Joins a test's resources to its shaders' variables. It needs no device, and looks at no contents.

use std::collections::{BTreeMap, BTreeSet};

use ash::vk;
use shadersan_reflect::{DescriptorType, Dimension, Resource as Variable};
use shadersan_spirv::{Id, Type};

use crate::hint::{hint, instead};
use crate::host::Shape;
use crate::resource::Form;
use crate::shader::Entry;
use crate::test::{Action, Step};
use crate::texel::{Scalar, Texel};
use crate::{Draw, Error, Sampler, Test};

#[derive(Default)]
pub(crate) struct Plan {
    /// One for each step.
    pub passes: Vec<Pass>,
    /// The images, with the view and the usage that the shaders need.
    pub images: BTreeMap<String, Shape>,
}

#[derive(Default)]
pub(crate) struct Pass {
    pub entries: Vec<Entry>,
    /// The variables that were given something, and the samplers. They may be unused, or share a binding.
    pub slots: Vec<Slot>,
    pub inputs: Vec<Input>,
}

pub(crate) struct Slot {
    /// The position of the entry whose variable it is.
    pub entry: usize,
    pub variable: Variable,
    pub given: Vec<String>,
    pub sampler: Sampler,
}

/// A vertex input.
pub(crate) struct Input {
    pub location: u32,
    pub texel: Texel,
    pub buffer: String,
}

impl Plan {
    pub(crate) fn new(test: &Test) -> Result<Self, Error> {
        let mut planner = Planner { test, plan: Self::default(), step: 0, known: BTreeSet::new() };
        for (name, resource) in &test.resources {
            if let Form::Image(image) = resource.form {
                planner.plan.images.insert(name.clone(), image.shape());
            }
        }
        for (number, step) in test.steps.iter().enumerate() {
            planner.step = number;
            let pass = planner.pass(step)?;
            planner.plan.passes.push(pass);
        }
        match test.samplers.keys().find(|name| !planner.known.contains(*name)) {
            Some(name) => {
                let cause = format!("no shader has such a sampler{}", hint(name, planner.known.iter()));
                Err(Error::Resource(name.clone(), cause))
            }
            None => Ok(planner.plan),
        }
    }
}

struct Planner<'t> {
    test: &'t Test,
    plan: Plan,
    step: usize,
    /// The names of all variables that take a sampler.
    known: BTreeSet<String>,
}

impl Planner<'_> {
    fn mistake(&self, cause: String) -> Error {
        Error::Step(self.step, cause)
    }

    fn pass(&mut self, step: &Step) -> Result<Pass, Error> {
        let (stages, needed, name) = match step.action {
            Action::Dispatch(_) => (vk::ShaderStageFlags::COMPUTE, vk::ShaderStageFlags::COMPUTE, "compute"),
            Action::Draw(_) => (vk::ShaderStageFlags::ALL_GRAPHICS, vk::ShaderStageFlags::VERTEX, "vertex"),
        };
        let entries = step.state.shader.entries(stages).map_err(|cause| self.mistake(cause))?;
        if !entries.iter().any(|entry| entry.code.stage == needed) {
            return Err(self.mistake(format!("the shader has no {name} entry point")));
        }
        let mut pass = Pass { entries, ..Pass::default() };
        let (mut bindable, mut missing) = (Vec::new(), Vec::new());
        for (position, entry) in pass.entries.iter().enumerate() {
            for variable in &entry.resources {
                let names = names(entry, variable);
                let sampler = names.iter().find_map(|name| self.test.samplers.get(name)).copied().unwrap_or_default();
                let is_sampler = variable.descriptor_type == DescriptorType::Sampler;
                if is_sampler || variable.descriptor_type == DescriptorType::CombinedImageSampler {
                    self.known.extend(names.iter().cloned());
                }
                match if is_sampler { Some(Vec::new()) } else { self.given(step, &names)? } {
                    Some(given) => {
                        pass.slots.push(Slot { entry: position, variable: variable.clone(), given, sampler })
                    }
                    None if variable.used => missing.push((variable, names[0].clone())),
                    None => {}
                }
                bindable.extend(names.into_iter().filter(|_| !is_sampler));
            }
        }
        let vertex_inputs = pass.entries[0].point.inputs.iter().filter(|_| needed == vk::ShaderStageFlags::VERTEX);
        bindable.extend(vertex_inputs.flat_map(input_names));
        if let Some(name) = step.state.bound.keys().find(|name| !bindable.contains(name)) {
            return Err(self.mistake(format!("the shader has no variable `{name}`{}", hint(name, bindable.iter()))));
        }
        let is_aliased = |it: &Variable| pass.slots.iter().any(|slot| place(&slot.variable) == place(it));
        if let Some((variable, name)) = missing.into_iter().find(|(variable, _)| !is_aliased(variable)) {
            let (set, binding) = place(variable);
            return Err(self.unfilled(&name, &format!("{}, set {set}, binding {binding}", variable.descriptor_type)));
        }
        pass.slots.iter().try_for_each(|slot| self.fit(slot))?;
        if let Action::Draw(draw) = &step.action {
            pass.inputs = self.inputs(step, &pass.entries[0])?;
            self.draw(draw, &pass)?;
        }
        Ok(pass)
    }

    fn unfilled(&self, name: &str, what: &str) -> Error {
        let hint = instead(name, self.test.resources.keys());
        self.mistake(format!("nothing is given for the shader's `{name}` ({what}){hint}"))
    }

    /// The resources of a variable that has these names.
    fn given(&self, step: &Step, names: &[String]) -> Result<Option<Vec<String>>, Error> {
        let Some(given) = names.iter().find_map(|name| step.state.bound.get(name)) else {
            return Ok(names
                .iter()
                .find(|name| self.test.resources.contains_key(*name))
                .map(|name| vec![name.clone()]));
        };
        given.iter().try_for_each(|name| self.form(name).map(drop))?;
        Ok(Some(given.clone()))
    }

    fn form(&self, name: &str) -> Result<Form, Error> {
        let unknown = || format!("there is no buffer or image `{name}`{}", hint(name, self.test.resources.keys()));
        self.test.resources.get(name).map(|resource| resource.form).ok_or_else(|| self.mistake(unknown()))
    }

    /// Checks that a variable can take what it is given.
    fn fit(&mut self, Slot { variable, given, .. }: &Slot) -> Result<(), Error> {
        use DescriptorType as Ty;
        let (ty, label) = (variable.descriptor_type, variable.name.as_ref().unwrap_or(&variable.type_name));
        if let Some(count) = variable.count.filter(|&count| given.len() > count as usize) {
            return Err(self.mistake(format!("`{label}` has room for {count}, but is given {}", given.len())));
        }
        for name in given {
            let misfit = |cause: &str| Error::Resource(name.clone(), format!("the shader's `{label}` {cause}"));
            let (format, image) = match (ty, self.form(name)?, variable.image) {
                (Ty::UniformBuffer | Ty::StorageBuffer, Form::Buffer(_), _) => continue,
                (Ty::UniformTexelBuffer | Ty::StorageTexelBuffer, Form::Buffer(format), Some(image)) => {
                    (format.ok_or_else(|| misfit("is a texel buffer, which needs a format"))?, image)
                }
                (Ty::SampledImage | Ty::CombinedImageSampler | Ty::StorageImage, Form::Image(given), Some(image)) => {
                    let usage = if ty == Ty::StorageImage { Usage::STORAGE } else { Usage::SAMPLED };
                    self.view(name, view(&image).map_err(misfit)?, usage)?;
                    (given.format, image)
                }
                _ => return Err(misfit(&format!("takes a descriptor of the type {ty}"))),
            };
            let texel = Texel::of(format).map_err(|cause| Error::Resource(name.clone(), cause))?;
            if let Some(declared) = image.format.filter(|it| format!("{it:?}") != texel.spirv_name()) {
                return Err(misfit(&format!("has the format {declared:?}, which is not {format:?}")));
            }
            if let Some(read) = image.sampled_type.map(Scalar::from).filter(|it| it.class != texel.scalar.read_as()) {
                return Err(misfit(&format!("holds {}, which {format:?} does not", read.name())));
            }
        }
        Ok(())
    }

    /// Notes one use of an image.
    fn view(&mut self, name: &str, view: View, usage: Usage) -> Result<(), Error> {
        let misfit = |cause| Err(Error::Resource(name.to_owned(), cause));
        let Some(shape) = self.plan.images.get_mut(name) else { return misfit("a target must be an image".to_owned()) };
        if !shape.usage.is_empty() && shape.view != view {
            return misfit(format!("it is used as both {:?} and {view:?}", shape.view));
        }
        let ([width, height, depth], layers) = (shape.size, shape.layers);
        let (fits, rule) = match view {
            View::TYPE_1D => ([height, depth, layers] == [1; 3], "a 1D image, of one row"),
            View::TYPE_1D_ARRAY => ([height, depth] == [1; 2], "a 1D array, of one row in each layer"),
            View::TYPE_2D => ([depth, layers] == [1; 2], "a 2D image, with no depth and no layers"),
            View::TYPE_2D_ARRAY => (depth == 1, "a 2D array, with no depth"),
            View::TYPE_3D => (layers == 1, "a 3D image, with no layers"),
            View::CUBE => ([height, depth, layers] == [width, 1, 6], "a cube, of 6 square layers"),
            _ => ([height, depth, layers % 6] == [width, 1, 0], "an array of cubes, each of 6 square layers"),
        };
        (shape.view, shape.usage) = (view, shape.usage | usage);
        if fits { Ok(()) } else { misfit(format!("it is used as {rule}")) }
    }

    fn inputs(&self, step: &Step, vertex: &Entry) -> Result<Vec<Input>, Error> {
        let input = |slot: &shadersan_reflect::InterfaceSlot| {
            let (names, scalar) = (input_names(slot), Scalar::from(slot.scalar));
            let texel = Texel::all().find(|it| it.scalar == scalar && it.channels == slot.components as usize);
            let unfit = || self.mistake(format!("the vertex input `{}` must be a scalar or a vector", names[0]));
            let texel = texel.filter(|_| slot.locations == 1).ok_or_else(unfit)?;
            match self.given(step, &names)?.as_deref() {
                Some([buffer]) if matches!(self.form(buffer)?, Form::Buffer(_)) => {
                    Ok(Input { location: slot.location, texel, buffer: buffer.clone() })
                }
                Some(_) => Err(self.mistake(format!("the vertex input `{}` takes one buffer", names[0]))),
                None => Err(self.unfilled(&names[0], &format!("vertex input, location {}", slot.location))),
            }
        };
        vertex.point.inputs.iter().map(input).collect()
    }

    fn draw(&mut self, draw: &Draw, pass: &Pass) -> Result<(), Error> {
        self.form(&draw.target)?;
        self.view(&draw.target, View::TYPE_2D, Usage::COLOR_ATTACHMENT)?;
        let misfit = |cause: String| Err(Error::Resource(draw.target.clone(), cause));
        let shape = self.plan.images[&draw.target];
        let Some(fragment) = pass.entries.iter().find(|it| it.code.stage == vk::ShaderStageFlags::FRAGMENT) else {
            return Err(self.mistake("the shader has no fragment entry point".to_owned()));
        };
        let written = fragment.point.outputs.iter().find(|it| it.location == 0).map(|it| Scalar::from(it.scalar));
        let texel = Texel::of(shape.format).map_err(|cause| Error::Resource(draw.target.clone(), cause))?;
        if let Some(written) = written.filter(|it| it.class != texel.scalar.read_as()) {
            return misfit(format!("the shader writes {}, which {:?} does not hold", written.name(), shape.format));
        }
        if shape.mips > 1 {
            return misfit("a target must have one mip level".to_owned());
        }
        if pass.slots.iter().any(|slot| slot.variable.used && slot.given.contains(&draw.target)) {
            return misfit("a draw cannot use its own target".to_owned());
        }
        match &draw.indices {
            Some(name) if !matches!(self.form(name)?, Form::Buffer(_)) => {
                Err(Error::Resource(name.clone(), "indices must be in a buffer".to_owned()))
            }
            _ => Ok(()),
        }
    }
}

type Usage = vk::ImageUsageFlags;
type View = vk::ImageViewType;

fn view(image: &shadersan_reflect::Image) -> Result<View, &'static str> {
    Ok(match (image.dimension, image.arrayed) {
        _ if image.multisampled => return Err("is multisampled, which a test's images are not"),
        (Dimension::One, false) => View::TYPE_1D,
        (Dimension::One, true) => View::TYPE_1D_ARRAY,
        (Dimension::Three, _) => View::TYPE_3D,
        (Dimension::Cube, false) => View::CUBE,
        (Dimension::Cube, true) => View::CUBE_ARRAY,
        (_, false) => View::TYPE_2D,
        (_, true) => View::TYPE_2D_ARRAY,
    })
}

/// The set and the binding.
pub(crate) fn place(variable: &Variable) -> (u32, u32) {
    (variable.set.unwrap_or(0), variable.binding.unwrap_or(0))
}

/// The structure that one descriptor of a buffer variable holds.
pub(crate) fn block(entry: &Entry, variable: Id) -> Option<Id> {
    let mut ty = entry.module.data_type(variable)?;
    while let Type::Array { element, .. } | Type::RuntimeArray { element } = entry.module.ty(ty) {
        ty = element;
    }
    matches!(entry.module.ty(ty), Type::Struct { .. }).then_some(ty)
}

/// What a variable answers to, the best first.
fn names(entry: &Entry, variable: &Variable) -> Vec<String> {
    let (module, block, (set, binding)) = (&entry.module, block(entry, Id(variable.id)), place(variable));
    let only_member = block.filter(|&it| matches!(module.ty(it), Type::Struct { members: [_] }));
    let names = [
        module.name(Id(variable.id)),
        only_member.and_then(|block| module.member_name(block, 0)),
        block.and_then(|block| module.name(block)),
        Some(format!("{set}.{binding}")),
    ];
    names.into_iter().flatten().filter(|name| !name.is_empty()).collect()
}

/// A vertex input answers to its name and to its location.
fn input_names(slot: &shadersan_reflect::InterfaceSlot) -> Vec<String> {
    slot.name.iter().cloned().chain([slot.location.to_string()]).collect()
}
