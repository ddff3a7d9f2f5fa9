//! A module and its indices.

use std::ops::Range;

use rustc_hash::FxHashMap;
use spirv::{Capability, ExecutionMode, ExecutionModel, GlslStd450Op, Op};
use xxhash_rust::xxh3::xxh3_64;

use crate::decorations::Decorations;
use crate::grammar::Grammar;
use crate::id::Target;
use crate::{BlockId, Id, IdTable, Inst, InstId, Type};

pub(crate) const HEADER_WORDS: u32 = 5;

/// The byte order in which a module was stored.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ByteOrder {
    /// Least significant byte first.
    #[default]
    Little,
    /// Most significant byte first.
    Big,
}

impl ByteOrder {
    /// Stores words in this order.
    pub fn bytes(self, words: &[u32]) -> Vec<u8> {
        match self {
            Self::Little => words.iter().flat_map(|word| word.to_le_bytes()).collect(),
            Self::Big => words.iter().flat_map(|word| word.to_be_bytes()).collect(),
        }
    }
}

/// A SPIR-V module.
#[derive(Clone, Default)]
pub struct Module {
    pub(crate) words: Vec<u32>,
    pub(crate) byte_order: ByteOrder,
    pub(crate) grammar: Grammar,
    /// The offset of the instruction that defines each id.
    pub(crate) definitions: IdTable,
    /// The offset of the first function.
    pub(crate) globals_end: u32,
    pub(crate) capabilities: Vec<u32>,
    pub(crate) extensions: Vec<String>,
    pub(crate) imports: Vec<(Id, String)>,
    pub(crate) memory_model: Option<InstId>,
    pub(crate) entry_points: Vec<EntryPoint>,
    pub(crate) execution_modes: Vec<InstId>,
    pub(crate) names: FxHashMap<Target, InstId>,
    pub(crate) decorations: Decorations,
    pub(crate) structures: Vec<InstId>,
    pub(crate) variables: Vec<InstId>,
    /// The scalar specialization constants, and the operations on them.
    pub(crate) specializable: Vec<InstId>,
    pub(crate) functions: Vec<Function>,
}

/// An `OpEntryPoint`.
#[derive(Clone, Debug)]
pub struct EntryPoint {
    /// The instruction.
    pub at: InstId,
    /// The stage, unless it is newer than the grammar.
    pub model: Option<ExecutionModel>,
    /// The function that it starts in.
    pub function: Id,
    /// The name by which a pipeline chooses it.
    pub name: String,
    /// Its input and output variables; from SPIR-V 1.4, every global that it uses.
    pub interface: Vec<Id>,
}

/// A function, from `OpFunction` to `OpFunctionEnd`.
#[derive(Clone, Debug)]
pub struct Function {
    /// Its id.
    pub id: Id,
    /// All its instructions.
    pub span: Range<InstId>,
    /// Its parameters, in order.
    pub parameters: Vec<Id>,
    /// Its blocks, in order. A declaration has none.
    pub blocks: Vec<Block>,
    /// The target of each of its calls, in order.
    pub callees: Vec<Id>,
    /// The instructions that may take a pointer or a handle, in order: all but arithmetic, branches and the like.
    pub pointer_users: Vec<InstId>,
}

/// A block, from its `OpLabel` to its terminator.
#[derive(Clone, Debug)]
pub struct Block {
    /// Its label.
    pub label: Id,
    /// The instructions after the label.
    pub body: Range<InstId>,
    /// Its `OpSelectionMerge` or `OpLoopMerge`.
    pub merge: Option<InstId>,
    /// Its last instruction.
    pub terminator: InstId,
}

impl Function {
    /// The block that holds an instruction, or `None` for a parameter or an instruction outside this function.
    pub fn block_at(&self, at: InstId) -> Option<BlockId> {
        let index = self.blocks.partition_point(|block| block.body.end <= at);
        let block = self.blocks.get(index)?;
        // The two words before the body are the label.
        (at.0 + 2 >= block.body.start.0).then_some(BlockId(index as u32))
    }
}

impl Module {
    /// The words, in the machine's byte order.
    #[inline]
    pub fn words(&self) -> &[u32] {
        &self.words
    }

    /// The byte order that it was read in.
    pub fn byte_order(&self) -> ByteOrder {
        self.byte_order
    }

    /// A hash that names the module in reports. It does not depend on byte order.
    pub fn hash(&self) -> u64 {
        match cfg!(target_endian = "little") {
            true => xxh3_64(bytemuck::cast_slice(&self.words)),
            false => xxh3_64(&ByteOrder::Little.bytes(&self.words)),
        }
    }

    /// The major and minor SPIR-V version.
    pub fn version(&self) -> (u8, u8) {
        let [_, major, minor, _] = self.words[1].to_be_bytes();
        (major, minor)
    }

    /// One more than the largest id that may be in use.
    pub fn bound(&self) -> u32 {
        self.words[3]
    }

