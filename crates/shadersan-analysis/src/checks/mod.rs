//! The tests that an access needs, in the order in which their failures are reported: the descriptor's index, the
//! arrays from the outside in, then the buffer's range, the image's extent or the tensor's shape.

mod image;
mod tensor;

use shadersan_spirv::spirv::{Decoration, Op, StorageClass};
use shadersan_spirv::{Constants, Id, Inst, Layout, Module, Type};
use smallvec::SmallVec;

pub use self::image::ImagePart;
pub use self::tensor::TensorTest;
use crate::origin::Path;
use crate::{BindingInfo, Index, Kind, Options, Reason, Slot, TextureOp, Use};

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
    /// A part of what a texture operation names must exist.
    Image(Box<TextureOp>, ImagePart),
    /// A coordinate must be below a tensor's size.
    Tensor(TensorTest),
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
    /// As many descriptors as the bound set has, but no more than the constant that the shader declares.
    Descriptors(Slot, Option<Id>),
}

/// The bytes of a buffer that an access touches. They end at
/// `outer.offset + outer.index * outer.stride + sum(inner index * stride) + end`.
#[derive(Clone, Debug)]
pub struct RangeTest {
    /// The binding.
    pub slot: Slot,
    /// Whether it is a uniform buffer and not a storage buffer.
    pub uniform: bool,
    /// The element of the descriptor array, if there is one.
    pub element: Option<Index>,
    /// Where the range comes from.
    pub source: RangeSource,
    /// The array in whose elements a fault is told: the run-time array, or else the first with a dynamic index.
    pub outer: Option<Dimension>,
    /// The other dynamic indices, with their strides.
    pub inner: SmallVec<[(Index, u32); 1]>,
    /// The constant part. With `outer`, it and the inner indices stay within one stride.
    pub end: u32,
}

/// An array inside a buffer.
#[derive(Clone, Copy, Debug)]
pub struct Dimension {
    /// The index into it.
    pub index: Index,
    /// Its first byte.
    pub offset: u32,
    /// The distance between its elements.
    pub stride: u32,
    /// Whether it is a run-time array.
    pub run_time: bool,
}

/// Where a shader learns a buffer's range.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RangeSource {
    /// The set's table has it in bytes.
    Table,
    /// `OpArrayLength` of this member of the variable is exact for this access, and costs less.
    ArrayLength {
        /// The variable.
        variable: Id,
        /// The member that is the run-time array.
        member: u32,
    },
}

pub(crate) type CheckList = SmallVec<[Check; 2]>;

impl Check {
    fn new(kind: Kind, reason: Reason, test: Test, depth: usize) -> Self {
        Self { kind, reason, test: Some(test), depth, obstacle: None }
    }

    fn unsupported(kind: Kind, cause: &'static str) -> Self {
        Self { kind, reason: Reason::Unsupported(cause), test: None, depth: 0, obstacle: None }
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

/// One index of a path, with what it indexes.
struct Level {
    index: Index,
    container: Layout,
    /// The member's offset or the elements' stride.
    bytes: Option<u32>,
}

/// Derives checks.
pub(crate) struct Deriver<'a> {
    pub module: &'a Module,
    pub constants: &'a Constants<'a>,
    pub options: &'a Options,
}

impl Deriver<'_> {
    /// The check of a dynamic component of a vector value.
    pub(crate) fn component(&self, inst: Inst<'_>, position: usize) -> CheckList {
        let index = Index::at(inst, position);
        let length = self.module.type_of(inst.id(3)).and_then(|ty| self.length(ty));
        length.map(|length| self.index(Kind::ArrayBounds, index, length, 0)).into_iter().collect()
    }

    /// The checks of what an instruction does inside the image or tensor at the end of a path.
    pub(crate) fn contents(&self, inst: Inst<'_>, operand: usize, path: &Path, usage: Use) -> CheckList {
        let mut checks = self.image(inst, operand, usage, path.indices.len());
        checks.extend(self.tensor(inst, path.indices.len()));
        checks
    }

    /// The value of a constant, if it is known and fits 32 bits.
    fn word(&self, constant: Id) -> Option<u32> {
        self.constants.get(constant)?.try_into().ok()
    }

