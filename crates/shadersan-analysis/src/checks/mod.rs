//! The tests that an access needs, in the order in which their failures are reported: the descriptor's index and
//! state, the arrays from the outside in, then the buffer's range, the address, the image's extent or the tensor's shape.

mod address;
mod array;
mod buffer;
mod clamp;
mod descriptor;
pub(crate) mod fetch;
mod finite;
mod footprint;
mod image;
mod merge;
mod mesh;
mod operands;
mod print;
mod ray;
pub(crate) mod runaway;
mod shared;
mod span;
mod state;
mod tensor;
mod undefined;
mod uniform;
mod walk;

use shadersan_spirv::spirv::{Op, StorageClass};
use shadersan_spirv::{Constants, Id, Inst, Module, Type};
use smallvec::SmallVec;

pub use self::address::AddressTest;
pub use self::buffer::{Dimension, RangeSource, RangeTest};
pub(crate) use self::clamp::has_clamps;
use self::footprint::Footprint;
pub use self::footprint::MatrixSpan;
pub use self::image::ImagePart;
pub(crate) use self::merge::Merges;
pub use self::merge::{Arm, Merge};
pub use self::operands::{Breach, Condition, OperandTest, Part};
pub use self::runaway::{LOOP_LIMIT, LoopTest};
pub use self::shared::{Lines, SharedTest};
pub use self::span::{Limit, Size, SpanTest};
pub use self::state::StateTest;
pub use self::tensor::TensorTest;
use crate::shared::is_shared;
use crate::{Index, Kind, Operation, Options, Path, Reason, SharedMemory, Slot, Stage, TextureOp, Touch, Use};

/// One thing that can go wrong at an access.
#[derive(Clone, Debug)]
pub struct Check {
    /// What a failure is called.
    pub kind: Kind,
    /// Why it is proven, checked or unchecked.
    pub reason: Reason,
    /// What to compute. An unchecked one has nothing.
    pub test: Option<Test>,
    /// How many of the access's indices lead to the thing that is overrun.
    pub depth: usize,
    /// Why the test cannot be made into code. It then serves only for a proof.
    pub(crate) obstacle: Option<&'static str>,
}

/// A condition that a check computes.
#[derive(Clone, Debug)]
pub enum Test {
    /// An index must be below a length.
    Index(Index, Length),
    /// Bytes must lie inside a bound range.
    Range(RangeTest),
    /// A stretch of bytes or elements must lie inside a range or an array.
    Span(Box<SpanTest>),
    /// A part of what a texture operation names must exist.
    Image(Box<TextureOp>, ImagePart),
    /// A coordinate must be below a tensor's size.
    Tensor(TensorTest),
    /// A descriptor must be written, live and of the right type.
    State(StateTest),
    /// A device address must lie in its buffer, and be aligned.
    Address(Box<AddressTest>),
    /// An instruction's operands must be ones that it is defined for.
    Operands(Box<OperandTest>),
    /// A descriptor's index must be the same throughout a subgroup.
    Uniform(Index),
    /// A loop must end in time.
    Loop(Box<LoopTest>),
    /// Cells of shared memory must be written, or free of races.
    Shared(Box<SharedTest>),
    /// The attributes at these locations must lie inside their buffers.
    Fetch(Vec<u32>),
    /// A message must find room.
    Print,
    /// The instruction must not run.
    Never,
}

/// The number of elements that there are.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Length {
    /// This many.
    Known(u32),
    /// The value of this specialization constant.
    Constant(Id),
    /// As many as each invocation holds of this cooperative-matrix type.
    MatrixShare(Id),
    /// As many as the patch has vertices, but no more than this.
    PatchVertices(u32),
    /// As many descriptors as the bound set has, but no more than the constant that the shader declares.
    Descriptors(Slot, Option<Id>),
}

pub(crate) type CheckList = SmallVec<[Check; 2]>;

impl Check {
    fn new(kind: Kind, reason: Reason, test: Test, depth: usize) -> Self {
        Self { kind, reason, test: Some(test), depth, obstacle: None }
    }

    fn unsupported(kind: Kind, cause: &'static str) -> Self {
        Self { kind, reason: Reason::Unsupported(cause), test: None, depth: 0, obstacle: None }
    }

