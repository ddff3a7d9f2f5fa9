//! Tensors, and the data graphs that compute on them.

use serde::Serialize;
use shadersan_spirv::spirv::{FPEncoding, Op};
use shadersan_spirv::{Id, Inst};

use super::effects::Effects;
use super::origin::{Origin, View};
use super::usage::Usage;
use super::{Resource, Scalar, ScalarKind};
use crate::context::Context;

/// More dimensions than any device has.
const MAX_RANK: u32 = 64;

/// What a tensor's type says.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Tensor {
    /// The type of its elements, as GLSL writes it.
    pub element: String,
    /// How many dimensions it has, if that is known.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rank: Option<u32>,
    /// The size of each, outermost first, if those are known.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub shape: Option<Vec<u64>>,
    /// The `VkFormat`s that it can be bound to.
    pub formats: Vec<String>,
}

/// The entry point of a data graph.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Graph {
    /// The name by which a pipeline chooses it.
    pub name: String,
    /// The tensors that it reads, by their positions among the module's resources.
    pub inputs: Vec<usize>,
    /// The tensors that it writes, likewise.
    pub outputs: Vec<usize>,
    /// The constants that a pipeline must give it, by id.
    pub constants: Vec<GraphConstant>,
}

/// A tensor whose contents come with the pipeline.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct GraphConstant {
    /// Its `GraphConstantID`.
    pub id: u32,
    /// Its name.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    /// Its type.
    pub tensor: Tensor,
}

impl Tensor {
    pub(crate) fn of(context: &Context<'_>, ty: Id) -> Option<Self> {
        let inst = context.module.definition(ty).filter(|inst| inst.is(Op::TypeTensorARM))?;
        let rank = context.constants.word(inst.id(3));
        let size = |axis| context.constants.component(inst.id(4), axis);
        Some(Self {
            element: context.type_name(inst.id(2)),
            rank,
            shape: rank.filter(|&rank| rank <= MAX_RANK).and_then(|rank| (0..rank).map(size).collect()),
            formats: formats(context, inst.id(2)),
        })
    }
}

fn formats(context: &Context<'_>, element: Id) -> Vec<String> {
    let Some(Scalar { kind, bits }) = Scalar::of(context, element) else { return Vec::new() };
    let endings: &[_] = match kind {
        ScalarKind::Bool => return vec!["VK_FORMAT_R8_BOOL_ARM".into()],
        ScalarKind::Int => &["SINT"],
        // SPIR-V's unsigned integers are those with no signedness.
        ScalarKind::Uint => &["UINT", "SINT"],
        ScalarKind::Float => match context.encoding(element) {
            None => &["SFLOAT"],
            Some(FPEncoding::BFloat16KHR) => &["SFLOAT_FPENCODING_BFLOAT16_ARM"],
            Some(FPEncoding::Float8E4M3EXT) => &["SFLOAT_FPENCODING_FLOAT8E4M3_ARM"],
            Some(FPEncoding::Float8E5M2EXT) => &["SFLOAT_FPENCODING_FLOAT8E5M2_ARM"],
        },
    };
    endings.iter().map(|ending| format!("VK_FORMAT_R{bits}_{ending}")).collect()
}

/// An `OpGraphEntryPointARM`, with its interface split into inputs and outputs.
pub(super) struct GraphEntry<'m> {
    inst: Inst<'m>,
    graph: Inst<'m>,
    inputs: &'m [Id],
    outputs: &'m [Id],
}

impl<'m> GraphEntry<'m> {
    pub(super) fn all(context: &Context<'m>) -> Vec<Self> {
        let module = context.module;
        let decode = |inst: Inst<'m>| {
            let graph = module.definition(inst.id(1))?;
            let input_count = module.operand(graph, 1)?.word(2) as usize;
            let (inputs, outputs) = inst.ids_from(inst.string_end(2)).split_at_checked(input_count)?;
            Some(Self { inst, graph, inputs, outputs })
        };
        if !module.has_capability(shadersan_spirv::spirv::Capability::GraphARM) {
            return Vec::new();
        }
        module.instructions().filter(|inst| inst.is(Op::GraphEntryPointARM)).filter_map(decode).collect()
    }

    pub(super) fn add_to(&self, usage: &mut Usage) {
        for (variables, written) in [(self.inputs, false), (self.outputs, true)] {
            let effects = Effects { read: !written, written, ..Effects::default() };
            variables.iter().for_each(|&id| usage.add(Origin::new(id, View::Whole), &effects));
        }
    }

    pub(super) fn describe(&self, context: &Context<'_>, resources: &[Resource]) -> Graph {
        let module = context.module;
        let positions = |variables: &[Id]| {
            variables.iter().filter_map(|id| resources.iter().position(|resource| resource.id == id.0)).collect()
        };
        let from_graph = module.instructions().skip_while(|inst| inst.at() < self.graph.at());
        let mut constants = Vec::new();
        for inst in from_graph.take_while(|inst| !inst.is(Op::GraphEndARM)) {
            module.id_operands(inst, |position| {
                if let Some(constant) = module.operand(inst, position).filter(|it| it.is(Op::GraphConstantARM))
                    && let Some(tensor) = Tensor::of(context, constant.id(1))
                {
                    let name = context.name(constant.id(2), None);
                    constants.push(GraphConstant { id: constant.word(3), name, tensor });
                }
            });
        }
        constants.sort_by_key(|constant| constant.id);
        constants.dedup_by_key(|constant| constant.id);
        Graph { name: self.inst.string(2), inputs: positions(self.inputs), outputs: positions(self.outputs), constants }
    }
}
