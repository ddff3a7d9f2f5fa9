//! Execution modes.

use serde::Serialize;
use shadersan_analysis::Stage;
use shadersan_spirv::spirv::{BuiltIn, Decoration, ExecutionMode, Op};
use shadersan_spirv::{Id, Inst};

use super::spelled;
use crate::context::Context;

/// What an entry point's execution modes say.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Modes {
    #[serde(skip)]
    pub(super) workgroup_size: Option<[u32; 3]>,
    /// The specialization constant that sets each dimension of the workgroup, if one sets any.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub workgroup_size_ids: Option<[Option<u32>; 3]>,
    /// What a geometry shader takes, or what a patch is tessellated into, as in `triangles-adjacency` or `quads`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub input_topology: Option<&'static str>,
    /// What a geometry, mesh or tessellation shader gives, as in `line-strip` or `points`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub output_topology: Option<&'static str>,
    /// How tessellated edges are divided: `equal`, `fractional-even` or `fractional-odd`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub spacing: Option<&'static str>,
    /// The order of a tessellated triangle's vertices: `clockwise` or `counter-clockwise`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub winding: Option<&'static str>,
    /// The vertices of a patch, or the most that a geometry or mesh shader gives.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub output_vertices: Option<u32>,
    /// The most primitives that a mesh shader gives.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub output_primitives: Option<u32>,
    /// How often a geometry shader runs for each primitive.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub invocations: Option<u32>,
    /// Whether depth and stencil are tested before a fragment shader runs.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub early_fragment_tests: bool,
    /// The modes about rounding, denormals and fast math. The first operand of each is the width of its floats.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub float_controls: Vec<Mode>,
    /// Every mode, in order.
    pub execution_modes: Vec<Mode>,
}

/// One execution mode.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Mode {
    /// SPIR-V's name for it.
    pub name: String,
    /// Its operands. An id stands for its constant's value, if that is known, and a float type for its width.
    pub operands: Vec<Option<u32>>,
}

impl Modes {
    pub(super) fn of(context: &Context<'_>, function: Id, stage: Option<Stage>) -> Self {
        let mut modes = Self::default();
        context.module.execution_modes(function).for_each(|inst| modes.add(context, inst));
        if matches!(stage, None | Some(Stage::Compute | Stage::Task | Stage::Mesh)) {
            modes.override_workgroup_size(context);
        }
        modes
    }

    fn add(&mut self, context: &Context<'_>, inst: Inst<'_>) {
        use ExecutionMode::*;
        let by_id = |&id: &Id| context.constants.word(id).or_else(|| Some(super::Scalar::of(context, id)?.bits));
        let operands = match inst.is(Op::ExecutionModeId) {
            true => inst.ids_from(3).iter().map(by_id).collect(),
            false => inst.words_from(3).iter().copied().map(Some).collect(),
        };
        let mode = Mode { name: spelled(inst.word(2), ExecutionMode::from_u32), operands };
        let operand = |at: usize| mode.operands.get(at).copied().flatten();
        match ExecutionMode::from_u32(inst.word(2)) {
            Some(LocalSize) => self.workgroup_size = Some([3, 4, 5].map(|at| inst.word(at))),
            Some(LocalSizeId) => self.size_from(context, [3, 4, 5].map(|at| inst.id(at))),
            Some(InputPoints) => self.input_topology = Some("points"),
            Some(InputLines) => self.input_topology = Some("lines"),
            Some(InputLinesAdjacency) => self.input_topology = Some("lines-adjacency"),
            Some(Triangles) => self.input_topology = Some("triangles"),
            Some(InputTrianglesAdjacency) => self.input_topology = Some("triangles-adjacency"),
            Some(Quads) => self.input_topology = Some("quads"),
            Some(Isolines) => self.input_topology = Some("isolines"),
            Some(OutputPoints | PointMode) => self.output_topology = Some("points"),
            Some(OutputLinesEXT) => self.output_topology = Some("lines"),
            Some(OutputLineStrip) => self.output_topology = Some("line-strip"),
            Some(OutputTrianglesEXT) => self.output_topology = Some("triangles"),
            Some(OutputTriangleStrip) => self.output_topology = Some("triangle-strip"),
            Some(SpacingEqual) => self.spacing = Some("equal"),
            Some(SpacingFractionalEven) => self.spacing = Some("fractional-even"),
            Some(SpacingFractionalOdd) => self.spacing = Some("fractional-odd"),
            Some(VertexOrderCw) => self.winding = Some("clockwise"),
            Some(VertexOrderCcw) => self.winding = Some("counter-clockwise"),
            Some(OutputVertices) => self.output_vertices = operand(0),
            Some(OutputPrimitivesEXT) => self.output_primitives = operand(0),
            Some(Invocations) => self.invocations = operand(0),
            Some(EarlyFragmentTests) => self.early_fragment_tests = true,
            Some(DenormPreserve | DenormFlushToZero | SignedZeroInfNanPreserve)
            | Some(RoundingModeRTE | RoundingModeRTZ | FPFastMathDefault) => self.float_controls.push(mode.clone()),
            _ => {}
        }
        self.execution_modes.push(mode);
    }

    /// A constant that is decorated as the workgroup size overrides both execution modes.
    fn override_workgroup_size(&mut self, context: &Context<'_>) {
        let module = context.module;
        let sizes = module.decorating(Decoration::BuiltIn).filter(|it| it.word(3) == BuiltIn::WorkgroupSize as u32);
        let mut targets = sizes.filter_map(|it| module.definition(it.id(1)));
        if let Some(size) = targets.find(|target| target.op().is_some_and(Op::is_constant)) {
            // A replicated constant names its one part once.
            self.size_from(context, [3, 4, 5].map(|at| size.id(at.min(size.words().len() - 1))));
        }
    }

    fn size_from(&mut self, context: &Context<'_>, parts: [Id; 3]) {
        let [x, y, z] = parts.map(|part| context.constants.word(part));
        self.workgroup_size = x.zip(y).zip(z).map(|((x, y), z)| [x, y, z]);
        let ids = parts.map(|part| context.module.decoration(part, Decoration::SpecId));
        self.workgroup_size_ids = ids.iter().any(Option::is_some).then_some(ids);
    }
}