    /// The checks of an access through a path.
    pub(crate) fn path(&self, path: &Path, usage: Use) -> CheckList {
        let module = self.module;
        let mut checks = CheckList::new();
        let Type::Pointer { class, pointee } = module.value_type(path.root) else { return checks };
        let is_buffer = matches!(class, StorageClass::Uniform | StorageClass::StorageBuffer);
        let holds_descriptors = is_buffer || class == StorageClass::UniformConstant;
        let is_variable = module.definition(path.root).is_some_and(|root| root.is(Op::Variable));
        let index_kind = if class == StorageClass::UniformConstant { Kind::DescriptorIndex } else { Kind::ArrayBounds };
        let cause = match usage {
            // Where a device address leads is not a matter of arrays.
            Use::Escape | Use::Arithmetic if class == StorageClass::PhysicalStorageBuffer => return checks,
            Use::Arithmetic if !is_buffer => {
                checks.push(Check::unsupported(index_kind, "pointer arithmetic is not followed"));
                return checks;
            }
            Use::Escape | Use::Arithmetic => Some("the pointer is passed on to where it cannot be followed"),
            Use::Opaque(cause) if !is_buffer && !path.indices.is_empty() && class == StorageClass::Workgroup => {
                checks.push(Check::unsupported(index_kind, cause));
                return checks;
            }
            Use::Opaque(cause) => Some(cause),
            Use::Memory | Use::Descriptor | Use::Component => None,
        };

        let (levels, accessed) = pointee.and_then(|ty| self.levels(ty, path)).unzip();
        let levels = levels.unwrap_or_default();
        let is_array =
            |level: &&Level| matches!(module.ty(level.container.ty), Type::Array { .. } | Type::RuntimeArray { .. });
        let descriptor_levels =
            if holds_descriptors && is_variable { levels.iter().take_while(is_array).count() } else { 0 };
        for (depth, level) in levels.iter().enumerate() {
            checks.extend(match depth {
                0 if descriptor_levels == 1 => Some(self.descriptor(path.root, level)),
                _ if depth < descriptor_levels => self.element(Kind::DescriptorIndex, level, depth),
                _ => self.element(Kind::ArrayBounds, level, depth),
            });
        }
        if accessed.is_none() && !path.indices.is_empty() {
            checks.push(Check::unsupported(index_kind, "the type that is indexed is not known"));
        }
        if is_buffer && matches!(usage, Use::Memory | Use::Opaque(_)) {
            let range = match accessed.filter(|_| is_variable && descriptor_levels <= 1) {
                Some(accessed) => self.range(path.root, class, levels.split_at(descriptor_levels), accessed),
                None => Err("the pointer cannot be followed to one buffer"),
            };
            checks.push(range.unwrap_or_else(|cause| Check::unsupported(Kind::BufferBounds, cause)));
        }
        checks.iter_mut().for_each(|check| check.obstacle = cause);
        checks
    }

    /// Walks the types along a path. Also gives what it arrives at.
    fn levels(&self, ty: Id, path: &Path) -> Option<(SmallVec<[Level; 4]>, Layout)> {
        let (module, constants) = (self.module, self.constants);
        let mut container = Layout::of(ty);
        let mut levels = SmallVec::new();
        for &index in &path.indices {
            let step = match module.ty(container.ty) {
                Type::Struct { .. } => container.member(module, constants, constants.get(index.id)?.try_into().ok()?),
                _ => container.element(module, constants),
            }?;
            levels.push(Level { index, container, bytes: step.bytes });
            container = step.inner;
        }
        Some((levels, container))
    }

    /// The length of a type that has one.
    fn length(&self, ty: Id) -> Option<Length> {
        Some(match self.module.ty(ty) {
            Type::Vector { count, .. } | Type::Matrix { count, .. } => Length::Known(count),
            Type::Array { length, .. } | Type::LongVector { count: length, .. } => match self.constants.get(length) {
                Some(value) => Length::Known(value.try_into().unwrap_or(u32::MAX)),
                None => Length::Constant(length),
            },
            Type::CooperativeMatrix { .. } => Length::MatrixShare(ty),
            _ => return None,
        })
    }

    fn element(&self, kind: Kind, level: &Level, depth: usize) -> Option<Check> {
        let length = self.length(level.container.ty)?;
        let is_literal = self.module.definition(level.index.id).is_some_and(|index| index.is(Op::Constant));
        let check = self.index(kind, level.index, length, depth);
        // `v.x` is a member to whoever wrote it, and no site.
        let is_swizzle = is_literal && matches!(self.module.ty(level.container.ty), Type::Vector { .. });
        (!is_swizzle || check.reason.always_fails()).then_some(check)
    }

    fn index(&self, kind: Kind, index: Index, length: Length, depth: usize) -> Check {
        let Type::Int { width, .. } = self.module.value_type(index.id) else {
            return Check { depth, ..Check::unsupported(kind, "the type of the index is not known") };
        };
        let reason = match length {
            Length::Known(length) => Reason::of_constant(self.constants.get(index.id), width, length),
            Length::Constant(_) | Length::MatrixShare(_) => Reason::UnknownLength,
            Length::Descriptors(..) => Reason::DescriptorCount,
        };
        Check { kind, reason, test: Some(Test::Index(index, length)), depth, obstacle: None }
    }

