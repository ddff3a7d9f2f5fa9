//! Makes a [`Test`] of a file.
//!
//! Values are laid out as the shaders declare them. So the test is first made with empty resources and planned, which
//! joins each resource to its variables, and is filled afterwards.

use std::path::Path;

use shadersan_report::{nearest, suggestion};
use shadersan_spirv::Id;
use shadersan_spirv::spirv::{Op, StorageClass};
use toml::Spanned;

use super::contents::{Expectation, Subject, encode, number};
use super::layout::{Layout, Slip};
use super::schema::{self, File, Node, Step};
use crate::execute::push_bytes;
use crate::plan::{Pass, Plan, block};
use crate::resource::Form;
use crate::test::Action;
use crate::texel::{Scalar, Texel};
use crate::{Data, Draw, Error, Image, Sampler, Shader, Test};

/// What a buffer of a shader's structures rounds their size up to. It is `buffer_reference_align`'s default.
const STRUCTURE_ALIGNMENT: usize = 16;

pub(super) struct Built {
    pub test: Test,
    pub plan: Plan,
    pub expectations: Vec<Expectation>,
}

/// Puts the harness's complaint on its line.
pub(super) fn locate(file: &File, error: &Error) -> Slip {
    match error {
        Error::Step(number, cause) => (file.steps.get_ref()[*number].span(), cause.clone()),
        Error::Resource(name, _) => {
            let mut names = file.buffers.keys().chain(file.images.keys()).chain(file.samplers.keys());
            (names.find(|it| it.get_ref() == name).map(Spanned::span).unwrap_or_default(), error.to_string())
        }
        _ => (0..0, error.to_string()),
    }
}

pub(super) fn build(file: &File, folder: &Path) -> Result<Built, Slip> {
    let (test, pushes) = steps(file, folder)?;
    let mut test = resources(file, test)?;
    let plan = Plan::new(&test).map_err(|error| locate(file, &error))?;

    let mut subjects = Vec::new();
    for (name, buffer) in &file.buffers {
        let length = buffer.length.as_ref().map(|length| *length.get_ref());
        let layout = buffer_layout(name, buffer, &test, &plan)?;
        subjects.push(Subject { name, contents: buffer.contents(), layout, length, image: None });
    }
    for (name, written) in &file.images {
        let image = image(written)?;
        let length = image.texels().map_err(|cause| (written.size.span(), cause))?;
        let layout = Layout::texels(texel(&written.format)?);
        subjects.push(Subject { name, contents: written.contents(), layout, length: Some(length), image: Some(image) });
    }
    let mut expectations = Vec::new();
    for subject in subjects {
        let name = subject.name.get_ref().clone();
        let (data, expectation) = subject.read(folder)?;
        test.resources.entry(name).and_modify(|resource| resource.data = data);
        expectations.extend(expectation);
    }
    for ((step, pass), (push, written)) in
        test.steps.iter_mut().zip(&plan.passes).zip(pushes.iter().zip(file.steps.get_ref()))
    {
        match push {
            Some(push) if push_bytes(pass) > 0 => step.state.push = push_constants(pass, push)?,
            Some(push) if written.get_ref().push.is_some() => {
                return Err((push.span(), "the shader uses no push constants".to_owned()));
            }
            _ => {}
        }
    }
    Ok(Built { test, plan, expectations })
}

