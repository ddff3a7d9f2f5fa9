//! `array-bounds`: an index must be below the length of its array, vector or matrix.

use shadersan_spirv::spirv::{BuiltIn, Decoration, ExecutionMode, Op, StorageClass};
use shadersan_spirv::{Id, Inst, Type};

use super::walk::Level;
use super::{Check, CheckList, Deriver, Length, Limit, MatrixSpan, Size, Test};
use crate::{Index, Kind, Reason, Stage};

const STRAYS: &str = "the access moves away from a place that is in no array";

impl Deriver<'_> {
    /// The check of a dynamic component of a vector value.
    pub(crate) fn component(&self, inst: Inst<'_>, position: usize) -> CheckList {
        let index = Index::at(inst, position);
        let length = self.module.type_of(inst.id(3)).and_then(|ty| self.length(ty));
        let checks = |length| [Some(self.index(Kind::ArrayBounds, index, length, 0)), self.clamp(index, length, 0)];
        length.into_iter().flat_map(checks).flatten().collect()
    }

    /// Adds the checks of the levels from `first` on. The last array's is a span if the access has a `size`.
    pub(super) fn arrays(&self, root: Id, levels: &[Level], first: usize, size: Option<Size>, checks: &mut CheckList) {
        let module = self.module;
        // Where bytes are checked too, a pointer may leave what it was derived from.
        let is_loose = !matches!(module.value_type(root), Type::Pointer { class: StorageClass::Workgroup, .. });
        let mut depth = first;
        // Each run is an index with the moves after it. Those that come first move the root itself.
        let leading = levels[first..].iter().take_while(|level| level.moves).count();
        let runs = levels[first + leading..].chunk_by(|_, next| next.moves);
        let root_size = size.filter(|_| first + leading == levels.len());
        match self.merged(root) {
            Some(limit) if !is_loose => {
                checks.push(self.element_span(&levels[..leading], root_size.unwrap_or(Size::Known(1)), limit).check(0));
            }
            _ if is_loose => {}
            _ => checks.extend(self.lone(&levels[first..][..leading], root_size, depth)),
        }
        depth += leading;
        for run in runs {
            let (level, size) = (&run[0], size.filter(|_| depth + run.len() == levels.len()));
            let fits = |other: Option<u32>| level.bytes.zip(other).is_none_or(|(own, other)| own == other);
            let is_plain = !run.iter().any(|level| self.strays(level));
            match (module.ty(level.container.ty), self.length(level.container.ty)) {
                _ if is_plain && size.is_none() => checks.extend(self.plain(root, level, depth)),
                (Type::Array { .. }, Some(length))
                    if run.iter().all(|level| fits(level.bytes))
                        && !matches!(size, Some(Size::Matrix(MatrixSpan { element_bytes, .. })) if !fits(Some(element_bytes))) =>
                {
                    let mut span = self.element_span(run, size.unwrap_or(Size::Known(1)), Limit::Elements(length));
                    let is_array = |level: &&Level| !level.moves && module.is_array(level.container.ty);
                    let nested = match size {
                        Some(Size::Matrix(_)) => levels[first..depth].iter().rev().take_while(is_array).count(),
                        _ => 0,
                    };
                    match self.flatten(&mut span, &levels[depth - nested..depth]) {
                        Some(()) => checks.push(span.check(depth - nested)),
                        None if is_loose => checks.extend(self.plain(root, level, depth)),
                        None => checks.push(Check::unsupported(Kind::ArrayBounds, "the arrays' lengths are not known")),
                    }
                }
                _ => {
                    checks.extend(self.plain(root, level, depth).filter(|_| is_plain));
                    checks.extend(self.lone(&run[1..], size, depth).filter(|_| !is_loose));
                }
            }
            depth += run.len();
        }
    }

    /// The check of a place that is in no array, or not in one of its own kind.
    fn lone(&self, moves: &[Level], size: Option<Size>, depth: usize) -> Option<Check> {
        match size {
            _ if moves.iter().any(|level| self.strays(level)) => Some(Check::unsupported(Kind::ArrayBounds, STRAYS)),
            Some(size @ Size::Known(_)) => {
                Some(self.element_span(&[], size, Limit::Elements(Length::Known(1))).check(depth))
            }
            Some(_) => Some(Check::unsupported(Kind::ArrayBounds, STRAYS)),
            None => None,
        }
    }

    fn plain(&self, root: Id, level: &Level, depth: usize) -> Option<Check> {
        match self.length(level.container.ty) {
            Some(declared)
                if depth == 0
                    && self.constants.get(level.index.id) != Some(0)
                    && let Some(length) = self.vertices(root, declared) =>
            {
                Some(self.index(Kind::ArrayBounds, level.index, length, depth))
            }
            _ => self.element(Kind::ArrayBounds, level, depth),
        }
    }

    /// The length of an input or an output that has an element for each vertex. It may be declared longer.
    fn vertices(&self, variable: Id, declared: Length) -> Option<Length> {
        let module = self.module;
        let (Type::Pointer { class, pointee }, Length::Known(declared)) = (module.value_type(variable), declared)
        else {
            return None;
        };
        let mode = |mode| module.execution_mode(self.entry_point, mode);
        let length = match (self.stage, class) {
            (Stage::TessellationControl | Stage::TessellationEvaluation, StorageClass::Input) => {
                Length::PatchVertices(declared)
            }
            (Stage::TessellationControl, StorageClass::Output) => {
                Length::Known(declared.min(*mode(ExecutionMode::OutputVertices)?.first()?))
            }
            (Stage::Geometry, StorageClass::Input) => {
                let primitives = [
                    (ExecutionMode::InputPoints, 1),
                    (ExecutionMode::InputLines, 2),
                    (ExecutionMode::Triangles, 3),
                    (ExecutionMode::InputLinesAdjacency, 4),
                    (ExecutionMode::InputTrianglesAdjacency, 6),
                ];
                Length::Known(declared.min(primitives.into_iter().find(|&(primitive, _)| mode(primitive).is_some())?.1))
            }
            _ => return None,
        };
        let Type::Array { element, .. } = module.ty(pointee?) else { return None };
        let element = module.innermost(element);
        let built_in = module.decoration(variable, Decoration::BuiltIn).and_then(BuiltIn::from_u32);
        let is_per_patch = module.is_decorated(variable, Decoration::Patch)
            || module.decorations(element, Some(0)).any(|decorated| decorated.is(Decoration::Patch))
            || matches!(built_in, Some(BuiltIn::TessLevelOuter | BuiltIn::TessLevelInner));
        (!is_per_patch).then_some(length)
    }

    /// The length of a type that has one.
    pub(super) fn length(&self, ty: Id) -> Option<Length> {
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

    pub(super) fn element(&self, kind: Kind, level: &Level, depth: usize) -> Option<Check> {
        let length = self.length(level.container.ty)?;
        let is_literal = self.module.definition(level.index.id).is_some_and(|index| index.is(Op::Constant));
        let check = self.index(kind, level.index, length, depth);
        // `v.x` is a member to whoever wrote it, and no site.
        let is_swizzle = is_literal && matches!(self.module.ty(level.container.ty), Type::Vector { .. });
        (!is_swizzle || check.reason.always_fails()).then_some(check)
    }

    pub(super) fn index(&self, kind: Kind, index: Index, length: Length, depth: usize) -> Check {
        let Type::Int { width, .. } = self.module.value_type(index.id) else {
            return Check { depth, ..Check::unsupported(kind, "the type of the index is not known") };
        };
        let reason = match length {
            Length::Known(length) => Reason::of_constant(self.constants.get(index.id), width, length),
            Length::Constant(_) | Length::MatrixShare(_) => Reason::UnknownLength,
            Length::PatchVertices(_) => Reason::RunTime("the number of vertices in a patch is known only at run time"),
            Length::Descriptors(..) => Reason::DescriptorCount,
        };
        Check::new(kind, reason, Test::Index(index, length), depth)
    }
}