    /// A variable's binding, and what the layout says about it if a layout was given.
    fn binding(&self, variable: Id) -> Result<(Slot, Option<BindingInfo>), &'static str> {
        let slot = Slot::of(self.module, variable).ok_or("the variable has no set and binding")?;
        let Some(bindings) = &self.options.bindings else { return Ok((slot, None)) };
        Ok((slot, Some(*bindings.get(&slot).ok_or("the binding is not in the pipeline's layout")?)))
    }

    fn descriptor(&self, variable: Id, level: &Level) -> Check {
        let declared = match self.module.ty(level.container.ty) {
            Type::Array { length, .. } => Some(length),
            _ => None,
        };
        let length = self.binding(variable).and_then(|(slot, info)| {
            Ok(match (self.length(level.container.ty), info.map(|info| info.count)) {
                (Some(Length::Known(length)), Some(Some(count))) => Length::Known(length.min(count)),
                (None, Some(Some(count))) => Length::Known(count),
                (Some(length), None | Some(Some(_))) => length,
                _ if info.is_some_and(|info| info.table_word.is_none()) => return Err(OPAQUE),
                _ => Length::Descriptors(slot, declared),
            })
        });
        match length {
            Ok(length) => self.index(Kind::DescriptorIndex, level.index, length, 0),
            Err(cause) => Check::unsupported(Kind::DescriptorIndex, cause),
        }
    }

    fn range(
        &self,
        variable: Id,
        class: StorageClass,
        (descriptor, levels): (&[Level], &[Level]),
        accessed: Layout,
    ) -> Result<Check, &'static str> {
        const NO_LAYOUT: &str = "the offset or the size of the access is not known";
        let (module, constants) = (self.module, self.constants);
        let (slot, info) = self.binding(variable)?;
        let block = levels.first().map_or(accessed.ty, |level| level.container.ty);
        let mut test = RangeTest {
            slot,
            uniform: class == StorageClass::Uniform && !module.is_decorated(block, Decoration::BufferBlock),
            element: descriptor.first().map(|level| level.index),
            source: RangeSource::Table,
            outer: None,
            inner: SmallVec::new(),
            end: 0,
        };
        if descriptor.iter().chain(levels).any(|level| !matches!(module.value_type(level.index.id), Type::Int { .. })) {
            return Err("the type of an index is not known");
        }
        let mut depth = descriptor.len() + levels.len();
        for (at, &Level { index, container, bytes }) in levels.iter().enumerate() {
            let bytes = bytes.ok_or(NO_LAYOUT)?;
            match (module.ty(container.ty), constants.get(index.id)) {
                (Type::Struct { .. }, _) => test.end = test.end.saturating_add(bytes),
                (ty @ Type::RuntimeArray { .. }, _) | (ty @ Type::Array { .. }, None)
                    if test.outer.is_none() && test.inner.is_empty() =>
                {
                    let run_time = matches!(ty, Type::RuntimeArray { .. });
                    test.outer =
                        Some(Dimension { index, offset: std::mem::take(&mut test.end), stride: bytes, run_time });
                    depth = descriptor.len() + at;
                }
                // A constant past its array is that array's fault, and has no place in the buffer.
                (_, Some(value)) if matches!(self.length(container.ty), Some(Length::Known(length)) if value >= length.into()) =>
                    {}
                (_, Some(value)) => {
                    test.end = test.end.saturating_add(u32::try_from(value).unwrap_or(u32::MAX).saturating_mul(bytes));
                }
                (_, None) => test.inner.push((index, bytes)),
            }
        }
        test.end = test.end.saturating_add(accessed.extent(module, constants).ok_or(NO_LAYOUT)?);
        if let Some(outer) = test.outer {
            if outer.stride == 0 || test.end > outer.stride {
                return Err("the elements of the array overlap");
            }
            // The length counts whole elements, and drivers may round a range up to a whole word.
            let is_exact = test.end == outer.stride && test.inner.is_empty() && (outer.stride | outer.offset) % 4 == 0;
            if is_exact
                && outer.run_time
                && !test.uniform
                && depth == 1
                && info.is_some_and(|info| info.always_valid)
                && let Some(member) = constants.get(levels[0].index.id)
            {
                test.source = RangeSource::ArrayLength { variable, member: member as u32 };
            }
        }
        if test.source == RangeSource::Table && info.is_some_and(|info| info.table_word.is_none()) {
            return Err(OPAQUE);
        }
        Ok(Check {
            kind: Kind::BufferBounds,
            reason: Reason::BoundRange,
            test: Some(Test::Range(test)),
            depth,
            obstacle: None,
        })
    }
}

const OPAQUE: &str = "the descriptor lies in a descriptor buffer, where the host cannot see it";