    /// Whether it is a need of the whole shader, which the host sees to, and so no site.
    pub fn is_left_to_host(&self) -> bool {
        matches!(self.test, Some(Test::State(StateTest { by_host: true, .. })))
    }

    /// Whether it needs the shadow of shared memory.
    pub fn is_shared(&self) -> bool {
        matches!(self.test, Some(Test::Shared(_)))
    }

    /// Drops a test that cannot be made into code, once the prover has seen it.
    pub(crate) fn settle(&mut self) {
        if let Some(cause) = self.obstacle {
            self.test = None;
            if self.reason.verdict() != crate::Verdict::Proven {
                self.reason = Reason::Unsupported(cause);
            }
        }
    }
}

/// Derives checks.
pub(crate) struct Deriver<'a> {
    pub module: &'a Module,
    pub constants: &'a Constants<'a>,
    pub options: &'a Options,
    pub stage: Stage,
    /// The function that the stage starts in.
    pub entry_point: Id,
    /// Whether naga has clamped the module's indices.
    pub has_clamps: bool,
    /// Whether loops are checked, and the module has a control barrier.
    pub has_barriers: bool,
    pub shared: &'a SharedMemory,
    pub merges: Merges,
}

impl Deriver<'_> {
    /// The checks of what an instruction does inside the image or tensor at the end of a path.
    pub(crate) fn contents(&self, inst: Inst<'_>, operand: usize, path: &Path, usage: Use) -> CheckList {
        let mut checks = self.image(inst, operand, usage, path.indices.len());
        checks.extend(self.tensor(inst, path.indices.len()));
        checks
    }

    /// The checks of an access that are not about its bounds.
    pub(crate) fn conduct(
        &self,
        inst: Inst<'_>,
        (operand, operation, usage): (usize, Operation, Use),
        path: &Path,
    ) -> CheckList {
        let (mut checks, depth) = (self.clamps(path), path.indices.len());
        if self.options.checks.contains(Kind::NonUniform) && usage != Use::Escape {
            checks.extend(self.uniform(inst, operand, path));
        }
        if self.shared.is_used() && is_shared(self.module, path.root) {
            checks.extend(self.shared_memory(inst, (Touch::of(inst, operation, usage), usage), path));
        }
        // The pointer or the image that is written comes first.
        if operand == 1 || inst.is(Op::AtomicFAddEXT) {
            let indices = (self.stage == Stage::Mesh).then(|| self.mesh_indices(inst, path.root));
            let floats =
                self.options.checks.contains(Kind::NonFinite).then(|| finite::test(self.module, inst, path.root));
            checks.extend([indices, floats].into_iter().filter_map(|test| self.operand_check(test??, depth)));
        }
        checks
    }

    /// The checks of the values that an instruction computes with.
    pub(crate) fn operands(&self, inst: Inst<'_>) -> Vec<Check> {
        let is_on = self.options.checks.contains(Kind::UndefinedOp);
        let tests = match inst.op() {
            Some(Op::ExtInst) if let Some(checks) = self.print(inst) => return checks.into_vec(),
            Some(Op::SetMeshOutputsEXT) => Some(self.mesh_counts(inst)),
            _ => ray::tests(inst).or_else(|| is_on.then(|| undefined::tests(self.module, inst))?),
        };
        tests.into_iter().flatten().filter_map(|test| self.operand_check(test, 0)).collect()
    }

    fn is_integer(&self, value: Id) -> bool {
        matches!(self.module.value_type(value), Type::Int { .. })
    }

    /// The checks of an instruction's operand, along one of its paths.
    pub(crate) fn path(&self, inst: Inst<'_>, operand: usize, path: &Path, usage: Use) -> CheckList {
        // A merge's pointers are checked where its result is used.
        if usage == Use::Escape && inst.result().and_then(|result| self.merged(result)).is_some() {
            return CheckList::new();
        }
        match self.merged(path.root) {
            Some(limit) if !self.can_follow(path.root) => [Self::unfollowed(limit)].into_iter().collect(),
            _ => self.checks(inst, operand, path, usage, false),
        }
    }

    /// For the arm of a merge, the last check is the span that says where it points.
    fn checks(&self, inst: Inst<'_>, operand: usize, path: &Path, usage: Use, is_arm: bool) -> CheckList {
        let (module, root) = (self.module, path.root);
        let mut checks = CheckList::new();
        let Type::Pointer { class, .. } = module.value_type(root) else { return checks };
        let is_buffer = matches!(class, StorageClass::Uniform | StorageClass::StorageBuffer);
        let is_address = class == StorageClass::PhysicalStorageBuffer;
        let kind = match class {
            StorageClass::UniformConstant => Kind::DescriptorIndex,
            _ if is_buffer => Kind::BufferBounds,
            _ if is_address => Kind::AddressBounds,
            _ => Kind::ArrayBounds,
        };
        let unsupported = |cause| [Check::unsupported(kind, cause)].into_iter().collect();
        let is_variable = module.definition(root).is_some_and(Inst::is_variable);
        let obstacle = match usage {
            _ if is_arm && !is_variable && self.merged(root).is_none() => return checks,
            _ if is_arm => None,
            // Where a device address leads is not a matter of arrays.
            Use::Escape if is_address => return checks,
            Use::Escape => Some("the pointer is passed on to where it cannot be followed"),
            Use::Opaque(cause) if class == StorageClass::Workgroup => return unsupported(cause),
            Use::Opaque(cause) => Some(cause),
            Use::Memory | Use::Descriptor | Use::Component | Use::Value => None,
        };
        if kind == Kind::DescriptorIndex && is_variable && module.data_type(root).is_none() {
            return unsupported("a shader cannot ask a descriptor heap for its size");
        }
        let Some(walk) = self.walk(path).filter(|_| path.indices.iter().all(|index| self.is_integer(index.id))) else {
            return unsupported("the type that is indexed, or that of an index, is not known");
        };
        let footprint = (usage == Use::Memory).then(|| self.footprint(inst, operand, walk.end));

        let descriptors = module.descriptor_arrays(root).min(walk.levels.len());
        for (depth, level) in walk.levels[..descriptors].iter().enumerate() {
            checks.extend(match module.descriptor_arrays(root) {
                _ if level.moves => return unsupported("pointer arithmetic on descriptors is not followed"),
                1 => Some(self.descriptor(root, level)),
                _ => self.element(Kind::DescriptorIndex, level, depth),
            });
        }
        if is_variable && obstacle.is_none() && kind != Kind::ArrayBounds {
            checks.extend(self.state(root, &walk.levels[..descriptors]));
        }
        let size = match footprint {
            Some(Ok(Footprint::Matrix(matrix))) => Some(Size::Matrix(matrix)),
            _ => (is_arm && !is_buffer).then_some(Size::Known(0)),
        };
        // A pointer into a buffer may stand one past its array until it is used.
        let is_open = is_arm
            && is_buffer
            && walk.levels.last().is_some_and(|level| level.moves || module.is_array(level.container.ty));
        let checked = match is_open {
            true => walk.levels.iter().rposition(|level| !level.moves).unwrap_or(0).max(descriptors),
            false => walk.levels.len(),
        };
        self.arrays(root, &walk.levels[..checked], descriptors, size, &mut checks);

        let is_declared = |footprint| match footprint {
            Footprint::Value(value) => walk.end.is_some_and(|end| end.ty == value.ty),
            Footprint::Matrix(_) => true,
            Footprint::Displaced(..) | Footprint::Sized(_) => false,
        };
        let last = match (footprint.transpose(), obstacle) {
            _ if kind == Kind::DescriptorIndex => Ok(None),
            (Err(cause), _) => Err(cause),
            (_, Some(cause)) if (is_buffer || is_address) && usage != Use::Escape => Err(cause),
            (Ok(Some(footprint)), _) if is_address => self.address((inst, operand), &walk, footprint),
            _ if is_address => Ok(None),
            (Ok(footprint), _) if is_buffer && (footprint.is_some() || is_arm) => {
                self.buffer(root, &walk, footprint).map(Some)
            }
            (Ok(footprint), _) if !is_buffer && (walk.reinterprets || !footprint.is_none_or(is_declared)) => {
                Err("memory outside buffers is accessed as another type than it was declared with")
            }
            _ => Ok(None),
        };
        checks.extend(last.unwrap_or_else(|cause| Some(Check::unsupported(kind, cause))));
        checks.iter_mut().for_each(|check| check.obstacle = obstacle);
        checks
    }
}
