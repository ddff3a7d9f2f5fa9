//! `ray-argument`: what Vulkan forbids of a ray. A bad one is replaced by a ray that hits nothing.

use shadersan_spirv::Inst;
use shadersan_spirv::spirv::{Op, RayFlags};

use super::operands::{FIRST, SECOND, exceeds};
use super::{Breach, Condition, OperandTest};

/// The kinds of hit above this belong to the device.
const MAX_HIT_KIND: u32 = 127;

/// Sets of flags of which a ray may have one each.
const EXCLUSIVE: [RayFlags; 3] = [
    RayFlags::SKIP_TRIANGLES_KHR.union(RayFlags::SKIP_AAB_BS_KHR),
    RayFlags::SKIP_TRIANGLES_KHR
        .union(RayFlags::CULL_BACK_FACING_TRIANGLES_KHR)
        .union(RayFlags::CULL_FRONT_FACING_TRIANGLES_KHR),
    RayFlags::OPAQUE_KHR
        .union(RayFlags::NO_OPAQUE_KHR)
        .union(RayFlags::CULL_OPAQUE_KHR)
        .union(RayFlags::CULL_NO_OPAQUE_KHR),
];

pub(super) fn tests(inst: Inst<'_>) -> Option<Vec<OperandTest>> {
    // The cull mask follows the flags. The origin is followed by the near limit, the direction and the far limit.
    let (flags, origin) = match inst.op()? {
        Op::RayQueryInitializeKHR => (3, 5),
        Op::TraceRayKHR | Op::TraceRayMotionNV => (2, 7),
        Op::HitObjectTraceRayNV | Op::HitObjectTraceRayMotionNV | Op::HitObjectTraceRayEXT => (3, 8),
        Op::ReportIntersectionKHR => {
            let test = OperandTest::new(Breach::HitKind, &[inst.id(4)], exceeds(FIRST, MAX_HIT_KIND));
            return Some(vec![OperandTest { limit: Some(MAX_HIT_KIND), replacements: vec![(4, 0)], ..test }]);
        }
        _ => return None,
    };
    let has_several = |set: RayFlags| {
        let own = FIRST.with(Op::BitwiseAnd, i64::from(set.bits()));
        exceeds(own.clone().with(Op::BitwiseAnd, own.with(Op::IAdd, -1)), 0)
    };
    let is_backward = FIRST.with(Op::FOrdLessThan, 0.0) | SECOND.with(Op::FOrdLessThan, FIRST);
    let tests = [
        OperandTest::new(
            Breach::RayFlags,
            &[inst.id(flags)],
            EXCLUSIVE.map(has_several).into_iter().reduce(|a, b| a | b)?,
        ),
        OperandTest::new(Breach::RayOrigin, &[inst.id(origin)], Condition::NonFinite(0)),
        OperandTest::new(Breach::RayDirection, &[inst.id(origin + 2)], Condition::NonFinite(0)),
        OperandTest::new(
            Breach::RayInterval,
            &[inst.id(origin + 1), inst.id(origin + 3)],
            is_backward | Condition::Nan(0) | Condition::Nan(1),
        ),
    ];
    let replacements: Vec<_> = (flags..flags + 2).chain(origin..origin + 4).map(|position| (position, 0)).collect();
    Some(tests.map(|test| OperandTest { replacements: replacements.clone(), ..test }).into())
}
