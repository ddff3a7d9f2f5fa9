//! The one shape of loop that checks use.

use shadersan_spirv::spirv::{LoopControl, Op};
use shadersan_spirv::{FunctionWriter, Id};

/// Emits `do { value = body(value) } while (more)`, and gives the last value. `body` gives the next value and `more`.
pub(crate) fn do_while(
    code: &mut FunctionWriter<'_, '_>,
    ty: Id,
    first: Id,
    body: impl FnOnce(&mut FunctionWriter<'_, '_>, Id) -> (Id, Id),
) -> Id {
    let [header, inside, latch, exit, last] = [(); 5].map(|()| code.builder.fresh_id());
    let before = code.label();
    code.branch_to_piece(header);
    let value = code.value(Op::Phi, ty, &[first.0, before.0, last.0, latch.0]);
    code.emit(Op::LoopMerge, &[exit.0, latch.0, LoopControl::DONT_UNROLL.bits()]);
    code.branch_to_piece(inside);
    let (next, more) = body(code, value);
    code.branch_to_piece(latch);
    code.define(Op::CopyObject, ty, last, &[next.0]);
    code.emit(Op::BranchConditional, &[more.0, header.0, exit.0]);
    code.start_piece(exit);
    last
}
