//! Gives each shared variable its cells. No two invocations can touch different parts of one cell.

use rustc_hash::FxHashSet;
use shadersan_spirv::spirv::{Decoration, Op};
use shadersan_spirv::{Constants, Id, Inst, Layout, Module, Type};

use super::{SharedMemory, Touch};
use crate::origin::Chain;
use crate::{MatrixSpan, Path, Use};

/// What one cell is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Grain {
    /// A vector, in a variable whose vectors are always accessed whole.
    Vector,
    Scalar,
    /// This many bytes. Blocks have an explicit layout, and all alias.
    Bytes(u32),
}

/// The cells of one variable.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Area {
    pub first: u32,
    pub end: u32,
    pub grain: Grain,
    pub is_initialized: bool,
    /// Whether a store to it cannot be told its cells.
    pub has_unseen_stores: bool,
}

/// Adds up what `leaf` gives for the parts of a type. Where it gives nothing, the part is taken apart.
fn total(module: &Module, constants: &Constants<'_>, ty: Id, leaf: &dyn Fn(Id) -> Option<u32>) -> Option<u32> {
    let times = |part, count: u32| total(module, constants, part, leaf)?.checked_mul(count);
    leaf(ty).or_else(|| match module.ty(ty) {
        Type::Vector { component: part, count } | Type::Matrix { column: part, count } => times(part, count),
        Type::Array { element, length } => times(element, constants.get(length)?.try_into().ok()?),
        Type::Struct { members } => members.iter().try_fold(0_u32, |sum, &member| sum.checked_add(times(member, 1)?)),
        _ => None,
    })
}

fn scalar_bytes(module: &Module, ty: Id) -> Option<u32> {
    match module.ty(ty) {
        Type::Int { width, .. } | Type::Float { width, .. } => Some(width.div_ceil(8).max(1)),
        Type::Bool => Some(4),
        Type::Pointer { .. } => Some(8),
        _ => None,
    }
}

fn smallest_scalar(module: &Module, ty: Id) -> Option<u32> {
    match module.ty(ty) {
        Type::Vector { component: part, .. }
        | Type::Matrix { column: part, .. }
        | Type::Array { element: part, .. } => smallest_scalar(module, part),
        Type::Struct { members } => members.iter().filter_map(|&member| smallest_scalar(module, member)).min(),
        _ => scalar_bytes(module, ty),
    }
}

/// At least the bytes that a driver gives a type, with any padding.
fn padded_bytes(module: &Module, constants: &Constants<'_>, ty: Id) -> Option<u32> {
    total(module, constants, ty, &|ty| match module.ty(ty) {
        Type::Vector { component, count } => Some(scalar_bytes(module, component)? * count.next_power_of_two()),
        Type::Struct { members } => {
            let add = |sum: u32, &member| {
                sum.checked_add(padded_bytes(module, constants, member)?.checked_next_multiple_of(32)?)
            };
            // Giving nothing would have the members added up once more, without their padding.
            Some(members.iter().try_fold(0, add).unwrap_or(u32::MAX))
        }
        _ => scalar_bytes(module, ty),
    })
}

impl Grain {
    /// The cells of a value. One with gaps in its layout has no single run of them.
    pub(crate) fn cells(self, module: &Module, constants: &Constants<'_>, value: Layout) -> Option<u32> {
        if let Self::Bytes(grain) = self {
            let bytes = total(module, constants, value.ty, &|ty| scalar_bytes(module, ty))?;
            return (value.extent(module, constants) == Some(bytes)).then_some(bytes / grain);
        }
        let is_whole = |ty| self == Self::Vector && matches!(module.ty(ty), Type::Vector { .. });
        total(module, constants, value.ty, &|ty| (is_whole(ty) || scalar_bytes(module, ty).is_some()).then_some(1))
    }
}

