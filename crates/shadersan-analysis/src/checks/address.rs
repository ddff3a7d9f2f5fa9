//! `address-bounds`, `address-stale` and `address-alignment`: the bytes of an access must lie in the buffer that holds
//! the root of its pointer, and start where the instruction says that they may.

use shadersan_spirv::spirv::{MemoryAccess, Op};
use shadersan_spirv::{Inst, Type};

use super::footprint::{Footprint, NO_LAYOUT};
use super::walk::Walk;
use super::{Check, Deriver, Size, Test};
use crate::{Index, Kind, Reason};

/// An access through a device address.
#[derive(Clone, Debug)]
pub struct AddressTest {
    /// The bytes from the root to the access, with every index that is no constant at 0. None if that is negative.
    pub offset: Option<u32>,
    /// Whether that is the whole distance.
    pub is_constant: bool,
    /// Whether the root is moved, and so may stand one past the end of its buffer.
    pub moves: bool,
    /// The bytes that are accessed. None if only the alignment is checked.
    pub size: Option<Size>,
    /// What the address must be a multiple of.
    pub alignment: u32,
    /// The whole distance from the root, as the members' bytes and each index with its stride.
    pub distance: Option<(u32, Vec<(Index, u32)>)>,
}

/// The `Aligned` memory operand that holds for one of an instruction's pointers.
fn declared_alignment(inst: Inst<'_>, operand: usize) -> Option<u32> {
    let start = match inst.op()? {
        Op::Store | Op::CopyMemory => 3,
        Op::Load | Op::CopyMemorySized | Op::CooperativeVectorStoreNV => 4,
        Op::CooperativeMatrixStoreKHR | Op::CooperativeMatrixStoreNV | Op::CooperativeVectorLoadNV => 5,
        Op::CooperativeMatrixLoadKHR | Op::CooperativeMatrixLoadNV => 6,
        _ => return None,
    };
    let (first, second) = inst.split_memory_operands(start);
    let operands = if operand == 2 && !second.is_empty() { second } else { first };
    operands.get(1).copied().filter(|_| operands[0] & MemoryAccess::ALIGNED.bits() != 0)
}

impl Deriver<'_> {
    pub(super) fn address(
        &self,
        (inst, operand): (Inst<'_>, usize),
        walk: &Walk,
        footprint: Footprint,
    ) -> Result<Option<Check>, &'static str> {
        let (module, checks) = (self.module, self.options.checks);
        let Some(kind) = Kind::ADDRESS.into_iter().find(|&kind| checks.contains(kind)) else { return Ok(None) };
        let size = match footprint {
            Footprint::Value(value) => Size::Known(value.extent(module, self.constants).ok_or(NO_LAYOUT)?),
            Footprint::Sized(bytes) => Size::Value(bytes),
            Footprint::Matrix(matrix) => Size::Matrix(matrix),
            Footprint::Displaced(..) => {
                return Err("a cooperative vector's offset from a device address is not followed");
            }
        };
        let (mut offset, mut is_constant) = (Some(0u32), true);
        let mut distance = Some((0u32, Vec::new()));
        for level in &walk.levels {
            let is_member = !level.moves && matches!(module.ty(level.container.ty), Type::Struct { .. });
            distance = distance.zip(level.bytes).and_then(|((members, mut terms), bytes)| {
                terms.extend((!is_member).then_some((level.index, bytes)));
                Some((members.checked_add(if is_member { bytes } else { 0 })?, terms))
            });
            let steps = if is_member { Some(1) } else { self.constants.get(level.index.id) };
            is_constant &= steps.is_some();
            let steps = Some(steps.unwrap_or(0)).filter(|&steps| steps < 1 << 31);
            let is_narrow =
                module.type_of(level.index.id).and_then(|ty| module.int_width(ty)).is_some_and(|width| width < 32);
            offset = offset.filter(|_| is_member || !is_narrow).zip(steps).and_then(|(offset, steps)| {
                offset.checked_add(if steps == 0 { 0 } else { level.bytes?.checked_mul(steps as u32)? })
            });
        }
        // An atomic says nothing, and needs the alignment of its scalar.
        let natural = if let Size::Known(bytes) = size { Some(bytes) } else { None };
        let alignment = declared_alignment(inst, operand).or(natural.filter(|_| crate::access::is_atomic(inst)));
        let offset = offset.filter(|&offset| offset < 1 << 30);
        let test = AddressTest {
            offset,
            is_constant: is_constant && offset.is_some(),
            moves: walk.levels.iter().any(|level| self.strays(level)),
            size: Some(size).filter(|_| kind != Kind::AddressAlignment),
            alignment: alignment
                .filter(|it| it.is_power_of_two() && checks.contains(Kind::AddressAlignment))
                .unwrap_or(1),
            distance,
        };
        let reason = Reason::RunTime("the buffer behind a device address is known only at run time");
        Ok(Some(Check::new(kind, reason, Test::Address(Box::new(test)), walk.levels.len())))
    }
}
