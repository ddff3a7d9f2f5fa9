//! A test, and what comes of it.

use std::collections::BTreeMap;
use std::ops::Deref;

use ash::vk;
use bytemuck::Pod;

use crate::hint::hint;
use crate::plan::Plan;
use crate::resource::{Form, Resource};
use crate::{Data, Device, Error, Image, Report, Sampler, Shader, execute};

/// Some resources, and the dispatches and draws that use them. Each step sees what the earlier ones wrote.
///
/// A shader's variable gets the resource of the same name, unless [`bind`](Self::bind) says otherwise. A variable also
/// answers to its block's name, to the name of that block's only member, and to its set and binding, as in `"0.2"`.
#[derive(Clone, Debug)]
#[must_use = "a test does nothing until it is run"]
pub struct Test {
    pub(crate) resources: BTreeMap<String, Resource>,
    pub(crate) samplers: BTreeMap<String, Sampler>,
    pub(crate) steps: Vec<Step>,
    state: State,
}

/// What holds from step to step, until the shader changes.
#[derive(Clone, Debug)]
pub(crate) struct State {
    pub shader: Shader,
    pub push: Data,
    pub bound: BTreeMap<String, Vec<String>>,
}

#[derive(Clone, Debug)]
pub(crate) struct Step {
    pub state: State,
    pub action: Action,
    pub repeat: u32,
}

#[derive(Clone, Debug)]
pub(crate) enum Action {
    Dispatch([u32; 3]),
    Draw(Draw),
}

impl State {
    fn new(shader: Shader) -> Self {
        Self { shader, push: Data::default(), bound: BTreeMap::new() }
    }
}

impl Test {
    /// Starts with this shader.
    pub fn new(shader: impl Into<Shader>) -> Self {
        let state = State::new(shader.into());
        Self { resources: BTreeMap::new(), samplers: BTreeMap::new(), steps: Vec::new(), state }
    }

    /// Adds a buffer of exactly these bytes.
    pub fn buffer(self, name: &str, data: impl Into<Data>) -> Self {
        self.resource(name, Form::Buffer(None), data.into())
    }

    /// Adds a buffer that can serve as a texel buffer too.
    pub fn texel_buffer(self, name: &str, format: vk::Format, data: impl Into<Data>) -> Self {
        self.resource(name, Form::Buffer(Some(format)), data.into())
    }

    /// Adds an image. Its texels come row by row, then layer by layer, then level by level. With none, all are zero.
    pub fn image(self, name: &str, image: Image, texels: impl Into<Data>) -> Self {
        self.resource(name, Form::Image(image), texels.into())
    }

    pub(crate) fn resource(mut self, name: &str, form: Form, data: Data) -> Self {
        self.resources.insert(name.to_owned(), Resource { form, data });
        self
    }

    /// Sets the sampler of the variable with this name, which may be a combined image and sampler.
    pub fn sampler(mut self, name: &str, sampler: Sampler) -> Self {
        self.samplers.insert(name.to_owned(), sampler);
        self
    }

    /// Uses another shader from here on, and forgets the push constants and the bindings.
    pub fn shader(self, shader: impl Into<Shader>) -> Self {
        Self { state: State::new(shader.into()), ..self }
    }

    /// Sets the push constants from byte 0, from here on.
    pub fn push(mut self, constants: impl Into<Data>) -> Self {
        self.state.push = constants.into();
        self
    }

    /// Gives a variable these resources from here on: one, or the elements of a descriptor array.
    pub fn bind(mut self, variable: &str, resources: impl IntoIterator<Item: Into<String>>) -> Self {
        self.state.bound.insert(variable.to_owned(), resources.into_iter().map(Into::into).collect());
        self
    }

    /// Adds a dispatch of this many workgroups.
    pub fn dispatch(self, groups: [u32; 3]) -> Self {
        self.step(Action::Dispatch(groups))
    }

    /// Adds a draw. Each vertex input is read from the tightly packed buffer of its name.
    pub fn draw(self, draw: Draw) -> Self {
        self.step(Action::Draw(draw))
    }

    fn step(mut self, action: Action) -> Self {
        self.steps.push(Step { state: self.state.clone(), action, repeat: 1 });
        self
    }

    /// Runs the latest dispatch or draw this many times in all.
    #[track_caller]
    pub fn repeat(mut self, times: u32) -> Self {
        self.steps.last_mut().expect("`repeat` follows a dispatch or a draw").repeat = times;
        self
    }

    /// Runs it on the [shared device](Device::shared), and waits.
    ///
    /// # Panics
    /// If it cannot be run. A finding is no reason to panic: ask the outcome.
    #[track_caller]
    pub fn run(&self) -> Outcome {
        match Device::shared().map_err(Error::from).and_then(|device| self.run_on(device)) {
            Ok(outcome) => outcome,
            Err(error) => panic!("{error}"),
        }
    }

    /// Runs it on a device, and waits.
    pub fn run_on(&self, device: &Device) -> Result<Outcome, Error> {
        execute::run(self, &Plan::new(self)?, device)
    }
}

/// One draw into one image. What the image held stays where nothing is drawn; there is no blending and no culling.
#[derive(Clone, Debug)]
#[must_use]
pub struct Draw {
    pub(crate) target: String,
    pub(crate) vertices: u32,
    pub(crate) instances: u32,
    pub(crate) indices: Option<String>,
    pub(crate) topology: Option<vk::PrimitiveTopology>,
    pub(crate) depth_test: bool,
}

impl Draw {
    /// A list of triangles with this many vertices, into the image `target`.
    pub fn new(target: &str, vertices: u32) -> Self {
        Self { target: target.to_owned(), vertices, instances: 1, indices: None, topology: None, depth_test: false }
    }

    /// The number of instances.
    pub fn instances(self, instances: u32) -> Self {
        Self { instances, ..self }
    }

    /// Takes the vertices' numbers from this buffer of `u32`.
    pub fn indices(self, buffer: &str) -> Self {
        Self { indices: Some(buffer.to_owned()), ..self }
    }

    /// Another kind of primitive.
    pub fn topology(self, topology: vk::PrimitiveTopology) -> Self {
        Self { topology: Some(topology), ..self }
    }

    /// Keeps only fragments that are nearer than those of the target's earlier draws with this test.
    pub fn depth_test(self) -> Self {
        Self { depth_test: true, ..self }
    }
}

/// What a test left in its resources. It dereferences to the test's [`Report`].
#[derive(Clone, Debug)]
#[must_use = "findings fail a test only if it asserts on them"]
pub struct Outcome {
    pub(crate) contents: BTreeMap<String, Vec<u8>>,
    pub(crate) report: Report,
}

impl Outcome {
    /// The last contents of a buffer or an image.
    ///
    /// # Panics
    /// If there is none of that name, or it does not hold a whole number of `T`.
    #[track_caller]
    pub fn read<T: Pod>(&self, name: &str) -> Vec<T> {
        let Some(bytes) = self.contents.get(name) else {
            panic!("there is no buffer or image `{name}`{}", hint(name, self.contents.keys()));
        };
        let (all, each) = (bytes.len(), size_of::<T>());
        assert!(all.is_multiple_of(each), "`{name}` has {all} bytes, which is no multiple of {each}");
        bytemuck::pod_collect_to_vec(bytes)
    }
}

impl Deref for Outcome {
    type Target = Report;

    fn deref(&self) -> &Report {
        &self.report
    }
}