/// The test with its steps, and the push constants that are written for each.
fn steps<'f>(file: &'f File, folder: &Path) -> Result<(Test, Vec<Option<&'f Node>>), Slip> {
    let (all, mut test, mut pushes) = (file.steps.get_ref(), None::<Test>, Vec::new());
    for (number, step) in all.iter().enumerate() {
        // A step keeps what it does not say from those before it, back to the one that names its shader.
        let first = all[..=number].iter().rposition(|it| it.get_ref().shader.is_some());
        let first = first.ok_or_else(|| (step.span(), "the first step needs a `shader`".to_owned()))?;
        let latest = || all[first..=number].iter().rev().map(Spanned::get_ref);
        let files = latest().find_map(|it| it.shader.as_ref()).into_iter().flat_map(|it| it.all());
        let shader = files.map(|name| Shader::file(folder.join(name))).reduce(Shader::and);
        let mut shader = shader.ok_or_else(|| (step.span(), "`shader` names no file".to_owned()))?;
        shader.entry_points = latest().find_map(|it| it.entry_point.as_ref()).map_or(Vec::new(), |it| it.all().into());
        shader.defines = latest().find_map(|it| it.defines.as_ref()).map_or(Vec::new(), |it| it.all().into());
        for (name, value) in latest().find_map(|it| it.constants.as_ref()).into_iter().flatten() {
            shader.constants.insert(name.clone(), self::number(value)?);
        }
        let started = match test {
            Some(test) => test.shader(shader),
            None => Test::new(shader),
        };
        let bound = latest().find_map(|it| it.bind.as_ref()).into_iter().flatten();
        let bound = bound.fold(started, |test, (variable, names)| test.bind(variable, names.all()));
        test = Some(act(bound, step)?.repeat(step.get_ref().repeat.map_or(1, Into::into)));
        pushes.push(latest().find_map(|it| it.push.as_ref()));
    }
    Ok((test.ok_or_else(|| (file.steps.span(), "a test needs a step".to_owned()))?, pushes))
}

fn act(test: Test, step: &Spanned<Step>) -> Result<Test, Slip> {
    match (&step.get_ref().dispatch, &step.get_ref().draw) {
        (Some(groups), None) => Ok(test.dispatch(three(groups)?)),
        (None, Some(written)) => Ok(test.draw(Draw {
            instances: written.instances.unwrap_or(1),
            indices: written.indices.clone(),
            topology: written.topology.map(Into::into),
            depth_test: written.depth_test,
            ..Draw::new(&written.target, written.vertices)
        })),
        _ => Err((step.span(), "a step needs either `dispatch` or `draw`".to_owned())),
    }
}

/// Sizes along x, y and z, of which those left out are 1.
fn three(sizes: &Spanned<Vec<u32>>) -> Result<[u32; 3], Slip> {
    match sizes.get_ref() {
        given if (1..=3).contains(&given.len()) && !given.contains(&0) => {
            Ok(std::array::from_fn(|axis| given.get(axis).copied().unwrap_or(1)))
        }
        _ => Err((sizes.span(), "this takes one to three numbers above 0".to_owned())),
    }
}

fn resources(file: &File, mut test: Test) -> Result<Test, Slip> {
    for (name, buffer) in &file.buffers {
        let format = buffer.format.as_ref().map(texel).transpose()?.map(|texel| texel.format);
        test = test.resource(name.get_ref(), Form::Buffer(format), Data::default());
    }
    for (name, written) in &file.images {
        if file.buffers.contains_key(name) {
            return Err((name.span(), format!("`{name}` is the name of a buffer too")));
        }
        test = test.image(name.get_ref(), image(written)?, Data::default());
    }
    for (name, written) in &file.samplers {
        let Sampler { filter, address } = Sampler::default();
        let (filter, address) =
            (written.filter.map_or(filter, Into::into), written.address.map_or(address, Into::into));
        test = test.sampler(name.get_ref(), Sampler { filter, address });
    }
    Ok(test)
}

fn image(written: &schema::Image) -> Result<Image, Slip> {
    let [width, height, depth] = three(&written.size)?;
    let image = Image::new(texel(&written.format)?.format, [width, height]).depth(depth);
    Ok(image.layers(written.layers.unwrap_or(1)).mips(written.mips.unwrap_or(1)))
}