impl SharedMemory {
    pub(super) fn lay_out(
        &mut self,
        module: &Module,
        constants: &Constants<'_>,
        uses: &[(Inst<'_>, Use, Touch, Path)],
    ) {
        let variable = |id| module.definition(id).filter(|it| it.is_variable());
        let mut variables: Vec<_> = uses
            .iter()
            .filter_map(|(.., path)| Some((path.root, module.data_type(variable(path.root)?.id(2))?)))
            .collect();
        variables.sort_unstable();
        variables.dedup();
        let blocks = || variables.iter().filter(|&&(_, ty)| module.is_decorated(ty, Decoration::Block));
        let bytes = blocks().filter_map(|&(_, ty)| smallest_scalar(module, ty)).min();
        let aliased = bytes.and_then(|grain| {
            blocks()
                .try_fold(0, |most, &(_, ty)| Some(Layout::of(ty).extent(module, constants)?.div_ceil(grain).max(most)))
        });
        // The same for variables that alias.
        let key = |id| bytes.is_none().then_some(id);
        let has_initializer =
            |id| variable(id).is_some_and(|it| it.words().len() > if it.is(Op::Variable) { 4 } else { 5 });
        let initialized: FxHashSet<_> =
            variables.iter().filter(|it| has_initializer(it.0)).map(|it| key(it.0)).collect();
        let (mut split, mut unseen) = (FxHashSet::default(), FxHashSet::default());
        for (inst, usage, touch, path) in uses {
            if module.data_type(path.root).is_some_and(|ty| enters_vector(module, constants, ty, path)) {
                split.insert(path.root);
            }
            let cells = |grain| Grain::Bytes(grain).cells(module, constants, Layout::of(module.pointee(inst.id(1))?));
            let is_gapped = *touch == Touch::Write && bytes.is_some_and(|grain| cells(grain).is_none());
            if touch.modifies() && (is_gapped || !is_followed(module, constants, *inst, *usage, path)) {
                unseen.insert(key(path.root));
            }
        }

        for &(id, ty) in &variables {
            let grain = bytes.map_or(if split.contains(&id) { Grain::Scalar } else { Grain::Vector }, Grain::Bytes);
            let (first, cells) = match bytes {
                Some(_) => (0, aliased),
                None => (self.cells, grain.cells(module, constants, Layout::of(ty))),
            };
            let Some(end) = cells.and_then(|cells| cells.checked_add(first)) else { continue };
            let [is_initialized, has_unseen_stores] = [&initialized, &unseen].map(|set| set.contains(&key(id)));
            self.areas.insert(id, Area { first, end, grain, is_initialized, has_unseen_stores });
            self.cells = end;
        }

        // A driver may count a variable that is declared and not accessed.
        let declared = module
            .globals()
            .filter_map(Inst::result)
            .filter(|&id| super::is_shared(module, id) && variable(id).is_some());
        let mut sizes = declared.map(|id| {
            let ty = module.data_type(id).filter(|&ty| !module.is_decorated(ty, Decoration::Block))?;
            padded_bytes(module, constants, ty)?.checked_next_multiple_of(32)
        });
        self.bytes = sizes.try_fold(0_u32, |sum, bytes| sum.checked_add(bytes?));
    }
}

fn enters_vector(module: &Module, constants: &Constants<'_>, mut ty: Id, path: &Path) -> bool {
    for index in &path.indices {
        ty = match module.ty(ty) {
            Type::Array { element: part, .. } | Type::Matrix { column: part, .. } => part,
            Type::Struct { members } => match constants.get(index.id).and_then(|at| members.get(at as usize)) {
                Some(&member) => member,
                None => return true,
            },
            _ => return true,
        };
    }
    false
}

/// Whether the types along a path say which cells an instruction touches.
pub(crate) fn is_followed(module: &Module, constants: &Constants<'_>, inst: Inst<'_>, usage: Use, path: &Path) -> bool {
    let is_plain = matches!(inst.op(), Some(Op::Load | Op::Store | Op::CopyMemory | Op::ExtInst))
        || crate::access::is_atomic(inst)
        || MatrixSpan::of(module, constants, inst)
            .is_some_and(|span| span.is_ok_and(|it| it.shape(constants).is_some()));
    let mut chains = path.indices.iter().map(|index| Chain::of(module.inst(index.user)));
    usage == Use::Memory
        && is_plain
        && module.pointee(path.root).is_some()
        && chains.all(|chain| chain.is_some_and(|chain| !chain.moves && chain.base_type.is_none()))
}