    /// The instruction at a place that this module gave out.
    #[inline]
    pub fn inst(&self, at: InstId) -> Inst<'_> {
        Inst::new(self.grammar, &self.words, at.0)
    }

    /// The instructions of a span that this module gave out.
    #[inline]
    pub fn span(&self, span: &Range<InstId>) -> impl Iterator<Item = Inst<'_>> + use<'_> {
        let Range { start: mut at, end } = *span;
        std::iter::from_fn(move || (at < end).then(|| self.inst(at)).inspect(|inst| at = inst.end()))
    }

    /// Every instruction.
    pub fn instructions(&self) -> impl Iterator<Item = Inst<'_>> {
        self.span(&(InstId(HEADER_WORDS)..InstId(self.words.len() as u32)))
    }

    /// The instructions before the first function.
    pub fn globals(&self) -> impl Iterator<Item = Inst<'_>> {
        self.span(&(InstId(HEADER_WORDS)..InstId(self.globals_end)))
    }

    /// The structure types, in order.
    pub fn structures(&self) -> impl ExactSizeIterator<Item = Inst<'_>> {
        self.structures.iter().map(|&at| self.inst(at))
    }

    /// The variables outside functions, typed or not, in order.
    pub fn variables(&self) -> impl ExactSizeIterator<Item = Inst<'_>> {
        self.variables.iter().map(|&at| self.inst(at))
    }

    /// The scalar specialization constants and the operations on them, in order.
    pub fn specialization_constants(&self) -> impl Iterator<Item = Inst<'_>> {
        self.specializable.iter().map(|&at| self.inst(at))
    }

    /// The instruction that defines an id. An id that an unknown instruction defines has none.
    #[inline]
    pub fn definition(&self, id: Id) -> Option<Inst<'_>> {
        let at = self.definitions.get(id);
        (at != 0).then(|| self.inst(InstId(at)))
    }

    /// The definition of the operand at a position, if it stands before its use, as all must outside a phi.
    /// A walk that follows only these ends, whatever the module.
    #[inline]
    pub fn operand(&self, user: Inst<'_>, position: usize) -> Option<Inst<'_>> {
        self.definition(user.id(position)).filter(|definition| definition.at < user.at)
    }

    /// Whether an instruction stands outside all functions.
    #[inline]
    pub fn is_global(&self, inst: Inst<'_>) -> bool {
        inst.at.0 < self.globals_end
    }

    /// Calls `visit` with the position of each operand that is an id, for an instruction of a function.
    /// Any word of an unknown instruction may be an id, so all of those are visited.
    pub fn id_operands(&self, inst: Inst<'_>, visit: impl FnMut(usize)) {
        let Some(shape) = inst.shape else { return (1..inst.words.len()).for_each(visit) };
        let wide = shape.op == Op::Switch && matches!(self.value_type(inst.id(1)), Type::Int { width: 64, .. });
        shape.id_operands(inst.words, 1 + usize::from(wide), visit);
    }

    /// Whether it declares a capability by name. Capabilities that others imply do not count.
    pub fn has_capability(&self, capability: Capability) -> bool {
        self.capabilities.contains(&(capability as u32))
    }

    /// The numbers of the capabilities that it declares.
    pub fn capabilities(&self) -> &[u32] {
        &self.capabilities
    }

    /// The extensions that it declares.
    pub fn extensions(&self) -> &[String] {
        &self.extensions
    }

    /// The name of the set and the number of an extended instruction.
    #[inline]
    pub fn extended(&self, inst: Inst<'_>) -> Option<(&str, u32)> {
        if !inst.is(Op::ExtInst) && !inst.is(Op::ExtInstWithForwardRefsKHR) {
            return None;
        }
        let (_, name) = self.imports.iter().find(|(id, _)| *id == inst.id(3))?;
        Some((name, inst.word(4)))
    }

    /// The operation of an instruction of `GLSL.std.450`.
    #[inline]
    pub fn glsl(&self, inst: Inst<'_>) -> Option<GlslStd450Op> {
        let ("GLSL.std.450", number) = self.extended(inst)? else { return None };
        GlslStd450Op::from_u32(number)
    }

    /// Whether an instruction is debug information or otherwise has no effect on results.
    #[inline]
    pub fn is_non_semantic(&self, inst: Inst<'_>) -> bool {
        inst.is_line()
            || self.extended(inst).is_some_and(|(set, _)| set.starts_with("NonSemantic.") || set.contains("DebugInfo"))
    }

    /// Its `OpMemoryModel`.
    pub fn memory_model(&self) -> Option<Inst<'_>> {
        self.memory_model.map(|at| self.inst(at))
    }

    /// Its entry points, in order.
    pub fn entry_points(&self) -> &[EntryPoint] {
        &self.entry_points
    }

    /// The `OpExecutionMode` and `OpExecutionModeId` instructions of an entry point's function.
    pub fn execution_modes(&self, function: Id) -> impl Iterator<Item = Inst<'_>> {
        self.execution_modes.iter().map(|&at| self.inst(at)).filter(move |inst| inst.id(1) == function)
    }

    /// The operands of one execution mode, if the entry point's function has it.
    pub fn execution_mode(&self, function: Id, mode: ExecutionMode) -> Option<&[u32]> {
        self.execution_modes(function).find(|inst| inst.word(2) == mode as u32).map(|inst| inst.words_from(3))
    }

    /// The `OpName` of an id, unless it is empty.
    pub fn name(&self, id: Id) -> Option<String> {
        Some(self.inst(*self.names.get(&Target::new(id, None))?).name(2)).filter(|name| !name.is_empty())
    }

    /// The `OpMemberName` of a member, unless it is empty.
    pub fn member_name(&self, structure: Id, member: u32) -> Option<String> {
        Some(self.inst(*self.names.get(&Target::new(structure, Some(member)))?).name(3)).filter(|name| !name.is_empty())
    }

    /// Its functions, in order.
    pub fn functions(&self) -> &[Function] {
        &self.functions
    }

    /// The function that holds an instruction.
    pub fn function_at(&self, at: InstId) -> Option<&Function> {
        let function = self.functions.get(self.functions.partition_point(|function| function.span.end <= at))?;
        function.span.contains(&at).then_some(function)
    }

    /// The function with this id.
    pub fn function(&self, id: Id) -> Option<&Function> {
        let at = self.definition(id)?.at;
        self.functions.binary_search_by_key(&at, |function| function.span.start).ok().map(|at| &self.functions[at])
    }
}