fn texel(written: &Spanned<String>) -> Result<Texel, Slip> {
    let wanted = written.get_ref().to_lowercase();
    let name = |texel: Texel| format!("{:?}", texel.format).to_lowercase();
    Texel::all().find(|&texel| name(texel) == wanted.trim_start_matches("vk_format_")).ok_or_else(|| {
        let names: Vec<_> = Texel::all().map(name).collect();
        let hint = match nearest(&wanted, names.iter().map(String::as_str)) {
            Some(name) => format!("did you mean `{name}`?"),
            None => "use Vulkan's name, as in `r32_uint` or `r8g8b8a8_unorm`".to_owned(),
        };
        (written.span(), format!("the format `{written}` is not supported; {hint}"))
    })
}

fn buffer_layout(name: &Spanned<String>, buffer: &schema::Buffer, test: &Test, plan: &Plan) -> Result<Layout, Slip> {
    match (&buffer.ty, &buffer.format) {
        (Some(ty), Some(_)) => return Err((ty.span(), "give `type` or `format`, not both".to_owned())),
        (Some(ty), None) => return named_layout(ty, plan),
        (None, Some(format)) => return texel(format).map(Layout::texels),
        (None, None) => {}
    }
    let name_text = name.get_ref();
    let declared = |(step, pass): (&crate::test::Step, &Pass)| {
        let slot = pass.slots.iter().filter(|slot| slot.given.contains(name_text)).min_by_key(|it| !it.variable.used);
        let of_block = slot.and_then(|slot| {
            let entry = &pass.entries[slot.entry];
            Layout::of(entry, block(entry, Id(slot.variable.id))?)
        });
        let has_indices = matches!(&step.action, Action::Draw(draw) if draw.indices.as_ref() == Some(name_text));
        (of_block.or(pass.inputs.iter().find(|it| it.buffer == *name_text).map(|it| Layout::texels(it.texel))))
            .or(has_indices.then(|| Layout::scalars(Scalar::U32)))
    };
    let unknown = || (name.span(), format!("no shader says how `{name}` is laid out; bind it, or give it a `type`"));
    test.steps.iter().zip(&plan.passes).find_map(declared).ok_or_else(unknown)
}

/// A list of scalars, or of one of the shaders' structures.
fn named_layout(ty: &Spanned<String>, plan: &Plan) -> Result<Layout, Slip> {
    let mut known: Vec<_> = Scalar::plain().map(|scalar| (scalar.name(), Layout::scalars(scalar))).collect();
    for entry in plan.passes.iter().flat_map(|pass| &pass.entries) {
        let structures = entry.module.globals().filter(|inst| inst.is(Op::TypeStruct)).map(|inst| inst.id(1));
        for (name, layout) in structures.filter_map(|id| entry.module.name(id).zip(Layout::of(entry, id))) {
            let stride = layout.extent().max(1).next_multiple_of(STRUCTURE_ALIGNMENT);
            known.push((name, if layout.open_end().is_some() { layout } else { Layout::list(layout, stride) }));
        }
    }
    let found = known.iter().find(|(name, _)| name == ty.get_ref()).map(|(_, layout)| layout.clone());
    found.ok_or_else(|| {
        let hint = suggestion(ty.get_ref(), known.iter().map(|(name, _)| name.as_str()));
        (ty.span(), format!("there is no type `{ty}`; {hint}"))
    })
}

/// Stages may each declare their own part of the bytes, so their members are taken together.
fn push_constants(pass: &Pass, values: &Node) -> Result<Data, Slip> {
    let layouts = pass.entries.iter().filter_map(|entry| {
        let (module, used) = (&entry.module, entry.point.push_constants.as_ref()?);
        let variables = module.globals().filter(|it| it.is(Op::Variable));
        let pushed = variables.filter(|it| it.word(3) == StorageClass::PushConstant as u32).map(|it| it.id(2));
        Layout::of(entry, block(entry, pushed.min_by_key(|&id| module.name(id) != used.name)?)?)
    });
    let layout = layouts.reduce(Layout::joined);
    let layout = layout.ok_or_else(|| (values.span(), "the shader's push constants cannot be written".to_owned()))?;
    encode(&layout, Some(values), layout.extent().max(push_bytes(pass) as usize))
}
