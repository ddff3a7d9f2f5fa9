//! `tensor-bounds`: each coordinate of a read or a write must be below the tensor's size in that dimension.

use shadersan_spirv::spirv::{Op, TensorOperands};
use shadersan_spirv::{Id, Inst, Type};

use super::{Check, CheckList, Deriver, Test};
use crate::{Index, Kind, Reason};

/// More dimensions than any device has.
const MAX_RANK: u32 = 64;

/// One dimension of an access to a tensor.
#[derive(Clone, Copy, Debug)]
pub struct TensorTest {
    /// The operand that holds the tensor.
    pub tensor: Index,
    /// The array of coordinates.
    pub coordinates: Id,
    /// The type of each.
    pub coordinate_type: Id,
    /// The dimension.
    pub axis: u32,
    /// How many elements are accessed along it. An array goes along the last.
    pub elements: u32,
}

impl Deriver<'_> {
    /// The checks of an instruction's use of a tensor, `depth` indices from its variable.
    pub(super) fn tensor(&self, inst: Inst<'_>, depth: usize) -> CheckList {
        let (tensor, coordinates, value) = match inst.op() {
            // A read that brings its own value for what lies outside is meant to go there.
            Some(Op::TensorReadARM) if inst.word(5) & TensorOperands::OUT_OF_BOUNDS_VALUE_ARM.bits() == 0 => {
                (Index::at(inst, 3), inst.id(4), inst.id(2))
            }
            Some(Op::TensorWriteARM) => (Index::at(inst, 1), inst.id(2), inst.id(3)),
            _ => return CheckList::new(),
        };
        let elements = match self.module.value_type(value) {
            Type::Array { length, .. } => self.constants.word(length).filter(|&length| length > 0),
            _ => Some(1),
        };
        if let Type::Array { element: coordinate_type, length } = self.module.value_type(coordinates)
            && let Some((rank @ ..=MAX_RANK, elements)) = self.constants.word(length).zip(elements)
        {
            let check = |axis| {
                let elements = if axis + 1 == rank { elements } else { 1 };
                let test = Test::Tensor(TensorTest { tensor, coordinates, coordinate_type, axis, elements });
                Check::new(
                    Kind::TensorBounds,
                    Reason::RunTime("the tensor's shape is known only at run time"),
                    test,
                    depth,
                )
            };
            return (0..rank).map(check).collect();
        }
        let cause = "the tensor's rank, or the number of elements, is not known until the pipeline is made";
        [Check { depth, ..Check::unsupported(Kind::TensorBounds, cause) }].into_iter().collect()
    }
}
